//! Refuses whatever would take a deployment past setwise, before the engine starts.

use crate::RunError;
use crate::process::Surroundings;

pub(super) fn check(engine: &Surroundings) -> Result<(), RunError> {
    for name in ["PULUMI_DEBUG_PROVIDERS", "PULUMI_DEBUG_LANGUAGES"] {
        if engine.variable(name).is_some() {
            return Err(RunError::unsupported(format!(
                "{name} attaches a plugin that is running already, and setwise cannot get in front of it"
            )));
        }
    }
    Ok(())
}
