//! What Pulumi records beside a resource's properties, and what only its summaries tell.

use rstest::rstest;
use serde_json::{Value as Json, json};

use crate::{folder, items, run};

const URN: &str = "urn:pulumi:s::p::a:b/c:C::n";
const OTHER_URN: &str = "urn:pulumi:s::p::a:b/c:C::other";
const STACK: &str = "urn:pulumi:s::p::pulumi:pulumi:Stack::p-s";

/// A resource's state, with some fields replaced.
fn state(fields: Json) -> Json {
    let mut state = json!({"urn": URN, "custom": true, "id": "1", "inputs": {"a": 1}, "outputs": {"a": 1}});
    state.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    state
}

/// The exit status, and each resource's action with the names of its notes and the paths of its changes.
fn outcome(files: &[(&str, &dyn ToString)], command: &str) -> (i32, Vec<String>) {
    let result = run(folder(files), &format!("{command} --format json"));
    let report = result.json();
    let describe = |resource: &Json| {
        let mut words = vec![&resource["action"]];
        words.extend(items(&resource["notes"]).map(|note| &note["kind"]));
        words.extend(items(&resource["changes"]).map(|change| &change["path"]));
        let mut words: Vec<_> = words.iter().map(|word| word.as_str().unwrap()).collect();
        if resource["previous_address"].is_string() {
            words.push("moved");
        }
        words.retain(|word| !word.is_empty());
        words.join(" ")
    };
    (result.status, items(&report["resources"]).map(describe).collect())
}

#[rstest]
#[case::id(json!({}), json!({"id": "2"}), &["replace another-object"])]
#[case::protect(json!({"protect": true}), json!({}), &["update option-changed"])]
#[case::retain(json!({}), json!({"retainOnDelete": true}), &["update option-changed"])]
#[case::taint(json!({}), json!({"taint": true}), &["update tainted"])]
#[case::untaint(json!({"taint": true}), json!({}), &["update option-changed"])]
#[case::init_errors(json!({}), json!({"initErrors": ["no"]}), &["update option-changed"])]
#[case::input_alone(json!({}), json!({"inputs": {"a": 1, "mode": "b"}}), &["update mode"])]
#[case::stale_output(json!({}), json!({"inputs": {"a": 2}}), &["update a"])]
#[case::both_once(json!({}), json!({"inputs": {"a": 2}, "outputs": {"a": 2}}), &["update a"])]
#[case::both_and_more(json!({}), json!({"inputs": {"a": 2, "mode": "b"}, "outputs": {"a": 2}}), &["update a mode"])]
#[case::default_spelled_out(json!({"inputs": {}}), json!({}), &[])]
#[case::alias(json!({"urn": OTHER_URN}), json!({"aliases": [OTHER_URN]}), &["no-op moved"])]
#[case::same_object(json!({"urn": OTHER_URN, "provider": "p", "created": "1"}), json!({"provider": "p", "created": "1"}), &["no-op moved"])]
#[case::same_id_made_again(json!({"urn": OTHER_URN, "provider": "p", "created": "1"}), json!({"provider": "p", "created": "2"}), &["create a", "delete"])]
fn two_exports_differ_in_more_than_their_outputs(
    #[case] old: Json,
    #[case] new: Json,
    #[case] expected: &[&str],
) {
    let [old, new] =
        [old, new].map(|fields| json!({"version": 3, "deployment": {"resources": [state(fields)]}}));
    let (status, resources) = outcome(&[("old", &old), ("new", &new)], "diff old new");
    assert_eq!(resources, expected);
    assert_eq!(status, i32::from(expected.iter().any(|resource| !resource.starts_with("no-op"))));
}

fn step(op: &str, old: Option<Json>, new: Option<Json>) -> Json {
    json!({"op": op, "urn": URN, "oldState": old.map(state), "newState": new.map(state)})
}

