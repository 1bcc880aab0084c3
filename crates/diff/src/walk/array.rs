//! Two arrays: pairs their elements, walks each, and lists the findings by element.

use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use setwise_match::{Both, Pair, Side, rearrange, unmoved};
use setwise_model::{Mark, Tool, Value, ValueRef};
use setwise_paths::Segment;

use super::finding::{Finding, Verdict};
use super::label::Labels;
use super::verify::Next;
use super::walker::Walker;
use super::{context, order, shifted};
use crate::change::{Element, Passed, Step};
use crate::{Alignment, Change, ChangeKind, Position, Reason};

/// With more marked leftovers than this on the other side, an unpaired element is hidden whole.
const MAX_COUNTERPARTS: usize = 32;
/// How many of the elements that a move went past are named.
const MAX_PASSED: usize = 3;

/// What was found in one element.
struct Group {
    element: Arc<Element>,
    rank: Rank,
    /// Where its findings are, counted from the array's first.
    findings: Range<usize>,
}

/// What was found in one array so far.
struct Found<'f, 'a, 'v> {
    alignment: &'f Alignment<'a, 'v>,
    groups: Vec<Group>,
    /// Made when the first element needs a label.
    labels: Option<Labels<'f, 'a, 'v>>,
    /// Where the array's findings start among the walker's.
    start: usize,
    scratch: String,
}

impl<'w> Walker<'w> {
    pub(super) fn array(&mut self, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>, at: &Position<'_>) {
        let mut alignment = Alignment::unpaired(at, old, new);
        if !at.options().is_verifying() || alignment.is_one_block() {
            alignment.pair();
        } else if self.pair_with_plan(&mut alignment) == Next::Nothing {
            return;
        }
        let start = self.outcome.findings.len();
        let mut found =
            Found { alignment: &alignment, groups: Vec::new(), labels: None, start, scratch: String::new() };
        self.paired(&mut found);
        self.unpaired(Side::Old, &mut found);
        self.unpaired(Side::New, &mut found);
        if alignment.is_set() && !alignment.pairs().is_sorted_by_key(|pair| pair.old_index()) {
            self.record_with(Verdict::Aside(Reason::Order), at, |_| Change::without_values(ChangeKind::Move));
        }
        if !found.groups.is_empty() {
            self.list_groups(found);
        }
    }

