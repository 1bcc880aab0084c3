//! How often each leaf occurs in the two arrays.

use foldhash::{HashMap, HashSet};

use super::leaves::{Bag, Spread};
use crate::side::Both;

/// From this size on, being the only element with a value is hardly chance.
const LARGE_SET: u32 = 50;
/// So many fields are enough to know that any two elements leave some blank.
const MAX_FIELDS: usize = 256;

pub(super) struct Census {
    counts: HashMap<u64, Both<u32>>,
    sizes: Both<u32>,
    fields: HashSet<u64>,
}

impl Census {
    pub(super) fn with_capacity(leaves: usize) -> Self {
        let counts = HashMap::with_capacity_and_hasher(leaves, Default::default());
        Self { counts, sizes: Both::default(), fields: HashSet::default() }
    }

    /// Counts an element so many `times` on each side.
    pub(super) fn count(&mut self, bag: &Bag, times: Both<u32>) {
        self.sizes.old += times.old;
        self.sizes.new += times.new;
        for leaf in &bag.leaves {
            let count = self.counts.entry(leaf.id).or_insert_with(|| {
                if self.fields.len() < MAX_FIELDS {
                    self.fields.insert(leaf.field());
                }
                Both::default()
            });
            count.old += times.old;
            count.new += times.new;
        }
    }

    /// Notes in each leaf of a counted bag where else it occurs.
    pub(super) fn annotate(&self, bag: &mut Bag) {
        let size = self.sizes.old.max(self.sizes.new);
        for leaf in &mut bag.leaves {
            let Both { old, new } = self.counts[&leaf.id];
            let count = old.max(new);
            leaf.count = count.try_into().unwrap_or(u16::MAX);
            leaf.spread = if old == 0 || new == 0 {
                Spread::OneSided
            } else if count == 1 {
                Spread::Unique
            } else if 4 * count > 3 * size {
                Spread::Common
            } else {
                Spread::Shared
            };
        }
    }

    pub(super) fn has_several(&self) -> bool {
        self.sizes.old.max(self.sizes.new) > 1
    }

    pub(super) fn is_large(&self) -> bool {
        self.sizes.old.min(self.sizes.new) >= LARGE_SET
    }

    /// How many different fields have a value in some element.
    pub(super) fn fields_in_use(&self) -> u32 {
        self.fields.len().min(MAX_FIELDS) as u32
    }
}
