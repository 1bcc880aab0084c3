//! Any bytes as a schema file, and as the one chunk of a pack, whose checksum would stop every mutation.
#![no_main]

use std::io::Write;

use flate2::{Compression, write::ZlibEncoder};
use setwise_model::Schemas;

fn deflate(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::none());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let chunk = deflate(bytes);
    let index = deflate(format!(r#"[["aws_wafv2_web_acl data.x",{}]]"#, chunk.len()).as_bytes());
    let pack = [b"setwise-schemas\0\x01", &(index.len() as u32).to_le_bytes()[..], &index, &chunk].concat();
    for file in [bytes, &pack] {
        let mut schemas = Schemas::new();
        if schemas.add(file).is_ok() {
            let names = schemas.types().map(Some).chain([Some("aws:wafv2/webAcl:WebAcl"), None]);
            for schema in names.filter_map(|name| schemas.for_value(name)) {
                setwise_report::describe_schema(schema.view());
            }
            assert!(Schemas::new().add(&schemas.pack()).is_ok());
        }
    }
});
