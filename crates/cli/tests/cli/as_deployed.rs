//! A file is read as the tool that deploys it reads it, and a rule sets aside only what its reason covers.

use rstest::rstest;
use serde_json::{Value as Json, json};

use crate::{entry, folder, plan, run};

fn object(kind: &str, rest: &str) -> String {
    format!("apiVersion: v1\nkind: {kind}\nmetadata: {{name: a}}\n{rest}\n")
}

fn resource(type_name: &str, properties: &str) -> String {
    format!("Resources:\n  A:\n    Type: AWS::{type_name}\n    Properties: {properties}\n")
}

/// Each text has `@` for two parts, which change places.
#[rstest]
#[case::containers(object("Pod", "spec: {containers: [@]}"), "{name: a}", "{name: b}", 1)]
#[case::first_port(object("Service", "spec: {ports: [@]}"), "{port: 1}", "{port: 2}", 1)]
#[case::volume(object("PersistentVolume", "spec: {accessModes: [@]}"), "A", "B", 1)]
#[case::claim(object("PersistentVolumeClaim", "spec: {accessModes: [@]}"), "A", "B", 0)]
#[case::merge(object("ConfigMap", "data: {@}"), "a: own", "<<: {a: merged}", 1)]
#[case::merge_elsewhere("data: {@}\n".to_owned(), "a: own", "<<: {a: merged}", 2)]
#[case::keys_of_a_file(object("ConfigMap", "data: {file: '{@}'}"), r#""a": 1"#, r#""b": 2"#, 1)]
#[case::instance_types(
    resource("Batch::ComputeEnvironment", "{ComputeResources: {InstanceTypes: [@]}}"),
    "a",
    "b",
    1
)]
#[case::repeat_in_a_choice(
    resource("ECS::TaskDefinition", "{ContainerDefinitions: [{Environment: [@]}]}"),
    "!If [C, {Name: A, Value: x}, {Name: A, Value: z}]",
    "{Name: A}",
    1
)]
#[case::no_repeat_in_a_choice(
    resource("ECS::TaskDefinition", "{ContainerDefinitions: [{Environment: [@]}]}"),
    "!If [C, {Name: B, Value: x}, {Name: B, Value: z}]",
    "{Name: A}",
    0
)]
fn an_order_counts_where_it_has_meaning(
    #[case] text: String,
    #[case] first: &str,
    #[case] second: &str,
    #[case] status: i32,
) {
    let (old, new) =
        (text.replace('@', &format!("{first}, {second}")), text.replace('@', &format!("{second}, {first}")));
    let result = run(folder(&[("a", &old), ("b", &new)]), "diff a b");
    assert_eq!(result.status, status, "{result:?}");
}

#[rstest]
#[case::bracket("a:\n  b: [\n  x,\n  z\n  ]\n", json!({"a": {"b": ["x", "z"]}}), 0)]
#[case::quotes("a:\n  b: 'it''s\nlong'\n", json!({"a": {"b": "it's long"}}), 0)]
#[case::line_separator("a: 1\n# note\u{2028}b: 2\n", json!({"a": 1}), 2)]
fn yaml_is_read_as_kubectl_does_or_refused(#[case] text: &str, #[case] value: Json, #[case] status: i32) {
    let result = run(folder(&[("a", &text), ("b", &value)]), "diff a b");
    assert_eq!(result.status, status, "{result:?}");
}

#[test]
fn the_status_of_an_unknown_kind_counts() {
    let (old, new) = (object("Feature", "status: open"), object("Feature", "status: shut"));
    assert_eq!(
        run(folder(&[("a", &old), ("b", &new)]), "diff a b --format json").changes(),
        ["update status"]
    );
}

#[rstest]
#[case::framework(false, 1)]
#[case::legacy(true, 0)]
fn an_empty_set_counts_where_it_is_sent(#[case] is_legacy: bool, #[case] status: i32) {
    let attributes = json!({
        "id": {"type": "string", "computed": true, "optional": is_legacy},
        "allow": {"type": ["set", "string"], "optional": true},
    });
    let types = json!({"acme_site": {"block": {"attributes": attributes}}});
    let schemas =
        json!({"format_version": "1.0", "provider_schemas": {"a/b/c": {"resource_schemas": types}}});
    let plan = plan([entry("acme_site.a", &["update"], json!({"allow": null}), json!({"allow": []}))]);
    assert_eq!(run(folder(&[("p", &plan), ("s", &schemas)]), "plan p --schema s").status, status);
}

