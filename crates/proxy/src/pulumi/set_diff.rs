//! Replaces the entries of a provider's diff for each property whose changes lie in a set.
//!
//! The provider alone decides whether a resource changes, and whether it is replaced. Where setwise finds no
//! change in a property, or cannot account for one of the provider's entries in it, those entries stay.

use std::collections::{BTreeMap, BTreeSet};

use setwise_diff::pulumi::{ElementDiff, Verb, lists_defaults, property_path};
use setwise_diff::{Change, ChangeKind, Options, Position, diff};
use setwise_model::{Kind, Sides, Value, ValueRef};
use setwise_paths::{Path, Segment};

use super::describe::describe;
use super::refresh::fills_zero;
use super::wire::{DiffEntry, DiffResponse};
use crate::logic::is_empty;

type Entries = BTreeMap<String, DiffEntry>;

/// A resource that is to be updated or replaced.
pub(super) struct Update<'v> {
    pub(super) old_inputs: &'v Value,
    pub(super) outputs: &'v Value,
    /// The new inputs as the engine has them.
    pub(super) inputs: &'v Value,
    /// The same as the provider got them, with the values that are kept from the outputs.
    pub(super) sent: &'v Value,
}

/// What setwise has found in the properties that the provider calls changed.
pub(super) struct Findings<'r> {
    response: &'r DiffResponse,
    /// The provider's entries. `None` if it only names properties, and no entries can say the same.
    entries: Option<Entries>,
    properties: Vec<Property>,
    /// The fields that the provider calls changed, though no comparison of any two elements would say so.
    uniform_fields: Vec<Field>,
}

/// The keys of a path, without its indexes.
type Field = Vec<String>;

/// One property whose changes lie in a set.
struct Property {
    name: String,
    elements: ElementDiff,
    is_from_inputs: bool,
    real_changes: Vec<String>,
}

pub(super) struct Rewritten {
    /// `None` if the provider's answer is to stay as it is.
    pub(super) entries: Option<Entries>,
    /// The real changes of each set that the engine will not show as they are.
    pub(super) real_changes: Vec<String>,
}

/// Two versions of a resource's properties, of which the engine can print parts.
struct Comparison<'v> {
    old: &'v Value,
    new: &'v Value,
    options: &'v Options,
    is_from_inputs: bool,
}

impl<'r> Findings<'r> {
    /// `options` has no ignore rules, and `ignoring` has all.
    pub(super) fn of_update(
        response: &'r DiffResponse,
        update: &Update<'_>,
        options: &Options,
        ignoring: &Options,
    ) -> Self {
        let &Update { old_inputs, outputs, inputs, sent } = update;
        let edits = diff(old_inputs, inputs, options);
        let of_inputs = Comparison { old: old_inputs, new: inputs, options, is_from_inputs: true };

        // Where the outputs contradict the saved inputs, the edits are not all that the update does.
        let named_fields: BTreeSet<_> = response.entries.keys().map(|path| keys_of_text(path)).collect();
        let has_defaults = lists_defaults(inputs);
        let (mut drifted, mut filled_in) = (BTreeSet::new(), BTreeSet::new());
        for change in diff(outputs, old_inputs, &ignoring.clone().sides(Sides::OutputsToInputs)).changes() {
            let may_be_default = !has_defaults && !named_fields.contains(&keys(&change.path()));
            if is_filled_in(change, may_be_default) {
                filled_in.extend(change.old_pointer());
            } else {
                drifted.insert(property_of(change));
            }
        }

        let mut properties = Vec::new();
        for (name, changes) in by_property(edits.changes()) {
            if is_named(response, &name) && !drifted.contains(&name) {
                properties.extend(of_inputs.property(name, &changes));
            }
        }
        drifted.retain(|name| is_named(response, name));
        if !drifted.is_empty() {
            let options = &options.clone().sides(Sides::OutputsToInputs);
            let of_outputs = Comparison { old: outputs, new: sent, options, is_from_inputs: false };
            let is_real = |change: &&Change| {
                change.kind() != ChangeKind::Remove
                    || change.old_pointer().is_none_or(|pointer| !filled_in.contains(&pointer))
            };
            for (name, changes) in by_property(diff(outputs, sent, options).changes().iter().filter(is_real))
            {
                if drifted.contains(&name) {
                    properties.extend(of_outputs.property(name, &changes));
                }
            }
        }
        let is_uniform = |field: &Field| {
            let mut values = Vec::new();
            for side in [old_inputs, outputs, inputs, sent] {
                collect_field(side.view(), field, &mut values);
            }
            values.iter().all(|value| *value == values[0])
        };
        let uniform_fields = named_fields.into_iter().filter(is_uniform).collect();
        Self { response, entries: entries_of_update(response, update), properties, uniform_fields }
    }

