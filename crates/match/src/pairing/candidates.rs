//! Which pairs of a large set are worth scoring.
//!
//! Each element gives tokens, and elements that give the same token are candidates. Later rounds are
//! broader, and only look at the elements that earlier ones did not settle.

use fixedbitset::FixedBitSet;

use super::leaves::{Bag, Leaf, Spread};
use crate::fingerprint::mix;
use crate::side::{Both, Side};

/// Up to this many pairs, all are scored.
pub(super) const ALL_PAIRS: usize = 32 * 32;
/// How many old elements one token may propose for a new one. Of more, its neighbours by rank are taken.
const PER_TOKEN: usize = 4;
/// How many tokens of one kind an element gives.
const TOKENS: usize = 32;
/// Each band keeps about two thirds of the paths, so 12 of them find two edits 3 times in 4.
const BANDS: u64 = 12;
/// How many of its rarest leaves an element gives in the broad round.
const RAREST: usize = 3;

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

/// An old and a new bag that gave the same token.
pub(super) struct Proposal {
    pub(super) old: u32,
    pub(super) new: u32,
    pub(super) standing: Standing,
}

/// How two bags stand among all that gave their token. The first kind says most.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    /// No other bag gave it.
    Alone,
    /// Each side has more than can be proposed, and these two are at the same rank. No bag is so twice.
    AbreastInCrowd,
    Other,
}

#[derive(Clone, Copy)]
struct Token {
    hash: u64,
    side: Side,
    bag: u32,
}

impl Round {
    pub(super) const ALL: [Self; 4] = [Self::UniqueLeaf, Self::Combination, Self::AllButOne, Self::Broad];

    /// The candidates among the `unsettled` bags, each once.
    pub(super) fn propose(self, bags: &Both<Vec<Bag>>, unsettled: &Both<Vec<usize>>) -> Vec<Proposal> {
        // Most tokens are given on one side only, and propose nothing. Sieves drop nearly all of those, in far
        // less time than it would take to sort them.
        let mut tokens = self.tokens_of(Side::Old, bags, unsettled, |_| true);
        let given_by_old = Sieve::of(&tokens);
        let answers = self.tokens_of(Side::New, bags, unsettled, |hash| given_by_old.may_have(hash));
        let given_by_new = Sieve::of(&answers);
        tokens.retain(|token| given_by_new.may_have(token.hash));
        tokens.extend(answers);
        // The sort is stable, so the old bags of a token stay before its new ones, each in order.
        tokens.sort_by_key(|token| token.hash);
        let mut proposals = Vec::new();
        for bucket in tokens.chunk_by(|a, b| a.hash == b.hash) {
            let (old, new) = bucket.split_at(bucket.partition_point(|token| token.side == Side::Old));
            let width = old.len().min(PER_TOKEN);
            let is_crowd = old.len().min(new.len()) > PER_TOKEN;
            let mut last_abreast = None;
            for (rank, token) in new.iter().enumerate() {
                let abreast = rank * old.len() / new.len();
                let start = abreast.min(old.len() - width);
                for (old_rank, near) in old.iter().enumerate().skip(start).take(width) {
                    let standing = if bucket.len() == 2 {
                        Standing::Alone
                    } else if is_crowd && old_rank == abreast && last_abreast != Some(abreast) {
                        Standing::AbreastInCrowd
                    } else {
                        Standing::Other
                    };
                    proposals.push(Proposal { old: near.bag, new: token.bag, standing });
                }
                last_abreast = Some(abreast);
            }
        }
        // One number compares much faster than two.
        let cell =
            |proposal: &Proposal| u64::from(proposal.new) * bags.old.len() as u64 + u64::from(proposal.old);
        proposals.sort_unstable_by_key(|proposal| 4 * cell(proposal) + proposal.standing as u64);
        proposals.dedup_by_key(|proposal| cell(proposal));
        proposals
    }

    fn tokens_of(
        self,
        side: Side,
        bags: &Both<Vec<Bag>>,
        unsettled: &Both<Vec<usize>>,
        is_wanted: impl Fn(u64) -> bool,
    ) -> Vec<Token> {
        let mut tokens = Vec::new();
        for &index in &unsettled[side] {
            self.tokens(&bags[side][index], |hash| {
                if is_wanted(hash) {
                    tokens.push(Token { hash, side, bag: index as u32 });
                }
            });
        }
        tokens
    }

    fn tokens(self, bag: &Bag, mut give: impl FnMut(u64)) {
        match self {
            Self::UniqueLeaf => {
                for leaf in bag.leaves.iter().filter(|leaf| leaf.spread == Spread::Unique).take(TOKENS) {
                    give(leaf.id);
                }
            }
            Self::Combination => give(sum_of_shared(&bag.leaves)),
            Self::AllButOne => {
                let all = sum_of_shared(&bag.leaves);
                give(all);
                for part in bag.paths().map(sum_of_shared).filter(|&part| part != 0).take(TOKENS) {
                    give(all.wrapping_sub(part));
                }
            }
            Self::Broad => {
                let mut rarest: Vec<_> =
                    bag.leaves.iter().filter(|leaf| leaf.spread != Spread::OneSided).collect();
                rarest.sort_by_key(|leaf| (leaf.count, std::cmp::Reverse(leaf.grade)));
                for leaf in rarest.iter().take(RAREST) {
                    give(leaf.id);
                }
                for band in 0..BANDS {
                    let kept = bag.paths().filter(|leaves| !mix(band, leaves[0].path).is_multiple_of(3));
                    give(kept.map(sum_of_shared).fold(band, u64::wrapping_add));
                }
            }
        }
    }
}

/// A bit for the hash of each of some tokens.
struct Sieve(FixedBitSet);

impl Sieve {
    /// So about one in this many other hashes passes.
    const BITS_PER_TOKEN: usize = 16;

    fn of(tokens: &[Token]) -> Self {
        let mut sieve =
            Self(FixedBitSet::with_capacity((Self::BITS_PER_TOKEN * tokens.len()).next_power_of_two()));
        for token in tokens {
            sieve.0.insert(sieve.bit(token.hash));
        }
        sieve
    }

    fn may_have(&self, hash: u64) -> bool {
        self.0.contains(self.bit(hash))
    }

    fn bit(&self, hash: u64) -> usize {
        hash as usize & (self.0.len() - 1)
    }
}

/// One hash of the leaves that both arrays have somewhere.
fn sum_of_shared(leaves: &[Leaf]) -> u64 {
    leaves
        .iter()
        .filter(|leaf| leaf.spread != Spread::OneSided)
        .map(|leaf| leaf.id)
        .fold(0, u64::wrapping_add)
}