#[test]
fn a_step_that_was_cut_off_is_a_change() {
    let old = json!({"version": 3, "deployment": {"manifest": {"magic": ""}}});
    let mut new = old.clone();
    new["deployment"]["pending_operations"] =
        json!([{"type": "creating", "resource": {"urn": "urn:pulumi:a::b::c:d:E::orders"}}]);
    let result = run(folder(&[("a", &old), ("b", &new)]), "diff a b");
    assert!(result.status == 1 && result.out.contains("interrupted while creating"), "{result:?}");
}

#[rstest]
#[case::comment_behind_a_separator("---# Source: b\n", "data: {a: b, c: d}")]
#[case::byte_order_mark("---\n\u{feff}", "data: {a: b, c: d}")]
#[case::repeat_in_another_order("---\n", "data: {a: b, c: d}\ndata: {c: d, a: b}")]
#[case::tab_in_quotes("---\n", "data:\n  a: \"\\\n\tb\"\n  c: d")]
fn a_stream_that_kubectl_reads_is_read(#[case] separator: &str, #[case] data: &str) {
    let stream = |separator: &str, data: &str| object("Service", "") + separator + &object("ConfigMap", data);
    let files = folder(&[("a", &stream("---\n", "data: {a: b, c: d}")), ("b", &stream(separator, data))]);
    let result = run(files, "diff a b");
    assert_eq!(result.status, 0, "{result:?}");
}

/// Each template has `@` for a number that gains a final zero, and may have `%` for one that loses it.
#[rstest]
#[case::text(resource("RDS::DBInstance", "{EngineVersion: @}"), "change", 1)]
#[case::choice(resource("RDS::DBInstance", "{EngineVersion: !If [C, @, x]}"), "change", 1)]
#[case::unknown_type(resource("Acme::Thing", "{Version: @}"), "change", 1)]
#[case::number(resource("CloudWatch::Alarm", "{Threshold: @}"), "change", 0)]
#[case::in_place(resource("SSM::Parameter", "{Name: a, Value: @}"), "replace", 0)]
#[case::create_only(resource("SSM::Parameter", "{Name: @, Value: a}"), "replace", 1)]
#[case::default(resource("SSM::Parameter", "{Name: !Ref V}") + "Parameters: {V: {Default: @}}", "replace", 1)]
#[case::mapping(
    resource("SSM::Parameter", "{Name: !FindInMap [M, a, b]}") + "Mappings: {M: {a: {b: @}}}",
    "replace",
    1
)]
#[case::condition(
    resource("SSM::Parameter", "{}\n    Condition: C") + "Conditions: {C: !Equals [!Ref V, @]}",
    "delete",
    1
)]
#[case::swapped(resource("SSM::Parameter", "{Name: @, Value: %}"), "replace", 1)]
#[case::swapped_in_a_mapping(
    resource("SSM::Parameter", "{Name: !FindInMap [M, a, b]}") + "Mappings: {M: {a: {b: @, c: %}}}",
    "replace",
    1
)]
#[case::value_of_a_loop(
    "Resources: {'Fn::ForEach::L': [V, [@], {'P&{V}': {Type: 'AWS::SSM::Parameter'}}]}".to_owned(),
    "delete",
    1
)]
#[case::manifest(object("Feature", "spec: {ratio: @}"), "change", 0)]
fn a_final_zero_counts_where_a_template_can_make_a_text_of_it(
    #[case] text: String,
    #[case] gate: &str,
    #[case] status: i32,
    #[values(["13.1", "13.10"], ["8", "8.0"])] numbers: [&str; 2],
) {
    let [short, long] = numbers;
    let (old, new) =
        (text.replace('@', short).replace('%', long), text.replace('@', long).replace('%', short));
    let result = run(folder(&[("a", &old), ("b", &new)]), &format!("diff a b --fail-on {gate}"));
    assert_eq!(result.status, status, "{result:?}");
}

#[rstest]
#[case::sound("a: 1\n")]
#[case::in_need_of_repair("a:\n  b: [\n  x\n  ]\n")]
fn outside_kubernetes_a_key_may_start_like_a_separator(#[case] start: &str) {
    let [old, new] = [1, 2].map(|value| format!("{start}---#k: {value}\n"));
    let result = run(folder(&[("a", &old), ("b", &new)]), "diff a b");
    assert!(result.status == 1 && result.out.contains("1 → 2"), "{result:?}");
}
