//! A gate fails closed.

use rstest::rstest;
use serde_json::{Value as Json, json};

use crate::{entry, folder, plan, run};

fn update(before: Json, after: Json) -> Json {
    plan([entry("aws_security_group.web", &["update"], before, after)])
}

fn deletion() -> Json {
    plan([entry("aws_db_instance.main", &["delete"], json!({"id": "main"}), Json::Null)])
}

fn rule(port: u16, description: &str) -> Json {
    json!({"from_port": port, "to_port": port, "cidr_blocks": [format!("10.{port}.0.0/16")], "description": description})
}

#[rstest]
#[case::allowance(deletion(), "[[allow]]\naction = 'delete'\ntype = '*'\nreason = 'Routine'")]
#[case::ignore(update(json!({"name": "a"}), json!({"name": "b"})), "[[ignore]]\npath = 'name'")]
#[case::set(update(json!({"x": [1, 2]}), json!({"x": [2, 1]})), "[[set]]\npath = 'x'")]
fn only_a_named_configuration_makes_a_gate_pass(#[case] plan: Json, #[case] rules: &str) {
    let folder = folder(&[("plan.json", &plan), ("setwise.toml", &rules)]);
    let found = run(&folder, "plan plan.json");
    assert!(found.status == 1 && found.out.contains("--config"), "{found:?}");
    assert_eq!(run(&folder, "plan plan.json --config setwise.toml").status, 0);
}

#[rstest]
#[case::in_the_catalogue("aws_ssm_parameter")]
#[case::without_a_schema("acme_thing")]
fn a_found_schema_unmasks_nothing(#[case] type_name: &str) {
    let state = |value: &str| {
        let instances = json!([{"attributes": {"value": value}}]);
        json!({"version": 4, "serial": 1, "lineage": "a", "resources": [{"type": type_name, "name": "a", "instances": instances}]})
    };
    let block = json!({"block": {"attributes": {"value": {"type": "string", "optional": true}}}});
    let schemas = json!({"format_version": "1.0", "provider_schemas": {"a/b/c": {"resource_schemas": {type_name: block}}}});
    let (old, new, rules) = (state("maple-one"), state("maple-two"), "schemas = ['s.json']");
    let folder = folder(&[("a", &old), ("b", &new), ("s.json", &schemas), ("setwise.toml", &rules)]);
    let found = run(&folder, "diff a b");
    assert!(found.status == 1 && !found.out.contains("maple"), "{found:?}");
    assert!(run(&folder, "diff a b --config setwise.toml").out.contains("maple"));
}

#[rstest]
#[case::removed(json!([rule(22, "ssh")]), 1)]
#[case::all_gone(Json::Null, 1)]
#[case::edited(json!([rule(22, "shell"), rule(80, "web")]), 0)]
#[case::added(json!([rule(22, "ssh"), rule(80, "web"), rule(53, "dns")]), 0)]
fn remove_fails_when_an_element_goes(#[case] ingress: Json, #[case] status: i32) {
    let plan = update(json!({"ingress": [rule(22, "ssh"), rule(80, "web")]}), json!({"ingress": ingress}));
    assert_eq!(run(folder(&[("p", &plan)]), "plan p --fail-on remove").status, status);
}

#[test]
fn remove_sees_into_a_secret() {
    let mut plan = update(json!({"x": {"a": 1, "b": [1, 2]}}), json!({"x": {"a": 2, "b": [1]}}));
    plan["resource_changes"][0]["change"]["after_sensitive"] = json!({"x": true});
    assert_eq!(run(folder(&[("p", &plan)]), "plan p --fail-on remove").status, 1);
}

#[rstest]
#[case::remove(deletion(), "remove")]
#[case::forget(plan([entry("a_b.c", &["forget"], json!({"id": "c"}), Json::Null)]), "change")]
#[case::refresh(json!({"format_version": "1.2", "resource_drift": deletion()["resource_changes"]}), "drift")]
fn a_plan_fails_its_gate(#[case] plan: Json, #[case] condition: &str) {
    assert_eq!(run(folder(&[("p", &plan)]), &format!("plan p --fail-on {condition}")).status, 1);
}

#[rstest]
#[case("diff v v --fail-on delete")]
#[case("diff v v --fail-on drift,replace")]
#[case("verify p p --fail-on drift")]
#[case("plan p --ignore ''")]
fn a_gate_that_cannot_fail_is_an_error(#[case] line: &str) {
    assert_eq!(run(folder(&[("v", &json!({"a": 1})), ("p", &deletion())]), line).status, 2);
}

#[rstest]
#[case::any_name("prod.saved", usize::MAX, 1)]
#[case::any_folder(".terraform/current", usize::MAX, 1)]
#[case::cut_short("prod.saved", 100, 2)]
#[case::left_empty("tfplan.prod", 0, 2)]
fn no_plan_in_a_directory_is_skipped(#[case] name: &str, #[case] length: usize, #[case] status: i32) {
    let folder = folder(&[("quiet.json", &update(json!({"name": "a"}), json!({"name": "b"})))]);
    let text = deletion().to_string();
    std::fs::create_dir(folder.path().join(".terraform")).unwrap();
    std::fs::write(folder.path().join(".terraform/plan.json"), "somebody else's").unwrap();
    std::fs::write(folder.path().join(name), &text[..length.min(text.len())]).unwrap();
    assert_eq!(run(&folder, "plan . --fail-on delete").status, status);
}

fn template(properties: &str) -> String {
    format!(
        "AWSTemplateFormatVersion: '2010-09-09'\nResources:\n  Jobs:\n    Type: AWS::SQS::Queue\n    {properties}\n"
    )
}

