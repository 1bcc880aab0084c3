//! Where the options of each comparison come from.

use setwise_model::{Resource, Value, ValueRef};

use crate::Options;

/// Gives the options for each comparison of a [`Review`](crate::Review). [`Options`] gives itself for all.
pub trait Rules: Sync {
    /// The options for two values of `resource`. Its schema is added afterwards.
    fn options(&self, resource: &Resource, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>) -> Options;
}

impl Rules for Options {
    fn options(&self, _: &Resource, _: Option<ValueRef<'_>>, _: Option<ValueRef<'_>>) -> Options {
        self.clone()
    }
}

pub(super) fn options_for(
    rules: &dyn Rules,
    resource: &Resource,
    old: Option<&Value>,
    new: Option<&Value>,
) -> Options {
    rules.options(resource, old.map(Value::view), new.map(Value::view)).resource(resource)
}
