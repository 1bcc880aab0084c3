//! The places at which `setwise run` has kept an existing value. The plan has no change there, so a reviewer would
//! not learn of an edit that a rule swallows.

use setwise_model::{Builder, Kind, ResourceChange, ValueRef, pointer_token};

use super::note::Note;
use crate::walk::Walk;
use crate::{ChangeKind, Options};

/// Stands for the configured value, which a saved plan does not have.
const CONFIGURED: &str = "\0configured";
/// A longer value is left out of a note.
const MAX_SHOWN: usize = 80;

/// The walk names the places and hides their secrets, so it is given two values that differ in just those.
pub(super) fn notes(change: &ResourceChange, walk: Walk<'_>, options: &Options) -> Vec<Note> {
    let Some(existing) = change.before.as_ref().filter(|_| !change.kept_places.is_empty()) else {
        return Vec::new();
    };
    let places: Vec<_> = change.kept_places.iter().map(String::as_str).collect();
    let mut out = Builder::new();
    write_configured(&mut out, existing.view(), &places);
    let Ok(configured) = out.finish() else { return Vec::new() };

    let options = options.clone().without_rules().strict(true).explain(false);
    let found = walk.run(Some(configured.view()), Some(existing.view()), &options).into_diff(&options);
    let mut notes = Vec::new();
    for change in found.changes() {
        let is_an_element = change.old_value().is_some_and(|old| old.view().children().len() > 0);
        // An element that has no key may be taken for a removal and an addition. The addition names it.
        if change.kind() == ChangeKind::Move || change.kind() == ChangeKind::Remove && is_an_element {
            continue;
        }
        let scalar = change.new_value().filter(|value| value.view().children().len() == 0);
        let value = scalar.map(ToString::to_string).filter(|text| text.len() <= MAX_SHOWN);
        notes.push(Note::Kept { path: change.path_text(), value });
    }
    notes
}

/// Writes `value` without the elements at these pointers, and with a stand-in for the members at them.
fn write_configured(out: &mut Builder, value: ValueRef<'_>, pointers: &[&str]) {
    if pointers.is_empty() {
        return out.value(value);
    }
    let is_array = value.kind() == Kind::Array;
    if pointers.contains(&"") || !is_array && value.kind() != Kind::Object {
        return out.marks_of(value).string(CONFIGURED);
    }
    if is_array {
        out.marks_of(value).begin_array()
    } else {
        out.marks_of(value).begin_object()
    }
    for (index, child) in value.children().enumerate() {
        let step = if is_array { index.to_string() } else { pointer_token(child.key()).to_string() };
        let inner: Vec<_> = pointers.iter().filter_map(|pointer| below(pointer, &step)).collect();
        if !is_array {
            write_configured(out.key(child.key()), child, &inner);
        } else if !inner.contains(&"") {
            write_configured(out, child, &inner);
        }
    }
    // A rule can also keep a key from being set.
    for pointer in pointers.iter().filter(|pointer| !is_array && value.pointer(pointer).is_none()) {
        if let Some(step) = pointer.strip_prefix('/').filter(|step| !step.contains('/')) {
            out.key(&step.replace("~1", "/").replace("~0", "~")).string(CONFIGURED);
        }
    }
    out.end();
}

/// The rest of a pointer that begins with this step.
fn below<'p>(pointer: &'p str, step: &str) -> Option<&'p str> {
    let rest = pointer.strip_prefix('/')?.strip_prefix(step)?;
    (rest.is_empty() || rest.starts_with('/')).then_some(rest)
}
