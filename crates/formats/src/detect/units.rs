//! Holds the plans of a log against what its other lines tell, above all in a run of Terragrunt.
//!
//! Terragrunt prints each unit's plan with no name, and prints none for a unit that fails. A log that has lost
//! a plan must not read as one with fewer changes.

use std::collections::{BTreeMap, HashMap, HashSet};

use setwise_model::{Action, Plan, ResourceChange, Status};

use super::log::Log;
use super::prefixed::unit_name;
use super::remarks::{self, Counts, Placed, Remark};
use crate::error::{ReadError, SHOW_JSON};

/// Gives each plan the name of its unit where the log tells it, and refuses a log that lacks a plan.
pub(crate) fn account_for_units(log: &Log<'_>, plans: &mut [Plan]) -> Result<(), ReadError> {
    for (plan, file) in plans.iter_mut().zip(log.files()) {
        plan.label = unit_name(file.prefix);
    }
    let mut account = Account::default();
    for Placed { remark, offset } in remarks::of(log) {
        account.take(remark, offset)?;
    }
    account.check_runs()?;
    account.check_errors(plans)?;
    account.check_changes(plans)?;
    for run in &account.runs {
        account.name_plans(run, plans);
    }
    Ok(())
}

/// One command of Terragrunt, from its list of units to the next such list.
#[derive(Default)]
struct Run {
    offset: usize,
    units: Vec<String>,
    /// Indexes into the log's plans.
    plans: Vec<usize>,
}

/// What Terraform told people of one unit's changes.
struct Told {
    offset: usize,
    counts: Option<Counts>,
}

#[derive(Default)]
struct Account {
    runs: Vec<Run>,
    plans_seen: usize,
    /// By the unit, if the line names one.
    changes: BTreeMap<Option<String>, Told>,
    first_error: Option<usize>,
}

impl Account {
    fn take(&mut self, remark: Remark, offset: usize) -> Result<(), ReadError> {
        match remark {
            Remark::ListStarts => self.runs.push(Run { offset, ..Run::default() }),
            Remark::Unit(name) => {
                if let Some(run) = self.runs.last_mut() {
                    run.units.push(name);
                }
            }
            Remark::Plan => {
                if let Some(run) = self.runs.last_mut() {
                    run.plans.push(self.plans_seen);
                }
                self.plans_seen += 1;
            }
            Remark::Changes { unit, counts } => {
                self.changes.insert(unit, Told { offset, counts });
            }
            Remark::Error => self.first_error = self.first_error.or(Some(offset)),
            Remark::UnitFailed => {
                let cause =
                    "Terragrunt says here that a unit failed or did not run, so its plan is missing or stale";
                return Err(ReadError::wrong_kind(cause).at(offset));
            }
        }
        Ok(())
    }

    /// A run that prints plans prints one for each unit. An earlier run that prints none only made them.
    fn check_runs(&self) -> Result<(), ReadError> {
        let with_plans = self.runs.iter().filter(|run| !run.plans.is_empty());
        let shown: HashSet<_> = with_plans.flat_map(|run| &run.units).collect();
        for (index, run) in self.runs.iter().enumerate() {
            let lacks_plans = if run.plans.is_empty() {
                index + 1 == self.runs.len() && !run.units.iter().all(|unit| shown.contains(unit))
            } else {
                run.plans.len() < run.units.len()
            };
            if lacks_plans {
                let cause = format!(
                    "a plan is missing: the log has only {} of the {} that Terragrunt's list of units calls for",
                    run.plans.len(),
                    run.units.len()
                );
                return Err(ReadError::wrong_kind(cause).at(run.offset));
            }
        }
        Ok(())
    }

    /// An error beside the plans is harmless if a plan owns up to it, or if Terragrunt retried with success.
    fn check_errors(&self, plans: &[Plan]) -> Result<(), ReadError> {
        let is_explained = !self.runs.is_empty() || plans.iter().any(|plan| plan.status != Status::Complete);
        match self.first_error {
            Some(offset) if !is_explained => {
                Err(ReadError::wrong_kind("a command failed here, so a plan may be missing or stale")
                    .at(offset))
            }
            _ => Ok(()),
        }
    }

    /// Each unit that tells of changes needs a plan of its own that has some.
    fn check_changes(&self, plans: &[Plan]) -> Result<(), ReadError> {
        let acting: Vec<_> = plans.iter().filter(|plan| plan.changes.iter().any(acts)).collect();
        let named: HashSet<_> = acting.iter().filter_map(|plan| plan.label.as_ref()).collect();
        let mut unnamed = acting.iter().filter(|plan| plan.label.is_none());
        for (unit, told) in &self.changes {
            let has_plan = match unit {
                Some(unit) => named.contains(unit) || unnamed.next().is_some(),
                None => !acting.is_empty(),
            };
            if !has_plan {
                let cause =
                    format!("this log or text tells of changes that no plan in the stream has. {SHOW_JSON}");
                return Err(ReadError::wrong_kind(cause).at(told.offset));
            }
        }
        Ok(())
    }

    /// Plans come in the order in which units finish. So a plan is named only if its counts are those of one
    /// unit and of no other plan, or if it and a unit are the last ones left.
    fn name_plans(&self, run: &Run, plans: &mut [Plan]) {
        if run.plans.len() != run.units.len() || run.plans.iter().any(|&index| plans[index].label.is_some()) {
            return;
        }
        let told = |unit: &String| self.changes.get(&Some(unit.clone()));
        let changing = run.plans.iter().filter(|&&index| Counts::of(&plans[index]) != Counts::default());
        let are_others_quiet = changing.count() == run.units.iter().filter_map(told).count();
        let mut units_by_counts: HashMap<_, Vec<_>> = HashMap::new();
        for unit in &run.units {
            let counts = match told(unit) {
                Some(told) => told.counts,
                None if are_others_quiet => Some(Counts::default()),
                None => None,
            };
            units_by_counts.entry(counts).or_default().push(unit);
        }
        let mut plans_by_counts: HashMap<_, Vec<_>> = HashMap::new();
        for &index in &run.plans {
            plans_by_counts.entry(Counts::of(&plans[index])).or_default().push(index);
        }
        let mut units_left: HashSet<_> = run.units.iter().collect();
        let mut plans_left = Vec::new();
        for (counts, indexes) in plans_by_counts {
            if let [index] = indexes[..]
                && let Some([unit]) = units_by_counts.get(&Some(counts)).map(Vec::as_slice)
            {
                plans[index].label = Some(unit.to_string());
                units_left.remove(unit);
            } else {
                plans_left.extend(indexes);
            }
        }
        if let [index] = plans_left[..] {
            plans[index].label = units_left.into_iter().next().cloned();
        }
    }
}

fn acts(change: &ResourceChange) -> bool {
    change.action != Action::NoOp || change.previous_address.is_some() || change.imported
}
