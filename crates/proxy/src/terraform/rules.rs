//! Refuses, before the engine starts, each rule that could not do what it says.

use setwise_ignore::{Problem, ProblemKind, Rule, Ruleset};
use setwise_model::Kind;
use setwise_paths::{Path, Segment};

use super::layout::{Field, Layout};
use super::schema::{ProviderSchema, SchemaError};
use crate::logic::describe_refusal;
use crate::{RunError, RunErrorKind};

/// The checks that need no provider.
pub(super) fn check_scopes(rules: &Ruleset) -> Result<(), RunError> {
    let mut refusals = Vec::new();
    for rule in rules.rules().filter(|rule| rule.is_enforced()) {
        let refusal = match rule.type_glob() {
            None => "it needs a type",
            // A Pulumi token: one file may serve both.
            Some(glob) if glob.contains(':') => continue,
            Some(_) if rule.address_glob().is_some() => {
                "Terraform tells a provider no address. Choose the resources by their values, with `where`"
            }
            Some(_) if rule.path().is_none() => {
                "a JSONPath query cannot be held against a schema before the plan. Write a property path"
            }
            Some("terraform_data") => "terraform_data is built into the engine, and has no provider",
            Some(_) => continue,
        };
        refusals.push(describe_refusal(rule, refusal));
    }
    refuse(&refusals)
}

/// Holds each enforced rule against the types that it is for. One for another stack's provider is let be.
pub(super) fn check_paths(
    rules: &Ruleset,
    schemas: &[&ProviderSchema],
    warn: &mut dyn FnMut(&str),
) -> Result<(), RunError> {
    let all_types =
        || schemas.iter().flat_map(|&schema| schema.type_names().map(move |name| Type { schema, name }));
    let mut refusals = Vec::new();
    for rule in rules.rules().filter(|rule| rule.is_enforced()) {
        let (Some(glob), Some(path)) = (rule.type_glob(), rule.path()) else { continue };
        let types: Vec<_> = all_types().filter(|of_type| rule.matches_type(of_type.name)).collect();
        if types.is_empty() {
            // It may be a type of a later version, which another stack uses.
            if let Some((prefix, _)) = glob.split_once('_')
                && all_types().any(|of_type| of_type.name.split('_').next() == Some(prefix))
            {
                warn(&format!("the rule {path} has no effect, since no provider here has the type {glob}"));
            }
            continue;
        }
        let unreadable = |error| RunError::provider(format!("cannot check the rule {path}: {error}"));
        if let Some(refusal) = refusal_of(rule, path, &types).map_err(unreadable)? {
            refusals.push(describe_refusal(rule, &refusal));
        }
    }
    refuse(&refusals)
}

fn refuse(refusals: &[String]) -> Result<(), RunError> {
    if refusals.is_empty() { Ok(()) } else { Err(RunError::new(RunErrorKind::Rule, refusals.join("\n"))) }
}

#[derive(Clone, Copy)]
struct Type<'s> {
    schema: &'s ProviderSchema,
    name: &'s str,
}

