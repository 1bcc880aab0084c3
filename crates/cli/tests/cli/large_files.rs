//! A large file is parsed as it is read, and a large report is written as it is made. Neither shows.

use std::fs::File;

use rstest::rstest;
use serde_json::json;

use crate::{command, finish, folder, run};

/// Over a megabyte, in which many characters take several bytes and so are cut by the end of a piece.
fn document(version: u8) -> String {
    let note = |n| format!("{n} ééé €€€ 🦀🦀🦀 ##vso[x] \u{202e} version {version}");
    json!({"items": (0..12_000).map(|n| json!({"name": format!("n{n}"), "note": note(n)})).collect::<Vec<_>>()})
        .to_string()
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[rstest]
#[case::plain(document(2).into_bytes(), 1)]
#[case::byte_order_mark(format!("\u{feff}{}", document(2)).into_bytes(), 1)]
#[case::utf16(utf16(&document(2)), 1)]
#[case::cut(document(2).as_bytes()[..900_000].to_vec(), 2)]
#[case::no_text_at_the_end([document(2).as_bytes(), &[b' '; 70_000], b"\xff"].concat(), 2)]
#[case::second_value(format!("{}{}", document(2), document(2)).into_bytes(), 2)]
#[case::state_with_a_late_mark(format!(r#"{{"x":{},"version":4,"serial":1,"lineage":"a","resources":[]}}"#, document(2)).into_bytes(), 2)]
fn a_large_file_gives_what_standard_input_gives(#[case] new: Vec<u8>, #[case] status: i32) {
    let folder = folder(&[("old", &document(1))]);
    std::fs::write(folder.path().join("new"), new).unwrap();
    let from_file = run(&folder, "diff old new --format json");
    let input = File::open(folder.path().join("new")).unwrap();
    let piped = finish(command(folder.path()).args(["diff", "old", "-", "--format", "json"]).stdin(input));

    assert_eq!((from_file.status, piped.status), (status, status), "{}", from_file.err);
    assert!(from_file.out == piped.out);
    assert_eq!(from_file.err, piped.err.replace("standard input", "new"));
    assert!(!from_file.out.contains("##vso[") && !from_file.out.contains('\u{202e}'));
    if status == 1 {
        assert_eq!(from_file.changes().len(), 12_000);
    }
}
