//! The second stage: a declared key, or else an inferred one.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use setwise_model::{Kind, ValueRef};
use setwise_paths::selector_field;

use super::{Alignment, Pairing};
use crate::fingerprint::{mix, scalar};
use crate::side::Side;

/// Each costs a pass over both arrays.
const MAX_INFERRED: usize = 8;
/// Comparing members by key is quadratic.
const MAX_MEMBERS: usize = 64;
const NAMES: [&str; 5] = ["name", "key", "sid", "identifier", "id"];
const SUFFIXES: [&str; 8] = ["_name", "Name", "_id", "Id", "ID", "_key", "Key", "_identifier"];

/// How much a field's name suggests an identity; lower is more. `None` if it does not.
pub(crate) fn name_rank(field: &str) -> Option<usize> {
    let whole = NAMES.iter().position(|name| field.eq_ignore_ascii_case(name));
    whole.or_else(|| SUFFIXES.iter().any(|suffix| field.ends_with(suffix)).then_some(NAMES.len()))
}

/// Whether a field tells where an element stands, and so is apt to pass from one element to another.
pub(crate) fn is_positional(field: &str) -> bool {
    let names = ["priority", "order", "position", "index", "sequence", "precedence", "rank"];
    let numbered = ["rule_no", "ruleNo", "rule_number", "ruleNumber", "rule_sequence", "ruleSequence"];
    names.iter().chain(&numbered).any(|name| field.eq_ignore_ascii_case(name))
}

/// Whether two objects differ in name and in several other members, so that even alone in their lists
/// they may be unrelated.
pub(super) fn may_be_unrelated(old: ValueRef<'_>, new: ValueRef<'_>) -> bool {
    let both = |name| old.get(name).and_then(ValueRef::as_str).zip(new.get(name).and_then(ValueRef::as_str));
    ["name", "Name"].into_iter().filter_map(both).any(|(old, new)| old != new)
        && old.children().take(MAX_MEMBERS).filter(|member| new.get(member.key()) != Some(*member)).count()
            > 2
}

impl<'v> Alignment<'_, 'v> {
    /// Each element's declared key, if every element has one that no other on its side has.
    pub(super) fn distinct_keys(&self) -> Option<[Vec<u64>; 2]> {
        let fields = self.at.declared_key();
        let keys = |side| {
            let keys = (0..self.side(side).values.len()).map(|index| self.key_of(fields, side, index));
            keys.collect::<Option<Vec<_>>>()
                .filter(|keys| keys.iter().collect::<HashSet<_>>().len() == keys.len())
        };
        Some([keys(Side::Old)?, keys(Side::New)?])
    }

    /// Returns the fields that name the elements, whether or not they paired any.
    pub(super) fn pair_by_key(&mut self) -> Vec<String> {
        let mut fields = self.at.declared_key().to_vec();
        let by = if fields.is_empty() {
            let Some(field) = self.infer_key() else { return fields };
            fields.push(field.to_owned());
            Pairing::InferredKey(field.into())
        } else {
            Pairing::Key(Arc::from(fields.as_slice()))
        };
        let [old, new] = [Side::Old, Side::New].map(|side| self.index_by(&fields, side, false));
        for (key, new) in new {
            if let (Some(&Some(old)), Some(new)) = (old.get(&key), new) {
                self.link(old, new, by.clone());
            }
        }
        fields
    }

    pub(super) fn repeats_a_key(&self) -> bool {
        let fields = self.at.declared_key();
        !fields.is_empty()
            && Side::BOTH.iter().any(|&side| self.index_by(fields, side, true).values().any(Option::is_none))
    }

    /// Each key's element, or `None` where several have it.
    fn index_by(&self, fields: &[String], side: Side, all: bool) -> HashMap<u64, Option<usize>> {
        let elements = self.side(side);
        let mut index = HashMap::with_capacity_and_hasher(elements.unpaired().count(), Default::default());
        for position in (0..elements.values.len()).filter(|&position| all || !elements.is_paired[position]) {
            if let Some(key) = self.key_of(fields, side, position) {
                index.entry(key).and_modify(|shared| *shared = None).or_insert(Some(position));
            }
        }
        index
    }

    /// `None` if a part is unknown, or if every part is empty or ignored.
    fn key_of(&self, fields: &[impl AsRef<str>], side: Side, index: usize) -> Option<u64> {
        let (at, element) = self.alone(side, index);
        let mut key = None;
        for (field, number) in fields.iter().map(AsRef::as_ref).zip(0..) {
            let Some(value) = selector_field(element, field) else { continue };
            let (first, rest) =
                if value.key() == field { (field, "") } else { field.split_once('.').unwrap_or((field, "")) };
            let at = rest.split_terminator('.').fold(at.member(first), |at, step| at.member(step));
            match value.kind() {
                Kind::Unknown | Kind::Sealed => return None,
                Kind::Null => {}
                _ if value.as_str() == Some("") || at.ignored_by().is_some() => {}
                _ => key = Some(mix(mix(key.unwrap_or(0), number), at.fingerprint(value, side))),
            }
        }
        key
    }

    /// The most name-like field that is unique on both sides; among equals, the one that pairs most.
    fn infer_key(&self) -> Option<&'v str> {
        let (at, sample) =
            self.alone(Side::Old, self.old.unpaired().min_by_key(|&i| self.old.fingerprints[i])?);
        let mut ranked = Vec::new();
        at.identifying_members(sample, |at, member| {
            // The legacy SDK leaves a computed `id` at its index when the elements shift.
            let is_computed_id = at.field().is_some_and(|field| field.is_computed() && field.name() == "id");
            ranked
                .extend(name_rank(member.key()).filter(|_| !is_computed_id).map(|rank| (rank, member.key())));
        });
        ranked.sort_unstable();
        let mut best: Option<(usize, usize, &str)> = None;
        for (rank, field) in ranked.into_iter().take(MAX_INFERRED) {
            if best.is_some_and(|best| best.0 < rank) {
                break;
            }
            if let Some((old, new)) =
                self.unique_values(field, Side::Old).zip(self.unique_values(field, Side::New))
            {
                let shared = old.intersection(&new).count();
                best = best.filter(|best| best.1 >= shared).or(Some((rank, shared, field)));
            }
        }
        best.map(|best| best.2)
    }

    fn unique_values(&self, field: &str, side: Side) -> Option<HashSet<u64>> {
        let mut seen = HashSet::default();
        for value in self.side(side).values.iter().filter_map(|element| element.get(field)) {
            match value.kind() {
                Kind::Null | Kind::Unknown => {}
                Kind::String if value.as_str() == Some("") => {}
                Kind::String | Kind::Number if seen.insert(scalar(value)) => {}
                _ => return None,
            }
        }
        (!seen.is_empty()).then_some(seen)
    }
}