    /// The engine prints a refresh from the old outputs and the new ones. It asks the provider for the way back,
    /// and swaps additions and deletions in the answer.
    pub(super) fn of_refresh(
        response: &'r DiffResponse,
        old: &Value,
        new: &Value,
        options: &Options,
        is_legacy: bool,
    ) -> Self {
        let found = diff(old, new, options);
        let changes =
            by_property(found.changes().iter().filter(|change| !is_legacy || !fills_zero(change, old)));

        let mut entries = response.entries.clone();
        if entries.is_empty() {
            // With no entries, the engine would print every output that differs.
            for name in changes.keys().chain(named_properties(response)) {
                let entry = DiffEntry::new(Verb::Update, false, response.replaces.contains(name));
                entries.insert(path_of(name), entry);
            }
        }
        let comparison = Comparison { old, new, options, is_from_inputs: false };
        let mut properties = Vec::new();
        for (name, changes) in changes {
            if response.entries.is_empty() || is_named(response, &name) {
                properties.extend(comparison.property(name, &changes));
            }
        }
        for Property { elements, .. } in &mut properties {
            // Before an update, the engine prints the refreshed outputs by index, whatever the entries say.
            elements.is_misleading |= elements.has_shifted;
            for (_, verb) in &mut elements.entries {
                *verb = match *verb {
                    Verb::Add => Verb::Delete,
                    Verb::Delete => Verb::Add,
                    Verb::Update => Verb::Update,
                };
            }
        }
        Self { response, entries: Some(entries), properties, uniform_fields: Vec::new() }
    }

    /// Puts the findings in the place of the provider's entries, for the properties where `is_allowed` says so.
    pub(super) fn rewrite(self, is_allowed: impl Fn(&str) -> bool) -> Rewritten {
        let Self { response, mut entries, properties, uniform_fields } = self;
        let mut real_changes = Vec::new();
        let mut has_rewritten = false;
        for property in properties {
            let mut own_fields = uniform_fields.iter().filter(|field| field.first() == Some(&property.name));
            let is_rewritten = is_allowed(&property.name)
                && own_fields.all(|field| property.explains(field))
                && entries.as_mut().is_some_and(|entries| property.replace_in(entries, response));
            if property.elements.is_misleading || !is_rewritten && property.elements.has_shifted {
                real_changes.extend(property.real_changes);
            }
            has_rewritten |= is_rewritten;
        }
        Rewritten { entries: if has_rewritten { entries } else { None }, real_changes }
    }
}

impl Comparison<'_> {
    fn property(&self, name: String, changes: &[&Change]) -> Option<Property> {
        let root = Position::root(self.options);
        let elements = ElementDiff::of(&name, self.old.view(), self.new.view(), changes, &root);
        if !elements.enters_set {
            return None;
        }
        let mut real_changes: Vec<_> = changes.iter().map(|change| describe(change, root.schema())).collect();
        real_changes.dedup();
        Some(Property { name, elements, is_from_inputs: self.is_from_inputs, real_changes })
    }
}

impl Property {
    /// Whether setwise has found a change at, around or inside a field.
    fn explains(&self, field: &Field) -> bool {
        self.elements.entries.iter().any(|(path, _)| meets(path, field))
    }

    /// Tells whether it could. It cannot if the provider replaces the resource for a field that has no change here.
    fn replace_in(&self, entries: &mut Entries, response: &DiffResponse) -> bool {
        let mut replacing_fields = BTreeSet::new();
        for (path, entry) in entries.iter() {
            if entry.replaces() && is_in_property(path, &self.name) {
                replacing_fields.insert(keys_of_text(path));
            }
        }
        if replacing_fields.is_empty() && response.replaces.contains(&self.name) {
            replacing_fields.insert(vec![self.name.clone()]);
        }
        if !replacing_fields.iter().all(|field| self.explains(field)) {
            return false;
        }
        entries.retain(|path, _| !is_in_property(path, &self.name));
        for (path, verb) in &self.elements.entries {
            let replaces = replacing_fields.iter().any(|field| meets(path, field));
            let (path, verb) = property_path(path, *verb);
            entries.insert(path, DiffEntry::new(verb, self.is_from_inputs, replaces));
        }
        true
    }
}

