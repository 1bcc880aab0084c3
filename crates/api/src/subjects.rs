//! The resources that rules are held against before anything is compared.

use setwise_ignore::{Problem, Ruleset};
use setwise_model::{Plan, Resource, SchemaRef, Shape, State, Value};
use wildmatch::WildMatch;

use crate::error::{Error, ErrorKind};
use crate::settings::Settings;
use crate::warning::{Warning, WarningKind};

/// Resources, each with whatever values of it are at hand.
#[derive(Default)]
pub(crate) struct Subjects<'i>(Vec<(&'i Resource, Vec<&'i Value>)>);

impl<'i> Subjects<'i> {
    pub(crate) fn add(&mut self, resource: &'i Resource, values: impl IntoIterator<Item = &'i Value>) {
        self.0.push((resource, values.into_iter().collect()));
    }

    pub(crate) fn add_plan(&mut self, plan: &'i Plan) {
        for change in plan.changes.iter().chain(&plan.drift) {
            self.add(
                &change.resource,
                [&change.before, &change.after, &change.pulumi.old_outputs].into_iter().flatten(),
            );
        }
    }

    pub(crate) fn add_state(&mut self, state: &'i State) {
        for stored in &state.resources {
            self.add(&stored.resource, [&stored.value]);
        }
    }

    /// Warns of the rules that fit nothing, and fails on those that cannot be right.
    pub(crate) fn check(&self, rules: &Ruleset, settings: &Settings) -> Result<Vec<Warning>, Error> {
        let describe = |problem: &Problem| match problem.source() {
            Some(source) => format!("{source}: {problem}"),
            None => problem.to_string(),
        };
        let (errors, doubts): (Vec<_>, Vec<_>) =
            rules.check(&self.0).into_iter().partition(Problem::is_error);
        if !errors.is_empty() {
            return Err(Error::new(
                ErrorKind::Rule,
                errors.iter().map(describe).collect::<Vec<_>>().join("\n"),
            ));
        }
        let mut warnings: Vec<_> =
            doubts.iter().map(|problem| Warning::new(WarningKind::Rule, describe(problem))).collect();
        warnings.extend(
            self.without_effect(settings).iter().map(|message| Warning::new(WarningKind::NoEffect, message)),
        );
        Ok(warnings)
    }

    /// The settings that fit nothing. With a misspelt glob, a gate would look at no resource and pass.
    fn without_effect(&self, settings: &Settings) -> Vec<String> {
        let resources = || self.0.iter().map(|(resource, _)| *resource);
        let mut messages = Vec::new();
        for glob in &settings.include {
            let pattern = WildMatch::new(glob);
            if !resources().any(|resource| pattern.matches(&resource.address)) {
                messages.push(format!("no address matches {glob}, which was to be included"));
            }
        }
        if let Some(glob) = &settings.type_name {
            let pattern = WildMatch::new(glob);
            if !resources().any(|resource| pattern.matches(&resource.type_name)) {
                messages.push(format!("no resource is of the type {glob}"));
            }
        }
        if let [(resource, values)] = &self.0[..]
            && resource.address.is_empty()
            && let Some(schema) = &resource.schema
            && fits_no_field(schema.view(), values)
        {
            let name = if resource.type_name.is_empty() {
                String::new()
            } else {
                format!(" of {}", resource.type_name)
            };
            messages.push(format!(
                "the schema{name} has none of the fields that the values have, so it has no effect"
            ));
        }
        messages
    }
}

fn fits_no_field(schema: SchemaRef<'_>, values: &[&Value]) -> bool {
    let has_only_fields = schema.shape() == Shape::Object && schema.element().is_none();
    let mut members = values.iter().flat_map(|value| value.view().children()).peekable();
    has_only_fields && members.peek().is_some() && members.all(|member| schema.field(member.key()).is_none())
}

/// The resource that bare values stand for, with a warning if it lacks a schema that the user expects it to have.
pub(crate) fn bare_resource(settings: &Settings, warnings: &mut Vec<Warning>) -> Resource {
    let type_name = settings.type_name.as_deref();
    let mut resource = Resource::new("", type_name.unwrap_or_default());
    resource.schema = settings.schemas.for_value(type_name);
    match (&resource.schema, type_name) {
        (None, Some(name)) => {
            let message = format!("there is no schema for {name}, so every array is a list");
            warnings.push(Warning::new(WarningKind::NoSchema, message));
        }
        (None, None) if settings.has_own_schemas => {
            warnings.push(Warning::new(
                WarningKind::NoType,
                "provider schemas have no effect on bare values of no type",
            ));
        }
        _ => {}
    }
    resource
}