fn claim(spec: &str) -> String {
    format!("apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {{name: data}}\nspec: {spec}\n")
}

fn object(kind: &str, rest: &str) -> String {
    format!("---\napiVersion: v1\nkind: {kind}\nmetadata: {{name: a}}\n{rest}\n")
}

#[rstest]
#[case::lost(template(""), template("").replace("Jobs", "Work"), [1, 0])]
#[case::renamed(template("Properties: {QueueName: a}"), template("Properties: {QueueName: b}"), [1, 1])]
#[case::retyped(template(""), template("").replace("SQS::Queue", "SNS::Topic"), [1, 1])]
#[case::conditional(template(""), template("Condition: IsProd"), [1, 0])]
#[case::in_place(template("Properties: {DelaySeconds: 1}"), template("Properties: {DelaySeconds: 2}"), [0, 0])]
#[case::other_class(claim("{storageClassName: a}"), claim("{storageClassName: b}"), [1, 1])]
#[case::left_to_the_server(claim("{volumeName: a}"), claim("{}"), [0, 0])]
#[case::shrunk(claim("{resources: {requests: {storage: 2Gi}}}"), claim("{resources: {requests: {storage: 900Mi}}}"), [1, 1])]
#[case::grown(claim("{resources: {requests: {storage: 900Mi}}}"), claim("{resources: {requests: {storage: 2Gi}}}"), [0, 0])]
#[case::default_is_stated(claim("{}"), claim("{volumeMode: Filesystem}"), [0, 0])]
#[case::default_is_left(claim("{}"), claim("{volumeMode: Block}"), [1, 1])]
#[case::headless(object("Service", "spec: {}"), object("Service", "spec: {clusterIP: None}"), [1, 1])]
#[case::bytes_of_json(
    object("ConfigMap", "immutable: true\ndata: {a: '{\"b\":1}'}"),
    object("ConfigMap", "immutable: true\ndata: {a: '{\"b\": 1}'}"),
    [1, 1]
)]
#[case::later_copy(
    object("Secret", "type: a"),
    object("Secret", "type: a") + &object("Secret", "type: b"),
    [1, 1]
)]
fn documents_have_deletions_and_replacements(
    #[case] old: String,
    #[case] new: String,
    #[case] statuses: [i32; 2],
) {
    let folder = folder(&[("a", &old), ("b", &new)]);
    let status = |condition| run(&folder, &format!("diff a b --ignore '*' --fail-on {condition}")).status;
    assert_eq!(["delete", "replace"].map(status), statuses);
}

const NAME: &str = "Resources: {A: {Type: AWS::SQS::Queue, Properties: {QueueName: NAME}}}";
const LOOP: &str = "Resources: {'Fn::ForEach::Q': [T, VALUES, {'Q${T}': {Type: AWS::SQS::Queue}}]}";
const MAPPING: &str = "Mappings: {M: {k: {edited: @, other: z}}}";

/// Each template has `@` for a word that changes.
#[rstest]
#[case::mapping(&[MAPPING, &NAME.replace("NAME", "!FindInMap [M, !Ref R, edited]")], Some("A may be replaced"))]
#[case::other_entry(&[MAPPING, &NAME.replace("NAME", "!FindInMap [M, k, other]")], None)]
#[case::default(&["Parameters: {P: {Default: @}}", &NAME.replace("NAME", "!Sub '${P}-a'")], Some("A may be replaced"))]
#[case::choice(&["Conditions: {C: !Equals [@, a]}", &NAME.replace("NAME", "!If [C, a, b]")], Some("A may be replaced"))]
#[case::condition_of_a_condition(
    &[
        MAPPING,
        "Conditions: {C: !Not [!Condition D], D: !Equals [!FindInMap [M, k, edited], a]}",
        "Resources: {A: {Type: AWS::SQS::Queue, Condition: C}}",
    ],
    Some("A may be deleted")
)]
#[case::values_of_a_loop(&[&*LOOP.replace("VALUES", "[@, z]")], Some("Fn::ForEach::Q is deleted"))]
#[case::mapped_loop(&[MAPPING, &LOOP.replace("VALUES", "!FindInMap [M, k, edited]")], Some("Q may be deleted"))]
#[case::name_of_a_loop(&[&*LOOP.replace("VALUES", "[z]").replace("::Q'", "::@'")], None)]
#[case::event(&["Resources: {F: {Type: AWS::Serverless::Function, Properties: {Events: {@: {}}}}}"], Some("F may be deleted"))]
#[case::included(&["Resources: {A: {Type: AWS::SQS::Queue}, 'Fn::Transform': {Name: @}}"], Some("may be deleted"))]
fn an_edit_elsewhere_in_a_template_reaches_the_gate(#[case] lines: &[&str], #[case] note: Option<&str>) {
    let version = |word| lines.join("\n").replace('@', word);
    let result = run(folder(&[("a", &version("one")), ("b", &version("two"))]), "diff a b --fail-on delete");
    assert!(
        result.status == i32::from(note.is_some()) && result.out.contains(note.unwrap_or("")),
        "{result:?}"
    );
}

#[test]
fn an_output_that_stops_being_sensitive_is_a_change() {
    let change = json!({"actions": ["update"], "before": "hush-hush", "after": "hush-hush", "before_sensitive": true, "after_sensitive": true});
    let result = run(
        folder(&[(
            "p",
            &json!({"format_version": "1.2", "terraform_version": "1.9.0", "planned_values": {}, "output_changes": {"o": change}}),
        )]),
        "plan p",
    );
    assert!(
        result.status == 1 && result.out.contains("marked sensitive") && !result.out.contains("hush"),
        "{result:?}"
    );
}
