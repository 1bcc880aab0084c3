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
    // Most are as they were approved, and a look-up spares them the search.
    let mut equal: HashMap<_, Vec<usize>> = HashMap::default();
    let mut approved: Vec<_> = invocations(plan).map(Some).collect();
    for (number, invocation) in invocations(plan).enumerate() {
        equal.entry((action_of(invocation), &invocation.after)).or_default().push(number);
    }
    let twins: Vec<_> = invocations(later)
        .map(|actual| approved[equal.get_mut(&(action_of(actual), &actual.after))?.pop()?].take())
        .collect();
    let mut unused: HashMap<(&str, &str), Vec<&ResourceChange>> = HashMap::default();
    for invocation in approved.into_iter().flatten() {
        unused.entry(action_of(invocation)).or_default().push(invocation);
    }
    let mut results = Vec::new();
    for (actual, twin) in invocations(later).zip(twins) {
        let planned = twin.or_else(|| take_fitting(checker, unused.get_mut(&action_of(actual))?, actual));
        results.extend(match planned {
            Some(planned) => checker.listed(&actual.resource, values(checker, planned, actual)),
            None => {
                Some(ResourceDiff::of_whole(&actual.resource, ChangeKind::Add, Note::UnapprovedInvocation))
            }
        });
    }
    for approved in invocations(plan) {
        if unused.remove(&action_of(approved)).is_some_and(|left| !left.is_empty()) {
            results.extend(checker.only_on_one_side(&approved.resource));
        }
    }
    results
}

/// Takes the first approved invocation that `actual` completes, or else any.
fn take_fitting<'p>(
    checker: &Checker<'_>,
    approved: &mut Vec<&'p ResourceChange>,
    actual: &ResourceChange,
) -> Option<&'p ResourceChange> {
    let fitting = approved.iter().position(|planned| !values(checker, planned, actual).has_real());
    (!approved.is_empty()).then(|| approved.remove(fitting.unwrap_or(0)))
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
