//! What the formats for people show: folded, in order, and with every piece of users' text made printable.

mod blanks;
mod elements;
mod entry;
mod fold;
mod indentation;
mod item;
mod line;
mod mirrors;
mod repeats;
mod strings;
mod subject;
mod unknowns;
mod values;

use std::collections::HashMap;

use setwise_diff::{ResourceDiff, ReviewKind};
use setwise_model::Action;

use crate::escape::printable;
use crate::report::{Report, Source};
use crate::sentences::summary_line;
use crate::wording;

pub(crate) use entry::Entry;
use entry::Setting;
pub(crate) use line::{Line, Sign};

/// The heading of the section that has the changes which repeat across sources.
pub(crate) const SHARED: &str = "In several plans";

#[derive(Default)]
pub(crate) struct Section {
    /// Given if there are several sources.
    pub(crate) name: Option<String>,
    pub(crate) summary: Option<String>,
    pub(crate) is_shared: bool,
    pub(crate) status: Option<&'static str>,
    pub(crate) entries: Vec<Entry>,
    pub(crate) drift_heading: String,
    pub(crate) drift: Vec<Entry>,
}

/// A section for each source, after one for what several of them share. `lists_aside` says whether entries get lines for what was set aside.
pub(crate) fn sections(report: &Report, lists_aside: bool) -> Vec<Section> {
    let mut sections: Vec<_> =
        report.sources.iter().map(|source| section(source, report, lists_aside)).collect();
    if sections.len() > 1 {
        let entries = take_shared(&mut sections);
        if !entries.is_empty() {
            sections.insert(0, Section { is_shared: true, entries, ..Section::default() });
        }
    }
    sections
}

/// How many lines stand for a removal and an addition together.
pub(crate) fn swaps(sections: &[Section]) -> usize {
    sections.iter().map(|section| swaps_in(&section.entries)).sum()
}

fn swaps_in(entries: &[Entry]) -> usize {
    entries.iter().map(|entry| entry.swaps * entry.addresses.len()).sum()
}

fn section(source: &Source, report: &Report, lists_aside: bool) -> Section {
    let review = &source.review;
    let forecasts = review.resources.iter().flat_map(|result| &result.forecasts);
    let compared_reads =
        forecasts.filter(|forecast| forecast.is_sure).map(|forecast| forecast.source.as_str()).collect();
    let setting = Setting { report, review, lists_aside, compared_reads };
    let entry = |result| Entry::new(result, &setting);
    let listed = review.resources.iter().filter(|result| {
        is_worth_a_line(result, review.kind) || lists_aside && !result.diff.set_aside().is_empty()
    });
    let entries = merge(listed.map(entry));
    let name = report.name_of(source);
    Section {
        name: name.map(|name| printable(name).into_owned()),
        summary: name.map(|_| summary_line(source, swaps_in(&entries), report)),
        is_shared: false,
        status: wording::status(review),
        entries,
        drift_heading: format!("Changed outside {}", wording::tool(review)),
        drift: merge(review.drift.iter().filter(|result| report.shown_drift.shows(result)).map(entry)),
    }
}

/// Between two states, a resource that differs only in noise is not worth a line.
fn is_worth_a_line(result: &ResourceDiff, kind: ReviewKind) -> bool {
    let is_event = result.previous_address.is_some() || result.imported || !result.notes.is_empty();
    let is_noise = result.action == Action::NoOp || result.is_noise_only() && kind == ReviewKind::Refresh;
    result.is_real() || is_event || !is_noise
}

/// Shows the same change in many resources once.
fn merge(entries: impl Iterator<Item = Entry>) -> Vec<Entry> {
    let mut merged: Vec<Entry> = Vec::new();
    let mut places: HashMap<Entry, usize> = HashMap::new();
    for mut entry in entries {
        let mut addresses = std::mem::take(&mut entry.addresses);
        let mut plans = std::mem::take(&mut entry.plans);
        let mut place = merged.len();
        if entry.may_merge() {
            place = *places.entry(entry.clone()).or_insert(place);
        }
        if place == merged.len() {
            merged.push(entry);
        }
        merged[place].addresses.append(&mut addresses);
        merged[place].plans.append(&mut plans);
    }
    merged
}

/// Takes the entries that more than one section has out of their sections, and merges them.
fn take_shared(sections: &mut [Section]) -> Vec<Entry> {
    let change_of = |entry: &Entry| Entry { addresses: Vec::new(), ..entry.clone() };
    let mut occurrences: HashMap<Entry, usize> = HashMap::new();
    for entry in sections.iter().flat_map(|section| &section.entries).filter(|entry| entry.may_merge()) {
        *occurrences.entry(change_of(entry)).or_default() += 1;
    }
    let is_shared = |entry: &mut Entry| occurrences.get(&change_of(entry)).is_some_and(|&number| number > 1);
    let mut shared = Vec::new();
    for section in sections {
        for entry in section.entries.extract_if(.., is_shared) {
            let plans = vec![section.name.clone().unwrap_or_default(); entry.addresses.len()];
            shared.push(Entry { plans, ..entry });
        }
    }
    merge(shared.into_iter())
}
