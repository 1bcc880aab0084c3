use std::fmt;
use std::sync::Arc;

use setwise_diff::{Options, Rules};
use setwise_model::{Resource, ValueRef};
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
    type_name: Option<WildMatch>,
    address: Option<WildMatch>,
    reason: Option<String>,
    /// Its line in the configuration.
    pub(crate) line: Option<usize>,
}

impl Rule {
    /// Ignores what the pattern covers.
    pub fn ignore(pattern: Pattern) -> Self {
        Self { effect: Effect::Ignore, pattern, type_name: None, address: None, reason: None, line: None }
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
        Self { type_name: Some(WildMatch::new(glob)), ..self }
    }

    /// Limits the rule to the addresses that match a glob.
    #[must_use]
    pub fn for_address(self, glob: &str) -> Self {
        Self { address: Some(WildMatch::new(glob)), ..self }
    }

    /// Says why the rule exists. Reports repeat it.
    #[must_use]
    pub fn because(self, reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..self }
    }

    pub(crate) fn applies_to(&self, resource: &Resource) -> bool {
        let matches = |glob: &Option<WildMatch>, text| glob.as_ref().is_none_or(|glob| glob.matches(text));
        matches(&self.type_name, &resource.type_name) && matches(&self.address, &resource.address)
    }

    /// Whether the scope spells this type, and so the path was written for it.
    pub(crate) fn is_tied_to(&self, type_name: &str) -> bool {
        let names_it = |glob: &WildMatch| {
            let text = glob.to_string();
            text.split(['.', '$']).any(|part| part == type_name) || text.contains(&format!("{type_name}::"))
        };
        !type_name.is_empty() && self.type_name.iter().chain(&self.address).any(names_it)
    }
}

/// The pattern, and the reason if there is one.
impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.pattern)?;
        self.reason.iter().try_for_each(|reason| write!(f, ": {reason}"))
    }
}

/// Rules, each for the resources in its scope, on top of options that hold for all.
#[derive(Clone, Debug, Default)]
pub struct Ruleset {
    base: Options,
    pub(crate) rules: Vec<Rule>,
}

impl Ruleset {
    /// No rules yet.
    pub fn new(base: Options) -> Self {
        Self { base, rules: Vec::new() }
    }

    /// Adds a rule.
    pub fn add(&mut self, rule: Rule) {
        self.rules.push(rule);
    }
}

impl Rules for Ruleset {
    fn options(&self, resource: &Resource, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>) -> Options {
        let mut options = self.base.clone();
        for rule in self.rules.iter().filter(|rule| rule.applies_to(resource)) {
            let name = Arc::<str>::from(rule.to_string());
            options = rule.pattern.paths(old, new).iter().fold(options, |options, path| match &rule.effect {
                Effect::Ignore => options.ignore_as(path, Arc::clone(&name)),
                Effect::Set => options.set(path),
                Effect::Key(fields) => options.key(path, fields),
            });
        }
        options
    }
}
