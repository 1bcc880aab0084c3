//! Pairing the documents of a stream by which settings they have, where every value has changed.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::names::is_own_name;
use super::{Alignment, Pairing};
use crate::side::{Both, Side};

impl Alignment<'_, '_> {
    /// Pairs two leftovers if most of their keys are ones that no other document has. Such a pair is never sure.
    pub(super) fn pair_by_layout(&mut self) {
        let mut holders: HashMap<&str, Both<Vec<usize>>> = HashMap::default();
        for side in Side::BOTH {
            for (index, document) in self.side(side).values.iter().enumerate() {
                for member in document.children().filter(|member| !member.key().is_empty()) {
                    holders.entry(member.key()).or_default()[side].push(index);
                }
            }
        }
        let mut shared_keys: BTreeMap<(usize, usize), usize> = BTreeMap::new();
        for documents in holders.values() {
            if let (&[old], &[new]) = (&documents.old[..], &documents.new[..]) {
                *shared_keys.entry((old, new)).or_default() += 1;
            }
        }
        for ((old, new), shared) in shared_keys {
            let (before, after) = (self.old.values[old], self.new.values[new]);
            let has_other_name = || {
                before
                    .children()
                    .any(|member| is_own_name(member.key()) && after.get(member.key()) != Some(member))
            };
            if !self.old.is_paired[old]
                && !self.new.is_paired[new]
                && 2 * shared > before.children().len().max(after.children().len())
                && !has_other_name()
            {
                self.link(old, new, Pairing::Kind).is_sure = false;
            }
        }
    }
}
