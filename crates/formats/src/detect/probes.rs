//! Cheap questions about a JSON object whose members are still text.

use crate::codec::json::LazyObject;

pub(super) fn has_any(object: &LazyObject<'_>, keys: &[&str]) -> bool {
    keys.iter().any(|key| object.has(key))
}

pub(super) fn has_only(object: &LazyObject<'_>, keys: &[&str]) -> bool {
    object.members().all(|(key, _)| keys.contains(&key))
}

pub(super) fn holds(object: &LazyObject<'_>, key: &str, word: &str) -> bool {
    object.get(key).is_some_and(|member| member.text.contains(word))
}

pub(super) fn inner<'t>(object: &LazyObject<'t>, key: &str) -> Option<LazyObject<'t>> {
    object.get(key)?.object().ok()
}

/// A member that is a string, or else an empty one.
pub(super) fn string(object: &LazyObject<'_>, key: &str) -> String {
    object.read(key).unwrap_or_default()
}

/// Whether a member is left out, null, or an empty array.
pub(super) fn is_empty(object: &LazyObject<'_>, key: &str) -> bool {
    object
        .get(key)
        .is_none_or(|list| list.text.strip_prefix('[').is_some_and(|rest| rest.trim_start() == "]"))
}

/// The object that an array starts with. The rest of the array is not looked at.
pub(super) fn first_item<'t>(object: &LazyObject<'t>, key: &str) -> Option<LazyObject<'t>> {
    let list = object.get(key)?;
    list.part(list.text.strip_prefix('[')?).leading_object().ok()
}
