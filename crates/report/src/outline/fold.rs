//! A resource's changes as lines, with repetition said once.

use std::collections::{HashMap, HashSet};

use setwise_diff::{Change, ChangeKind, ResourceDiff};
use setwise_model::{Action, Schema};
use setwise_paths::Segment;

use super::item::{Item, LIKELY, text_of};
use super::line::{Line, Sign, WIDTH};
use super::repeats;
use super::values::pack;
use crate::report::Report;

pub(super) struct Folded {
    pub(super) lines: Vec<Line>,
    /// How many swaps of one block for another there are, which are two changes in JSON and one here.
    pub(super) swaps: usize,
}

pub(super) fn fold(result: &ResourceDiff, report: &Report) -> Folded {
    let changes = result.diff.changes().iter().filter(|change| has_a_line(change));
    let items: Vec<_> = changes.map(|change| Item::new(change, &report.controls)).collect();
    let unjoined = items.len();
    let mut items = join_choices(items);
    let swaps = unjoined - items.len();
    if let Some(schema) = &result.resource.schema {
        drop_mirrors(&mut items, schema);
    }

    // In a new object, all that the provider computes is unknown, and a list of the paths says enough.
    let mut unknowns = Vec::new();
    if matches!(result.action, Action::Create | Action::Replace) {
        let follows = |item: &mut Item<'_>| {
            item.change.kind() == ChangeKind::Unknown && !item.change.forces_replacement()
        };
        unknowns.extend(items.extract_if(.., follows).map(|item| text_of(&item.path)));
    }
    let repeated = repeats::take(&mut items, &report.controls);
    let mut lines = by_element(items, result.action, report.explain);
    lines.extend(repeated);
    let sign = if result.action == Action::Create { Sign::Add } else { Sign::Change };
    for paths in pack(unknowns) {
        lines.push(Line { new: Some(paths), ..Line::new(0, sign, "known after apply") });
    }
    Folded { lines, swaps }
}

/// A contradiction about a whole resource has a note, and no values.
fn has_a_line(change: &Change) -> bool {
    change.old_value().is_some() || change.new_value().is_some() || change.moved().is_some()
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

/// A change inside a top-level field, as it is shown.
#[derive(PartialEq, Eq, Hash)]
struct Appearance {
    field: String,
    path: String,
    head: Line,
    body: Vec<Line>,
}

impl Appearance {
    /// How the item would look if it lay in `field`.
    fn of(item: &Item<'_>, field: &str) -> Self {
        Self {
            field: field.to_owned(),
            path: text_of(&item.path[1..]),
            head: item.head.clone(),
            body: item.body.clone(),
        }
    }
}

/// Leaves out the changes in `tags_all` that only repeat those in `tags`.
fn drop_mirrors(items: &mut Vec<Item<'_>>, schema: &Schema) {
    let source_of = |item: &Item<'_>| schema.view().field(item.field()?)?.source();
    let sources: HashSet<_> = items.iter().filter_map(source_of).collect();
    let original = |item: &Item<'_>| Some(Appearance::of(item, sources.get(item.field()?)?));
    let originals: HashSet<_> = items.iter().filter_map(original).collect();

    let mut mirrored_in = HashMap::new();
    items.retain(|item| {
        let (Some(field), Some(source)) = (item.field(), source_of(item)) else { return true };
        let appearance = Appearance::of(item, source);
        if !originals.contains(&appearance) {
            return true;
        }
        mirrored_in.insert(appearance, field.to_owned());
        false
    });
    for item in items {
        if let Some(mirror) = original(item).and_then(|appearance| mirrored_in.get(&appearance)) {
            item.head.remarks.push(format!("also in {mirror}"));
        }
    }
}

/// Puts the changes inside one element under its name.
fn by_element(items: Vec<Item<'_>>, action: Action, explains: bool) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    let mut current_element = Vec::new();
    for item in items {
        let length = item.element_length();
        let Item { change, mut path, mut head, body } = item;
        let is_scalar =
            head.sign != Sign::Change && head.old.iter().chain(&head.new).any(|text| !text.starts_with('{'));
        if action == Action::Create && is_scalar && matches!(path.last(), Some(Segment::Index(_))) {
            path.pop();
        }
        let mut heading = Line::new(0, Sign::None, text_of(&path[..length]));
        // A doubt about the outermost element is said once, beside its name.
        if length > 0 && change.likely_element().is_some_and(|element| element.segments().len() <= length) {
            head.remarks.retain(|remark| remark != LIKELY);
            heading.remarks.push(LIKELY.to_owned());
        }
        if explains {
            explain_pairings(change, length, &mut heading, &mut head);
        }
        if length > 0 && current_element != path[..length] {
            lines.push(heading);
        }
        current_element = path[..length].to_vec();

        head.depth = usize::from(length > 0);
        head.label = text_of(&path[length..]);
        if head.label.is_empty() && !body.is_empty() {
            head.label = "value".to_owned();
        }
        let is_member = is_scalar && path.len() < change.path().segments().len();
        if is_member && lines.last_mut().is_some_and(|last| join(last, &head)) {
            continue;
        }
        let depth = head.depth;
        lines.push(head);
        lines.extend(body.into_iter().map(|line| Line { depth: line.depth + depth, ..line }));
    }
    lines
}

/// Says why the outermost element, whose path has `length` segments, was paired, and why those inside it were.
fn explain_pairings(change: &Change, length: usize, heading: &mut Line, head: &mut Line) {
    let doubted_from = change.likely_element().map_or(usize::MAX, |element| element.segments().len());
    for (element, by) in change.pairings() {
        let paired = if element.segments().len() < doubted_from { "surely paired" } else { "paired" };
        match element.segments().get(length..) {
            Some([]) => heading.remarks.push(format!("{paired} by {by}")),
            Some(inner) => head.remarks.push(format!("{} {paired} by {by}", text_of(inner))),
            None => {}
        }
    }
}

/// Adds a scalar member to the line of the one before it, and returns whether there was room.
fn join(line: &mut Line, next: &Line) -> bool {
    let is_alike = line.depth == next.depth
        && line.sign == next.sign
        && line.label == next.label
        && line.remarks == next.remarks;
    let (Some(text), Some(more)) =
        (line.old.as_mut().or(line.new.as_mut()), next.old.as_ref().or(next.new.as_ref()))
    else {
        return false;
    };
    let fits = is_alike && text.len() + more.len() + next.label.len() < WIDTH;
    if fits {
        text.extend([", ", more]);
    }
    fits
}
