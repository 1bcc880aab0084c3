//! Rewrites the entries of a provider's diff for each set of blocks, so that the engine prints it by element.

use std::collections::{BTreeMap, BTreeSet};

use setwise_diff::{Change, ChangeKind, Options, Position, diff};
use setwise_model::{Kind, Value, ValueRef};
use setwise_paths::{Path, Segment};

use super::properties::DEFAULTS;
use super::wire::{DiffEntry, DiffResponse};
use crate::logic::is_empty;

pub(super) struct Sides<'v> {
    pub(super) old_inputs: &'v Value,
    pub(super) outputs: &'v Value,
    pub(super) inputs: &'v Value,
}

pub(super) struct Rewritten {
    pub(super) entries: BTreeMap<String, DiffEntry>,
    /// The real changes of each set that the engine's format cannot show as they are.
    pub(super) real_changes: Vec<String>,
}

/// Whether the provider plans an update and nothing more. The entries of a replacement stay as they are.
pub(super) fn is_update(response: &DiffResponse) -> bool {
    response.changes == DiffResponse::SOME_CHANGES
        && response.replaces.is_empty()
        && !response.entries.values().any(|entry| entry.replaces())
}

/// `options` has no ignore rules, and `ignoring` has all. `None` if no set is explained by its edits.
pub(super) fn rewrite(
    response: &DiffResponse,
    sides: &Sides<'_>,
    options: &Options,
    ignoring: &Options,
) -> Option<Rewritten> {
    let mut result = Rewritten { entries: response.entries.clone(), real_changes: Vec::new() };
    if result.entries.is_empty() {
        for name in &response.properties {
            let entry = match (sides.old_inputs.view().get(name), sides.inputs.view().get(name)) {
                (None, Some(_)) => DiffEntry::ADD,
                (Some(_), None) => DiffEntry::DELETE,
                (Some(old), Some(new)) if old != new => DiffEntry::UPDATE,
                // The inputs do not show why the provider names it.
                _ => return None,
            };
            result.entries.insert(path_of(name, None), entry);
        }
    }
    let edits = diff(sides.old_inputs, sides.inputs, options);
    let drift = diff(sides.outputs, sides.old_inputs, &ignoring.clone().outputs_against_inputs(true));
    let has_defaults = sides.inputs.view().get(DEFAULTS).is_some();
    let mut is_rewritten = false;
    for new in sides.inputs.view().children() {
        let name = new.key();
        let at = Position::root(options).member(name);
        let Some(old) = sides.old_inputs.view().get(name) else { continue };
        let edits: Vec<_> = edits.changes().iter().filter(|edit| starts_with(&edit.path(), name)).collect();
        let is_of_set = |path: &String| path.parse().is_ok_and(|path| starts_with(&path, name));
        let has_drift = drift
            .changes()
            .iter()
            .any(|change| starts_with(&change.path(), name) && is_drift(change, has_defaults));
        if !at.is_set() || !holds_blocks(old) || !holds_blocks(new) || edits.is_empty() || has_drift {
            continue;
        }
        if !result.entries.keys().any(is_of_set) {
            continue;
        }
        let Some(elements) = by_element(old, new, &edits, &at) else { continue };
        result.entries.retain(|path, _| !is_of_set(path));
        for (&index, &entry) in &elements.entries {
            result.entries.insert(path_of(name, Some(index)), entry);
        }
        if elements.is_misleading {
            result.real_changes.extend(edits.into_iter().map(describe));
        }
        is_rewritten = true;
    }
    is_rewritten.then_some(result)
}

fn holds_blocks(value: ValueRef<'_>) -> bool {
    value.kind() == Kind::Array && value.children().all(|element| element.kind() == Kind::Object)
}

fn starts_with(path: &Path, name: &str) -> bool {
    matches!(path.segments().first(), Some(Segment::Key(key)) if key == name)
}

fn path_of(name: &str, index: Option<usize>) -> String {
    let mut segments = vec![Segment::Key(name.to_owned())];
    segments.extend(index.map(|index| Segment::Index(index as i64)));
    segments.into_iter().collect::<Path>().to_string()
}

/// Whether the outputs contradict the saved inputs, so that the edits are not all that the update does.
///
/// A provider that puts no defaults into the inputs has them in the outputs alone. The engine would not show
/// those either, since such a provider names only the property.
fn is_drift(change: &Change, has_defaults: bool) -> bool {
    let Some(output) = change.old_value().map(Value::view) else { return true };
    let may_be_default = !has_defaults && matches!(output.kind(), Kind::Number | Kind::Bool);
    change.kind() != ChangeKind::Remove
        || !(may_be_default || output.kind() != Kind::Object && is_empty(output))
}

struct Elements {
    entries: BTreeMap<usize, DiffEntry>,
    is_misleading: bool,
}

/// A deletion has the old index, an addition the new one, and an update one for both. `None` if an edit has
/// no index, as inside a secret.
fn by_element(
    old: ValueRef<'_>,
    new: ValueRef<'_>,
    edits: &[&Change],
    at: &Position<'_>,
) -> Option<Elements> {
    let index = |location: Option<Path>| match location?.segments().get(1)? {
        Segment::Index(index) => usize::try_from(*index).ok(),
        _ => None,
    };
    let (mut deleted, mut added) = (BTreeSet::new(), BTreeSet::new());
    for edit in edits {
        let (old, new) = (index(edit.old_location()), index(edit.new_location()));
        old.or(new)?;
        deleted.extend(old);
        added.extend(new);
    }
    let mut elements = Elements { entries: BTreeMap::new(), is_misleading: false };
    for pair in at.align(old, new).pairs() {
        let (old, new) = (pair.old_index(), pair.new_index());
        if !deleted.contains(&old) && !added.contains(&new) {
            continue;
        }
        if old == new {
            elements.entries.insert(new, DiffEntry::UPDATE);
            deleted.remove(&old);
            added.remove(&new);
        } else {
            deleted.insert(old);
            added.insert(new);
            elements.is_misleading = true;
        }
    }
    for &index in deleted.union(&added) {
        let entry = match (deleted.contains(&index), added.contains(&index)) {
            (true, true) => DiffEntry::UPDATE,
            (true, false) => DiffEntry::DELETE,
            (false, _) => DiffEntry::ADD,
        };
        elements.is_misleading |= entry == DiffEntry::UPDATE;
        elements.entries.insert(index, entry);
    }
    Some(elements)
}

/// Elements go by index, since a provider is not always told which values are secret.
fn describe(edit: &Change) -> String {
    match (edit.old_location(), edit.new_location()) {
        (Some(old), Some(new)) if old != new => format!("~ {new}, which was {old}"),
        (Some(_), Some(new)) => format!("~ {new}"),
        (Some(old), None) => format!("- {old}"),
        (None, new) => format!("+ {}", new.map(|new| new.to_string()).unwrap_or_default()),
    }
}
