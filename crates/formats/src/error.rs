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
    /// The address in memory of the byte at fault, until the reader turns it into a line and column.
    byte: Option<usize>,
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
        Self { kind, cause: cause.into(), byte: None, place: None }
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

    /// Puts the error at an offset in `part`, a slice of the text being read.
    pub(crate) fn at(self, part: &str, offset: usize) -> Self {
        Self { byte: Some(part.as_ptr().addr() + offset), ..self }
    }

    #[cfg(feature = "yaml")]
    pub(crate) fn at_line(self, line: usize, column: usize) -> Self {
        Self { place: Some((line, column)), ..self }
    }

    /// Names the resource in which the fault lies.
    pub(crate) fn within(self, address: &str) -> Self {
        Self { cause: format!("{address}: {}", self.cause), ..self }
    }

    /// Works out the line and column, if the fault lies in this text.
    pub(crate) fn located(self, text: &str) -> Self {
        let before =
            self.byte.and_then(|byte| text.as_bytes().get(..byte.checked_sub(text.as_ptr().addr())?));
        let place = before.map(|before| {
            let breaks = before.iter().map(|&byte| usize::from(byte == b'\n')).sum::<usize>();
            let start = if breaks == 0 { None } else { before.iter().rposition(|&byte| byte == b'\n') };
            (breaks + 1, start.map_or(before.len() + 1, |start| before.len() - start))
        });
        Self { byte: self.byte.filter(|_| place.is_none()), place: self.place.or(place), ..self }
    }

    pub(crate) fn of_value(error: &ValueError, part: &str) -> Self {
        Self::from(error.clone()).at(part, error.offset().unwrap_or(0))
    }

    /// serde's own message may quote the value that it did not expect.
    pub(crate) fn of_serde(error: &serde_json::Error, part: &str) -> Self {
        let message = error.to_string();
        let message = message.rsplit_once(" at line ").map_or(&*message, |parts| parts.0);
        let refusal = match error.classify() {
            serde_json::error::Category::Eof => Self::truncated(),
            serde_json::error::Category::Syntax => Self::malformed(format!("invalid JSON: {message}")),
            _ if message.starts_with("duplicate") => Self::malformed(message.replace("field", "key")),
            _ if message.starts_with("missing field") => Self::malformed(message),
            _ => Self::malformed(format!(
                "expected {}",
                message.rsplit_once(", expected ").map_or("another form", |parts| parts.1)
            )),
        };
        let line_start: usize =
            part.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        refusal.at(part, (line_start + error.column().saturating_sub(1)).min(part.len()))
    }

    pub(crate) fn truncated() -> Self {
        let cause = "the JSON is truncated: it ends inside a value. Write it to a file again, as with `terraform show -json PLAN > plan.json`";
        Self::new(ReadErrorKind::Truncated, cause)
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
        self.place.iter().try_for_each(|(line, column)| write!(f, "line {line}, column {column}: "))?;
        f.write_str(&self.cause)
    }
}

impl std::error::Error for ReadError {}

/// A word from the input that names an action or a version, if it is too plain to be anything else.
pub(crate) fn plain(word: &str) -> &str {
    let is_plain = word.len() <= 32 && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_., ".contains(c));
    if is_plain { word } else { "(unprintable)" }
}
