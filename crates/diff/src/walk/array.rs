//! Two arrays: pairs their elements, walks each, and lists the findings by element.

use std::sync::Arc;

use setwise_model::{Mark, Value, ValueRef};
use setwise_paths::Segment;

use super::finding::{Finding, Verdict};
use super::label::Labels;
use super::verify::Next;
use super::walker::Walker;
use super::{context, order};
use crate::change::{Element, Passed, Step};
use crate::pairing::{Pair, unmoved};
use crate::side::{Both, Side};
use crate::{Alignment, Change, ChangeKind, Position, Reason};

/// With more marked leftovers than this on the other side, an unpaired element is hidden whole.
const MAX_COUNTERPARTS: usize = 32;
/// How many of the elements that a move went past are named.
const MAX_PASSED: usize = 3;

/// What was found in one element.
struct Group {
    element: Element,
    findings: Vec<Finding>,
}

/// What was found in one array so far.
struct Found<'f, 'a, 'v> {
    alignment: &'f Alignment<'a, 'v>,
    groups: Vec<Group>,
    /// Made when the first element needs a label.
    labels: Option<Labels<'f, 'a, 'v>>,
    /// Where the array's findings start among the walker's.
    start: usize,
}

impl<'w> Walker<'w> {
    pub(super) fn array(&mut self, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>, at: &Position<'_>) {
        let mut alignment = Alignment::unpaired(at, old, new);
        if !at.options.is_verifying() || alignment.is_one_block() {
            alignment.pair();
        } else if self.pair_with_plan(&mut alignment) == Next::Nothing {
            return;
        }
        let start = self.outcome.findings.len();
        let mut found = Found { alignment: &alignment, groups: Vec::new(), labels: None, start };
        self.paired(&mut found);
        self.unpaired(Side::Old, &mut found);
        self.unpaired(Side::New, &mut found);
        if alignment.is_set && !alignment.pairs.is_sorted_by_key(|pair| pair.old) {
            self.record_with(Verdict::Aside(Reason::Order), at, |_| Change::without_values(ChangeKind::Move));
        }
        if !found.groups.is_empty() {
            self.list_groups(&alignment, found.groups);
        }
    }

