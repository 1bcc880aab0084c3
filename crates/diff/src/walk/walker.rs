//! The state of a walk, and its step into any two values.

use std::sync::Arc;

use setwise_model::{Kind, Mark, Origin, Shape, Value, ValueRef};

use super::finding::{Outcome, Verdict};
use super::{Scrutiny, Walk};
use crate::{Position, Reason};

pub(super) struct Walker<'w> {
    pub(super) walk: Walk<'w>,
    pub(super) purpose: Purpose,
    pub(super) scope: Scope,
    pub(super) outcome: Outcome,
    /// Values with secrets that the element being added or removed may stand for.
    pub(super) counterparts: Vec<Value>,
    /// The new side's containers around the place being walked, if there is a configuration to ask.
    pub(super) trail: Vec<Value>,
    /// Members stood in another order, or a number had other digits. In YAML that can matter.
    pub(super) saw_respelling: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    /// Find every difference.
    Report,
    /// Only learn whether there is any real one. Verify asks that of many pairs of elements.
    Probe,
    /// A probe has found one, and the walk is ending.
    Refuted,
}

/// What holds for the place being walked and everything inside it.
#[derive(Clone)]
pub(super) struct Scope {
    /// The ignore rule that covers it.
    pub(super) ignored_by: Option<Arc<str>>,
    pub(super) visibility: Visibility,
    pub(super) scrutiny: Scrutiny,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Visibility {
    Shown,
    /// Its findings will not be shown one by one, so they need neither values nor labels.
    Hidden,
}

impl<'w> Walker<'w> {
    pub(super) fn new(walk: Walk<'w>) -> Self {
        Self {
            walk,
            purpose: Purpose::Report,
            scope: Scope { ignored_by: None, visibility: Visibility::Shown, scrutiny: walk.scrutiny },
            outcome: Outcome::default(),
            counterparts: Vec::new(),
            trail: Vec::new(),
            saw_respelling: false,
        }
    }

    pub(super) fn is_probe(&self) -> bool {
        self.purpose != Purpose::Report
    }

    pub(super) fn is_hidden(&self) -> bool {
        self.scope.visibility == Visibility::Hidden
    }

    pub(super) fn seeks_cause(&self) -> bool {
        self.scope.scrutiny == Scrutiny::SeekingCause
    }

    /// Walks a part of the values in another scope.
    pub(super) fn within(&mut self, scope: Scope, walk_part: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.scope, scope);
        walk_part(self);
        self.scope = outer;
    }

    /// Whether there is nothing to find in the two values.
    #[inline]
    pub(super) fn is_untouched(&self, old: ValueRef<'_>, new: ValueRef<'_>) -> bool {
        old.is_identical(new) && !self.walk.masks.must_look_into(old)
    }

    /// Walks what the two sides have at one place. A side that has nothing there is `None`.
    pub(super) fn value(&mut self, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>, at: &Position<'_>) {
        if self.purpose == Purpose::Refuted
            || old.zip(new).is_some_and(|(old, new)| self.is_untouched(old, new))
        {
            return;
        }
        match at.ignored_by() {
            Some(_) if self.is_probe() => {}
            Some(rule) if self.scope.ignored_by.is_none() => {
                let scope = Scope { ignored_by: Some(Arc::clone(rule)), ..self.scope };
                self.within(scope, |walker| walker.differing(old, new, at));
            }
            _ => self.differing(old, new, at),
        }
    }

    fn differing(&mut self, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>, at: &Position<'_>) {
        if self.is_hidden() || !self.is_secret(old, new, at) {
            return self.compare(old, new, at);
        }
        let start = self.outcome.findings.len();
        let scope = Scope { visibility: Visibility::Hidden, ..self.scope.clone() };
        self.within(scope, |walker| walker.compare(old, new, at));
        self.gather_at_secret(start, old, new, at);
    }

    /// Whether what differs here is reported as one change to a secret, and nothing inside it is named.
    fn is_secret(&self, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>, at: &Position<'_>) -> bool {
        let secrets = self.walk.secrets;
        old.into_iter().chain(new).any(|value| secrets.cover(value, at))
            || old.zip(new).is_some_and(|(old, new)| secrets.may_swap_a_key(old, new, at))
    }

