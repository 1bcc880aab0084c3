//! What pipelines write is read like the clean file, or refused with its cause.
#![cfg(all(feature = "catalogue", feature = "yaml"))]

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use rstest::rstest;
use serde_json::json;
use setwise_formats::{Format, Input, ReadError, ReadErrorKind as Kind, Reader, Syntax};
use setwise_model::{Action, Schemas, Status, Tool, Value};

fn plan_with(change: &str) -> String {
    format!(
        r#"{{"format_version":"1.2","resource_changes":[{{"address":"a_b.c","type":"a_b","change":{change}}}],"errored":false}}"#
    )
}

fn plan() -> String {
    plan_with(r#"{"actions":["update"],"before":{"n":"é1"},"after":{"n":"é2"}}"#)
}

fn pretty() -> String {
    plan().parse::<Value>().unwrap().view().reveal_pretty()
}

fn behind(prefix: &str, text: &str) -> String {
    text.lines()
        .enumerate()
        .map(|(number, line)| format!("12:00:{:02}.000 STDOUT {prefix} {line}\n", number % 60))
        .collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Input, ReadError> {
    Reader::new(&Schemas::builtin()).read(bytes.as_ref())
}

fn document(text: &str) -> setwise_formats::Document {
    let Input::Document(document) = read(text).unwrap() else { panic!("{text} is no plain value") };
    document
}

#[rstest]
#[case::byte_order_mark(format!("\u{feff}{}", plan()).into(), 1)]
#[case::utf16(format!("\u{feff}{}\r\n", plan()).encode_utf16().flat_map(u16::to_le_bytes).collect(), 1)]
#[case::utf16_big_endian(format!("\u{feff}{}", plan()).encode_utf16().flat_map(u16::to_be_bytes).collect(), 1)]
#[case::crlf(pretty().replace('\n', "\r\n").into(), 1)]
#[case::gzip(gzip(plan().as_bytes()), 1)]
#[case::wrapper(format!("[command]tf show {{x}}\n{0}\n::debug::stdout: {0}\nOutput: {0}\nDone.\n", plan()).into(), 1)]
#[case::wrapper_around_indented(format!("Running\n{}\nDone\n", pretty()).into(), 1)]
#[case::its_own_text(format!("Plan: 0 to add, 1 to change, 0 to destroy.\n{}", plan()).into(), 1)]
#[case::log_lines(format!("{{\"level\":\"info\",\"msg\":\"hi\"}}\n{}", plan()).into(), 1)]
#[case::twice(format!("{0}\n{0}", plan()).into(), 2)]
#[case::twice_on_one_line(plan().repeat(2).into(), 2)]
#[case::terragrunt((behind("[a] terraform:", &plan()) + &behind("[b] terraform:", &plan())).into(), 2)]
#[case::terragrunt_indented((behind("[a] tofu:", &pretty()) + &behind("[b] tofu:", &pretty())).into(), 2)]
#[case::later_minor_version(plan().replace("\"1.2\"", "\"1.99\",\"novel\":[1]").into(), 1)]
#[case::equal_repeat(plan().replace(r#"{"n":"é1"}"#, r#"{"n":"é1","n":"é1"}"#).into(), 1)]
fn is_read_like_the_clean_plan(#[case] bytes: Vec<u8>, #[case] count: usize) {
    let changes = |bytes: &[u8]| {
        read(bytes)
            .unwrap()
            .into_plans()
            .unwrap()
            .iter()
            .map(|plan| format!("{:?}", plan.changes))
            .collect::<Vec<_>>()
    };
    assert_eq!(changes(&bytes), vec![changes(plan().as_bytes()).remove(0); count]);
}

#[rstest]
#[case::empty(" \n".into(), Kind::Truncated, "empty")]
#[case::state(r#"{"format_version":"1.0","values":{"root_module":{}}}"#.into(), Kind::WrongKind, "a Terraform state, not a plan")]
#[case::log(r#"{"@level":"info","@message":"Terraform 1.15.5"}"#.into(), Kind::WrongKind, "show -json")]
#[case::text("Terraform will perform the following actions:\n\nPlan: 1 to add, 0 to change, 0 to destroy.\n".into(), Kind::WrongKind, "text output")]
#[case::prose("Error acquiring the state lock".into(), Kind::WrongKind, "show -json")]
#[case::pulumi_plan(r#"{"manifest":{},"resourcePlans":{}}"#.into(), Kind::WrongKind, "pulumi preview --json")]
#[case::encrypted(r#"{"encrypted_data":"AA","encryption_version":"v0"}"#.into(), Kind::Unsupported, "show -json")]
#[case::later_major_version(plan().replace("1.2", "2.0"), Kind::Unsupported, "2.0")]
#[case::unknown_action(plan().replace("update", "teleport"), Kind::Unsupported, "teleport")]
#[case::duplicate_in_a_value(plan().replace(r#"{"n":"é2"}"#, r#"{"n":"é2","n":"é1"}"#), Kind::Malformed, "duplicate key")]
#[case::duplicate_section(plan().replace(r#""errored":false"#, r#""resource_changes":[]"#), Kind::Malformed, "duplicate key")]
#[case::wrong_type(plan_with(r#"{"actions":"hunter2"}"#), Kind::Malformed, "expected")]
#[case::no_values(plan_with(r#"{"actions":["update"]}"#), Kind::Malformed, "missing")]
#[case::head_lost(format!("{}\n{}", plan(), &plan()[10..]), Kind::Malformed, "line 2")]
#[case::unit_with_text(behind("[a] tofu:", &plan()) + &behind("[b] tofu:", "Plan: 0 to add, 0 to change, 1 to destroy."), Kind::WrongKind, "no plan")]
#[case::text_beside_a_quiet_plan(plan().replace("update", "no-op") + "\nPlan: 0 to add, 0 to change, 1 to destroy.", Kind::WrongKind, "no plan")]
#[case::deep(plan().replace(r#""é2""#, &("[".repeat(200) + &"]".repeat(200))), Kind::Limit, "128")]
fn is_refused_as_a_plan(#[case] text: String, #[case] kind: Kind, #[case] cause: &str) {
    let error = read(text).and_then(Input::into_plans).unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(cause) && !error.to_string().contains("hunter2"), "{error}");
}

#[rstest]
fn a_second_plan_that_is_cut_anywhere_is_refused(
    #[values(plan(), pretty(), behind("[b] tofu:", &plan()), behind("[b] tofu:", &pretty()))] second: String,
) {
    let (start, end) = (second.find('{').unwrap() + 1, second.rfind('}').unwrap());
    for cut in (start..=end).filter(|&cut| second.is_char_boundary(cut)) {
        for after in ["", "\n", "\nDone.\n"] {
            assert!(
                read(format!("{}\n{}{after}", plan(), &second[..cut])).is_err(),
                "{}{after}",
                &second[..cut]
            );
        }
    }
}

#[test]
fn an_error_has_its_place() {
    assert_eq!(read("{\n  \"a\": nope\n}").unwrap_err().place().map(|place| place.0), Some(2));
}

#[test]
fn a_gzip_bomb_is_refused() {
    assert_eq!(read(gzip(&vec![b' '; 1 << 20]).repeat(300)).unwrap_err().kind(), Kind::Limit);
}

#[rstest]
#[case(json!({"deployment": {"manifest": "app.yaml", "replicas": 1}}))]
#[case(json!({"format_version": "1.0", "values": {"replicas": 1}}))]
#[case(json!({"version": 4, "terraform_version": "1.9", "modules": ["vpc"]}))]
#[case(json!({"steps": [{"run": "make"}], "diagnostics": {}}))]
fn a_plain_value_does_not_pass_for_a_tools_file(#[case] json: serde_json::Value) {
    assert_eq!(serde_json::Value::from(document(&json.to_string()).value()), json);
}

#[rstest]
#[case("[NO, SE, yes, true, ~]", r#"["NO","SE","yes",true,null]"#)]
#[case(
    "a: 012345678901\nb: 0.10000000000000000001\nc: '1'",
    r#"{"a":"012345678901","b":0.10000000000000000001,"c":"1"}"#
)]
#[case("---\na: &x {k: 1, l: 2}\nb: {<<: *x, l: 3}\n---\n", r#"{"a":{"k":1,"l":2},"b":{"l":3,"k":1}}"#)]
#[case("a: !Ref b", r#"{"a":{"!Ref":"b"}}"#)]
fn yaml_keeps_its_meaning(#[case] yaml: &str, #[case] json: &str) {
    assert_eq!(document(yaml).value().to_string(), json);
}

