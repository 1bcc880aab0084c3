//! What a reviewer needs beside the changes themselves, and what a team can exempt from the gate.

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rstest::rstest;
use serde_json::{Value as Json, json};

use crate::{FORMATS, case, entry, folder, plan, run};

fn typed(address: &str, actions: &[&str], before: Json, after: Json) -> Json {
    let mut entry = entry(address, actions, before, after);
    entry["type"] = address.split('.').next().unwrap().into();
    entry
}

fn resize(address: &str, size: u32) -> Json {
    typed(address, &["update"], json!({"size": 1}), json!({"size": size}))
}

fn gzipped_base64(text: &str) -> String {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(text.as_bytes()).unwrap();
    STANDARD.encode(encoder.finish().unwrap())
}

#[test]
fn an_unnamed_element_has_context_and_the_flag_shows_it_whole() {
    let change = &run(case("review/context-sg-port"), "plan plan.json --format json").json()["resources"][0]
        ["changes"][0];
    assert_eq!(change["context"][0]["fields"], json!({"from_port": 22, "protocol": "tcp", "to_port": 22}));
    assert!(!run(case("review/context-iam-effect"), "plan plan.json").out.contains("Resource"));
    assert!(run(case("review/context-iam-effect"), "plan plan.json --context").out.contains("Resource"));
}

