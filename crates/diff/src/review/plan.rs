//! What a plan really changes.

use foldhash::HashSet;
#[cfg(feature = "parallel")]
use rayon::prelude::*;
use setwise_match::{Mode, Rules, Side};
use setwise_model::{Action, Plan, ResourceChange, Tool, Value};

use super::forecast::{self, ComingDocuments};
use super::note::Note;
use super::places::Places;
use super::resource::ResourceDiff;
use super::rules::options_for;
use super::secrets::InputSecrets;
use super::{Review, ReviewKind, enforced, kept, pulumi, renames, terraform};
use crate::Options;
use crate::secrets::holders;
use crate::walk::{Lifetime, Outcome, Walk};

/// With fewer resources than this, starting threads costs more than it saves.
#[cfg(feature = "parallel")]
const MIN_FOR_THREADS: usize = 400;

impl Review {
    /// Reviews a plan, a preview or a refresh.
    ///
    /// With the feature `parallel`, the resources of a large plan are compared on rayon's threads.
    pub fn of_plan(plan: &Plan, rules: &dyn Rules) -> Self {
        Self::with_secrets(plan, &InputSecrets::new(&[plan], &[], rules), rules)
    }

    /// Reviews plans that are reported together. What one marks as secret is hidden in all.
    pub fn of_plans(plans: &[&Plan], rules: &dyn Rules) -> Vec<Self> {
        let secrets = InputSecrets::new(plans, &[], rules);
        plans.iter().map(|plan| Self::with_secrets(plan, &secrets, rules)).collect()
    }

    fn with_secrets(plan: &Plan, secrets: &InputSecrets<'_>, rules: &dyn Rules) -> Self {
        let plan = &*holders::marked_plan(plan);
        let reviewer = Reviewer { tool: plan.tool, secrets, coming: forecast::coming_documents(plan), rules };
        let (kind, tense) = if plan.is_refresh {
            (ReviewKind::Refresh, Tense::Happened)
        } else {
            (ReviewKind::Plan, Tense::Planned)
        };
        let mut resources = reviewer.all(&plan.changes, tense);
        if tense == Tense::Planned {
            let mut successors = renames::find(plan, secrets, rules);
            for result in &mut resources {
                result.allowed = rules.allowance(&result.resource, result.action);
                if result.action == Action::Delete && result.resource.deposed.is_none() {
                    result.successor = successors.remove(result.resource.address.as_str());
                }
                if let (Some(successor), Some(values)) = (&result.successor, &result.values) {
                    result.values = successor.mask_in(values);
                }
            }
        }
        let mut drift = reviewer.all(&plan.drift, Tense::Happened);
        mark_bearing(&mut drift, &resources, plan);
        Self {
            kind,
            tool: Some(plan.tool),
            read_as: None,
            status: plan.status,
            detail: rules.detail(),
            resources,
            drift,
        }
    }
}

