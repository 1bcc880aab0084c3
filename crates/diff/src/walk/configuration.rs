//! Asks a plan's configuration whether anybody set a field.

use setwise_model::{Field, Kind, Shape, Value, ValueRef};

/// Matching a block to an element is quadratic over a set. Beyond this, every block is a candidate.
const MAX_NARROWED: usize = 256;

/// Whether `configuration` proves that `field` is unset in the last of `trail`, the planned containers
/// from the resource inward.
pub(super) fn leaves_unset(configuration: ValueRef<'_>, trail: &[Value], field: Field<'_>) -> bool {
    // A `dynamic` block is not listed, and may fill an attribute that holds objects.
    let holds_blocks = field.schema().element().is_some_and(|element| element.shape() == Shape::Object);
    let mut blocks = vec![configuration];
    for step in trail.windows(2) {
        let (parent, child) = (step[0].view(), step[1].view());
        let inner = if parent.kind() == Kind::Object {
            blocks.iter().map(|block| block.get(child.key())).collect()
        } else {
            static_blocks(&blocks, parent, child)
        };
        let Some(inner) = inner else { return false };
        blocks = inner;
    }
    let is_unset = |block: &ValueRef<'_>| {
        block.kind() == Kind::Object && block.get(field.name()).is_none_or(|value| value.kind() == Kind::Null)
    };
    !holds_blocks && !blocks.is_empty() && blocks.iter().all(is_unset)
}

/// The blocks that may have made `element`. `None` if the array has elements that no static block made.
fn static_blocks<'c>(
    lists: &[ValueRef<'c>],
    array: ValueRef<'_>,
    element: ValueRef<'_>,
) -> Option<Vec<ValueRef<'c>>> {
    let is_complete =
        |list: &ValueRef<'_>| list.kind() == Kind::Array && list.children().len() == array.children().len();
    let all: Vec<_> =
        lists.iter().all(is_complete).then(|| lists.iter().flat_map(|list| list.children()))?.collect();
    // Only strings are compared with strings: Terraform converts a constant to the field's type.
    let agrees = |block: &ValueRef<'_>| {
        let mut constants =
            block.children().filter_map(|set| set.as_str().zip(element.get(set.key())?.as_str()));
        constants.all(|(configured, planned)| configured == planned)
    };
    Some(if all.len() > MAX_NARROWED { all } else { all.into_iter().filter(agrees).collect() })
}
