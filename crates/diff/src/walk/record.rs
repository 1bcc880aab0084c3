//! Writes a difference down as a finding, with values that are safe to show.

use std::sync::Arc;

use setwise_match::Both;
use setwise_model::{Kind, Tool, Value, ValueRef, is_unset};

use super::finding::{Finding, Verdict};
use super::pulumi::Holder;
use super::terraform;
use super::walker::{Purpose, Walker};
use crate::change::Step;
use crate::secrets::is_withheld;
use crate::{Change, ChangeKind, Hint, Position, Reason, hint};

impl Walker<'_> {
    /// Notes a difference at the place being walked.
    pub(super) fn record(
        &mut self,
        verdict: Verdict,
        old: Option<ValueRef<'_>>,
        new: Option<ValueRef<'_>>,
        at: &Position<'_>,
    ) {
        let has_content = |value: ValueRef<'_>| !matches!(value.kind(), Kind::Null | Kind::Unknown);
        let is_shown = verdict == Verdict::Real && self.scope.ignored_by.is_none() && !self.is_hidden();
        self.outcome.has_withheld |=
            is_shown && is_withheld(at) && old.into_iter().chain(new).any(has_content);
        let reason = verdict.reason();
        self.record_with(verdict, at, |walker| {
            let kind = kind_of(old, new, at);
            let mut change =
                Change { has_old: old.is_some(), has_new: new.is_some(), ..Change::without_values(kind) };
            change.drops_elements = old.is_some_and(has_elements);
            if !walker.is_hidden() && reason != Some(Reason::Internal) {
                walker.show_values(&mut change, reason, old, new, at);
            }
            change
        });
    }

    /// `change` is called only if the finding is kept.
    pub(super) fn record_with(
        &mut self,
        verdict: Verdict,
        at: &Position<'_>,
        change: impl FnOnce(&Self) -> Change,
    ) {
        let verdict = match (verdict, &self.scope.ignored_by) {
            (Verdict::Real, Some(rule)) => Verdict::Ignored(Arc::clone(rule)),
            (Verdict::Omitted, Some(_)) => Verdict::Aside(Reason::Computed),
            (Verdict::Unreadable, Some(_)) => return,
            (verdict, _) => verdict,
        };
        if self.is_probe() {
            if verdict == Verdict::Real {
                self.purpose = Purpose::Refuted;
            }
        } else if let Verdict::Aside(reason) = verdict
            && !at.options().detail().keeps_set_aside
        {
            self.outcome.unlisted.add(reason);
        } else {
            let change = change(self);
            self.outcome.findings.push(Finding { verdict, change, holder: Holder::of(at) });
        }
    }

    /// Adds a step to the findings from `start` on. So paths grow as the walk returns, and equal parts build none.
    #[inline]
    pub(super) fn unwind(&mut self, start: usize, step: impl FnOnce() -> Step) {
        if let Some((last, others)) = self.outcome.findings[start..].split_last_mut() {
            let step = step();
            for finding in others {
                finding.change.steps.push(step.clone());
            }
            last.change.steps.push(step);
        }
    }

    /// Moves the findings from `start` on, which lie inside a secret, to the secret itself. Of the real ones
    /// only the first stays, since even their number would tell something.
    pub(super) fn gather_at_secret(
        &mut self,
        start: usize,
        old: Option<ValueRef<'_>>,
        new: Option<ValueRef<'_>>,
        at: &Position<'_>,
    ) {
        let inside = self.outcome.findings.split_off(start);
        let surely_differs =
            inside.iter().any(|finding| finding.is_real() && finding.change.kind != ChangeKind::Incomparable);
        let drops_elements =
            inside.iter().any(|finding| finding.is_real() && finding.change.may_remove_elements());
        let mut has_real = false;
        for finding in inside {
            if finding.is_real() && has_real {
                continue;
            }
            has_real |= finding.is_real();
            let mut change = if finding.change.steps.is_empty() {
                Change { hint: None, ..finding.change }
            } else if is_unset(old) {
                Change::without_values(ChangeKind::Add)
            } else if is_unset(new) {
                Change::without_values(ChangeKind::Remove)
            } else if finding.change.kind == ChangeKind::Incomparable && !surely_differs {
                Change::without_values(ChangeKind::Incomparable)
            } else {
                Change::without_values(ChangeKind::Update)
            };
            change.drops_elements = drops_elements;
            if change.has_old {
                change.old = old.map(stand_in);
            }
            if change.has_new {
                change.new = new.map(stand_in);
            }
            self.outcome.findings.push(Finding { verdict: finding.verdict, change, holder: Holder::of(at) });
        }
    }

    fn show_values(
        &self,
        change: &mut Change,
        reason: Option<Reason>,
        old: Option<ValueRef<'_>>,
        new: Option<ValueRef<'_>>,
        at: &Position<'_>,
    ) {
        let secrets = self.walk.secrets;
        Both { old: change.old, new: change.new } = secrets.redact(Both { old, new }, at, &self.counterparts);

        // What the provider computed may be a reworded copy of a secret.
        let was_computed =
            change.kind == ChangeKind::Unknown || reason == Some(Reason::Computed) && is_unset(new);
        // Pulumi marks every old secret itself, and all that is made of one.
        let may_be_copy = was_computed && self.walk.applied_by != Some(Tool::Pulumi);
        if may_be_copy && secrets.has_marks() && !at.options().detail().show_sensitive && !is_unset(old) {
            change.old = Some(Value::masked());
        }
        if let (Some(old), Some(new)) = (&change.old, &change.new) {
            change.hint = hint::between(old.view(), new.view());
        }
        if let (ChangeKind::Unknown, None, Some(new), Some(configuration)) =
            (change.kind, at.schema(), new, self.walk.configuration)
            && terraform::is_unconfigured(configuration, &self.trail, old, new)
        {
            change.hint = Some(Hint::NotConfigured);
        }
    }
}

fn has_elements(value: ValueRef<'_>) -> bool {
    value.descendants().any(|part| part.kind() == Kind::Array && part.children().len() > 0)
}

fn kind_of(old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>, at: &Position<'_>) -> ChangeKind {
    // An element or an entry is new even if its value is unknown. A field was always there.
    let is_data = at.field().is_none() && !at.is_lenient();
    match (old.map(ValueRef::kind), new.map(ValueRef::kind)) {
        (None, _) if is_data => ChangeKind::Add,
        (_, Some(Kind::Unknown)) => ChangeKind::Unknown,
        (None, _) => ChangeKind::Add,
        (_, None) => ChangeKind::Remove,
        (Some(Kind::Sealed), _) | (_, Some(Kind::Sealed)) => ChangeKind::Incomparable,
        _ => ChangeKind::Update,
    }
}

/// What a report has in the place of a secret. That it is null or unknown gives nothing away.
fn stand_in(secret: ValueRef<'_>) -> Value {
    match secret.kind() {
        Kind::Null => Value::null(),
        Kind::Unknown => Value::unknown(),
        _ => Value::masked(),
    }
}