#[test]
fn a_move_names_what_it_passed() {
    let steps = |names: [&str; 3]| json!({"steps": names.map(|name| json!({"name": name}))});
    let files = folder(&[("old.json", &steps(["a", "b", "c"])), ("new.json", &steps(["c", "a", "b"]))]);
    let text = run(&files, "diff old.json new.json").out;
    assert!(text.contains(r#"now before [name="a"], [name="b"]"#), "{text}");
}

#[test]
fn a_forecast_and_a_successor_are_in_json_and_change_no_count() {
    let report = run(case("review/deferred-policy-read-hidden"), "plan plan.json --format json").json();
    let forecast = &report["resources"][1]["forecasts"][0];
    assert_eq!((&forecast["field"], &forecast["certainty"]), (&json!("policy"), &json!("sure")));
    assert!(crate::items(&forecast["changes"]).any(|change| change["new"] == "logs:*"), "{forecast}");
    assert_eq!(report["summary"]["changes"], 1);

    let result = run(case("review/delete-shows-nothing"), "plan plan.json --format json --fail-on delete");
    let deleted = &result.json()["resources"][1];
    assert_eq!(deleted["values"]["retention_in_days"], 365);
    assert_eq!(deleted["successor"]["address"], r#"aws_cloudwatch_log_group.new["audit"]"#);
    assert_eq!((result.status, &result.json()["summary"]["delete"]), (1, &json!(2)));
}

#[test]
fn unlike_resources_get_no_moved_block() {
    let entries = [
        typed("x_queue.a", &["delete"], json!({"name": "jobs", "delay": 5, "fifo": true}), Json::Null),
        typed("x_queue.b", &["create"], Json::Null, json!({"name": "mail", "delay": 9, "fifo": true})),
    ];
    let text = run(folder(&[("plan.json", &plan(entries))]), "plan plan.json").out;
    assert!(text.contains(r#"name: "jobs""#) && !text.contains("moved"), "{text}");
}

#[rstest]
fn deletions_reads_context_and_encoded_text_print_no_secret(#[values("", "--context")] flag: &str) {
    const SECRET: &str = "correct-horse-battery";
    let script = |stage| gzipped_base64(&format!("#!/bin/sh\nlogin {SECRET}\nstage {stage}\n"));
    let rules = |size| json!([{"token": SECRET, "size": size, "port": 22}, {"port": 80}]);
    let mut deleted = typed("x_db.old", &["delete"], json!({"name": "db", "password": SECRET}), Json::Null);
    deleted["change"]["before_sensitive"] = json!({"password": true});
    let entries = [
        deleted,
        typed("x_db.new", &["create"], Json::Null, json!({"name": "db", "data": script("new")})),
        typed("x_lookup.a", &["read"], Json::Null, json!({"url": format!("https://{SECRET}@host")})),
        typed(
            "x_vm.a",
            &["update"],
            json!({"data": script("live"), "rules": rules(1)}),
            json!({"data": script("qa"), "rules": rules(2)}),
        ),
    ];
    let files = folder(&[("plan.json", &plan(entries))]);
    for format in FORMATS {
        let shown = run(&files, &format!("plan plan.json --format {format} {flag}")).out;
        assert!(shown.contains("stage qa"), "{shown}");
        assert!(!shown.contains(SECRET) && !shown.contains(&script("new")), "{shown}");
    }
}

#[test]
fn an_edit_stands_alone_beside_new_line_endings() {
    let files = folder(&[
        ("old.json", &json!({"text": "one\ntwo\nthree\n"})),
        ("new.json", &json!({"text": "one\r\n2\r\nthree\r\n"})),
    ]);
    let text = run(&files, "diff old.json new.json").out;
    assert!(text.contains("line endings go from LF to CRLF"), "{text}");
    let edits: Vec<_> = text.lines().map(str::trim).filter(|line| line.starts_with(['+', '-'])).collect();
    assert_eq!(edits, ["- | two", "+ | 2"]);
}

#[rstest]
#[case("", [true, true, false], 1)]
#[case("--drift all", [true, true, true], 1)]
#[case("--drift none --fail-on drift", [false, false, false], 1)]
#[case("--fail-on drift", [true, true, true], 1)]
#[case("--fail-on delete", [true, true, false], 0)]
fn drift_is_shown_by_its_bearing_on_the_plan(
    #[case] flags: &str,
    #[case] shown: [bool; 3],
    #[case] status: i32,
) {
    let mut drifted = plan([resize("x_disk.planned", 2)]);
    drifted["resource_drift"] =
        json!([resize("x_disk.planned", 71), resize("x_disk.used", 72), resize("x_disk.other", 73)]);
    drifted["relevant_attributes"] = json!([{"resource": "x_disk.used", "attribute": ["size"]}]);
    let files = folder(&[("plan.json", &drifted)]);
    let result = run(&files, &format!("plan plan.json {flags}"));
    assert_eq!(["→ 71", "→ 72", "→ 73"].map(|text| result.out.contains(text)), shown, "{result:?}");
    assert!(result.out.contains("3 resources drifted") && result.status == status, "{result:?}");
    let report = run(&files, &format!("plan plan.json {flags} --format json")).json();
    assert_eq!(report["drift"].as_array().unwrap().len(), 3);
}

#[rstest]
#[case("x_task.api", &["delete", "create"], 0)]
#[case("x_task.api", &["delete"], 1)]
#[case("x_db.main", &["delete", "create"], 1)]
fn a_rule_allows_only_its_action_on_its_type(
    #[case] address: &str,
    #[case] actions: &[&str],
    #[case] status: i32,
) {
    let after = if actions.len() > 1 { json!({"image": "api:2"}) } else { Json::Null };
    let files = folder(&[
        ("plan.json", &plan([typed(address, actions, json!({"image": "api:1"}), after)])),
        ("setwise.toml", &"[[allow]]\naction = 'replace'\ntype = 'x_task'\nreason = 'Image bumps'\n"),
    ]);
    for format in FORMATS {
        let result = run(
            &files,
            &format!("plan plan.json --config setwise.toml --fail-on change,delete --format {format}"),
        );
        assert!(result.status == status && result.out.contains(address), "{result:?}");
        assert_eq!(result.out.contains("Image bumps"), status == 0, "{result:?}");
    }
    assert_eq!(run(&files, "plan plan.json --no-config --fail-on delete").status, 1);
}

#[rstest]
#[case("[[allow]]\naction = 'delete'\nreason = 'r'", "needs a `type` or an `address`")]
#[case("[[allow]]\naction = 'delete'\ntype = 't'", "reason")]
#[case("[[allow]]\naction = 'destroy'\ntype = 't'\nreason = 'r'", "expected create, update")]
#[case("schemas = ['missing.pack']", "schema file missing.pack")]
fn a_faulty_configuration_is_an_error(#[case] config: &str, #[case] cause: &str) {
    let result = run(folder(&[("plan.json", &plan([])), ("setwise.toml", &config)]), "plan plan.json");
    assert!(result.status == 2 && result.err.contains(cause), "{result:?}");
}

#[test]
fn the_configuration_names_schemas_from_its_own_folder() {
    let files = folder(&[
        ("setwise.toml", &"schemas = ['zones.schema.json']"),
        (
            "zones.schema.json",
            &json!({"type": "object", "properties": {"zones": {"type": "array", "x-kubernetes-list-type": "set"}}}),
        ),
        ("old.json", &json!({"zones": ["a", "b"]})),
        ("new.json", &json!({"zones": ["b", "a"]})),
    ]);
    let below = files.path().join("stack");
    std::fs::create_dir(&below).unwrap();
    assert_eq!(run(&below, "diff ../old.json ../new.json --config ../setwise.toml").status, 0);
    assert_eq!(run(&below, "diff ../old.json ../new.json --no-config").status, 1);
}

#[test]
fn a_directory_of_plans_shows_a_repeated_change_once() {
    let files = folder(&[
        ("a.json", &plan([resize("x_disk.d", 44)])),
        ("b.json", &plan([resize("x_disk.d", 44), resize("x_disk.own", 55)])),
        ("c.json", &plan([])),
        ("settings.json", &json!({"region": "north"})),
        ("plan.tf", &"resource {"),
    ]);
    for format in ["text", "markdown", "html"] {
        let result = run(&files, &format!("plan . --format {format}"));
        assert_eq!(
            result.out.matches("44").count()
                - run(&files, &format!("plan c.json --format {format}")).out.matches("44").count(),
            1,
            "{result:?}"
        );
        for summary in
            ["1 resource to update", "2 resources to update", "No real changes.", "3 resources to update"]
        {
            assert!(result.out.contains(summary), "{summary} in {result:?}");
        }
        assert!(result.status == 1 && result.err.contains("settings.json"), "{result:?}");
    }
    let report = run(&files, "plan . --format json").json();
    assert_eq!(
        (report["resources"].as_array().unwrap().len(), &report["inputs"][1]["summary"]["update"]),
        (3, &json!(2))
    );
    for size in [100, 250, 400, 600] {
        let page = run(&files, &format!("plan . --format markdown --max-size {size}")).out;
        assert!(page.len() <= size, "{page}");
    }
}

#[rstest]
#[case("cut.json", r#"{"format_version": "1.2", "resource_changes": ["#)]
#[case("db.plan.json", r#"{"error": "no credentials"}"#)]
#[case("empty.tfplan", "")]
fn a_bad_plan_in_a_directory_fails_the_gate(#[case] name: &str, #[case] content: &str) {
    let result = run(folder(&[("a.json", &plan([])), (name, &content)]), "plan .");
    assert!(result.status == 2 && result.err.contains(name), "{result:?}");
    assert_eq!(run(folder(&[("settings.json", &"{}")]), "plan .").status, 2);
}

#[test]
fn markdown_has_no_update_under_the_heading_of_deletions() {
    let entries =
        [resize("x_disk.kept", 2), typed("x_disk.gone", &["delete"], json!({"size": 9}), Json::Null)];
    let page = run(folder(&[("plan.json", &plan(entries))]), "plan plan.json --format markdown").out;
    let (deletions, others) = page.split_once("### Other changes").unwrap();
    assert!(
        deletions.contains("size: 9") && !deletions.contains("kept") && others.contains("kept"),
        "{page}"
    );
}

#[test]
fn a_deletion_hides_what_stands_in_the_place_of_its_successors_secret() {
    let database = |password| json!({"name": "db", "zone": "north", "engine": "pg", "password": password});
    let mut created = typed("x_db.new", &["create"], Json::Null, database("second-password"));
    created["change"]["after_sensitive"] = json!({"password": true});
    let deleted = typed("x_db.old", &["delete"], database("first-password"), Json::Null);
    let files = folder(&[("plan.json", &plan([deleted, created]))]);
    for format in FORMATS {
        let shown = run(&files, &format!("plan plan.json --context --format {format}")).out;
        assert!(shown.contains("north") && !shown.contains("-password"), "{shown}");
    }
}
