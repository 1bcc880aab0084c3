//! What holds a pair together, and so whether a value may cross it.
//!
//! A report may show any likely pair. Carrying asks for more: a key, or equality of all that is not ignored.

use setwise_model::{Kind, ValueRef, is_listed_as_default};

use super::keys::Key;
use super::{Alignment, Pair, Pairing};
use crate::Position;
use crate::side::{Both, Side};

/// What holds two paired elements together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tie {
    /// They have the same key, and no other element has it.
    Key,
    /// They are equal in all that is not ignored, and no other element is.
    Equality,
    /// The schema allows only one such block, so it is always itself.
    OnlyBlock,
    /// They only look alike, or others fit as well. They may or may not be one element.
    Likeness,
    /// They look alike, but their keys say that they are two elements.
    DifferentKeys,
}

impl Tie {
    /// Whether a value may be carried from one element to the other.
    pub fn carries(self) -> bool {
        matches!(self, Self::Key | Self::Equality | Self::OnlyBlock)
    }
}

impl Alignment<'_, '_> {
    /// What holds each of the [pairs](Self::pairs) together, in their order.
    pub fn ties(&self) -> Vec<Tie> {
        if self.is_one_block() && self.at.is_single() {
            return vec![Tie::OnlyBlock];
        }
        let key = self.declared_key().or_else(|| self.own_name());
        let unique_keys = key.as_ref().map(|key| Both::from_fn(|side| self.unique_keys(key, side)));
        let tie_of = |pair: &Pair| {
            if let (Some(key), Some(keys)) = (&key, &unique_keys)
                && let (Some(old), Some(new)) = (keys.old[pair.old], keys.new[pair.new])
            {
                if old == new && (key.is_name() || pair.has_reliable_number) {
                    return Tie::Key;
                }
                if old != new && key.is_name() {
                    return Tie::DifferentKeys;
                }
            }
            if self.is_equality(pair) { Tie::Equality } else { Tie::Likeness }
        };
        self.pairs.iter().map(tie_of).collect()
    }

    /// Whether the elements at these indexes have different names, be they paired or not.
    pub fn have_different_keys(&self, old: usize, new: usize) -> bool {
        let key = self.declared_key().or_else(|| self.own_name());
        key.is_some_and(|key| key.is_name() && self.is_renamed(&key, old, new))
    }

    /// Each element's key, where it is whole and no other element of that side has it.
    fn unique_keys(&self, key: &Key, side: Side) -> Vec<Option<u64>> {
        let count = self.side(side).values.len();
        let mut keys = vec![None; count];
        for (hash, holder) in self.holders(&key.fields, side, 0..count) {
            let Some(index) = holder else { continue };
            let (element, _) = self.alone(side, index);
            let is_ignored = |field: &String| {
                field.split('.').fold(element.clone(), |at, step| at.member(step)).ignored_by().is_some()
            };
            if !key.fields.iter().any(is_ignored) {
                keys[index] = Some(hash);
            }
        }
        keys
    }

    fn is_equality(&self, pair: &Pair) -> bool {
        if pair.by == Pairing::Equal {
            return pair.is_sure;
        }
        let (old, new) = (self.old.values[pair.old], self.new.values[pair.new]);
        let at = self.position(Some(pair.old), Some(pair.new));
        // Of an element that is ignored whole, nothing is left to compare but its place in a list.
        if at.ignored_by().is_some() && pair.by == Pairing::Position {
            return pair.is_sure;
        }
        pair.rivals().is_empty() && !pair.is_contested && at.states_the_same(old, new)
    }
}

impl Position<'_> {
    /// Whether two values differ only in what is set aside here. Ignored parts count.
    pub fn is_equivalent(&self, old: ValueRef<'_>, new: ValueRef<'_>) -> bool {
        let at = Self { cursor: self.cursor.exhausted(), ..self.clone() };
        at.fingerprint(old, Side::Old) == at.fingerprint(new, Side::New)
    }

    /// Whether `old` is `new`, apart from what is ignored and what `new` leaves to the provider.
    fn states_the_same(&self, old: ValueRef<'_>, new: ValueRef<'_>) -> bool {
        if self.fingerprint(old, Side::Old) == self.fingerprint(new, Side::New) {
            return true;
        }
        match (old.kind(), new.kind()) {
            (Kind::Object, Kind::Object) => self.has_the_same_members(old, new),
            (Kind::Array, Kind::Array | Kind::Object) | (Kind::Object, Kind::Array) => {
                self.has_the_same_elements(old, new)
            }
            _ => false,
        }
    }

    fn has_the_same_members(&self, old: ValueRef<'_>, new: ValueRef<'_>) -> bool {
        // A resource's outputs add whatever the provider chose, and need not echo every input.
        let are_outputs = self.options.is_outputs_to_inputs() && self.holds_fields();
        let mut is_same = true;
        let mut stated = Vec::new();
        self.identifying_members(new, |at, member| {
            stated.push(member.key());
            is_same &= match old.get(member.key()).filter(|was| was.kind() != Kind::Null) {
                Some(was) => at.states_the_same(was, member),
                None => are_outputs || at.is_legacy_zero(member),
            };
        });
        stated.sort_unstable();
        self.identifying_members(old, |at, member| {
            let is_providers = are_outputs
                || at.field().is_some_and(|field| field.is_computed())
                || is_listed_as_default(old, member.key());
            is_same &=
                is_providers || at.is_legacy_zero(member) || stated.binary_search(&member.key()).is_ok();
        });
        is_same
    }

    fn has_the_same_elements(&self, old: ValueRef<'_>, new: ValueRef<'_>) -> bool {
        let alignment = self.align(old, new);
        // An element that is ignored whole need not be on both sides.
        let all_are_paired = |side: Side| {
            alignment.side(side).unpaired().all(|index| alignment.alone(side, index).0.ignored_by().is_some())
        };
        let is_same = |pair: &Pair| {
            let at = alignment.position(Some(pair.old), Some(pair.new));
            (alignment.is_set || pair.old == pair.new)
                && (at.ignored_by().is_some()
                    || at.states_the_same(alignment.old.values[pair.old], alignment.new.values[pair.new]))
        };
        Side::BOTH.into_iter().all(all_are_paired) && alignment.pairs.iter().all(is_same)
    }
}
