//! Where the options of each comparison come from.

use setwise_model::{Action, Mark, Resource, Value, ValueRef};

use crate::Options;
use crate::options::Defaults;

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

    /// Why this planned action on the resource is to fail no gate, if it is allowed.
    fn allowance(&self, _resource: &Resource, _action: Action) -> Option<String> {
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

/// The same rules for two values that come from no plan and no state.
pub(super) struct Bare<'r>(pub(super) &'r dyn Rules);

impl Rules for Bare<'_> {
    fn options(&self, resource: &Resource, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>) -> Options {
        let defaults = new.map_or(Defaults::Unknown, defaults_of);
        Options { defaults, ..self.0.options(resource, old, new) }
    }
}

/// People write neither Pulumi's bookkeeping nor a resource's `id`, so either shows that a provider was at work.
fn defaults_of(value: ValueRef<'_>) -> Defaults {
    if value.children().any(|member| member.has(Mark::Incidental)) {
        Defaults::Filled
    } else if value.get("id").and_then(ValueRef::as_str).is_some_and(|id| !id.is_empty()) {
        Defaults::FilledWhereNull
    } else {
        Defaults::Unknown
    }
}
