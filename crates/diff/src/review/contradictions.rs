//! Where a later plan or state contradicts a plan.

use foldhash::{HashMap, HashSet};
use setwise_model::{Action, Kind, Plan, Resource, ResourceChange, State, Status, Tool, Value};

use super::note::Note;
use super::resource::{ResourceDiff, either_lacks_marks, identity};
use super::rules::{Rules, options_for};
use super::secrets::InputSecrets;
use super::{Review, ReviewKind, pulumi};
use crate::options::{Mode, Sides};
use crate::walk::{Lifetime, Masks, Outcome, Walk};
use crate::{ChangeKind, Options};

impl Review {
    /// Checks that a later plan is still the plan that was approved: the same actions or none, and values
    /// that complete the planned ones. Both plans must have the values of unchanged resources.
    pub fn of_later_plan(plan: &Plan, later: &Plan, rules: &dyn Rules) -> Self {
        let checker =
            Checker { tool: plan.tool, secrets: InputSecrets::new(&[plan, later], &[], rules), rules };
        let found: HashMap<_, _> =
            later.changes.iter().map(|change| (identity(&change.resource), change)).collect();
        let mut resources = Vec::new();
        for planned in &plan.changes {
            match found.get(&identity(&planned.resource)) {
                Some(actual) => resources.extend(checker.against_plan(planned, actual, later)),
                // A Pulumi preview leaves out what does not change, and a targeted plan what it does not touch.
                None if later.tool == Tool::Pulumi
                    || planned.action == Action::NoOp
                    || may_be_absent(planned) => {}
                None => resources.push(missing(planned)),
            }
        }
        let approved: HashSet<_> = plan.changes.iter().map(|change| identity(&change.resource)).collect();
        for change in &later.changes {
            let is_stack = change.resource.type_name == pulumi::STACK;
            if !approved.contains(&identity(&change.resource)) && acts(change, later) && !is_stack {
                resources.push(action_changed(&change.resource, Action::NoOp, change.action));
            }
        }
        let status = if plan.status == Status::Complete { later.status } else { plan.status };
        Self { kind: ReviewKind::Verification, tool: Some(plan.tool), status, resources, drift: Vec::new() }
    }

    /// Checks a state or a stack export against the plan that was applied.
    pub fn of_later_state(plan: &Plan, later: &State, rules: &dyn Rules) -> Self {
        let checker =
            Checker { tool: plan.tool, secrets: InputSecrets::new(&[plan], &[later], rules), rules };
        let found: HashMap<_, _> =
            later.resources.iter().map(|(resource, value)| (identity(resource), (resource, value))).collect();
        let inputs: HashMap<_, _> =
            later.inputs.iter().map(|(resource, value)| (identity(resource), value)).collect();
        // An object whose deletion failed or is pending stays at its address, under a key of its own.
        let listed: HashSet<_> = plan.changes.iter().map(|change| identity(&change.resource)).collect();
        let unlisted = later.resources.iter().filter(|(resource, _)| !listed.contains(&identity(resource)));
        let lingering: HashSet<_> = unlisted.map(|(resource, _)| resource.address.as_str()).collect();

        let mut resources = Vec::new();
        for planned in &plan.changes {
            let resource = &planned.resource;
            if let Some(&(stored, value)) = found.get(&identity(resource)) {
                let inputs = inputs.get(&identity(resource)).copied();
                resources.extend(checker.against_state(planned, stored, value, inputs));
            } else if planned.action == Action::Delete
                && resource.deposed.is_none()
                && lingering.contains(resource.address.as_str())
            {
                resources.push(still_there(planned));
            } else if !(may_be_absent(planned) || planned.action == Action::NoOp && resource.is_data) {
                resources.push(missing(planned));
            }
        }
        Self {
            kind: ReviewKind::Verification,
            tool: Some(plan.tool),
            status: plan.status,
            resources,
            drift: Vec::new(),
        }
    }
}

struct Checker<'c> {
    tool: Tool,
    secrets: InputSecrets<'c>,
    rules: &'c dyn Rules,
}

