//! The secrets of the inputs of a review, by where they must stay hidden.

use std::borrow::Cow;
use std::sync::OnceLock;

use foldhash::HashMap;
use setwise_model::{Plan, Resource, State, Value};

use super::pulumi;
use super::rules::{Rules, options_for};
use crate::Options;
use crate::secrets::Secrets;

pub(super) struct InputSecrets<'i> {
    rules: &'i dyn Rules,
    everywhere: Secrets,
    /// A resource's drift, its change and its deposed instances may mark different copies of one secret.
    by_address: HashMap<&'i str, Vec<(&'i Resource, &'i Value)>>,
    for_outputs: OnceLock<Secrets>,
}

impl<'i> InputSecrets<'i> {
    pub(super) fn new(plans: &[&'i Plan], states: &[&'i State], rules: &'i dyn Rules) -> Self {
        let mut everywhere = Secrets::default();
        let mut by_address: HashMap<_, Vec<_>> = HashMap::default();
        for plan in plans {
            for secret in &plan.secrets {
                everywhere.learn(secret.view(), &Options::new());
            }
            for change in plan.changes.iter().chain(&plan.drift) {
                let values = [&change.before, &change.after, &change.old_outputs];
                for address in [&change.resource.address].into_iter().chain(&change.previous_address) {
                    let entries = values.into_iter().flatten().map(|value| (&change.resource, value));
                    by_address.entry(address.as_str()).or_default().extend(entries);
                }
            }
        }
        for state in states {
            for (resource, value) in state.resources.iter().chain(&state.inputs) {
                by_address.entry(resource.address.as_str()).or_default().push((resource, value));
            }
        }
        everywhere.any_mark = false;
        Self { rules, everywhere, by_address, for_outputs: OnceLock::new() }
    }

    /// What must stay hidden in one resource. Outputs may repeat the values of any other.
    pub(super) fn of(&self, resource: &Resource) -> Cow<'_, Secrets> {
        if resource.is_output || resource.type_name == pulumi::STACK {
            return Cow::Borrowed(
                self.for_outputs.get_or_init(|| self.learn(self.by_address.values().flatten())),
            );
        }
        Cow::Owned(self.learn(self.by_address.get(resource.address.as_str()).into_iter().flatten()))
    }

    fn learn<'e>(&self, entries: impl Iterator<Item = &'e (&'e Resource, &'e Value)>) -> Secrets {
        let mut secrets = self.everywhere.clone();
        for (resource, value) in entries {
            secrets.learn(value.view(), &options_for(self.rules, resource, None, None));
        }
        secrets
    }
}