/// The same steps as a run's events.
fn events(steps: &[Json], summary: &Json) -> Json {
    let mut events = vec![json!({"sequence": 0, "preludeEvent": {}})];
    for step in steps {
        let metadata =
            json!({"op": step["op"], "urn": step["urn"], "old": step["oldState"], "new": step["newState"]});
        for kind in ["resourcePreEvent", "resOutputsEvent"] {
            events.push(json!({"sequence": events.len(), kind: {"metadata": metadata}}));
        }
    }
    events.push(json!({"sequence": events.len(), "summaryEvent": {"resourceChanges": summary}}));
    events.into()
}

#[rstest]
#[case::unprotect(&[step("same", Some(json!({"protect": true})), Some(json!({})))], 1, &["update option-changed"])]
#[case::retain(&[step("same", Some(json!({})), Some(json!({"retainOnDelete": true})))], 1, &["update option-changed"])]
#[case::retained(&[step("delete", Some(json!({"retainOnDelete": true})), None)], 1, &["forget"])]
#[case::retry(&[step("update", Some(json!({"initErrors": ["no"]})), Some(json!({})))], 1, &["update retries-initialisation"])]
#[case::alias(&[step("same", Some(json!({"urn": OTHER_URN})), Some(json!({})))], 0, &["no-op moved"])]
#[case::leftover(&[step("replace", Some(json!({})), Some(json!({}))), step("delete-replaced", Some(json!({"id": "0"})), None)], 1, &["replace", "delete"])]
fn a_step_changes_more_than_its_inputs(
    #[case] steps: &[Json],
    #[case] status: i32,
    #[case] expected: &[&str],
) {
    for file in [json!({"steps": steps}), events(steps, &json!({}))] {
        let found = outcome(&[("p", &file)], "plan p");
        assert_eq!(found, (status, expected.iter().map(ToString::to_string).collect()));
    }
}

#[test]
fn a_retained_resource_that_a_refresh_finds_gone_is_deleted() {
    let stack = json!({"op": "refresh", "urn": STACK, "oldState": {}, "newState": {}});
    let gone = step("delete", Some(json!({"retainOnDelete": true})), None);
    assert_eq!(outcome(&[("p", &json!({"steps": [stack, gone]}))], "plan p"), (1, vec!["delete".to_owned()]));
}

#[rstest]
#[case(json!({"same": 1}), 0)]
#[case(json!({"update": 1}), 1)]
fn drift_that_only_the_summary_counts_is_a_change(#[case] summary: Json, #[case] status: i32) {
    let steps = [step("refresh", Some(json!({})), Some(json!({})))];
    for file in [json!({"steps": steps, "changeSummary": summary}), events(&steps, &summary)] {
        let (found, resources) = outcome(&[("p", &file)], "plan p");
        assert_eq!((found, resources.concat().contains("unshown-drift")), (status, status == 1));
    }
}

#[test]
fn an_exported_resource_loses_no_outputs_in_a_preview() {
    let old = json!({"outputs": {"db": {"size": 1, "host": "a"}, "gone": 1}});
    let new = json!({"outputs": {"db": {"@isPulumiResource": true, "size": 2}}});
    let log = events(&[json!({"op": "same", "urn": STACK, "oldState": old, "newState": new})], &json!({}));
    let mut changes = run(folder(&[("p", &log)]), "plan p --format json").changes();
    changes.sort();
    assert_eq!(changes, ["remove gone", "unknown db.host", "update db.size"]);
}

#[rstest]
#[case::provider("urn:pulumi:s::p::pulumi:providers:a::default", true, 0)]
#[case::component(URN, false, 0)]
#[case::resource(URN, true, 1)]
fn a_refresh_that_ends_as_an_update_counts_only_for_what_a_provider_reads(
    #[case] urn: &str,
    #[case] custom: bool,
    #[case] status: i32,
) {
    let state = state(json!({"urn": urn, "custom": custom}));
    let mut log =
        events(&[json!({"op": "refresh", "urn": urn, "oldState": state, "newState": state})], &json!({}));
    log[2]["resOutputsEvent"]["metadata"]["op"] = "update".into();
    assert_eq!(run(folder(&[("p", &log)]), "plan p").status, status);
}
