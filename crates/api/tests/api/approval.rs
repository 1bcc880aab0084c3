//! Any one edit to a later plan is a contradiction or a counted difference.

use fastrand::Rng;
use rstest::rstest;
use serde_json::{Value as Json, json};
use setwise_api::{FailOn, Outcome, ReportFormat, Settings, Verdict};

use crate::source;

const ACTIONS: [&[&str]; 9] = [
    &["no-op"],
    &["create"],
    &["update"],
    &["delete"],
    &["forget"],
    &["read"],
    &["delete", "create"],
    &["create", "delete"],
    &["create", "forget"],
];
/// Of the legacy SDK, of the Plugin Framework, and with no schema.
const TYPES: [&str; 3] = ["aws_security_group", "aws_vpc_security_group_ingress_rule", "acme_thing"];

fn values(rng: &mut Rng, number: usize) -> Json {
    let ingress: Json = (0..rng.usize(1..4))
        .map(|rule| json!({"from_port": 1000 + rule, "protocol": "tcp", "self": rng.bool(), "cidr_blocks": [format!("10.{}.0.0/16", rng.u8(..))]}))
        .collect();
    json!({
        "id": format!("id-{number}"),
        "arn": format!("arn:{number}"),
        "description": format!("text {}", rng.u16(..)),
        "ingress": ingress,
        "tags": {"team": "web"},
        "tags_all": {"team": "web", "env": "prod"},
    })
}

fn change(rng: &mut Rng, number: usize, actions: &[&str]) -> Json {
    let before = values(rng, number);
    let after = if actions == ["no-op"] { before.clone() } else { values(rng, number) };
    json!({
        "actions": actions,
        "before": if actions == ["create"] { Json::Null } else { before },
        "after": if actions == ["delete"] || actions == ["forget"] { Json::Null } else { after },
        "after_unknown": {},
        "before_sensitive": {},
        "after_sensitive": {},
    })
}

fn entry(rng: &mut Rng, number: usize) -> Json {
    let (type_name, actions) = (rng.choice(TYPES).unwrap(), rng.choice(ACTIONS).unwrap());
    let mut entry = json!({"address": format!("{type_name}.r{number}"), "type": type_name, "change": change(rng, number, actions)});
    match rng.u8(..6) {
        0 => entry["previous_address"] = json!(format!("{type_name}.old{number}")),
        1 => entry["change"]["importing"] = json!({"id": "x"}),
        2 => entry["action_reason"] = json!("replace_by_request"),
        3 => entry["deposed"] = json!("abcd"),
        _ => {}
    }
    entry
}

fn plan(rng: &mut Rng) -> Json {
    let output = |action, before, after, is_sensitive: bool| json!({"actions": [action], "before": before, "after": after, "before_sensitive": is_sensitive, "after_sensitive": is_sensitive});
    json!({
        "format_version": "1.2",
        "terraform_version": "1.15.5",
        "errored": false,
        "resource_changes": (0..4).map(|number| entry(rng, number)).collect::<Json>(),
        "resource_drift": [{"address": "acme_thing.drifted", "type": "acme_thing", "change": change(rng, 8, &["update"])}],
        "deferred_changes": [{"reason": "provider_config_unknown", "resource_change": entry(rng, 9)}],
        "action_invocations": [{"address": "action.acme_call.a", "type": "acme_call", "config_values": {"payload": "a"}}],
        "output_changes": {"same": output("no-op", "kept-value", "kept-value", rng.bool()), "new": output("update", "old-value", "new-value", rng.bool())},
    })
}

fn pointers(json: &Json, at: String, found: &mut Vec<String>) {
    for (key, member) in json.as_object().into_iter().flatten() {
        pointers(member, format!("{at}/{key}"), found);
    }
    for (index, element) in json.as_array().into_iter().flatten().enumerate() {
        pointers(element, format!("{at}/{index}"), found);
    }
    found.push(at);
}

