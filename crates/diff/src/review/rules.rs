//! Where the options of each comparison come from.

use setwise_model::{Resource, Value, ValueRef};

use crate::Options;

/// Gives the options for each comparison of a [`Review`](crate::Review). [`Options`] gives itself for all.
pub trait Rules: Sync {
    /// The options for two values of `resource`. Its schema is added afterwards.
    fn options(&self, resource: &Resource, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>) -> Options;

    /// The options without the ignore rules that are meant to hold in a deployment; none if no such rule applies.
    ///
    /// A planned change is reviewed with these. If such a rule had held, the change would not be planned.
    fn options_without_enforced(
        &self,
        _resource: &Resource,
        _old: Option<ValueRef<'_>>,
        _new: Option<ValueRef<'_>>,
    ) -> Option<Options> {
        None
    }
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
