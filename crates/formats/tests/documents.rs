//! A plain document is taken for nothing else, and is written back as it came.
#![cfg(feature = "yaml")]

use fastrand::Rng;
use rstest::rstest;
use serde_json::{Value as Json, json};
use setwise_formats::codec::yaml;
use setwise_formats::{Document, Format, Input, ReadErrorKind, Reader, Syntax};
use setwise_model::{Mark, Schemas, Tool, Value};

const PLAN: &str = r#"{"format_version":"1.2","resource_changes":[],"errored":false}"#;
const SIGNATURE: &str = "4dabf18193072939515e22adb298388d";
const SECRET: &str = "1b47061264138c4ac30d75fd1eb44270";

fn document(text: &str) -> Document {
    match Reader::new(&Schemas::new()).read(text.as_bytes()) {
        Ok(Input::Document(document)) => document,
        other => panic!("{text} is read as {other:?}"),
    }
}

#[rstest]
#[case(json!({"format_version": "1.0", "checks": ["lint"]}))]
#[case(json!({"format_version": "1.0", "checks": []}))]
#[case(json!({"format_version": "3"}))]
#[case(json!({"format_version": "1.0", "errored": false, "job": "a"}))]
#[case(json!({"resource_changes": [{"note": "actions"}]}))]
#[case(json!({"version": 2, "terraform_version": "1.9", "resources": ["instances"]}))]
#[case(json!({"version": "2.1", "lineage": "a", "serial": 7}))]
#[case(json!({"encrypted_data": "AA", "encryption_version": 1, "owner": "a"}))]
#[case(json!({"@level": "info", "@message": "started"}))]
#[case(json!({"level": 1, "steps": [], "message": "format_version"}))]
#[case(json!({"resourcePlans": ["gold"]}))]
#[case(json!({"steps": [{"run": "pulumi up", "target": "urn:pulumi:s::p::a:b:C::n"}]}))]
#[case(json!({"changeSummary": "Fixes the build"}))]
#[case(json!({"changeSummary": {"files": 3}}))]
#[case(json!({"diagnostics": [{"severity": "error", "message": "unused"}]}))]
#[case(json!({"timestamp": 1, "clickEvent": {"x": 1}}))]
#[case(json!({"events": ["preludeEvent"]}))]
#[case(json!([{"preludeEvent": "overture"}]))]
#[case(json!({"checkpoint": {"stack": "a"}}))]
#[case(json!({"latest": {"manifest": {"name": "magic"}}}))]
#[case(json!({"deployment": {"resources": ["urn:pulumi:s::p::a:b:C::n"]}}))]
#[case(json!({"__meta": {"owner": "a"}, "__internal": true}))]
#[case(json!({"__defaults": ["base.yaml"]}))]
#[case(json!({"placeholder": "[secret]", "help": "Replace [secret]"}))]
fn a_key_or_a_word_makes_no_tools_file(#[case] json: Json) {
    let document = document(&json.to_string());
    assert!(!document.is_pulumi());
    assert_eq!(Json::from(document.value()), json);
}

#[rstest]
#[case(json!({"__defaults": []}))]
#[case(json!({"rules": [{"__defaults": ["name"], "name": "a"}]}))]
#[case(json!({"__meta": "{\"schema_version\":\"1\"}"}))]
#[case(json!({"password": {SIGNATURE: SECRET, "ciphertext": "v1:a"}}))]
fn what_only_pulumi_writes_is_recognised(#[case] json: Json) {
    assert!(document(&json.to_string()).is_pulumi());
}

#[rstest]
fn a_line_inside_a_string_makes_no_tools_file(
    #[values(
        PLAN,
        &PLAN[..40],
        &PLAN[20..],
        r#"{"@level":"info","@message":"started"}"#,
        r#"{"sequence":1,"preludeEvent":{"config":{}}}"#,
        r#"{"version":4,"lineage":"a","serial":1,"resources":[]}"#,
        "Diff One (usually from plan): <nil>",
        "Plan: 1 to add, 0 to change, 0 to destroy.",
        "Terraform will perform the following actions"
    )]
    line: &str,
    #[values("a: 1\nb: |\n  LINE\n", "a: 1\nb: 'see LINE'\n", "# LINE\na: 1\n", "a: 1\nb:\n- 'LINE'\n")] yaml: &str,
) {
    assert_eq!(Json::from(document(&yaml.replace("LINE", line)).value())["a"], 1);
}

