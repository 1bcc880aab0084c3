//! What the formats for people show: folded, in order, and with every piece of users' text made printable.

mod entry;
mod fold;
mod item;
mod line;
mod repeats;
mod strings;
mod values;

use std::collections::HashMap;

use setwise_diff::{ResourceDiff, ReviewKind};
use setwise_model::Action;

use crate::escape::printable;
use crate::report::{Report, Source, is_shown_drift};
use crate::wording;

pub(crate) use entry::Entry;
pub(crate) use line::{Line, Sign};

pub(crate) struct Section {
    /// Given if there are several.
    pub(crate) name: Option<String>,
    pub(crate) status: Option<&'static str>,
    pub(crate) entries: Vec<Entry>,
    pub(crate) drift_heading: String,
    pub(crate) drift: Vec<Entry>,
}

/// A section for each source. `lists_aside` says whether entries get lines for what was set aside.
pub(crate) fn sections(report: &Report, lists_aside: bool) -> Vec<Section> {
    report.sources.iter().map(|source| section(source, report, lists_aside)).collect()
}

/// How many lines stand for a removal and an addition together.
pub(crate) fn swaps(sections: &[Section]) -> usize {
    let entries = sections.iter().flat_map(|section| &section.entries);
    entries.map(|entry| entry.swaps * entry.addresses.len()).sum()
}

fn section(source: &Source, report: &Report, lists_aside: bool) -> Section {
    let review = &source.review;
    let entry = |result| Entry::new(result, review.kind, report, lists_aside);
    let listed = review.resources.iter().filter(|result| {
        is_worth_a_line(result, review.kind) || lists_aside && !result.diff.set_aside().is_empty()
    });
    Section {
        name: report.name_of(source).map(|name| printable(name).into_owned()),
        status: wording::status(review),
        entries: merge(listed.map(entry)),
        drift_heading: format!("Changed outside {}", wording::tool(review)),
        drift: merge(review.drift.iter().filter(|result| is_shown_drift(result)).map(entry)),
    }
}

/// Between two states, a resource that differs only in noise is not worth a line.
fn is_worth_a_line(result: &ResourceDiff, kind: ReviewKind) -> bool {
    let is_event = result.previous_address.is_some() || result.imported || !result.notes.is_empty();
    let is_noise = result.action == Action::NoOp || result.is_noise_only() && kind == ReviewKind::Refresh;
    result.is_real() || is_event || !is_noise
}

/// Shows the same change in many resources once. Each deletion keeps a line of its own.
fn merge(entries: impl Iterator<Item = Entry>) -> Vec<Entry> {
    let mut merged: Vec<Entry> = Vec::new();
    let mut places: HashMap<Entry, usize> = HashMap::new();
    for mut entry in entries {
        let mut addresses = std::mem::take(&mut entry.addresses);
        let mut place = merged.len();
        if !entry.lines.is_empty() {
            place = *places.entry(entry.clone()).or_insert(place);
        }
        if place == merged.len() {
            merged.push(entry);
        }
        merged[place].addresses.append(&mut addresses);
    }
    merged
}
