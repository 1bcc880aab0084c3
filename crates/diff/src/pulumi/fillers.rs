//! What a provider puts where a program says nothing.

use setwise_model::{Kind, Mark, PULUMI_DEFAULTS, Value, ValueRef};

/// Whether the bridge has put defaults into these inputs, as it does for the legacy SDK.
///
/// A list of them at any depth shows that, since a refresh drops some of the lists.
pub fn lists_defaults(inputs: &Value) -> bool {
    inputs.view().contains(Mark::Incidental) && inputs.view().descendants().any(is_list_of_defaults)
}

pub(super) fn is_list_of_defaults(member: ValueRef<'_>) -> bool {
    member.has(Mark::Incidental) && member.key() == PULUMI_DEFAULTS
}

/// Whether an output is what any provider gives for an unset field. An empty block is not: `allow: {}` says something.
pub(super) fn is_vacant(output: ValueRef<'_>) -> bool {
    match output.kind() {
        Kind::Null => true,
        Kind::Array => output.children().len() == 0,
        _ => output.as_str() == Some(""),
    }
}

/// Whether an output may stand for an unset field. Only the legacy SDK gives `0` and `false` for one.
pub(super) fn is_filler(output: ValueRef<'_>, is_legacy: bool) -> bool {
    is_vacant(output) || is_legacy && output.is_zero()
}
