//! From the steps of a preview or a run to one change for each resource.

use std::collections::HashSet;

use setwise_model::{Action, Claim, Kind, Plan, ResourceChange, Status, Tool, ValueRef};

use super::resource::{named, properties, with_marks_of, with_schema};
use crate::context::Context;
use crate::error::ReadError;
use crate::error::plain;
use crate::fields::{required_text, text};

#[derive(Clone, Copy)]
pub(super) struct Step<'v> {
    pub(super) op: &'v str,
    pub(super) urn: &'v str,
    pub(super) old: Option<ValueRef<'v>>,
    pub(super) new: Option<ValueRef<'v>>,
    pub(super) detailed_diff: Option<ValueRef<'v>>,
    /// The top-level properties that differ, and those that force a replacement.
    pub(super) differing: Option<ValueRef<'v>>,
    pub(super) forcing: Option<ValueRef<'v>>,
    pub(super) is_refresh: bool,
    pub(super) has_final_outputs: bool,
}

impl<'v> Step<'v> {
    /// Previews and events name the two states and the two lists of properties differently.
    pub(super) fn new(entry: ValueRef<'v>, names: [&str; 4]) -> Result<Self, ReadError> {
        let [old, new, differing, forcing] =
            names.map(|name| entry.get(name).filter(|value| value.kind() != Kind::Null));
        let (op, urn, detailed_diff) =
            (required_text(entry, "op")?, required_text(entry, "urn")?, entry.get("detailedDiff"));
        Ok(Self {
            op,
            urn,
            old,
            new,
            detailed_diff,
            differing,
            forcing,
            is_refresh: false,
            has_final_outputs: false,
        })
    }

    pub(super) fn is_stack(&self) -> bool {
        named(self.urn).is_pulumi_stack()
    }

    fn action(&self) -> Result<Action, ReadError> {
        Ok(match self.op {
            "same" | "import" | "refresh" => Action::NoOp,
            "create" => Action::Create,
            "update" => Action::Update,
            "delete" | "delete-replaced" => Action::Delete,
            "replace" | "create-replacement" | "import-replacement" | "read-replacement" => Action::Replace,
            "read" => Action::Read,
            "discard" | "discard-replaced" | "remove-pending-replace" => Action::Forget,
            op => {
                return Err(ReadError::unsupported(format!(
                    "the op `{}` is not known; upgrade setwise",
                    plain(op)
                )));
            }
        })
    }

    fn claims(&self) -> Vec<Claim> {
        let claim = |path: &str, kind: &str| {
            let mut claim = Claim::default();
            (claim.path, claim.deletes, claim.replaces) =
                (path.to_owned(), kind.starts_with("delete"), kind.ends_with("-replace"));
            claim
        };
        let detailed = self.detailed_diff.into_iter().flat_map(ValueRef::children);
        let claims: Vec<_> = detailed
            .map(|entry| {
                claim(entry.key(), text(entry, "kind").or(text(entry, "diffKind")).unwrap_or_default())
            })
            .collect();
        let mut seen = HashSet::new();
        let coarse = strings(self.differing).chain(strings(self.forcing)).filter(|name| seen.insert(*name));
        if claims.is_empty() { coarse.map(|name| claim(name, "")).collect() } else { claims }
    }

