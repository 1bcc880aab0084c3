//! Damaged schemas, requests and answers, through each call that the adapter edits.

use std::sync::LazyLock;

use bytes::Bytes;
use prost::Message;
use serde_json::json;
use setwise_formats::codec::cty;
use setwise_ignore::{Rule, Ruleset};
use setwise_model::Value;

use super::change::{Answers, Editor};
use super::failure::failed_apply;
use super::sample;
use super::schema::ProviderSchema;
use super::wire::{ChangeRequest, Encoded, PlanResponse, Protocol};
use crate::fuzzing::damaged;

const TYPE: &str = "depot_site";
static SCHEMA: LazyLock<ProviderSchema> = LazyLock::new(sample::schema);

/// Tells whether the damaged request could be read.
pub(crate) fn check(edits: &[u8]) -> bool {
    let request = ChangeRequest {
        type_name: TYPE.to_owned(),
        prior: site(["a", "b"], 1),
        proposed: site(["c", "a"], 2),
        config: site(["c", "a"], 2),
        ..Default::default()
    };
    let request: Bytes = request.encode_to_vec().into();
    let answer = |is_legacy| -> Bytes {
        PlanResponse { planned: site(["c", "a"], 1), is_legacy, ..Default::default() }.encode_to_vec().into()
    };
    let answers = [answer(false), answer(true)];

    for protocol in [Protocol::Five, Protocol::Six] {
        if let Ok(schema) = ProviderSchema::new(protocol, damaged(&SCHEMA.message(), edits)) {
            make_calls(&schema, &request, &answers);
        }
    }
    make_calls(&SCHEMA, &request, &answers.each_ref().map(|answer| damaged(answer, edits)));
    make_calls(&SCHEMA, &damaged(&request, edits), &answers)
}

/// A call may fail, and must not panic. Tells whether the request could be read.
fn make_calls(schema: &ProviderSchema, request: &Bytes, answers: &[Bytes]) -> bool {
    let mut rules = Ruleset::default();
    for path in ["list[*].weight", "set[*].weight"] {
        rules.add(Rule::ignore(path.parse().unwrap()).for_type(TYPE).enforce());
    }
    let editor = Editor::new(rules, true);
    if let Err(failure) = editor.before_apply(schema, request.clone()) {
        failed_apply(request.clone(), &failure);
    }
    let Ok(planning) = editor.before_plan(schema, request.clone(), &Answers::default()) else { return false };
    assert!(ChangeRequest::decode(planning.request()).is_ok());
    for answer in answers {
        _ = editor.after_plan(schema, &planning, answer.clone());
    }
    true
}

fn site(names: [&str; 2], weight: u32) -> Option<Encoded> {
    let elements = names.map(|name| json!({"name": name, "serial": null, "weight": weight}));
    let site =
        json!({"list": elements, "login": [{"token": null}], "set": elements, "tags": {"team": "web"}});
    let msgpack = cty::encode(Value::try_from(&site).unwrap().view()).unwrap();
    Some(Encoded { msgpack: msgpack.into(), json: String::new() })
}
