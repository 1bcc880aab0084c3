//! `Diff`, where the provider leaves it to the engine to find the changes, as a dynamic provider does by default.
//!
//! The engine would first copy the ignored values by index once more, into the very inputs that it then deploys.
//! So setwise answers in its place, and compares as it would: old inputs with new ones, by position.

use std::collections::BTreeSet;

use bytes::Bytes;
use setwise_model::{Kind, Mark, ValueRef};
use setwise_paths::{Path, Segment};

use super::Checked;
use crate::logic::is_unset;
use crate::pulumi::ignored::Ignored;
use crate::pulumi::properties::decode;
use crate::pulumi::secrets::marked;
use crate::pulumi::wire::{DiffEntry, DiffRequest, DiffResponse, Failure, Verb, read};
use crate::transport::replace_fields;

/// Whether [`decided`] may name parts of a property. It must then know where the saved inputs are secret, or it
/// could spell a key of a secret.
pub(in crate::pulumi) fn may_name_parts(answer: &Bytes, checked: &Checked) -> Result<bool, Failure> {
    Ok(is_left_to_setwise(answer, checked)? && checked.may_replace_for_a_part(|_| true))
}

fn is_left_to_setwise(answer: &Bytes, checked: &Checked) -> Result<bool, Failure> {
    // Where the engine's copying was not undone, `before_diff` has made sure that it moves no value.
    Ok(!checked.undone.is_empty() && read::<DiffResponse>(answer)?.changes == DiffResponse::UNDECIDED)
}

/// The provider's answer to the engine's request, with the changes filled in if the engine must not look for them.
pub(in crate::pulumi) fn decided(
    request: &Bytes,
    answer: &Bytes,
    checked: &Checked,
) -> Result<Bytes, Failure> {
    if !is_left_to_setwise(answer, checked)? {
        return Ok(answer.clone());
    }
    let request: DiffRequest = read(request)?;
    // With its marks, each side is what the engine would compare, and no path leads into a secret.
    let secrets = [&checked.untold_secrets[..], &checked.secret_places].concat();
    let old = decode(&marked(&request.old_inputs, &secrets)?)?;
    let new = decode(&marked(&request.inputs, &secrets)?)?;
    let mut response =
        DiffResponse { changes: DiffResponse::SOME_CHANGES, has_entries: true, ..DiffResponse::default() };
    for property in keys(old.view(), new.view()) {
        let place = [Segment::key(property)];
        let mut differences = Vec::new();
        compare(old.view().get(property), new.view().get(property), &place, &mut differences);
        let Some((first, _)) = differences.first() else { continue };
        // A deeper path could spell a key of a value that only the saved state calls secret.
        if first.segments().len() > 1 && !checked.may_replace_for_part_of(property) {
            differences = vec![(place.into_iter().collect(), Verb::Update)];
        }
        response.properties.push(property.to_owned());
        for (path, verb) in differences {
            response.entries.insert(path.to_string(), DiffEntry::new(verb, true, false));
        }
    }

    // In a property that is unchanged, the engine's copying does no harm.
    let ignored = Ignored::of(&request.ignore_changes, &new);
    if !response.properties.iter().any(|property| ignored.follows_into(property)) {
        return Ok(answer.clone());
    }
    replace_fields(answer, &DiffResponse::CHANGE_FIELDS, &response).ok_or(Failure::Unreadable)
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
