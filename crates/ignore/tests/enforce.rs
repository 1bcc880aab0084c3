//! `where` and `enforce`.
#![cfg(feature = "config")]

use rstest::rstest;
use serde_json::{Value as Json, json};
use setwise_diff::{Note, Reason, Review, Rules};
use setwise_ignore::{Ruleset, carry_over};
use setwise_model::{Action, Plan, Resource, ResourceChange, Value};

const ENFORCED: &str = "[[ignore]]\ntype = 'a_queue'\npath = 'size'\nenforce = true\n";

fn rules(config: &str) -> Ruleset {
    let mut rules = Ruleset::default();
    rules.add_config(config).unwrap();
    rules
}

fn queue() -> Resource {
    Resource::new("a_queue.q", "a_queue")
}

fn value(json: Json) -> Value {
    json.try_into().unwrap()
}

#[rstest]
#[case(r#"{ "tags.Team" = "web" }"#, true)]
#[case(r#"{ tags.Team = "web", tags."a.b" = "c" }"#, true)]
#[case(r#"{ "ports[*]" = 443, fifo = true, ratio = 0.1 }"#, true)]
#[case("{}", true)]
#[case(r#"{ "tags.Team" = "data" }"#, false)]
#[case(r#"{ "tags.Team" = "web", fifo = false }"#, false)]
#[case(r#"{ "ports[*]" = "443" }"#, false)]
#[case(r#"{ absent = "" }"#, false)]
fn where_asks_the_old_value(#[case] conditions: &str, #[case] applies: bool) {
    let rules = rules(&format!("[[ignore]]\npath = 'size'\nwhere = {conditions}"));
    let old = value(
        json!({"size": 1, "tags": {"Team": "web", "a.b": "c"}, "ports": [80, 443], "fifo": true, "ratio": 0.1}),
    );
    let new = value(json!({"size": 2, "tags": {"Team": "data"}}));

    let review = Review::of_values(&queue(), &old, &new, &rules);
    assert_eq!(review.resources[0].diff.count(Reason::Ignored), usize::from(applies));
    let options = rules.options(&queue(), Some(old.view()), Some(new.view()));
    assert_eq!(carry_over(&old, &new, &options).carries().len(), usize::from(applies));
}

#[rstest]
#[case("[[ignore]]\npath = 'a'\nenforce = true", "needs a `type`")]
#[case("[[set]]\npath = 'a'\nenforce = true", "unknown field `enforce`")]
#[case("[[ignore]]\npath = 'a'\nwhere = { 'b[' = 1 }", "in `where`: invalid path")]
#[case("[[ignore]]\npath = 'a'\nwhere = { b = [1] }", "expected a string")]
#[case("[[ignore]]\npath = 'a'\nwhere = { b = {} }", "b has no value")]
#[case("[[ignore]]\npath = 'a'\nwhere = { b = nan }", "no finite number")]
fn a_bad_rule_is_refused(#[case] config: &str, #[case] cause: &str) {
    let error = Ruleset::default().add_config(config).unwrap_err();
    assert!(error.to_string().contains(cause), "{error}");
}

#[test]
fn a_path_in_where_is_checked_like_the_rules_own() {
    let rules = rules("[[ignore]]\npath = 'size'\nwhere = { fiffo = true }");
    let problems = rules.check(&[(&queue(), vec![&value(json!({"size": 1, "fifo": true}))])]);
    assert_eq!(problems[0].to_string(), "the path fiffo matches nothing; did you mean fifo?");
}

#[test]
fn only_enforced_rules_and_what_guides_them_hold_in_a_deployment() {
    let all = rules(&format!("[[ignore]]\npath = 'note'\n{ENFORCED}[[set]]\npath = 'ports'"));
    assert_eq!(all.enforced().rules().map(ToString::to_string).collect::<Vec<_>>(), ["size", "ports"]);
}

fn change(action: Action, size: u32) -> ResourceChange {
    let (before, after) = (json!({"size": 1, "note": "a"}), json!({"size": size, "note": "b"}));
    ResourceChange::new(queue(), action, Some(value(before)), Some(value(after)))
}

#[rstest]
#[case::update(Action::Update, 2, 1, vec![Note::NotEnforced("size".into())])]
#[case::replacement(Action::Replace, 2, 1, vec![])]
#[case::rule_has_held(Action::Update, 1, 0, vec![])]
fn a_plan_shows_what_an_enforced_rule_covers(
    #[case] action: Action,
    #[case] size: u32,
    #[case] shown: usize,
    #[case] notes: Vec<Note>,
) {
    let mut plan = Plan::default();
    plan.changes.push(change(action, size));
    let review = Review::of_plan(&plan, &rules(&format!("{ENFORCED}[[ignore]]\npath = 'note'")));
    let result = &review.resources[0];
    assert_eq!((result.diff.changes().len(), result.diff.count(Reason::Ignored)), (shown, 1));
    assert_eq!(result.notes, notes);
}

#[test]
fn drift_that_an_enforced_rule_covers_is_set_aside() {
    let mut plan = Plan::default();
    plan.drift.push(change(Action::Update, 2));
    assert_eq!(Review::of_plan(&plan, &rules(ENFORCED)).drift[0].diff.count(Reason::Ignored), 1);
}
