use std::fmt;
use std::str::FromStr;

use setwise_model::ValueRef;
use setwise_paths::{Path, PathError};

#[derive(Clone, Debug)]
enum Form {
    Path(Path),
    #[cfg(feature = "jsonpath")]
    Query(crate::jsonpath::Query),
}

/// A property path, or RFC 9535 JSONPath if the text starts with `$.` or `$[`. `str::parse` reads one.
#[derive(Clone, Debug)]
pub struct Pattern {
    text: String,
    form: Form,
}

/// Why a [`Pattern`] could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PatternError {
    /// A property path is malformed.
    #[error(transparent)]
    Path(#[from] PathError),
    /// A JSONPath query is malformed or too complex, or the feature `jsonpath` is off.
    #[error("invalid JSONPath: {0}")]
    JsonPath(String),
}

impl FromStr for Pattern {
    type Err = PatternError;

    fn from_str(text: &str) -> Result<Self, PatternError> {
        let is_query = text.starts_with("$.") || text.starts_with("$[");
        let form = if is_query { parse_query(text)? } else { Form::Path(text.parse()?) };
        Ok(Self { text: text.to_owned(), form })
    }
}

#[cfg(feature = "jsonpath")]
fn parse_query(text: &str) -> Result<Form, PatternError> {
    let query = crate::jsonpath::Query::parse(text).map_err(PatternError::JsonPath)?;
    Ok(crate::jsonpath::as_path(text).map_or(Form::Query(query), Form::Path))
}

#[cfg(not(feature = "jsonpath"))]
fn parse_query(_: &str) -> Result<Form, PatternError> {
    Err(PatternError::JsonPath("setwise-ignore was built without the feature `jsonpath`".into()))
}

impl From<Path> for Pattern {
    fn from(path: Path) -> Self {
        Self { text: path.to_string(), form: Form::Path(path) }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Pattern {
    /// `None` for a JSONPath query.
    pub(crate) fn as_path(&self) -> Option<&Path> {
        match &self.form {
            Form::Path(path) => Some(path),
            #[cfg(feature = "jsonpath")]
            Form::Query(_) => None,
        }
    }

    /// The paths that the pattern stands for in these two values.
    #[cfg_attr(not(feature = "jsonpath"), expect(unused_variables))]
    pub(crate) fn paths(&self, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>) -> Vec<Path> {
        match &self.form {
            Form::Path(path) => vec![path.clone()],
            #[cfg(feature = "jsonpath")]
            Form::Query(query) => query.locate(old, new),
        }
    }
}