/// A rule for several types must suit one of them, and be harmless in all.
fn refusal_of(rule: &Rule, path: &Path, types: &[Type<'_>]) -> Result<Option<String>, SchemaError> {
    let mut suits_one = false;
    let mut closest = None;
    for &of_type in types {
        let layout = of_type.schema.layout(of_type.name)?;
        let ends = ends_of(path, &layout);
        if let Some(field) = ends.iter().find_map(End::write_only_field) {
            return Ok(Some(format!(
                "{field} of {} is write-only, so the state has no value to keep",
                of_type.name
            )));
        }
        // Only a type that has the field can say more than that it lacks it.
        if !suits_one && !ends.is_empty() {
            closest = misfit(rule, path, of_type, &layout)?;
            suits_one = closest.is_none();
        }
    }
    match (types, closest) {
        _ if suits_one => Ok(None),
        (_, Some(refusal)) => Ok(Some(refusal)),
        (&[only], None) => Ok(Some(lacks(only, path, problem_of(path, only)?.as_ref()))),
        _ => Ok(Some("none of the types that it is for has such a field".to_owned())),
    }
}

/// Why a rule whose path leads somewhere in this type would still do nothing there, or the wrong thing.
fn misfit(
    rule: &Rule,
    path: &Path,
    of_type: Type<'_>,
    layout: &Layout,
) -> Result<Option<String>, SchemaError> {
    let ends = ends_of(path, layout);
    if ends.iter().all(|end| end.is_computed_only) {
        return Ok(Some(format!(
            "in {} it is computed-only, so no configuration can change it",
            of_type.name
        )));
    }
    match problem_of(path, of_type)? {
        Some(problem) if problem.kind() == ProblemKind::IndexIntoSet => {
            return Ok(Some(
                "a set has no fixed order. Use [*], or a selector such as [name=\"x\"]".to_owned(),
            ));
        }
        // No schema says what a JSON string holds.
        Some(problem) if !ends.iter().any(|end| end.is_in_string) => {
            return Ok(Some(lacks(of_type, path, Some(&problem))));
        }
        _ => {}
    }
    for (condition, value) in rule.conditions() {
        let ends = ends_of(condition, layout);
        if ends.is_empty() {
            let lack = lacks(of_type, condition, problem_of(condition, of_type)?.as_ref());
            return Ok(Some(format!("in `where`, {lack}")));
        }
        if !ends.iter().any(|end| end.can_hold(value.view().kind())) {
            return Ok(Some(format!(
                "in `where`, {condition} of {} never has a value of that kind",
                of_type.name
            )));
        }
    }
    Ok(None)
}

fn lacks(of_type: Type<'_>, path: &Path, problem: Option<&Problem>) -> String {
    let suggestion = problem.and_then(Problem::suggestion).map(|path| format!("; did you mean {path}?"));
    format!("{} has no field {path}{}", of_type.name, suggestion.unwrap_or_default())
}

/// What every other command would say of the path.
fn problem_of(path: &Path, of_type: Type<'_>) -> Result<Option<Problem>, SchemaError> {
    let mut alone = Ruleset::default();
    alone.add(Rule::ignore(path.clone().into()));
    let resource_type = of_type.schema.resource_type(of_type.name)?;
    Ok(alone.check(&[(&resource_type.resource, Vec::new())]).pop())
}

/// A place in a type that a path can lead to, with what holds of the fields on the way.
#[derive(Clone, Copy)]
struct End<'l> {
    layout: &'l Layout,
    write_only: Option<&'l str>,
    is_computed_only: bool,
    is_field: bool,
    is_in_string: bool,
}

fn ends_of<'l>(path: &Path, layout: &'l Layout) -> Vec<End<'l>> {
    let mut ends =
        vec![End { layout, write_only: None, is_computed_only: false, is_field: false, is_in_string: false }];
    for segment in path.segments() {
        ends = ends.into_iter().flat_map(|end| end.step(segment)).collect();
    }
    ends
}

impl<'l> End<'l> {
    fn write_only_field(&self) -> Option<&'l str> {
        self.write_only.or_else(|| self.layout.write_only_field())
    }

    fn can_hold(&self, kind: Kind) -> bool {
        !self.is_in_string
            && matches!(
                (self.layout, kind),
                (Layout::Any, _)
                    | (Layout::String, Kind::String)
                    | (Layout::Number, Kind::Number)
                    | (Layout::Bool, Kind::Bool)
            )
    }

    fn step(self, segment: &Segment) -> Vec<Self> {
        let key = match segment {
            Segment::Key(key) => Some(key.as_str()),
            Segment::Exact(value) => value.view().as_str(),
            _ => None,
        };
        match self.layout {
            Layout::Any => vec![self],
            Layout::String if self.is_field => {
                vec![Self { layout: &Layout::Any, is_in_string: true, ..self }]
            }
            Layout::String | Layout::Number | Layout::Bool => Vec::new(),
            Layout::Object(fields) => {
                let named =
                    fields.iter().filter(|(name, _)| *segment == Segment::Wildcard || key == Some(name));
                let end = |(name, field): (&'l String, &'l Field)| Self {
                    layout: &field.layout,
                    write_only: if field.is_write_only { Some(name) } else { self.write_only },
                    is_computed_only: self.is_computed_only || field.is_computed_only(),
                    is_field: true,
                    ..self
                };
                named.map(end).collect()
            }
            Layout::Map(element) => vec![Self { layout: element, is_field: false, ..self }],
            Layout::List(element) | Layout::Set(element) => {
                let element = Self { layout: element, is_field: false, ..self };
                // A path may leave out the index of a single block.
                let skips_index = matches!(segment, Segment::Key(key) if key.parse::<usize>().is_err());
                if skips_index { element.step(segment) } else { vec![element] }
            }
        }
    }
}
