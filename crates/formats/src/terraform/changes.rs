//! What the readers of plans in JSON and of saved plans do alike.

use std::collections::HashSet;

use setwise_model::{Action, Plan, Resource, ResourceChange, Schema, State, Stored, Value};

use super::address::Mode;
use crate::context::Context;

/// A resource that has no schema yet.
pub(super) fn resource(address: String, type_name: &str, mode: Mode) -> Resource {
    let mut resource = Resource::new(address, type_name);
    resource.is_data = mode == Mode::Data;
    resource
}

pub(super) fn schema_of(resource: &Resource, context: Context<'_>) -> Option<Schema> {
    if resource.is_data {
        context.schemas.get(&format!("data.{}", resource.type_name))
    } else {
        context.schemas.get(&resource.type_name)
    }
}

/// Whether the values of a change go into the plan. Of any other, only the secrets do.
pub(super) fn keeps_values(action: Action, context: Context<'_>) -> bool {
    action != Action::NoOp || context.keeps_unchanged
}

pub(super) fn has_before(action: Action) -> bool {
    action != Action::Create
}

pub(super) fn has_after(action: Action) -> bool {
    !matches!(action, Action::Delete | Action::Forget)
}

/// One call of a provider's action. An action is called once for each resource that triggers it.
pub(super) struct Invocation {
    pub(super) change: ResourceChange,
    pub(super) triggered_by: String,
}

impl Invocation {
    pub(super) fn new(resource: Resource, configured: Option<Value>, triggered_by: String) -> Self {
        let mut change = ResourceChange::new(resource, Action::Invoke, None, configured);
        change.reason = Some("action_invoked".to_owned());
        Self { change, triggered_by }
    }
}

/// Terraform lists invocations in the order in which it happened to plan them.
pub(super) fn add_invocations(plan: &mut Plan, mut invocations: Vec<Invocation>) {
    invocations.sort_by_cached_key(|call| (call.change.resource.address.clone(), call.triggered_by.clone()));
    plan.changes.extend(invocations.into_iter().map(|call| call.change));
}

/// In a refresh, the drift is what the plan changes.
pub(super) fn take_drift_as_changes(plan: &mut Plan) {
    let drift = std::mem::take(&mut plan.drift);
    let drifted: HashSet<_> = drift.iter().map(|change| &change.resource.address).collect();
    plan.changes
        .retain(|change| change.action != Action::NoOp || !drifted.contains(&change.resource.address));
    plan.changes.splice(0..0, drift);
}

/// The addresses that a plan's changes have or move from.
pub(super) fn listed_addresses(changes: &[ResourceChange]) -> HashSet<&str> {
    let mut addresses = HashSet::new();
    for change in changes {
        addresses.insert(change.resource.address.as_str());
        addresses.extend(change.previous_address.as_deref());
    }
    addresses
}

/// Adds as unchanged what only the prior state lists: data sources, and resources outside the targets.
pub(super) fn add_unlisted(plan: &mut Plan, mut prior: State) {
    let listed = listed_addresses(&plan.changes);
    prior.resources.retain(|stored| !listed.contains(stored.resource.address.as_str()));
    for Stored { resource, value, .. } in prior.resources {
        plan.changes.push(ResourceChange::new(resource, Action::NoOp, Some(value.clone()), Some(value)));
    }
}
