use std::str::FromStr;

use setwise_model::{Kind, Value};

use crate::{Glob, Path, Segment, Wanted};

/// In bytes. The longest paths of real resources are a few hundred.
const MAX_LENGTH: usize = 16_384;
/// Characters shown on each side of a syntax error.
const CONTEXT: usize = 60;

/// A syntax error in a path. `Display` points at the character.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid path at character {column}: {cause}\n  {before}{after}\n  {:width$}^", "", width = before.chars().count())]
pub struct PathError {
    column: usize,
    cause: &'static str,
    before: String,
    after: String,
}

impl PathError {
    /// The character at fault, counted from 1.
    pub fn column(&self) -> usize {
        self.column
    }
}

impl FromStr for Path {
    type Err = PathError;

    fn from_str(text: &str) -> Result<Self, PathError> {
        let mut parser = Parser { text, rest: text };
        if text.len() > MAX_LENGTH {
            return Err(parser.error("the path is past the limit of 16,384 bytes"));
        }
        if text.starts_with('.') {
            return Err(parser.error("a path cannot start with a dot"));
        }
        if text.starts_with("$.") || text.starts_with("$[") {
            return Err(
                parser.error("this is JSONPath, not a property path; a key named $ is written [\"$\"]")
            );
        }
        let mut segments = Vec::new();
        while !parser.rest.is_empty() {
            if parser.rest == "." {
                return Err(parser.error("a path cannot end with a dot"));
            } else if parser.eat("[") {
                segments.push(parser.bracket()?);
            } else if !parser.eat(".") {
                segments.push(key_or_wildcard(parser.take_while(|c| c != '.' && c != '[').to_owned()));
            }
        }
        Ok(segments.into_iter().collect())
    }
}

fn key_or_wildcard(key: String) -> Segment {
    if key == "*" { Segment::Wildcard } else { Segment::Key(key) }
}

#[derive(Clone, Copy)]
struct Parser<'t> {
    text: &'t str,
    rest: &'t str,
}

impl<'t> Parser<'t> {
    fn error(self, cause: &'static str) -> PathError {
        let printable = |c: char| if c.is_control() { '\u{fffd}' } else { c };
        let before = &self.text[..self.text.len() - self.rest.len()];
        let count = before.chars().count();
        PathError {
            column: count + 1,
            cause,
            before: before.chars().skip(count.saturating_sub(CONTEXT)).map(printable).collect(),
            after: self.rest.chars().take(CONTEXT).map(printable).collect(),
        }
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, mut wanted: impl FnMut(char) -> bool) -> &'t str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    /// What follows an opening bracket, with the closing one.
    fn bracket(&mut self) -> Result<Segment, PathError> {
        let segment = if self.rest.starts_with('"') {
            key_or_wildcard(self.quoted()?)
        } else if self.eat("*") {
            Segment::Wildcard
        } else if self.eat("=") {
            Segment::Exact(self.literal()?)
        } else if self.eat("~") {
            Segment::Like(Box::new(self.glob()?))
        } else if self.rest.split([']', '"']).next().is_some_and(|inside| inside.contains(['=', '~'])) {
            self.selector()?
        } else if self.eat("old:") {
            Segment::OldIndex(self.integer()?)
        } else if self.eat("new:") {
            Segment::NewIndex(self.integer()?)
        } else {
            Segment::Index(self.integer()?)
        };
        if self.eat("]") { Ok(segment) } else { Err(self.error("expected `]`")) }
    }

    fn integer<T: FromStr>(&mut self) -> Result<T, PathError> {
        let start = *self;
        let digits = self.take_while(|c| c.is_ascii_digit() || c == '+' || c == '-');
        digits.parse().map_err(|_| start.error("expected an index, `*`, a \"quoted key\" or field=\"value\""))
    }

    /// Pulumi's quotes, in which `\"` is the only escape.
    fn quoted(&mut self) -> Result<String, PathError> {
        let start = *self;
        self.eat("\"");
        let mut previous = '"';
        let inside = self.take_while(|c| std::mem::replace(&mut previous, c) == '\\' || c != '"');
        if self.eat("\"") {
            Ok(inside.replace("\\\"", "\""))
        } else {
            Err(start.error("this quote is never closed"))
        }
    }

    fn selector(&mut self) -> Result<Segment, PathError> {
        let mut terms = Vec::new();
        loop {
            self.take_while(|c| c == ' ');
            let field = self.take_while(|c| c.is_alphanumeric() || "_-.".contains(c));
            self.take_while(|c| c == ' ');
            let is_glob = !field.is_empty() && self.eat("~");
            if !is_glob && (field.is_empty() || !self.eat("=")) {
                return Err(self.error("expected field=\"value\""));
            }
            self.take_while(|c| c == ' ');
            let wanted = if is_glob { Wanted::Like(self.glob()?) } else { Wanted::Exactly(self.literal()?) };
            terms.push((field.to_owned(), wanted));
            if !self.eat(",") {
                break;
            }
        }
        let exact = terms.iter().map(|(field, wanted)| match wanted {
            Wanted::Exactly(value) => Some((field.clone(), value.clone())),
            Wanted::Like(_) => None,
        });
        Ok(exact.collect::<Option<_>>().map_or(Segment::SelectLike(terms), Segment::Select))
    }

    fn glob(&mut self) -> Result<Glob, PathError> {
        let start = *self;
        let pattern = self.literal().ok().and_then(|literal| literal.view().as_str().map(Glob::new));
        pattern.ok_or_else(|| start.error("expected a \"quoted pattern\""))
    }

    /// A JSON scalar.
    fn literal(&mut self) -> Result<Value, PathError> {
        let start = *self;
        if self.eat("\"") {
            let mut escaped = false;
            self.take_while(|c| {
                std::mem::replace(&mut escaped, false) || {
                    escaped = c == '\\';
                    c != '"'
                }
            });
            self.eat("\"");
        } else {
            self.take_while(|c| c != ',' && c != ']');
        }
        let text = &start.rest[..start.rest.len() - self.rest.len()];
        let scalar =
            text.parse::<Value>().ok().filter(|v| !matches!(v.view().kind(), Kind::Array | Kind::Object));
        scalar.ok_or_else(|| start.error("expected a \"quoted string\", a number, true, false or null"))
    }
}
