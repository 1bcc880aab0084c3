//! Makes a configuration with values from the state into one that a user could have written.

use setwise_model::{Builder, Kind, Value, ValueError, ValueRef};

use super::layout::{Field, Form, Layout};
use crate::logic::{build, is_unset};

/// Gives each object all its fields, each computed-only field null, and each collection of blocks a value,
/// unless the provider may compute it.
pub(super) fn conform(layout: &Layout, config: ValueRef<'_>) -> Result<Value, ValueError> {
    build(|out| write(out, layout, config))
}

fn write(out: &mut Builder, layout: &Layout, value: ValueRef<'_>) {
    if let (Layout::Object(fields), Kind::Object) = (layout, value.kind()) {
        out.marks_of(value).begin_object();
        for (name, field) in fields {
            write_field(out.key(name), field, value.get(name));
        }
        out.end();
    } else if let Some(element) = layout.element() {
        out.map(value, |out, child| write(out, element, child));
    } else {
        out.value(value);
    }
}

fn write_field(out: &mut Builder, field: &Field, value: Option<ValueRef<'_>>) {
    if field.form == Form::Block && !field.is_computed && is_unset(value) && field.layout.element().is_some()
    {
        if matches!(field.layout, Layout::Map(_)) {
            out.begin_object()
        } else {
            out.begin_array()
        }
        return out.end();
    }
    match value {
        Some(value) if !field.is_computed_only() || value.kind() == Kind::Null => {
            write(out, &field.layout, value)
        }
        _ => out.null(),
    }
}
