//! A later plan against the approved one.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use setwise_match::{Rules, Stage};
use setwise_model::{Action, Mark, Plan, ResourceChange, Sides, Tool, Value};

use super::program::ProgramChanges;
use super::{
    Checker, Completion, contradiction, goes, has_other_mark, invocations, is_sensitive, may_be_absent,
    missing, object, review, still_there, uncovered,
};
use crate::review::note::Note;
use crate::review::resource::{ResourceDiff, either_lacks_marks, identity};
use crate::review::rules::options_for;
use crate::review::secrets::InputSecrets;
use crate::review::{Review, enforced, pulumi};
use crate::secrets::holders;
use crate::walk::{Finding, Outcome, Verdict, Walk};
use crate::{Change, ChangeKind, Options, Reason};

impl Review {
    /// Checks that a later plan is still the plan that was approved: the same actions on the same objects or
    /// none, and values that complete the planned ones.
    ///
    /// Both plans must have the values of unchanged resources. One whose values were not read is a contradiction.
    pub fn of_later_plan(plan: &Plan, later: &Plan, rules: &dyn Rules) -> Self {
        let checker =
            Checker { tool: plan.tool, secrets: InputSecrets::new(&[plan, later], &[], rules), rules };
        let (plan, later) = (&*holders::marked_plan(plan), &*holders::marked_plan(later));
        // Each later entry needs an approved one of its own, should a plan list one object twice.
        let mut unmatched: HashMap<_, VecDeque<_>> = HashMap::default();
        for actual in resource_changes(later) {
            unmatched.entry(identity(&actual.resource)).or_default().push_back(actual);
        }
        let program = ProgramChanges::between(&plan.program, &later.program);
        let mut resources = Vec::new();
        for planned in resource_changes(plan) {
            resources.extend(
                match unmatched.get_mut(&identity(&planned.resource)).and_then(VecDeque::pop_front) {
                    Some(actual) => {
                        let found = checker.against_change(planned, actual, later);
                        let is_pending =
                            acts(actual, later) || actual.action == Action::Read || actual.imported;
                        if is_pending { checker.with_program(found, planned, &program) } else { found }
                    }
                    None => checker.against_absence(planned),
                },
            );
        }
        for change in resource_changes(later) {
            for actual in unmatched.remove(&identity(&change.resource)).unwrap_or_default() {
                resources.extend(checker.against_no_approval(actual, later));
            }
        }
        resources.extend(invocations::check(&checker, plan, later));
        resources.extend(checker.other_drift(plan, later, &resources));
        review(&[plan, later], resources, rules)
    }
}