#[rstest]
#[case("password: hunter2\nb: [", Kind::Malformed)]
#[case("hunter2: 1\nhunter2: 2", Kind::Malformed)]
#[case("a: 1\n---\nhunter2: [", Kind::Malformed)]
#[case(&(1..30).fold("a0: &a0 [hunter2]\n".to_owned(), |text, n| format!("{text}a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)), Kind::Limit)]
#[case(&"- ".repeat(200), Kind::Limit)]
fn bad_yaml_is_refused_without_quoting_it(#[case] yaml: &str, #[case] kind: Kind) {
    let error = read(yaml).unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.place().is_some() && !error.to_string().contains("hunter2"), "{error}");
}

#[rstest]
#[case("codes:\n  - NO\n  - \"no\"\n  - 012\n  - \"12\"\n  - 1.50\non: !Sub a-b\n\"yes\": {}\n")]
#[case("- text: |\n    one\n\n      two\n  list:\n    - - 1\n      - []\n- \"a: b\"\n- \" c\\n\"\n")]
fn yaml_is_written_as_it_came(#[case] yaml: &str) {
    let document = document(yaml);
    assert_eq!(document.write(document.value(), Syntax::Yaml, Some(Tool::Pulumi)).unwrap(), yaml);
}

#[test]
fn the_flat_form_is_rebuilt_and_typed() {
    let attributes = json!({"ingress.#": "1", "ingress.77.from_port": "22", "ingress.77.self": "false", "ingress.77.cidr_blocks.#": "1",
                            "ingress.77.cidr_blocks.0": "10.0.0.0/8", "tags.%": "1", "tags.a.b": "1", "later": "2"});
    let resources = json!({"aws_security_group.web.0": {"type": "aws_security_group", "primary": {"attributes": attributes}}});
    let state = json!({"version": 3, "terraform_version": "0.11.14", "modules": [{"path": ["root", "net"], "resources": resources}]});
    let Input::State(state) = read(state.to_string()).unwrap() else { panic!("no state") };
    assert_eq!(state.resources[0].resource.address, "module.net.aws_security_group.web[0]");
    let expected = json!({"ingress": [{"cidr_blocks": ["10.0.0.0/8"], "from_port": 22, "self": false}], "later": "2", "tags": {"a.b": "1"}});
    assert_eq!(serde_json::Value::from(&state.resources[0].value), expected);
}

