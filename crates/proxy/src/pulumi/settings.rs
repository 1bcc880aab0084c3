//! Refuses whatever would take a deployment past setwise, before the engine starts.

use std::env;

use setwise_ignore::Ruleset;

use crate::{RunError, RunErrorKind};

pub(super) fn check(rules: &Ruleset) -> Result<(), RunError> {
    for rule in rules.rules() {
        if rule.is_enforced() && rule.type_glob().is_none() {
            let message = format!("cannot enforce {}: it needs a type", rule.pattern());
            return Err(RunError::new(RunErrorKind::Rule, message));
        }
    }
    for name in ["PULUMI_DEBUG_PROVIDERS", "PULUMI_DEBUG_LANGUAGES"] {
        if env::var_os(name).is_some_and(|value| !value.is_empty()) {
            return Err(RunError::unsupported(format!(
                "{name} attaches a plugin that is running already, and setwise cannot get in front of it"
            )));
        }
    }
    Ok(())
}
