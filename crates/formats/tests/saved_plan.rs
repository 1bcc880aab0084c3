//! Saved plans that must be refused. The CLI's tests read real ones.
#![cfg(feature = "saved-plan")]

use std::io::{Cursor, Write};

use rstest::rstest;
use setwise_formats::{ReadErrorKind, Reader};
use setwise_model::Schemas;
use zip::write::{SimpleFileOptions, ZipWriter};

const VERSION_3: [u8; 2] = [0x08, 3];

fn archive(name: &str, content: &[u8]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file(name, SimpleFileOptions::default()).unwrap();
    archive.write_all(content).unwrap();
    archive.finish().unwrap().into_inner()
}

/// A field of a message whose content is shorter than 128 bytes.
fn field(tag: u8, content: &[u8]) -> Vec<u8> {
    [&[tag << 3 | 2, content.len() as u8], content].concat()
}

/// A plan with one action on one value.
fn plan(action: u8, msgpack: &[u8]) -> Vec<u8> {
    let change = [vec![0x08, action], field(2, &field(1, msgpack))].concat();
    archive(
        "tfplan",
        &[VERSION_3.to_vec(), field(3, &[field(13, b"a_b.c"), field(9, &change)].concat())].concat(),
    )
}

#[test]
fn a_minimal_plan_is_read() {
    let plans = Reader::new(&Schemas::new()).read(&plan(1, b"\x81\xa1n\x07")).unwrap().into_plans().unwrap();
    assert_eq!(plans[0].changes[0].after.as_ref().unwrap().to_string(), r#"{"n":7}"#);
}

#[rstest]
#[case::later_version(archive("tfplan", &[0x08, 4]))]
#[case::another_archive(archive("README", b"hello"))]
#[case::truncated(plan(1, b"\x80")[..40].to_vec())]
#[case::unknown_action(plan(9, b"\x80"))]
#[case::too_few_values(plan(3, b"\x80"))]
#[case::damaged_value(plan(1, b"\x82\xa1n"))]
fn what_is_not_understood_names_the_command(#[case] bytes: Vec<u8>) {
    assert!(Reader::new(&Schemas::new()).read(&bytes).unwrap_err().to_string().contains("show -json"));
}

#[test]
fn millions_of_empty_entries_are_refused_before_they_unfold() {
    let bytes = archive("tfplan", &[VERSION_3.to_vec(), field(3, &[]).repeat(4_000_001)].concat());
    assert_eq!(Reader::new(&Schemas::new()).read(&bytes).unwrap_err().kind(), ReadErrorKind::Limit);
}
