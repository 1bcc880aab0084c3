//! Where a later plan or state contradicts a plan.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};
use setwise_model::{Action, Kind, Plan, Resource, ResourceChange, State, Status, Tool, Value};

use super::plan::PlanSecrets;
use super::{
    Note, PULUMI_STACK, ResourceDiff, Review, ReviewKind, Rules, either_lacks_marks, holds_outputs, identity,
    options_for, step, whole,
};
use crate::options::{Mode, Sides};
use crate::secrets::Secrets;
use crate::walk::{Verdict, Walk};
use crate::{ChangeKind, Options};

impl Review {
    /// Checks that a later plan is still the plan that was approved: the same actions or none, and values
    /// that complete the planned ones. Both plans must have the values of unchanged resources.
    pub fn of_later_plan(plan: &Plan, later: &Plan, rules: &dyn Rules) -> Self {
        // A Pulumi preview leaves out what does not change.
        let mut review = contradictions(plan, later, later.tool != Tool::Pulumi, false, rules);
        let known: HashSet<_> = plan.changes.iter().map(|change| identity(&change.resource)).collect();
        let unplanned = later.changes.iter().filter(|change| !known.contains(&identity(&change.resource)));
        for change in
            unplanned.filter(|change| acts(change, later) && change.resource.type_name != PULUMI_STACK)
        {
            review.resources.push(action_changed(&change.resource, Action::NoOp, change.action));
        }
        review
    }

    /// Checks a state or a stack export against the plan that was applied.
    pub fn of_later_state(plan: &Plan, later: &State, rules: &dyn Rules) -> Self {
        let inputs: HashMap<_, _> = later.inputs.iter().map(|entry| (identity(&entry.0), &entry.1)).collect();
        let mut as_plan = Plan::default();
        as_plan.changes.extend(later.resources.iter().map(|(resource, value)| {
            let inputs = inputs
                .get(&identity(resource))
                .copied()
                .filter(|inputs| inputs.view().children().len() > 0)
                .cloned();
            let mut entry = ResourceChange::new(resource.clone(), Action::NoOp, inputs, Some(value.clone()));
            entry.compares_outputs = later.tool == Tool::Pulumi;
            entry
        }));
        contradictions(plan, &as_plan, true, true, rules)
    }
}

/// Whether a plan will do something to the resource. A refresh only records what has happened.
fn acts(change: &ResourceChange, plan: &Plan) -> bool {
    !plan.is_refresh && !matches!(change.action, Action::NoOp | Action::Read)
}

fn contradictions(plan: &Plan, later: &Plan, lists_all: bool, is_state: bool, rules: &dyn Rules) -> Review {
    let secrets = [PlanSecrets::new(plan, rules), PlanSecrets::new(later, rules)];
    let for_outputs = LazyCell::new(|| secrets[0].of_all().and(secrets[1].of_all()));
    let found: HashMap<_, _> =
        later.changes.iter().map(|change| (identity(&change.resource), change)).collect();
    let mut resources = Vec::new();
    let listed: HashSet<_> = plan.changes.iter().map(|change| identity(&change.resource)).collect();
    // An object whose deletion failed or is pending stays at its address, under a key of its own.
    let lingering =
        later.changes.iter().filter(|change| is_state && !listed.contains(&identity(&change.resource)));
    let lingering: HashSet<_> = lingering.map(|change| change.resource.address.as_str()).collect();
    for planned in &plan.changes {
        let (resource, address) = (&planned.resource, planned.resource.address.as_str());
        let goes = matches!(planned.action, Action::Delete | Action::Forget);
        let Some(&actual) = found.get(&identity(resource)) else {
            if planned.action == Action::Delete && resource.deposed.is_none() && lingering.contains(address) {
                resources.push(whole(resource, ChangeKind::Add, Note::StillThere));
            }
            // A state keeps no output that is null, and a targeted plan leaves out what it does not touch.
            let may_be_absent = match &planned.after {
                _ if goes || planned.deferred || !lists_all || planned.action == Action::Read => true,
                Some(value)
                    if resource.is_output && matches!(value.view().kind(), Kind::Null | Kind::Unknown) =>
                {
                    true
                }
                _ => planned.action == Action::NoOp && (!is_state || resource.is_data),
            };
            resources.extend((!may_be_absent).then(|| whole(resource, ChangeKind::Remove, Note::Missing)));
            continue;
        };
        let is_approved = !acts(actual, later) || actual.action == planned.action;
        if !is_approved && !holds_outputs(resource) {
            resources.push(action_changed(resource, planned.action, actual.action));
        } else if planned.deferred {
            continue;
        } else if planned.action == actual.action && is_another_plan(planned, actual) {
            resources.push(whole(resource, ChangeKind::Update, Note::DoneDifferently));
        } else if actual.resource.is_tainted && is_state && planned.action != Action::NoOp && !goes {
            resources.push(whole(resource, ChangeKind::Update, Note::Tainted));
        } else if goes != matches!(actual.action, Action::Delete | Action::Forget) {
            let (kind, note) =
                if goes { (ChangeKind::Add, Note::StillThere) } else { (ChangeKind::Remove, Note::Missing) };
            resources.push(whole(resource, kind, note));
        } else if !goes {
            let own = LazyCell::new(|| secrets[0].of(address).and(secrets[1].of(address)));
            let secrets: &Secrets = if holds_outputs(resource) { &for_outputs } else { &own };
            resources.extend(values(planned, actual, plan.tool, secrets, rules));
        }
    }
    let status = if plan.status == Status::Complete { later.status } else { plan.status };
    Review { kind: ReviewKind::Verification, tool: Some(plan.tool), status, resources, drift: Vec::new() }
}

