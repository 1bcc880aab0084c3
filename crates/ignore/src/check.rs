//! Finds the rules that cannot be doing what their author meant.

use std::collections::HashSet;
use std::fmt;

use setwise_model::{Mark, Origin, Resource, Value};
use setwise_paths::{Matcher, Path, Segment};

use crate::ends::{End, Strings};
use crate::fit::{Subject, fit, index_of};
use crate::groups::Group;
use crate::rule::Effect;
use crate::ruleset::MANY_RULES;
use crate::{Rule, Ruleset};

/// What is wrong with a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProblemKind {
    /// The path is tied to a type, and fits neither its schema nor the data.
    Misfit,
    /// The path fits nothing here. It may be meant for another stack.
    Unmatched,
    /// The path has an index into a set, whose order can change with any edit.
    IndexIntoSet,
}

/// A rule that does not fit. `Display` says so, with a suggestion if there is one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    kind: ProblemKind,
    pub(crate) path: String,
    type_name: String,
    suggestion: Option<Path>,
    line: Option<usize>,
    source: Option<String>,
}

impl Problem {
    fn new(kind: ProblemKind, rule: &Rule, path: &impl ToString) -> Self {
        Self {
            kind,
            path: path.to_string(),
            type_name: String::new(),
            suggestion: None,
            line: rule.line,
            source: rule.source(),
        }
    }

    /// What is wrong.
    pub fn kind(&self) -> ProblemKind {
        self.kind
    }

    /// Whether to stop. Anything else is a warning.
    pub fn is_error(&self) -> bool {
        self.kind == ProblemKind::Misfit
    }

    /// The rule's line, if it comes from a configuration.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// The rule's [source](Rule::source).
    pub fn source(&self) -> Option<&str> {
        self.source.as_deref()
    }

    /// A similar path that does fit.
    pub fn suggestion(&self) -> Option<&Path> {
        self.suggestion.as_ref()
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, type_name, .. } = self;
        match self.kind {
            ProblemKind::Misfit => {
                write!(f, "the path {path} fits neither the schema of {type_name} nor the data")
            }
            ProblemKind::Unmatched => write!(f, "the path {path} matches nothing"),
            ProblemKind::IndexIntoSet => write!(
                f,
                "the path {path} has an index into a set. It counts on the new side, and any edit can reorder a set: prefer a selector such as [name=\"x\"]"
            ),
        }?;
        if let Some(suggestion) = &self.suggestion {
            write!(f, "; did you mean {suggestion}?")?;
        }
        Ok(())
    }
}

/// A resource in a rule's scope, with whatever values of it are at hand.
struct InScope<'s> {
    resource: &'s Resource,
    values: &'s [&'s Value],
}

impl Ruleset {
    /// Holds each rule against the resources in its scope, each with whatever values of it are at hand.
    ///
    /// A rule whose scope matches no resource has no problem, so that one configuration serves many stacks.
    ///
    /// A key in the data may be a copy of a secret that is kept elsewhere, as in a plan's variables. So
    /// a suggestion takes its names from a schema, from the top-level fields of a resource, or from bare
    /// values in which nothing is secret.
    pub fn check(&self, subjects: &[(&Resource, Vec<&Value>)]) -> Vec<Problem> {
        let has_secrets = subjects.iter().any(|(resource, values)| may_hold_secrets(resource, values));
        let mut problems = Vec::new();
        let mut scopes: Vec<Vec<InScope<'_>>> = self.groups.all.iter().map(|_| Vec::new()).collect();
        for (resource, values) in subjects {
            for index in self.groups.of(resource, &self.rules) {
                scopes[index].push(InScope { resource, values });
            }
        }
        let mut open = Vec::new();
        for (group, in_scope) in self.groups.all.iter().zip(&scopes) {
            let surely_fit = self.surely_fit(group, in_scope);
            open.extend(
                group
                    .all
                    .iter()
                    .filter(|number| !surely_fit.contains(number))
                    .map(|&number| (number, &in_scope[..])),
            );
        }
        open.sort_unstable_by_key(|&(number, _)| number);
        for (number, in_scope) in open {
            let rule = &self.rules[number];
            for (path, _) in rule.conditions() {
                problems.extend(self.check_path(rule, path, in_scope, has_secrets));
            }
            let Some(path) = rule.pattern.as_path() else {
                problems.extend(check_query(rule, in_scope));
                continue;
            };
            let mut values =
                in_scope.iter().flat_map(|subject| subject.values).map(|value| value.view()).peekable();
            if let Some(meant) = values.peek().is_some().then(|| rule.glob_meant(values)).flatten() {
                problems.push(Problem {
                    suggestion: Some(meant),
                    ..Problem::new(ProblemKind::Unmatched, rule, path)
                });
            } else if let Some(problem) = self.check_path(rule, path, in_scope, has_secrets) {
                problems.push(problem);
            } else if let Effect::Key(fields) = &rule.effect {
                for field in fields {
                    problems.extend(self.check_path(rule, &path_of_key(path, field), in_scope, has_secrets));
                }
            }
        }
        problems
    }

