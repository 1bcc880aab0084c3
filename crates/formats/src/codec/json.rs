//! JSON that is parsed only as far as it is needed. Most of a plan is never looked at.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, Error, MapAccess, Visitor};
use serde_json::error::Category;
use serde_json::value::RawValue;
use setwise_model::Value;

use crate::error::ReadError;

/// A piece of an input's text that knows where it starts, so that an error in it has a place.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span<'t> {
    pub(crate) text: &'t str,
    pub(crate) offset: usize,
}

impl<'t> Span<'t> {
    pub(crate) fn whole(text: &'t str) -> Self {
        Self { text, offset: 0 }
    }

    /// The span of `part`, which must be a slice of this one's text.
    pub(crate) fn part(self, part: &'t str) -> Self {
        let start = part.as_ptr().addr().saturating_sub(self.text.as_ptr().addr());
        Self { text: part, offset: self.offset + start.min(self.text.len()) }
    }

    pub(crate) fn parse(self) -> Result<Value, ReadError> {
        self.text.parse::<Value>().map_err(|error| {
            let offset = self.offset + error.offset().unwrap_or(0);
            ReadError::from(error).at(offset)
        })
    }

    pub(crate) fn deserialize<T: Deserialize<'t>>(self) -> Result<T, ReadError> {
        serde_json::from_str(self.text).map_err(|error| self.explain(&error))
    }

    pub(crate) fn object(self) -> Result<LazyObject<'t>, ReadError> {
        match Members::scan(self.text) {
            Some((members, "")) => Ok(LazyObject { span: self, members }),
            _ => Ok(LazyObject { span: self, members: self.deserialize()? }),
        }
    }

    /// The object that the span starts with. Any text may follow it.
    pub(crate) fn leading_object(self) -> Result<LazyObject<'t>, serde_json::Error> {
        if let Some((members, rest)) = Members::scan(self.text) {
            return Ok(LazyObject { span: self.part(&self.text[..self.text.len() - rest.len()]), members });
        }
        let mut values = serde_json::Deserializer::from_str(self.text).into_iter::<Members<'_>>();
        let members = values.next().unwrap_or_else(|| Err(Error::custom("no value")))?;
        Ok(LazyObject { span: self.part(&self.text[..values.byte_offset()]), members })
    }

    /// Rewords serde's error, whose message may quote the value that it did not expect.
    pub(crate) fn explain(self, error: &serde_json::Error) -> ReadError {
        let message = error.to_string();
        let message = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        let refusal = match error.classify() {
            Category::Eof => ReadError::truncated_json(),
            Category::Syntax => ReadError::malformed(format!("invalid JSON: {message}")),
            _ if message.starts_with("duplicate") => ReadError::malformed(message.replace("field", "key")),
            _ if message.starts_with("missing field") => ReadError::malformed(message),
            _ => {
                let expected = message.rsplit_once(", expected ").map_or("another form", |(_, form)| form);
                ReadError::malformed(format!("expected {expected}"))
            }
        };
        let lines_before = self.text.split_inclusive('\n').take(error.line().saturating_sub(1));
        let start = lines_before.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        refusal.at(self.offset + start.min(self.text.len()))
    }
}

/// A JSON object whose members are still text. A duplicate key is an error.
#[derive(Default)]
pub(crate) struct LazyObject<'t> {
    pub(crate) span: Span<'t>,
    members: Members<'t>,
}

impl<'t> LazyObject<'t> {
    /// Each key with its value, in their order.
    pub(crate) fn members(&self) -> impl Iterator<Item = (&str, Span<'t>)> {
        self.members.list.iter().map(|(key, value)| (&**key, self.span.part(value)))
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.members().any(|(name, _)| name == key)
    }

    /// A member that is there and is not null.
    pub(crate) fn get(&self, key: &str) -> Option<Span<'t>> {
        let (_, value) = self.members().find(|(name, _)| *name == key)?;
        if value.text == "null" { None } else { Some(value) }
    }

    /// A member as a Rust type, or that type's default if the member is left out.
    pub(crate) fn read<T: Deserialize<'t> + Default>(&self, key: &str) -> Result<T, ReadError> {
        self.get(key).map_or_else(|| Ok(T::default()), Span::deserialize)
    }

    pub(crate) fn value(&self, key: &str) -> Result<Option<Value>, ReadError> {
        self.get(key).map(Span::parse).transpose()
    }

    /// A member that is an object, or an empty one if the member is left out.
    pub(crate) fn object(&self, key: &str) -> Result<Self, ReadError> {
        self.get(key).map_or_else(|| Ok(Self::default()), Span::object)
    }
}

#[derive(Default)]
struct Members<'t> {
    list: Vec<(Cow<'t, str>, &'t str)>,
}

impl<'t> Members<'t> {
    /// The members of the object that the text starts with, and the text after it. This is the fast way, for the
    /// usual object. On `None`, serde reads what is unusual, or says what is wrong.
    fn scan(text: &'t str) -> Option<(Self, &'t str)> {
        let after_space = |text: &'t str| text.trim_start_matches([' ', '\n', '\r', '\t']);
        let split_value = |text: &'t str| Some(text.split_at(Value::json_length(text)?));
        let (mut list, mut seen) = (Vec::new(), HashSet::new());
        let mut rest = text.strip_prefix('{')?;
        loop {
            let (quoted, after_key) = split_value(after_space(rest))?;
            let key = quoted.strip_prefix('"')?.strip_suffix('"')?;
            if key.contains('\\') || !seen.insert(key) {
                return None;
            }
            let (value, after_value) = split_value(after_space(after_space(after_key).strip_prefix(':')?))?;
            list.push((Cow::Borrowed(key), value));
            match after_space(after_value).split_at_checked(1)? {
                (",", more) => rest = more,
                ("}", after_object) => return Some((Self { list }, after_object)),
                _ => return None,
            }
        }
    }
}

impl<'de: 't, 't> Deserialize<'de> for Members<'t> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(MembersVisitor)
    }
}

struct MembersVisitor;

impl<'de> Visitor<'de> for MembersVisitor {
    type Value = Members<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Members<'de>, A::Error> {
        #[derive(Deserialize)]
        struct Key<'k>(#[serde(borrow)] Cow<'k, str>);

        let mut list = Vec::new();
        let mut seen = HashSet::new();
        while let Some((Key(key), value)) = map.next_entry::<_, &RawValue>()? {
            if !seen.insert(key.clone()) {
                return Err(A::Error::custom("duplicate key"));
            }
            list.push((key, value.get()));
        }
        Ok(Members { list })
    }
}
