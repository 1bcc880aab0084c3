//! A result holds no secret, in its values, paths or pointers.

use rstest::rstest;
use serde_json::{Value as Json, json};
use setwise_diff::{Note, Options, Review};

use crate::{compare, listed, resource, typed, value, with_sets};

#[rstest]
#[case::one_side(json!({"a": "hush-1"}), json!({"a": {"!": "hush-2"}}), "update a")]
#[case::under_a_mark(json!({"a": {"!": {"hush-1": 1}}}), json!({"a": {"hush-2": 1}}), "update a")]
#[case::copy(json!({"a": {"!": "hush-1"}, "b": "x"}), json!({"a": {"!": "hush-1"}, "b": "u:hush-1@db"}), "update b")]
#[case::copy_as_a_key(json!({"a": {"!": "hush-1"}, "b": {}}), json!({"a": {"!": "hush-1"}, "b": {"hush-1": 1}}), "update b")]
#[case::escaped_copy(json!({"a": {"!": "hush\"1"}}), json!({"a": {"!": "hush\"1"}, "b": r#"{"k":"\u0068ush\"1"}"#}), "add b")]
#[case::reworded(json!({"a": {"!": "x"}, "b": "hush"}), json!({"a": {"!": "x"}, "b": "?"}), "unknown b")]
#[case::label(json!({"s": [{"name": {"!": "hush-1"}, "n": [1]}]}), json!({"s": [{"name": {"!": "hush-1"}, "n": [1, "hush-1"]}]}), "add s[0].n[1]")]
#[case::added_element(json!({"s": []}), json!({"s": [{"name": "a", "k": {"!": "hush-1"}}]}), r#"add s[name="a"]"#)]
fn is_reported_and_hidden(#[case] old: Json, #[case] new: Json, #[case] expected: &str) {
    let diff = compare(&old, &new, &with_sets(&["s"]).explain(true));
    assert_eq!(listed(&diff), [expected]);
    assert!(!format!("{diff:?}").contains("ush"), "{diff:?}");
    let values = diff.changes()[0].old_value().into_iter().chain(diff.changes()[0].new_value());
    assert!(values.into_iter().all(|value| !value.view().reveal().contains("ush")));
    assert!(format!("{:?}", compare(&old, &new, &with_sets(&["s"]).show_sensitive(true))).contains("ush"));
}

#[test]
fn an_edit_too_large_to_pair_hides_what_its_other_side_marks() {
    let diff = compare(
        &json!([{"id": 1, "k": {"!": "hush-1"}}]),
        &json!([{"id": 2, "k": "hush-2"}]),
        &with_sets(&[""]),
    );
    assert_eq!(diff.changes().len(), 2);
    assert!(!format!("{diff:?}").contains("hush"));
}

#[test]
fn the_schema_marks_too() {
    let diff = compare(
        &json!({"value": "hush-1"}),
        &json!({"value": "hush-2", "description": "is hush-2"}),
        &typed("aws_ssm_parameter"),
    );
    assert_eq!(listed(&diff), ["add description", "update value"]);
    assert!(!format!("{diff:?}").contains("hush"));
}

#[test]
fn a_file_that_may_lack_marks_gives_paths_without_values() {
    let mut unknown_type = resource("acme_login");
    unknown_type.may_lack_marks = true;
    let [old, new] =
        ["hush-1", "hush-2"].map(|secret| value(&json!({"user": [{"name": "hush", "password": secret}]})));
    let review = Review::of_values(&unknown_type, &old, &new, &Options::new());
    assert_eq!(listed(&review.resources[0].diff), ["update user[0].password"]);
    assert_eq!(review.resources[0].notes, [Note::ValuesWithheld]);
    assert!(!format!("{review:?}").contains("hush"));
}
