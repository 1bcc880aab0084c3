//! Engine events: `--event-log`, `up --json`, `refresh --json`, and Pulumi Cloud's variant.

use std::collections::HashMap;

use setwise_model::{Plan, Status, ValueRef};

use super::steps::{Step, lacks_steps, plan};
use crate::context::Context;
use crate::error::ReadError;
use crate::fields::text;

/// One run of the engine. A log may hold several, such as the preview before an update.
#[derive(Default)]
struct Run<'v> {
    steps: Vec<Step<'v>>,
    /// The steps that have begun and not ended, by URN.
    open: HashMap<&'v str, Vec<usize>>,
    has_prelude: bool,
    summary: Option<ValueRef<'v>>,
    status: Status,
}

pub(crate) fn read_events<'v>(
    events: impl Iterator<Item = ValueRef<'v>>,
    context: Context<'_>,
) -> Result<Vec<Plan>, ReadError> {
    let (mut runs, mut run) = (Vec::new(), Run::default());
    for payload in events
        .flat_map(ValueRef::children)
        .filter(|payload| payload.children().len() > 0 || payload.key() == "preludeEvent")
    {
        if payload.key() == "preludeEvent" && run.has_prelude {
            runs.push(std::mem::take(&mut run));
        }
        run.take(payload)?;
    }
    runs.into_iter().chain([run]).map(|run| plan(&run.steps, run.status(), context)).collect()
}

impl<'v> Run<'v> {
    fn take(&mut self, payload: ValueRef<'v>) -> Result<(), ReadError> {
        let step = || Step::new(payload.get("metadata").unwrap_or(payload), ["old", "new", "diffs", "keys"]);
        match (payload.key(), text(payload, "severity").or(text(payload, "result"))) {
            ("preludeEvent", _) => self.has_prelude = true,
            ("resourcePreEvent", _) => {
                let step = step()?;
                self.open.entry(step.urn).or_default().push(self.steps.len());
                self.steps.push(Step { is_refresh: step.op == "refresh", ..step });
            }
            ("resOutputsEvent", _) => self.end(Step { has_final_outputs: true, ..step()? }),
            ("resOpFailedEvent", _) | ("diagnosticEvent", Some("error")) => self.status = Status::Failed,
            ("policyEvent", _) if text(payload, "enforcementLevel") == Some("mandatory") => {
                self.status = Status::Failed
            }
            ("summaryEvent", result) => {
                self.summary = Some(payload);
                match result {
                    None | Some("succeeded" | "") => {}
                    Some("cancelled" | "canceled") if self.status == Status::Complete => {
                        self.status = Status::Interrupted
                    }
                    Some(_) => self.status = Status::Failed,
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn end(&mut self, end: Step<'v>) {
        let open = self.open.entry(end.urn).or_default();
        let id = |step: &Step<'v>| step.old.and_then(|state| text(state, "id"));
        // A refresh opens with equal states. Its result and its final op arrive now.
        let begun = open.iter().position(|&at| {
            (self.steps[at].op == end.op || self.steps[at].is_refresh) && id(&self.steps[at]) == id(&end)
        });
        match begun
            .or_else(|| open.iter().position(|&at| self.steps[at].op == end.op))
            .map(|at| open.remove(at))
        {
            Some(at) if self.steps[at].is_refresh => self.steps[at] = Step { is_refresh: true, ..end },
            Some(at) if end.is_stack() || end.op == "import" => self.steps[at] = end,
            Some(_) => {}
            // A component reports its outputs again when it registers them, and the last report counts.
            None => match self.steps.iter_mut().rfind(|step| step.urn == end.urn && step.op == end.op) {
                Some(step) if end.is_stack() => *step = end,
                Some(_) => {}
                None => self.steps.push(Step { is_refresh: end.op == "refresh", ..end }),
            },
        }
    }

    fn status(&self) -> Status {
        // A component that registers no outputs never ends its step.
        let is_custom = |step: &Step<'_>| {
            step.new.or(step.old).and_then(|state| state.get("custom")?.as_bool()) == Some(true)
        };
        let mut unfinished = self.open.values().flatten().map(|&at| &self.steps[at]);
        // A log that has lost its start may have lost whole steps.
        let is_cut = self.summary.is_none_or(|summary| {
            lacks_steps(summary.get("resourceChanges"), &self.steps, !self.has_prelude)
        });
        match self.status {
            Status::Complete if is_cut || unfinished.any(|step| step.op != "same" && is_custom(step)) => {
                Status::Interrupted
            }
            status => status,
        }
    }
}
