//! Rules by their scope, so that the work for one resource does not grow with their number.

use std::collections::HashMap;

use setwise_model::{Resource, Value, ValueRef};
use setwise_paths::{Path, Wanted};

use crate::Rule;
use crate::scopes::Scopes;

/// The rules that have the same globs for type and address, by their numbers.
#[derive(Clone, Debug, Default)]
pub(crate) struct Group {
    pub(crate) all: Vec<usize>,
    /// Those that cover the same for every resource in the scope.
    pub(crate) fixed: Vec<usize>,
    pub(crate) has_fixed_enforced: bool,
    /// Those whose first condition asks for a string, by its path and then by that string.
    by_condition: HashMap<Path, HashMap<Value, Vec<usize>>>,
    others: Vec<usize>,
}

impl Group {
    fn add(&mut self, rule: &Rule, number: usize) {
        self.all.push(number);
        match rule.conditions().next() {
            None if rule.path().is_some() => {
                self.fixed.push(number);
                self.has_fixed_enforced |= rule.is_enforced();
            }
            Some((path, Wanted::Exactly(value))) if value.view().as_str().is_some() => {
                self.by_condition
                    .entry(path.clone())
                    .or_default()
                    .entry(value.clone())
                    .or_default()
                    .push(number);
            }
            _ => self.others.push(number),
        }
    }

    /// The rules that are not fixed, and may hold for a resource with this old value.
    pub(crate) fn varying(&self, old: Option<ValueRef<'_>>) -> Vec<usize> {
        let mut numbers = self.others.clone();
        for (path, by_value) in &self.by_condition {
            for text in old.into_iter().flat_map(|old| path.select(old)).filter_map(ValueRef::as_str) {
                numbers.extend(by_value.get(&Value::from(text)).into_iter().flatten());
            }
        }
        numbers
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Groups {
    pub(crate) all: Vec<Group>,
    by_globs: HashMap<[Option<String>; 2], usize>,
    scopes: Scopes,
}

impl Groups {
    pub(crate) fn add(&mut self, rule: &Rule, number: usize) {
        let globs = [rule.type_glob(), rule.address_glob()].map(|glob| glob.map(str::to_owned));
        let index = *self.by_globs.entry(globs).or_insert(self.all.len());
        if index == self.all.len() {
            self.scopes.add(rule.type_glob(), rule.address_glob(), index);
            self.all.push(Group::default());
        }
        self.all[index].add(rule, number);
    }

    /// In rising order, the indexes of the groups that are for the resource.
    pub(crate) fn of(&self, resource: &Resource, rules: &[Rule]) -> Vec<usize> {
        let mut indexes = self.scopes.candidates(resource);
        indexes.retain(|&index| rules[self.all[index].all[0]].applies_to(resource));
        indexes
    }
}
