//! How a Pulumi step is judged.

use rstest::rstest;
use serde_json::{Value as Json, json};

use crate::{case, folder, run};

const GROUP: &str = "aws:ec2/securityGroup:SecurityGroup";

/// A preview of one update whose inputs stay as they are.
fn preview(token: &str, inputs: &Json, outputs: &Json, claims: &[(&str, &str)]) -> Json {
    let detailed: Json = claims.iter().map(|(path, kind)| (*path, json!({"kind": kind}))).collect();
    json!({"steps": [{"op": "update", "urn": format!("urn:pulumi:s::p::{token}::n"), "detailedDiff": detailed,
                      "oldState": {"inputs": inputs, "outputs": outputs}, "newState": {"inputs": inputs}}]})
}

#[rstest]
#[case::unconfirmed(GROUP, json!({"name": "a"}), json!({"name": "a", "arn": "x"}), &[("name", "update"), ("arn", "update")], &[])]
#[case::drift_not_named(GROUP, json!({"name": "a", "description": "1"}), json!({"name": "a", "description": "2"}), &[("name", "update")], &[])]
#[case::extra_rule(GROUP, json!({"ingress": [{"toPort": 80}]}), json!({"ingress": [{"toPort": 22}, {"toPort": 80}]}), &[("ingress[1].toPort", "delete")], &["remove ingress[toPort=22]"])]
#[case::no_claims(GROUP, json!({"tags": {"a": "1"}}), json!({"tags": {"a": "1", "b": "2"}}), &[], &["remove tags.b"])]
#[case::default_tags(GROUP, json!({}), json!({"tagsAll": {"a": "1"}}), &[("tagsAll.a", "update")], &["unknown tagsAll"])]
#[case::deleted_zero("aws:lambda/function:Function", json!({}), json!({"reservedConcurrentExecutions": 0}), &[("reservedConcurrentExecutions", "delete")], &["remove reservedConcurrentExecutions"])]
#[case::masked("a:b/c:C", json!({"key": "[secret]"}), json!({"key": "[secret]"}), &[("key", "update")], &["update key"])]
#[case::partly_masked("a:b/c:C", json!({"url": "a:[secret]@b"}), json!({}), &[("url", "update")], &["update url"])]
#[case::masked_and_no_claims("a:b/c:C", json!({"key": "[secret]"}), json!({}), &[], &["incomparable key"])]
#[case::lost_block("a:b/c:C", json!({"action": {"block": {}}}), json!({"action": {"block": null}}), &[("action.block", "add")], &[])]
#[case::swapped_block("a:b/c:C", json!({"action": {"block": {}}}), json!({"action": {"allow": {}}}), &[("action", "update")], &["remove action.allow", "add action.block"])]
fn equal_inputs_are_held_against_the_outputs(
    #[case] token: &str,
    #[case] inputs: Json,
    #[case] outputs: Json,
    #[case] claims: &[(&str, &str)],
    #[case] expected: &[&str],
) {
    let result = run(folder(&[("p", &preview(token, &inputs, &outputs, claims))]), "plan p --format json");
    assert_eq!(result.changes(), expected);
    assert_eq!(result.out.contains("perpetual-diff"), expected.is_empty());
}

#[test]
fn a_value_that_the_engine_moved_is_warned_of() {
    let result = run(case("pulumi/plan-engine-moved-path"), "plan preview.json");
    assert!(result.err.contains("ignoreChanges origins[*].originPath"), "{result:?}");
}

#[rstest]
#[case::same_index(json!({"s": [{"name": "a", "n": 1}]}), json!({"s": [{"name": "a", "n": 2}]}), json!({"s[0].n": "update"}))]
#[case::other_index(json!({"s": [{"name": "a", "n": 1}, {"name": "b"}]}), json!({"s": [{"name": "b"}, {"name": "a", "n": 2}]}), json!({"s[0].n": "delete", "s[1].n": "add"}))]
#[case::one_place(json!({"s": ["a", "b"]}), json!({"s": ["c", "b", "d"]}), json!({"s[0]": "update", "s[2]": "add"}))]
#[case::quoted(json!({"s": [], "t": {"a.b": 1}}), json!({"s": [], "t": {}}), json!({"t[\"a.b\"]": "delete"}))]
fn a_detailed_diff_follows_the_engines_indexes(#[case] old: Json, #[case] new: Json, #[case] expected: Json) {
    let entries = run(folder(&[("a", &old), ("b", &new)]), "diff a b --set s --format detailed-diff").json();
    assert_eq!(
        entries
            .as_object()
            .unwrap()
            .iter()
            .map(|(path, entry)| (path.as_str(), entry["kind"].clone()))
            .collect::<Json>(),
        expected
    );
}

#[test]
fn a_detailed_diff_says_what_replaces() {
    assert!(
        run(case("pulumi/replace-single-step"), "plan preview.json --format detailed-diff")
            .out
            .contains("update-replace")
    );
}

#[rstest]
#[case::bare("", true)]
#[case::through_the_proxy(
    "setwise has made ignoreChanges follow the element, also where elements are added or removed: s[*].path\n",
    false
)]
fn the_bridge_moves_no_value_that_the_proxy_has_followed(#[case] notice: &str, #[case] is_moved: bool) {
    let (a, b) = (json!({"name": "a", "path": "/a"}), json!({"name": "b", "path": "/b"}));
    let urn = "urn:pulumi:s::p::a:b/c:C::n";
    let step = json!({"op": "update", "urn": urn, "diffReasons": ["s"],
        "oldState": {"inputs": {"s": [a, b]}, "outputs": {"s": [b, a]}},
        "newState": {"inputs": {"s": [a, b, {"name": "c"}]}, "ignoreChanges": ["s[*].path"]}});
    let preview =
        json!({"steps": [step], "diagnostics": [{"urn": urn, "message": notice, "severity": "info"}]});
    let result = run(folder(&[("p", &preview)]), "plan p --set s");
    assert_eq!(result.out.contains("is the cause"), is_moved, "{result:?}");
    assert_eq!(result.out.contains("~ path"), is_moved, "{result:?}");
}
