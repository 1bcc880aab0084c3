//! Two states, or two values of one resource.

use foldhash::{HashMap, HashSet};
use setwise_match::{Both, Rules};
use setwise_model::{Action, Origin, Plan, Resource, State, Stored, Value, ValueRef};

use super::Review;
use super::note::Note;
use super::pulumi::{exports, record};
use super::resource::{ResourceDiff, either_lacks_marks, identity};
use super::rules::{defaults_of, options_for};
use super::secrets::{InputSecrets, learner_of};
use crate::secrets::{Secrets, holders};
use crate::walk::Walk;
use crate::{Change, ChangeKind};

impl Review {
    /// Compares two values of one resource. For bare values its address and type may be empty.
    ///
    /// The rule `zero` applies only if the new value shows that a provider filled in its defaults.
    pub fn of_values(resource: &Resource, old: &Value, new: &Value, rules: &dyn Rules) -> Self {
        Self::of_values_beside(resource, [old, new], &[], &[], rules)
    }

    /// Like [`Review::of_values`], where the secrets of these plans and states stay hidden too. They are what
    /// the two values also are, if those were read as plain data.
    pub fn of_values_beside(
        resource: &Resource,
        [old, new]: [&Value; 2],
        plans: &[&Plan],
        states: &[&State],
        rules: &dyn Rules,
    ) -> Self {
        let learner = learner_of(plans, states, rules);
        let secrets = Secrets::with_values(learner, old, new, &options_for(rules, resource, None, None));
        let (old, new) = (holders::marked(old), holders::marked(new));
        let mut resource = resource.clone();
        resource.semantics.defaults = defaults_of(new.view());
        Self {
            resources: vec![compare(&resource, &old, &new, &secrets, rules)],
            detail: rules.detail(),
            ..Self::default()
        }
    }

    /// Compares two Terraform states, or two Pulumi stack exports.
    pub fn of_states(old: &State, new: &State, rules: &dyn Rules) -> Self {
        let comparer = StateComparer { secrets: InputSecrets::new(&[], &[old, new], rules), rules };
        let (old_entries, new_entries) = (&old.resources, &new.resources);
        let old_urns =
            exports::renamed(&only_in(old_entries, new_entries), &only_in(new_entries, old_entries));
        let mut unmatched: HashMap<_, _> =
            old_entries.iter().map(|entry| (identity(&entry.resource), entry)).collect();
        let mut resources = Vec::new();
        for entry in new_entries {
            let was = old_urns.get(&identity(&entry.resource)).copied().unwrap_or(&entry.resource);
            let result = match unmatched.remove(&identity(was)) {
                Some(old_entry) => comparer.pair(old_entry, entry),
                None => comparer.creation(entry),
            };
            if result.is_real() || result.previous_address.is_some() || result.diff.counts().next().is_some()
            {
                resources.push(result);
            }
        }
        for entry in old_entries.iter().filter(|entry| unmatched.contains_key(&identity(&entry.resource))) {
            resources.push(comparer.deletion(entry));
        }
        Self { tool: Some(new.tool), resources, detail: rules.detail(), ..Self::default() }
    }
}

/// A Terraform state records no replacement. Only the id tells of one, and a few types change theirs in place.
fn has_another_id(old: &Stored, new: &Stored) -> bool {
    let [old_id, new_id] = [old, new].map(|stored| stored.value.view().get("id").and_then(ValueRef::as_str));
    let is_managed = !new.resource.is_output && new.resource.semantics.origin != Origin::Document;
    is_managed
        && !new.resource.type_name.is_empty()
        && old_id.zip(new_id).is_some_and(|(old, new)| old != new)
}

fn only_in<'s>(entries: &'s [Stored], others: &[Stored]) -> Vec<&'s Resource> {
    let others: HashSet<_> = others.iter().map(|entry| identity(&entry.resource)).collect();
    entries
        .iter()
        .map(|entry| &entry.resource)
        .filter(|resource| !others.contains(&identity(resource)))
        .collect()
}

struct StateComparer<'r> {
    secrets: InputSecrets<'r>,
    rules: &'r dyn Rules,
}

