//! The actions that a later plan invokes. One action may be invoked several times, once for each trigger.

use foldhash::HashMap;
use setwise_match::Stage;
use setwise_model::{Action, Plan, ResourceChange, Value};

use super::{Checker, Completion};
use crate::ChangeKind;
use crate::review::note::Note;
use crate::review::resource::ResourceDiff;
use crate::walk::Outcome;

/// Each later invocation needs an approved one of its own, with values that it completes.
pub(super) fn check(checker: &Checker<'_>, plan: &Plan, later: &Plan) -> Vec<ResourceDiff> {
    let mut unused: HashMap<(&str, &str), Vec<&ResourceChange>> = HashMap::default();
    for approved in invocations(plan) {
        unused.entry(action_of(approved)).or_default().push(approved);
    }
    let mut results = Vec::new();
    for actual in invocations(later) {
        let approved = unused.entry(action_of(actual)).or_default();
        if approved.is_empty() {
            results.push(ResourceDiff::of_whole(
                &actual.resource,
                ChangeKind::Add,
                Note::UnapprovedInvocation,
            ));
            continue;
        }
        let fitting = approved.iter().position(|planned| !values(checker, planned, actual).has_real());
        let planned = approved.remove(fitting.unwrap_or(0));
        results.extend(checker.listed(&actual.resource, values(checker, planned, actual)));
    }
    for approved in invocations(plan) {
        if unused.remove(&action_of(approved)).is_some_and(|left| !left.is_empty()) {
            results.extend(checker.only_on_one_side(&approved.resource));
        }
    }
    results
}

fn invocations(plan: &Plan) -> impl Iterator<Item = &ResourceChange> {
    plan.changes.iter().filter(|change| change.action == Action::Invoke)
}

/// The address and the type.
fn action_of(invocation: &ResourceChange) -> (&str, &str) {
    (&invocation.resource.address, &invocation.resource.type_name)
}

fn values(checker: &Checker<'_>, planned: &ResourceChange, actual: &ResourceChange) -> Outcome {
    let none = Value::null();
    let [expected, later] = [planned, actual].map(|change| change.after.as_ref().unwrap_or(&none));
    checker.check(&actual.resource, Completion::new(expected, later, Stage::Replanned))
}
