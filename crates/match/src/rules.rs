//! Where the options for each resource come from.

use setwise_model::{Action, Resource, ValueRef};

use crate::{Detail, Options};

/// Gives the options for each resource of a plan or a state. [`Options`] has the same rules for all.
pub trait Rules: Sync {
    /// The options for two values of `resource`, with its [schema and semantics](Options::resource).
    fn options(&self, resource: &Resource, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>) -> Options;

    /// The same without the ignore rules that are meant to hold in a deployment; none if no such rule applies.
    ///
    /// A planned change is reviewed with these. If such a rule had held, the change would not be planned.
    fn options_without_enforced(
        &self,
        resource: &Resource,
        old: Option<ValueRef<'_>>,
        new: Option<ValueRef<'_>>,
    ) -> Option<Options>;

    /// Why this planned action on the resource is to fail no gate, if it is allowed.
    fn allowance(&self, resource: &Resource, action: Action) -> Option<String>;

    /// What the result for every resource is to hold.
    fn detail(&self) -> Detail;
}

impl Rules for Options {
    fn options(&self, resource: &Resource, _: Option<ValueRef<'_>>, _: Option<ValueRef<'_>>) -> Options {
        self.clone().resource(resource)
    }

    fn options_without_enforced(
        &self,
        _: &Resource,
        _: Option<ValueRef<'_>>,
        _: Option<ValueRef<'_>>,
    ) -> Option<Options> {
        None
    }

    fn allowance(&self, _: &Resource, _: Action) -> Option<String> {
        None
    }

    fn detail(&self) -> Detail {
        self.detail
    }
}
