//! One rule, and the resources that it is for.

use std::fmt;

use setwise_model::{Resource, Value, ValueRef};
use setwise_paths::{Glob, Path, Wanted};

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
    conditions: Vec<(Path, Wanted)>,
    is_enforced: bool,
    keeps_on_replace: bool,
    reason: Option<String>,
    /// Its line in the configuration.
    pub(crate) line: Option<usize>,
    /// The name of that configuration.
    pub(crate) file: Option<String>,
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
            keeps_on_replace: false,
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
        self.conditions.push((path, Wanted::Exactly(value)));
        self
    }

    /// Like [`Rule::only_where`], for a string that matches a glob.
    #[must_use]
    pub fn only_like(mut self, path: Path, glob: &str) -> Self {
        self.conditions.push((path, Wanted::Like(Glob::new(glob))));
        self
    }

    /// Takes back [`Rule::for_address`].
    #[must_use]
    pub fn for_any_address(self) -> Self {
        Self { address: None, ..self }
    }

    /// Makes an enforced rule carry its values into a resource's replacement too.
    #[must_use]
    pub fn keep_on_replace(self) -> Self {
        Self { keeps_on_replace: true, ..self }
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
        self.type_name.as_ref().map(Glob::as_str)
    }

    /// The glob of [`Rule::for_address`].
    pub fn address_glob(&self) -> Option<&str> {
        self.address.as_ref().map(Glob::as_str)
    }

    /// The conditions of [`Rule::only_where`] and [`Rule::only_like`].
    pub fn conditions(&self) -> impl Iterator<Item = (&Path, &Wanted)> {
        self.conditions.iter().map(|(path, value)| (path, value))
    }

    /// Whether this is an ignore rule that holds in a deployment.
    pub fn is_enforced(&self) -> bool {
        self.is_enforced
    }

    /// Whether this is an enforced rule that holds for a replacement too.
    pub fn keeps_on_replace(&self) -> bool {
        self.is_enforced && self.keeps_on_replace
    }

    /// The path that was likely meant, if this one has an exact step with a `*` which matches in none of these values.
    pub fn glob_meant<'v>(&self, mut values: impl Iterator<Item = ValueRef<'v>>) -> Option<Path> {
        let segments = self.path()?.segments();
        let last = segments.iter().rposition(|segment| segment.with_globs().is_some())?;
        let leading: Path = segments[..=last].iter().cloned().collect();
        let meant = segments.iter().map(|segment| segment.with_globs().unwrap_or_else(|| segment.clone()));
        values.all(|value| leading.select(value).is_empty()).then(|| meant.collect())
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
        self.type_name.as_ref().is_none_or(|glob| glob.matches(type_name))
    }

    /// Whether the resource has the rule's type and address. Its values play no part.
    pub fn applies_to(&self, resource: &Resource) -> bool {
        self.matches_type(&resource.type_name)
            && self.address.as_ref().is_none_or(|glob| glob.matches(&resource.address))
    }

    /// Whether the old value meets every condition. A resource that does not exist meets none.
    pub(crate) fn holds_for(&self, old: Option<ValueRef<'_>>) -> bool {
        self.conditions().all(|(path, wanted)| {
            old.is_some_and(|old| path.select(old).into_iter().any(|value| wanted.fits(value)))
        })
    }

    /// Whether the scope spells this type, and so the path was written for it.
    pub(crate) fn is_tied_to(&self, type_name: &str) -> bool {
        let names_it = |glob: &Glob| {
            let text = glob.as_str();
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