    fn paired<'f>(&mut self, found: &mut Found<'f, '_, '_>)
    where
        'w: 'f,
    {
        let alignment = found.alignment;
        let stays = if alignment.is_set() { Vec::new() } else { unmoved(alignment.pairs()) };
        let mut staying = Vec::new();
        if stays.contains(&false) {
            staying.extend(
                alignment.pairs().iter().zip(&stays).filter(|(_, stays)| **stays).map(|(pair, _)| pair),
            );
        }
        let is_planned_list = !alignment.is_set() && self.walk.applied_by == Some(Tool::Terraform);
        for (number, pair) in alignment.pairs().iter().enumerate() {
            let at = alignment.position(Some(pair.old_index()), Some(pair.new_index()));
            if stays.get(number) == Some(&false) {
                let verdict =
                    at.ignored_by().map_or(Verdict::Real, |rule| Verdict::Ignored(Arc::clone(rule)));
                self.record_with(verdict, &at, |_| Change::without_values(ChangeKind::Move));
            }
            let (start, new) = (self.outcome.findings.len(), alignment.values(Side::New)[pair.new_index()]);
            self.value(Some(alignment.values(Side::Old)[pair.old_index()]), Some(new), &at);
            if is_planned_list
                && pair.old_index() != pair.new_index()
                && let Some(&predecessor) = alignment.values(Side::Old).get(pair.new_index())
            {
                shifted::judge(&mut self.outcome.findings[start..], new, predecessor, &at);
            }
            let Some(mut element) =
                self.describe(Some(pair.old_index()), Some(pair.new_index()), Some(pair), &at, found)
            else {
                continue;
            };
            if stays.get(number) == Some(&false)
                && !self.is_hidden()
                && let Some(labels) = &mut found.labels
            {
                element.passed = Some(Box::new(passed(pair, &staying, labels)));
            }
            self.group(element, found);
        }
    }

    fn unpaired<'f>(&mut self, side: Side, found: &mut Found<'f, '_, '_>)
    where
        'w: 'f,
    {
        let alignment = found.alignment;
        if alignment.leftovers(side).next().is_none() {
            return;
        }
        self.counterparts = self.counterparts_of(side, alignment);
        for index in alignment.leftovers(side) {
            let (old, new) = if side == Side::Old { (Some(index), None) } else { (None, Some(index)) };
            let value = |index: Option<usize>| index.map(|index| alignment.values(side)[index]);
            let at = alignment.position(old, new);
            let start = self.outcome.findings.len();
            self.value(value(old), value(new), &at);
            for finding in &mut self.outcome.findings[start..] {
                finding.change.drops_elements |= side == Side::Old;
            }
            if let Some(element) = self.describe(old, new, None, &at, found) {
                self.group(element, found);
            }
        }
        self.counterparts.clear();
    }

    /// The leftovers of the other side that have secrets. An edit that was too large to pair must not print
    /// what its other side hides.
    fn counterparts_of(&self, side: Side, alignment: &Alignment<'_, '_>) -> Vec<Value> {
        let (other, secrets) = (side.other(), self.walk.secrets);
        let leftovers = || alignment.leftovers(other).map(|index| alignment.values(other)[index]);
        // An input knows all of its current secrets, so only an old value can be one that it does not know.
        let is_hiding = |value: &ValueRef<'_>| match side {
            Side::Old => secrets.hides_by_shape(*value),
            Side::New => value.contains(Mark::Sensitive),
        };
        let mut counterparts: Vec<_> = leftovers().filter(is_hiding).take(MAX_COUNTERPARTS + 1).collect();
        if counterparts.len() > MAX_COUNTERPARTS {
            return vec![Value::masked()];
        }
        if side == Side::Old {
            counterparts
                .extend(leftovers().filter(|value| secrets.recur_inside(*value)).take(MAX_COUNTERPARTS));
        }
        counterparts.into_iter().map(ValueRef::to_value).collect()
    }

    /// Labels the element just walked, while it is in the cache. `None` if nothing was found in it.
    fn describe<'f>(
        &self,
        old: Option<usize>,
        new: Option<usize>,
        pair: Option<&Pair>,
        at: &Position<'_>,
        found: &mut Found<'f, '_, '_>,
    ) -> Option<Element>
    where
        'w: 'f,
    {
        let findings = &self.outcome.findings[found.start + found.grouped()..];
        if findings.is_empty() {
            return None;
        }
        let labels = found.labels.get_or_insert_with(|| Labels::new(found.alignment, self.walk.secrets));
        let label = if self.is_hidden() { None } else { labels.of(old, new) };
        let mut text = String::new();
        if let Some(label) = &label {
            // Printing into a text that has room already saves growing one.
            found.scratch.clear();
            write!(found.scratch, "{label}").expect("a String takes any text");
            text.clone_from(&found.scratch);
        }
        let pairing = pair.map(|pair| pair.pairing().clone());
        let is_likely = pair.is_some_and(|pair| !pair.is_sure());
        let context = match (pair, &label) {
            (Some(pair), Some(label)) if findings.iter().any(Finding::is_real) => {
                let previous = found.groups.last().and_then(|group| group.element.context.as_ref());
                let indexes = Both { old: pair.old_index(), new: pair.new_index() };
                context::of(found.alignment, indexes, at, label, previous, self.walk.secrets)
            }
            _ => None,
        };
        Some(Element { old, new, label, text, pairing, is_likely, context, passed: None })
    }

    /// Makes a group of the findings of the element just walked.
    fn group(&self, mut element: Element, found: &mut Found<'_, '_, '_>) {
        let rank = Rank::of(&element, found.alignment);
        if found.alignment.is_bare(Side::Old) {
            element.old = None;
        }
        if found.alignment.is_bare(Side::New) {
            element.new = None;
        }
        let findings = found.grouped()..self.outcome.findings.len() - found.start;
        found.groups.push(Group { element: Arc::new(element), rank, findings });
    }

    /// Puts the array's findings in the order of a report, each with the step into its element.
    fn list_groups(&mut self, found: Found<'_, '_, '_>) {
        let grouped = found.grouped();
        let findings = &mut self.outcome.findings[found.start..];
        order::add_hints(found.alignment, &mut findings[..grouped]);
        for group in &found.groups {
            for finding in &mut findings[group.findings.clone()] {
                finding.change.steps.push(Step::Element(Arc::clone(&group.element)));
            }
        }
        if found.groups.len() == 1 && grouped == findings.len() {
            return;
        }
        let mut listed: Vec<_> = found.groups.iter().map(Group::place_in_report).collect();
        listed.sort_unstable();
        // What was found of the array as a whole comes first.
        let of_elements = listed.iter().flat_map(|place| place.first_finding..place.end);
        rearrange(findings, (grouped..findings.len()).chain(of_elements).collect());
    }
}

impl Found<'_, '_, '_> {
    /// How many of the array's findings are in groups.
    fn grouped(&self) -> usize {
        self.groups.last().map_or(0, |group| group.findings.end)
    }
}

impl Group {
    fn place_in_report(&self) -> PlaceInReport<'_> {
        let label = if self.rank == Rank::ByLabel { self.element.text.as_str() } else { "" };
        PlaceInReport { rank: self.rank, label, first_finding: self.findings.start, end: self.findings.end }
    }
}

/// A group's findings, with what they are sorted by.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct PlaceInReport<'g> {
    rank: Rank,
    label: &'g str,
    first_finding: usize,
    end: usize,
}

/// `staying` are in the order of both sides, so those that a move went past are a run of them.
fn passed(moved: &Pair, staying: &[&Pair], labels: &mut Labels<'_, '_, '_>) -> Passed {
    let before_old = staying.partition_point(|pair| pair.old_index() < moved.old_index());
    let before_new = staying.partition_point(|pair| pair.new_index() < moved.new_index());
    let run = &staying[before_old.min(before_new)..before_old.max(before_new)];
    let labels = run
        .iter()
        .take(MAX_PASSED)
        .filter_map(|pair| labels.of_neighbour(pair.old_index(), pair.new_index()))
        .collect();
    Passed { is_earlier: before_new < before_old, count: run.len(), labels }
}

/// Where an element is listed. Shuffling a set changes nothing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    InList { index: Option<usize>, is_in_new: bool },
    ByLabel,
    ByContent(u64),
}

impl Rank {
    fn of(element: &Element, alignment: &Alignment<'_, '_>) -> Self {
        if !alignment.is_set() {
            return Self::InList { index: element.new.or(element.old), is_in_new: element.new.is_some() };
        }
        match (&element.label, element.new) {
            (Some(Segment::Select(_) | Segment::Exact(_)), _) => Self::ByLabel,
            // An only element needs no rank, and a one-item block may hold most of the value.
            _ if alignment.has_one_item() && alignment.pairs().len() == 1 => Self::ByContent(0),
            (_, Some(new)) => Self::ByContent(alignment.content_hash(Side::New, new)),
            (_, None) => Self::ByContent(alignment.content_hash(Side::Old, element.old.unwrap_or_default())),
        }
    }
}
