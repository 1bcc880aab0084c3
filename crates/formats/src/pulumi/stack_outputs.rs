//! A stack's outputs in a preview, where a whole resource is exported.
//!
//! The SDK marks such an object, and leaves out those of its properties that are not known yet.

use std::collections::HashMap;

use setwise_model::{Builder, Kind, Value, ValueRef};

use crate::error::ReadError;

const RESOURCE_MARKER: &str = "@isPulumiResource";

/// The new outputs without the marker, and with an unknown for each property that an exported resource lacks.
pub(super) fn complete(new: Value, old: &Value) -> Result<Value, ReadError> {
    if !new.view().descendants().any(|part| part.key() == RESOURCE_MARKER) {
        return Ok(new);
    }
    let mut builder = Builder::new();
    write(&mut builder, new.view(), Some(old.view()));
    Ok(builder.finish()?)
}

fn write(builder: &mut Builder, new: ValueRef<'_>, old: Option<ValueRef<'_>>) {
    let old = old.filter(|old| old.kind() == new.kind());
    let old_children = || old.into_iter().flat_map(ValueRef::children);
    if new.kind() != Kind::Object {
        let mut old_elements = old_children();
        return builder.map(new, |builder, element| write(builder, element, old_elements.next()));
    }
    let mut unmatched: HashMap<_, _> = old_children().map(|member| (member.key(), member)).collect();
    builder.marks_of(new).begin_object();
    for member in new.children().filter(|member| member.key() != RESOURCE_MARKER) {
        write(builder.key(member.key()), member, unmatched.remove(member.key()));
    }
    if new.get(RESOURCE_MARKER).is_some() {
        for member in old_children().filter(|member| unmatched.contains_key(member.key())) {
            builder.key(member.key()).unknown();
        }
    }
    builder.end();
}
