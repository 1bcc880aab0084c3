//! A resource's changes as lines, with repetition said once.

use setwise_diff::{Change, ChangeKind, Diff, Forecast, ResourceDiff};
use setwise_model::{Action, Schema};

use super::elements::by_element;
use super::item::Item;
use super::line::Line;
use super::mirrors::drop_mirrors;
use super::{blanks, repeats, unknowns};
use crate::report::Report;

pub(super) struct Folded {
    pub(super) lines: Vec<Line>,
    /// How many swaps of one block for another there are, which are two changes in JSON and one here.
    pub(super) swaps: usize,
}

pub(super) fn fold(result: &ResourceDiff, report: &Report) -> Folded {
    let (mut items, swaps) = items_of(&result.diff, result.resource.schema.as_ref(), report);
    let mut foreseen = Vec::new();
    for forecast in &result.forecasts {
        let is_its_unknown = |item: &Item<'_>| {
            item.change.kind() == ChangeKind::Unknown && item.field() == Some(&forecast.field)
        };
        if let Some(index) = items.iter().position(is_its_unknown) {
            foreseen.extend(forecast_lines(items.remove(index), forecast, report));
        }
    }
    let unknowns = unknowns::take(&mut items, result);
    let mut lines = lines_of(items, result.action, report);
    lines.extend(foreseen);
    lines.extend(unknowns);
    Folded { lines, swaps }
}

/// The lines of a diff that stands below another line.
pub(super) fn nested(diff: &Diff, schema: Option<&Schema>, report: &Report) -> Vec<Line> {
    let (items, _) = items_of(diff, schema, report);
    let lines = lines_of(items, Action::Update, report);
    lines.into_iter().map(|line| Line { depth: line.depth + 1, ..line }).collect()
}

/// The items, and how many of them are swaps.
fn items_of<'d>(diff: &'d Diff, schema: Option<&Schema>, report: &Report) -> (Vec<Item<'d>>, usize) {
    let changes = diff.changes().iter().filter(|change| has_a_line(change));
    let items: Vec<_> = changes.map(|change| Item::new(change, &report.controls)).collect();
    let unjoined = items.len();
    let mut items = join_choices(items);
    let swaps = unjoined - items.len();
    if let Some(schema) = schema {
        drop_mirrors(&mut items, schema);
    }
    (items, swaps)
}

fn lines_of(mut items: Vec<Item<'_>>, action: Action, report: &Report) -> Vec<Line> {
    let blanks = blanks::take(&mut items);
    let repeated = repeats::take(&mut items, &report.controls);
    let mut lines = by_element(items, action, report);
    lines.extend(repeated);
    lines.extend(blanks);
    lines
}

/// A field that turns unknown, and below it what its data source's arguments say of its new value.
fn forecast_lines(unknown: Item<'_>, forecast: &Forecast, report: &Report) -> Vec<Line> {
    let mut head = Line { label: forecast.field.clone(), ..unknown.head };
    let probably = if forecast.is_sure { "" } else { "probably " };
    let outcome = if forecast.diff.changes().is_empty() { "no change" } else { "these changes" };
    head.remarks.push(format!("{probably}from {}, whose arguments give {outcome}", forecast.source));
    let mut lines = vec![head];
    lines.extend(nested(&forecast.diff, None, report));
    lines
}

/// A contradiction about a whole resource has a note, and no values.
fn has_a_line(change: &Change) -> bool {
    let has_values = change.old_value().is_some() || change.new_value().is_some();
    has_values || change.moved().is_some() || change.hint().is_some()
}

/// Joins a removed and an added block that are all that changed in their parent.
fn join_choices(items: Vec<Item<'_>>) -> Vec<Item<'_>> {
    let mut joined = Vec::with_capacity(items.len());
    let mut items = items.into_iter().peekable();
    while let Some(first) = items.next() {
        let parent = first.path[..first.path.len().saturating_sub(1)].to_vec();
        let is_sibling =
            |item: &Item<'_>| item.path.split_last().is_some_and(|(_, own_parent)| own_parent == parent);
        let mut siblings = vec![first];
        while let Some(sibling) = items.next_if(is_sibling) {
            siblings.push(sibling);
        }
        if let [first, second] = &siblings[..]
            && let Some(choice) = Item::choice(first, second).or_else(|| Item::choice(second, first))
        {
            joined.push(choice);
        } else {
            joined.extend(siblings);
        }
    }
    joined
}
