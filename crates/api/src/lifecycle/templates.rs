//! The deletions and replacements between two versions of a CloudFormation template.

use std::collections::{HashMap, HashSet};

use setwise_diff::{Note, Options, diff};
use setwise_model::{FixedField, Refusal, Resource, Value, ValueRef, fixed_fields, functions};

use super::fields::{differ, is_call, is_refused, keys_of, numerals, values_of};
use super::sources::EditedSources;

pub(crate) fn of_template(resource: &Resource, old: &Value, new: &Value) -> Vec<Note> {
    let mut edited: HashMap<String, HashSet<String>> = HashMap::new();
    for change in diff(old, new, &Options::new().resource(resource).show_sensitive(true)).changes() {
        if let [_, name, _, property, ..] = &keys_of(change)[..] {
            edited.entry(name.clone()).or_default().insert(property.clone());
        }
    }
    let templates = Templates { edited, sources: EditedSources::between(old.view(), new.view()) };
    let mut notes = Vec::new();
    templates.compare(old.view().get("Resources"), new.view().get("Resources"), &mut notes);
    notes
}

struct Templates<'v> {
    /// By resource, the properties that really change. Others differ at most in the order of a set or in spelling.
    edited: HashMap<String, HashSet<String>>,
    sources: EditedSources<'v>,
}

impl Templates<'_> {
    /// Takes two versions of an object whose members are resources and loops.
    fn compare(&self, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>, notes: &mut Vec<Note>) {
        let remaining: HashMap<_, _> = children(new).map(|entry| (identity(entry), entry)).collect();
        // The body of a loop is an element, and so has no key.
        let is_in_loop = old.is_some_and(|body| body.key().is_empty());
        for old in children(old) {
            let name = old.key();
            let by_name = || new?.get(name).filter(|_| functions::is_loop(name));
            let Some(new) = remaining.get(&identity(old)).copied().or_else(by_name) else {
                notes.push(Note::ResourceDeleted(name.to_owned()));
                continue;
            };
            if functions::is_loop(name) {
                notes.extend(self.loss_in_loop(old, new));
                self.compare(old.at(2), new.at(2), notes);
            } else if functions::is_name(name, false) {
                if differ(&[old], &[new]) || self.sources.bear_on(new) {
                    notes.push(may_be_deleted(format!("A resource of {name}"), "its arguments change"));
                }
            } else {
                notes.extend(self.of_resource(is_in_loop, old, new));
            }
        }
    }

    fn loss_in_loop(&self, old: ValueRef<'_>, new: ValueRef<'_>) -> Option<Note> {
        let name = format!("A resource of {}", old.key());
        let (old_values, new_values) = (old.at(1)?, new.at(1)?);
        if old_values.descendants().chain(new_values.descendants()).any(is_call) {
            let may_differ = differ(&[old_values], &[new_values]) || self.sources.bear_on(new_values);
            return may_differ.then(|| may_be_deleted(name, "the values of the loop change"));
        }
        let kept: HashSet<_> = new_values.children().map(|value| (value, numerals(value))).collect();
        old_values
            .children()
            .any(|value| !kept.contains(&(value, numerals(value))))
            .then_some(Note::ResourceDeleted(name))
    }

    fn of_resource(&self, is_in_loop: bool, old: ValueRef<'_>, new: ValueRef<'_>) -> Option<Note> {
        let name = old.key();
        if old.get("Type") != new.get("Type") {
            return Some(Note::Recreated {
                name: Some(name.to_owned()),
                field: "Type".to_owned(),
                is_certain: true,
            });
        }
        let (old_properties, new_properties) = (old.get("Properties"), new.get("Properties"));
        if differ(old_properties.as_slice(), new_properties.as_slice()) || !self.sources.is_empty() {
            let fields = new.get("Type").and_then(ValueRef::as_str).map(fixed_fields).unwrap_or_default();
            let of_field = |field| self.of_field(name, is_in_loop, field, old_properties, new_properties);
            if let Some(note) = fields.iter().find_map(of_field) {
                return Some(note);
            }
        }
        let condition = new.get("Condition")?.as_str()?;
        let may_differ =
            old.get("Condition") != new.get("Condition") || self.sources.has_condition(condition);
        may_differ.then(|| may_be_deleted(name.to_owned(), "its condition changes"))
    }

    fn of_field(
        &self,
        name: &str,
        is_in_loop: bool,
        field: &FixedField,
        old: Option<ValueRef<'_>>,
        new: Option<ValueRef<'_>>,
    ) -> Option<Note> {
        let property = field.path.split('.').next().unwrap_or_default();
        let is_real = is_in_loop || self.edited.get(name).is_some_and(|edited| edited.contains(property));
        if field.refusal == Refusal::OfLostEntry {
            return (is_real && is_refused(field, old, new))
                .then(|| may_be_deleted(format!("A resource of {name}"), "an entry that makes it is gone"));
        }
        let (old_values, new_values) = (values_of(field, old), values_of(field, new));
        let is_edited = match field.refusal {
            Refusal::OfAnyEdit => is_real && differ(&old_values, &new_values),
            _ => is_real && is_refused(field, old, new),
        };
        if !is_edited && !new_values.iter().any(|value| self.sources.bear_on(*value)) {
            return None;
        }
        // Two functions that are written differently may still give the same value.
        let has_function =
            old_values.into_iter().chain(new_values).flat_map(ValueRef::descendants).any(is_call);
        Some(Note::Recreated {
            name: Some(name.to_owned()),
            field: field.path.to_owned(),
            is_certain: field.is_certain && is_edited && !has_function,
        })
    }
}

/// A resource is known by its logical id. A loop is known by the ids in its body, since its own name is in none.
fn identity(entry: ValueRef<'_>) -> Vec<&str> {
    if !functions::is_loop(entry.key()) {
        return vec![entry.key()];
    }
    let variable = entry.at(0).and_then(ValueRef::as_str).unwrap_or_default();
    children(entry.at(2)).map(ValueRef::key).chain([variable]).collect()
}

fn may_be_deleted(name: String, cause: &'static str) -> Note {
    Note::MayBeDeleted { name, cause }
}

fn children(value: Option<ValueRef<'_>>) -> impl Iterator<Item = ValueRef<'_>> {
    value.into_iter().flat_map(ValueRef::children)
}
