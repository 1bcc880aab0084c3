//! The secrets in the state that a saved plan was made against. Only instances that can have any are parsed.

use std::collections::HashSet;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use setwise_model::{Schema, Value};

use super::address::{self, Mode};
use super::changes::{self, schema_of};
use super::secrets;
use super::state::raw_attributes;
use crate::codec::json::Span;
use crate::context::Context;
use crate::error::ReadError;

#[derive(Deserialize)]
struct RawState<'t> {
    #[serde(borrow)]
    resources: Option<Vec<RawResource<'t>>>,
}

#[derive(Deserialize)]
struct RawResource<'t> {
    module: Option<String>,
    mode: Option<String>,
    r#type: String,
    name: String,
    #[serde(borrow)]
    instances: Option<Vec<&'t RawValue>>,
}

#[derive(Deserialize)]
struct RawInstance<'t> {
    #[serde(borrow)]
    index_key: Option<&'t RawValue>,
    sensitive_attributes: Option<Vec<IgnoredAny>>,
}

/// Data sources, and resources outside the targets, are in the state alone. `listed` has all others.
pub(super) fn secrets_of_unlisted(
    state: Span<'_>,
    listed: &HashSet<&str>,
    context: Context<'_>,
) -> Result<Vec<Value>, ReadError> {
    let mut found = Vec::new();
    for entry in state.deserialize::<RawState<'_>>()?.resources.unwrap_or_default() {
        let mode = Mode::named(entry.mode.as_deref());
        let name = address::join(entry.module.as_deref(), mode, &entry.r#type, &entry.name);
        if mode == Mode::Ephemeral || listed.contains(name.as_str()) {
            continue;
        }
        let schema = schema_of(&changes::resource(String::new(), &entry.r#type, mode), context);
        for instance in entry.instances.unwrap_or_default() {
            let instance = state.part(instance.get());
            let RawInstance { index_key, sensitive_attributes } = instance.deserialize()?;
            let has_marks = sensitive_attributes.is_some_and(|paths| !paths.is_empty());
            if !has_marks && !secrets::has_sensitive_fields(schema.as_ref()) {
                continue;
            }
            let key = index_key.map(|key| state.part(key.get()).parse()).transpose()?;
            let address = name.clone() + &address::instance(key.as_ref().map(Value::view));
            if !listed.contains(address.as_str()) {
                let schema = schema.as_ref().map(Schema::view);
                secrets::collect(
                    raw_attributes(instance.parse()?.view(), schema)?.view(),
                    schema,
                    &mut found,
                )?;
            }
        }
    }
    Ok(found)
}
