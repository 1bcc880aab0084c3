//! Whether two plans mean the same object at one address.

use setwise_model::{Kind, ResourceChange, ValueRef};

use crate::review::pulumi::verify::old_id;

/// The fields that say which object a value is of. An `id` alone can recur in another region or account.
const NAMING: [&str; 6] = ["id", "arn", "self_link", "region", "project", "subscription_id"];
/// Those of them that are enough to tell objects apart.
const IDENTIFYING: [&str; 3] = ["id", "arn", "self_link"];

/// `None` if nothing in the values names the object.
pub(super) fn is_same(planned: &ResourceChange, later: &ResourceChange) -> Option<bool> {
    if let (Some(ours), Some(theirs)) = (old_id(planned), old_id(later)) {
        return Some(ours == theirs);
    }
    let (planned, later) = (planned.before.as_ref()?.view(), later.before.as_ref()?.view());
    let mut is_identified = false;
    for field in NAMING {
        if let (Some(ours), Some(theirs)) = (stated(planned, field), stated(later, field)) {
            if ours != theirs {
                return Some(false);
            }
            is_identified |= IDENTIFYING.contains(&field);
        }
    }
    is_identified.then_some(true)
}

fn stated<'v>(object: ValueRef<'v>, field: &str) -> Option<ValueRef<'v>> {
    object
        .get(field)
        .filter(|value| matches!(value.kind(), Kind::String | Kind::Number) && value.as_str() != Some(""))
}
