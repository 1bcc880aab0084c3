//! Whether a later value is a valid completion of a planned one.

use fastrand::Rng;
use rstest::rstest;
use serde_json::{Value as Json, json};
use setwise_diff::{Options, Review};
use setwise_model::{Action, Plan, ResourceChange, State, Stored};

use crate::generator::{SEEDS, TYPE, alter, distribution, noisy, pointers};
use crate::{listed, resource, typed, value, with_sets};

fn contradictions(planned: &Json, later: &Json, options: &Options) -> Vec<String> {
    listed(&setwise_diff::verify(&value(planned), &value(later), options))
}

#[rstest]
#[case::merge(json!(["?", "?"]), json!(["a"]), &[])]
#[case::growth(json!(["?"]), json!(["a", "b"]), &["add"])]
#[case::known_lost(json!(["a", "?"]), json!(["b"]), &["remove"])]
#[case::first_fit_fails(json!([{"a": "?", "b": 1}, {"a": 1, "b": "?"}]), json!([{"a": 1, "b": 1}, {"a": 2, "b": 1}]), &[])]
#[case::nearest(json!([{"name": "a", "n": 1, "x": "?"}, {"name": "b", "n": 1}]), json!([{"name": "b", "n": 1}, {"name": "a", "n": 2, "x": 5}]), &["update"])]
#[case::known_turns_unknown(json!([{"name": "a", "n": 1}]), json!([{"name": "a", "n": "?"}]), &["unknown"])]
fn a_set(#[case] planned: Json, #[case] later: Json, #[case] kinds: &[&str]) {
    let found = contradictions(&planned, &later, &with_sets(&[""]));
    assert_eq!(
        found.iter().map(|line| line.split(' ').next().unwrap()).collect::<Vec<_>>(),
        kinds,
        "{found:?}"
    );
}

#[rstest]
#[case::list_order("", json!([1, 2]), json!([2, 1]), false)]
#[case::list_length("", json!(["?", "?"]), json!([1]), false)]
#[case::null_to_legacy_zero("aws_security_group", json!({"ingress": [{"self": null}]}), json!({"ingress": [{"self": false}]}), true)]
#[case::null_to_framework_zero("aws_vpc_security_group_ingress_rule", json!({"to_port": null}), json!({"to_port": 0}), false)]
#[case::computed_only("aws_security_group", json!({"arn": "a"}), json!({"arn": "b"}), true)]
#[case::optional_computed("aws_security_group", json!({"name": "a"}), json!({"name": "b"}), false)]
fn a_value(#[case] type_name: &str, #[case] planned: Json, #[case] later: Json, #[case] is_valid: bool) {
    assert_eq!(contradictions(&planned, &later, &typed(type_name)).is_empty(), is_valid);
}

#[test]
fn any_parts_made_unknown_still_verify() {
    for seed in SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let later = distribution(rng, seed % 2 == 0);
        let mut planned = later.clone();
        for pointer in pointers(&later).into_iter().filter(|_| rng.u8(..8) == 0) {
            planned.pointer_mut(&pointer).into_iter().for_each(|part| *part = json!("?"));
        }
        assert_eq!(
            contradictions(&noisy(rng, &planned), &noisy(rng, &later), &typed(TYPE)),
            [""; 0],
            "seed {seed}"
        );
    }
}

#[test]
fn an_altered_leaf_of_a_keyed_element_never_verifies() {
    for seed in SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let mut later = distribution(rng, true);
        let mut planned = later.clone();
        planned["origin"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|origin| origin["domain_name"] = json!("?"));
        let mut known = pointers(&later);
        known.retain(|pointer| !pointer.ends_with("domain_name"));
        while !alter(later.pointer_mut(rng.choice(&known).unwrap()).unwrap()) {}
        assert_ne!(contradictions(&planned, &noisy(rng, &later), &typed(TYPE)), [""; 0], "seed {seed}");
    }
}

#[test]
fn the_verdict_on_small_sets_is_that_of_a_full_search() {
    fn covers(planned: &[[Option<u8>; 2]], later: &[[Option<u8>; 2]]) -> bool {
        let Some((first, rest)) = later.split_first() else { return true };
        (0..planned.len()).any(|at| {
            fits(planned[at], *first) && covers(&[&planned[..at], &planned[at + 1..]].concat(), rest)
        })
    }
    fn fits(planned: [Option<u8>; 2], later: [Option<u8>; 2]) -> bool {
        planned.iter().zip(later).all(|(planned, later)| planned.is_none() || *planned == later)
    }
    let mut valid = 0;
    for seed in 0..2_000 {
        let rng = &mut Rng::with_seed(seed);
        let planned: Vec<_> =
            (0..rng.usize(..6)).map(|_| [(); 2].map(|()| rng.bool().then(|| rng.u8(..2)))).collect();
        let later: Vec<_> = (0..rng.usize(..5)).map(|_| [(); 2].map(|()| Some(rng.u8(..2)))).collect();
        let expected = covers(&planned, &later)
            && planned.iter().all(|&one| later.iter().any(|&other| fits(one, other)));
        let [planned, later] = [planned, later].map(|set| {
            set.iter()
                .map(|e| e.map(|n| n.map_or(json!("?"), Json::from)))
                .map(|[a, b]| json!({"a": a, "b": b}))
                .collect()
        });
        assert_eq!(
            contradictions(&planned, &later, &with_sets(&[""])).is_empty(),
            expected,
            "{planned} {later}"
        );
        valid += usize::from(expected);
    }
    assert!((200..1_800).contains(&valid), "the cases must try both verdicts");
}

