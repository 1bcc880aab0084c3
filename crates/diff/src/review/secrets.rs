//! The secrets of all the inputs of a review, learned once.

use std::sync::Arc;

use foldhash::HashMap;
use setwise_match::Rules;
use setwise_model::{Mark, Plan, Resource, Schema, State, Stored, Value};

use super::rules::options_for;
use crate::secrets::{Learner, Local, Secrets};

pub(super) struct InputSecrets<'i> {
    everywhere: Secrets,
    /// A resource's drift, its change and its deposed instances share what is known of it alone.
    by_address: HashMap<&'i str, Arc<Local>>,
    /// Outputs may repeat the values of any resource.
    for_outputs: Arc<Local>,
}

impl<'i> InputSecrets<'i> {
    pub(super) fn new(plans: &[&'i Plan], states: &[&'i State], rules: &dyn Rules) -> Self {
        let gathering = Gathering::of(plans, states, rules);
        let mut for_outputs = Local::default();
        for local in gathering.by_address.values() {
            for_outputs.add_texts_of(local);
        }
        Self {
            everywhere: gathering.learner.finish(),
            by_address: gathering
                .by_address
                .into_iter()
                .map(|(address, local)| (address, Arc::new(local)))
                .collect(),
            for_outputs: Arc::new(for_outputs),
        }
    }

    /// What must stay hidden in one resource.
    pub(super) fn of(&self, resource: &Resource) -> Secrets {
        if resource.is_output || resource.is_pulumi_stack() {
            return self.everywhere.with(Arc::clone(&self.for_outputs));
        }
        match self.by_address.get(resource.address.as_str()) {
            Some(local) => self.everywhere.with(Arc::clone(local)),
            None => self.everywhere.clone(),
        }
    }

    /// What must stay hidden where two resources are compared with each other.
    pub(super) fn of_both(&self, first: &Resource, second: &Resource) -> Secrets {
        let mut both = Local::default();
        for local in
            [first, second].iter().filter_map(|resource| self.by_address.get(resource.address.as_str()))
        {
            both.add_texts_of(local);
        }
        self.everywhere.with(Arc::new(both))
    }
}

/// A learner that knows all secrets of these inputs, for values in which their resources cannot be told apart.
pub(super) fn learner_of(plans: &[&Plan], states: &[&State], rules: &dyn Rules) -> Learner {
    let Gathering { mut learner, by_address, .. } = Gathering::of(plans, states, rules);
    for local in by_address.into_values() {
        learner.share(local);
    }
    learner
}

/// Whether a resource has the schema and the value of another, and no marks of its own.
fn repeats(stored: &Stored, known: &Stored) -> bool {
    let [schema, known_schema] =
        [stored, known].map(|stored| stored.resource.schema.as_ref().map(Schema::view));
    schema == known_schema
        && stored.inputs.is_none()
        && !stored.value.view().contains(Mark::Sensitive)
        && stored.value.view().is_identical(known.value.view())
}

struct Gathering<'i, 'r> {
    learner: Learner,
    by_address: HashMap<&'i str, Local>,
    rules: &'r dyn Rules,
}

impl<'i, 'r> Gathering<'i, 'r> {
    fn of(plans: &[&'i Plan], states: &[&'i State], rules: &'r dyn Rules) -> Self {
        let mut gathering = Self { learner: Learner::default(), by_address: HashMap::default(), rules };
        for plan in plans {
            gathering.learn_loose(&plan.secrets);
            for change in plan.changes.iter().chain(&plan.drift) {
                for value in [&change.before, &change.after, &change.pulumi.old_outputs].into_iter().flatten()
                {
                    gathering.learn(&change.resource.address, &change.resource, value);
                    if let Some(previous) = &change.previous_address {
                        gathering.learn(previous, &change.resource, value);
                    }
                }
            }
        }
        // Most resources are the same in both of two states, and teach nothing the second time.
        let mut learned: HashMap<&str, &Stored> = HashMap::default();
        for state in states {
            for stored in &state.resources {
                if learned
                    .insert(&stored.resource.address, stored)
                    .is_some_and(|known| repeats(stored, known))
                {
                    continue;
                }
                for value in stored.values() {
                    gathering.learn(&stored.resource.address, &stored.resource, value);
                }
            }
        }
        gathering
    }

    fn learn(&mut self, address: &'i str, resource: &Resource, value: &Value) {
        let schema_has_secrets = resource.schema.as_ref().is_some_and(|schema| schema.view().holds_secrets());
        if schema_has_secrets || Learner::may_find_any(value.view()) {
            let options = options_for(self.rules, resource, None, None);
            self.learner.learn(value.view(), &options, self.by_address.entry(address).or_default());
        }
    }

    /// Learns secrets that belong to no resource. One that is marked whole, as a sensitive variable is, may
    /// recur anywhere, however short its parts are.
    fn learn_loose(&mut self, secrets: &[Value]) {
        let options = options_for(self.rules, &Resource::default(), None, None);
        for secret in secrets {
            let mut local = Local::default();
            self.learner.learn(secret.view(), &options, &mut local);
            if secret.view().has(Mark::Sensitive) {
                self.learner.share(local);
            }
        }
    }
}
