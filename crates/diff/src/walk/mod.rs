//! The walk over two values that judges every difference. Diff and verify are two modes of it.

mod array;
mod configuration;
mod excuse;
mod label;
mod object;
mod text;

use std::sync::Arc;

use setwise_model::{Kind, Mark, Value, ValueRef};

use crate::change::Step;
use crate::equivalence::{is_container, is_unset};
use crate::options::Mode;
use crate::pairing::has_open_parts;
use crate::position::Slot;
use crate::secrets::{Secrets, is_withheld, sealed};
use crate::{Change, ChangeKind, Diff, Options, Position, Reason, SetAside, hint};

pub(crate) use excuse::is_empty_block;

/// The real changes from `old` to `new`.
pub fn diff(old: &Value, new: &Value, options: &Options) -> Diff {
    compare(old, new, options)
}

/// Where `later` contradicts `planned`. No change means that it is a valid completion.
///
/// Known values must persist, and an unknown may become anything. A list keeps its length and order.
/// In a set, every later element needs a planned one of its own, and every planned one some later one:
/// elements with unknowns may merge, and a set may not grow. A sealed secret is not checked.
pub fn verify(planned: &Value, later: &Value, options: &Options) -> Diff {
    compare(planned, later, &Options { mode: Mode::Verify, ..options.clone() })
}

fn compare(old: &Value, new: &Value, options: &Options) -> Diff {
    let mut secrets = Secrets::default();
    [old, new].iter().for_each(|value| secrets.learn(value.view(), options));
    Walk::new(&secrets).run(Some(old.view()), Some(new.view()), options).into_diff(options)
}

/// What a walk knows beyond its options.
#[derive(Clone, Copy)]
pub(crate) struct Walk<'w> {
    pub(crate) secrets: &'w Secrets,
    /// What the configuration sets in the new value.
    pub(crate) configuration: Option<ValueRef<'w>>,
    pub(crate) is_replacement: bool,
    /// Report what would be set aside but may be the cause of a planned update.
    pub(crate) wants_causes: bool,
    /// Keep a finding wherever both sides are masked.
    pub(crate) wants_masks: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Real,
    Aside(Reason),
    Ignored(Arc<str>),
    /// Set aside as computed, because Pulumi inputs omit it. A provider's diff may overrule that.
    Omitted,
    /// Both sides are secrets that cannot be read. Only a provider's diff can tell more.
    Unreadable,
}

impl Verdict {
    fn reason(&self) -> Option<Reason> {
        match self {
            Self::Aside(reason) => Some(*reason),
            Self::Ignored(_) => Some(Reason::Ignored),
            Self::Omitted => Some(Reason::Computed),
            Self::Real | Self::Unreadable => None,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub(crate) verdict: Verdict,
    pub(crate) change: Change,
    pub(crate) holder: Holder,
}

/// What the place of a finding is to its parent.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Holder {
    Entry,
    Field,
    Untyped,
}

impl Holder {
    fn of(at: &Position<'_>) -> Self {
        match at.slot {
            Slot::Data => Self::Entry,
            Slot::Field(_) => Self::Field,
            Slot::Untyped => Self::Untyped,
        }
    }
}

#[derive(Default)]
pub(crate) struct Outcome {
    pub(crate) findings: Vec<Finding>,
    /// What was set aside and is not among the findings, because nobody asked to see it.
    pub(crate) unlisted: Diff,
    /// Whether the value of a change was left out for want of a schema.
    pub(crate) has_withheld: bool,
}

impl Outcome {
    /// Whether anything really changed, ignored or not.
    pub(crate) fn has_changes(&self) -> bool {
        self.findings.iter().any(|finding| matches!(finding.verdict, Verdict::Real | Verdict::Ignored(_)))
    }

