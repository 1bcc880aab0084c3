//! The options of each comparison of a review.

use setwise_model::{Defaults, Mark, Resource, Value, ValueRef};

use crate::{Options, Rules};

pub(super) fn options_for(
    rules: &dyn Rules,
    resource: &Resource,
    old: Option<&Value>,
    new: Option<&Value>,
) -> Options {
    rules.options(resource, old.map(Value::view), new.map(Value::view))
}

/// People write neither Pulumi's bookkeeping nor a resource's `id`, so either shows that a provider was at work.
pub(super) fn defaults_of(value: ValueRef<'_>) -> Defaults {
    if value.children().any(|member| member.has(Mark::Incidental)) {
        Defaults::Filled
    } else if value.get("id").and_then(ValueRef::as_str).is_some_and(|id| !id.is_empty()) {
        Defaults::FilledWhereNull
    } else {
        Defaults::Unknown
    }
}
