//! What order adds in a list: which elements moved, and which face each other between those that did not.

use super::{Alignment, Pair, Pairing};
use crate::equivalence::is_container;

/// For each pair, whether it is in a largest group that kept its order. The pairs are in new order.
///
/// Of two such groups, the one with more elements at their old index wins: nobody calls those moved.
pub(crate) fn unmoved(pairs: &[Pair]) -> Vec<bool> {
    if pairs.is_sorted_by_key(|pair| pair.old) {
        return vec![true; pairs.len()];
    }
    // A Fenwick tree over old indexes, of the best rising run that ends below each: length, stayers, last pair.
    let mut best = vec![(0, 0, None); pairs.iter().map(|pair| pair.old + 2).max().unwrap_or(0)];
    let (mut previous, mut longest) = (Vec::new(), (0, 0, None));
    for (number, pair) in pairs.iter().enumerate() {
        let below = std::iter::successors(Some(pair.old), |&at| (at > 0).then(|| at & (at - 1)));
        let (length, stayers, last) = below.map(|at| best[at]).max().unwrap_or_default();
        let run = (length + 1, stayers + usize::from(pair.old == pair.new), Some(number));
        previous.push(last);
        longest = longest.max(run);
        let mut at = pair.old + 1;
        while let Some(known) = best.get_mut(at) {
            *known = run.max(*known);
            at += at & at.wrapping_neg();
        }
    }
    let mut kept = vec![false; pairs.len()];
    std::iter::successors(longest.2, |&number| previous[number]).for_each(|number| kept[number] = true);
    kept
}

impl Alignment<'_, '_> {
    /// The last stage: a scalar that takes the place of another is an edit of it.
    pub(super) fn pair_in_gaps(&mut self) {
        // An element that is ignored whole has nothing to be known by but its place.
        let is_covered = |old, new| {
            [(Some(old), None), (None, Some(new))]
                .iter()
                .all(|alone| self.position(alone.0, alone.1).ignored_by().is_some())
        };
        let covered: Vec<_> = match self.at.has_rules() {
            true => self.facing_in_gaps(true).filter(|&(old, new)| is_covered(old, new)).collect(),
            false => Vec::new(),
        };
        covered.into_iter().for_each(|(old, new)| _ = self.link(old, new, Pairing::Position));

        let is_scalar = |old: usize, new: usize| {
            !is_container(self.old.values[old]) || !is_container(self.new.values[new])
        };
        let scalars: Vec<_> = self.facing_in_gaps(false).filter(|&(old, new)| is_scalar(old, new)).collect();
        scalars.into_iter().for_each(|(old, new)| _ = self.link(old, new, Pairing::Position));
    }

    /// Unpaired elements that stand between the same two unmoved neighbours, first with first.
    /// Unless `uneven`, only where both sides have as many there.
    pub(super) fn facing_in_gaps(&self, uneven: bool) -> impl Iterator<Item = (usize, usize)> + use<> {
        let mut pairs = self.pairs.clone();
        pairs.sort_unstable_by_key(|pair| pair.new);
        let anchors =
            pairs.iter().zip(unmoved(&pairs)).filter(|pair| pair.1).map(|(pair, _)| (pair.old, pair.new));
        let (mut facing, mut start) = (Vec::new(), (0, 0));
        for end in anchors.chain([(self.old.values.len(), self.new.values.len())]) {
            let old = (start.0..end.0).filter(|&index| !self.old.is_paired[index]);
            let new = (start.1..end.1).filter(|&index| !self.new.is_paired[index]);
            if uneven || old.clone().count() == new.clone().count() {
                facing.extend(old.zip(new));
            }
            start = (end.0 + 1, end.1 + 1);
        }
        facing.into_iter()
    }
}
