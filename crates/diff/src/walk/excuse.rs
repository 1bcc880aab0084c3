//! The rules that set aside a whole field: `empty`, `zero` and `computed`.

use setwise_model::{Kind, Mark, ValueRef};

use super::{Verdict, Walker, configuration};
use crate::equivalence::{is_container, is_unset, is_zero};
use crate::{Position, Reason};

impl Walker<'_> {
    /// Why a difference is not real, if a rule says so.
    pub(super) fn excuse(
        &self,
        old: Option<ValueRef<'_>>,
        new: Option<ValueRef<'_>>,
        at: &Position<'_>,
    ) -> Option<Verdict> {
        if at.options.is_inputs_to_outputs() && is_unstated(old, new, at) {
            return Some(Verdict::Aside(Reason::Computed));
        }
        if at.options.strict {
            return None;
        }
        if let Some(reason) = at.both_vacant(old, new) {
            return Some(Verdict::Aside(reason));
        }
        let lost_zero =
            |from: Option<ValueRef<'_>>, to| from.is_some_and(|v| at.is_legacy_zero(v)) && is_unset(to);
        if lost_zero(old, new) && !self.walk.wants_causes || at.options.is_verifying() && lost_zero(new, old)
        {
            return Some(Verdict::Aside(Reason::Zero));
        }
        let field = at.field();
        let is_providers = at.is_computed_only() || at.in_computed;
        let is_defaulted = field.is_some_and(|field| field.is_computed() && field.is_optional());
        let is_computed = if is_providers && at.options.is_verifying() {
            true
        } else if new.is_some_and(|value| value.kind() == Kind::Unknown) {
            !self.walk.wants_causes && (is_providers || is_defaulted && self.is_proven_unset(at))
        } else if is_unset(new) {
            if is_defaulted && at.options.is_outputs_to_inputs() {
                return Some(Verdict::Omitted);
            }
            is_providers && field.is_some()
        } else {
            field.is_some_and(|field| field.is_volatile())
        };
        is_computed.then_some(Verdict::Aside(Reason::Computed))
    }

    fn is_proven_unset(&self, at: &Position<'_>) -> bool {
        let given = self.walk.configuration.zip(at.field());
        given.is_some_and(|(configuration, field)| {
            configuration::leaves_unset(configuration, &self.trail, field)
        })
    }
}

/// Whether planned Pulumi inputs and later outputs differ only as inputs and outputs always do.
fn is_unstated(input: Option<ValueRef<'_>>, output: Option<ValueRef<'_>>, at: &Position<'_>) -> bool {
    let is_field = at.field().is_some() || at.schema.is_none();
    match (input.filter(|value| value.kind() != Kind::Null), output) {
        (None, Some(output)) => {
            is_field && (is_zero(output) || at.field().is_none_or(|field| field.is_computed()))
        }
        (Some(_), None) => is_field,
        (Some(input), _) => is_unset(output) && (is_zero(input) || is_empty_block(input)),
        (None, None) => false,
    }
}

/// Whether the value is a block that holds nothing but further empty blocks, such as `{allow: {}}`.
pub(crate) fn is_empty_block(value: ValueRef<'_>) -> bool {
    let is_nothing =
        |part: ValueRef<'_>| part.has(Mark::Incidental) || part.kind() == Kind::Null || is_empty_block(part);
    is_container(value) && value.children().all(is_nothing)
}
