//! What only Pulumi says of a resource.

use std::fmt;

use crate::{Value, ValueRef};

/// The key under which an object of a resource's inputs lists the members that a provider gave their defaults.
pub const PULUMI_DEFAULTS: &str = "__defaults";

/// What a step has beside the values of its [`ResourceChange`](crate::ResourceChange).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PulumiStep {
    /// The old outputs of a step whose `before` and `after` are inputs.
    pub old_outputs: Option<Value>,
    /// What the old state records beside the properties.
    pub old_record: Option<Box<Record>>,
    /// Whether `before` and `after` are outputs, as in a refresh. An update with equal outputs and no
    /// claims is drift that Pulumi found and the file does not show.
    pub compares_outputs: bool,
    /// The provider's diff.
    pub claims: Vec<Claim>,
    /// The `ignoreChanges` that the engine has already applied to `after`.
    pub ignore_changes: Vec<String>,
}

/// One entry of the diff that a Pulumi provider gave for a step.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Claim {
    /// The property path, in Pulumi's grammar.
    pub path: String,
    /// Whether the provider says that it deletes the property.
    pub deletes: bool,
    /// Whether the provider says that the property forces a replacement.
    pub replaces: bool,
}

/// What Pulumi records of a resource beside its inputs and outputs.
#[derive(Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Record {
    /// The provider's name for the object, if it has one yet.
    pub id: Option<String>,
    /// The reference to the provider that manages it.
    pub provider: Option<String>,
    /// When the object was created, as the state writes it.
    pub created: Option<String>,
    /// The URNs that it was known by before.
    pub aliases: Vec<String>,
    /// The option `protect`: Pulumi refuses to delete it.
    pub is_protected: bool,
    /// The option `retainOnDelete`: the object stays alive when it leaves the stack.
    pub is_retained: bool,
    /// Whether the stack only reads it.
    pub is_external: bool,
    /// Whether it was deleted for a replacement that is still to be created.
    pub is_pending_replacement: bool,
    /// Whether the object exists, and its creation or last update failed.
    pub has_init_errors: bool,
}

/// Leaves out the id. Pulumi cannot mark one, though it may repeat a secret.
impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Record")
            .field("is_protected", &self.is_protected)
            .field("is_retained", &self.is_retained)
            .field("has_init_errors", &self.has_init_errors)
            .finish_non_exhaustive()
    }
}

/// Whether an object of a resource's inputs says that a provider gave this member its default.
pub fn is_listed_as_default(object: ValueRef<'_>, key: &str) -> bool {
    object.get(PULUMI_DEFAULTS).is_some_and(|names| names.children().any(|name| name.as_str() == Some(key)))
}
