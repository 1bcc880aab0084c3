//! Any bytes as the plan and the configuration in an archive, whose checksum would stop every mutation of a whole file.
#![no_main]

use std::io::{Cursor, Write};
use std::sync::LazyLock;

use setwise_formats::Reader;
use setwise_model::Schemas;
use zip::write::{SimpleFileOptions, ZipWriter};

static SCHEMAS: LazyLock<Schemas> = LazyLock::new(Schemas::builtin);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Few texts are a plan and a configuration at once, so each input serves as one of them.
    let plan: &[u8] = if bytes.starts_with(b"variable") { &[0x08, 3] } else { bytes };
    let members = [("tfplan", plan), ("tfstate", br#"{"version":4}"#), ("tfconfig/m-/main.tf", bytes)];
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        archive.start_file(name, stored).unwrap();
        archive.write_all(content).unwrap();
    }
    drop(Reader::new(&SCHEMAS).read(archive.finish().unwrap().get_ref()));
});
