use std::sync::Arc;

use setwise_model::{Mark, ValueRef};
use setwise_paths::Segment;

use super::label::Labels;
use super::{Finding, Verdict, Walker};
use crate::change::{Element, Step};
use crate::pairing::{is_positional, unmoved};
use crate::secrets::sealed;
use crate::side::Side;
use crate::{Alignment, Change, ChangeKind, Hint, Pairing, Position, Reason};

/// With more marked leftovers than this on the other side, an unpaired element is hidden whole.
const MAX_COUNTERPARTS: usize = 32;

/// What was found in one element.
struct Group {
    old: Option<usize>,
    new: Option<usize>,
    pairing: Option<Pairing>,
    label: Option<Segment>,
    text: String,
    findings: Vec<Finding>,
}

/// What was found in one array so far.
struct Found<'f, 'a, 'v> {
    alignment: &'f Alignment<'a, 'v>,
    groups: Vec<Group>,
    labels: Option<Labels<'f, 'a, 'v>>,
    /// Where the array's findings start among the walker's.
    start: usize,
}

impl<'w> Walker<'w> {
    pub(super) fn array(&mut self, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>, at: &Position<'_>) {
        let mut alignment = Alignment::unpaired(at, old, new);
        if !at.options.is_verifying() || alignment.is_one_block() {
            alignment.pair();
        } else if !self.pair_with_plan(&mut alignment) {
            return;
        }
        let mut found = Found {
            groups: Vec::new(),
            labels: None,
            alignment: &alignment,
            start: self.outcome.findings.len(),
        };
        self.paired(&mut found);
        self.unpaired(Side::Old, &mut found);
        self.unpaired(Side::New, &mut found);
        let mut groups = found.groups;
        if alignment.is_set && !alignment.pairs.is_sorted_by_key(|pair| pair.old) {
            let reordered =
                Change { has_old: true, has_new: true, ..Change::between(ChangeKind::Move, None, None) };
            self.record_with(Verdict::Aside(Reason::Order), at, |_| reordered);
        }
        if !groups.is_empty() {
            add_hints(&alignment, &mut groups);
            self.report(&alignment, groups);
        }
    }

    /// Pairs for verify. Returns false if this is a probe, which then has its answer.
    fn pair_with_plan(&mut self, alignment: &mut Alignment<'_, '_>) -> bool {
        // Outputs may come back in any order, and with no schema there is no telling whether that matters.
        alignment.is_set |= alignment.at.options.is_inputs_to_outputs() && alignment.at.schema.is_none();
        let fits = |alignment: &Alignment<'_, '_>, old: usize, new: usize| {
            self.fits(
                alignment.old.values[old],
                alignment.new.values[new],
                &alignment.position(Some(old), Some(new)),
            )
        };
        let length = alignment.old.values.len();
        if alignment.is_set {
            let surplus = alignment.pair_compatible(fits);
            if self.is_probe {
                self.has_failed = leftovers(alignment).any(|at| at.ignored_by().is_none());
                return false;
            }
            alignment.pair_nearest(&surplus);
        } else if length == alignment.new.values.len()
            && (0..length).all(|index| fits(alignment, index, index))
        {
            (0..length).for_each(|index| _ = alignment.link(index, index, Pairing::Position));
            return !self.is_probe;
        } else if self.is_probe && !leftovers(alignment).any(|at| at.ignored_by().is_some()) {
            self.has_failed = true;
            return false;
        } else {
            alignment.pair();
        }
        true
    }

