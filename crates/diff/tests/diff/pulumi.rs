//! The model of Pulumi that reviews and the proxy share.

use rstest::rstest;
use serde_json::{Value as Json, json};
use setwise_diff::pulumi::{
    ElementDiff, Outputs, Verb, diff_by_position, keeps_positions, lists_defaults, overlay, property_path,
    rebuilt_inputs,
};
use setwise_diff::{Note, Options, Path, Position, Review, Schema, Value, diff};
use setwise_model::{Action, Builder, Claim, Mark, Plan, Resource, ResourceChange, Tool, ValueRef};

/// A value with the marks that Pulumi's decoder gives to lists of defaults.
fn value(json: Json) -> Value {
    fn write(out: &mut Builder, part: ValueRef<'_>) {
        if part.key() == "__defaults" && part.as_str().is_none() {
            out.mark(Mark::Incidental);
        }
        out.map(part, write);
    }
    let mut out = Builder::new();
    write(&mut out, Value::try_from(json).unwrap().view());
    out.finish().unwrap()
}

fn path(text: &str) -> Path {
    text.parse().unwrap()
}

/// Origins are a set, keyed by `id`.
fn options() -> Options {
    let origin = json!({"properties": {"id": {"type": "string"}, "path": {"type": "string"}, "on": {"type": "boolean"}}});
    let origins = json!({"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["id"], "items": origin});
    Options::new().schema(Schema::from_json_schema(&json!({"properties": {"origins": origins}})).unwrap())
}

fn origins(list: &[(&str, &str)]) -> Json {
    json!({"origins": list.iter().map(|(id, path)| json!({"id": id, "path": path})).collect::<Vec<_>>()})
}

fn review_of_update(old: Json, outputs: Json, new: Json, edit: impl FnOnce(&mut ResourceChange)) -> Review {
    let resource = Resource::new("urn", "edge:index:Site");
    let mut change = ResourceChange::new(resource, Action::Update, Some(value(old)), Some(value(new)));
    change.pulumi.old_outputs = Some(value(outputs));
    edit(&mut change);
    let mut plan = Plan::default();
    plan.tool = Tool::Pulumi;
    plan.changes.push(change);
    Review::of_plan(&plan, &Options::new().set(&path("origins")).set(&path("sites.*.origins")))
}

#[rstest]
#[case::plain("owner", "tags.owner", Verb::Add)]
#[case::with_a_dot("a.b", r#"tags["a.b"]"#, Verb::Add)]
#[case::star("*", "tags", Verb::Update)]
fn an_entry_has_a_path_that_pulumi_can_read(#[case] key: &str, #[case] expected: &str, #[case] verb: Verb) {
    let (old, new) = (value(json!({"tags": {}})), value(json!({"tags": {key: "x"}})));
    let [(place, found)] = &diff_by_position("tags", old.view(), new.view())[..] else { panic!() };
    assert_eq!(property_path(place, *found), (expected.to_owned(), verb));
}

#[test]
fn an_element_that_is_put_first_is_one_entry() {
    let (old, new) = (value(origins(&[("a", "/1")])), value(origins(&[("b", "/2"), ("a", "/1")])));
    let options = options();
    let found = diff(&old, &new, &options);
    let changes: Vec<_> = found.changes().iter().collect();
    let result = ElementDiff::of("origins", old.view(), new.view(), &changes, &Position::root(&options));
    assert_eq!(result.entries, [(path("origins[0]"), Verb::Add)]);
    assert!(result.enters_set && result.has_shifted && !result.is_misleading);
}

#[test]
fn copying_by_index_moves_a_value_when_an_element_is_put_first() {
    let (old, new) = (value(origins(&[("a", "/1")])), value(origins(&[("b", "/2"), ("a", "/x")])));
    let (ignored, options) = (path("origins[*].path"), options());
    assert_eq!(overlay(&new, &old, &ignored).unwrap(), value(origins(&[("b", "/1"), ("a", "/x")])));
    assert!(!keeps_positions(old.view(), new.view(), ignored.segments(), &Position::root(&options)));
}

#[test]
fn a_review_follows_a_wildcard_over_a_map() {
    let inputs = json!({"sites": {"www": origins(&[("a", "/1"), ("b", "/2")])}});
    let outputs = json!({"sites": {"www": origins(&[("b", "/2"), ("a", "/1")])}});
    let ignored = "sites.*.origins[*].path";
    let review = review_of_update(inputs.clone(), outputs, inputs, |change| {
        let mut claim = Claim::default();
        claim.path = "sites".to_owned();
        change.pulumi.claims.push(claim);
        change.pulumi.ignore_changes.push(ignored.to_owned());
    });
    assert!(
        review.resources[0].notes.contains(&Note::MovedByIgnoreChanges(ignored.to_owned())),
        "{review:?}"
    );
}

#[rstest]
#[case::framework(json!("none"), "update")]
#[case::legacy_sdk(json!([]), "add")]
fn only_for_the_legacy_sdk_is_a_false_output_no_lost_input(#[case] defaults: Json, #[case] kind: &str) {
    let inputs = |origin: Json| json!({"__defaults": defaults, "origins": [origin]});
    let outputs = json!({"origins": [{"id": "a", "on": false}]});
    let review =
        review_of_update(inputs(json!({"id": "a"})), outputs, inputs(json!({"id": "a", "on": true})), |_| {});
    let [change] = review.resources[0].diff.changes() else { panic!("{review:?}") };
    assert_eq!(change.kind().name(), kind);
}

#[rstest]
#[case::at_the_top(json!({"__defaults": []}), true)]
#[case::only_inside(json!({"origins": [{"__defaults": []}]}), true)]
#[case::a_tag_of_that_name(json!({"tags": {"__defaults": "x"}}), false)]
fn a_list_of_defaults_counts_at_any_depth(#[case] inputs: Json, #[case] expected: bool) {
    assert_eq!(lists_defaults(&value(inputs)), expected);
}

#[test]
fn a_refresh_keeps_the_saved_order_and_takes_the_drift() {
    let saved = value(origins(&[("a", "/1"), ("b", "/2")]));
    let found = value(origins(&[("b", "/drift"), ("a", "/1")]));
    let outputs = Outputs { old: Some(saved.view()), new: Some(found.view()) };
    let rebuilt = rebuilt_inputs(&saved, &found, outputs, &options(), false).unwrap();
    assert_eq!(rebuilt, value(origins(&[("a", "/1"), ("b", "/drift")])));
}