    fn change(&self, context: Context<'_>) -> Result<ResourceChange, ReadError> {
        let mut change = ResourceChange::new(with_schema(self.urn, context), self.action()?, None, None);
        let is_pending = self.old.and_then(|state| state.get("delete")?.as_bool()) == Some(true);
        if self.op == "delete-replaced" || is_pending && (self.is_refresh || self.new.is_none()) {
            change.resource.deposed =
                Some(self.old.and_then(|state| text(state, "id")).unwrap_or_default().to_owned());
        }
        let sides = |key| Ok::<_, ReadError>([properties(self.old, key)?, properties(self.new, key)?]);
        let ([old_inputs, new_inputs], [old_outputs, new_outputs]) = (sides("inputs")?, sides("outputs")?);
        let (old_outputs, new_outputs) =
            (with_marks_of(old_outputs, &old_inputs)?, with_marks_of(new_outputs, &new_inputs)?);
        let (old_inputs, new_inputs) =
            (with_marks_of(old_inputs, &old_outputs)?, with_marks_of(new_inputs, &old_outputs)?);
        let has_states = self.old.is_some() && self.new.is_some();
        let outputs_differ = has_states && old_outputs != new_outputs;
        if self.is_refresh && self.new.is_none() && self.has_final_outputs {
            change.action = Action::Delete;
        } else if outputs_differ
            && self.has_final_outputs
            && (self.is_refresh || self.is_stack() && self.op == "same")
        {
            (change.action, change.compares_outputs) = (Action::Update, true);
        } else if matches!(change.action, Action::Update | Action::Replace) && !has_states {
            return Err(ReadError::malformed(format!(
                "the op is {}, but the old or the new state is missing",
                self.op
            )));
        } else if self.is_refresh {
            change.compares_outputs = outputs_differ || old_inputs == new_inputs;
        }
        let (before, after) = match change.compares_outputs {
            true if self.has_final_outputs => (old_outputs, new_outputs),
            true => (old_outputs.clone(), old_outputs),
            false => {
                change.old_outputs = Some(old_outputs)
                    .filter(|outputs| outputs.view().children().len() > 0 && !self.is_refresh);
                (old_inputs, new_inputs)
            }
        };
        (change.before, change.after) = (self.old.map(|_| before), self.new.map(|_| after));
        change.imported = self.op.starts_with("import");
        change.claims = self.claims();
        change.replace_paths = strings(self.forcing).map(|name| vec![name.to_owned()]).collect();
        change.ignore_changes =
            strings(self.new.and_then(|state| state.get("ignoreChanges"))).map(str::to_owned).collect();
        Ok(change)
    }
}

fn strings<'v>(list: Option<ValueRef<'v>>) -> impl Iterator<Item = &'v str> {
    list.into_iter().flat_map(ValueRef::children).filter_map(ValueRef::as_str)
}

/// Whether a summary counts more changes than there are steps that could be them.
pub(super) fn lacks_steps(summary: Option<ValueRef<'_>>, steps: &[Step<'_>], is_exact: bool) -> bool {
    let counts = summary
        .into_iter()
        .flat_map(ValueRef::children)
        .filter(|count| matches!(count.key(), "create" | "update" | "delete" | "replace"));
    let counted = counts.filter_map(|count| count.as_number()?.as_i64()).fold(0, i64::saturating_add);
    let found = steps.iter().filter(|step| step.op != "same").count() as i64;
    counted > found && (is_exact || found == 0)
}

pub(super) fn plan(steps: &[Step<'_>], status: Status, context: Context<'_>) -> Result<Plan, ReadError> {
    let urns = |wanted: fn(&str) -> bool| {
        steps.iter().filter(|step| wanted(step.op)).map(|step| step.urn).collect::<HashSet<_>>()
    };
    let (replaced, renewed) =
        (urns(|op| op == "replace"), urns(|op| op == "replace" || op.ends_with("-replacement")));
    let mut plan = Plan::default();
    (plan.tool, plan.status) = (Tool::Pulumi, status);
    for step in steps {
        // The steps of a replacement are one action. The `replace` step stands for them, if it was reached.
        let is_part = match step.op {
            "delete-replaced" | "discard-replaced" | "remove-pending-replace" => renewed.contains(step.urn),
            op => op.ends_with("-replacement") && replaced.contains(step.urn),
        };
        // A run that broke off has not registered the stack's outputs, which is not to say that they are gone.
        let step = Step {
            has_final_outputs: step.has_final_outputs && (status == Status::Complete || !step.is_stack()),
            ..*step
        };
        if !is_part {
            let change = step.change(context).map_err(|error| error.within(step.urn))?;
            if step.is_refresh { &mut plan.drift } else { &mut plan.changes }.push(change);
        }
    }
    // With `--refresh`, steps follow the refresh, and its findings are the run's drift.
    let is_step =
        |change: &ResourceChange| change.action != Action::NoOp || !change.resource.is_pulumi_stack();
    plan.is_refresh = !plan.drift.is_empty() && !plan.changes.iter().any(is_step);
    if plan.is_refresh {
        plan.changes = std::mem::take(&mut plan.drift);
    }
    Ok(plan)
}
