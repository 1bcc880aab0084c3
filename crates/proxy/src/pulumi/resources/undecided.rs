//! `Diff`, where the provider leaves it to the engine to find the changes, as a dynamic provider does by default.
//!
//! The engine would first copy the ignored values by index once more, into the very inputs that it then deploys.
//! So setwise answers in its place, and compares as it would: old inputs with new ones, by position.

use std::collections::BTreeSet;

use bytes::Bytes;
use setwise_diff::pulumi::{Verb, diff_by_position, property_path};
use setwise_model::ValueRef;
use setwise_paths::{Path, Segment};

use super::Checked;
use crate::pulumi::failure::Failure;
use crate::pulumi::ignored::Ignored;
use crate::pulumi::properties::decode;
use crate::pulumi::secrets::marked;
use crate::pulumi::wire::{DiffEntry, DiffRequest, DiffResponse, read};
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
    let properties: BTreeSet<_> =
        old.view().children().chain(new.view().children()).map(ValueRef::key).collect();
    for property in properties {
        let mut differences = diff_by_position(property, old.view(), new.view());
        let Some((first, _)) = differences.first() else { continue };
        // A deeper path could spell a key of a value that only the saved state calls secret.
        if first.segments().len() > 1 && !checked.may_replace_for_part_of(property) {
            differences = vec![(Path::from_iter([Segment::key(property)]), Verb::Update)];
        }
        response.properties.push(property.to_owned());
        for (path, verb) in differences {
            let (path, verb) = property_path(&path, verb);
            response.entries.insert(path, DiffEntry::new(verb, true, false));
        }
    }

    // In a property that is unchanged, the engine's copying does no harm.
    let ignored = Ignored::of(&request.ignore_changes, &new);
    if !response.properties.iter().any(|property| ignored.follows_into(property)) {
        return Ok(answer.clone());
    }
    replace_fields(answer, &DiffResponse::CHANGE_FIELDS, &response).ok_or(Failure::Unreadable)
}
