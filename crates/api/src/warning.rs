use std::fmt;

use serde::Serialize;
use setwise_ignore::Skip;

/// Something that the user should hear of, beside the verdict.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Warning {
    kind: WarningKind,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    skip: Option<Skip>,
}

/// What a [`Warning`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum WarningKind {
    /// A rule may not do what its author meant.
    Rule,
    /// There is no schema for the type of two bare values.
    NoSchema,
    /// Schemas were given for two bare values, and no type says which to use.
    NoType,
    /// A type, a schema or a glob of addresses fits nothing in the input.
    NoEffect,
    /// The report has something that asks for action, or its input is incomplete.
    Report,
    /// A path leads to a value that was not carried over.
    NotCarried,
    /// An input that [may be no plan](crate::Source::may_be_no_plan) is none.
    NoPlan,
    /// A rewritten document lacks comments that the new value had.
    LostComments,
}

impl Warning {
    pub(crate) fn new(kind: WarningKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string(), skip: None }
    }

    pub(crate) fn not_carried(skip: &Skip) -> Self {
        Self { skip: Some(skip.clone()), ..Self::new(WarningKind::NotCarried, skip) }
    }

    /// For [`WarningKind::NotCarried`]: where and why, and the key that would settle it.
    pub fn skip(&self) -> Option<&Skip> {
        self.skip.as_ref()
    }

    /// What it is about.
    pub fn kind(&self) -> WarningKind {
        self.kind
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
