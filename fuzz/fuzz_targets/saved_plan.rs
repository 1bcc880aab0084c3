//! Any bytes as the `tfplan` of an archive, whose checksum would stop every mutation of a whole file.
#![no_main]

use std::io::{Cursor, Write};
use std::sync::LazyLock;

use setwise_formats::Reader;
use setwise_model::Schemas;
use zip::write::{SimpleFileOptions, ZipWriter};

static SCHEMAS: LazyLock<Schemas> = LazyLock::new(Schemas::builtin);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in [("tfplan", bytes), ("tfstate", br#"{"version":4}"#)] {
        let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        archive.start_file(name, stored).unwrap();
        archive.write_all(content).unwrap();
    }
    drop(Reader::new(&SCHEMAS).read(archive.finish().unwrap().get_ref()));
});