impl Checker<'_> {
    fn against_absence(&self, planned: &ResourceChange) -> Option<ResourceDiff> {
        // A Pulumi preview leaves out what does not change, and a targeted plan what it does not touch.
        if self.tool == Tool::Pulumi || planned.action == Action::NoOp || may_be_absent(planned) {
            return self.only_on_one_side(&planned.resource);
        }
        Some(missing(planned))
    }

    fn against_no_approval(&self, actual: &ResourceChange, later: &Plan) -> Option<ResourceDiff> {
        let mut nothing = ResourceChange::new(actual.resource.clone(), Action::NoOp, None, None);
        nothing.resource.record = None;
        unapproved_step(&nothing, actual, later).or_else(|| self.only_on_one_side(&actual.resource))
    }

    fn against_change(
        &self,
        planned: &ResourceChange,
        actual: &ResourceChange,
        later: &Plan,
    ) -> Option<ResourceDiff> {
        if let Some(contradiction) = unapproved_step(planned, actual, later) {
            return Some(contradiction);
        }
        let takes_same_step = planned.action == actual.action && acts(actual, later) || actual.imported;
        if takes_same_step && self.is_other_object(planned, actual) {
            let note = if destroys(actual) { Note::DoneDifferently } else { Note::OtherObject };
            return Some(unapproved(actual, note));
        }
        match (goes(planned), goes(actual)) {
            (true, false) => return Some(still_there(planned)),
            (false, true) => return Some(missing(planned)),
            _ => {}
        }
        let resource = either_lacks_marks(&planned.resource, &actual.resource);
        let mut outcome = Outcome::default();
        if let (Some(expected), Some(value)) = (&planned.after, &actual.after) {
            let is_outputs = actual.pulumi.compares_outputs && !planned.pulumi.compares_outputs;
            let completion = Completion {
                sides: if is_outputs { Sides::InputsToOutputs } else { Sides::Alike },
                configuration: actual.configuration.as_ref(),
                overwrites_kept: self.overwrites_kept(actual),
                ..Completion::new(expected, value, stage(planned, actual))
            };
            outcome = self.check(&resource, completion);
            pulumi::verify::report_newly_claimed_secrets(&mut outcome, planned, actual);
        }
        if !outcome.has_real() {
            if changes_mark_of_output(planned, actual) {
                return Some(contradiction(&resource, Note::MarkChanged));
            }
            if planned.action == actual.action {
                outcome.extend(as_uncovered(self.compare_starts(planned, actual)));
            }
            outcome.findings.extend(other_differences(planned, actual));
        }
        self.listed(&resource, outcome)
    }

    /// Adds what the configurations say of a step to what its values did, unless those contradict the plan already.
    fn with_program(
        &self,
        found: Option<ResourceDiff>,
        planned: &ResourceChange,
        program: &ProgramChanges<'_>,
    ) -> Option<ResourceDiff> {
        if found.as_ref().is_some_and(ResourceDiff::is_real) {
            return found;
        }
        let resource = &planned.resource;
        match program.of(planned, &options_for(self.rules, resource, planned.after.as_ref(), None)) {
            Some(note) if note.is_unchecked() => {
                let mut entry =
                    found.unwrap_or_else(|| ResourceDiff::without_changes(resource, Action::NoOp));
                entry.notes.push(note);
                Some(entry)
            }
            Some(note) => Some(contradiction(resource, note)),
            None => found,
        }
    }

    /// Whether a step writes a value under an enforced rule. One that keeps it may have kept a newer one.
    fn overwrites_kept(&self, step: &ResourceChange) -> bool {
        let Some(without) = enforced::options_without(self.rules, step) else { return false };
        let (Some(old), Some(new)) = (&step.before, &step.after) else { return true };
        let with = options_for(self.rules, &step.resource, Some(old), Some(new));
        let secrets = self.secrets.of(&step.resource);
        let real_changes = |options: &Options| {
            Walk::new(&secrets)
                .between(old, new, options)
                .findings
                .iter()
                .filter(|found| found.is_real())
                .count()
        };
        real_changes(&with) != real_changes(&without)
    }

    /// What differs in the values that the two plans start from.
    fn compare_starts(&self, planned: &ResourceChange, actual: &ResourceChange) -> Outcome {
        let (Some(old), Some(new)) = (&planned.before, &actual.before) else { return Outcome::default() };
        if old.view().is_identical(new.view()) {
            return Outcome::default();
        }
        let resource = either_lacks_marks(&planned.resource, &actual.resource);
        let options = options_for(self.rules, &resource, Some(old), Some(new));
        Walk::new(&self.secrets.of(&resource)).between(old, new, &options)
    }

    /// Where nothing names the object, one that is to be destroyed must be as it was when that was approved.
    fn is_other_object(&self, planned: &ResourceChange, actual: &ResourceChange) -> bool {
        match object::is_same(planned, actual) {
            Some(is_same) => !is_same,
            None => destroys(actual) && self.compare_starts(planned, actual).has_changes(),
        }
    }

    /// Counts the drift that the later plan found and the approved one did not, where nothing else shows it.
    fn other_drift(&self, plan: &Plan, later: &Plan, listed: &[ResourceDiff]) -> Vec<ResourceDiff> {
        let known: HashMap<_, _> =
            plan.drift.iter().map(|drift| (identity(&drift.resource), drift)).collect();
        let listed: HashSet<_> = listed.iter().map(|entry| identity(&entry.resource)).collect();
        let mut entries = Vec::new();
        for drift in later.drift.iter().filter(|drift| !listed.contains(&identity(&drift.resource))) {
            let is_known = known.get(&identity(&drift.resource)).is_some_and(|known| {
                known.action == drift.action && known.before == drift.before && known.after == drift.after
            });
            if !is_known {
                let outcome = Outcome { findings: vec![uncovered("(drift)")], ..Outcome::default() };
                entries.extend(self.listed(&drift.resource, outcome));
            }
        }
        entries
    }
}

fn as_uncovered(mut outcome: Outcome) -> Outcome {
    for finding in outcome.findings.iter_mut().filter(|finding| finding.is_change()) {
        finding.verdict = Verdict::Aside(Reason::Uncovered);
    }
    outcome
}

fn resource_changes(plan: &Plan) -> impl Iterator<Item = &ResourceChange> {
    plan.changes.iter().filter(|change| change.action != Action::Invoke)
}