    fn compare(&mut self, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>, at: &Position<'_>) {
        if at.options().is_verifying() && old.is_some_and(|planned| planned.kind() == Kind::Unknown) {
            return;
        }
        if let Some(verdict) = self.set_aside(old, new, at) {
            return self.record(verdict, old, new, at);
        }
        let is_present = |value: &ValueRef<'_>| value.kind() != Kind::Null || !at.is_lenient();
        let (old, new) = (old.filter(is_present), new.filter(is_present));
        match (old, new) {
            (Some(old), Some(new)) => self.compare_present(old, new, at),
            (Some(only), None) | (None, Some(only)) if is_itemised(only, at) => {
                self.container(only.kind(), old, new, at);
            }
            _ => self.record(Verdict::Real, old, new, at),
        }
    }

    fn compare_present(&mut self, old: ValueRef<'_>, new: ValueRef<'_>, at: &Position<'_>) {
        if old.is_container() && old.kind() == new.kind() {
            self.container(old.kind(), Some(old), Some(new), at);
        } else if is_array_against_element(old, new, at) {
            self.container(Kind::Array, Some(old), Some(new), at);
            if [old, new].iter().any(|side| side.kind() == Kind::Array && side.children().len() == 1) {
                self.record(Verdict::Aside(Reason::Spelling), Some(old), Some(new), at);
            }
        } else if is_unreadable(old, new, at) {
            self.record(Verdict::Unreadable, Some(old), Some(new), at);
        } else if old.has(Mark::Unquoted) != new.has(Mark::Unquoted) || is_number_in_place_of_text(old, at) {
            self.record(Verdict::Real, Some(old), Some(new), at);
        } else if old == new {
            // They are equal and not identical, as `1` and `1.0` are.
            self.saw_respelling |= self.scope.ignored_by.is_none();
        } else if old.kind() == Kind::String && new.kind() == Kind::String {
            self.text(old, new, at);
        } else {
            self.record(Verdict::Real, Some(old), Some(new), at);
        }
    }

    fn container(
        &mut self,
        kind: Kind,
        old: Option<ValueRef<'_>>,
        new: Option<ValueRef<'_>>,
        at: &Position<'_>,
    ) {
        let depth = self.trail.len();
        if let Some(new) = new
            && self.walk.configuration.is_some()
        {
            self.trail.push(new.to_value());
        }
        if kind == Kind::Object {
            self.object(old, new, at);
        } else {
            self.array(old, new, at);
        }
        self.trail.truncate(depth);
    }
}

/// Whether one side is an array and the other a bare element, where `"x"` may stand for `["x"]`.
fn is_array_against_element(old: ValueRef<'_>, new: ValueRef<'_>, at: &Position<'_>) -> bool {
    let ((Kind::Array, other) | (other, Kind::Array)) = (old.kind(), new.kind()) else { return false };
    let is_element = !matches!(other, Kind::Null | Kind::Unknown | Kind::Sealed);
    is_element && at.allows_bare_element() && !at.options().is_strict()
}

/// Whether the service may get the digits of this number, as it does those of a version in a template.
fn is_number_in_place_of_text(value: ValueRef<'_>, at: &Position<'_>) -> bool {
    value.kind() == Kind::Number
        && at.options().semantics().may_send_numbers_as_text
        && at.shape() != Some(Shape::Number)
}

/// Whether secrets keep two values from being compared. Two equal masks may stand for different secrets.
fn is_unreadable(old: ValueRef<'_>, new: ValueRef<'_>, at: &Position<'_>) -> bool {
    let is_masked = old.has(Mark::PartlyMasked) || old.as_sealed() == Some("");
    let has_sealed_side = old.kind() == Kind::Sealed || new.kind() == Kind::Sealed;
    is_masked && old == new || has_sealed_side && at.options().is_verifying()
}

/// Whether a value that faces nothing is reported item by item, as if it faced an empty container.
fn is_itemised(value: ValueRef<'_>, at: &Position<'_>) -> bool {
    if at.depth() == 0 && at.options().semantics().origin >= Origin::Resource && value.kind() == Kind::Object
    {
        return true;
    }
    if !value.is_container() || !at.may_be_empty(value.kind()) {
        return false;
    }
    if value.kind() == Kind::Array || at.schema().is_some() {
        return true;
    }
    // With no schema it may be a block, whose presence must show even if nothing in it does.
    let mut has_content = false;
    at.identifying_members(value, |_, _| has_content = true);
    has_content
}
