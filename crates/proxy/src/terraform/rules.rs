//! Refuses, before the engine starts, each rule that could not do what it says.

use std::collections::BTreeMap;

use setwise_ignore::Ruleset;

use super::schema::ProviderSchema;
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
    let all_types = || schemas.iter().flat_map(|&schema| schema.type_names().map(move |name| (schema, name)));
    let mut in_scope = BTreeMap::new();
    for rule in rules.rules().filter(|rule| rule.is_enforced()) {
        let (Some(glob), Some(path)) = (rule.type_glob(), rule.path()) else { continue };
        let mut has_a_type = false;
        for (schema, name) in all_types().filter(|(_, name)| rule.matches_type(name)) {
            let unreadable = |error| RunError::provider(format!("cannot check the rule {path}: {error}"));
            in_scope.insert(name, schema.resource_type(name).map_err(unreadable)?);
            has_a_type = true;
        }
        // It may be a type of a later version, which another stack uses.
        if !has_a_type
            && let Some((prefix, _)) = glob.split_once('_')
            && all_types().any(|(_, name)| name.split('_').next() == Some(prefix))
        {
            warn(&format!("the rule {path} has no effect, since no provider here has the type {glob}"));
        }
    }
    let resources: Vec<_> = in_scope.values().map(|of_type| &of_type.resource).collect();
    let refusals: Vec<_> = rules.check_enforced(&resources).iter().map(ToString::to_string).collect();
    refuse(&refusals)
}

fn refuse(refusals: &[String]) -> Result<(), RunError> {
    if refusals.is_empty() { Ok(()) } else { Err(RunError::new(RunErrorKind::Rule, refusals.join("\n"))) }
}
