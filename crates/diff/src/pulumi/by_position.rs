//! The diff that the engine makes where a provider gives none: old inputs against new ones, by position.

use std::collections::BTreeSet;

use setwise_model::{Kind, Mark, ValueRef, is_unset};
use setwise_paths::{Path, Segment};

use super::Verb;

/// The places at which one property of two inputs differs, for [`property_path`](super::property_path()).
///
/// None leads into a value that is marked secret.
pub fn diff_by_position(property: &str, old: ValueRef<'_>, new: ValueRef<'_>) -> Vec<(Path, Verb)> {
    let mut differences = Vec::new();
    compare(old.get(property), new.get(property), &[Segment::key(property)], &mut differences);
    differences
}

fn keys<'v>(old: ValueRef<'v>, new: ValueRef<'v>) -> BTreeSet<&'v str> {
    old.children().chain(new.children()).map(ValueRef::key).collect()
}

fn compare(
    old: Option<ValueRef<'_>>,
    new: Option<ValueRef<'_>>,
    place: &[Segment],
    differences: &mut Vec<(Path, Verb)>,
) {
    let verb = match (old, new) {
        _ if is_unset(old) && is_unset(new) => return,
        _ if is_unset(old) => Verb::Add,
        (Some(old), Some(new)) if new.kind() != Kind::Null => {
            return compare_values(old, new, place, differences);
        }
        _ => Verb::Delete,
    };
    differences.push((place.iter().cloned().collect(), verb));
}

fn compare_values(
    old: ValueRef<'_>,
    new: ValueRef<'_>,
    place: &[Segment],
    differences: &mut Vec<(Path, Verb)>,
) {
    let inner = |step| [place, &[step]].concat();
    let is_secret = old.has(Mark::Sensitive) || new.has(Mark::Sensitive);
    match (old.kind(), new.kind()) {
        (Kind::Object, Kind::Object) if !is_secret => {
            for key in keys(old, new) {
                compare(old.get(key), new.get(key), &inner(Segment::key(key)), differences);
            }
        }
        (Kind::Array, Kind::Array) if !is_secret => {
            let (mut old, mut new) = (old.children(), new.children());
            for index in 0..old.len().max(new.len()) {
                compare(old.next(), new.next(), &inner(Segment::Index(index as i64)), differences);
            }
        }
        _ if old == new && old.has(Mark::Sensitive) == new.has(Mark::Sensitive) => {}
        _ => differences.push((place.iter().cloned().collect(), Verb::Update)),
    }
}
