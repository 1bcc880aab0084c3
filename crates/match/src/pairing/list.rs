//! What order adds in a list: which elements moved, and which face each other between those that did not.

use super::{Alignment, Pair, Pairing};
use crate::side::Both;

/// A run of pairs whose old indexes rise. The greater of two is the better.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Run {
    length: usize,
    /// How many of its elements are at their old index.
    stayers: usize,
    /// The number of its last pair.
    last: Option<usize>,
}

/// The best run that ends below each old index, as a Fenwick tree.
struct BestRuns {
    tree: Vec<Run>,
}

impl BestRuns {
    fn ending_below(&self, old: usize) -> Run {
        let mut best = Run::default();
        let mut node = old;
        while node > 0 {
            best = best.max(self.tree[node]);
            node &= node - 1;
        }
        best
    }

    fn insert(&mut self, old: usize, run: Run) {
        let mut node = old + 1;
        while let Some(known) = self.tree.get_mut(node) {
            *known = run.max(*known);
            node += 1 << node.trailing_zeros();
        }
    }
}

/// For each pair, whether it is in a largest group that kept its order. The pairs are in new order.
///
/// Of two such groups, the one with more elements at their old index wins: nobody calls those moved.
pub fn unmoved(pairs: &[Pair]) -> Vec<bool> {
    if pairs.is_sorted_by_key(|pair| pair.old) {
        return vec![true; pairs.len()];
    }
    let size = pairs.iter().map(|pair| pair.old + 2).max().unwrap_or(0);
    let mut best_runs = BestRuns { tree: vec![Run::default(); size] };
    let mut previous = Vec::with_capacity(pairs.len());
    let mut longest = Run::default();
    for (number, pair) in pairs.iter().enumerate() {
        let before = best_runs.ending_below(pair.old);
        let stayers = before.stayers + usize::from(pair.old == pair.new);
        let run = Run { length: before.length + 1, stayers, last: Some(number) };
        previous.push(before.last);
        longest = longest.max(run);
        best_runs.insert(pair.old, run);
    }
    let mut kept = vec![false; pairs.len()];
    let mut next = longest.last;
    while let Some(number) = next {
        kept[number] = true;
        next = previous[number];
    }
    kept
}

/// Which gaps between unmoved neighbours to look at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Gaps {
    All,
    /// Those in which both sides have as many leftovers.
    Even,
}

impl Alignment<'_, '_> {
    /// Pairs the leftovers that have nothing to be known by but their place.
    pub(super) fn pair_in_gaps(&mut self) {
        // An element that is ignored whole is whatever stands at its place.
        if self.at.has_rules() {
            for Both { old, new } in self.facing_in(Gaps::All) {
                let alone = [self.position(Some(old), None), self.position(None, Some(new))];
                if alone.iter().all(|at| at.ignored_by().is_some()) {
                    self.link(old, new, Pairing::Position);
                }
            }
        }
        // A scalar that takes the place of another is an edit of it.
        let is_same_length = self.old.values.len() == self.new.values.len();
        for Both { old, new } in self.facing_in(Gaps::Even) {
            if !self.old.values[old].is_container() || !self.new.values[new].is_container() {
                self.link(old, new, Pairing::Position).is_sure = is_same_length && old == new;
            }
        }
    }

    /// The leftovers that stand between the same two unmoved neighbours, first with first.
    pub(super) fn facing_in(&self, gaps: Gaps) -> Vec<Both<usize>> {
        let mut pairs = self.pairs.clone();
        pairs.sort_unstable_by_key(|pair| pair.new);
        let mut ends = Vec::new();
        for (pair, is_unmoved) in pairs.iter().zip(unmoved(&pairs)) {
            if is_unmoved {
                ends.push(Both { old: pair.old, new: pair.new });
            }
        }
        ends.push(Both::from_fn(|side| self.side(side).values.len()));

        let mut facing = Vec::new();
        let mut start = Both::default();
        for end in ends {
            let old = (start.old..end.old).filter(|&index| !self.old.is_paired[index]);
            let new = (start.new..end.new).filter(|&index| !self.new.is_paired[index]);
            if gaps == Gaps::All || old.clone().count() == new.clone().count() {
                facing.extend(old.zip(new).map(|(old, new)| Both { old, new }));
            }
            start = end.map(|index| index + 1);
        }
        facing
    }
}