/// Changes, removes or adds one thing, and says where.
fn edit(rng: &mut Rng, plan: &mut Json) -> String {
    let mut places = Vec::new();
    pointers(plan, String::new(), &mut places);
    // Half of the edits go to what is said of a resource, which has far fewer places than its values.
    let is_in_values = |place: &String| place.contains("/before/") || place.contains("/after/");
    let wants_values = rng.bool();
    places.retain(|place| {
        is_in_values(place) == wants_values && !place.is_empty() && !place.ends_with("_version")
    });
    let place = rng.choice(&places).unwrap().clone();
    let name = place.rsplit('/').next().unwrap();
    let target = plan.pointer_mut(&place).unwrap();
    match target {
        _ if name == "actions" => *target = json!(rng.choice(ACTIONS).unwrap()),
        Json::Object(mask) if name.ends_with("_sensitive") || name == "after_unknown" => {
            mask.insert("description".into(), true.into());
        }
        Json::Object(change) if name == "change" && !place.contains("drift") => {
            let (key, value) = rng
                .choice([("importing", json!({"id": "y"})), ("replace_paths", json!([["tags"]]))])
                .unwrap();
            change.entry(key).or_insert(value);
        }
        Json::Object(entry) if entry.contains_key("change") && !place.contains("drift") => {
            // A deferred change has the reason of its deferral in place of its own.
            let keys = ["previous_address", "deposed", "action_reason"];
            let key = keys[rng.usize(..if place.contains("deferred") { 2 } else { 3 })];
            if entry.remove(key).is_none() {
                entry.insert(key.into(), "other".into());
            }
        }
        Json::Object(members) if wants_values => _ = members.insert("added".into(), "x".into()),
        Json::Array(items) if !place.contains("drift") && rng.bool() => items.push(items[0].clone()),
        Json::Array(items) if !place.contains("drift") => _ = items.pop(),
        Json::String(text) => text.push('2'),
        Json::Bool(flag) => *flag = !*flag,
        Json::Number(number) => *target = json!(number.as_i64().unwrap() + 7),
        _ => {}
    }
    place
}

/// Whether the edit is to something that the plan has no use for, such as the unknowns of a deletion.
fn is_void(plan: &Json, place: &str) -> bool {
    let (holder, field) = place.rsplit_once('/').unwrap();
    let side = field.split_once('_').map_or("", |(side, _)| side);
    let marks_nothing = ["before", "after"].contains(&side) && plan.pointer(holder).unwrap()[side].is_null();
    let is_overruled = place.contains("deferred") && field == "action_reason";
    // Which object is imported shows in its values.
    let is_import_id = place.ends_with("importing/id");
    marks_nothing
        || is_import_id
        || is_overruled
        || place.contains("drift") && (field == "type" || field.ends_with("_sensitive"))
}

fn verify(approved: &Json, later: &Json, settings: &Settings) -> Option<Outcome> {
    setwise_api::verify(source("approved", approved), Some(source("later", later)), settings).ok()
}

fn counted(outcome: &Outcome) -> usize {
    let entries = outcome.report().reviews().flat_map(|(_, review)| &review.resources);
    entries.flat_map(|entry| entry.diff.counts()).map(|(_, count)| count).sum()
}

#[test]
fn any_one_edit_to_a_later_plan_is_a_contradiction_or_is_counted() {
    let settings = Settings::new();
    let (mut contradictions, mut differences) = (0, 0);
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let approved = plan(rng);
        let same = verify(&approved, &approved, &settings).unwrap();
        assert_eq!((same.verdict(), counted(&same)), (Verdict::Pass, 0), "seed {seed}: {}", same.render());
        for _ in 0..20 {
            let mut later = approved.clone();
            let place = edit(rng, &mut later);
            if later == approved || is_void(&approved, &place) {
                continue;
            }
            match verify(&approved, &later, &settings) {
                Some(outcome) if outcome.verdict() == Verdict::Pass => {
                    let (was, is) = (approved.pointer(&place).unwrap(), later.pointer(&place).unwrap());
                    assert!(counted(&outcome) > 0, "seed {seed}: {place} went unnoticed from {was} to {is}");
                    differences += 1;
                }
                _ => contradictions += 1,
            }
        }
    }
    assert!(
        contradictions > 500 && differences > 200,
        "the edits must reach both: {contradictions}, {differences}"
    );
}

