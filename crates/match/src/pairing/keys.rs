//! Pairing by a declared key, or else an inferred one.

use foldhash::{HashMap, HashSet};
use setwise_model::{Kind, Origin, ValueRef, functions};
use setwise_paths::selector_field;

use super::names::{is_named_after, is_own_name, is_positional, name_rank};
use super::{Alignment, Pairing};
use crate::fingerprint::{mix, scalar};
use crate::side::{Both, Side};

/// Each costs a pass over both arrays.
const MAX_INFERRED: usize = 8;
/// Comparing members by key is quadratic.
const MAX_MEMBERS: usize = 64;
/// A field that differs in each of this many elements does not do so by chance.
const PROVES_A_KEY: usize = 10;

/// The fields that identify the elements of an array.
pub(super) struct Key {
    pub(super) fields: Vec<String>,
    pub(super) pairing: Pairing,
    strength: Strength,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Strength {
    /// It names the element, and so outranks content.
    Name,
    /// A declared priority or rule number. An insertion passes it on to another element.
    Number,
    /// A field such as `subnet_id`, which is unique in a small set, perhaps by chance.
    Guess,
}

impl Key {
    fn inferred(field: &str, strength: Strength) -> Self {
        Self { fields: vec![field.to_owned()], pairing: Pairing::InferredKey(field.into()), strength }
    }

    pub(super) fn is_name(&self) -> bool {
        self.strength == Strength::Name
    }

    pub(super) fn is_number(&self) -> bool {
        self.strength == Strength::Number
    }
}

/// By the hash of a key, the element that has it, or `None` where several do.
type Holders = HashMap<u64, Option<usize>>;

/// Whether two objects differ in name and in several other members, so that even alone in their lists
/// they may be unrelated.
pub(super) fn may_be_unrelated(old: ValueRef<'_>, new: ValueRef<'_>) -> bool {
    let both = |name| old.get(name).and_then(ValueRef::as_str).zip(new.get(name).and_then(ValueRef::as_str));
    let is_renamed = ["name", "Name"].into_iter().filter_map(both).any(|(old, new)| old != new);
    let differing = old.children().take(MAX_MEMBERS).filter(|member| new.get(member.key()) != Some(*member));
    is_renamed && differing.count() > 2
}

/// Whether a template's functions may give two elements one key: a choice has a branch with a key that another
/// element has too, or a key is only known once the template is deployed.
fn may_repeat_behind_functions(elements: &[ValueRef<'_>], fields: &[String]) -> bool {
    let is_call = |value: ValueRef<'_>| value.children().any(|member| functions::is_name(member.key(), true));
    let is_key = |part: &ValueRef<'_>| fields.iter().any(|field| field == part.key());
    let mut holders = HashMap::default();
    for (index, element) in elements.iter().enumerate() {
        let keys: Vec<_> = if is_call(*element) {
            element.descendants().filter(is_key).collect()
        } else {
            element.children().filter(is_key).collect()
        };
        for key in keys {
            if is_call(key) && elements.len() > 1
                || *holders.entry(scalar(key)).or_insert(index) != index && fields.len() == 1
            {
                return true;
            }
        }
    }
    false
}

impl<'v> Alignment<'_, 'v> {
    pub(super) fn declared_key(&self) -> Option<Key> {
        let fields = self.at.declared_key();
        if fields.is_empty() {
            return None;
        }
        let is_number = fields.iter().all(|field| is_positional(field));
        let strength = if is_number { Strength::Number } else { Strength::Name };
        Some(Key { fields: fields.to_vec(), pairing: Pairing::Key(fields.into()), strength })
    }

    /// The most name-like field that is unique on both sides; among equals, the one that pairs most.
    pub(super) fn inferred_key(&self) -> Option<Key> {
        let first = self.old.unpaired().min_by_key(|&index| self.old.fingerprints[index])?;
        let field = self.best_unique_field(self.name_like_fields(first))?;
        let is_proven =
            self.names_the_element(field) || self.old.values.len().min(self.new.values.len()) >= PROVES_A_KEY;
        Some(Key::inferred(field, if is_proven { Strength::Name } else { Strength::Guess }))
    }

    /// An inferred key that is the element's own name. The name of anything else may be unique by chance.
    pub(super) fn own_name(&self) -> Option<Key> {
        let mut fields: Vec<_> =
            (0..self.old.values.len()).flat_map(|index| self.name_like_fields(index)).collect();
        fields.retain(|field| self.names_the_element(field));
        fields.sort_unstable();
        fields.dedup();
        Some(Key::inferred(self.best_unique_field(fields)?, Strength::Name))
    }

    /// Whether the key is a name that somebody chose. A destination or a principal is what its element is about,
    /// so another one makes another element.
    pub(super) fn can_be_renamed(&self, key: &Key) -> bool {
        let is_chosen =
            |field: &String| self.names_the_element(field) || field.to_ascii_lowercase().ends_with("name");
        matches!(key.pairing, Pairing::InferredKey(_)) || key.fields.iter().all(is_chosen)
    }

    fn names_the_element(&self, field: &str) -> bool {
        is_own_name(field) || self.at.noun().is_some_and(|array| is_named_after(field, array))
    }

    /// The members of an old element whose names suggest an identity.
    fn name_like_fields(&self, index: usize) -> Vec<&'v str> {
        let (at, element) = self.alone(Side::Old, index);
        let mut fields = Vec::new();
        at.identifying_members(element, |at, member| {
            // The legacy SDK leaves a computed `id` at its index when the elements shift.
            let is_computed_id = at.field().is_some_and(|field| field.is_computed() && field.name() == "id");
            if !is_computed_id && name_rank(member.key()).is_some() {
                fields.push(member.key());
            }
        });
        fields
    }

