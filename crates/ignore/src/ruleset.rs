//! Rules together, and the options that they give for a resource.

use std::sync::Arc;

use setwise_match::{Detail, Options, Rules};
use setwise_model::{Action, Resource, ValueRef};

use crate::allowance::Allowance;
use crate::rule::{Effect, Rule};
use crate::scopes::Scopes;

/// Rules, each for the resources in its scope, on top of options that hold for all.
#[derive(Clone, Debug, Default)]
pub struct Ruleset {
    base: Options,
    pub(crate) rules: Vec<Rule>,
    scopes: Scopes,
    pub(crate) allowances: Vec<Allowance>,
    pub(crate) schema_files: Vec<String>,
}

impl Ruleset {
    /// No rules yet.
    pub fn new(base: Options) -> Self {
        Self { base, ..Self::default() }
    }

    /// Adds a rule.
    pub fn add(&mut self, rule: Rule) {
        self.scopes.add(&rule, self.rules.len());
        self.rules.push(rule);
    }

    /// The rules, in the order in which they were added.
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.rules.iter()
    }

    /// The schema files that the configurations name, by paths from each configuration's folder.
    pub fn schema_files(&self) -> &[String] {
        &self.schema_files
    }

    /// The rules that hold in a deployment: the enforced ones, and the sets and keys that guide their pairing.
    pub fn enforced(&self) -> Self {
        self.filter_map(|rule| {
            (rule.is_enforced() || !matches!(rule.effect, Effect::Ignore)).then(|| rule.clone())
        })
    }

    /// The rules that `edit` makes of these, on top of the same options.
    pub fn filter_map(&self, edit: impl Fn(&Rule) -> Option<Rule>) -> Self {
        let mut edited = Self::new(self.base.clone());
        self.rules.iter().filter_map(edit).for_each(|rule| edited.add(rule));
        edited
    }

    /// The rules that hold for a replacement: those that say so, and the sets and keys.
    pub fn for_replacements(&self) -> Self {
        self.filter_map(|rule| {
            (rule.keeps_on_replace() || !matches!(rule.effect, Effect::Ignore)).then(|| rule.clone())
        })
    }

    /// The rules for the resource's type and address, in order and each with its number.
    pub(crate) fn in_scope<'r>(&'r self, resource: &'r Resource) -> impl Iterator<Item = (usize, &'r Rule)> {
        let candidates =
            self.scopes.candidates(resource).into_iter().map(|number| (number, &self.rules[number]));
        candidates.filter(|(_, rule)| rule.applies_to(resource))
    }

    fn rules_for<'r>(&'r self, resource: &'r Resource, old: Option<ValueRef<'_>>) -> Vec<&'r Rule> {
        self.in_scope(resource).map(|(_, rule)| rule).filter(|rule| rule.holds_for(old)).collect()
    }

    fn options_of(&self, rules: &[&Rule], old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>) -> Options {
        let mut options = self.base.clone();
        for rule in rules {
            let name = Arc::<str>::from(rule.to_string());
            for path in &rule.pattern.paths(old, new) {
                options = match &rule.effect {
                    Effect::Ignore => options.ignore_as(path, Arc::clone(&name)),
                    Effect::Set => options.set(path),
                    Effect::Key(fields) => options.key(path, fields),
                };
            }
        }
        options
    }
}

impl Rules for Ruleset {
    fn options(&self, resource: &Resource, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>) -> Options {
        self.options_of(&self.rules_for(resource, old), old, new).resource(resource)
    }

    fn allowance(&self, resource: &Resource, action: Action) -> Option<String> {
        let allowance = self.allowances.iter().find(|allowance| allowance.covers(resource, action))?;
        Some(allowance.reason.clone())
    }

    fn options_without_enforced(
        &self,
        resource: &Resource,
        old: Option<ValueRef<'_>>,
        new: Option<ValueRef<'_>>,
    ) -> Option<Options> {
        let mut rules = self.rules_for(resource, old);
        if !rules.iter().any(|rule| rule.is_enforced()) {
            return None;
        }
        rules.retain(|rule| !rule.is_enforced());
        Some(self.options_of(&rules, old, new).resource(resource))
    }

    fn detail(&self) -> Detail {
        self.base.detail()
    }
}