fn event(kind: &str, op: &str) -> serde_json::Value {
    let state = json!({"custom": true, "id": "1", "inputs": {}});
    json!({"sequence": 1, kind: {"metadata": {"op": op, "urn": "urn:pulumi:s::p::a:b:C::n", "old": state, "new": state}}})
}

#[rstest]
#[case::complete(&["resourcePreEvent", "resOutputsEvent", "summaryEvent"], Status::Complete)]
#[case::failed(&["resourcePreEvent", "resOpFailedEvent", "summaryEvent"], Status::Failed)]
#[case::step_never_ends(&["resourcePreEvent", "summaryEvent"], Status::Interrupted)]
#[case::no_summary(&["resourcePreEvent", "resOutputsEvent"], Status::Interrupted)]
#[case::start_lost(&["summaryEvent"], Status::Interrupted)]
fn a_pulumi_run_says_how_it_ended(#[case] kinds: &[&str], #[case] status: Status) {
    let summary = json!({"sequence": 2, "summaryEvent": {"resourceChanges": {"update": 1}}});
    let lines = kinds.iter().map(|&kind| {
        format!("{}\n", if kind == "summaryEvent" { summary.clone() } else { event(kind, "update") })
    });
    assert_eq!(read(lines.collect::<String>()).unwrap().into_plans().unwrap()[0].status, status);
}