    /// Those of a group's many rules that one walk over the first value finds to have no problem.
    fn surely_fit(&self, group: &Group, in_scope: &[InScope<'_>]) -> HashSet<usize> {
        let first = in_scope.iter().find_map(|subject| subject.values.first());
        let Some(value) = first.filter(|_| group.fixed.len() >= MANY_RULES) else { return HashSet::new() };
        let (mut matcher, mut numbers) = (Matcher::new(), Vec::new());
        for &number in &group.fixed {
            let rule = &self.rules[number];
            if let Some(path) =
                rule.path().filter(|path| matches!(rule.effect, Effect::Ignore) && !has_index(path))
            {
                matcher.add(path);
                numbers.push(number);
            }
        }
        let found = numbers.into_iter().zip(matcher.found_in(value.view()));
        found.filter_map(|(number, is_found)| is_found.then_some(number)).collect()
    }

    fn check_path(
        &self,
        rule: &Rule,
        path: &Path,
        in_scope: &[InScope<'_>],
        has_secrets: bool,
    ) -> Option<Problem> {
        let mut problem = Problem::new(ProblemKind::Unmatched, rule, path);
        let mut has_subject = false;
        for &InScope { resource, values } in in_scope {
            let by_schema = match &resource.schema {
                Some(schema) if !resource.is_output => {
                    fit(path, Subject::Schema(vec![End::root(schema.view(), Strings::Closed)]))
                }
                _ => None,
            };
            // The schema of a document is open nearly everywhere, and then only the data can tell.
            let is_vague = resource.semantics.origin == Origin::Document
                && by_schema.as_ref().is_some_and(|fit| fit.is_vague);
            if let Some(fit) = &by_schema
                && fit.nearest == *path
                && !is_vague
            {
                return self.check_indexes(rule, path, resource, fit.indexes_a_set);
            }
            let by_data = fit(path, Subject::Data(values.iter().map(|&value| value.clone()).collect()));
            if by_data.as_ref().is_some_and(|fit| fit.nearest == *path) {
                let indexes_a_set = is_vague && by_schema.is_some_and(|fit| fit.indexes_a_set);
                return self.check_indexes(rule, path, resource, indexes_a_set);
            }
            if problem.suggestion.is_none() {
                let by_data =
                    by_data.filter(|fit| !has_secrets && names_are_public(resource, path, &fit.nearest));
                problem.suggestion = by_schema.filter(|_| !is_vague).or(by_data).map(|fit| fit.nearest);
            }
            has_subject |= !values.is_empty() || resource.schema.is_some();
            if resource.schema.is_some() && !is_vague && rule.is_tied_to(&resource.type_name) {
                problem.kind = ProblemKind::Misfit;
                problem.type_name.clone_from(&resource.type_name);
            }
        }
        has_subject.then_some(problem)
    }

    /// What may still be wrong with a path that fits.
    fn check_indexes(
        &self,
        rule: &Rule,
        path: &Path,
        resource: &Resource,
        by_schema: bool,
    ) -> Option<Problem> {
        let indexes_a_set = by_schema || has_index(path) && self.indexes_declared_set(path, resource);
        indexes_a_set.then(|| Problem::new(ProblemKind::IndexIntoSet, rule, path))
    }

    fn indexes_declared_set(&self, path: &Path, resource: &Resource) -> bool {
        let sets = self.in_scope(resource).filter(|rule| matches!(rule.effect, Effect::Set));
        sets.flat_map(|rule| rule.pattern.paths(None, None)).any(|set| {
            let leads_there =
                set.segments().iter().zip(path.segments()).all(|(a, b)| a == b || *a == Segment::Wildcard);
            leads_there && path.segments().get(set.segments().len()).and_then(index_of).is_some()
        })
    }
}

fn has_index(path: &Path) -> bool {
    path.segments().iter().any(|segment| index_of(segment).is_some())
}

fn check_query(rule: &Rule, in_scope: &[InScope<'_>]) -> Option<Problem> {
    let mut values = in_scope.iter().flat_map(|subject| subject.values).peekable();
    values.peek()?;
    let finds_nothing = values.all(|value| rule.pattern.paths(Some(value.view()), None).is_empty());
    finds_nothing.then(|| Problem::new(ProblemKind::Unmatched, rule, &rule.pattern))
}

/// The path to one field of a key, in every element of the array.
fn path_of_key(array: &Path, field: &str) -> Path {
    let mut segments = array.segments().to_vec();
    segments.push(Segment::Wildcard);
    segments.extend(field.split('.').map(Segment::key));
    segments.into_iter().collect()
}

fn may_hold_secrets(resource: &Resource, values: &[&Value]) -> bool {
    resource.semantics.may_lack_marks
        || resource.schema.as_ref().is_some_and(|schema| schema.view().holds_secrets())
        || values.iter().any(|value| value.view().is_secret() || value.view().contains(Mark::Sensitive))
}

/// Whether the names that `suggestion` took from the resource's data cannot be secrets of the file around it.
fn names_are_public(resource: &Resource, path: &Path, suggestion: &Path) -> bool {
    if resource.is_output {
        return false;
    }
    let is_bare = resource.address.is_empty();
    let is_given = |segment: &Segment| *segment == Segment::Wildcard || path.segments().contains(segment);
    is_bare || suggestion.segments().iter().skip(1).all(is_given)
}
