//! The diff that setwise makes where the provider makes none.

use bytes::Bytes;
use prost::Message;
use rstest::rstest;
use serde_json::json;
use setwise_formats::codec::pulumi::Secrets;
use setwise_ignore::Ruleset;

use super::{PATH, editor, message, plain, secret};
use crate::pulumi::resources::decided;
use crate::pulumi::wire::*;

/// What the engine is told when the provider does not say whether anything has changed.
fn undecided(inputs: Bytes, ignored: &str, replace_on_changes: &[&str]) -> DiffResponse {
    let registration = RegisterRequest {
        inputs: inputs.clone(),
        ignore_changes: vec![ignored.to_owned()],
        replace_on_changes: replace_on_changes.iter().map(|&path| path.to_owned()).collect(),
        ..Default::default()
    };
    decide(plain(&[["a", "/a"]]), inputs, ignored, Some(&registration))
}

fn decide(
    old_inputs: Bytes,
    inputs: Bytes,
    ignored: &str,
    registration: Option<&RegisterRequest>,
) -> DiffResponse {
    let request =
        CheckRequest { old_inputs: old_inputs.clone(), inputs: inputs.clone(), ..Default::default() };
    let (_, checked) = editor(&Ruleset::default(), Secrets::Bare)
        .before_check(&request.encode_to_vec().into(), registration, None)
        .unwrap();
    let request =
        DiffRequest { old_inputs, inputs, ignore_changes: vec![ignored.to_owned()], ..Default::default() };
    read(&decided(&request.encode_to_vec().into(), &Bytes::new(), &checked).unwrap()).unwrap()
}

#[rstest]
#[case::registered(true, &["origins"])]
#[case::hidden_by_a_transform(false, &[])]
fn an_undecided_diff_spells_no_key_of_a_secret(#[case] is_registered: bool, #[case] entries: &[&str]) {
    let site = |headers| message(&json!({"origins": [{"originId": "a", "headers": headers}]}));
    let mut headers = secret("");
    headers["value"] = json!({"s3cr3t": 2});
    let registration = RegisterRequest {
        inputs: site(headers),
        ignore_changes: vec![PATH.to_owned()],
        replace_on_changes: vec!["origins[*].domainName".to_owned()],
        ..Default::default()
    };
    let (old, new) = (site(json!({"s3cr3t": 1})), site(json!({"s3cr3t": 2})));
    let response = decide(old, new, PATH, is_registered.then_some(&registration));
    assert_eq!(response.entries.keys().collect::<Vec<_>>(), entries);
}

#[rstest]
#[case::by_property(&[], &["origins"])]
#[case::by_position(
    &["origins[*].domainName"],
    &["origins[0].domainName", "origins[0].originId", "origins[0].originPath", "origins[1]"],
)]
fn an_undecided_diff_is_decided_before_the_engine_copies_by_index(
    #[case] replace_on_changes: &[&str],
    #[case] entries: &[&str],
) {
    let response = undecided(plain(&[["new", "/new"], ["a", "/a"]]), PATH, replace_on_changes);
    assert_eq!(response.changes, DiffResponse::SOME_CHANGES);
    assert_eq!(response.properties, ["origins"]);
    assert_eq!(response.entries.keys().collect::<Vec<_>>(), entries);
}

#[rstest]
#[case::nothing_changes(&[["a", "/a"]], PATH)]
#[case::nothing_is_followed(&[["new", "/a"], ["a", "/a"]], "origins[0].originPath")]
fn an_undecided_diff_stays_the_engines_where_its_copying_is_right(
    #[case] origins: &[[&str; 2]],
    #[case] ignored: &str,
) {
    assert_eq!(undecided(plain(origins), ignored, &[]).changes, DiffResponse::UNDECIDED);
}
