//! Where a later plan or state contradicts a plan.
//!
//! An approval covers what is done to which object, and the values that result. A difference in any of that is
//! a contradiction. Any other difference between the inputs is counted as `uncovered`.

mod invocations;
mod later_plan;
mod later_state;
mod object;
mod program;

use setwise_match::{Mode, Rules, Stage};
use setwise_model::{Action, Kind, Mark, Plan, Resource, ResourceChange, Sides, Status, Tool, Value};

use super::note::Note;
use super::resource::ResourceDiff;
use super::rules::options_for;
use super::secrets::InputSecrets;
use super::{Review, ReviewKind};
use crate::change::Step;
use crate::walk::{Finding, Lifetime, Masks, Outcome, Verdict, Walk};
use crate::{Change, ChangeKind, Reason};

struct Checker<'c> {
    tool: Tool,
    secrets: InputSecrets<'c>,
    rules: &'c dyn Rules,
}

/// A planned value, and the later one that is held against it.
#[derive(Clone, Copy)]
struct Completion<'v> {
    planned: &'v Value,
    later: &'v Value,
    stage: Stage,
    sides: Sides,
    /// What the later plan's configuration sets.
    configuration: Option<&'v Value>,
    /// Whether the later plan writes what an enforced rule covers, so that such a rule excuses nothing.
    overwrites_kept: bool,
}

impl<'v> Completion<'v> {
    fn new(planned: &'v Value, later: &'v Value, stage: Stage) -> Self {
        Self { planned, later, stage, sides: Sides::Alike, configuration: None, overwrites_kept: false }
    }
}

impl Checker<'_> {
    fn check(&self, resource: &Resource, completion: Completion<'_>) -> Outcome {
        let Completion { planned, later, stage, sides, configuration, overwrites_kept } = completion;
        let unenforced =
            || self.rules.options_without_enforced(resource, Some(planned.view()), Some(later.view()));
        let options = overwrites_kept.then(unenforced).flatten();
        let options =
            options.unwrap_or_else(|| options_for(self.rules, resource, Some(planned), Some(later)));
        let secrets = self.secrets.of(resource);
        let walk = Walk {
            configuration: configuration.map(Value::view),
            lifetime: Lifetime::Restarts,
            masks: if self.tool == Tool::Pulumi { Masks::Listed } else { Masks::TakenAsEqual },
            ..Walk::new(&secrets)
        };
        walk.between(planned, later, &options.in_mode(Mode::Verify(stage)).sides(sides))
    }

    /// The entry for what was found in a resource, if there is anything to say.
    fn listed(&self, resource: &Resource, outcome: Outcome) -> Option<ResourceDiff> {
        if outcome.is_empty() {
            return None;
        }
        let options = options_for(self.rules, resource, None, None).in_mode(Mode::Verify(Stage::Replanned));
        let mut result = ResourceDiff::new(resource, Action::Update, outcome, &options);
        if !result.is_real() {
            result.action = Action::NoOp;
        }
        Some(result)
    }

    /// The entry for a resource that only one input has, where that contradicts nothing.
    fn only_on_one_side(&self, resource: &Resource) -> Option<ResourceDiff> {
        self.listed(resource, Outcome { findings: vec![uncovered("(presence)")], ..Outcome::default() })
    }
}

/// The review of these entries. Where a reader left values out, nothing says that they agree.
fn review(plans: &[&Plan], mut resources: Vec<ResourceDiff>, rules: &dyn Rules) -> Review {
    for plan in plans.iter().filter(|plan| plan.omits_unchanged) {
        let unread =
            plan.changes.iter().filter(|change| change.action == Action::NoOp && change.after.is_none());
        resources.extend(unread.map(|change| contradiction(&change.resource, Note::NotRead)));
    }
    let mut statuses = plans.iter().map(|plan| plan.status);
    let status = statuses.find(|status| *status != Status::Complete).unwrap_or_default();
    Review {
        read_as: None,
        detail: rules.detail(),
        kind: ReviewKind::Verification,
        tool: plans.first().map(|plan| plan.tool),
        status,
        resources,
        drift: Vec::new(),
    }
}

/// A difference that no approval covers, in something about the resource that is none of its values.
fn uncovered(what: &str) -> Finding {
    let change =
        Change { steps: vec![Step::Key(what.into())], ..Change::between(ChangeKind::Update, None, None) };
    Finding::new(Verdict::Aside(Reason::Uncovered), change)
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

fn is_sensitive(output: &Value) -> bool {
    output.view().has(Mark::Sensitive)
}

/// Whether an output is stored with another mark than it was planned to have.
fn has_other_mark(planned: &ResourceChange, stored: &Value) -> bool {
    let Some(expected) = &planned.after else { return false };
    // Terraform marks both sides of an update if either is sensitive, so the update may be what drops the mark.
    let may_drop_mark = planned.action == Action::Update && planned.before.as_ref().is_some_and(is_sensitive);
    is_sensitive(expected) != is_sensitive(stored) && !(may_drop_mark && is_sensitive(expected))
}

fn contradiction(resource: &Resource, note: Note) -> ResourceDiff {
    ResourceDiff::of_whole(resource, ChangeKind::Update, note)
}

fn missing(planned: &ResourceChange) -> ResourceDiff {
    ResourceDiff::of_whole(&planned.resource, ChangeKind::Remove, Note::Missing)
}

fn still_there(planned: &ResourceChange) -> ResourceDiff {
    ResourceDiff::of_whole(&planned.resource, ChangeKind::Add, Note::StillThere)
}