impl StateComparer<'_> {
    fn creation(&self, entry: &Stored) -> ResourceDiff {
        let options = options_for(self.rules, &entry.resource, None, None);
        let secrets = self.secrets.of(&entry.resource);
        ResourceDiff::of_creation(
            &entry.resource,
            Some(&holders::marked(&entry.value)),
            Walk::new(&secrets),
            options,
        )
    }

    fn deletion(&self, entry: &Stored) -> ResourceDiff {
        let options = options_for(self.rules, &entry.resource, None, None);
        let secrets = self.secrets.of(&entry.resource);
        ResourceDiff::with_values(
            &entry.resource,
            Action::Delete,
            Some(&holders::marked(&entry.value)),
            &secrets,
            options,
        )
    }

    fn pair(&self, old: &Stored, new: &Stored) -> ResourceDiff {
        let mut result = self.values(old, new);
        let mut notes = Vec::new();
        if new.resource.is_tainted && !old.resource.is_tainted {
            notes.push(Note::Tainted);
        }
        let mut is_replaced = false;
        if let (Some(old), Some(new)) = (&old.resource.record, &new.resource.record) {
            notes.extend(record::between_exports(old, new));
            is_replaced = record::is_another_object(old, new);
        }
        // A replacement ends a taint too, and shows as other changes.
        if old.resource.is_tainted && !new.resource.is_tainted && !is_replaced && !result.is_real() {
            notes.push(Note::OptionChanged { name: "taint", is_on: false });
        }
        if !notes.is_empty() {
            result.diff.changes.push(Change::without_values(ChangeKind::Update));
        }
        if is_replaced {
            result.action = Action::Replace;
            notes.push(Note::AnotherObject);
        } else if result.is_real() {
            result.action = Action::Update;
        }
        result.notes.extend(notes);
        if new.resource.record.is_none()
            && !new.resource.is_data
            && has_another_id(old, new)
            && result.is_real()
        {
            result.notes.push(Note::Recreated { name: None, field: "id".to_owned(), is_certain: false });
        }
        if old.resource.address != new.resource.address {
            result.previous_address = Some(old.resource.address.clone());
        }
        result
    }

    fn values(&self, old: &Stored, new: &Stored) -> ResourceDiff {
        let resource = &either_lacks_marks(&new.resource, &old.resource);
        let has_edited_inputs = old
            .inputs
            .as_ref()
            .zip(new.inputs.as_ref())
            .is_some_and(|(old, new)| !old.view().is_identical(new.view()));
        if old.value.view().is_identical(new.value.view()) && !has_edited_inputs {
            return ResourceDiff::without_changes(resource, Action::NoOp);
        }
        let (old, new) = (holders::marked_stored(old), holders::marked_stored(new));
        let inputs = old.inputs.as_ref().zip(new.inputs.as_ref()).map(|(old, new)| Both { old, new });
        let options = options_for(self.rules, resource, Some(&old.value), Some(&new.value));
        let secrets = self.secrets.of(resource);
        let walk = Walk::new(&secrets);
        let mut outcome = walk.between(&old.value, &new.value, &options);
        let mut edits = Vec::new();
        if let Some(inputs) = inputs.filter(|_| has_edited_inputs) {
            let outputs = Both { old: &old.value, new: &new.value };
            edits = exports::unechoed_edits(resource, inputs, outputs, &outcome, walk, self.rules);
        }
        for finding in &mut outcome.findings {
            finding.change.from_outputs = old.inputs.is_some() && finding.is_real();
        }
        outcome.findings.extend(edits);
        ResourceDiff::new(resource, Action::NoOp, outcome, &options)
    }
}

fn compare(
    resource: &Resource,
    old: &Value,
    new: &Value,
    secrets: &Secrets,
    rules: &dyn Rules,
) -> ResourceDiff {
    let options = options_for(rules, resource, Some(old), Some(new));
    let outcome = Walk::new(secrets).between(old, new, &options);
    let mut result = ResourceDiff::new(resource, Action::Update, outcome, &options);
    if options.is_outputs_to_inputs() {
        result.mark_as_from_outputs();
    }
    if !result.is_real() {
        result.action = Action::NoOp;
    }
    result
}
