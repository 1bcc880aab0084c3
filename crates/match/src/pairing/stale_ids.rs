//! Ids that stay at their index while a list shifts past them. Terraform plans so for a field that only the provider
//! sets. With no schema to say that `id` is one, it would tie each element to its neighbour.

use foldhash::HashMap;
use setwise_model::{Origin, ValueRef};

use super::{Alignment, Pairing};
use crate::side::Both;

pub(super) const ID: &str = "id";

impl Alignment<'_, '_> {
    /// Where every id is at its old index, pairs the elements that have moved and are the same apart from their ids.
    /// Returns whether there were any.
    pub(super) fn pair_past_stale_ids(&mut self) -> bool {
        let keeps_id =
            |(old, new): (&ValueRef<'_>, &ValueRef<'_>)| old.get(ID).is_some() && old.get(ID) == new.get(ID);
        if self.at.schema.is_some()
            || self.at.options.semantics.origin != Origin::Resource
            || !self.old.values.iter().zip(&self.new.values).all(keeps_id)
        {
            return false;
        }
        let holders = Both::from_fn(|side| {
            let mut holders = HashMap::default();
            for index in self.side(side).unpaired() {
                let content = without_id(self.side(side).values[index]);
                holders.entry(content).and_modify(|holder| *holder = None).or_insert(Some(index));
            }
            holders
        });
        let pairs = holders.old.iter().filter_map(|(content, old)| old.zip(*holders.new.get(content)?));
        let pairs: Vec<_> = pairs.collect();
        for &(old, new) in &pairs {
            self.link(old, new, Pairing::Similarity(100)).is_sure = false;
        }
        !pairs.is_empty()
    }
}

/// The members of an element, but for its id and the copies of that.
fn without_id(element: ValueRef<'_>) -> Vec<(&str, ValueRef<'_>)> {
    let id = element.get(ID);
    element.children().filter(|member| Some(*member) != id).map(|member| (member.key(), member)).collect()
}
