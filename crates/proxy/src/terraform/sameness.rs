//! How the engine compares two values, which knows nothing of keys or of what setwise sets aside.

use setwise_model::{Field, Kind, SchemaRef, Shape, ValueRef};

use super::pool::Pool;

/// Whether two values are the same to the engine: a set has no order, and unknowns are alike.
pub(super) fn are_same(schema: SchemaRef<'_>, one: ValueRef<'_>, other: ValueRef<'_>) -> bool {
    if one.is_identical(other) {
        return true;
    }
    if one.kind() != other.kind() || one.children().len() != other.children().len() {
        return false;
    }
    match (schema.shape(), schema.element(), one.kind()) {
        (Shape::Set, Some(element), Kind::Array) => {
            let mut left = Pool::new(element, other.children());
            one.children().all(|ours| left.take(ours, |theirs| are_same(element, ours, theirs)).is_some())
        }
        (Shape::List, Some(element), Kind::Array) => {
            one.children().zip(other.children()).all(|(ours, theirs)| are_same(element, ours, theirs))
        }
        (Shape::Object | Shape::Map, _, Kind::Object) => one.children().all(|ours| {
            let Some(theirs) = other.get(ours.key()) else { return false };
            match schema_of(schema, ours) {
                Some(inner) => are_same(inner, ours, theirs),
                None => ours == theirs,
            }
        }),
        _ => one == other,
    }
}

/// The schema of a field, an entry or an element of a value that has the schema `parent`.
pub(super) fn schema_of<'s>(parent: SchemaRef<'s>, child: ValueRef<'_>) -> Option<SchemaRef<'s>> {
    parent.field(child.key()).map(Field::schema).or(parent.element())
}

/// What `parent` has under the key or at the index that `child` has in another value.
pub(super) fn counterpart<'v>(
    parent: Option<ValueRef<'v>>,
    child: ValueRef<'_>,
    index: usize,
) -> Option<ValueRef<'v>> {
    let parent = parent?;
    if parent.kind() == Kind::Array { parent.at(index) } else { parent.get(child.key()) }
}
