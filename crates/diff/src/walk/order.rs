//! Hints on what the changes in an array mean for its order.

use std::sync::Arc;

use foldhash::HashMap;
use setwise_match::Both;
use setwise_match::names::is_positional;
use setwise_model::ValueRef;

use super::finding::Finding;
use crate::change::Step;
use crate::{Alignment, Change, ChangeKind, Hint};

/// `findings` are those of the array's elements, with paths from each element inward.
pub(super) fn add_hints(alignment: &Alignment<'_, '_>, findings: &mut [Finding]) {
    let may_be_set = !alignment.is_set() && !alignment.is_known_list();
    let is_only_reordered =
        may_be_set && findings.iter().all(|finding| !finding.is_real() || is_move(&finding.change));
    let mut by_field: HashMap<Arc<str>, Option<Hint>> = HashMap::default();
    for Finding { change, .. } in findings {
        if is_only_reordered && is_move(change) {
            change.hint = Some(Hint::OnlyOrder);
        } else if let [Step::Key(field)] = change.steps.as_slice()
            && change.kind == ChangeKind::Update
            && is_positional(field)
        {
            let hint = by_field.entry(Arc::clone(field)).or_insert_with(|| order_by(alignment, field));
            change.hint = hint.or(change.hint);
        }
    }
}

/// Whether the element itself moved, and not something inside it.
fn is_move(change: &Change) -> bool {
    change.kind == ChangeKind::Move && change.steps.is_empty()
}

/// Whether the paired elements sort the same by their old and their new `field`.
fn order_by(alignment: &Alignment<'_, '_>, field: &str) -> Option<Hint> {
    let rank = |element: &ValueRef<'_>| element.get(field)?.as_number()?.as_i64();
    // Reading each side in the order of its file is far kinder to the cache than following the pairs.
    let all = Both::from_fn(|side| alignment.values(side).iter().map(rank).collect::<Vec<_>>());
    let mut ranks = Vec::with_capacity(alignment.pairs().len());
    for pair in alignment.pairs() {
        ranks.push(Both { old: all.old[pair.old_index()]?, new: all.new[pair.new_index()]? });
    }
    ranks.sort_unstable_by_key(|rank| (rank.old, rank.new));
    let is_kept = ranks.windows(2).all(|two| two[0].old.cmp(&two[1].old) == two[0].new.cmp(&two[1].new));
    Some(if is_kept { Hint::OrderKept } else { Hint::OrderChanged })
}
