//! A change that Terraform plans, or finds as drift.

use setwise_model::{Action, Mark, ResourceChange, Value};

use super::note::Note;
use crate::walk::{Finding, Outcome, Verdict, Walk};
use crate::{Change, ChangeKind, Options};

pub(super) fn judge_drift(change: &ResourceChange, walk: Walk<'_>, options: &Options) -> Outcome {
    if change.before.is_none() && change.after.is_none() {
        return Outcome::default();
    }
    walk.run(change.before.as_ref().map(Value::view), change.after.as_ref().map(Value::view), options)
}

/// Terraform plans an update for a reason. If the usual rules leave none, the values are walked again for it.
pub(super) fn judge_planned(
    change: &ResourceChange,
    walk: Walk<'_>,
    options: &Options,
) -> (Outcome, Vec<Note>) {
    let outcome = judge_drift(change, walk, options);
    if outcome.has_changes() || change.action != Action::Update {
        return (outcome, Vec::new());
    }
    let mut outcome = judge_drift(change, walk.seeking_cause(), options);
    let has_marks =
        change.before.iter().chain(&change.after).any(|value| value.view().contains(Mark::Sensitive));
    // The marks that setwise adds by a field's name are no reason for an update.
    let has_own_marks = has_marks && (change.resource.is_output || walk.secrets.has_marks());
    if !has_own_marks || change.before != change.after {
        return (outcome, Vec::new());
    }
    // An output that stops being sensitive gives its secret away.
    if change.resource.is_output {
        let change = Change::between(ChangeKind::Update, Some(Value::masked()), Some(Value::masked()));
        outcome.findings.push(Finding::new(Verdict::Real, change));
    }
    (outcome, vec![Note::OnlyMarksChange])
}
