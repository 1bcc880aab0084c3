//! One rule, and the resources that it is for.

use std::fmt;

use setwise_model::{Resource, Value, ValueRef};
use setwise_paths::Path;
use wildmatch::WildMatch;

use crate::Pattern;

#[derive(Clone, Debug)]
pub(crate) enum Effect {
    Ignore,
    Set,
    Key(Vec<String>),
}

/// An ignore, set or key rule. Without a scope it applies to every resource.
#[derive(Clone, Debug)]
pub struct Rule {
    pub(crate) effect: Effect,
    pub(crate) pattern: Pattern,
    type_name: Option<Glob>,
    address: Option<Glob>,
    conditions: Vec<(Path, Value)>,
    is_enforced: bool,
    reason: Option<String>,
    /// Its line in the configuration.
    pub(crate) line: Option<usize>,
    /// The name of that configuration.
    pub(crate) file: Option<String>,
}

#[derive(Clone, Debug)]
struct Glob {
    text: String,
    matcher: WildMatch,
}

impl Glob {
    fn new(text: &str) -> Self {
        Self { text: text.to_owned(), matcher: WildMatch::new(text) }
    }
}

impl Rule {
    /// Ignores what the pattern covers.
    pub fn ignore(pattern: Pattern) -> Self {
        Self {
            effect: Effect::Ignore,
            pattern,
            type_name: None,
            address: None,
            conditions: Vec::new(),
            is_enforced: false,
            reason: None,
            line: None,
            file: None,
        }
    }

    /// Treats the arrays at the pattern as sets.
    pub fn set(pattern: Pattern) -> Self {
        Self { effect: Effect::Set, ..Self::ignore(pattern) }
    }

    /// Identifies the elements of the arrays at the pattern by these fields together.
    pub fn key<S: Into<String>>(pattern: Pattern, fields: impl IntoIterator<Item = S>) -> Self {
        Self { effect: Effect::Key(fields.into_iter().map(Into::into).collect()), ..Self::ignore(pattern) }
    }

    /// Limits the rule to the types that match a glob, in which `*` is any text and `?` one character.
    #[must_use]
    pub fn for_type(self, glob: &str) -> Self {
        Self { type_name: Some(Glob::new(glob)), ..self }
    }

    /// Limits the rule to the addresses that match a glob.
    #[must_use]
    pub fn for_address(self, glob: &str) -> Self {
        Self { address: Some(Glob::new(glob)), ..self }
    }

    /// Limits the rule to the resources whose old value has `value` at `path`, on top of earlier conditions.
    ///
    /// If the path leads to several places, one is enough.
    #[must_use]
    pub fn only_where(mut self, path: Path, value: Value) -> Self {
        self.conditions.push((path, value));
        self
    }

    /// Makes an ignore rule one that holds in a deployment, and not only in a report.
    ///
    /// The review of a plan then shows the changes that it covers, since those will be applied.
    #[must_use]
    pub fn enforce(self) -> Self {
        Self { is_enforced: matches!(self.effect, Effect::Ignore), ..self }
    }

    /// Says why the rule exists. Reports repeat it.
    #[must_use]
    pub fn because(self, reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..self }
    }

    /// What the rule covers.
    pub fn pattern(&self) -> &Pattern {
        &self.pattern
    }

    /// The pattern as a property path; none for a JSONPath query that is more than that.
    pub fn path(&self) -> Option<&Path> {
        self.pattern.as_path()
    }

    /// The glob of [`Rule::for_type`].
    pub fn type_glob(&self) -> Option<&str> {
        self.type_name.as_ref().map(|glob| glob.text.as_str())
    }

    /// The glob of [`Rule::for_address`].
    pub fn address_glob(&self) -> Option<&str> {
        self.address.as_ref().map(|glob| glob.text.as_str())
    }

    /// The conditions of [`Rule::only_where`].
    pub fn conditions(&self) -> impl Iterator<Item = (&Path, &Value)> {
        self.conditions.iter().map(|(path, value)| (path, value))
    }

    /// Whether this is an ignore rule that holds in a deployment.
    pub fn is_enforced(&self) -> bool {
        self.is_enforced
    }

    /// The rule's line, if it comes from a configuration.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// Where the rule is written, as in `setwise.toml: line 3`, if it comes from a configuration.
    pub fn source(&self) -> Option<String> {
        let line = self.line?;
        Some(match &self.file {
            Some(file) => format!("{file}: line {line}"),
            None => format!("line {line}"),
        })
    }

    /// Whether the rule can apply to resources of this type.
    pub fn matches_type(&self, type_name: &str) -> bool {
        self.type_name.as_ref().is_none_or(|glob| glob.matcher.matches(type_name))
    }

    /// Whether the resource has the rule's type and address. Its values are for [`Rule::holds_for`].
    pub(crate) fn applies_to(&self, resource: &Resource) -> bool {
        self.matches_type(&resource.type_name)
            && self.address.as_ref().is_none_or(|glob| glob.matcher.matches(&resource.address))
    }

    /// Whether the old value meets every condition. A resource that does not exist meets none.
    pub(crate) fn holds_for(&self, old: Option<ValueRef<'_>>) -> bool {
        self.conditions()
            .all(|(path, wanted)| old.is_some_and(|old| path.select(old).contains(&wanted.view())))
    }

    /// Whether the scope spells this type, and so the path was written for it.
    pub(crate) fn is_tied_to(&self, type_name: &str) -> bool {
        let names_it = |Glob { text, .. }: &Glob| {
            text.split(['.', '$']).any(|part| part == type_name) || text.contains(&format!("{type_name}::"))
        };
        !type_name.is_empty() && self.type_name.iter().chain(&self.address).any(names_it)
    }
}

/// The pattern, and the reason if there is one.
impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.reason {
            Some(reason) => write!(f, "{}: {reason}", self.pattern),
            None => write!(f, "{}", self.pattern),
        }
    }
}