fn plan(action: Option<Action>) -> Plan {
    let (mut plan, same) = (Plan::default(), Some(value(&json!({"a": 1}))));
    plan.changes
        .extend(action.map(|action| ResourceChange::new(resource("x_y"), action, same.clone(), same)));
    plan
}

fn note(review: &Review) -> Option<&'static str> {
    review.resources.iter().find(|entry| entry.is_real()).map(|entry| entry.notes[0].name())
}

#[rstest]
#[case(Some(Action::Update), Some(Action::Update), None)]
#[case(Some(Action::Update), Some(Action::NoOp), None)]
#[case(Some(Action::Delete), None, None)]
#[case(Some(Action::Update), Some(Action::Replace), Some("action-changed"))]
#[case(Some(Action::NoOp), Some(Action::Update), Some("action-changed"))]
#[case(None, Some(Action::Create), Some("action-changed"))]
#[case(Some(Action::Create), None, Some("missing"))]
#[case(Some(Action::Delete), Some(Action::NoOp), Some("still-there"))]
fn a_later_plan_keeps_the_approved_actions(
    #[case] approved: Option<Action>,
    #[case] later: Option<Action>,
    #[case] expected: Option<&str>,
) {
    assert_eq!(note(&Review::of_later_plan(&plan(approved), &plan(later), &Options::new())), expected);
}

#[rstest]
#[case(Action::Create, true, None)]
#[case(Action::Create, false, Some("missing"))]
#[case(Action::Delete, true, Some("still-there"))]
#[case(Action::Delete, false, None)]
fn a_later_state_has_what_was_planned(
    #[case] approved: Action,
    #[case] exists: bool,
    #[case] expected: Option<&str>,
) {
    let mut state = State::default();
    state.resources.extend(exists.then(|| Stored::new(resource("x_y"), value(&json!({"a": 1})))));
    assert_eq!(note(&Review::of_later_state(&plan(Some(approved)), &state, &Options::new())), expected);
}

#[rstest]
#[case::default_scalar(Action::Create, json!({"image_tag_mutability": null}), json!({"image_tag_mutability": "MUTABLE"}), true)]
#[case::default_block(Action::Create, json!({"encryption_configuration": []}), json!({"encryption_configuration": [{"encryption_type": "AES256"}]}), true)]
#[case::computed_in_a_block(Action::Update, json!({"encryption_configuration": [{"kms_key": ""}]}), json!({"encryption_configuration": [{"kms_key": "k"}]}), true)]
#[case::after_an_update(Action::Update, json!({"image_tag_mutability": null}), json!({"image_tag_mutability": "MUTABLE"}), false)]
#[case::planned_as_empty(Action::Create, json!({"image_tag_mutability": ""}), json!({"image_tag_mutability": "MUTABLE"}), false)]
#[case::tag(Action::Create, json!({"tags": null}), json!({"tags": {"a": "b"}}), false)]
#[case::inside_a_block(Action::Create, json!({"encryption_configuration": [{}]}), json!({"encryption_configuration": [{"encryption_type": "KMS"}]}), false)]
fn the_legacy_sdk_fills_defaults_in_an_apply(
    #[case] action: Action,
    #[case] planned: Json,
    #[case] stored: Json,
    #[case] is_valid: bool,
) {
    let repository = resource("aws_ecr_repository");
    let plan_of = |after: &Json| {
        let mut plan = Plan::default();
        plan.changes.push(ResourceChange::new(repository.clone(), action, None, Some(value(after))));
        plan
    };
    let mut state = State::default();
    state.resources.push(Stored::new(repository.clone(), value(&stored)));
    assert_eq!(
        !Review::of_later_state(&plan_of(&planned), &state, &Options::new()).resources[0].is_real(),
        is_valid
    );
    assert!(
        Review::of_later_plan(&plan_of(&planned), &plan_of(&stored), &Options::new()).resources[0].is_real()
    );
}

#[test]
fn a_plan_that_was_read_without_its_unchanged_values_does_not_verify() {
    let mut unread = Plan::default();
    unread.changes.push(ResourceChange::new(resource("x_y"), Action::NoOp, None, None));
    unread.omits_unchanged = true;
    assert_eq!(note(&Review::of_later_plan(&unread, &unread, &Options::new())), Some("not-read"));
}
