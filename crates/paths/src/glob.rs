use std::hash::{Hash, Hasher};

use setwise_model::{Value, ValueRef};
use wildmatch::WildMatch;

/// A pattern for a whole text, in which `*` is any text and `?` one character. Nothing else is special, and
/// letter case counts.
#[derive(Clone, Debug)]
pub struct Glob {
    text: String,
    matcher: WildMatch,
}

impl Glob {
    /// Any text is a pattern.
    pub fn new(text: &str) -> Self {
        Self { text: text.to_owned(), matcher: WildMatch::new(text) }
    }

    /// The pattern as it was written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether the whole of `text` fits.
    pub fn matches(&self, text: &str) -> bool {
        self.matcher.matches(text)
    }
}

impl PartialEq for Glob {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Glob {}

impl Hash for Glob {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}

/// What a value must be, for a selector or for a rule's condition.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Wanted {
    /// This very scalar.
    Exactly(Value),
    /// A string that fits this pattern.
    Like(Glob),
}

impl Wanted {
    /// Whether the value is such a one.
    pub fn fits(&self, value: ValueRef<'_>) -> bool {
        match self {
            Self::Exactly(wanted) => wanted.view() == value,
            Self::Like(glob) => value.as_str().is_some_and(|text| glob.matches(text)),
        }
    }
}
