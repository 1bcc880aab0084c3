//! How alike two elements are, and whether that is enough to call them the same.

use std::cmp::Ordering;

use foldhash::HashMap;

use super::leaves::{Bag, Class, Collector, Leaf};

/// Scores are thousandths.
const FULL: u64 = 1_000;
/// The share of weight that must be common. Below it, what two rules share is mostly boilerplate.
const ENOUGH: u64 = 400;
/// The same, for elements whose names differ.
const ENOUGH_RENAMED: u64 = 450;
/// The same, for elements that share a string that no other has.
const ENOUGH_WITH_EVIDENCE: u64 = 200;
/// The same in a small set, where even a stock description may be found in no other element.
const ENOUGH_WITH_WEAK_EVIDENCE: u64 = 330;
/// The same, where the elements stand at one place in a list, or one was planned to become the other.
const ENOUGH_IN_PLACE: u64 = 200;
/// From this size on, being the only one with a value means something even for a plain word.
const LARGE_SET: u32 = 50;
/// Elements that differ at one path are the same if they share this many leaves, however common.
const SHARED_BESIDE_ONE_EDIT: u32 = 3;
/// Rarity is capped, so that in a huge set one edited value does not outweigh all the others.
const MAX_RARITY: u32 = 8 * 16;

/// In how many elements each leaf occurs, on each side.
#[derive(Default)]
pub(super) struct Census {
    counts: HashMap<u64, [u32; 2]>,
    sizes: [u32; 2],
}

impl Census {
    pub(super) fn with_capacity(leaves: usize) -> Self {
        Self { counts: HashMap::with_capacity_and_hasher(leaves, Default::default()), sizes: [0; 2] }
    }

    pub(super) fn count(&mut self, bag: &Bag, sides: [u32; 2]) {
        let add = |counts: &mut [u32; 2]| *counts = [counts[0] + sides[0], counts[1] + sides[1]];
        add(&mut self.sizes);
        bag.leaves.iter().for_each(|leaf| add(self.counts.entry(leaf.id).or_default()));
    }

    /// Scales each leaf by its rarity. The many values of one path count for less each.
    pub(super) fn weigh(&self, bag: &mut Bag) {
        // Adding 2 keeps a value that every element has from weighing nothing in a small set.
        let size = u64::from(self.sizes[0].max(self.sizes[1]) + 2);
        for group in bag.leaves.chunk_by_mut(|a, b| a.path == b.path) {
            let spread = (group.len() as u32).isqrt();
            for leaf in group {
                let [old, new] = self.counts[&leaf.id];
                let rarity = log2_sixteenths(size * 256 / u64::from(old.max(new))) - 8 * 16;
                leaf.weight = (leaf.class.weight() * rarity.clamp(1, MAX_RARITY) / spread).max(1);
                leaf.is_shared = old > 0 && new > 0;
                leaf.is_unique = old == 1 && new == 1;
            }
        }
    }

    pub(super) fn is_large(&self) -> bool {
        self.sizes[0].min(self.sizes[1]) >= LARGE_SET
    }
}

/// The binary logarithm in sixteenths, by linear interpolation.
fn log2_sixteenths(value: u64) -> u32 {
    let whole = value.ilog2();
    whole * 16 + (((value << 4) >> whole) - 16) as u32
}

/// What two bags have in common.
#[derive(Default)]
pub(super) struct Overlap {
    shared: u64,
    different: u64,
    /// The weight of leaves that face an unknown.
    unproven: u64,
    shared_leaves: u32,
    different_paths: u32,
    /// They share a string that no other element has.
    pub(super) has_evidence: bool,
    /// For each side, whether it has a name, and a text, that the other lacks.
    own_name: [bool; 2],
    own_text: [bool; 2],
    /// For each side, whether it has a value in a field that the other lacks altogether.
    own_field: [bool; 2],
    is_large: bool,
}

impl Overlap {
    pub(super) fn of(bags: [&Bag; 2], collector: &Collector<'_>, is_large: bool) -> Self {
        let mut overlap = Self { is_large, ..Self::default() };
        let (mut rest, mut last_path) = (bags.map(|bag| bag.leaves.as_slice()), None);
        loop {
            let order = |leaf: &Leaf| (leaf.path, leaf.id);
            let side = match (rest[0].first(), rest[1].first()) {
                (None, None) => return overlap,
                (Some(_), None) => 0,
                (None, Some(_)) => 1,
                (Some(old), Some(new)) => match order(old).cmp(&order(new)) {
                    Ordering::Less => 0,
                    Ordering::Greater => 1,
                    Ordering::Equal => {
                        overlap.shared += u64::from(old.weight + new.weight);
                        overlap.shared_leaves += 1;
                        let is_telling = old.class >= Class::Text || is_large && old.is_string;
                        overlap.has_evidence |= old.is_unique && is_telling;
                        rest = rest.map(|leaves| &leaves[1..]);
                        continue;
                    }
                },
            };
            let leaf = rest[side][0];
            rest[side] = &rest[side][1..];
            if collector.is_open(bags[1 - side], leaf.path) {
                overlap.unproven += u64::from(leaf.weight);
                continue;
            }
            overlap.different += u64::from(leaf.weight);
            overlap.different_paths += u32::from(last_path.replace(leaf.path) != Some(leaf.path));
            overlap.own_name[side] |= leaf.class == Class::Name;
            overlap.own_text[side] |= leaf.is_content;
            let lacks_field =
                || bags[1 - side].leaves.binary_search_by_key(&leaf.path, |other| other.path).is_err();
            overlap.own_field[side] |= !leaf.is_block && lacks_field();
        }
    }

    /// For ranking. An unknown proves nothing, so a known match ranks above it.
    pub(super) fn score(&self) -> u64 {
        match self.shared + self.different + self.unproven / 4 {
            0 => FULL,
            total => (FULL * self.shared / total).max(1),
        }
    }

    /// Whether the elements are the same one. `in_place` says that their places already suggest so.
    pub(super) fn suffices(&self, in_place: bool) -> bool {
        let is_renamed = self.own_name == [true; 2];
        // Another name, other content, and nothing rare in common: that is another element.
        if is_renamed && (self.own_text == [true; 2] || self.own_field == [true; 2]) && !self.has_evidence {
            return false;
        }
        let needed = match () {
            () if self.shared + self.different == 0 => return self.unproven == 0 || in_place,
            () if self.different_paths == 1 && self.shared_leaves >= SHARED_BESIDE_ONE_EDIT => return true,
            () if self.different_paths == 1 && in_place && !is_renamed => return true,
            () if self.has_evidence && (self.is_large || in_place) => ENOUGH_WITH_EVIDENCE,
            () if self.has_evidence => ENOUGH_WITH_WEAK_EVIDENCE,
            () if is_renamed => ENOUGH_RENAMED,
            () if in_place => ENOUGH_IN_PLACE,
            () => ENOUGH,
        };
        FULL * self.shared >= needed * (self.shared + self.different)
    }

    /// Like `suffices`, for elements whose combination of common values no other element has.
    pub(super) fn suffices_as_combination(&self) -> bool {
        Self { has_evidence: self.shared_leaves >= SHARED_BESIDE_ONE_EDIT, ..*self }.suffices(false)
    }
}