#[test]
fn the_steps_of_a_replacement_are_one_action() {
    let events = ["create-replacement", "replace", "delete-replaced"].map(|op| event("resourcePreEvent", op));
    let plan = read(json!({"events": events}).to_string()).unwrap().into_plans().unwrap().remove(0);
    assert_eq!(plan.changes.iter().map(|change| change.action).collect::<Vec<_>>(), [Action::Replace]);
}

fn read_as(format: Format, text: &str) -> Result<Input, ReadError> {
    Reader::new(&Schemas::new()).read_as(format, text.as_bytes())
}

#[test]
fn each_format_is_parsed_from_its_name() {
    for &format in Format::ALL {
        assert_eq!(format.name().parse(), Ok(format));
    }
    assert!("xml".parse::<Format>().unwrap_err().to_string().contains("terraform-plan"));
}

#[rstest]
fn plain_formats_apply_no_tools_decoding(
    #[values(Format::Json, Format::Yaml)] format: Format,
    #[values(plan(), r#"{"__defaults":[],"a":"[secret]"}"#.to_owned())] text: String,
) {
    let Input::Document(document) = read_as(format, &text).unwrap() else { panic!("no plain value") };
    assert!(!document.is_pulumi());
    assert_eq!(document.write(document.value(), Syntax::CompactJson, None).unwrap(), text + "\n");
}

#[test]
fn pulumis_decoding_can_be_asked_for() {
    let Input::Document(document) = read_as(Format::PulumiProperties, "a: '[secret]'").unwrap() else {
        panic!("no value")
    };
    assert!(document.is_pulumi());
    assert_eq!(document.value().to_string(), r#"{"a":"(sensitive)"}"#);
    let plain = self::document("a: 1");
    assert_eq!(plain.write(document.value(), Syntax::Yaml, None).unwrap_err().kind(), Kind::WrongKind);
}

#[test]
fn a_file_is_read_only_as_what_it_is() {
    assert!(matches!(read_as(Format::TerraformPlan, &behind("[a] tofu:", &plan())), Ok(Input::Plans(_))));
    for &format in Format::ALL {
        let is_plain = matches!(format, Format::Json | Format::Yaml | Format::PulumiProperties);
        assert_eq!(read_as(format, r#"{"a":1}"#).is_ok(), is_plain, "{format}");
        assert_eq!(read_as(format, &plan()).is_ok(), is_plain || format == Format::TerraformPlan, "{format}");
    }
}

#[rstest]
fn a_plan_says_whether_unchanged_values_were_left_out(#[values(false, true)] keeps: bool) {
    let input = Reader::new(&Schemas::new()).keep_unchanged(keeps).read(plan().as_bytes());
    assert_eq!(input.unwrap().into_plans().unwrap()[0].omits_unchanged, !keeps);
}

#[test]
fn a_fault_deep_in_a_plan_has_its_place_in_the_log() {
    let text = format!("Running\nout {}", plan().replace(r#"{"n":"é2"}"#, r#"{"n":1,"n":2}"#));
    let column = text.find(r#""n":2}"#).unwrap() + 6 - "Running\n".len() + 1;
    assert_eq!(read(text).unwrap_err().place(), Some((2, column)));
}

#[test]
fn utf16_with_no_byte_order_mark_is_named() {
    let bytes: Vec<_> = r#"{"a":1}"#.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(read(bytes).unwrap_err().to_string().contains("byte order mark"));
}
