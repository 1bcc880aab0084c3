//! Two states, or two values of one resource.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};
use setwise_model::{Action, Resource, State, Value};

use super::{
    Note, ResourceDiff, Review, Rules, creation, either_lacks_marks, holds_outputs, identity, learn,
    options_for, whole,
};
use crate::ChangeKind;
use crate::secrets::Secrets;
use crate::walk::Walk;

impl Review {
    /// Compares two values of one resource. For bare values its address and type may be empty.
    pub fn of_values(resource: &Resource, old: &Value, new: &Value, rules: &dyn Rules) -> Self {
        let mut secrets = Secrets::default();
        learn(&mut secrets, rules, resource, [old, new]);
        Self { resources: vec![compare(resource, old, new, &secrets, rules)], ..Self::default() }
    }

    /// Compares two Terraform states, or two Pulumi stack exports.
    pub fn of_states(old: &State, new: &State, rules: &dyn Rules) -> Self {
        let mut values: HashMap<&str, Vec<_>> = HashMap::default();
        for entry in [old, new].into_iter().flat_map(|state| state.resources.iter().chain(&state.inputs)) {
            values.entry(&entry.0.address).or_default().push(entry);
        }
        let gather = |entries: &mut dyn Iterator<Item = &&(Resource, Value)>| {
            let mut secrets = Secrets::default();
            entries.for_each(|(resource, value)| learn(&mut secrets, rules, resource, [value]));
            secrets
        };
        let for_outputs = LazyCell::new(|| gather(&mut values.values().flatten()));

        let before: HashMap<_, _> = old.resources.iter().map(|entry| (identity(&entry.0), entry)).collect();
        let mut resources = Vec::new();
        for (resource, value) in &new.resources {
            let previous = before.get(&identity(resource));
            if resource.is_tainted && previous.is_some_and(|previous| !previous.0.is_tainted) {
                resources.push(whole(resource, ChangeKind::Update, Note::Tainted));
            }
            if previous.is_some_and(|previous| previous.1.view().is_identical(value.view())) {
                continue;
            }
            let own = LazyCell::new(|| gather(&mut values[resource.address.as_str()].iter()));
            let secrets: &Secrets = if holds_outputs(resource) { &for_outputs } else { &own };
            resources.push(match previous {
                Some((was, previous)) => {
                    compare(&either_lacks_marks(resource, was), previous, value, secrets, rules)
                }
                None => creation(
                    Walk::new(secrets),
                    resource,
                    Some(value),
                    options_for(rules, resource, None, None),
                ),
            });
        }
        let after: HashSet<_> = new.resources.iter().map(|entry| identity(&entry.0)).collect();
        for (resource, _) in old.resources.iter().filter(|entry| !after.contains(&identity(&entry.0))) {
            resources.push(ResourceDiff {
                resource: resource.clone(),
                action: Action::Delete,
                ..ResourceDiff::default()
            });
        }
        resources.retain(ResourceDiff::is_worth_listing);
        let has_outputs: HashSet<_> = old.inputs.iter().map(|entry| identity(&entry.0)).collect();
        for result in resources.iter_mut().filter(|result| has_outputs.contains(&identity(&result.resource)))
        {
            result.diff.changes.iter_mut().for_each(|change| change.from_outputs = true);
        }
        Self { tool: Some(new.tool), resources, ..Self::default() }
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
    let outcome = Walk::new(secrets).run(Some(old.view()), Some(new.view()), &options);
    let mut result = ResourceDiff::new(resource, Action::Update, outcome, &options);
    result.diff.changes.iter_mut().for_each(|change| change.from_outputs = options.is_outputs_to_inputs());
    if !result.is_real() {
        result.action = Action::NoOp;
    }
    result
}
