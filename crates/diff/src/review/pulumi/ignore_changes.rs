//! Finds the values that the engine's `ignoreChanges` moved from one element to another.

use setwise_paths::{Path, Segment};

use super::claims::{keys, place_of, place_of_path};
use crate::Change;
use crate::change::Step;
use crate::review::note::Note;
use crate::walk::Outcome;

/// A warning for each path on which something changes in an element that has another index now. The engine
/// made each index equal to the old one, so only a reordering can cause that.
pub(super) fn warnings(paths: &[String], edits: &Outcome) -> Vec<Note> {
    let mut notes = Vec::new();
    for path in paths.iter().filter(|path| goes_through_array(path)) {
        let (ignored, depth) = (place_of_path(path), keys(path).len());
        let is_moved = |change: &Change| {
            is_in_reordered_element(change)
                && change.keys().count() >= depth
                && place_of(change).starts_with(&ignored)
        };
        if edits.findings.iter().any(|finding| finding.is_change() && is_moved(&finding.change)) {
            notes.push(Note::MovedByIgnoreChanges(path.clone()));
        }
    }
    notes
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