    fn paired<'f>(&mut self, found: &mut Found<'f, '_, '_>)
    where
        'w: 'f,
    {
        let alignment = found.alignment;
        let kept = if alignment.is_set { Vec::new() } else { unmoved(&alignment.pairs) };
        for (number, pair) in alignment.pairs.iter().enumerate() {
            let (old, new) = (Some(pair.old), Some(pair.new));
            let at = alignment.position(old, new);
            if kept.get(number) == Some(&false) && !(self.is_probe && at.ignored_by().is_some()) {
                let verdict =
                    at.ignored_by().map_or(Verdict::Real, |rule| Verdict::Ignored(Arc::clone(rule)));
                let moved =
                    Change { has_old: true, has_new: true, ..Change::between(ChangeKind::Move, None, None) };
                self.record_with(verdict, &at, |_| moved);
            }
            self.value(Some(alignment.old.values[pair.old]), Some(alignment.new.values[pair.new]), &at);
            self.take(old, new, Some(&pair.by), found);
        }
    }

    fn unpaired<'f>(&mut self, side: Side, found: &mut Found<'f, '_, '_>)
    where
        'w: 'f,
    {
        let (alignment, own) = (found.alignment, found.alignment.side(side));
        let other = alignment.side(side.other());
        if own.unpaired().next().is_none() {
            return;
        }
        // An edit that was too large to pair must not print what its other side marks.
        let secrets = self.walk.secrets;
        let is_counterpart = |value: &ValueRef<'_>| {
            value.contains(Mark::Sensitive) || side == Side::Old && secrets.is_counterpart(*value)
        };
        let leftovers = other.unpaired().map(|index| other.values[index]).filter(is_counterpart);
        self.counterparts = leftovers.take(MAX_COUNTERPARTS + 1).map(ValueRef::to_value).collect();
        if self.counterparts.len() > MAX_COUNTERPARTS {
            self.counterparts = vec![sealed()];
        }
        for index in own.unpaired() {
            let (old, new) = if side == Side::Old { (Some(index), None) } else { (None, Some(index)) };
            let value = |index: Option<usize>| index.map(|index| own.values[index]);
            self.value(value(old), value(new), &alignment.position(old, new));
            self.take(old, new, None, found);
        }
        self.counterparts.clear();
    }

    /// Moves the findings of the element just walked into a group, and labels it while it is in the cache.
    fn take<'f>(
        &mut self,
        old: Option<usize>,
        new: Option<usize>,
        by: Option<&Pairing>,
        found: &mut Found<'f, '_, '_>,
    ) where
        'w: 'f,
    {
        if self.outcome.findings.len() > found.start {
            let labels = found.labels.get_or_insert_with(|| Labels::new(found.alignment, self.walk.secrets));
            let label = (!self.is_hidden).then(|| labels.of(old, new)).flatten();
            let findings = self.outcome.findings.drain(found.start..).collect();
            let text = label.as_ref().map(ToString::to_string).unwrap_or_default();
            found.groups.push(Group { old, new, pairing: by.cloned(), label, text, findings });
        }
    }

    /// Lists a set's elements by label, so that shuffling it changes nothing.
    fn report(&mut self, alignment: &Alignment<'_, '_>, mut groups: Vec<Group>) {
        self.outcome.findings.reserve(groups.iter().map(|group| group.findings.len()).sum());
        if alignment.is_set {
            groups.sort_by_cached_key(|group| match (&group.label, group.old, group.new) {
                (Some(Segment::Select(_) | Segment::Exact(_)), ..) => (0, group.text.clone()),
                (_, _, Some(new)) => (alignment.content_hash(Side::New, new) | 1, String::new()),
                (_, old, None) => {
                    (old.map_or(0, |old| alignment.content_hash(Side::Old, old)) | 1, String::new())
                }
            });
        } else {
            groups.sort_by_key(|group| (group.new.or(group.old), group.new.is_some()));
        }
        for Group { old, new, pairing, label, text, mut findings } in groups {
            let (old, new) = (old.filter(|_| !alignment.old.is_bare), new.filter(|_| !alignment.new.is_bare));
            let start = self.outcome.findings.len();
            self.outcome.findings.append(&mut findings);
            self.unwind(start, || Step::Element(Arc::new(Element { old, new, label, text, pairing })));
        }
    }
}

/// The positions of the elements that have no partner.
fn leftovers<'a>(alignment: &Alignment<'a, '_>) -> impl Iterator<Item = Position<'a>> {
    let removed = alignment.old.unpaired().map(|index| alignment.position(Some(index), None));
    removed.chain(alignment.new.unpaired().map(|index| alignment.position(None, Some(index))))
}

fn add_hints(alignment: &Alignment<'_, '_>, groups: &mut [Group]) {
    let real =
        || groups.iter().flat_map(|group| &group.findings).filter(|finding| finding.verdict == Verdict::Real);
    let is_move = |change: &Change| change.kind == ChangeKind::Move && change.steps.is_empty();
    let only_order = !alignment.is_known_list() && real().all(|finding| is_move(&finding.change));
    let mut orders: Vec<(Arc<str>, Option<Hint>)> = Vec::new();
    for Finding { change, .. } in groups.iter_mut().flat_map(|group| &mut group.findings) {
        match change.steps.as_slice() {
            [] if only_order && is_move(change) && !alignment.is_set => change.hint = Some(Hint::OnlyOrder),
            [Step::Key(field)] if change.kind == ChangeKind::Update && is_positional(field) => {
                if orders.iter().all(|known| known.0 != *field) {
                    orders.push((Arc::clone(field), order_by(alignment, field)));
                }
                change.hint =
                    orders.iter().find(|known| known.0 == *field).and_then(|known| known.1).or(change.hint);
            }
            _ => {}
        }
    }
}

/// Whether the paired elements sort the same by their old and their new `field`.
fn order_by(alignment: &Alignment<'_, '_>, field: &str) -> Option<Hint> {
    let rank = |element: &ValueRef<'_>| element.get(field)?.as_number()?.as_i64();
    let [old, new] =
        [&alignment.old, &alignment.new].map(|side| side.values.iter().map(rank).collect::<Vec<_>>());
    let ranks = alignment.pairs.iter().map(|pair| old[pair.old].zip(new[pair.new]));
    let mut ranks = ranks.collect::<Option<Vec<_>>>()?;
    ranks.sort_unstable();
    let is_kept = ranks.windows(2).all(|two| two[0].0.cmp(&two[1].0) == two[0].1.cmp(&two[1].1));
    Some(if is_kept { Hint::OrderKept } else { Hint::OrderChanged })
}
