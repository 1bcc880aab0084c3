//! The secrets of values that a plan does not keep. Any other resource may hold an unmarked copy of one.

use setwise_model::{Builder, Kind, Mark, Schema, SchemaRef, Shape, Value, ValueRef};

use super::places::child_schema;
use crate::error::ReadError;

pub(super) fn has_sensitive_fields(schema: Option<&Schema>) -> bool {
    schema.is_some_and(|schema| schema.view().holds_secrets())
}

/// A copy of `value` that is sensitive as a whole.
pub(super) fn marked(value: ValueRef<'_>) -> Result<Value, ReadError> {
    let mut builder = Builder::new();
    builder.mark(Mark::Sensitive).value(value);
    Ok(builder.finish()?)
}

/// Adds the parts of `value` that are marked, or that its schema calls sensitive.
pub(super) fn collect(
    value: ValueRef<'_>,
    schema: Option<SchemaRef<'_>>,
    secrets: &mut Vec<Value>,
) -> Result<(), ReadError> {
    if value.has(Mark::Sensitive) {
        return add(value, secrets);
    }
    if !value.contains(Mark::Sensitive) && !schema.is_some_and(SchemaRef::holds_secrets) {
        return Ok(());
    }
    // A block may be written without the list around it.
    let is_bare_block = value.kind() == Kind::Object && schema.is_some_and(is_array);
    let schema = if is_bare_block { schema.and_then(SchemaRef::element) } else { schema };
    for child in value.children() {
        match schema.and_then(|schema| schema.field(child.key())) {
            Some(field) if field.is_sensitive() => add(child, secrets)?,
            _ => collect(child, child_schema(schema, child.key()), secrets)?,
        }
    }
    Ok(())
}

fn is_array(schema: SchemaRef<'_>) -> bool {
    matches!(schema.shape(), Shape::List | Shape::Set)
}

pub(super) fn add(secret: ValueRef<'_>, secrets: &mut Vec<Value>) -> Result<(), ReadError> {
    if !matches!(secret.kind(), Kind::Null | Kind::Unknown) {
        secrets.push(marked(secret)?);
    }
    Ok(())
}
