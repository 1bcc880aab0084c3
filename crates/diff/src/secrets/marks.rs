//! Which values a file or a schema calls secret.

use setwise_match::Side;
use setwise_model::{Field, Kind, Mark, Origin, SchemaRef, Shape, ValueRef, functions};

use crate::Position;

/// Whether values here are left out because nothing says if they are secret. Their paths still show.
pub(crate) fn is_withheld(at: &Position<'_>) -> bool {
    let semantics = at.options().semantics();
    let is_undescribed = at.schema().is_none() || semantics.has_doubted_schema;
    semantics.may_lack_marks && is_undescribed && !at.options().detail().show_sensitive
}

#[inline]
pub(super) fn is_marked(value: ValueRef<'_>, at: &Position<'_>) -> bool {
    value.has(Mark::Sensitive)
        || at.field().is_some_and(Field::is_sensitive)
            && !(at.options().semantics().origin == Origin::Document && functions::is_reference(value))
        || at.schema().is_some_and(|schema| schema.holds_secrets() && hides_whole(schema, value, at))
}

/// Whether a schema that has secrets leaves no part of the value safe. Where the value has another shape
/// than the schema says, there is no telling which of its parts they are.
fn hides_whole(schema: SchemaRef<'_>, value: ValueRef<'_>, at: &Position<'_>) -> bool {
    let fits = match (value.kind(), schema.shape()) {
        (Kind::Object, Shape::Object | Shape::Map)
        | (Kind::Array, Shape::Object | Shape::List | Shape::Set) => true,
        (Kind::Object, _) => at.is_array_of_blocks() || at.allows_bare_element(),
        (Kind::Array, _) => value.children().len() == 0,
        _ => true,
    };
    schema.is_secret() || !fits
}

pub(super) fn may_hold_marks(value: ValueRef<'_>, at: &Position<'_>) -> bool {
    at.schema().is_some_and(SchemaRef::holds_secrets) || value.contains(Mark::Sensitive)
}

/// Whether the keys of an object here are the names of fields. Those come from the provider, and tell nothing.
pub(super) fn is_block(at: &Position<'_>) -> bool {
    at.schema().is_some() && at.holds_fields()
}

/// The members or elements of a value, each with its position.
pub(super) fn children<'a, 'v>(
    value: ValueRef<'v>,
    at: &Position<'a>,
) -> impl Iterator<Item = (Position<'a>, ValueRef<'v>)> {
    value.children().enumerate().map(move |(index, child)| match value.kind() {
        Kind::Object => (at.member(child.key()), child),
        _ => (at.element_on(Side::New, index, child, false), child),
    })
}
