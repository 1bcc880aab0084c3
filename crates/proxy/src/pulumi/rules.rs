//! Refuses each enforced rule that could not do what it says, before the program registers a resource.
//!
//! A path that fits the catalogue or a saved resource is right. Any other is held against the package's own schema,
//! which the engine is slow to load.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use parking_lot::Mutex;
use prost::Message;
use setwise_ignore::{Problem, ProblemKind, Rule, Ruleset};
use setwise_model::{Resource, Schema, Value};
use setwise_paths::Path;
use tonic::Request;

use super::package::{Package, Side};
use super::server::connect;
use super::session::Session;
use super::wire::{PROVIDER_KIND, Requirement, SchemaRequest, SchemaResponse};
use crate::logic::describe_refusal;
use crate::{RunError, RunErrorKind};

/// The checks that need no provider.
pub(super) fn check_scopes(rules: &Ruleset) -> Result<(), RunError> {
    match rules.rules().find(|rule| rule.is_enforced() && rule.type_glob().is_none()) {
        Some(rule) => Err(RunError::new(RunErrorKind::Rule, describe_refusal(rule, "it needs a type"))),
        None => Ok(()),
    }
}

/// Which packages the run uses, and which of them the rules have been held against.
#[derive(Default)]
pub(super) struct Vetting {
    /// By their names. The program's own version comes first, and stays.
    packages: Mutex<BTreeMap<String, Requirement>>,
    /// The address at which the engine gives schemas.
    loader: Mutex<String>,
    /// Registrations wait here while a check is under way.
    passed: tokio::sync::Mutex<BTreeSet<String>>,
}

impl Vetting {
    pub(super) fn add(&self, plugin: &Requirement) {
        if plugin.kind == PROVIDER_KIND {
            self.packages.lock().entry(plugin.package().to_owned()).or_insert_with(|| plugin.clone());
        }
    }

    pub(super) fn use_loader(&self, address: &str) {
        address.clone_into(&mut self.loader.lock());
    }

    pub(super) async fn check(&self, session: &Session) -> Result<(), RunError> {
        let mut passed = self.passed.lock().await;
        let due: Vec<_> = self
            .packages
            .lock()
            .values()
            .filter(|plugin| !passed.contains(plugin.package()))
            .cloned()
            .collect();
        for plugin in due {
            let refusals = self.refusals(&plugin, session).await;
            if !refusals.is_empty() {
                return Err(RunError::new(RunErrorKind::Rule, refusals.join("\n")));
            }
            passed.insert(plugin.package().to_owned());
        }
        Ok(())
    }

    async fn refusals(&self, plugin: &Requirement, session: &Session) -> Vec<String> {
        // A rule for Terraform, or for a package that this stack does not use, is let be.
        let is_for_it = |rule: &&Rule| {
            let package = rule.type_glob().and_then(|glob| glob.split_once(':')).map(|(package, _)| package);
            rule.is_enforced()
                && rule.path().is_some()
                && package.is_some_and(|name| name.eq_ignore_ascii_case(plugin.package()))
        };
        let mut open = Vec::new();
        for rule in session.rules.rules().filter(is_for_it) {
            let saved = match session.exporter.first_state().await {
                Ok(state) => state.values_of(|token| rule.matches_type(token)),
                Err(_) => Vec::new(),
            };
            let in_catalogue = rule.type_glob().and_then(|token| session.catalogue.get(token));
            let fits = |path: &Path| saved.iter().any(|value| !path.select(value.view()).is_empty());
            let is_right = paths_of(rule).all(|(path, _)| {
                fits(path)
                    || !saved.is_empty()
                        && in_catalogue
                            .as_ref()
                            .is_some_and(|schema| misfit(path, Some(schema), &[]).is_none())
            });
            if !is_right {
                open.push((rule, saved));
            }
        }
        if open.is_empty() {
            return Vec::new();
        }
        let package = self.load(plugin).await;
        let mut refusals = Vec::new();
        for (rule, saved) in open {
            let verdict = match &package {
                Ok(package) => judge(rule, package),
                Err(cause) => judge_without_schema(rule, &saved, cause),
            };
            log::debug!("event=rule-checked rule={:?} verdict={verdict:?}", rule.pattern().to_string());
            match verdict {
                Verdict::Fits => {}
                Verdict::Doubtful(warning) => session.warn(format!("the rule {} {warning}", rule.pattern())),
                Verdict::Refused(refusal) => refusals.push(describe_refusal(rule, &refusal)),
            }
        }
        refusals
    }

    async fn load(&self, plugin: &Requirement) -> Result<Package, String> {
        let address = self.loader.lock().clone();
        let loader = connect(&address).await.map_err(|cause| cause.to_string())?;
        let request = SchemaRequest {
            name: plugin.name.clone(),
            version: plugin.version.trim_start_matches('v').to_owned(),
            server: plugin.server.clone(),
            parameters: plugin.parameters.clone(),
        };
        let response = loader
            .unary("/codegen.Loader/GetSchema", Request::new(Bytes::from(request.encode_to_vec())))
            .await;
        let message = response.map_err(|status| status.message().to_owned())?.into_inner();
        Package::read(&SchemaResponse::decode(message).map_err(|cause| cause.to_string())?.json)
    }
}

#[derive(Debug, PartialEq)]
enum Verdict {
    Fits,
    /// The text goes on from "the rule PATH".
    Doubtful(String),
    Refused(String),
}

