//! The parts of a plan in JSON, with their values still as text.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use setwise_model::Action;

use super::address::Mode;
use crate::error::{ReadError, plain};

/// A member that is left unparsed until it is needed.
pub(super) type Raw<'t> = Option<&'t RawValue>;

/// What happens to one resource.
#[derive(Deserialize)]
pub(super) struct Entry<'t> {
    /// Terraform 1.0.0 gives drift only the parts of an address.
    pub(super) address: Option<String>,
    pub(super) module_address: Option<String>,
    pub(super) mode: Option<String>,
    pub(super) name: Option<String>,
    #[serde(borrow)]
    pub(super) index: Raw<'t>,
    pub(super) previous_address: Option<String>,
    pub(super) r#type: Option<String>,
    pub(super) deposed: Option<String>,
    pub(super) action_reason: Option<String>,
    #[serde(borrow)]
    pub(super) change: Change<'t>,
}

#[derive(Deserialize)]
pub(super) struct Change<'t> {
    pub(super) actions: Vec<String>,
    #[serde(borrow)]
    pub(super) before: Raw<'t>,
    pub(super) after: Raw<'t>,
    pub(super) after_unknown: Raw<'t>,
    pub(super) before_sensitive: Raw<'t>,
    pub(super) after_sensitive: Raw<'t>,
    pub(super) replace_paths: Raw<'t>,
    pub(super) importing: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub(super) struct DeferredEntry<'t> {
    pub(super) reason: Option<String>,
    #[serde(borrow)]
    pub(super) resource_change: Entry<'t>,
}

#[derive(Deserialize)]
pub(super) struct InvocationEntry<'t> {
    pub(super) address: String,
    pub(super) r#type: Option<String>,
    #[serde(borrow)]
    pub(super) config_values: Raw<'t>,
    pub(super) config_unknown: Raw<'t>,
    pub(super) config_sensitive: Raw<'t>,
    pub(super) lifecycle_action_trigger: Option<Trigger>,
}

#[derive(Deserialize)]
pub(super) struct Trigger {
    pub(super) triggering_resource_address: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct DeferredInvocation<'t> {
    #[serde(borrow)]
    pub(super) action_invocation: InvocationEntry<'t>,
}

/// `prior_state`, as far as the search for secrets needs it.
#[derive(Default, Deserialize)]
pub(super) struct PriorState<'t> {
    #[serde(borrow)]
    pub(super) values: Option<StateValues<'t>>,
}

#[derive(Default, Deserialize)]
pub(super) struct StateValues<'t> {
    #[serde(borrow)]
    pub(super) outputs: Raw<'t>,
    pub(super) root_module: Option<StateModule<'t>>,
}

#[derive(Deserialize)]
pub(super) struct StateModule<'t> {
    #[serde(borrow)]
    pub(super) resources: Option<Vec<StateResource<'t>>>,
    pub(super) child_modules: Option<Vec<StateModule<'t>>>,
}

#[derive(Deserialize)]
pub(super) struct StateResource<'t> {
    #[serde(borrow, default)]
    pub(super) address: Cow<'t, str>,
    pub(super) values: Raw<'t>,
    pub(super) sensitive_values: Raw<'t>,
}

pub(super) fn text_of(raw: Raw<'_>) -> &str {
    raw.map_or("", RawValue::get)
}

/// Whether a tree of places may have any. Most are large and have none.
pub(super) fn marks_any(tree: Raw<'_>) -> bool {
    text_of(tree).contains("true")
}

impl Entry<'_> {
    /// Whether OpenTofu only opens an ephemeral resource here.
    pub(super) fn is_opening(&self) -> bool {
        Mode::named(self.mode.as_deref()) == Mode::Ephemeral && self.change.actions == ["open"]
    }
}

impl Change<'_> {
    pub(super) fn action(&self) -> Result<Action, ReadError> {
        match self.actions.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["no-op"] => Ok(Action::NoOp),
            ["create"] => Ok(Action::Create),
            ["read"] => Ok(Action::Read),
            ["update"] => Ok(Action::Update),
            ["delete"] => Ok(Action::Delete),
            ["forget"] => Ok(Action::Forget),
            ["delete" | "forget", "create"] | ["create", "delete" | "forget"] => Ok(Action::Replace),
            [] => Err(ReadError::malformed("the list of actions is empty")),
            ["replace"] => Err(ReadError::malformed(
                "a plan has no action `replace`: it writes a replacement as `delete` and `create`",
            )),
            _ => Err(ReadError::unsupported(format!(
                "the action [{}] is not known; upgrade setwise",
                plain(&self.actions.join(", "))
            ))),
        }
    }
}

/// An attribute that a planned change depends on.
#[derive(Deserialize)]
pub(super) struct RelevantAttribute {
    pub(super) resource: String,
}
