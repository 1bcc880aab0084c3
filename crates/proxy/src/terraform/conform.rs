//! Makes a configuration with values from the state into one that a user could have written.

use setwise_model::{Builder, Field, Form, Kind, SchemaRef, Shape, Value, ValueError, ValueRef, is_unset};

use crate::logic::build;

/// Gives each object all its fields, each computed-only field null, and each collection of blocks a value,
/// unless the provider may compute it.
pub(super) fn conform(schema: SchemaRef<'_>, config: ValueRef<'_>) -> Result<Value, ValueError> {
    build(|out| write(out, schema, config))
}

fn write(out: &mut Builder, schema: SchemaRef<'_>, value: ValueRef<'_>) {
    if schema.shape() == Shape::Object && value.kind() == Kind::Object {
        out.marks_of(value).begin_object();
        for field in schema.fields() {
            write_field(out.key(field.name()), field, value.get(field.name()));
        }
        out.end();
    } else if let Some(element) = schema.element() {
        out.map(value, |out, child| write(out, element, child));
    } else {
        out.value(value);
    }
}

fn write_field(out: &mut Builder, field: Field<'_>, value: Option<ValueRef<'_>>) {
    let is_collection_of_blocks = field.form() == Form::Block && field.schema().element().is_some();
    if is_collection_of_blocks && !field.is_computed() && is_unset(value) {
        if field.schema().shape() == Shape::Map {
            out.begin_object()
        } else {
            out.begin_array()
        }
        return out.end();
    }
    match value {
        Some(value) if !field.is_computed_only() || value.kind() == Kind::Null => {
            write(out, field.schema(), value)
        }
        _ => out.null(),
    }
}
