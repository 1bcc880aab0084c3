//! A resource as exports, previews and events all record it.

use std::collections::HashMap;

use setwise_model::{Builder, Kind, Mark, Record, Resource, Value, ValueRef};

use crate::codec::pulumi::{RAW_STATE_DELTA, UNKNOWN, decode};
use crate::context::Context;
use crate::error::ReadError;
use crate::fields::{is_true, items, present, text};

/// The resource that a URN names. A URN reads `urn:pulumi:stack::project::parentType$type::name`.
pub(super) fn named(urn: &str) -> Resource {
    let token = urn.split("::").nth(2).and_then(|types| types.rsplit('$').next()).unwrap_or(urn);
    Resource::new(urn, token)
}

pub(super) fn with_schema(urn: &str, context: Context<'_>) -> Resource {
    let mut resource = named(urn);
    resource.schema = context.schemas.get(&resource.type_name);
    resource
}

/// What a state says beside its properties. False and empty fields are left out of the file.
pub(super) fn record(state: ValueRef<'_>) -> Box<Record> {
    let known = |key| text(state, key).filter(|text| !matches!(*text, "" | UNKNOWN)).map(str::to_owned);
    let mut record = Record::default();
    record.id = known("id");
    record.provider = known("provider");
    record.created = known("created");
    record.aliases = items(state, "aliases").filter_map(ValueRef::as_str).map(str::to_owned).collect();
    record.is_protected = is_true(state, "protect");
    record.is_retained = is_true(state, "retainOnDelete");
    record.is_external = is_true(state, "external");
    record.is_pending_replacement = is_true(state, "pendingReplacement");
    record.has_init_errors = state.get("initErrors").is_some_and(has_members);
    Box::new(record)
}

pub(super) fn has_members(value: ValueRef<'_>) -> bool {
    value.children().len() > 0
}

/// The properties of one state. What is secret in either is marked in both.
pub(super) struct Properties {
    pub(super) inputs: Value,
    pub(super) outputs: Value,
}

impl Properties {
    pub(super) fn of(state: Option<ValueRef<'_>>) -> Result<Self, ReadError> {
        let inputs = properties(state, "inputs")?;
        let outputs = with_marks_of(properties(state, "outputs")?, &inputs)?;
        Ok(Self { inputs: with_marks_of(inputs, &outputs)?, outputs })
    }
}

/// A state's `inputs` or `outputs`, which are left out when empty.
///
/// The bridge's notes are dropped. They wrap plain values as secrets, which would hide the same values everywhere.
fn properties(state: Option<ValueRef<'_>>, key: &str) -> Result<Value, ReadError> {
    if let Some(properties) = state.and_then(|state| present(state, key)) {
        if properties.get(RAW_STATE_DELTA).is_none() {
            return decode(properties);
        }
        let mut builder = Builder::new();
        builder.map(properties, |builder, member| {
            if member.key() != RAW_STATE_DELTA {
                builder.value(member);
            }
        });
        return decode(builder.finish()?.view());
    }
    let mut builder = Builder::new();
    builder.begin_object();
    builder.end();
    Ok(builder.finish()?)
}

/// Marks in `value` what is secret under the same keys in `other`. Inputs and outputs do not always agree.
pub(super) fn with_marks_of(value: Value, other: &Value) -> Result<Value, ReadError> {
    if !other.view().contains(Mark::Sensitive) {
        return Ok(value);
    }
    let mut builder = Builder::new();
    copy_with_marks(&mut builder, value.view(), Some(other.view()));
    Ok(builder.finish()?)
}

fn copy_with_marks(builder: &mut Builder, value: ValueRef<'_>, other: Option<ValueRef<'_>>) {
    let Some(other) = other.filter(|other| other.contains(Mark::Sensitive)) else {
        return builder.value(value);
    };
    if value.kind() == Kind::Object && other.kind() == Kind::Object && !other.has(Mark::Sensitive) {
        let theirs: HashMap<_, _> = other.children().map(|member| (member.key(), member)).collect();
        return builder.map(value, |builder, member| {
            copy_with_marks(builder, member, theirs.get(member.key()).copied());
        });
    }
    // Where the value has marks of its own, they are the more exact ones.
    if !value.contains(Mark::Sensitive) {
        builder.mark(Mark::Sensitive);
    }
    builder.value(value);
}
