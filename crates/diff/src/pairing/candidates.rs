//! Which pairs of a large set are worth scoring.
//!
//! Each element gives tokens, and elements that give the same token are candidates. Later rounds are
//! broader, and only look at the elements that earlier ones did not settle.

use super::leaves::{Bag, Leaf};
use crate::fingerprint::mix;

/// Up to this many pairs, all are scored.
pub(super) const ALL_PAIRS: usize = 32 * 32;
/// How many old elements one token may propose for a new one. Of more, its neighbours by rank are taken.
const PER_TOKEN: usize = 4;
/// How many tokens of one kind an element gives.
const TOKENS: usize = 32;
/// Each band keeps about two thirds of the paths, so 12 of them find two edits 3 times in 4.
const BANDS: u64 = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Round {
    /// A leaf that each side has exactly once.
    UniqueLeaf,
    /// All leaves that both sides have. It finds edits to values that are new to the set.
    Combination,
    /// The same without one path. It finds one edit from a common value to another.
    AllButOne,
    /// The rarest leaves, and random subsets of the paths.
    Broad,
}

impl Round {
    pub(super) const ALL: [Self; 4] = [Self::UniqueLeaf, Self::Combination, Self::AllButOne, Self::Broad];

    fn tokens(self, bag: &Bag, mut give: impl FnMut(u64)) {
        let sum = |leaves: &[Leaf]| {
            leaves.iter().filter(|l| l.is_shared).fold(0_u64, |sum, l| sum.wrapping_add(l.id))
        };
        match self {
            Self::UniqueLeaf => {
                bag.leaves.iter().filter(|l| l.is_unique).take(TOKENS).for_each(|l| give(l.id))
            }
            Self::Combination => give(sum(&bag.leaves)),
            Self::AllButOne => {
                let all = sum(&bag.leaves);
                give(all);
                bag.groups()
                    .map(sum)
                    .filter(|&part| part != 0)
                    .take(TOKENS)
                    .for_each(|part| give(all.wrapping_sub(part)));
            }
            Self::Broad => {
                let mut rarest: Vec<_> = bag.leaves.iter().filter(|leaf| leaf.is_shared).collect();
                rarest.sort_by_key(|leaf| std::cmp::Reverse(leaf.weight));
                rarest.iter().take(3).for_each(|leaf| give(leaf.id));
                for band in 0..BANDS {
                    let kept = bag.groups().filter(|group| !mix(band, group[0].path).is_multiple_of(3));
                    give(kept.map(sum).fold(band, u64::wrapping_add));
                }
            }
        }
    }

    /// Pairs of an old and a new bag among `open`, each with whether no other bag gave their token.
    pub(super) fn propose(self, bags: [&[Bag]; 2], open: [&[usize]; 2]) -> Vec<(usize, usize, bool)> {
        let mut tokens: Vec<(u64, u32, u32)> = Vec::new();
        for side in 0..2 {
            for &index in open[side] {
                self.tokens(&bags[side][index], |token| tokens.push((token, side as u32, index as u32)));
            }
        }
        tokens.sort_unstable();
        let mut proposals = Vec::new();
        for bucket in tokens.chunk_by(|a, b| a.0 == b.0) {
            let (old, new) = bucket.split_at(bucket.partition_point(|token| token.1 == 0));
            let width = old.len().min(PER_TOKEN);
            for (rank, token) in new.iter().enumerate() {
                let start = (rank * old.len() / new.len()).min(old.len() - width);
                let near = old[start..][..width].iter();
                proposals.extend(near.map(|other| (other.2 as usize, token.2 as usize, bucket.len() == 2)));
            }
        }
        proposals.sort_unstable_by_key(|&(old, new, is_alone)| (new, old, !is_alone));
        proposals.dedup_by_key(|proposal| (proposal.0, proposal.1));
        proposals
    }
}
