use std::fmt;

/// Why a value could not be read or built. The message never quotes the input, which may hold secrets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValueError {
    kind: ValueErrorKind,
    detail: String,
    offset: Option<usize>,
}

/// The cause of a [`ValueError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ValueErrorKind {
    /// The text is no JSON, or the calls to a [`Builder`](crate::Builder) make no single value.
    Syntax,
    /// The text ends inside a value.
    Truncated,
    /// An object has the same key twice.
    DuplicateKey,
    /// The value is too deep or too large, or has a number that is.
    Limit,
}

impl ValueError {
    pub(crate) fn new(kind: ValueErrorKind, detail: impl Into<String>) -> Self {
        Self { kind, detail: detail.into(), offset: None }
    }

    pub(crate) fn at(self, offset: usize) -> Self {
        Self { offset: Some(offset), ..self }
    }

    /// The cause.
    pub fn kind(&self) -> ValueErrorKind {
        self.kind
    }

    /// The byte offset in the text at which reading stopped, if text was read.
    pub fn offset(&self) -> Option<usize> {
        self.offset
    }
}

impl fmt::Display for ValueError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.detail)
    }
}

impl std::error::Error for ValueError {}
