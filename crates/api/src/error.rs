use std::fmt;

/// Why a call gave no result. The message names the input at fault, and never quotes a value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An input is damaged, of a version that is not known, or past a limit.
    Unreadable,
    /// An input is sound, and not what the call takes.
    WrongInput,
    /// A state or a stack export was given where a plan belongs.
    StateForPlan,
    /// The two inputs of a diff cannot be compared with each other.
    NotComparable,
    /// A rule is malformed, or cannot be right for the type that it names.
    Rule,
    /// There is no schema for the type.
    NoSchema,
    /// The old input has several resources, and no address says which is meant.
    NoAddress,
    /// No condition of the gate can hold for inputs of this kind.
    IdleGate,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    /// An error in the input of this name.
    pub(crate) fn within(name: &str, kind: ErrorKind, cause: impl fmt::Display) -> Self {
        Self::new(kind, format_args!("{name}: {cause}"))
    }

    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}