impl Checker<'_> {
    fn against_plan(
        &self,
        planned: &ResourceChange,
        actual: &ResourceChange,
        later: &Plan,
    ) -> Option<ResourceDiff> {
        let resource = &planned.resource;
        let holds_outputs = resource.is_output || resource.type_name == pulumi::STACK;
        if acts(actual, later) && actual.action != planned.action && !holds_outputs {
            return Some(action_changed(resource, planned.action, actual.action));
        }
        if planned.deferred {
            return None;
        }
        if planned.action == actual.action && is_done_differently(planned, actual) {
            return Some(ResourceDiff::of_whole(resource, ChangeKind::Update, Note::DoneDifferently));
        }
        match (goes(planned), goes(actual)) {
            (true, true) => return None,
            (true, false) => return Some(still_there(planned)),
            (false, true) => return Some(missing(planned)),
            (false, false) => {}
        }
        let resource = either_lacks_marks(resource, &actual.resource);
        let sides = if actual.compares_outputs && !planned.compares_outputs {
            Sides::InputsToOutputs
        } else {
            Sides::Alike
        };
        let (mut outcome, options) = self.values(
            &resource,
            planned.after.as_ref()?,
            actual.after.as_ref()?,
            sides,
            actual.configuration.as_ref(),
        );
        pulumi::verify::report_newly_claimed_secrets(&mut outcome, planned, actual);
        listed(ResourceDiff::new(&resource, Action::Update, outcome, &options))
    }

    /// `inputs` are those of a Pulumi resource whose `value` is its outputs.
    fn against_state(
        &self,
        planned: &ResourceChange,
        stored: &Resource,
        value: &Value,
        inputs: Option<&Value>,
    ) -> Option<ResourceDiff> {
        if planned.deferred {
            return None;
        }
        if goes(planned) {
            return Some(still_there(planned));
        }
        if stored.is_tainted && planned.action != Action::NoOp {
            return Some(ResourceDiff::of_whole(&planned.resource, ChangeKind::Update, Note::Tainted));
        }
        let resource = either_lacks_marks(&planned.resource, stored);
        let expected = planned.after.as_ref()?;
        let sides = if self.tool == Tool::Pulumi && !planned.compares_outputs {
            Sides::InputsToOutputs
        } else {
            Sides::Alike
        };
        let (mut outcome, options) = self.values(&resource, expected, value, sides, None);
        if let Some(inputs) = inputs
            && inputs.view().children().len() > 0
            && sides == Sides::InputsToOutputs
        {
            let (of_inputs, _) = self.values(&resource, expected, inputs, Sides::Alike, None);
            pulumi::verify::add_those_of_inputs(&mut outcome, of_inputs);
        }
        listed(ResourceDiff::new(&resource, Action::Update, outcome, &options))
    }

    fn values(
        &self,
        resource: &Resource,
        planned: &Value,
        later: &Value,
        sides: Sides,
        configuration: Option<&Value>,
    ) -> (Outcome, Options) {
        let options = Options {
            mode: Mode::Verify,
            sides,
            ..options_for(self.rules, resource, Some(planned), Some(later))
        };
        let secrets = self.secrets.of(resource);
        let walk = Walk {
            configuration: configuration.map(Value::view),
            lifetime: Lifetime::Restarts,
            masks: if self.tool == Tool::Pulumi { Masks::Listed } else { Masks::TakenAsEqual },
            ..Walk::new(&secrets)
        };
        (walk.between(planned, later, &options), options)
    }
}

/// The result, if it has anything to say.
fn listed(result: ResourceDiff) -> Option<ResourceDiff> {
    if result.is_real() {
        return Some(result);
    }
    let has_remarks = !result.notes.is_empty() || result.diff.counts().next().is_some();
    has_remarks.then_some(ResourceDiff { action: Action::NoOp, ..result })
}

/// Whether a plan will do something to the resource. A refresh only records what has happened.
fn acts(change: &ResourceChange, plan: &Plan) -> bool {
    !plan.is_refresh && !matches!(change.action, Action::NoOp | Action::Read)
}

/// Whether the resource leaves the state.
fn goes(change: &ResourceChange) -> bool {
    matches!(change.action, Action::Delete | Action::Forget)
}

fn may_be_absent(planned: &ResourceChange) -> bool {
    // A state keeps no output that is null.
    let may_be_null =
        planned.after.as_ref().is_some_and(|value| matches!(value.view().kind(), Kind::Null | Kind::Unknown));
    goes(planned)
        || planned.deferred
        || planned.action == Action::Read
        || planned.resource.is_output && may_be_null
}

/// Whether the same action destroys another object, or in another order.
fn is_done_differently(planned: &ResourceChange, actual: &ResourceChange) -> bool {
    let id = |change: &'_ ResourceChange| Some(change.before.as_ref()?.view().get("id")?.to_value());
    let is_other_object = id(planned).zip(id(actual)).is_some_and(|(planned, actual)| planned != actual);
    matches!(planned.action, Action::Delete | Action::Replace)
        && (is_other_object || planned.creates_first != actual.creates_first)
}

fn missing(planned: &ResourceChange) -> ResourceDiff {
    ResourceDiff::of_whole(&planned.resource, ChangeKind::Remove, Note::Missing)
}

fn still_there(planned: &ResourceChange) -> ResourceDiff {
    ResourceDiff::of_whole(&planned.resource, ChangeKind::Add, Note::StillThere)
}

fn action_changed(resource: &Resource, approved: Action, later: Action) -> ResourceDiff {
    let kind = match (approved, later) {
        (Action::NoOp, Action::Create) => ChangeKind::Add,
        _ => ChangeKind::Update,
    };
    ResourceDiff::of_whole(resource, kind, Note::ActionChanged { approved, later })
}
