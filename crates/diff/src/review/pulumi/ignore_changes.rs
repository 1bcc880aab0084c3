//! Finds the values that `ignoreChanges` moves from one element to another, in the engine or in the bridge.

use setwise_match::Both;
use setwise_model::{ResourceChange, Sides, Value};
use setwise_paths::{Path, Segment};

use super::claims::{keys, place_of, place_of_path};
use crate::change::Step;
use crate::pulumi::{as_copied_from_outputs, lists_defaults, overlay};
use crate::review::note::Note;
use crate::walk::Outcome;
use crate::{Change, Options};

/// The new inputs as the provider will apply them, with the paths on which that moves a value.
///
/// For a resource of the Plugin Framework, the bridge ignores a second time: by index, from the old outputs.
pub(super) fn after_second_pass<'c>(
    change: &'c ResourceChange,
    inputs: &Value,
    options: &Options,
) -> (Value, Vec<&'c str>) {
    let (mut applied, mut moving) = (inputs.clone(), Vec::new());
    let Some(outputs) = &change.pulumi.old_outputs else { return (applied, moving) };
    if lists_defaults(inputs) {
        return (applied, moving);
    }
    for text in &change.pulumi.ignore_changes {
        let Ok(path) = text.parse::<Path>() else { continue };
        // A provider that has named other places in the array has seen no such move.
        let is_claimed = change.pulumi.claims.iter().any(|claim| {
            keys(text).first() == Some(&claim.path)
                || place_of_path(&claim.path).starts_with(&place_of_path(text))
        });
        if !is_claimed || !path.segments().contains(&Segment::Wildcard) {
            continue;
        }
        let options = options.clone().sides(Sides::OutputsToInputs).ignore(&path);
        if let Ok(moved) = as_copied_from_outputs(&applied, outputs, &path, &options)
            && moved != applied
        {
            applied = moved;
            moving.push(text.as_str());
        }
    }
    (applied, moving)
}

/// A warning for each path on which something changes in an element that has another index now. The engine
/// made each index equal to the old one, so only a reordering can cause that. `moving` is what the bridge moves.
pub(super) fn warnings(
    paths: &[String],
    moving: &[&str],
    edits: &Outcome,
    inputs: Both<&Value>,
) -> Vec<Note> {
    let mut notes = Vec::new();
    for path in paths.iter().filter(|path| goes_through_array(path)) {
        let (ignored, depth) = (place_of_path(path), keys(path).len());
        let is_moved = |change: &Change| {
            is_in_reordered_element(change)
                && change.keys().count() >= depth
                && place_of(change).starts_with(&ignored)
        };
        if moving.contains(&path.as_str())
            || is_copied_by_index(path, inputs)
                && edits.findings.iter().any(|finding| finding.is_change() && is_moved(&finding.change))
        {
            notes.push(Note::MovedByIgnoreChanges(path.clone()));
        }
    }
    notes
}

/// Whether the new inputs have at each index what the old ones had there, as they do after the engine's copy.
fn is_copied_by_index(path: &str, inputs: Both<&Value>) -> bool {
    let Ok(path) = path.parse::<Path>() else { return false };
    overlay(inputs.new, inputs.old, &path).is_ok_and(|copied| copied == *inputs.new)
}

fn goes_through_array(path: &str) -> bool {
    let Ok(path) = path.parse::<Path>() else { return false };
    path.segments().iter().any(|segment| !matches!(segment, Segment::Key(_)))
}

fn is_in_reordered_element(change: &Change) -> bool {
    change.steps.iter().any(|step| match step {
        Step::Element(element) => element.old.zip(element.new).is_some_and(|(old, new)| old != new),
        _ => false,
    })
}
