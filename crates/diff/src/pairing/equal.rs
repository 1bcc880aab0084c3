//! The first stage: equal fingerprints.

use std::sync::Arc;

use foldhash::HashMap;
use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::{Alignment, Pairing};
use crate::side::Side;

type Run<'r> = &'r [(u64, usize)];

impl Alignment<'_, '_> {
    /// `by` says what the fingerprints are of.
    pub(super) fn pair_equal(&mut self, by: &Pairing) {
        let (old, new) = (self.by_content(Side::Old), self.by_content(Side::New));
        let mut new_runs = new.chunk_by(|a, b| a.0 == b.0).peekable();
        let mut twins = Vec::new();
        for old_run in old.chunk_by(|a, b| a.0 == b.0) {
            while new_runs.next_if(|run| run[0].0 < old_run[0].0).is_some() {}
            match (old_run, new_runs.next_if(|run| run[0].0 == old_run[0].0)) {
                (&[(_, old)], Some(&[(_, new)])) => _ = self.link(old, new, by.clone()),
                (_, Some(new_run)) => twins.push((old_run, new_run)),
                (_, None) => {}
            }
        }
        let first_twin = self.pairs.len();
        if !self.is_set && !twins.is_empty() {
            self.pair_common_subsequence();
        }
        twins.iter().for_each(|(old, new)| self.pair_twins(old, new));
        // Twins differ only in what is ignored, so with no rule there is nothing to choose wrongly.
        if self.at.has_rules() {
            self.note_rivals(&twins, first_twin);
        }
    }

    /// In a list with repeats, finds the occurrences that stayed where they were.
    fn pair_common_subsequence(&mut self) {
        for operation in capture_diff_slices(Algorithm::Myers, &self.old.fingerprints, &self.new.fingerprints)
        {
            let DiffOp::Equal { old_index, new_index, len } = operation else { continue };
            for (old, new) in (old_index..old_index + len).zip(new_index..) {
                if !self.old.is_paired[old] {
                    self.link(old, new, Pairing::Equal);
                }
            }
        }
    }

    /// Pairs those of the same content first, and the rest in order.
    fn pair_twins(&mut self, old: Run<'_>, new: Run<'_>) {
        let mut waiting: HashMap<u64, Vec<usize>> = HashMap::default();
        for &(_, index) in old.iter().rev().filter(|twin| !self.old.is_paired[twin.1]) {
            waiting.entry(self.content_hash(Side::Old, index)).or_default().push(index);
        }
        for &(_, index) in new {
            if !self.new.is_paired[index]
                && let Some(same) = waiting.get_mut(&self.content_hash(Side::New, index)).and_then(Vec::pop)
            {
                self.link(same, index, Pairing::Equal);
            }
        }
        let old = old.iter().filter(|twin| !self.old.is_paired[twin.1]);
        let rest: Vec<_> = old.zip(new.iter().filter(|twin| !self.new.is_paired[twin.1])).collect();
        for (old, new) in rest {
            self.link(old.1, new.1, Pairing::Equal);
        }
    }

    fn note_rivals(&mut self, twins: &[(Run<'_>, Run<'_>)], first_twin: usize) {
        let mut groups: HashMap<u64, (Arc<[usize]>, bool)> = HashMap::default();
        for (old, new) in twins {
            let mut distinct: Vec<_> =
                old.iter().map(|twin| (self.content_hash(Side::Old, twin.1), twin.1)).collect();
            distinct.sort_unstable();
            distinct.dedup_by_key(|twin| twin.0);
            groups
                .insert(old[0].0, (distinct.into_iter().map(|twin| twin.1).collect(), new.len() > old.len()));
        }
        let position_decides = self.position_decides();
        for pair in
            self.pairs[first_twin..].iter_mut().filter(|pair| !(position_decides && pair.old == pair.new))
        {
            let (rivals, contested) = &groups[&self.old.fingerprints[pair.old]];
            (pair.rivals, pair.contested) = (Some(Arc::clone(rivals)), *contested);
        }
    }

    /// Whether an equal index settles a tie. An array with no schema may be a set, so there it does not.
    pub(super) fn position_decides(&self) -> bool {
        self.is_known_list() && self.old.values.len() == self.new.values.len()
    }
}
