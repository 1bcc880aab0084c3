//! Typed access to the members of the objects in a tool's file.

use setwise_model::{Kind, ValueRef};

use crate::error::ReadError;

/// A member that is there and is not null.
pub(crate) fn present<'v>(parent: ValueRef<'v>, key: &str) -> Option<ValueRef<'v>> {
    parent.get(key).filter(|member| member.kind() != Kind::Null)
}

pub(crate) fn text<'v>(parent: ValueRef<'v>, key: &str) -> Option<&'v str> {
    parent.get(key)?.as_str()
}

pub(crate) fn required_text<'v>(parent: ValueRef<'v>, key: &str) -> Result<&'v str, ReadError> {
    text(parent, key).ok_or_else(|| ReadError::malformed(format!("a resource or step has no `{key}`")))
}

pub(crate) fn integer(parent: ValueRef<'_>, key: &str) -> Option<i64> {
    parent.get(key)?.as_number()?.as_i64()
}

pub(crate) fn is_true(parent: ValueRef<'_>, key: &str) -> bool {
    parent.get(key).and_then(ValueRef::as_bool) == Some(true)
}

/// What is inside a member, or nothing if the member is left out.
pub(crate) fn items<'v>(parent: ValueRef<'v>, key: &str) -> impl Iterator<Item = ValueRef<'v>> + use<'v> {
    parent.get(key).into_iter().flat_map(ValueRef::children)
}

/// Like [`items`], for a member that must not read as empty when it has another form.
pub(crate) fn section<'v>(
    parent: ValueRef<'v>,
    key: &str,
    kind: Kind,
) -> Result<impl Iterator<Item = ValueRef<'v>> + use<'v>, ReadError> {
    if present(parent, key).is_some_and(|member| member.kind() != kind) {
        let expected = if kind == Kind::Array { "array" } else { "object" };
        return Err(ReadError::malformed(format!("`{key}` is no {expected}")));
    }
    Ok(items(parent, key))
}