    pub(crate) fn into_diff(self, options: &Options) -> Diff {
        let mut diff = self.unlisted;
        diff.changes.reserve(self.findings.len());
        for Finding { verdict, change, .. } in self.findings {
            if let Some(reason) = verdict.reason() {
                diff.counts[reason as usize] += 1;
                let rule = if let Verdict::Ignored(rule) = verdict { Some(rule) } else { None };
                diff.set_aside.extend(options.explain.then_some(SetAside {
                    reason,
                    rule,
                    difference: change,
                }));
            } else if verdict == Verdict::Real {
                diff.changes.push(change);
            }
        }
        diff
    }
}

impl<'w> Walk<'w> {
    pub(crate) fn new(secrets: &'w Secrets) -> Self {
        Self { secrets, configuration: None, is_replacement: false, wants_causes: false, wants_masks: false }
    }

    pub(crate) fn run(
        self,
        old: Option<ValueRef<'_>>,
        new: Option<ValueRef<'_>>,
        options: &Options,
    ) -> Outcome {
        let mut walker = Walker::new(self);
        walker.value(old, new, &Position::root(options));
        walker.outcome
    }
}

struct Walker<'w> {
    walk: Walk<'w>,
    outcome: Outcome,
    /// Only asks whether there is any change, and stops at the first.
    is_probe: bool,
    has_failed: bool,
    /// The rule that covers the place being walked.
    ignored_by: Option<Arc<str>>,
    /// The place being walked is secret, so its findings need neither values nor labels.
    is_hidden: bool,
    /// Marked values that the element being added or removed may stand for.
    counterparts: Vec<Value>,
    /// The new side's containers around the place being walked, if there is a configuration to ask.
    trail: Vec<Value>,
    /// Members stood in another order, or a number had other digits. In YAML that can matter.
    saw_respelling: bool,
}

impl<'w> Walker<'w> {
    fn new(walk: Walk<'w>) -> Self {
        let (outcome, counterparts, trail) = Default::default();
        Self {
            walk,
            outcome,
            is_probe: false,
            has_failed: false,
            ignored_by: None,
            is_hidden: false,
            saw_respelling: false,
            counterparts,
            trail,
        }
    }

    /// Whether the two values differ in nothing real.
    fn fits(&self, old: ValueRef<'_>, new: ValueRef<'_>, at: &Position<'_>) -> bool {
        let mut probe =
            Self { is_probe: true, is_hidden: true, trail: self.trail.clone(), ..Self::new(self.walk) };
        probe.value(Some(old), Some(new), at);
        !probe.has_failed
    }

    #[inline]
    fn is_untouched(&self, old: ValueRef<'_>, new: ValueRef<'_>) -> bool {
        old.is_identical(new)
            && !(self.walk.wants_masks && (has_open_parts(old) || old.contains(Mark::PartlyMasked)))
    }

    fn value(&mut self, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>, at: &Position<'_>) {
        if self.has_failed || old.zip(new).is_some_and(|(old, new)| self.is_untouched(old, new)) {
            return;
        }
        let rule = at.ignored_by().filter(|_| self.ignored_by.is_none());
        if rule.is_some() && self.is_probe {
            return;
        }
        self.ignored_by = self.ignored_by.take().or(rule.cloned());
        if !self.is_hidden && old.into_iter().chain(new).any(|value| self.walk.secrets.cover(value, at)) {
            self.secret(old, new, at);
        } else {
            self.compare(old, new, at);
        }
        self.ignored_by.take_if(|_| rule.is_some());
    }

