//! Remarks on changes that look harmless. They stay changes.

use rstest::rstest;
use serde_json::{Value as Json, json};
use setwise_diff::{Hint, Options};

use crate::compare;

#[rstest]
#[case::white_space(json!("a  b\n"), json!("a b"), Some(Hint::Whitespace))]
#[case::words_joined(json!("a b"), json!("ab"), None)]
#[case::number_as_text(json!(80), json!("80"), Some(Hint::OnlyType))]
#[case::text_as_boolean(json!("true"), json!(true), Some(Hint::OnlyType))]
#[case::another_number_as_text(json!(80), json!("81"), None)]
#[case::same_data(json!(r#"{"a":1,"b":2}"#), json!(r#"{"b": 2, "a": 1}"#), Some(Hint::SameData))]
#[case::other_data(json!(r#"{"a":1}"#), json!(r#"{"a": 2}"#), None)]
fn a_harmless_looking_change_gets_its_hint(#[case] old: Json, #[case] new: Json, #[case] hint: Option<Hint>) {
    let diff = compare(&json!({"field": old}), &json!({"field": new}), &Options::new().strict(true));
    let [change] = diff.changes() else { panic!("{diff:?}") };
    assert_eq!(change.hint(), hint);
}
