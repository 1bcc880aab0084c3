//! What a tool must do to get from one version of a document to the next, where it makes no plan that says so.
//!
//! No rule of the user's has a say here, since the tool knows of none.

use std::collections::{HashMap, HashSet};

use setwise_diff::{Note, Options, diff};
use setwise_model::{FixedField, Kind, Resource, Value, ValueRef, fixed_fields, functions};
use setwise_paths::Segment;

/// The deletions and replacements between two versions of a CloudFormation template.
pub(crate) fn of_template(resource: &Resource, old: &Value, new: &Value) -> Vec<Note> {
    let mut edited: HashMap<String, HashSet<String>> = HashMap::new();
    for keys in changed_keys(resource, old, new) {
        if let [_, name, _, property, ..] = &keys[..] {
            edited.entry(name.clone()).or_default().insert(property.clone());
        }
    }
    let [old_conditions, new_conditions] = [old, new].map(|template| template.view().get("Conditions"));
    let templates = Templates { edited, old_conditions, new_conditions };
    let mut notes = Vec::new();
    templates.compare(old.view().get("Resources"), new.view().get("Resources"), &mut notes);
    notes
}

/// The replacement of a Kubernetes object, if the server would refuse to edit it.
pub(crate) fn of_object(resource: &Resource, old: &Value, new: &Value) -> Option<Note> {
    let [old_name, new_name] = [old, new].map(|object| object.view().get("metadata")?.get("name"));
    if old_name.is_none() || old_name != new_name || old.view().is_identical(new.view()) {
        return None;
    }
    let kind = match new.view().get("apiVersion")?.as_str()?.split_once('/') {
        Some((group, _)) => format!("{}.{group}", resource.type_name),
        None => resource.type_name.clone(),
    };
    let mut fields = fixed_fields(&kind);
    fields.retain(|field| differs(field, Some(old.view()), Some(new.view())));
    if fields.is_empty() {
        return None;
    }
    let changed = changed_keys(resource, old, new);
    let is_edited = |field: &&FixedField| {
        changed.iter().any(|keys| keys.iter().zip(field.path.split('.')).all(|(key, step)| key == step))
    };
    fields.iter().find(is_edited).map(|field| recreated(None, field))
}

/// The replacement of a Kubernetes object by one whose name has another generated suffix.
pub(crate) fn of_renamed(resource: &Resource, old: &Value, new: &Value) -> Option<Note> {
    let [old_name, new_name] = [old, new].map(|object| object.view().get("metadata")?.get("name"));
    let is_renamed = !resource.type_name.is_empty() && old_name != new_name;
    is_renamed.then(|| Note::Recreated { name: None, field: "metadata.name".to_owned(), is_certain: true })
}

struct Templates<'v> {
    /// By resource, the properties that really change. Others differ at most in the order of a set or in spelling.
    edited: HashMap<String, HashSet<String>>,
    old_conditions: Option<ValueRef<'v>>,
    new_conditions: Option<ValueRef<'v>>,
}

