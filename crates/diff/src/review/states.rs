//! Two states, or two values of one resource.

use foldhash::{HashMap, HashSet};
use setwise_model::{Action, Resource, State, Value};

use super::Review;
use super::note::Note;
use super::resource::{ResourceDiff, either_lacks_marks, identity};
use super::rules::{Bare, Rules, options_for};
use super::secrets::InputSecrets;
use crate::ChangeKind;
use crate::secrets::Secrets;
use crate::walk::Walk;

impl Review {
    /// Compares two values of one resource. For bare values its address and type may be empty.
    ///
    /// The rule `zero` applies only if the new value shows that a provider filled in its defaults.
    pub fn of_values(resource: &Resource, old: &Value, new: &Value, rules: &dyn Rules) -> Self {
        let secrets = Secrets::of_values(old, new, &options_for(rules, resource, None, None));
        Self { resources: vec![compare(resource, old, new, &secrets, &Bare(rules))], ..Self::default() }
    }

    /// Compares two Terraform states, or two Pulumi stack exports.
    pub fn of_states(old: &State, new: &State, rules: &dyn Rules) -> Self {
        let secrets = InputSecrets::new(&[], &[old, new], rules);
        let before: HashMap<_, _> =
            old.resources.iter().map(|(resource, value)| (identity(resource), (resource, value))).collect();
        let mut resources = Vec::new();
        for (resource, value) in &new.resources {
            let Some(&(was, old_value)) = before.get(&identity(resource)) else {
                let options = options_for(rules, resource, None, None);
                resources.push(ResourceDiff::of_creation(
                    resource,
                    Some(value),
                    Walk::new(&secrets.of(resource)),
                    options,
                ));
                continue;
            };
            if resource.is_tainted && !was.is_tainted {
                resources.push(ResourceDiff::of_whole(resource, ChangeKind::Update, Note::Tainted));
            }
            if !old_value.view().is_identical(value.view()) {
                let result = compare(
                    &either_lacks_marks(resource, was),
                    old_value,
                    value,
                    &secrets.of(resource),
                    rules,
                );
                if result.is_real() || result.diff.counts().next().is_some() {
                    resources.push(result);
                }
            }
        }
        let after: HashSet<_> = new.resources.iter().map(|(resource, _)| identity(resource)).collect();
        for (resource, _) in &old.resources {
            if !after.contains(&identity(resource)) {
                resources.push(ResourceDiff::without_changes(resource, Action::Delete));
            }
        }
        let has_outputs: HashSet<_> = old.inputs.iter().map(|(resource, _)| identity(resource)).collect();
        for result in &mut resources {
            if has_outputs.contains(&identity(&result.resource)) {
                result.mark_as_from_outputs();
            }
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