/// The rule's own path, which is into the inputs, and those of its conditions.
fn paths_of(rule: &Rule) -> impl Iterator<Item = (&Path, Side)> {
    let conditions = rule.conditions().map(|(path, _)| (path, Side::Outputs));
    rule.path().map(|path| (path, Side::Inputs)).into_iter().chain(conditions)
}

/// What every other command would say of a path that fits nothing.
fn misfit(path: &Path, schema: Option<&Schema>, values: &[Value]) -> Option<Problem> {
    let mut alone = Ruleset::default();
    alone.add(Rule::ignore(path.clone().into()));
    let mut resource = Resource::new("", "resource");
    resource.schema = schema.cloned();
    alone
        .check(&[(&resource, values.iter().collect())])
        .pop()
        .filter(|problem| problem.kind() != ProblemKind::IndexIntoSet)
}

fn lacks(token: &str, path: &Path, problem: &Problem) -> String {
    let suggestion = problem.suggestion().map(|path| format!("; did you mean {path}?"));
    format!("{token} has no field {path}{}", suggestion.unwrap_or_default())
}

/// A rule for several types must suit one of them.
fn judge(rule: &Rule, package: &Package) -> Verdict {
    let glob = rule.type_glob().unwrap_or_default();
    let mut refusal = None;
    for token in package.tokens().filter(|token| rule.matches_type(token)) {
        let fault = paths_of(rule).find_map(|(path, side)| {
            let problem = misfit(path, Some(&package.schema(token, side)?), &[])?;
            Some(lacks(token, path, &problem))
        });
        let Some(fault) = fault else { return Verdict::Fits };
        refusal = Some(if refusal.is_none() {
            fault
        } else {
            "none of the types that it is for has such a field".to_owned()
        });
    }
    match (refusal, package.token_meant_by(glob)) {
        (Some(refusal), _) => Verdict::Refused(refusal),
        (None, Some(token)) => {
            Verdict::Refused(format!("no resource has the type {glob}; write its whole token, {token}"))
        }
        // It may be a type of a later version, which another stack uses.
        (None, None) => {
            Verdict::Doubtful(format!("has no effect, since no provider here has the type {glob}"))
        }
    }
}

/// With no schema, as for a dynamic provider, a field that no saved resource has may be unset or misspelt.
fn judge_without_schema(rule: &Rule, saved: &[Value], cause: &str) -> Verdict {
    let glob = rule.type_glob().unwrap_or_default();
    let absent = paths_of(rule).find_map(|(path, _)| Some((path, misfit(path, None, saved)?)));
    match absent {
        _ if saved.is_empty() => Verdict::Doubtful(format!(
            "matches no saved resource, and there is no schema to hold it against: {cause}"
        )),
        Some((path, problem)) => {
            Verdict::Refused(format!("no saved resource has the field, and {}", lacks(glob, path, &problem)))
        }
        None => Verdict::Fits,
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    fn rule(lines: &str) -> Rule {
        let mut rules = Ruleset::default();
        rules.add_config(&format!("[[ignore]]\nenforce = true\n{lines}")).unwrap();
        rules.rules().next().unwrap().clone()
    }

    #[rstest]
    #[case("edge:index/site:Site", "path = 'origins[*].originPath'", "Fits")]
    #[case("edge:*", "path = 'origins[*].next.originPath'\nwhere = { arn = 'a' }", "Fits")]
    #[case("edge:index/site:Site", "path = 'policy.Statement[*].Sid'", "Fits")]
    #[case("edge:index/site:Site", "path = 'origins[*].origin_path'", "did you mean origins[*].originPath?")]
    #[case("edge:index/site:Site", "path = 'arn'", "has no field arn")]
    #[case("edge:index/site:Site", "path = 'policy'\nwhere = { anr = 'a' }", "has no field anr")]
    #[case("edge:Site", "path = 'policy'", "write its whole token, edge:index/site:Site")]
    #[case("edge:index:Site", "path = 'policy'", "write its whole token")]
    #[case("edge:index/zone:Zone", "path = 'policy'", "Doubtful")]
    fn a_rule_is_held_against_its_package(#[case] glob: &str, #[case] lines: &str, #[case] expected: &str) {
        let origin = json!({"$ref": "#/types/edge:index%2FSiteOrigin:SiteOrigin"});
        let inputs = json!({"origins": {"type": "array", "items": origin}, "policy": {"type": "string"}});
        let schema = json!({
            "resources": {"edge:index/site:Site": {"inputProperties": inputs, "properties": {"arn": {"type": "string"}}}},
            "types": {"edge:index/SiteOrigin:SiteOrigin": {"type": "object", "properties": {"originPath": {"type": "string"}, "next": origin}}},
        });
        let package = Package::read(schema.to_string().as_bytes()).unwrap();
        let verdict = format!("{:?}", judge(&rule(&format!("type = '{glob}'\n{lines}")), &package));
        assert!(verdict.contains(expected), "{verdict}");
    }

    #[rstest]
    #[case("origins[*].originPath", true)]
    #[case("origins[*].origin_path", false)]
    fn with_no_schema_a_saved_resource_must_have_the_field(#[case] path: &str, #[case] fits: bool) {
        let saved = [Value::try_from(json!({"origins": [{"originPath": "/v1"}]})).unwrap()];
        let verdict = judge_without_schema(&rule(&format!("type = 'a:b:C'\npath = '{path}'")), &saved, "");
        assert_eq!(matches!(verdict, Verdict::Refused(_)), !fits);
    }
}
