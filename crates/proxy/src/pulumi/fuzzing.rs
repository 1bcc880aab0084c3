//! Damaged properties, diffs, mappings and states, through each call that the adapter edits.

use std::sync::LazyLock;

use bytes::Bytes;
use prost::Message;
use serde_json::json;
use setwise_diff::pulumi::Verb;
use setwise_formats::codec::pulumi::{SECRET, SIGNATURE, Secrets, encode_struct};
use setwise_ignore::Ruleset;
use setwise_model::{Resource, Schema, Schemas, Value};

use super::carry::Existing;
use super::mapping::Mapping;
use super::properties::decode;
use super::resources::{Checked, Editor, decided};
use super::state::State;
use super::wire::{
    CheckRequest, DiffEntry, DiffRequest, DiffResponse, ReadRequest, ReadResponse, RegisterRequest,
    UpdateRequest, with_field,
};
use crate::fuzzing::damaged;

const TOKEN: &str = "aws:cloudfront/distribution:Distribution";
static SCHEMA: LazyLock<Option<Schema>> = LazyLock::new(|| Schemas::builtin().get(TOKEN));

/// Tells whether the damaged properties could be read.
pub(crate) fn check(edits: &[u8]) -> bool {
    _ = with_field(edits, 1, &[b"new"]);
    can_be_read_and_written(edits);
    check_mapping(&damaged(mapping().as_bytes(), edits));
    check_state(&damaged(export().as_bytes(), edits));

    let whole = properties();
    let broken = damaged(&whole, edits);
    let entries = [("origins[1].originPath".to_owned(), DiffEntry::new(Verb::Update, false, false))].into();
    let answer: Bytes = DiffResponse { entries, ..Default::default() }.encode_to_vec().into();
    let is_readable = can_be_read_and_written(&broken);
    if is_readable {
        make_calls(&whole, &broken, &answer);
        make_calls(&broken, &whole, &damaged(&answer, edits));
    }
    is_readable
}

/// What is kept of a mapping for later runs must say what the whole does.
fn check_mapping(json: &Bytes) {
    let Ok(whole) = Mapping::read(json) else { return };
    let Some(excerpt) = whole.excerpt(TOKEN) else { return assert!(!whole.has(TOKEN)) };
    let [whole, kept] = [whole, Mapping::read(&excerpt.into()).unwrap()].map(|mapping| {
        let schema = mapping.resource_type(TOKEN, None).schema?;
        let fields = schema.view().fields().map(|field| (field.name().to_owned(), field.schema().shape()));
        Some(fields.collect::<Vec<_>>())
    });
    assert_eq!(whole, kept);
}

/// The two ways to ask a state for its secrets must agree.
fn check_state(json: &Bytes) {
    let Some(state) = State::read(json) else { return };
    for place in state.secret_inputs("site") {
        assert!(state.has_secret("site", Existing::Inputs, &place));
    }
}

fn can_be_read_and_written(properties: &[u8]) -> bool {
    let Ok(value) = decode(properties) else { return false };
    let written = encode_struct(value.view(), Secrets::Wrapped);
    assert_eq!(encode_struct(decode(&written).unwrap().view(), Secrets::Wrapped), written);
    true
}

/// A call may fail, and must not panic.
fn make_calls(old: &Bytes, new: &Bytes, answer_to_diff: &Bytes) {
    let mut resource = Resource::new("", TOKEN);
    resource.schema = SCHEMA.clone();
    let editor = Editor { rules: &Ruleset::default(), resource, secrets: Secrets::Wrapped, is_mapped: true };
    let ignore_changes = vec!["origins[*].originPath".to_owned()];

    let registration =
        RegisterRequest { inputs: new.clone(), ignore_changes: ignore_changes.clone(), ..Default::default() };
    let check = CheckRequest { old_inputs: old.clone(), inputs: new.clone(), ..Default::default() };
    _ = editor.before_check(&check.encode_to_vec().into(), Some(&registration), None);

    let diff = DiffRequest {
        outputs: old.clone(),
        old_inputs: old.clone(),
        inputs: new.clone(),
        ignore_changes: ignore_changes.clone(),
        ..Default::default()
    };
    let (diff, mut checked) = (diff.encode_to_vec().into(), Checked::new(Some(&registration)));
    if let Ok(sent) = editor.before_diff(&diff, Some(&mut checked)) {
        _ = decided(&diff, answer_to_diff, &checked);
        _ = editor.after_diff(&diff, &sent, answer_to_diff, &mut checked, true);
    }

    let asked = ReadRequest { inputs: old.clone(), outputs: old.clone(), ..Default::default() };
    let found = ReadResponse { id: "x".into(), inputs: new.clone(), outputs: new.clone() };
    let update = UpdateRequest {
        outputs: old.clone(),
        old_inputs: old.clone(),
        inputs: new.clone(),
        ignore_changes,
        ..Default::default()
    };
    _ = editor.before_update(&update.encode_to_vec().into(), Some(&found));
    _ = editor.after_read(&asked, &found.encode_to_vec().into(), true);
    _ = editor.after_refresh_diff(new, &diff, answer_to_diff, &mut checked.notice);
}

/// They have every kind of value, with a secret, an unknown and the bridge's notes.
fn properties() -> Bytes {
    let properties = json!({
        "__defaults": ["enabled"],
        "__pulumi_raw_state_delta": {"obj": {}},
        "aliases": ["a.test", "b.test"],
        "enabled": true,
        "origins": [
            {"originId": "a", "originPath": {SIGNATURE: SECRET, "value": "/a"}, "connectionAttempts": 3},
            {"originId": "b", "originPath": "/b", "customHeaders": [{"name": "x"}, {"name": "y"}]},
            {"originId": "04da6b54-80e4-46f7-96ec-b56ff0331ba9", "originShield": null},
        ],
    });
    encode_struct(Value::try_from(&properties).unwrap().view(), Secrets::Bare).into()
}

fn mapping() -> String {
    let fields = json!({"id": {"type": 4}, "ports": {"type": 5, "element": {"schema": {"type": 2}}}});
    let attributes = json!({"origin": {"type": 7, "maxItems": 2, "element": {"resource": fields}}});
    let names = json!({"tok": TOKEN, "fields": {"origin": {"name": "sources"}}});
    json!({"provider": {"resources": {"cdn_site": attributes}}, "resources": {"cdn_site": names}}).to_string()
}

fn export() -> String {
    let secret = json!({SIGNATURE: SECRET, "ciphertext": "v1:abc"});
    let inputs = json!({"origins": [{"originPath": secret}], "tags": {"key": secret, "owner": "web"}});
    json!({"deployment": {"resources": [{"urn": "site", "type": TOKEN, "inputs": inputs}]}}).to_string()
}
