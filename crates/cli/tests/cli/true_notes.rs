//! A report says only what is so.

use rstest::rstest;
use serde_json::{Value as Json, json};

use crate::{entry, folder, plan, run};

const URN: &str = "urn:pulumi:dev::shop::acme:index:Site::shop";

fn step(op: &str, old: Json, new: Json) -> Json {
    json!({"op": op, "urn": URN, "oldState": old, "newState": new})
}

fn report(steps: &[Json], flags: &str) -> crate::Run {
    run(folder(&[("p", &json!({"steps": steps}))]), &format!("plan p {flags}"))
}

#[test]
fn ignored_drift_is_not_applied() {
    let mut plan = plan([entry("a_b.c", &["no-op"], json!({"n": 2}), json!({"n": 2}))]);
    plan["resource_drift"] = json!([entry("a_b.c", &["update"], json!({"n": 1}), json!({"n": 2}))]);
    assert!(run(folder(&[("p", &plan)]), "plan p --ignore n").out.contains("1 change ignored."));
}

#[rstest]
#[case::same_element("api", true)]
#[case::renamed("web", false)]
fn the_bare_engine_is_blamed_only_for_what_a_rule_keeps(#[case] name: &str, #[case] is_blamed: bool) {
    let site = |name, weight| json!({"origin": [{"name": name, "host": "a.example.test", "weight": weight}, {"name": "z"}]});
    let plan = plan([entry("a_b.c", &["update"], site("api", 1), site(name, 2))]);
    let rules = "[[ignore]]\ntype = 'a_b'\npath = 'origin[*].weight'\nenforce = true";
    let result = run(folder(&[("p", &plan), ("r", &rules)]), "plan p --config r");
    assert!(result.out.contains("weight") && result.out.contains("made without") == is_blamed, "{result:?}");
}

#[rstest]
#[case::copied(["/a", "/b"], true)]
#[case::the_programs_own(["/b", "/c"], false)]
fn pulumi_is_blamed_only_for_a_copy(#[case] paths: [&str; 2], #[case] is_blamed: bool) {
    let state = |names: [&str; 2], paths: [&str; 2]| {
        let origins = [0, 1].map(|index| json!({"name": names[index], "path": paths[index]}));
        json!({"inputs": {"origins": origins}, "ignoreChanges": ["origins[*].path"]})
    };
    let result = report(&[step("update", state(["a", "b"], ["/a", "/b"]), state(["b", "a"], paths))], "");
    assert_eq!(result.out.contains("moved a value"), is_blamed, "{result:?}");
}

#[test]
fn a_preview_with_a_refresh_has_drift() {
    let state = |size| json!({"inputs": {"size": size}, "outputs": {"size": size}});
    let steps =
        [step("refresh", state(1), state(1)), step("update", state(2), json!({"inputs": {"size": 1}}))];
    assert_eq!(report(&steps, "--fail-on drift").status, 1);
}

#[test]
fn a_default_that_the_object_has_is_no_edit_and_a_plain_old_value_shows() {
    let old =
        json!({"inputs": {"host": "plain"}, "outputs": {"host": "plain", "tries": 3, "token": "[secret]"}});
    let new = json!({"inputs": {"host": "04da6b54-80e4-46f7-96ec-b56ff0331ba9", "tries": 3, "__defaults": ["tries"]}});
    let text = report(&[step("update", old, new)], "").out;
    assert!(text.contains("plain") && !text.contains("tries"), "{text}");
}

#[test]
fn an_update_counts_once_beside_its_preview() {
    let step = json!({"op": "create", "urn": URN, "new": {"inputs": {"size": 1}}});
    let mut log = format!("{:#}\n", json!({"steps": [step]}));
    let events = [
        ("prelude", json!({})),
        ("resourcePre", json!({"metadata": step})),
        ("resOutputs", json!({"metadata": step})),
        ("summary", json!({"resourceChanges": {"create": 1}})),
    ];
    for (name, payload) in events {
        log += &format!("{}\n", json!({"sequence": 0, format!("{name}Event"): payload}));
    }
    let result = run(folder(&[("p", &log)]), "plan p");
    assert!(result.out.contains("1 resource to create"), "{result:?}");
}

#[rstest]
#[case::the_default(3, false)]
#[case::set_by_hand(2, true)]
fn only_a_default_is_set_aside_beside_an_edit(#[case] attempts: u8, #[case] is_shown: bool) {
    let origins = |host: &str| json!({"origins": [{"originId": "a", "domainName": host}]});
    let mut outputs = origins("old");
    outputs["origins"][0]["connectionAttempts"] = json!(attempts);
    let mut step = step(
        "update",
        json!({"inputs": origins("old"), "outputs": outputs}),
        json!({"inputs": origins("new")}),
    );
    step["urn"] = json!("urn:pulumi:dev::shop::aws:cloudfront/distribution:Distribution::cdn");
    step["diffReasons"] = json!(["origins"]);
    let result = report(&[step], "");
    assert_eq!(result.out.contains("connectionAttempts"), is_shown, "{result:?}");
}
