//! Engine events: `--event-log`, `up --json`, `refresh --json`, and Pulumi Cloud's variant.

use std::collections::HashMap;

use setwise_model::{Plan, Status, ValueRef};

use super::program;
use super::resource::has_members;
use super::run::{self, countable_steps, counted_changes};
use super::steps::{FieldNames, Step};
use crate::context::Context;
use crate::error::ReadError;
use crate::fields::text;

const NAMES: FieldNames = FieldNames { old: "old", new: "new", differing: "diffs", forcing: "keys" };

/// One run of the engine. A log may hold several, such as the preview before an update.
#[derive(Default)]
struct Run<'v> {
    steps: Vec<Step<'v>>,
    /// The indexes of the steps that have begun and not ended, by URN.
    open: HashMap<&'v str, Vec<usize>>,
    /// The index of the last step of each URN and op.
    latest: HashMap<(&'v str, &'v str), usize>,
    has_prelude: bool,
    config: Option<ValueRef<'v>>,
    summary: Option<ValueRef<'v>>,
    status: Status,
}

pub(crate) fn read_events<'v>(
    events: impl Iterator<Item = ValueRef<'v>>,
    context: Context<'_>,
) -> Result<Vec<Plan>, ReadError> {
    let mut plans = Vec::new();
    let mut run = Run::default();
    for payload in events.flat_map(ValueRef::children) {
        if payload.key() == "preludeEvent" {
            if run.has_prelude {
                plans.push(std::mem::take(&mut run).into_plan(context)?);
            }
            run.has_prelude = true;
            run.config = payload.get("config");
        } else if has_members(payload) {
            run.take(payload)?;
        }
    }
    plans.push(run.into_plan(context)?);
    Ok(plans)
}

impl<'v> Run<'v> {
    fn take(&mut self, payload: ValueRef<'v>) -> Result<(), ReadError> {
        let step = || Step::new(payload.get("metadata").unwrap_or(payload), &NAMES);
        match payload.key() {
            "resourcePreEvent" => {
                let step = step()?;
                self.open.entry(step.urn).or_default().push(self.steps.len());
                self.add(step);
            }
            "resOutputsEvent" => self.end(step()?),
            "resOpFailedEvent" => self.status = Status::Failed,
            "diagnosticEvent" if text(payload, "severity") == Some("error") => self.status = Status::Failed,
            "policyEvent" if text(payload, "enforcementLevel") == Some("mandatory") => {
                self.status = Status::Failed;
            }
            "summaryEvent" => {
                self.summary = Some(payload);
                self.status = match (text(payload, "result"), self.status) {
                    (None | Some("succeeded" | ""), status) => status,
                    (Some("cancelled" | "canceled"), Status::Complete) => Status::Interrupted,
                    _ => Status::Failed,
                };
            }
            _ => {}
        }
        Ok(())
    }

    fn add(&mut self, step: Step<'v>) {
        self.latest.insert((step.urn, step.op), self.steps.len());
        self.steps.push(step);
    }

    fn end(&mut self, mut end: Step<'v>) {
        end.has_final_outputs = true;
        // A component reports its outputs again when it registers them, and the last report counts.
        let Some(index) = self.close(&end).or_else(|| self.latest.get(&(end.urn, end.op)).copied()) else {
            return self.add(end);
        };
        // A refresh opens with equal states. Its result and its final op arrive now.
        let begun = &mut self.steps[index];
        if begun.is_refresh || end.is_stack() || end.op == "import" {
            end.is_refresh = begun.is_refresh;
            *begun = end;
        }
    }

    /// Takes the step that `end` is the end of from the open ones, and gives its index.
    fn close(&mut self, end: &Step<'v>) -> Option<usize> {
        let open = self.open.get_mut(end.urn)?;
        let position =
            |fits: &dyn Fn(&Step<'v>) -> bool| open.iter().position(|&index| fits(&self.steps[index]));
        let found = position(&|step| (step.op == end.op || step.is_refresh) && step.old_id() == end.old_id())
            .or_else(|| position(&|step| step.op == end.op))?;
        Some(open.remove(found))
    }

    fn into_plan(self, context: Context<'_>) -> Result<Plan, ReadError> {
        let counted = counted_changes(self.summary.and_then(|summary| summary.get("resourceChanges")));
        let found = countable_steps(&self.steps);
        // A log that has lost its start may have lost whole steps.
        let is_cut = self.summary.is_none() || counted > found && (found == 0 || !self.has_prelude);
        // A component that registers no outputs never ends its step.
        let mut open = self.open.values().flatten().map(|&index| &self.steps[index]);
        let is_unfinished = open.any(|step| step.op != "same" && step.is_custom());
        let status = match self.status {
            Status::Complete if is_cut || is_unfinished => Status::Interrupted,
            status => status,
        };
        let mut plan = run::plan(&self.steps, status, counted, context)?;
        if context.keeps_unchanged {
            plan.program = program::read(self.config, &plan);
        }
        Ok(plan)
    }
}