    fn paired<'f>(&mut self, found: &mut Found<'f, '_, '_>)
    where
        'w: 'f,
    {
        let alignment = found.alignment;
        let stays = if alignment.is_set { Vec::new() } else { unmoved(&alignment.pairs) };
        let mut staying = Vec::new();
        if stays.contains(&false) {
            staying.extend(
                alignment.pairs.iter().zip(&stays).filter(|(_, stays)| **stays).map(|(pair, _)| pair),
            );
        }
        for (number, pair) in alignment.pairs.iter().enumerate() {
            let groups = found.groups.len();
            let at = alignment.position(Some(pair.old), Some(pair.new));
            if stays.get(number) == Some(&false) {
                let verdict =
                    at.ignored_by().map_or(Verdict::Real, |rule| Verdict::Ignored(Arc::clone(rule)));
                self.record_with(verdict, &at, |_| Change::without_values(ChangeKind::Move));
            }
            self.value(Some(alignment.old.values[pair.old]), Some(alignment.new.values[pair.new]), &at);
            self.group(Some(pair.old), Some(pair.new), Some(pair), found);
            if stays.get(number) == Some(&false)
                && !self.is_hidden()
                && let (Some(group), Some(labels)) = (found.groups.get_mut(groups), &mut found.labels)
            {
                group.element.passed = Some(passed(pair, &staying, labels));
            }
        }
    }

    fn unpaired<'f>(&mut self, side: Side, found: &mut Found<'f, '_, '_>)
    where
        'w: 'f,
    {
        let alignment = found.alignment;
        let own = alignment.side(side);
        if own.unpaired().next().is_none() {
            return;
        }
        self.counterparts = self.counterparts_of(side, alignment);
        for index in own.unpaired() {
            let (old, new) = if side == Side::Old { (Some(index), None) } else { (None, Some(index)) };
            let value = |index: Option<usize>| index.map(|index| own.values[index]);
            self.value(value(old), value(new), &alignment.position(old, new));
            self.group(old, new, None, found);
        }
        self.counterparts.clear();
    }

    /// The leftovers of the other side that have secrets. An edit that was too large to pair must not print
    /// what its other side hides.
    fn counterparts_of(&self, side: Side, alignment: &Alignment<'_, '_>) -> Vec<Value> {
        let (other, secrets) = (alignment.side(side.other()), self.walk.secrets);
        let leftovers = || other.unpaired().map(|index| other.values[index]);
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

    /// Moves the findings of the element just walked into a group, and labels it while it is in the cache.
    fn group<'f>(
        &mut self,
        old: Option<usize>,
        new: Option<usize>,
        pair: Option<&Pair>,
        found: &mut Found<'f, '_, '_>,
    ) where
        'w: 'f,
    {
        if self.outcome.findings.len() == found.start {
            return;
        }
        let labels = found.labels.get_or_insert_with(|| Labels::new(found.alignment, self.walk.secrets));
        let label = if self.is_hidden() { None } else { labels.of(old, new) };
        let text = label.as_ref().map(ToString::to_string).unwrap_or_default();
        let pairing = pair.map(|pair| pair.by.clone());
        let is_likely = pair.is_some_and(|pair| !pair.is_sure());
        let has_change = self.outcome.findings[found.start..].iter().any(Finding::is_real);
        let context = match (pair, &label) {
            (Some(pair), Some(label)) if has_change => {
                context::of(found.alignment, Both { old: pair.old, new: pair.new }, label, self.walk.secrets)
            }
            _ => None,
        };
        let element = Element { old, new, label, text, pairing, is_likely, context, passed: None };
        found.groups.push(Group { element, findings: self.outcome.findings.drain(found.start..).collect() });
    }

    /// Puts the findings back, each with the step into its element.
    fn list_groups(&mut self, alignment: &Alignment<'_, '_>, mut groups: Vec<Group>) {
        let findings: Vec<_> = groups.iter_mut().flat_map(|group| &mut group.findings).collect();
        self.outcome.findings.reserve(findings.len());
        order::add_hints(alignment, findings);
        if alignment.is_set {
            groups.sort_by_cached_key(|group| Rank::of(&group.element, alignment));
        } else {
            groups.sort_by_key(|Group { element, .. }| (element.new.or(element.old), element.new.is_some()));
        }
        for Group { mut element, mut findings } in groups {
            if alignment.old.is_bare {
                element.old = None;
            }
            if alignment.new.is_bare {
                element.new = None;
            }
            let start = self.outcome.findings.len();
            self.outcome.findings.append(&mut findings);
            self.unwind(start, || Step::Element(Arc::new(element)));
        }
    }
}

/// `staying` are in the order of both sides, so those that a move went past are a run of them.
fn passed(moved: &Pair, staying: &[&Pair], labels: &mut Labels<'_, '_, '_>) -> Passed {
    let before_old = staying.partition_point(|pair| pair.old < moved.old);
    let before_new = staying.partition_point(|pair| pair.new < moved.new);
    let run = &staying[before_old.min(before_new)..before_old.max(before_new)];
    let labels =
        run.iter().take(MAX_PASSED).filter_map(|pair| labels.of_neighbour(pair.old, pair.new)).collect();
    Passed { is_earlier: before_new < before_old, count: run.len(), labels }
}

/// Where an element of a set is listed. Shuffling the set changes nothing.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    ByLabel(String),
    ByContent(u64),
}

impl Rank {
    fn of(element: &Element, alignment: &Alignment<'_, '_>) -> Self {
        match (&element.label, element.new) {
            (Some(Segment::Select(_) | Segment::Exact(_)), _) => Self::ByLabel(element.text.clone()),
            (_, Some(new)) => Self::ByContent(alignment.content_hash(Side::New, new)),
            (_, None) => Self::ByContent(alignment.content_hash(Side::Old, element.old.unwrap_or_default())),
        }
    }
}