/// Whether a plan will do something to the resource. A refresh only records what has happened.
fn acts(change: &ResourceChange, plan: &Plan) -> bool {
    !plan.is_refresh && !matches!(change.action, Action::NoOp | Action::Read | Action::Invoke)
}

fn destroys(change: &ResourceChange) -> bool {
    matches!(change.action, Action::Delete | Action::Replace) && !change.resource.is_output
}

/// The contradiction, if the later plan takes a step that the approved one does not.
fn unapproved_step(planned: &ResourceChange, actual: &ResourceChange, later: &Plan) -> Option<ResourceDiff> {
    // What is done to an output follows from its value, which is checked by itself.
    let is_known_output =
        actual.resource.is_output && planned.before.as_ref().or(planned.after.as_ref()).is_some();
    let follows_values = is_known_output || actual.resource.is_pulumi_stack();
    if acts(actual, later) && actual.action != planned.action && !follows_values {
        let note = Note::ActionChanged { approved: planned.action, later: actual.action };
        let mut result = unapproved(actual, note);
        if planned.action == Action::NoOp && actual.action == Action::Create {
            result.diff.changes[0] = Change::without_values(ChangeKind::Add);
        }
        return Some(result);
    }
    let note = if actual.action == Action::Replace && planned.forgets_old != actual.forgets_old {
        Note::ForgetChanged
    } else if actual.action == Action::Replace && planned.creates_first != actual.creates_first {
        Note::DoneDifferently
    } else if actual.resource.type_name != planned.resource.type_name {
        Note::OtherObject
    } else if actual.imported && !planned.imported {
        Note::UnapprovedImport
    } else if actual.previous_address.is_some() && actual.previous_address != planned.previous_address {
        Note::UnapprovedMove
    } else if actual.deferred && !planned.deferred && planned.action != Action::NoOp {
        return Some(contradiction(&actual.resource, Note::PutOff));
    } else {
        let note = pulumi::verify::unapproved_option(planned, actual)?;
        return Some(contradiction(&actual.resource, note));
    };
    Some(unapproved(actual, note))
}

/// A contradiction in what the later plan does. If that destroys an object, nobody approved its destruction.
fn unapproved(actual: &ResourceChange, note: Note) -> ResourceDiff {
    ResourceDiff {
        unapproved: destroys(actual).then_some(actual.action),
        ..contradiction(&actual.resource, note)
    }
}

fn stage(planned: &ResourceChange, actual: &ResourceChange) -> Stage {
    match (planned.action, actual.action) {
        (Action::Read, Action::NoOp) => Stage::Read,
        (Action::Update, Action::NoOp) => Stage::Updated,
        (Action::Create | Action::Replace, Action::NoOp) => Stage::Created,
        _ => Stage::Replanned,
    }
}

/// Terraform marks both sides of an output if either is sensitive. So where an output that was to stay as it
/// is gets an update to the same value, its mark is what changes.
fn changes_mark_of_output(planned: &ResourceChange, actual: &ResourceChange) -> bool {
    let (Some(expected), Some(value)) = (&planned.after, &actual.after) else { return false };
    if !planned.resource.is_output {
        return false;
    }
    if actual.action == Action::NoOp {
        return has_other_mark(planned, value);
    }
    is_sensitive(expected) != is_sensitive(value) || planned.action == Action::NoOp && is_sensitive(value)
}

/// What else differs between two entries that agree in all that was approved.
fn other_differences(planned: &ResourceChange, actual: &ResourceChange) -> Vec<Finding> {
    let differences = [
        ("(action)", planned.action != actual.action),
        ("(reason)", planned.reason != actual.reason),
        (
            "(forced by)",
            planned.replace_paths != actual.replace_paths || planned.pulumi.claims != actual.pulumi.claims,
        ),
        ("(move)", planned.previous_address != actual.previous_address),
        ("(import)", planned.imported != actual.imported),
        ("(deferral)", planned.deferred != actual.deferred),
        ("(sensitive marks)", marks(planned) != marks(actual)),
    ];
    differences.into_iter().filter(|(_, differs)| *differs).map(|(what, _)| uncovered(what)).collect()
}

/// The keys of the marked values on each side.
fn marks(change: &ResourceChange) -> [Vec<&str>; 2] {
    [&change.before, &change.after].map(|value| {
        let marked = value.as_ref().map(Value::view).filter(|value| value.contains(Mark::Sensitive));
        let parts = marked.into_iter().flat_map(|value| value.descendants());
        parts.filter(|part| part.has(Mark::Sensitive)).map(|part| part.key()).collect()
    })
}