#[rstest]
#[case(format!("stdout: {PLAN}\nexit code: 0\n"))]
#[case(format!("Output:\n  {PLAN}\n"))]
#[case(format!("Running: terraform show\n  {PLAN}\n"))]
#[case(format!("INFO: the plan is {PLAN}\n"))]
fn a_log_that_is_also_yaml_still_gives_its_plan(#[case] log: String) {
    assert!(matches!(Reader::new(&Schemas::new()).read(log.as_bytes()), Ok(Input::Plans(_))));
}

#[test]
fn a_plan_in_a_yaml_string_is_read_on_request() {
    let log = format!("stdout: |\n  {PLAN}\n");
    let input = Reader::new(&Schemas::new()).read_as(Format::TerraformPlan, log.as_bytes());
    assert!(matches!(input, Ok(Input::Plans(_))));
}

#[rstest]
#[case("b: !Ref True\nc: !GetAZs \"\"\nd:\n  - !Ref 0x1F\n  - !Ref \"1\"\n")]
#[case(&format!("- ? {0}\n  : 1\n  ? {0}b\n  :\n    - 2\n", "k".repeat(1_100)))]
fn yaml_is_written_as_it_came(#[case] text: &str) {
    assert_eq!(yaml::encode(yaml::decode(text).unwrap().view()), text);
}

#[test]
fn a_key_keeps_its_quotes_when_its_value_comes_from_elsewhere() {
    let document = document("- 80: a\n  on: b\n  \"no\": c\n");
    let edited = yaml::decode("- \"80\": d\n  \"on\": e\n  no: f\n").unwrap();
    assert_eq!(document.write(&edited, Syntax::Yaml, None).unwrap(), "- 80: d\n  on: e\n  \"no\": f\n");
}

fn random_text(rng: &mut Rng) -> String {
    let parts = [
        "a", "1", "0", "e", ".", "-", " ", ":", "#", "\n", "\t", "\r", "'", "\"", "\\", "?", "[", ",", "!",
        "&", "*", "|", "~", "no", "null", "<<", "---", "é", "\u{85}", "\u{a0}", "\u{2028}", "\u{feff}", "\0",
        "😀",
    ];
    let text: String = (0..rng.usize(..5)).map(|_| parts[rng.usize(..parts.len())]).collect();
    text.repeat(if rng.u8(..50) == 0 { 600 } else { 1 })
}

fn random_value(rng: &mut Rng, depth: usize) -> Json {
    match rng.u8(..if depth == 0 { 6 } else { 10 }) {
        0 => [json!(null), json!(true), json!(-1.5e300), json!(u64::MAX)][rng.usize(..4)].clone(),
        1..6 => random_text(rng).into(),
        6..8 => (0..rng.usize(..4)).map(|_| random_value(rng, depth - 1)).collect(),
        _ => (0..rng.usize(..4)).map(|_| (random_text(rng), random_value(rng, depth - 1))).collect(),
    }
}

#[test]
fn the_yaml_codec_round_trips() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..5_000 {
        let value = Value::try_from(random_value(&mut rng, 3)).unwrap();
        let text = yaml::encode(value.view());
        let again = yaml::decode(&text).unwrap_or_else(|error| panic!("{error}: {text:?}"));
        assert!(again.view().is_identical(value.view()), "{value} became {again} through {text:?}");
    }
}

#[test]
fn only_one_huge_yaml_value_is_past_the_limit() {
    let huge = format!("- [{}1]", "1,".repeat(250_000));
    assert_eq!(yaml::decode(&huge).unwrap_err().kind(), ReadErrorKind::Limit);
    let many = format!("- [{}1]\n", "1,".repeat(1_000)).repeat(210);
    assert_eq!(yaml::decode(&many).unwrap().view().children().len(), 210);
}

#[rstest]
#[case::keeps_its_own(json!({"__defaults": []}), "value", "value")]
#[case::keeps_its_own_text(json!({"__defaults": []}), "plaintext", "plaintext")]
#[case::follows_the_document(json!({"b": {SIGNATURE: SECRET, "value": 2}}), "plaintext", "value")]
#[case::follows_its_text(json!({"b": {SIGNATURE: SECRET, "plaintext": "2"}}), "value", "plaintext")]
fn a_carried_secret_has_the_form_that_fits(#[case] target: Json, #[case] from: &str, #[case] to: &str) {
    let one = |form| if form == "value" { json!(1) } else { json!("1") };
    let source = document(&json!({"a": {SIGNATURE: SECRET, from: one(from)}}).to_string());
    assert!(source.value().view().contains(Mark::Sensitive));
    let written =
        document(&target.to_string()).write(source.value(), Syntax::Json, Some(Tool::Pulumi)).unwrap();
    assert_eq!(written.parse::<Json>().unwrap(), json!({"a": {SIGNATURE: SECRET, to: one(to)}}));
}