fn single(actions: &[&str], before: Json) -> Json {
    let after = if actions.contains(&"create") { json!({}) } else { Json::Null };
    let change = json!({"actions": actions, "before": before, "after": after, "before_sensitive": {}});
    json!({"format_version": "1.2", "resource_changes": [{"address": "a_b.c", "change": change}]})
}

#[rstest]
#[case::other_id(single(&["delete"], json!({"id": "1"})), single(&["delete"], json!({"id": "2"})), "delete")]
#[case::other_region(single(&["delete"], json!({"id": "1", "region": "a"})), single(&["delete"], json!({"id": "1", "region": "b"})), "delete")]
#[case::no_id(single(&["delete"], json!({"name": "1"})), single(&["delete"], json!({"name": "2"})), "delete")]
#[case::forget_to_delete(single(&["forget"], json!({"id": "1"})), single(&["delete"], json!({"id": "1"})), "delete")]
#[case::forget_to_destroy(single(&["forget", "create"], json!({"id": "1"})), single(&["delete", "create"], json!({"id": "1"})), "replace")]
fn an_unapproved_destruction_counts_as_one(
    #[case] approved: Json,
    #[case] later: Json,
    #[case] action: &str,
) {
    let mut settings = Settings::new();
    settings.fail_on([FailOn::Delete]).report_format(ReportFormat::Markdown { max_size: 10_000 });
    let outcome = verify(&approved, &later, &settings).unwrap();
    let report = serde_json::to_value(outcome.report()).unwrap();
    assert_eq!(outcome.verdict(), Verdict::Fail);
    assert_eq!(
        (&report["summary"][action], &report["resources"][0]["unapproved"]),
        (&json!(1), &json!(action))
    );
    assert!(
        outcome.render().contains(&format!("replacements\n\n- **{action}** `a_b.c`")),
        "{}",
        outcome.render()
    );

    let excluded = verify(&approved, &later, settings.fail_on([FailOn::Change]).exclude("a_b.*")).unwrap();
    assert_eq!(excluded.verdict(), Verdict::Fail);
    assert!(excluded.render().contains("1 of them to delete or replace"));
}

#[test]
fn drift_in_an_object_that_is_surely_the_same_does_not_stop_its_deletion() {
    let [approved, later] = [1, 2].map(|size| single(&["delete"], json!({"id": "1", "size": size})));
    let outcome = verify(&approved, &later, &Settings::new()).unwrap();
    assert_eq!((outcome.verdict(), counted(&outcome)), (Verdict::Pass, 1));
}

/// A preview of one step of a resource that had `old` beside its inputs, and is to have `new`.
fn preview(op: &str, mut old: Json, mut new: Json) -> Json {
    let urn = "urn:pulumi:dev::p::acme:index:Thing::t";
    for (state, size) in [(&mut old, 1), (&mut new, 2)] {
        state["urn"] = urn.into();
        state["inputs"] = json!({"size": if op == "same" { 1 } else { size }});
    }
    let new = if op == "delete" { Json::Null } else { new };
    json!({"steps": [{"op": op, "urn": urn, "oldState": old, "newState": new}]})
}

#[rstest]
#[case::other_object(preview("delete", json!({"id": "1"}), json!({})), preview("delete", json!({"id": "2"}), json!({})))]
#[case::unprotected_too(preview("update", json!({"protect": true}), json!({"protect": true})), preview("update", json!({"protect": true}), json!({})))]
#[case::unprotected_alone(json!({"steps": [], "changeSummary": {}}), preview("same", json!({"protect": true}), json!({})))]
#[case::no_longer_retained(preview("delete", json!({"retainOnDelete": true}), json!({})), preview("delete", json!({}), json!({})))]
fn a_later_preview_keeps_to_what_pulumi_records(#[case] approved: Json, #[case] later: Json) {
    assert_eq!(verify(&approved, &later, &Settings::new()).unwrap().verdict(), Verdict::Fail);
    assert_eq!(verify(&later, &later, &Settings::new()).unwrap().verdict(), Verdict::Pass);
}