impl Templates<'_> {
    /// Takes two versions of an object whose members are resources and loops.
    fn compare(&self, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>, notes: &mut Vec<Note>) {
        let remaining: HashMap<_, _> = children(new).map(|entry| (entry.key(), entry)).collect();
        // The body of a loop is an element, and so has no key.
        let is_in_loop = old.is_some_and(|body| body.key().is_empty());
        for old in children(old) {
            let name = old.key();
            let Some(&new) = remaining.get(name) else {
                notes.push(Note::ResourceDeleted(name.to_owned()));
                continue;
            };
            if functions::is_loop(name) {
                let keeps = |value| children(new.at(1)).any(|kept| kept == value);
                if old.at(1) != new.at(1) && !children(old.at(1)).all(keeps) {
                    notes.push(Note::ResourceDeleted(format!("A resource of {name}")));
                }
                self.compare(old.at(2), new.at(2), notes);
            } else if let Some(note) = self.replacement(name, is_in_loop, old, new) {
                notes.push(note);
            } else if self.has_other_condition(old, new) {
                notes.push(Note::ConditionChanged(name.to_owned()));
            }
        }
    }

    fn replacement(
        &self,
        name: &str,
        is_in_loop: bool,
        old: ValueRef<'_>,
        new: ValueRef<'_>,
    ) -> Option<Note> {
        if old.get("Type") != new.get("Type") {
            return Some(Note::Recreated {
                name: Some(name.to_owned()),
                field: "Type".to_owned(),
                is_certain: true,
            });
        }
        let (old_properties, new_properties) = (old.get("Properties"), new.get("Properties"));
        if old_properties == new_properties {
            return None;
        }
        let fields = fixed_fields(new.get("Type")?.as_str()?);
        let is_edited = |field: &&FixedField| {
            let property = field.path.split('.').next().unwrap_or_default();
            let is_real = is_in_loop || self.edited.get(name).is_some_and(|edited| edited.contains(property));
            is_real && differs(field, old_properties, new_properties)
        };
        fields.iter().find(is_edited).map(|field| recreated(Some(name), field))
    }

    fn has_other_condition(&self, old: ValueRef<'_>, new: ValueRef<'_>) -> bool {
        let Some(name) = new.get("Condition").and_then(ValueRef::as_str) else { return false };
        old.get("Condition") != new.get("Condition") || self.is_redefined(name)
    }

    /// Whether a condition, or one that it is made of, has another definition.
    fn is_redefined(&self, name: &str) -> bool {
        let mut seen = HashSet::new();
        let mut pending = vec![name.to_owned()];
        while let Some(name) = pending.pop() {
            let [old, new] = [self.old_conditions, self.new_conditions].map(|all| all?.get(&name));
            if old != new {
                return true;
            }
            let parts =
                new.into_iter().flat_map(ValueRef::descendants).filter(|part| part.key() == "Condition");
            pending.extend(
                parts
                    .filter_map(ValueRef::as_str)
                    .map(str::to_owned)
                    .filter(|name| seen.insert(name.clone())),
            );
        }
        false
    }
}

fn recreated(name: Option<&str>, field: &FixedField) -> Note {
    Note::Recreated {
        name: name.map(str::to_owned),
        field: field.path.to_owned(),
        is_certain: field.is_certain,
    }
}

/// The keys that lead to each real change.
fn changed_keys(resource: &Resource, old: &Value, new: &Value) -> Vec<Vec<String>> {
    let key = |step: &Segment| if let Segment::Key(key) = step { Some(key.clone()) } else { None };
    let found = diff(old, new, &Options::new().resource(resource).show_sensitive(true));
    found.changes().iter().map(|change| change.path().segments().iter().filter_map(key).collect()).collect()
}

fn differs(field: &FixedField, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>) -> bool {
    let is_on = |switch| old.and_then(|old| old.get(switch)?.as_bool()) == Some(true);
    let steps: Vec<_> = field.path.split('.').collect();
    let [old_values, new_values] =
        [old, new].map(|root| root.map_or_else(Vec::new, |root| select(root, &steps)));
    let is_left_out = field.is_defaulted && (old_values.is_empty() || new_values.is_empty());
    field.switch.is_none_or(is_on) && !is_left_out && old_values != new_values
}

/// The values at a path. A function on the way stands for all that lies behind it.
fn select<'v>(value: ValueRef<'v>, steps: &[&str]) -> Vec<ValueRef<'v>> {
    let Some((step, rest)) = steps.split_first() else { return vec![value] };
    if value.kind() == Kind::Array {
        let inner = if *step == "*" { rest } else { steps };
        return value.children().flat_map(|element| select(element, inner)).collect();
    }
    if value.children().any(|member| functions::is_name(member.key(), true)) {
        return vec![value];
    }
    let members = value.children().filter(|member| *step == "*" || member.key() == *step);
    members.flat_map(|member| select(member, rest)).collect()
}

fn children(value: Option<ValueRef<'_>>) -> impl Iterator<Item = ValueRef<'_>> {
    value.into_iter().flat_map(ValueRef::children)
}
