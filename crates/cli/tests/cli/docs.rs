//! The manual shows what the binary does.

use std::fs;
use std::path::PathBuf;

use rstest::rstest;

use crate::{path, run};

/// Runs each `$ setwise …` of a page's console blocks in the repository, and compares what it prints.
#[rstest]
fn console_blocks_are_true(
    #[files("../../README.md")]
    #[files("../../docs/*.md")]
    page: PathBuf,
) {
    let text = fs::read_to_string(&page).unwrap().replace("\r\n", "\n");
    let blocks = text.split("```console\n").skip(1).filter_map(|rest| rest.split("```").next());
    let examples: Vec<_> = blocks.flat_map(|block| block.split("$ setwise ").skip(1)).collect();
    for (line, expected) in examples.iter().map(|example| example.split_once('\n').unwrap()) {
        let result = run(path("../.."), line);
        assert_eq!(result.out + &result.err, expected, "setwise {line}");
    }
    assert!(!examples.is_empty() || !page.ends_with("README.md"));
}

#[rstest]
fn the_committed_json_schemas_are_current(#[values("report", "config")] name: &str) {
    let committed = fs::read_to_string(path(&format!("../../docs/{name}.schema.json"))).unwrap();
    assert_eq!(
        run(".", &format!("schema {name}")).json(),
        serde_json::from_str::<serde_json::Value>(&committed).unwrap()
    );
}

#[test]
fn the_schema_of_the_configuration_refuses_what_the_reader_does() {
    let schema = jsonschema::validator_for(&run(".", "schema config").json()).unwrap();
    assert!(schema.is_valid(&serde_json::json!({"key": [{"path": "a", "fields": ["b"], "type": "c"}]})));
    assert!(!schema.is_valid(&serde_json::json!({"ignore": [{"path": "a", "types": "c"}]})));
}
