//! The output of `pulumi preview --json`.

use std::collections::HashSet;

use setwise_model::{Kind, Plan, Status, ValueRef};

use super::program;
use super::resource::{Properties, has_members};
use super::run::{self, countable_steps, counted_changes};
use super::steps::{FieldNames, Step};
use crate::context::Context;
use crate::error::ReadError;
use crate::fields::{items, section, text};

const NAMES: FieldNames =
    FieldNames { old: "oldState", new: "newState", differing: "diffReasons", forcing: "replaceReasons" };
/// How the proxy's notice begins. The paths follow its colon.
const FOLLOWED: &str = "setwise has made ignoreChanges follow the element";

pub(crate) fn read_preview(file: ValueRef<'_>, context: Context<'_>) -> Result<Plan, ReadError> {
    let mut steps = Vec::new();
    for entry in section(file, "steps", Kind::Array)? {
        let mut step = Step::new(entry, &NAMES)?;
        step.has_final_outputs = step.new.and_then(|state| state.get("outputs")).is_some_and(has_members);
        if step.op == "update" && has_refreshed_outputs(&step)? {
            step.is_refresh = true;
        }
        steps.push(step);
    }
    mark_rewritten_refreshes(&mut steps);
    let counted = counted_changes(file.get("changeSummary"));
    let status = if items(file, "diagnostics").any(|diagnostic| text(diagnostic, "severity") == Some("error"))
    {
        Status::Failed
    } else if counted > 0 && countable_steps(&steps) == 0 {
        Status::Interrupted
    } else {
        Status::Complete
    };
    let mut plan = run::plan(&steps, status, counted, context)?;
    drop_followed_paths(&mut plan, file);
    if context.keeps_unchanged {
        plan.program = program::read(file.get("config"), &plan);
    }
    Ok(plan)
}

/// Takes from each resource's `ignoreChanges` the paths of which setwise's proxy says that it has made them follow
/// the element. Nothing copies those by index.
fn drop_followed_paths(plan: &mut Plan, file: ValueRef<'_>) {
    let mut followed = HashSet::new();
    for diagnostic in items(file, "diagnostics") {
        for line in text(diagnostic, "message").unwrap_or_default().lines() {
            if let Some((_, rest)) = line.split_once(FOLLOWED)
                && let Some((_, paths)) = rest.split_once(": ")
            {
                followed.extend(paths.split(", ").map(|path| (text(diagnostic, "urn"), path)));
            }
        }
    }
    for change in &mut plan.changes {
        let urn = Some(change.resource.address.as_str());
        change.pulumi.ignore_changes.retain(|path| !followed.contains(&(urn, path.as_str())));
    }
}

/// A preview lists a refresh that found a change as an update or a deletion, in place of the refresh. If no
/// program ran, the stack has no other step, and nothing else can have made one.
fn mark_rewritten_refreshes(steps: &mut [Step<'_>]) {
    let of_stack: Vec<_> = steps.iter().filter(|step| step.is_stack()).collect();
    if of_stack.is_empty() || !of_stack.iter().all(|step| step.is_refresh) {
        return;
    }
    let refreshed: HashSet<_> =
        steps.iter().filter(|step| step.op == "refresh").map(|step| step.urn).collect();
    for step in steps {
        if matches!(step.op, "update" | "delete") && !refreshed.contains(step.urn) {
            step.is_refresh = true;
        }
    }
}

/// A refresh that found a change is listed as an update. Unlike a planned one it has new outputs, and an id.
fn has_refreshed_outputs(step: &Step<'_>) -> Result<bool, ReadError> {
    let has_id = step.new.and_then(|state| text(state, "id")).is_some_and(|id| !id.is_empty());
    if !step.has_final_outputs || !has_id {
        return Ok(false);
    }
    let old = Properties::of(step.old)?;
    let new = Properties::of(step.new)?;
    Ok(old.inputs == new.inputs && old.outputs != new.outputs)
}
