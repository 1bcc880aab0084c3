//! Pulumi's `detailedDiff`, for the authors of providers.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use setwise_paths::{Path, Segment};

use super::property_path::{joined, steps};
use crate::Diff;

/// What an entry of a detailed diff says of its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    /// Only the new side has it.
    Add,
    /// Only the old side has it.
    Delete,
    /// It differs.
    Update,
}

/// One entry of a detailed diff. `Display` gives its kind: `add`, `delete` or `update`, perhaps with `-replace`.
/// It serializes as in a Pulumi preview: `{"kind": "update", "inputDiff": true}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "Entry")]
pub struct PropertyDiff {
    verb: Verb,
    replaces: bool,
    from_outputs: bool,
}

impl PropertyDiff {
    /// The same entry as one that forces a replacement. Only a provider knows which of its properties do.
    #[must_use]
    pub fn replacing(self) -> Self {
        Self { replaces: true, ..self }
    }

    /// Pulumi's `inputDiff`: whether the old side is the inputs, and not the outputs.
    pub fn is_input_diff(self) -> bool {
        !self.from_outputs
    }

    /// Two entries for one place: something leaves it, and something else arrives.
    fn merge(&mut self, other: Self) {
        self.verb = if self.verb == other.verb { self.verb } else { Verb::Update };
        self.replaces |= other.replaces;
    }
}

impl fmt::Display for PropertyDiff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match self.verb {
            Verb::Add => "add",
            Verb::Delete => "delete",
            Verb::Update => "update",
        };
        write!(f, "{verb}{}", if self.replaces { "-replace" } else { "" })
    }
}

/// The changes by property path, as Pulumi's engine reads them.
///
/// A deletion has the old indexes and an addition the new ones. An update has one index for both sides,
/// so a change in an element whose index differs is a deletion at the old place and an addition at the
/// new one. Entries that meet at one place become an update there.
pub fn detailed_diff(diff: &Diff) -> BTreeMap<String, PropertyDiff> {
    let mut entries: BTreeMap<Vec<String>, PropertyDiff> = BTreeMap::new();
    for change in diff.changes() {
        for (location, verb) in [(change.old_location(), Verb::Delete), (change.new_location(), Verb::Add)] {
            let Some(location) = location else { continue };
            let steps = steps(&location);
            // Whatever happens below the last place that can be named, as inside a document, updates that place.
            let is_exact = !change.is_embedded()
                && steps.len() == location.segments().len()
                && keys(&location) == keys(&change.path());
            let entry = PropertyDiff {
                verb: if is_exact { verb } else { Verb::Update },
                replaces: change.forces_replacement(),
                from_outputs: change.is_from_outputs(),
            };
            entries.entry(steps).and_modify(|known| known.merge(entry)).or_insert(entry);
        }
    }
    let mut outermost: Vec<(Vec<String>, PropertyDiff)> = Vec::new();
    for (steps, entry) in entries {
        match outermost.last_mut() {
            Some((outer_steps, outer)) if steps.starts_with(outer_steps) => {
                outer.merge(PropertyDiff { verb: Verb::Update, ..entry })
            }
            _ => outermost.push((steps, entry)),
        }
    }
    outermost.into_iter().map(|(steps, entry)| (joined(&steps), entry)).collect()
}

fn keys(path: &Path) -> usize {
    path.segments().iter().filter(|segment| matches!(segment, Segment::Key(_))).count()
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    kind: String,
    input_diff: bool,
}

impl From<PropertyDiff> for Entry {
    fn from(entry: PropertyDiff) -> Self {
        Self { kind: entry.to_string(), input_diff: entry.is_input_diff() }
    }
}
