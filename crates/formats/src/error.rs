use std::fmt;

use setwise_model::{ValueError, ValueErrorKind};

/// The advice that ends most refusals.
pub(crate) const SHOW_JSON: &str =
    "Run `terraform plan -out=PLAN`, and pass PLAN or the output of `terraform show -json PLAN`";

/// Why an input was refused. The message names the place and the cause, and never quotes a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadError {
    kind: ReadErrorKind,
    cause: String,
    /// The offset of the byte at fault, until whoever has the text turns it into a line and column.
    offset: Option<usize>,
    place: Option<(usize, usize)>,
}

/// The cause of a [`ReadError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReadErrorKind {
    /// The input is empty, or ends too early.
    Truncated,
    /// The encoding, the syntax or the structure is wrong.
    Malformed,
    /// The input is of a kind that cannot serve here.
    WrongKind,
    /// The format's version, or an action, is not known to this release.
    Unsupported,
    /// The input is past a limit.
    Limit,
}

impl ReadError {
    pub(crate) fn new(kind: ReadErrorKind, cause: impl Into<String>) -> Self {
        Self { kind, cause: cause.into(), offset: None, place: None }
    }

    pub(crate) fn malformed(cause: impl Into<String>) -> Self {
        Self::new(ReadErrorKind::Malformed, cause)
    }

    pub(crate) fn wrong_kind(cause: impl Into<String>) -> Self {
        Self::new(ReadErrorKind::WrongKind, cause)
    }

    pub(crate) fn unsupported(cause: impl Into<String>) -> Self {
        Self::new(ReadErrorKind::Unsupported, cause)
    }

    pub(crate) fn limit(cause: impl Into<String>) -> Self {
        Self::new(ReadErrorKind::Limit, cause)
    }

    pub(crate) fn not_text() -> Self {
        Self::malformed(
            "this is not text in UTF-8, or in UTF-16 with a byte order mark; it may be damaged or truncated",
        )
    }

    pub(crate) fn truncated_json() -> Self {
        let cause = "the JSON is truncated: it ends inside a value. Write it to a file again, as with `terraform show -json PLAN > plan.json`";
        Self::new(ReadErrorKind::Truncated, cause)
    }

    /// Puts the error at an offset in the text that is being read.
    pub(crate) fn at(self, offset: usize) -> Self {
        Self { offset: Some(offset), ..self }
    }

    #[cfg(feature = "yaml")]
    pub(crate) fn at_line(self, line: usize, column: usize) -> Self {
        Self { place: Some((line, column)), ..self }
    }

    /// Names the resource in which the fault lies.
    pub(crate) fn within(self, address: &str) -> Self {
        Self { cause: format!("{address}: {}", self.cause), ..self }
    }

    /// Turns the offset into a line and a column of `text`.
    pub(crate) fn located(self, text: &str) -> Self {
        let Some(offset) = self.offset else { return self };
        let before = &text.as_bytes()[..offset.min(text.len())];
        let line = memchr::memchr_iter(b'\n', before).count() + 1;
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |line_break| line_break + 1);
        Self { offset: None, place: Some((line, before.len() - line_start + 1)), ..self }
    }

    /// The cause.
    pub fn kind(&self) -> ReadErrorKind {
        self.kind
    }

    /// The line and the column in bytes, both counted from 1, if the fault has a place in a text.
    pub fn place(&self) -> Option<(usize, usize)> {
        self.place
    }
}

impl From<ValueError> for ReadError {
    fn from(error: ValueError) -> Self {
        let kind = match error.kind() {
            ValueErrorKind::Truncated => ReadErrorKind::Truncated,
            ValueErrorKind::Limit => ReadErrorKind::Limit,
            _ => ReadErrorKind::Malformed,
        };
        Self::new(kind, error.to_string())
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((line, column)) = self.place {
            write!(f, "line {line}, column {column}: ")?;
        }
        f.write_str(&self.cause)
    }
}

impl std::error::Error for ReadError {}

/// A word from the input that names an action or a version, if it is too plain to be anything else.
pub(crate) fn plain(word: &str) -> &str {
    let is_plain = word.len() <= 32 && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_., ".contains(c));
    if is_plain { word } else { "(unprintable)" }
}