fn mark_bearing(drift: &mut [ResourceDiff], resources: &[ResourceDiff], plan: &Plan) {
    let mut affected: HashSet<&String> = plan.referenced.iter().collect();
    for result in resources.iter().filter(|result| result.is_real()) {
        affected.insert(&result.resource.address);
        affected.extend(&result.previous_address);
    }
    for result in drift {
        result.bears_on_plan = affected.contains(&result.resource.address);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tense {
    Planned,
    Happened,
}

struct Reviewer<'r> {
    tool: Tool,
    secrets: &'r InputSecrets<'r>,
    coming: ComingDocuments<'r>,
    rules: &'r dyn Rules,
}

impl Reviewer<'_> {
    fn all(&self, changes: &[ResourceChange], tense: Tense) -> Vec<ResourceDiff> {
        let listed: Vec<_> = changes.iter().filter(|change| is_listed(change)).collect();
        #[cfg(feature = "parallel")]
        if listed.len() >= MIN_FOR_THREADS {
            return listed.par_iter().map(|change| self.one(change, tense)).collect();
        }
        listed.iter().map(|change| self.one(change, tense)).collect()
    }

    fn one(&self, change: &ResourceChange, tense: Tense) -> ResourceDiff {
        let resource = &change.resource;
        let mut options = options_for(self.rules, resource, change.before.as_ref(), change.after.as_ref());
        let mut with_enforced = None;
        if tense == Tense::Planned
            && let Some(without) = enforced::options_without(self.rules, change)
        {
            with_enforced = Some(std::mem::replace(&mut options, without));
        }
        if tense == Tense::Happened {
            options = options.in_mode(Mode::Refresh);
        }
        let secrets = self.secrets.of(resource);
        let walk = Walk {
            configuration: change.configuration.as_ref().map(Value::view),
            lifetime: if change.action == Action::Replace { Lifetime::Restarts } else { Lifetime::Continues },
            applied_by: (tense == Tense::Planned).then_some(self.tool),
            ..Walk::new(&secrets)
        };
        let mut result = match change.action {
            Action::Create => ResourceDiff::of_creation(resource, change.after.as_ref(), walk, options),
            Action::Update | Action::Replace | Action::NoOp => {
                let (mut outcome, notes) = self.judge(change, tense, walk, &options);
                if change.action == Action::Replace {
                    mark_causes(change, &mut outcome);
                }
                let mut result = ResourceDiff::new(resource, change.action, outcome, &options);
                result.notes.extend(notes);
                result.notes.extend(kept::notes(change, walk, &options));
                result.forecasts = forecast::of(change, &self.coming, walk, &options);
                // A replacement takes the configured values, enforced or not.
                if let (Some(with), Action::Update) = (with_enforced, change.action) {
                    let judge = |options: &Options| self.judge(change, tense, walk, options);
                    result.notes.extend(enforced::notes(with, options, judge));
                }
                if change.action == Action::NoOp && change.changes_options() {
                    result.action = Action::Update;
                }
                result
            }
            action => {
                let is_to_come = matches!(action, Action::Read | Action::Invoke);
                let value = if is_to_come { &change.after } else { &change.before };
                ResourceDiff::with_values(resource, action, value.as_ref(), &secrets, options)
            }
        };
        if change.pulumi.compares_outputs {
            result.mark_as_from_outputs();
        }
        if change.action == Action::Replace {
            result.forced_by = forcing_fields(change);
        }
        ResourceDiff {
            previous_address: change.previous_address.clone(),
            imported: change.imported,
            deferred: change.deferred,
            creates_first: change.creates_first,
            forgets_old: change.forgets_old,
            reason: change.reason.clone(),
            ..result
        }
    }

    fn judge(
        &self,
        change: &ResourceChange,
        tense: Tense,
        walk: Walk<'_>,
        options: &Options,
    ) -> (Outcome, Vec<Note>) {
        match (self.tool, tense) {
            (Tool::Pulumi, _) => pulumi::judge(change, walk, options, self.rules),
            (_, Tense::Planned) => terraform::judge_planned(change, walk, options),
            (_, Tense::Happened) => (terraform::judge_drift(change, walk, options), Vec::new()),
        }
    }
}

fn is_listed(change: &ResourceChange) -> bool {
    change.action != Action::NoOp
        || change.previous_address.is_some()
        || change.imported
        || change.deferred
        || !change.kept_places.is_empty()
        || change.changes_options()
}

/// Marks the changes at, above or below a place that the plan names as a cause of the replacement.
fn mark_causes(change: &ResourceChange, outcome: &mut Outcome) {
    let named: Places = change.replace_paths.iter().cloned().collect();
    let claims = pulumi::Claims::new(&change.pulumi.claims);
    for finding in outcome.findings.iter_mut().filter(|finding| finding.is_real()) {
        let found = &mut finding.change;
        let is_named =
            Side::BOTH.into_iter().filter_map(|side| found.tokens(side)).any(|place| named.touch(&place));
        found.forces_replacement = is_named || claims.replace_for(found);
    }
}

/// Only top-level fields are named, since deeper steps may be keys inside a secret.
fn forcing_fields(change: &ResourceChange) -> Vec<String> {
    let mut fields: Vec<_> = change.replace_paths.iter().filter_map(|path| path.first().cloned()).collect();
    fields.extend(pulumi::Claims::new(&change.pulumi.claims).replacing_properties());
    fields.sort();
    fields.dedup();
    fields
}
