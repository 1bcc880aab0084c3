//! The manual shows what the binary does.

use std::fs;

use rstest::rstest;
use serde_json::json;

use crate::{folder, path, run};

/// Runs each `$ setwise …` of the console blocks in the repository, and compares what it prints.
#[test]
fn console_blocks_are_true() {
    let mut pages = vec![path("../../README.md")];
    pages.extend(fs::read_dir(path("../../docs")).unwrap().map(|entry| entry.unwrap().path()));
    let mut examples = 0;
    for page in pages.iter().filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        let text = fs::read_to_string(page).unwrap().replace("\r\n", "\n");
        for block in text.split("```console\n").skip(1).filter_map(|rest| rest.split("```").next()) {
            assert!(block.starts_with("$ setwise "), "{} has a block that cannot be run", page.display());
            for example in block.split("$ setwise ").skip(1) {
                let (line, expected) = example.split_once('\n').unwrap();
                let result = run(path("../.."), line);
                assert_eq!(result.out + &result.err, expected, "{}: setwise {line}", page.display());
                examples += 1;
            }
        }
    }
    assert!(examples >= 8, "only {examples} examples were found");
}

#[rstest]
fn the_committed_json_schemas_are_current(#[values("report", "config")] name: &str) {
    let committed = fs::read_to_string(path(&format!("../../docs/{name}.schema.json"))).unwrap();
    assert_eq!(
        run(".", &format!("schema {name}")).json(),
        serde_json::from_str::<serde_json::Value>(&committed).unwrap()
    );
}

#[rstest]
#[case::scoped_key("[[key]]\npath = 'a'\nfields = ['b']\ntype = 'c'", json!({"key": [{"path": "a", "fields": ["b"], "type": "c"}]}), true)]
#[case::version("version = 1", json!({"version": 1}), true)]
#[case::later_version("version = 99", json!({"version": 99}), false)]
#[case::unknown_key("[[ignore]]\npath = 'a'\ntypes = 'c'", json!({"ignore": [{"path": "a", "types": "c"}]}), false)]
#[case::unknown_table("[[ignores]]\npath = 'a'", json!({"ignores": [{"path": "a"}]}), false)]
#[case::no_path("[[set]]\ntype = 'c'", json!({"set": [{"type": "c"}]}), false)]
#[case::no_fields("[[key]]\npath = 'a'\nfields = []", json!({"key": [{"path": "a", "fields": []}]}), false)]
fn the_schema_of_the_configuration_refuses_what_the_reader_does(
    #[case] toml: &str,
    #[case] as_json: serde_json::Value,
    #[case] is_valid: bool,
) {
    let schema = jsonschema::validator_for(&run(".", "schema config").json()).unwrap();
    assert_eq!(schema.is_valid(&as_json), is_valid);
    let result = run(folder(&[("setwise.toml", &toml), ("value", &"{}")]), "diff value value");
    assert_eq!(result.status, if is_valid { 0 } else { 2 }, "{result:?}");
}
