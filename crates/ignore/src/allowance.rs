//! Exempts an action on some resources from a gate.

use setwise_model::{Action, Resource};
use wildmatch::WildMatch;

/// One `[[allow]]` of a configuration.
#[derive(Clone, Debug)]
pub(crate) struct Allowance {
    pub(crate) actions: Vec<Action>,
    pub(crate) type_name: Option<WildMatch>,
    pub(crate) address: Option<WildMatch>,
    pub(crate) reason: String,
}

impl Allowance {
    pub(crate) fn covers(&self, resource: &Resource, action: Action) -> bool {
        let matches = |glob: &Option<WildMatch>, text| glob.as_ref().is_none_or(|glob| glob.matches(text));
        self.actions.contains(&action)
            && matches(&self.type_name, &resource.type_name)
            && matches(&self.address, &resource.address)
    }
}
