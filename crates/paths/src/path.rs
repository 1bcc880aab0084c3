use std::fmt;

use setwise_model::{Kind, Value, ValueRef};

use crate::{Glob, Matcher, Wanted};

/// One step of a [`Path`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Segment {
    /// `name` or `["name"]`: a member of an object. A numeric key indexes an array too.
    Key(String),
    /// `[3]`: a position in an array. A negative one parses, as in Pulumi, and never matches.
    Index(i64),
    /// `[old:3]`: the element at this position in the old array, wherever it goes.
    OldIndex(usize),
    /// `[new:3]`: the element at this position in the new array, wherever it came from.
    NewIndex(usize),
    /// `*` or `[*]`: every member or element.
    Wildcard,
    /// `[zone="a",port=80]`: the elements that have all these values. A field may be a dotted path.
    Select(Vec<(String, Value)>),
    /// `[="text"]`: exactly that key, or the elements that equal that scalar.
    Exact(Value),
    /// `[name~"bot-*",port=80]`: like [`Segment::Select`], where at least one field has a pattern.
    SelectLike(Vec<(String, Wanted)>),
    /// `[~"scanner:*"]`: the keys, or the elements that are strings, which fit this pattern.
    Like(Box<Glob>),
}

impl Segment {
    /// The segment for exactly this key, whatever it holds.
    pub fn key(key: &str) -> Self {
        // Pulumi's quotes can express neither a literal `*` nor every backslash, and have no other escapes.
        if key == "*" || key.contains(|c: char| c == '\\' || c.is_control()) {
            Self::Exact(key.into())
        } else {
            Self::Key(key.to_owned())
        }
    }

    /// Whether a path has this key after a dot, and not in quotes.
    #[inline]
    pub fn is_bare_key(key: &str) -> bool {
        !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    }

    /// The segment that was likely meant, if this one holds a `*` that is no pattern.
    pub fn with_globs(&self) -> Option<Self> {
        let glob_in = |text: Option<&str>| text.filter(|text| text.contains('*')).map(Glob::new);
        match self {
            Self::Key(key) => Some(Self::Like(Box::new(glob_in(Some(key))?))),
            Self::Exact(value) => Some(Self::Like(Box::new(glob_in(value.view().as_str())?))),
            Self::Select(terms)
                if terms.iter().any(|(_, value)| glob_in(value.view().as_str()).is_some()) =>
            {
                let wanted = |value: &Value| {
                    glob_in(value.view().as_str())
                        .map_or_else(|| Wanted::Exactly(value.clone()), Wanted::Like)
                };
                Some(Self::SelectLike(
                    terms.iter().map(|(field, value)| (field.clone(), wanted(value))).collect(),
                ))
            }
            _ => None,
        }
    }

    fn is_bare(&self) -> bool {
        matches!(self, Self::Key(key) if Self::is_bare_key(key))
    }
}

impl fmt::Display for Segment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) if self.is_bare() => f.write_str(key),
            Self::Key(key) if key == "*" || key.ends_with('\\') => {
                write!(f, "[={}]", Value::from(key.as_str()))
            }
            Self::Key(key) => write!(f, "[\"{}\"]", key.replace('"', "\\\"")),
            Self::Index(index) => write!(f, "[{index}]"),
            Self::OldIndex(index) => write!(f, "[old:{index}]"),
            Self::NewIndex(index) => write!(f, "[new:{index}]"),
            Self::Wildcard => f.write_str("[*]"),
            Self::Exact(value) => write!(f, "[={value}]"),
            Self::Like(glob) => write!(f, "[~{}]", Value::from(glob.as_str())),
            Self::SelectLike(terms) => {
                for (index, (field, wanted)) in terms.iter().enumerate() {
                    f.write_str(if index == 0 { "[" } else { "," })?;
                    match wanted {
                        Wanted::Exactly(value) => write!(f, "{field}={value}")?,
                        Wanted::Like(glob) => write!(f, "{field}~{}", Value::from(glob.as_str()))?,
                    }
                }
                f.write_str("]")
            }
            Self::Select(terms) => {
                for (index, (field, value)) in terms.iter().enumerate() {
                    f.write_str(if index == 0 { "[" } else { "," })?;
                    f.write_str(field)?;
                    write!(f, "={value}")?;
                }
                f.write_str("]")
            }
        }
    }
}

/// A property path. `str::parse` reads one, and `Display` writes text that means the same.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Path(Vec<Segment>);

impl Path {
    /// The steps. The empty path is the whole value.
    pub fn segments(&self) -> &[Segment] {
        &self.0
    }

    /// The parts of `value` that the path leads to, in document order.
    ///
    /// The `[0]` of an array of one element may be left out.
    pub fn select<'v>(&self, value: ValueRef<'v>) -> Vec<ValueRef<'v>> {
        let mut matcher = Matcher::new();
        matcher.add(self);
        let (mut found, mut pending) = (Vec::new(), vec![(value, matcher.start())]);
        while let Some((value, cursor)) = pending.pop() {
            if cursor.matches().next().is_some() {
                found.push(value);
                continue;
            }
            let start = pending.len();
            for (index, child) in value.children().enumerate() {
                let next = match (value.kind(), value.children().len()) {
                    (Kind::Object, _) => cursor.member(child.key()),
                    (_, length) => {
                        let side = Some((index, child));
                        let next = cursor.element(side, side).union(cursor.index(index));
                        if length == 1 { next.union(cursor.skip_index()) } else { next }
                    }
                };
                if !next.is_exhausted() {
                    pending.push((child, next));
                }
            }
            pending[start..].reverse();
        }
        found
    }
}

impl FromIterator<Segment> for Path {
    fn from_iter<I: IntoIterator<Item = Segment>>(segments: I) -> Self {
        Self(segments.into_iter().collect())
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, segment) in self.0.iter().enumerate() {
            if index > 0 && segment.is_bare() {
                f.write_str(".")?;
            }
            segment.fmt(f)?;
        }
        Ok(())
    }
}
