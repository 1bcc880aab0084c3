/// Why a schema could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct SchemaError {
    kind: SchemaErrorKind,
    cause: String,
}

/// The cause of a [`SchemaError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SchemaErrorKind {
    /// The syntax or the structure is wrong, or the input ends too early.
    Malformed,
    /// The input is sound, and is no schema.
    WrongKind,
    /// The format's version is not known to this release.
    Unsupported,
    /// The input is past a limit.
    Limit,
}

impl SchemaError {
    pub(crate) fn new(kind: SchemaErrorKind, cause: impl Into<String>) -> Self {
        Self { kind, cause: cause.into() }
    }

    pub(crate) fn malformed(cause: impl Into<String>) -> Self {
        Self::new(SchemaErrorKind::Malformed, cause)
    }

    /// The cause.
    pub fn kind(&self) -> SchemaErrorKind {
        self.kind
    }
}
