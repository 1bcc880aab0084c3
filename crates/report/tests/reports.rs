//! How reports fold, fit a size, and decide a gate.

use rstest::rstest;
use serde_json::{Value as Json, json};
use setwise_diff::{Options, Review};
use setwise_model::{Action, Plan, Resource, ResourceChange, Status, Value};
use setwise_report::{FailOn, Report, detailed_diff, printable};

fn value(json: Json) -> Value {
    json.try_into().unwrap()
}

fn update(address: &str, before: Json, after: Json) -> ResourceChange {
    ResourceChange::new(
        Resource::new(address, "a_b"),
        Action::Update,
        Some(value(before)),
        Some(value(after)),
    )
}

fn deletion(address: &str) -> ResourceChange {
    ResourceChange::new(Resource::new(address, "a_b"), Action::Delete, Some(value(json!({}))), None)
}

fn report_of(review: Review) -> Report {
    let mut report = Report::new();
    report.add("plan", review);
    report
}

fn report(changes: impl IntoIterator<Item = ResourceChange>) -> Report {
    let mut plan = Plan::default();
    plan.changes.extend(changes);
    report_of(Review::of_plan(&plan, &Options::new()))
}

fn resources(report: &Report) -> Vec<Json> {
    let json: Json = serde_json::from_str(&report.json()).unwrap();
    json["resources"].as_array().unwrap().clone()
}

#[test]
fn a_renumbering_is_one_line_except_in_json() {
    let [old, new] = [0, 1].map(|shift| {
        let rules = (0..2_000).map(|n| json!({"name": format!("r{n}"), "priority": n + shift}));
        value(json!({"rule": rules.collect::<Json>()}))
    });
    let options = Options::new().set(&"rule".parse().unwrap());
    let report = report_of(Review::of_values(&Resource::default(), &old, &new, &options));
    assert_eq!(
        report.text(),
        "~ rule[*].priority +1 on 2,000 rules (0 to 1999 before)  # order of evaluation unchanged\n\n2,000 changes.\n"
    );
    assert_eq!(resources(&report)[0]["changes"].as_array().unwrap().len(), 2_000);
}

#[test]
fn the_same_change_in_many_resources_is_shown_once() {
    let text =
        report((0..3).map(|n| update(&format!("a_b.c[{n}]"), json!({"size": 1}), json!({"size": 2})))).text();
    assert_eq!((text.matches("1 → 2").count(), text.matches("a_b.c[").count()), (1, 3));
}

#[rstest]
#[case::the_same_name("a", "sure")]
#[case::renamed("b", "likely")]
fn every_format_tells_a_likely_pair_from_a_sure_one(#[case] name: &str, #[case] certainty: &str) {
    let rules = |name: &str, limit: u8| {
        value(json!({"rule": [{"name": name, "path": "/login", "host": "a.example.org", "limit": limit}]}))
    };
    let report_with = |explain| {
        let options = Options::new().set(&"rule".parse().unwrap()).explain(explain);
        report_of(Review::of_values(&Resource::default(), &rules("a", 1), &rules(name, 2), &options))
    };
    let report = report_with(false);
    assert_eq!(resources(&report)[0]["changes"][0]["certainty"], certainty);
    for text in [report.text(), report.markdown(10_000), report.html()] {
        assert_eq!(
            text.matches("likely the same element").count(),
            usize::from(certainty == "likely"),
            "{text}"
        );
    }
    assert_eq!(report_with(true).text().contains("surely paired by"), certainty == "sure");
}

/// So many are reviewed on several threads.
#[test]
fn a_thousand_changed_resources_keep_their_order_and_their_own_changes() {
    let updates =
        (0..1_001).map(|n| update(&format!("a_b.r{n:04}"), json!({"size": n}), json!({"size": n + 1})));
    let listed = resources(&report(updates));
    assert_eq!(listed.len(), 1_001);
    for (n, resource) in listed.iter().enumerate() {
        assert_eq!(resource["address"], format!("a_b.r{n:04}"));
        let [change] = resource["changes"].as_array().unwrap().as_slice() else { panic!("{resource}") };
        assert_eq!((&change["old"], &change["new"]), (&json!(n), &json!(n + 1)));
    }
}

#[rstest]
fn markdown_fits_and_says_what_it_dropped(#[values(100, 500, 2_000, 8_000, 30_000)] size: usize) {
    let updates = (0..200)
        .map(|n| update(&format!("a_b.u{n}"), json!({"n": n}), json!({"n": n + 1, "text": "x".repeat(900)})));
    let deletions = (0..30).map(|n| deletion(&format!("a_b.d{n}")));
    let text = report(updates.chain(deletions)).markdown(size);
    assert!(text.chars().count() <= size && text.to_lowercase().contains("dropped"), "{text}");
    let listed = text.matches("- **delete**").count();
    if listed < 30 {
        let counts_the_rest = text.contains(&format!("{} more deletions", 30 - listed));
        assert!(counts_the_rest || text.starts_with("30 to delete"), "{text}");
        assert!(!text.contains("a_b.u"), "an update took the place of a deletion: {text}");
    }
    assert_eq!(text.matches("```").count() % 2, 0);
}

#[rstest]
#[case(FailOn::Change, true)]
#[case(FailOn::Delete, true)]
#[case(FailOn::Replace, false)]
#[case(FailOn::Drift, false)]
fn a_deletion_fails_a_gate_even_when_it_is_filtered_out(#[case] condition: FailOn, #[case] fails: bool) {
    let mut report = report([deletion("a_b.c")]);
    assert_eq!(report.fails(&[condition]), fails);
    report.filter(&["other.*"], &["*"]);
    assert!(resources(&report).is_empty());
    assert_eq!(report.fails(&[condition]), fails);
}

#[test]
fn a_failed_plan_is_incomplete_and_warned_of() {
    let mut plan = Plan::default();
    plan.status = Status::Failed;
    let report = report_of(Review::of_plan(&plan, &Options::new()));
    assert!(report.is_incomplete());
    assert_eq!(report.warnings().len(), 1);
}

#[test]
fn users_text_is_no_markup_and_no_terminal_escape() {
    let report = report([update("a_b.c", json!({"text": "a"}), json!({"text": "<img src=x>\x1b[2J"}))]);
    assert!(report.html().contains("&lt;img") && !report.html().contains("<img"));
    assert!(report.text().contains("<img") && !report.text().contains('\x1b'));
    assert!(!printable("\x1b[2J").contains('\x1b'));
}

#[test]
fn a_detailed_diff_has_the_index_of_the_edited_element() {
    let [old, new] =
        [1, 2].map(|limit| value(json!({"rules": [{"name": "a"}, {"name": "b", "limit": limit}]})));
    let entries = detailed_diff(&setwise_diff::diff(&old, &new, &Options::new()));
    let listed: Vec<_> = entries.iter().map(|(path, kind)| format!("{kind} {path}")).collect();
    assert_eq!(listed, ["update rules[1].limit"]);
}

#[rstest]
fn a_plan_that_did_not_run_to_its_end_fails_every_gate(
    #[values(Status::Failed, Status::Interrupted)] status: Status,
    #[values(&[], &[FailOn::Change], &[FailOn::Delete])] conditions: &[FailOn],
) {
    let mut plan = Plan::default();
    plan.status = status;
    let mut report = Report::new();
    report.add("plan", Review::of_plan(&plan, &Options::new()));
    assert!(report.fails(conditions));
}
