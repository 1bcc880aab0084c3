//! Pairing by equal fingerprints.

use std::sync::Arc;

use foldhash::HashMap;
use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::{Alignment, Hashed, Pairing};
use crate::side::{Both, Side};

/// The elements of one fingerprint, where a side has several. They differ only in what is ignored or set aside.
type Twins<'t> = Both<&'t [Hashed]>;

/// The choices that a pair of twins had.
struct Choices {
    /// One old twin for each distinct content.
    rivals: Arc<[usize]>,
    has_spare_new: bool,
}

impl Alignment<'_, '_> {
    /// `by` says what the fingerprints are of.
    pub(super) fn pair_equal(&mut self, by: &Pairing) {
        let sorted = Both::from_fn(|side| self.by_content(side));
        let same = |a: &Hashed, b: &Hashed| a.fingerprint == b.fingerprint;
        let mut new_runs = sorted.new.chunk_by(same).peekable();
        let mut all_twins = Vec::new();
        for old in sorted.old.chunk_by(same) {
            let fingerprint = old[0].fingerprint;
            while new_runs.next_if(|run| run[0].fingerprint < fingerprint).is_some() {}
            let Some(new) = new_runs.next_if(|run| run[0].fingerprint == fingerprint) else { continue };
            if let ([old], [new]) = (old, new) {
                self.link(old.index, new.index, by.clone());
            } else {
                all_twins.push(Twins { old, new });
            }
        }
        let first_twin = self.pairs.len();
        if !self.is_set && !all_twins.is_empty() {
            self.pair_common_subsequence();
        }
        for &twins in &all_twins {
            self.pair_twins(twins);
        }
        // With no rule, nothing is ignored, so there is nothing to choose wrongly.
        if self.at.has_rules() {
            self.note_choices(&all_twins, first_twin);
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
    fn pair_twins(&mut self, twins: Twins<'_>) {
        let mut waiting: HashMap<u64, Vec<usize>> = HashMap::default();
        for old in self.unpaired_among(Side::Old, twins).into_iter().rev() {
            waiting.entry(self.content_hash(Side::Old, old)).or_default().push(old);
        }
        for new in self.unpaired_among(Side::New, twins) {
            if let Some(old) = waiting.get_mut(&self.content_hash(Side::New, new)).and_then(Vec::pop) {
                self.link(old, new, Pairing::Equal);
            }
        }
        let rest = Both::from_fn(|side| self.unpaired_among(side, twins));
        for (old, new) in rest.old.into_iter().zip(rest.new) {
            self.link(old, new, Pairing::Equal);
        }
    }

    fn unpaired_among(&self, side: Side, twins: Twins<'_>) -> Vec<usize> {
        twins[side].iter().map(|twin| twin.index).filter(|&index| !self.side(side).is_paired[index]).collect()
    }

    /// Records what else each pair from `first` on could have been.
    fn note_choices(&mut self, all_twins: &[Twins<'_>], first: usize) {
        let mut choices = HashMap::default();
        for twins in all_twins {
            let by_content =
                |twin: &Hashed| Hashed { fingerprint: self.content_hash(Side::Old, twin.index), ..*twin };
            let mut distinct: Vec<_> = twins.old.iter().map(by_content).collect();
            distinct.sort_unstable();
            distinct.dedup_by_key(|twin| twin.fingerprint);
            let rivals = distinct.iter().map(|twin| twin.index).collect();
            choices.insert(
                twins.old[0].fingerprint,
                Choices { rivals, has_spare_new: twins.new.len() > twins.old.len() },
            );
        }
        let position_decides = self.position_decides();
        for pair in &mut self.pairs[first..] {
            if position_decides && pair.old == pair.new {
                continue;
            }
            let Choices { rivals, has_spare_new } = &choices[&self.old.fingerprints[pair.old]];
            pair.is_sure = rivals.len() == 1 && !has_spare_new;
            pair.rivals = Some(Arc::clone(rivals));
            pair.is_contested = *has_spare_new;
        }
    }
}