fn meets(path: &Path, field: &Field) -> bool {
    keys(path).iter().zip(field).all(|(own, other)| own == other)
}

/// What each element on the way has in a field, or lacks there.
fn collect_field<'v>(value: ValueRef<'v>, field: &[String], found: &mut Vec<Option<ValueRef<'v>>>) {
    if value.kind() == Kind::Array {
        return value.children().for_each(|element| collect_field(element, field, found));
    }
    let Some((key, rest)) = field.split_first() else { return found.push(Some(value)) };
    match value.get(key) {
        Some(member) => collect_field(member, rest, found),
        None => found.push(None),
    }
}

/// The provider's entries, or one for each property that it names.
fn entries_of_update(response: &DiffResponse, update: &Update<'_>) -> Option<Entries> {
    if !response.entries.is_empty() {
        return Some(response.entries.clone());
    }
    let mut entries = Entries::new();
    for name in named_properties(response) {
        let [old, output, new] =
            [update.old_inputs, update.outputs, update.inputs].map(|side| side.view().get(name));
        let (verb, is_from_inputs) = match (old, new) {
            (None, Some(_)) => (Verb::Add, true),
            (Some(_), None) => (Verb::Delete, true),
            (Some(_), Some(_)) if old != new => (Verb::Update, true),
            (Some(_), Some(_)) if output != new => (Verb::Update, false),
            // No two values show why the provider names it.
            _ => return None,
        };
        entries.insert(path_of(name), DiffEntry::new(verb, is_from_inputs, response.replaces.contains(name)));
    }
    if entries.is_empty() { None } else { Some(entries) }
}

/// Whether the provider has put something into the outputs where the inputs have nothing: an empty value, or a
/// number or a switch that may be its default.
fn is_filled_in(change: &Change, may_be_default: bool) -> bool {
    let Some(output) = change.old_value().map(Value::view) else { return false };
    let is_field =
        change.old_location().is_some_and(|at| matches!(at.segments().last(), Some(Segment::Key(_))));
    let is_default = may_be_default && matches!(output.kind(), Kind::Number | Kind::Bool);
    let is_nothing = output.kind() != Kind::Object && is_empty(output);
    change.kind() == ChangeKind::Remove && is_field && (is_default || is_nothing)
}

fn named_properties(response: &DiffResponse) -> impl Iterator<Item = &String> {
    response.properties.iter().chain(&response.replaces)
}

/// Whether the provider calls a property changed. One that names none at all may mean any.
pub(super) fn is_named(response: &DiffResponse, property: &str) -> bool {
    if !response.entries.is_empty() {
        return response.entries.keys().any(|path| is_in_property(path, property));
    }
    named_properties(response).next().is_none() || named_properties(response).any(|name| name == property)
}

fn by_property<'c>(changes: impl IntoIterator<Item = &'c Change>) -> BTreeMap<String, Vec<&'c Change>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for change in changes {
        groups.entry(property_of(change)).or_default().push(change);
    }
    groups
}

fn property_of(change: &Change) -> String {
    keys(&change.path()).into_iter().next().unwrap_or_default()
}

fn is_in_property(path: &str, property: &str) -> bool {
    keys_of_text(path).first().is_some_and(|first| first == property)
}

fn keys(path: &Path) -> Field {
    let key = |segment: &Segment| if let Segment::Key(key) = segment { Some(key.clone()) } else { None };
    path.segments().iter().filter_map(key).collect()
}

/// The engine takes a path that it cannot parse for one key.
fn keys_of_text(path: &str) -> Field {
    path.parse().map_or_else(|_| vec![path.to_owned()], |path| keys(&path))
}

fn path_of(property: &str) -> String {
    let (path, _) = property_path(&Path::from_iter([Segment::key(property)]), Verb::Update);
    path
}