    /// Compares as usual, and then reports everything at the mark.
    fn secret(&mut self, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>, at: &Position<'_>) {
        let start = self.outcome.findings.len();
        self.is_hidden = true;
        self.compare(old, new, at);
        self.is_hidden = false;

        let inside = self.outcome.findings.split_off(start);
        let is_certain =
            inside.iter().any(|f| f.verdict == Verdict::Real && f.change.kind != ChangeKind::Incomparable);
        let hide = |value: ValueRef<'_>| match value.kind() {
            Kind::Null | Kind::Unknown => self.walk.secrets.redact(value, at, &[]),
            _ => sealed(),
        };
        let (mut has_real, mut at_mark) = (false, Vec::new());
        for Finding { verdict, change, .. } in inside {
            if verdict == Verdict::Real && std::mem::replace(&mut has_real, true) {
                continue;
            }
            let (kind, has_old, has_new) = match change.kind {
                kind if change.steps.is_empty() => (kind, change.has_old, change.has_new),
                _ if is_unset(old) => (ChangeKind::Add, false, true),
                _ if is_unset(new) => (ChangeKind::Remove, true, false),
                ChangeKind::Incomparable if !is_certain => (ChangeKind::Incomparable, true, true),
                _ => (ChangeKind::Update, true, true),
            };
            let change =
                Change::between(kind, old.filter(|_| has_old).map(hide), new.filter(|_| has_new).map(hide));
            at_mark.push(Finding { verdict, change, holder: Holder::of(at) });
        }
        self.outcome.findings.append(&mut at_mark);
    }

    fn compare(&mut self, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>, at: &Position<'_>) {
        if at.options.is_verifying() && old.is_some_and(|planned| planned.kind() == Kind::Unknown) {
            return;
        }
        if let Some(verdict) = self.excuse(old, new, at) {
            return self.record(verdict, old, new, at);
        }
        let present = |value: &ValueRef<'_>| value.kind() != Kind::Null || !at.is_lenient();
        let (old, new) = (old.filter(present), new.filter(present));
        match (old, new) {
            (Some(old), Some(new)) => self.compare_present(old, new, at),
            (Some(only), None) | (None, Some(only)) if is_container(only) && self.is_itemised(only, at) => {
                self.container(only.kind(), old, new, at);
            }
            _ => self.record(Verdict::Real, old, new, at),
        }
    }

    fn compare_present(&mut self, old: ValueRef<'_>, new: ValueRef<'_>, at: &Position<'_>) {
        let is_element = |kind| !matches!(kind, Kind::Null | Kind::Unknown | Kind::Sealed);
        match (old.kind(), new.kind()) {
            (Kind::Object, Kind::Object) | (Kind::Array, Kind::Array) => {
                self.container(old.kind(), Some(old), Some(new), at)
            }
            (Kind::Array, other) | (other, Kind::Array)
                if is_element(other) && at.allows_bare_element() && !at.options.strict =>
            {
                self.container(Kind::Array, Some(old), Some(new), at);
                if [old, new].iter().any(|side| side.kind() == Kind::Array && side.children().len() == 1) {
                    self.record(Verdict::Aside(Reason::Spelling), Some(old), Some(new), at);
                }
            }
            (Kind::String, _) if old.has(Mark::PartlyMasked) && old == new => {
                self.record(Verdict::Unreadable, Some(old), Some(new), at)
            }
            (Kind::String, Kind::String) if old != new => self.text(old, new, at),
            (Kind::Sealed, _) | (_, Kind::Sealed) if at.options.is_verifying() => {
                self.record(Verdict::Unreadable, Some(old), Some(new), at)
            }
            _ if old.as_sealed() == Some("") && old == new => {
                self.record(Verdict::Unreadable, Some(old), Some(new), at)
            }
            _ if old == new => self.saw_respelling |= self.ignored_by.is_none(),
            _ => self.record(Verdict::Real, Some(old), Some(new), at),
        }
    }

    /// Whether a container that faces nothing is reported item by item, as if it faced an empty one.
    fn is_itemised(&self, container: ValueRef<'_>, at: &Position<'_>) -> bool {
        let is_root = at.depth == 0 && at.options.is_resource && container.kind() == Kind::Object;
        // With no schema it may be a block, whose presence must show even if nothing in it does.
        let mut shows = container.kind() == Kind::Array || at.schema.is_some();
        if !shows {
            at.identifying_members(container, |_, _| shows = true);
        }
        is_root || at.may_be_empty(container.kind()) && shows
    }

    fn container(
        &mut self,
        kind: Kind,
        old: Option<ValueRef<'_>>,
        new: Option<ValueRef<'_>>,
        at: &Position<'_>,
    ) {
        let depth = self.trail.len();
        self.trail.extend(self.walk.configuration.and(new).map(ValueRef::to_value));
        if kind == Kind::Object {
            self.object(old, new, at);
        } else {
            self.array(old, new, at);
        }
        self.trail.truncate(depth);
    }

    /// Notes a difference at the place being walked.
    fn record(
        &mut self,
        verdict: Verdict,
        old: Option<ValueRef<'_>>,
        new: Option<ValueRef<'_>>,
        at: &Position<'_>,
    ) {
        let kind = match (old.map(ValueRef::kind), new.map(ValueRef::kind)) {
            (None, _) if at.field().is_none() && !at.is_lenient() => ChangeKind::Add,
            (_, Some(Kind::Unknown)) => ChangeKind::Unknown,
            (None, _) => ChangeKind::Add,
            (_, None) => ChangeKind::Remove,
            (Some(Kind::Sealed), _) | (_, Some(Kind::Sealed)) => ChangeKind::Incomparable,
            _ => ChangeKind::Update,
        };
        let is_computed = verdict.reason() == Some(Reason::Computed) && is_unset(new);
        self.outcome.has_withheld |= verdict == Verdict::Real && is_withheld(at);
        let is_internal = verdict == Verdict::Aside(Reason::Internal);
        self.record_with(verdict, at, |walker| {
            let mut change = Change {
                has_old: old.is_some(),
                has_new: new.is_some(),
                ..Change::between(kind, None, None)
            };
            if walker.is_hidden || is_internal {
                return change;
            }
            let secrets = walker.walk.secrets;
            let sides = old.into_iter().chain(new).filter(|side| side.contains(Mark::Sensitive));
            let counterparts: Vec<_> = walker.counterparts.iter().map(Value::view).chain(sides).collect();
            [change.old, change.new] =
                [old, new].map(|side| side.map(|value| secrets.redact(value, at, &counterparts)));
            // What the provider computed may be a reworded copy of a secret.
            if (kind == ChangeKind::Unknown || is_computed)
                && secrets.any_mark
                && !at.options.show_sensitive
                && !is_unset(old)
            {
                change.old = Some(sealed());
            }
            change.hint = change
                .old
                .as_ref()
                .zip(change.new.as_ref())
                .and_then(|(a, b)| hint::between(a.view(), b.view()));
            change
        });
    }

    fn record_with(&mut self, verdict: Verdict, at: &Position<'_>, change: impl FnOnce(&Self) -> Change) {
        let verdict = match (verdict, &self.ignored_by) {
            (Verdict::Real, Some(rule)) => Verdict::Ignored(Arc::clone(rule)),
            (Verdict::Omitted, Some(_)) => Verdict::Aside(Reason::Computed),
            (Verdict::Unreadable, Some(_)) => return,
            (verdict, _) => verdict,
        };
        match verdict {
            _ if self.is_probe => self.has_failed |= verdict == Verdict::Real,
            Verdict::Aside(reason) if !at.options.explain => {
                self.outcome.unlisted.counts[reason as usize] += 1
            }
            _ => {
                let change = change(self);
                self.outcome.findings.push(Finding { verdict, change, holder: Holder::of(at) });
            }
        }
    }

    /// Adds a step to the findings from `start` on. Success builds no path.
    #[inline]
    fn unwind(&mut self, start: usize, step: impl FnOnce() -> Step) {
        if self.outcome.findings.len() > start {
            let step = step();
            self.outcome.findings[start..]
                .iter_mut()
                .for_each(|finding| finding.change.steps.push(step.clone()));
        }
    }
}