    fn best_unique_field(&self, mut fields: Vec<&'v str>) -> Option<&'v str> {
        let rank = |field: &str| (name_rank(field), !self.names_the_element(field));
        fields.sort_unstable_by_key(|&field| (rank(field), field));

        let mut best: Option<&str> = None;
        let mut most_shared = 0;
        for field in fields.into_iter().take(MAX_INFERRED) {
            if best.is_some_and(|best| rank(best) < rank(field)) {
                break;
            }
            let Some(old) = self.unique_values(field, Side::Old) else { continue };
            let Some(new) = self.unique_values(field, Side::New) else { continue };
            let shared = old.intersection(&new).count();
            if best.is_none() || shared > most_shared {
                best = Some(field);
                most_shared = shared;
            }
        }
        best
    }

    /// The hash of each element's key, if that is a name and every element has one of its own.
    pub(super) fn distinct_names(&self, key: &Key) -> Option<Both<Vec<u64>>> {
        if !key.is_name() {
            return None;
        }
        let old = self.distinct_keys(&key.fields, Side::Old)?;
        Some(Both { old, new: self.distinct_keys(&key.fields, Side::New)? })
    }

    pub(super) fn distinct_keys(&self, fields: &[String], side: Side) -> Option<Vec<u64>> {
        let indexes = 0..self.side(side).values.len();
        let keys: Vec<_> = indexes.map(|index| self.key_of(fields, side, index)).collect::<Option<_>>()?;
        (keys.iter().collect::<HashSet<_>>().len() == keys.len()).then_some(keys)
    }

    pub(super) fn pair_by_name(&mut self, key: &Key) {
        let holders = Both::from_fn(|side| self.holders(&key.fields, side, self.side(side).unpaired()));
        for (hash, new) in &holders.new {
            if let (Some(&Some(old)), Some(new)) = (holders.old.get(hash), *new) {
                self.link(old, new, key.pairing.clone());
            }
        }
    }

    /// Runs after content has had its say. A number confirms the pairs that agree with it, a guess casts
    /// doubt on those that go against it, and either pairs what is left.
    pub(super) fn pair_by_weak_key(&mut self, key: &Key) {
        let holders = Both::from_fn(|side| self.holders(&key.fields, side, 0..self.side(side).values.len()));
        // For each element, the only one on the other side that has its key.
        let mut namesakes = Both::from_fn(|side| vec![None; self.side(side).values.len()]);
        for (hash, new) in &holders.new {
            if let (Some(&Some(old)), Some(new)) = (holders.old.get(hash), *new) {
                namesakes.old[old] = Some(new);
                namesakes.new[new] = Some(old);
            }
        }
        let goes_against = |old: usize, new: usize| {
            namesakes.old[old] != Some(new) && (namesakes.old[old].is_some() || namesakes.new[new].is_some())
        };
        // A guess proves nothing, and nor does a number once some have passed to other elements.
        let is_reliable = key.is_number() && !self.pairs.iter().any(|pair| goes_against(pair.old, pair.new));

        for pair in self.pairs.iter_mut().filter(|pair| matches!(pair.by, Pairing::Similarity(_))) {
            if namesakes.old[pair.old] == Some(pair.new) {
                pair.by = key.pairing.clone();
                pair.is_sure |= is_reliable;
                pair.has_reliable_number = is_reliable;
            } else if key.strength == Strength::Guess && goes_against(pair.old, pair.new) {
                pair.is_sure = false;
            }
        }
        // Between two single elements any field is unique, even one that never varies. And the name of
        // something else, such as a container, often has only two values.
        let too_few =
            if key.fields.iter().any(|field| field.to_ascii_lowercase().ends_with("name")) { 2 } else { 1 };
        if key.strength == Strength::Guess && self.old.values.len().max(self.new.values.len()) <= too_few {
            return;
        }
        // A number alone does not make two unlike elements the same, unless the user has said so.
        let is_from_schema =
            self.at.schema.is_some_and(|schema| std::ptr::eq(schema.key(), self.at.declared_key()));

        for (old, new) in namesakes.old.iter().enumerate() {
            if let Some(new) = *new
                && !self.old.is_paired[old]
                && !self.new.is_paired[new]
            {
                let pair = self.link(old, new, key.pairing.clone());
                pair.is_sure = is_reliable && !is_from_schema;
                pair.has_reliable_number = pair.is_sure;
            }
        }
    }

    /// Whether both elements have a known key, and it is not the same.
    pub(super) fn is_renamed(&self, key: &Key, old: usize, new: usize) -> bool {
        let keys = self.key_of(&key.fields, Side::Old, old).zip(self.key_of(&key.fields, Side::New, new));
        keys.is_some_and(|(old, new)| old != new)
    }

    pub(super) fn repeats_a_key(&self) -> bool {
        let fields = self.at.declared_key();
        let has_repeat =
            |side| self.holders(fields, side, 0..self.side(side).values.len()).values().any(Option::is_none);
        let may_hide_repeat = |side| {
            let elements = &self.side(side).values;
            self.at.options.semantics.origin == Origin::Document
                && may_repeat_behind_functions(elements, fields)
        };
        !fields.is_empty() && Side::BOTH.into_iter().any(|side| has_repeat(side) || may_hide_repeat(side))
    }

    pub(super) fn holders(
        &self,
        fields: &[String],
        side: Side,
        indexes: impl Iterator<Item = usize>,
    ) -> Holders {
        let mut holders =
            Holders::with_capacity_and_hasher(self.side(side).unpaired().count(), Default::default());
        for index in indexes {
            if let Some(key) = self.key_of(fields, side, index) {
                holders.entry(key).and_modify(|holder| *holder = None).or_insert(Some(index));
            }
        }
        holders
    }

    /// The hash of an element's key. `None` if a part is unknown, or if every part is empty or ignored.
    pub(super) fn key_of(&self, fields: &[String], side: Side, index: usize) -> Option<u64> {
        let (element_at, element) = self.alone(side, index);
        let mut key = None;
        for (field, number) in fields.iter().zip(0..) {
            let Some(value) = selector_field(element, field) else { continue };
            let at = if value.key() == field {
                element_at.member(field)
            } else {
                field.split('.').fold(element_at.clone(), |at, step| at.member(step))
            };
            match value.kind() {
                Kind::Unknown | Kind::Sealed => return None,
                Kind::Array | Kind::Object if value.contains_unknown() => return None,
                Kind::Null => {}
                _ if value.as_str() == Some("") || at.ignored_by().is_some() => {}
                _ => key = Some(mix(mix(key.unwrap_or(0), number), at.fingerprint(value, side))),
            }
        }
        key
    }

    /// The hashes of the field's values, if it has any and no two are equal.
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
