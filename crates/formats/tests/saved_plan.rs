//! Saved plans that are built field by field: those that must be refused, and those that no released tool writes.
#![cfg(feature = "saved-plan")]

use std::io::{Cursor, Write};

use rstest::rstest;
use setwise_formats::{ReadErrorKind, Reader};
use setwise_model::{Action, Plan, Schemas};
use zip::write::{SimpleFileOptions, ZipWriter};

const VERSION_3: [u8; 2] = [0x08, 3];

fn archive_of(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn archive(name: &str, content: &[u8]) -> Vec<u8> {
    archive_of(&[(name, content)])
}

/// A field of a message that holds bytes, text or another message.
fn field(tag: usize, content: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    prost::encode_length_delimiter(tag << 3 | 2, &mut bytes).unwrap();
    prost::encode_length_delimiter(content.len(), &mut bytes).unwrap();
    [&bytes, content].concat()
}

fn entry(action: u8, values: &[&[u8]]) -> Vec<u8> {
    let values = values.iter().flat_map(|msgpack| field(2, &field(1, msgpack)));
    let change: Vec<_> = [0x08, action].into_iter().chain(values).collect();
    [field(13, b"a_b.c"), field(9, &change)].concat()
}

fn with_fields(fields: &[u8]) -> Vec<u8> {
    archive("tfplan", &[&VERSION_3, fields].concat())
}

/// A plan with one action on one value.
fn plan(action: u8, msgpack: &[u8]) -> Vec<u8> {
    with_fields(&field(3, &entry(action, &[msgpack])))
}

fn read(bytes: &[u8]) -> Plan {
    Reader::new(&Schemas::new()).read(bytes).unwrap().into_plans().unwrap().remove(0)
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
#[case::open_of_a_managed_resource(with_fields(&field(3, &entry(9, &[]))))]
#[case::too_few_values(plan(3, b"\x80"))]
#[case::damaged_value(plan(1, b"\x82\xa1n"))]
fn what_is_not_understood_names_the_command(#[case] bytes: Vec<u8>) {
    assert!(Reader::new(&Schemas::new()).read(&bytes).unwrap_err().to_string().contains("show -json"));
}

#[rstest]
#[case::entries(field(3, &[]).repeat(2_000_001))]
#[case::steps(field(3, &[entry(1, &[b"\x80"]), field(11, &field(1, &[]).repeat(2_000_001))].concat()))]
fn millions_of_empty_items_are_refused_before_they_unfold(#[case] fields: Vec<u8>) {
    let error = Reader::new(&Schemas::new()).read(&with_fields(&fields)).unwrap_err();
    assert_eq!(error.kind(), ReadErrorKind::Limit);
}

#[rstest]
#[case(6, false)]
#[case(9, true)]
#[case(10, true)]
fn a_replacement_says_whether_it_forgets(#[case] action: u8, #[case] forgets: bool) {
    let change = read(&with_fields(&field(3, &entry(action, &[b"\x80", b"\x80"])))).changes.remove(0);
    assert_eq!((change.action, change.forgets_old), (Action::Replace, forgets));
}

#[test]
fn a_deferred_change_has_its_reason_and_its_values() {
    let deferred = [field(1, &[0x08, 3]), field(2, &entry(1, &[b"\x81\xa1n\x07"]))].concat();
    let change = read(&with_fields(&field(27, &deferred))).changes.remove(0);
    assert!(change.deferred);
    assert_eq!(change.reason.as_deref(), Some("provider_config_unknown"));
    assert_eq!(change.after.unwrap().to_string(), r#"{"n":7}"#);
}

#[rstest]
#[case::declared("variable pw {\n sensitive = true\n}", r#""given""#)]
#[case::not_sensitive("variable \"pw\" {\n sensitive = false\n}", "")]
#[case::only_in_a_comment("# sensitive = true\nvariable \"pw\" {}", "")]
#[case::from_windows(
    "\u{feff}variable \"pw\" {\r\n sensitive = true\r\n}\r\nvariable b {}\r\n",
    r#""given""#
)]
#[case::heredoc("variable b {\n sensitive = true\n default = <<-E\n  one\n  E\n}", r#""one\n""#)]
#[case::new_syntax("variable \"other\" { sensitive => }", r#""given""#)]
#[case::too_deep(&format!("variable b {{ sensitive = {} }}", "[".repeat(10_000)), r#""given""#)]
fn the_configuration_says_which_variables_are_secret(#[case] source: &str, #[case] expected: &str) {
    let variable = field(2, &[field(1, b"pw"), field(2, &field(1, b"\xa5given"))].concat());
    let plan = [&VERSION_3[..], &variable].concat();
    let secrets = read(&archive_of(&[("tfplan", &plan), ("tfconfig/m-/main.tf", source.as_bytes())])).secrets;
    assert_eq!(secrets.iter().map(|secret| secret.view().reveal()).collect::<String>(), expected);
}

#[rstest]
#[case::data_source(Vec::new(), "data \"x_y\" \"z\" {}")]
#[case::target(field(5, b"a_b.c"), "")]
#[case::exclusion(field(6, b"a_b.c"), "")]
fn what_only_the_state_has_gives_its_secrets(#[case] fields: Vec<u8>, #[case] source: &str) {
    let plan = [&VERSION_3[..], &fields].concat();
    let state = br#"{"version": 4, "resources": [{"mode": "data", "type": "x_y", "name": "z", "instances": [
        {"attributes": {"a": "secret", "b": "open"}, "sensitive_attributes": [[{"type": "get_attr", "value": "a"}]]}]}]}"#;
    let secrets = read(&archive_of(&[
        ("tfplan", &plan),
        ("tfstate", state),
        ("tfconfig/m-/main.tf", source.as_bytes()),
    ]))
    .secrets;
    assert_eq!(secrets.iter().map(|secret| secret.view().reveal()).collect::<String>(), r#""secret""#);
}

