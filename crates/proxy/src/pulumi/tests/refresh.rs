//! What a refresh saves.

use prost::Message;
use serde_json::json;
use setwise_formats::codec::pulumi::Secrets;
use setwise_ignore::Ruleset;

use super::{deployment, deployment_editor, editor, message, plain};
use crate::pulumi::properties::decode;
use crate::pulumi::wire::*;

#[test]
fn a_refresh_keeps_the_order_of_the_inputs_and_takes_the_drift() {
    let request = ReadRequest {
        inputs: plain(&[["a", "/a"], ["b", "/b"]]),
        outputs: plain(&[["b", "/b"], ["a", "/a"]]),
        ..Default::default()
    };
    let outputs = plain(&[["c", "/c"], ["b", "/b"], ["a", "/v42"]]);
    let response = ReadResponse { id: "x".into(), inputs: outputs.clone(), outputs };
    let edited = editor(&Ruleset::default(), Secrets::Bare)
        .after_read(&request, &response.encode_to_vec().into(), true)
        .unwrap();
    let edited: ReadResponse = read(&edited).unwrap();
    assert_eq!(edited.outputs, response.outputs);
    let expected = plain(&[["a", "/v42"], ["b", "/b"], ["c", "/c"]]);
    assert_eq!(decode(&edited.inputs).unwrap(), decode(&expected).unwrap());
}

#[test]
fn a_refresh_keeps_the_order_of_a_set_of_scalars() {
    let aliases = |names: &[&str]| message(&json!({"aliases": names}));
    let request =
        ReadRequest { inputs: aliases(&["b", "a"]), outputs: aliases(&["a", "b"]), ..Default::default() };
    let outputs = aliases(&["0", "a", "b"]);
    let response = ReadResponse { id: "x".into(), inputs: outputs.clone(), outputs }.encode_to_vec().into();
    let edited = editor(&Ruleset::default(), Secrets::Bare).after_read(&request, &response, true).unwrap();
    assert_eq!(read::<ReadResponse>(&edited).unwrap().inputs, aliases(&["b", "a", "0"]));
}

#[test]
fn what_a_schema_calls_internal_reaches_the_state() {
    let (old, new) = (deployment(&[["app", "app:1"]], 1), deployment(&[["app", "app:1"]], 2));
    let asked = ReadRequest { inputs: old.clone(), outputs: old.clone(), ..Default::default() };
    let found = ReadResponse { id: "x".into(), inputs: old, outputs: new.clone() }.encode_to_vec().into();
    let edited = deployment_editor(&Ruleset::default(), true).after_read(&asked, &found, true).unwrap();
    assert_eq!(read::<ReadResponse>(&edited).unwrap().outputs, new);
}
