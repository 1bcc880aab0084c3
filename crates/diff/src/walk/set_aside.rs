//! The rules that set aside a whole field: `empty`, `zero` and `computed`, and `spelling` of a scalar.
//!
//! A new rule of this kind is one more function here, and its name in `reason.rs`. The other rules belong to
//! one kind of value: `order` is in `array.rs`, `internal` in `object.rs` and `spelling` in `text.rs`.

use setwise_match::Mode;
use setwise_model::{Field, Kind, Mark, Tool, ValueRef, is_unset};

use super::finding::Verdict;
use super::walker::Walker;
use super::{pulumi, terraform};
use crate::{Position, Reason};

impl Walker<'_> {
    /// Why a difference is not real, if a rule says so.
    pub(super) fn set_aside(
        &self,
        old: Option<ValueRef<'_>>,
        new: Option<ValueRef<'_>>,
        at: &Position<'_>,
    ) -> Option<Verdict> {
        if pulumi::is_unstated_in_outputs(old, new, at) {
            return Some(Verdict::Aside(Reason::Computed));
        }
        if at.options().is_strict() {
            return None;
        }
        if let Some(reason) = at.both_vacant(old, new) {
            return Some(if self.is_sent(old, new, at) { Verdict::Real } else { Verdict::Aside(reason) });
        }
        if terraform::is_respelled_number(old, new) || reads_alike(old, new, at) {
            return Some(Verdict::Aside(Reason::Spelling));
        }
        if self.is_flipped_zero(old, new, at) {
            return Some(Verdict::Aside(Reason::Zero));
        }
        if pulumi::is_omitted_from_inputs(new, at) {
            return Some(Verdict::Omitted);
        }
        let is_computed = self.is_computed(new, at) || terraform::is_filled_after_plan(old, new, at);
        is_computed.then_some(Verdict::Aside(Reason::Computed))
    }

    /// Whether Terraform sends the step between null and `[]`, or from null to `""`, to a provider that tells them apart. In an
    /// allowlist, that can be the step from everyone to nobody.
    fn is_sent(&self, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>, at: &Position<'_>) -> bool {
        let (Some(old), Some(new), Some(field)) = (old, new, at.field()) else { return false };
        self.walk.applied_by == Some(Tool::Terraform)
            && !at.options().semantics().is_legacy
            && !field.is_computed_only()
            && !at.is_in_computed()
            && !at.is_in_document()
            && (old.kind() == Kind::Array || matches!(new.kind(), Kind::Array | Kind::String))
    }

    /// Whether `0` or `false` turns into null in a resource that cannot tell them apart.
    fn is_flipped_zero(
        &self,
        old: Option<ValueRef<'_>>,
        new: Option<ValueRef<'_>>,
        at: &Position<'_>,
    ) -> bool {
        let is_zero = |value: Option<ValueRef<'_>>| value.is_some_and(|value| at.is_legacy_zero(value));
        if is_zero(old) && at.stands_for_zero(new) {
            return !self.seeks_cause();
        }
        // In a plan, null that becomes zero is somebody's edit. After it, the provider writes zero for null.
        at.options().mode() != Mode::Diff && is_unset(old) && is_zero(new)
    }

    /// Whether the provider, and not a person, chose the new value.
    fn is_computed(&self, new: Option<ValueRef<'_>>, at: &Position<'_>) -> bool {
        let is_providers_own = at.is_computed_only() || at.is_in_computed();
        if is_providers_own && at.options().is_verifying() {
            return true;
        }
        match new.map(ValueRef::kind) {
            Some(Kind::Unknown) => !self.seeks_cause() && (is_providers_own || self.is_left_to_provider(at)),
            None | Some(Kind::Null) => is_providers_own && at.field().is_some(),
            Some(_) => at.field().is_some_and(Field::is_volatile),
        }
    }

    /// Whether a person could set the field, and the configuration proves that nobody did.
    fn is_left_to_provider(&self, at: &Position<'_>) -> bool {
        let (Some(configuration), Some(field)) = (self.walk.configuration, at.field()) else { return false };
        if !at.holds_blocks() {
            return field.is_computed()
                && field.is_optional()
                && terraform::leaves_unset(configuration, &self.trail, field.name());
        }
        at.options().semantics().is_legacy
            && terraform::is_unknown_in_all_siblings(&self.trail, field.name())
            && terraform::leaves_unset(configuration, &self.trail, field.name())
    }
}

/// Whether two different scalars are the same in the notation that the catalogue gives their field.
fn reads_alike(old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>, at: &Position<'_>) -> bool {
    let (Some(notation), Some(old), Some(new)) = (at.notation(), old, new) else { return false };
    (old != new || old.has(Mark::Unquoted) != new.has(Mark::Unquoted)) && notation.reads_alike(old, new)
}
