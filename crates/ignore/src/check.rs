//! Finds the rules that cannot be doing what their author meant.

use std::fmt;

use setwise_model::{Mark, Resource, Value};
use setwise_paths::{Path, Segment};

use crate::fit::{Fit, Subject, fit, index_of};
use crate::ruleset::Effect;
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
    path: String,
    type_name: String,
    suggestion: Option<Path>,
    line: Option<usize>,
}

impl Problem {
    fn new(kind: ProblemKind, rule: &Rule, path: &impl ToString) -> Self {
        Self { kind, path: path.to_string(), type_name: String::new(), suggestion: None, line: rule.line }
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
        self.suggestion.iter().try_for_each(|suggestion| write!(f, "; did you mean {suggestion}?"))
    }
}

impl Ruleset {
    /// Holds each rule against the resources in its scope, each with whatever values of it are at hand.
    ///
    /// A rule whose scope matches no resource has no problem, so that one configuration serves many stacks.
    pub fn check(&self, subjects: &[(&Resource, Vec<&Value>)]) -> Vec<Problem> {
        let mut problems = Vec::new();
        for rule in &self.rules {
            let in_scope: Vec<_> = subjects.iter().filter(|subject| rule.applies_to(subject.0)).collect();
            let Some(path) = rule.pattern.as_path() else {
                let mut values = in_scope.iter().flat_map(|subject| &subject.1).peekable();
                if values.peek().is_some()
                    && values.all(|value| rule.pattern.paths(Some(value.view()), None).is_empty())
                {
                    problems.push(Problem::new(ProblemKind::Unmatched, rule, &rule.pattern));
                }
                continue;
            };
            let problem = self.check_path(rule, path, &in_scope);
            if let (Effect::Key(fields), None) = (&rule.effect, &problem) {
                for field in fields {
                    let steps = path
                        .segments()
                        .iter()
                        .cloned()
                        .chain([Segment::Wildcard])
                        .chain(field.split('.').map(Segment::key));
                    problems.extend(self.check_path(rule, &steps.collect(), &in_scope));
                }
            }
            problems.extend(problem);
        }
        problems
    }

    fn check_path(
        &self,
        rule: &Rule,
        path: &Path,
        in_scope: &[&(&Resource, Vec<&Value>)],
    ) -> Option<Problem> {
        let (mut misfit, mut suggestion, mut has_subject) = (None, None, false);
        for (resource, values) in in_scope {
            let by_schema = resource.schema.as_ref().filter(|_| !resource.is_output);
            let by_schema = by_schema.and_then(|schema| fit(path, Subject::Schema(vec![schema.view()])));
            let by_data = || fit(path, Subject::Data(values.iter().map(|&value| value.clone()).collect()));
            let is_exact = |fit: &&Fit| fit.nearest == path.segments();
            let indexes_a_set = by_schema.as_ref().filter(is_exact).map(|fit| fit.indexes_a_set);
            let by_data = indexes_a_set.is_none().then(by_data).flatten();
            if indexes_a_set.is_some() || by_data.as_ref().filter(is_exact).is_some() {
                let indexes_a_set = indexes_a_set == Some(true) || self.indexes_declared_set(path, resource);
                return indexes_a_set.then(|| Problem::new(ProblemKind::IndexIntoSet, rule, path));
            }
            // Keys inside a secret are secret too, so data that has any is not asked for names.
            let may_be_secret = resource.schema.iter().any(|schema| schema.view().holds_secrets())
                || resource.may_lack_marks
                || values.iter().any(|value| value.view().contains(Mark::Sensitive));
            suggestion = suggestion.or(by_schema).or(by_data.filter(|_| !may_be_secret));
            has_subject |= !values.is_empty() || resource.schema.is_some();
            if resource.schema.is_some() && rule.is_tied_to(&resource.type_name) {
                misfit = Some(resource.type_name.clone());
            }
        }
        let kind = if misfit.is_some() { ProblemKind::Misfit } else { ProblemKind::Unmatched };
        let suggestion = suggestion.map(|fit| fit.nearest.into_iter().collect());
        has_subject.then(|| Problem {
            type_name: misfit.unwrap_or_default(),
            suggestion,
            ..Problem::new(kind, rule, path)
        })
    }

    fn indexes_declared_set(&self, path: &Path, resource: &Resource) -> bool {
        let sets =
            self.rules.iter().filter(|rule| matches!(rule.effect, Effect::Set) && rule.applies_to(resource));
        sets.flat_map(|rule| rule.pattern.paths(None, None)).any(|set| {
            let leads_there =
                set.segments().iter().zip(path.segments()).all(|(a, b)| a == b || *a == Segment::Wildcard);
            leads_there && path.segments().get(set.segments().len()).and_then(index_of).is_some()
        })
    }
}
