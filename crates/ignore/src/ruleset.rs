//! Rules together, and the options that they give for a resource.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use setwise_match::{Detail, Options, Rules};
use setwise_model::{Action, Resource, ValueRef};

use crate::allowance::Allowance;
use crate::groups::Groups;
use crate::rule::{Effect, Rule};
use crate::scopes::Scopes;

/// Rules, each for the resources in its scope, on top of options that hold for all.
#[derive(Clone, Debug, Default)]
pub struct Ruleset {
    base: Options,
    pub(crate) rules: Vec<Rule>,
    pub(crate) groups: Groups,
    /// The options that have been made of many rules, for the next resource to which the same apply.
    compiled: Arc<Mutex<HashMap<Choice, Options>>>,
    allowances: Vec<Allowance>,
    allowance_scopes: Scopes,
    pub(crate) schema_files: Vec<String>,
}

/// From this many rules on, it pays to remember what is made of them.
pub(crate) const MANY_RULES: usize = 16;

/// Which rules hold for a resource.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Choice {
    /// All the fixed rules of these groups.
    groups: Vec<usize>,
    /// Further rules, by their numbers.
    varying: Vec<usize>,
    has_enforced: bool,
}

impl Ruleset {
    /// No rules yet.
    pub fn new(base: Options) -> Self {
        Self { base, ..Self::default() }
    }

    /// Adds a rule.
    pub fn add(&mut self, rule: Rule) {
        self.groups.add(&rule, self.rules.len());
        self.compiled = Arc::default();
        self.rules.push(rule);
    }

    #[cfg(feature = "config")]
    pub(crate) fn allow(&mut self, allowance: Allowance) {
        let [type_glob, address_glob] =
            [&allowance.type_name, &allowance.address].map(|glob| glob.as_ref().map(ToString::to_string));
        self.allowance_scopes.add(type_glob.as_deref(), address_glob.as_deref(), self.allowances.len());
        self.allowances.push(allowance);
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

    /// The rules for the resource's type and address.
    pub(crate) fn in_scope(&self, resource: &Resource) -> impl Iterator<Item = &Rule> {
        let groups = self.groups.of(resource, &self.rules).into_iter();
        groups.flat_map(|index| &self.groups.all[index].all).map(|&number| &self.rules[number])
    }

    fn choose(&self, resource: &Resource, old: Option<ValueRef<'_>>) -> Choice {
        let groups = self.groups.of(resource, &self.rules);
        let mut varying: Vec<_> =
            groups.iter().flat_map(|&index| self.groups.all[index].varying(old)).collect();
        varying.retain(|&number| self.rules[number].holds_for(old));
        varying.sort_unstable();
        varying.dedup();
        let has_enforced = groups.iter().any(|&index| self.groups.all[index].has_fixed_enforced)
            || varying.iter().any(|&number| self.rules[number].is_enforced());
        Choice { groups, varying, has_enforced }
    }

    /// The enforced rules are left out unless the choice has them.
    fn options_for(&self, choice: Choice, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>) -> Options {
        let fixed = || choice.groups.iter().map(|&index| &self.groups.all[index].fixed);
        let compile = || {
            let mut numbers: Vec<_> = fixed().flatten().chain(&choice.varying).copied().collect();
            numbers.sort_unstable();
            let rules = numbers.into_iter().map(|number| &self.rules[number]);
            self.options_of(
                &rules.filter(|rule| choice.has_enforced || !rule.is_enforced()).collect::<Vec<_>>(),
                old,
                new,
            )
        };
        // What a query covers depends on the values.
        let has_query = choice.varying.iter().any(|&number| self.rules[number].path().is_none());
        if has_query || fixed().map(Vec::len).sum::<usize>() < MANY_RULES {
            return compile();
        }
        match self.compiled.lock() {
            Ok(mut compiled) => compiled.entry(choice.clone()).or_insert_with(compile).clone(),
            Err(_) => compile(),
        }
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
        self.options_for(self.choose(resource, old), old, new).resource(resource)
    }

    fn allowance(&self, resource: &Resource, action: Action) -> Option<String> {
        let mut candidates =
            self.allowance_scopes.candidates(resource).into_iter().map(|number| &self.allowances[number]);
        let allowance = candidates.find(|allowance| allowance.covers(resource, action))?;
        Some(allowance.reason.clone())
    }

    fn options_without_enforced(
        &self,
        resource: &Resource,
        old: Option<ValueRef<'_>>,
        new: Option<ValueRef<'_>>,
    ) -> Option<Options> {
        let choice = Some(self.choose(resource, old)).filter(|choice| choice.has_enforced)?;
        Some(self.options_for(Choice { has_enforced: false, ..choice }, old, new).resource(resource))
    }

    fn detail(&self) -> Detail {
        self.base.detail()
    }
}
