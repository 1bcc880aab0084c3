//! What a review says about a resource as a whole.

use rstest::rstest;
use serde_json::{Value as Json, json};
use setwise_diff::{Note, Options, Review};
use setwise_model::{Action, Builder, Plan, ResourceChange, State, Stored, Tool};

use crate::{resource, value};

fn plan(action: Action, before: &Json, after: &Json) -> Plan {
    let side = |json: &Json| if json.is_null() { None } else { Some(value(json)) };
    let mut plan = Plan::default();
    plan.changes.push(ResourceChange::new(resource("a_b"), action, side(before), side(after)));
    plan
}

fn notes(review: &Review) -> Vec<Note> {
    review.resources.iter().flat_map(|resource| resource.notes.clone()).collect()
}

#[rstest]
#[case::tainted(true, &[Note::Tainted])]
#[case::sound(false, &[])]
fn a_creation_that_ends_tainted_contradicts_its_plan(#[case] is_tainted: bool, #[case] expected: &[Note]) {
    let mut created = resource("a_b");
    created.is_tainted = is_tainted;
    let mut state = State::default();
    state.resources.push(Stored::new(created, value(&json!({"size": 1}))));
    let planned = plan(Action::Create, &Json::Null, &json!({"size": 1}));
    let review = Review::of_later_state(&planned, &state, &Options::new());
    assert_eq!(notes(&review), expected);
    assert_eq!(review.resources.iter().any(|resource| resource.is_real()), is_tainted);
}

#[rstest]
#[case::the_same("i-1", false, false)]
#[case::another_object("i-2", false, true)]
#[case::the_other_order("i-1", true, true)]
fn a_replacement_must_be_the_approved_one(
    #[case] id: &str,
    #[case] creates_first: bool,
    #[case] differs: bool,
) {
    let approved = plan(Action::Replace, &json!({"id": "i-1"}), &json!({"id": "?"}));
    let mut later = plan(Action::Replace, &json!({"id": id}), &json!({"id": "?"}));
    later.changes[0].creates_first = creates_first;
    let review = Review::of_later_plan(&approved, &later, &Options::new());
    assert_eq!(notes(&review).contains(&Note::DoneDifferently), differs);
    assert_eq!(review.resources.iter().any(|resource| resource.is_real()), differs);
}

#[test]
fn verify_says_that_it_could_not_read_a_secret() {
    let mut builder = Builder::new();
    builder.begin_object();
    builder.key("password").sealed("");
    builder.end();
    let mut preview = Plan::default();
    preview.tool = Tool::Pulumi;
    preview.changes.push(ResourceChange::new(
        resource("a:b/c:C"),
        Action::Create,
        None,
        builder.finish().ok(),
    ));
    assert_eq!(notes(&Review::of_later_plan(&preview, &preview, &Options::new())), [Note::SecretsUnchecked]);
}

#[rstest]
#[case::same_value("hush-hush", &[Note::OnlyMarksChange])]
#[case::other_value("hush-more", &[])]
fn an_update_of_nothing_but_a_mark_is_explained(#[case] token: &str, #[case] expected: &[Note]) {
    let marking = plan(Action::Update, &json!({"token": "hush-hush"}), &json!({"token": {"!": token}}));
    assert_eq!(notes(&Review::of_plan(&marking, &Options::new())), expected);
}