#[test]
fn a_member_that_is_there_twice_is_refused() {
    let mut bytes = archive_of(&[("tfplan", &VERSION_3), ("tfplaN", &VERSION_3)]);
    read(&bytes);
    for start in 0..bytes.len() {
        if bytes[start..].starts_with(b"tfplaN") {
            bytes[start + 5] = b'n';
        }
    }
    assert_eq!(Reader::new(&Schemas::new()).read(&bytes).unwrap_err().kind(), ReadErrorKind::Malformed);
}

#[rstest]
#[case::provider("eu-west-1", "a_b.c provider")]
#[case::provisioner("migrate", "a_b.c provisioners")]
#[case::local_value("10.0.0.0/8", "local.range")]
#[case::text_around_a_reference("allow", "a_b.c.rule")]
fn the_source_files_say_what_the_values_cannot(#[case] edited: &str, #[case] name: &str) {
    let source = r#"
        terraform {
          required_providers {
            cloud = { source = "acme/a" }
          }
        }
        provider "cloud" {
          alias  = "west"
          region = "eu-west-1"
        }
        locals { range = "10.0.0.0/8" }
        resource "a_b" "c" {
          rule = "allow ${local.range}"
          provisioner "local-exec" { command = "migrate" }
        }
    "#;
    let program = |source: &str| {
        let entry = [entry(1, &[&[0x80]]), field(8, br#"provider["host/acme/a"].west"#)].concat();
        let plan = [&VERSION_3[..], &field(3, &entry)].concat();
        let bytes = archive_of(&[
            ("tfplan", &plan),
            ("tfstate", br#"{"version": 4}"#),
            ("tfconfig/m-/main.tf", source.as_bytes()),
        ]);
        let input = Reader::new(&Schemas::new()).keep_unchanged(true).read(&bytes).unwrap();
        input.into_plans().unwrap().remove(0).program.definitions
    };
    let (old, new) = (program(source), program(&source.replace(edited, "other")));
    assert_eq!(old.keys().filter(|name| old[*name] != new[*name]).collect::<Vec<_>>(), [name]);
}

#[test]
fn a_sensitive_default_may_be_a_template() {
    let source = "variable \"key\" {\n  sensitive = true\n  default = \"${\"maple\"}-${7}\"\n}\n";
    let plan = read(&archive_of(&[("tfplan", &VERSION_3), ("tfconfig/m-db/main.tf", source.as_bytes())]));
    assert_eq!(plan.secrets[0].view().as_str(), Some("maple-7"));
}

#[rstest]
#[case::written("rule { port = 1 }", "main.tf", Some(r#"{"rule":[{"port":1}]}"#))]
#[case::dynamic(
    "dynamic \"rule\" {\nfor_each = [1]\ncontent { port = 1 }\n}",
    "main.tf",
    Some(r#"{"rule":"(known after apply)"}"#)
)]
#[case::overriding("rule { port = 1 }", "a_override.tf", None)]
fn the_source_files_prove_only_what_is_plainly_unset(
    #[case] body: &str,
    #[case] name: &str,
    #[case] expected: Option<&str>,
) {
    let update = entry(3, &[&[0x80], b"\x81\xa2id\xd4\x00\x00"]);
    let plan = [&VERSION_3[..], &field(3, &update)].concat();
    let source = format!("resource \"a_b\" \"c\" {{\n{body}\n}}\n");
    let plan = read(&archive_of(&[("tfplan", &plan), (&format!("tfconfig/m-/{name}"), source.as_bytes())]));
    assert_eq!(plan.changes[0].configuration.as_ref().map(ToString::to_string).as_deref(), expected);
}
