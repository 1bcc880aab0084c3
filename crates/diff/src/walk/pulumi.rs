//! What the walk must know of Pulumi: a resource has inputs and outputs, and a preview masks its secrets.

use setwise_match::Slot;
use setwise_model::{Kind, Mark, Sides, ValueRef, is_unset};

use crate::Position;

/// What to make of a secret that is masked on both sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Masks {
    TakenAsEqual,
    /// Keep a finding for it, since the provider's diff may say that it changed.
    Listed,
}

impl Masks {
    /// Whether a value must be walked although both sides have it alike.
    #[inline]
    pub(super) fn must_look_into(self, value: ValueRef<'_>) -> bool {
        if self == Self::TakenAsEqual {
            return false;
        }
        let has_sealed =
            value.contains(Mark::Sensitive) && value.descendants().any(|part| part.kind() == Kind::Sealed);
        has_sealed || value.contains(Mark::PartlyMasked)
    }
}

/// What the place of a finding is to its parent. It tells whether a value that only the outputs have may be
/// the provider's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Holder {
    Entry,
    Field,
    Untyped,
}

impl Holder {
    pub(super) fn of(at: &Position<'_>) -> Self {
        match at.slot() {
            Slot::Data => Self::Entry,
            Slot::Field(_) => Self::Field,
            Slot::Untyped => Self::Untyped,
        }
    }
}

/// Whether the new side is inputs that leave a field for the provider to choose.
pub(super) fn is_omitted_from_inputs(input: Option<ValueRef<'_>>, at: &Position<'_>) -> bool {
    at.options().semantics().sides == Sides::OutputsToInputs
        && is_unset(input)
        && at.field().is_some_and(|field| field.is_computed() && field.is_optional())
}

/// Whether planned inputs and later outputs differ only as inputs and outputs always do.
pub(super) fn is_unstated_in_outputs(
    input: Option<ValueRef<'_>>,
    output: Option<ValueRef<'_>>,
    at: &Position<'_>,
) -> bool {
    if at.options().semantics().sides != Sides::InputsToOutputs {
        return false;
    }
    let is_field = at.field().is_some() || at.schema().is_none();
    match (input.filter(|value| value.kind() != Kind::Null), output) {
        (None, Some(output)) => {
            is_field && (output.is_zero() || at.field().is_none_or(|field| field.is_computed()))
        }
        (Some(_), None) => is_field,
        (Some(input), _) => is_unset(output) && (input.is_zero() || is_empty_block(input)),
        (None, None) => false,
    }
}

/// Whether an array of inputs may come back among the outputs in any order. With no schema there is no telling.
pub(super) fn may_come_back_shuffled(at: &Position<'_>) -> bool {
    at.options().semantics().sides == Sides::InputsToOutputs && at.schema().is_none()
}

/// Whether the value is a block that holds nothing but further empty blocks, such as `{allow: {}}`.
pub(crate) fn is_empty_block(value: ValueRef<'_>) -> bool {
    let is_nothing =
        |part: ValueRef<'_>| part.has(Mark::Incidental) || part.kind() == Kind::Null || is_empty_block(part);
    value.is_container() && value.children().all(is_nothing)
}
