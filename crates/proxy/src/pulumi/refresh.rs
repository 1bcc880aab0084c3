//! Tells a refresh that has found nothing from one that has found drift.

use setwise_diff::{Change, Options, Reason, diff};
use setwise_model::{Mark, Value, ValueError, ValueRef, is_unset};
use setwise_paths::Segment;

use crate::logic::build;

/// Whether two outputs differ in nothing but order and emptiness.
///
/// Whatever else a report sets aside must reach the state: a new lock token, or the status of a Kubernetes object.
pub(super) fn is_noise(
    old: &Value,
    new: &Value,
    options: &Options,
    is_legacy: bool,
) -> Result<bool, ValueError> {
    // The bridge's notes on the outputs change with their order.
    let without_notes = |outputs: &Value| {
        build(|out| {
            out.map(outputs.view(), |out, member| {
                if !member.has(Mark::Incidental) {
                    out.value(member);
                }
            });
        })
    };
    let found = diff(&without_notes(old)?, &without_notes(new)?, options);
    let is_harmless = |reason| matches!(reason, Reason::Order | Reason::Empty | Reason::Zero);
    Ok(found.changes().iter().all(|change| is_legacy && fills_zero(change, old))
        && found.counts().all(|(reason, count)| count == 0 || is_harmless(reason)))
}

/// The legacy SDK reads back as `0` or `false` a field that it has written as null.
pub(super) fn fills_zero(change: &Change, old: &Value) -> bool {
    let is_zero = change.new_value().map(Value::view).is_some_and(ValueRef::is_zero);
    let pointer = change.old_pointer().or(change.new_pointer());
    let was_written = pointer.is_some_and(|pointer| old.view().pointer(&pointer).is_some());
    let was_null = is_unset(change.old_value().map(Value::view));
    let is_field =
        change.new_location().is_none_or(|at| matches!(at.segments().last(), Some(Segment::Key(_))));
    is_zero && was_written && was_null && is_field
}
