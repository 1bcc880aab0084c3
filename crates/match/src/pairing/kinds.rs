//! Pairing by kind, where each element fills one of several blocks, as a listener rule's conditions do.

use foldhash::HashMap;
use setwise_model::{Kind, Shape, ValueRef};

use super::names::is_positional;
use super::{Alignment, Pairing};
use crate::Position;
use crate::fingerprint::{hash, mix};
use crate::side::{Both, Side};

/// The one block that an element fills.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Choice<'v> {
    block: &'v str,
    /// The hash of the plain fields beside the block, such as `type`; 0 if there are none.
    beside: u64,
}

impl<'v> Alignment<'_, 'v> {
    /// Pairs leftovers that are the only elements of their kind. Their blocks share little or nothing,
    /// so the pair is never sure.
    pub(super) fn pair_by_kind(&mut self) {
        if !self.old.unpaired().any(|index| self.choice(Side::Old, index).is_some()) {
            return;
        }
        let mut holders: HashMap<Choice<'v>, Both<Vec<usize>>> = HashMap::default();
        for side in Side::BOTH {
            for index in 0..self.side(side).values.len() {
                if let Some(choice) = self.choice(side, index) {
                    holders.entry(choice).or_default()[side].push(index);
                }
            }
        }
        for (choice, elements) in &holders {
            let (&[old], &[new]) = (&elements.old[..], &elements.new[..]) else { continue };
            if self.old.is_paired[old] || self.new.is_paired[new] {
                continue;
            }
            let others_choose_otherwise = || holders.keys().any(|other| other.block != choice.block);
            if self.schema_has_other_blocks(choice.block) || others_choose_otherwise() {
                self.link(old, new, Pairing::Kind).is_sure = false;
            }
        }
    }

    /// Whether the element is nothing but the one block that it fills.
    pub(super) fn is_wrapper(&self, side: Side, index: usize) -> bool {
        self.choice(side, index).is_some_and(|choice| choice.beside == 0)
    }

    fn choice(&self, side: Side, index: usize) -> Option<Choice<'v>> {
        let (at, element) = self.alone(side, index);
        if element.kind() != Kind::Object {
            return None;
        }
        let mut blocks = Vec::new();
        let mut beside = 0_u64;
        at.identifying_members(element, |at, member| {
            if is_block(member, at) {
                blocks.push(member.key());
            } else if !is_positional(member.key()) && !at.is_legacy_zero(member) {
                beside = beside.wrapping_add(mix(hash(member.key()), at.fingerprint(member, side)));
            }
        });
        let [block] = blocks[..] else { return None };
        Some(Choice { block, beside })
    }

    fn schema_has_other_blocks(&self, block: &str) -> bool {
        let Some(element) = self.at.schema.and_then(|array| array.element()) else { return false };
        element.fields().filter(|field| !field.name().starts_with(block)).any(|field| {
            let schema = field.schema();
            schema.shape() != Shape::Map && schema.element().unwrap_or(schema).shape() == Shape::Object
        })
    }
}

fn is_block(value: ValueRef<'_>, at: &Position<'_>) -> bool {
    let first = value.at(0).unwrap_or(value);
    first.kind() == Kind::Object && at.shape() != Some(Shape::Map)
}