fn values(
    planned: &ResourceChange,
    actual: &ResourceChange,
    tool: Tool,
    secrets: &Secrets,
    rules: &dyn Rules,
) -> Option<ResourceDiff> {
    let resource = either_lacks_marks(&planned.resource, &actual.resource);
    let (expected, later) = (planned.after.as_ref()?, actual.after.as_ref()?);
    let walk = Walk {
        configuration: actual.configuration.as_ref().map(Value::view),
        is_replacement: true,
        wants_masks: tool == Tool::Pulumi,
        ..Walk::new(secrets)
    };
    let check = |later: &Value, new_is_outputs| {
        let options = Options {
            mode: Mode::Verify,
            sides: if new_is_outputs { Sides::InputsToOutputs } else { Sides::Alike },
            ..options_for(rules, &resource, Some(expected), Some(later))
        };
        (walk.run(Some(expected.view()), Some(later.view()), &options), options)
    };
    let against_outputs = tool == Tool::Pulumi && actual.compares_outputs && !planned.compares_outputs;
    let (mut outcome, options) = check(later, against_outputs);
    // Two masks look alike, but the later provider may call one changed that the first did not.
    for finding in outcome.findings.iter_mut().filter(|finding| finding.verdict == Verdict::Unreadable) {
        let names_it = |change: &ResourceChange| {
            change.claims.iter().any(|claim| step::overlaps(&step::keys(&claim.path), &finding.change))
        };
        if names_it(actual) && !names_it(planned) {
            finding.verdict = Verdict::Real;
        }
    }
    // The outputs cannot show a block that they lose anyway. The inputs of an export can.
    if let Some(inputs) = actual.before.as_ref().filter(|_| against_outputs && actual.action == Action::NoOp)
    {
        let paths: HashSet<_> = outcome
            .findings
            .iter()
            .filter(|f| f.verdict == Verdict::Real)
            .map(|f| f.change.path().to_string())
            .collect();
        let more = check(inputs, false).0.findings.into_iter();
        outcome.findings.extend(
            more.filter(|f| f.verdict == Verdict::Real && !paths.contains(&f.change.path().to_string())),
        );
    }
    let result = ResourceDiff::new(&resource, Action::Update, outcome, &options);
    match result.is_real() {
        true => Some(result),
        false if result.notes.is_empty() && result.diff.counts().next().is_none() => None,
        false => Some(ResourceDiff { action: Action::NoOp, ..result }),
    }
}

/// Whether the same action destroys another object, or in another order.
fn is_another_plan(planned: &ResourceChange, actual: &ResourceChange) -> bool {
    let id = |change: &'_ ResourceChange| Some(change.before.as_ref()?.view().get("id")?.to_value());
    let is_other_object = id(planned).zip(id(actual)).is_some_and(|(planned, actual)| planned != actual);
    matches!(planned.action, Action::Delete | Action::Replace)
        && (is_other_object || planned.creates_first != actual.creates_first)
}

fn action_changed(resource: &Resource, approved: Action, later: Action) -> ResourceDiff {
    let kind = match (approved, later) {
        (Action::NoOp, Action::Create) => ChangeKind::Add,
        _ => ChangeKind::Update,
    };
    whole(resource, kind, Note::ActionChanged { approved, later })
}
