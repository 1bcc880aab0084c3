//! The parts of a template that its functions draw on: mappings, the defaults of parameters, and conditions.
//! An edit there changes a resource whose own text stays.

use std::collections::{HashMap, HashSet};

use setwise_model::{ValueRef, functions};

use super::fields::differ;

/// What differs in those parts between two versions.
pub(super) struct EditedSources<'v> {
    /// The keys that lead to each value of a mapping that is edited, new or lost.
    mapped: Vec<Vec<&'v str>>,
    parameters: HashSet<&'v str>,
    /// Those with another definition, and those that draw on anything that is edited.
    conditions: HashSet<&'v str>,
}

/// A mapping has a name and two levels of keys.
const MAPPING_LEVELS: usize = 3;

impl<'v> EditedSources<'v> {
    pub(super) fn between(old: ValueRef<'v>, new: ValueRef<'v>) -> Self {
        let section = |name| versions(old.get(name), new.get(name));
        let mut edited = Self { mapped: Vec::new(), parameters: HashSet::new(), conditions: HashSet::new() };
        edited.add_mapped(old.get("Mappings"), new.get("Mappings"), &[]);
        for (name, [old, new]) in section("Parameters") {
            let [old, new] = [old, new].map(|parameter| parameter?.get("Default"));
            if differ(old.as_slice(), new.as_slice()) {
                edited.parameters.insert(name);
            }
        }
        // A condition can be made of others, so each round may find more.
        let mut others: Vec<_> = section("Conditions").into_iter().collect();
        loop {
            let is_edited = |(_, [old, new]): &mut (_, [Option<ValueRef<'_>>; 2])| {
                differ(old.as_slice(), new.as_slice()) || new.is_some_and(|new| edited.bear_on(new))
            };
            let found: Vec<_> = others.extract_if(.., is_edited).map(|(name, _)| name).collect();
            if found.is_empty() {
                return edited;
            }
            edited.conditions.extend(found);
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.mapped.is_empty() && self.parameters.is_empty() && self.conditions.is_empty()
    }

    pub(super) fn has_condition(&self, name: &str) -> bool {
        self.conditions.contains(name)
    }

    /// Whether the value may come out otherwise, though it is written alike.
    pub(super) fn bear_on(&self, value: ValueRef<'_>) -> bool {
        value.descendants().flat_map(functions::sources).any(|source| match source {
            functions::Source::Name(name) => self.parameters.contains(name),
            functions::Source::Condition(name) => self.has_condition(name),
            functions::Source::Mapping(keys) => self.mapped.iter().any(|edited| {
                edited.iter().zip(&keys).all(|(edited, key)| key.is_none_or(|key| key == *edited))
            }),
        })
    }

    fn add_mapped(&mut self, old: Option<ValueRef<'v>>, new: Option<ValueRef<'v>>, keys: &[&'v str]) {
        if !differ(old.as_slice(), new.as_slice()) {
            return;
        }
        if keys.len() == MAPPING_LEVELS || old.is_none() || new.is_none() {
            return self.mapped.push(keys.to_vec());
        }
        for (key, [old, new]) in versions(old, new) {
            self.add_mapped(old, new, &[keys, &[key]].concat());
        }
    }
}

/// The old and the new member for each key that either object has.
fn versions<'v>(
    old: Option<ValueRef<'v>>,
    new: Option<ValueRef<'v>>,
) -> HashMap<&'v str, [Option<ValueRef<'v>>; 2]> {
    let mut versions: HashMap<_, [_; 2]> = HashMap::new();
    for (side, object) in [old, new].into_iter().enumerate() {
        for member in object.into_iter().flat_map(ValueRef::children) {
            versions.entry(member.key()).or_default()[side] = Some(member);
        }
    }
    versions
}
