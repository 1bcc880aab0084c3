//! From all the steps of a preview or a run to a plan, with one change for each resource.

use std::collections::{HashMap, HashSet};

use setwise_model::{Action, Plan, ResourceChange, Status, Tool, ValueRef};

use super::resource::{Properties, named};
use super::steps::Step;
use crate::context::Context;
use crate::error::ReadError;

/// How many creations, updates, deletions and replacements a run's summary counts.
pub(super) fn counted_changes(summary: Option<ValueRef<'_>>) -> usize {
    let mut total = 0_usize;
    for count in summary.into_iter().flat_map(ValueRef::children) {
        if matches!(count.key(), "create" | "update" | "delete" | "replace") {
            let number = count.as_number().and_then(|number| usize::try_from(number.as_i64()?).ok());
            total = total.saturating_add(number.unwrap_or(0));
        }
    }
    total
}

/// How many steps could be among the changes that a summary counts.
pub(super) fn countable_steps(steps: &[Step<'_>]) -> usize {
    steps.iter().filter(|step| step.op != "same" && !step.is_internal()).count()
}

/// `counted` is the figure of [`counted_changes`].
pub(super) fn plan(
    steps: &[Step<'_>],
    status: Status,
    counted: usize,
    context: Context<'_>,
) -> Result<Plan, ReadError> {
    let replacements = Replacements::of(steps);
    let refreshed: HashSet<_> = steps.iter().filter(|step| step.is_refresh).map(|step| step.urn).collect();
    let mut plan = Plan::default();
    plan.tool = Tool::Pulumi;
    plan.status = status;
    for mut step in steps.iter().copied() {
        if step.is_internal() || replacements.stand_for(&step) {
            continue;
        }
        // A run that broke off has not registered the stack's outputs, which is not to say that they are gone.
        if status != Status::Complete && step.is_stack() {
            step.has_final_outputs = false;
        }
        let mut change = step.change(context).map_err(|error| error.within(step.urn))?;
        // In a preview, a refresh that finds its resource gone turns into a step that looks like a deletion.
        let may_be_gone = step.is_refresh || !refreshed.is_empty() && !refreshed.contains(step.urn);
        let is_retained = change.pulumi.old_record.as_ref().is_some_and(|old| old.is_retained);
        if change.action == Action::Delete && is_retained && !may_be_gone {
            change.action = Action::Forget;
        }
        if step.is_refresh {
            plan.drift.push(change);
        } else {
            plan.changes.push(change);
        }
    }
    complete_refreshes(&mut plan);
    plan.is_refresh = only_refreshes(&plan, counted);
    if plan.is_refresh {
        let mut changes = std::mem::take(&mut plan.drift);
        changes.extend(plan.changes.drain(..).filter(|change| !is_idle(change)));
        plan.changes = changes;
        add_unshown_drift(&mut plan, counted)?;
    }
    Ok(plan)
}

/// A preview leaves a refresh as it began. The step that follows starts from what the refresh found.
fn complete_refreshes(plan: &mut Plan) {
    let found: HashMap<_, _> = plan
        .changes
        .iter()
        .filter(|change| change.resource.deposed.is_none())
        .filter_map(|change| Some((&change.resource.address, change.pulumi.old_outputs.as_ref()?)))
        .collect();
    for refresh in plan.drift.iter_mut().filter(|refresh| refresh.action == Action::NoOp) {
        if let (Some(before), Some(&after)) = (&refresh.before, found.get(&refresh.resource.address))
            && before != after
        {
            refresh.action = Action::Update;
            refresh.after = Some(after.clone());
        }
    }
}

/// The steps of a replacement are one action. The `replace` step stands for them, if it was reached.
#[derive(Default)]
struct Replacements<'v> {
    reached: HashSet<&'v str>,
    /// The ids of the objects that are replaced, by each of their URNs. An alias gives one two.
    old_ids: HashMap<&'v str, &'v str>,
}

impl<'v> Replacements<'v> {
    fn of(steps: &[Step<'v>]) -> Self {
        let mut replacements = Self::default();
        for step in steps {
            if step.op == "replace" {
                replacements.reached.insert(step.urn);
            }
            if step.op == "replace" || step.op.ends_with("-replacement") {
                replacements.old_ids.insert(step.urn, step.old_id());
                replacements.old_ids.insert(step.old_urn(), step.old_id());
            }
        }
        replacements
    }

    fn stand_for(&self, step: &Step<'_>) -> bool {
        if !matches!(step.op, "delete-replaced" | "discard-replaced" | "remove-pending-replace") {
            return step.op.ends_with("-replacement") && self.reached.contains(step.urn);
        }
        // Another id at the same URN is an object that an earlier run left behind.
        let is_same_object = |&id: &&str| id == step.old_id() || id.is_empty() || step.old_id().is_empty();
        self.old_ids.get(step.urn).is_some_and(is_same_object)
    }
}

/// With `up --refresh`, steps follow the refresh, and its findings are the run's drift. `refresh --run-program`
/// has `same` steps too, but only there does the summary count what the refresh found.
fn only_refreshes(plan: &Plan, counted: usize) -> bool {
    if plan.drift.is_empty() {
        return false;
    }
    if counted == 0 {
        return plan
            .changes
            .iter()
            .all(|change| change.resource.is_pulumi_stack() && change.action == Action::NoOp);
    }
    let is_planned = |change: &ResourceChange| {
        !change.resource.is_pulumi_stack() && !matches!(change.action, Action::NoOp | Action::Read)
    };
    !plan.changes.iter().any(is_planned)
}

fn is_idle(change: &ResourceChange) -> bool {
    change.action == Action::NoOp
        && change.previous_address.is_none()
        && !change.imported
        && !change.changes_options()
}

/// A preview leaves a refresh as it began unless the provider gives a detailed diff. Then only the summary
/// tells of the drift, and it is put on the stack as an update that shows no difference.
fn add_unshown_drift(plan: &mut Plan, counted: usize) -> Result<(), ReadError> {
    // The summary does not count a change of the stack's outputs.
    let is_counted =
        |change: &&ResourceChange| change.action != Action::NoOp && !change.resource.is_pulumi_stack();
    let shown = plan.changes.iter().filter(is_counted).count();
    if shown >= counted || plan.status != Status::Complete {
        return Ok(());
    }
    let stack = plan.changes.iter().find(|change| change.resource.is_pulumi_stack());
    let Some(holder) = stack.or(plan.changes.first()) else { return Ok(()) };
    let Properties { inputs, outputs } = Properties::of(None)?;
    let mut change =
        ResourceChange::new(named(&holder.resource.address), Action::Update, Some(inputs), Some(outputs));
    change.pulumi.compares_outputs = true;
    plan.changes.push(change);
    Ok(())
}
