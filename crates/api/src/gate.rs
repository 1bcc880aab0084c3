//! What keeps a gate from passing for a wrong reason.

use setwise_formats::Input;
use setwise_model::Resource;
use setwise_report::FailOn;

use crate::error::{Error, ErrorKind};
use crate::outcome::{Outcome, Verdict};
use crate::settings::Settings;

/// Makes a call. If it passes with a found configuration, it must pass without that too.
pub(crate) fn distrusting_found<I: Clone>(
    inputs: I,
    settings: &Settings,
    call: impl Fn(I, &Settings) -> Result<Outcome, Error>,
) -> Result<Outcome, Error> {
    let Some(named) = settings.without_found().filter(|_| !settings.fail_on.is_empty()) else {
        return call(inputs, settings);
    };
    let mut outcome = call(inputs.clone(), settings)?;
    if outcome.verdict() == Verdict::Pass {
        let verdict = call(inputs, &named)?.verdict();
        if verdict != Verdict::Pass {
            outcome.overrule(verdict);
        }
    }
    Ok(outcome)
}

/// Refuses a gate that has none of the `possible` conditions, since it would pass whatever the `inputs` hold.
pub(crate) fn check_can_fail(settings: &Settings, possible: &[FailOn], inputs: &str) -> Result<(), Error> {
    if settings.fail_on.is_empty() || settings.fail_on.iter().any(|condition| possible.contains(condition)) {
        return Ok(());
    }
    let names = |conditions: &[FailOn]| {
        conditions.iter().map(|condition| condition.name()).collect::<Vec<_>>().join(" or ")
    };
    let cause = format!(
        "a gate on {} can never fail for {inputs}; fail on {}",
        names(&settings.fail_on),
        names(possible)
    );
    Err(Error::new(ErrorKind::IdleGate, cause))
}

/// Marks the resources whose schema may be that of a found configuration. It cannot vouch for their values.
pub(crate) fn doubt_found_schemas(input: &mut Input, settings: &Settings) {
    let Some(trusted) = &settings.trusted_schemas else { return };
    let doubt = |resource: &mut Resource| {
        let prefix = if resource.is_data { "data." } else { "" };
        let is_known = trusted.get(&format!("{prefix}{}", resource.type_name)).is_some();
        resource.semantics.has_doubted_schema = !is_known && !resource.is_output;
    };
    match input {
        Input::Plans(plans) => {
            for change in plans.iter_mut().flat_map(|plan| plan.changes.iter_mut().chain(&mut plan.drift)) {
                doubt(&mut change.resource);
            }
        }
        Input::State(state) => {
            for stored in &mut state.resources {
                doubt(&mut stored.resource);
            }
        }
        _ => {}
    }
}
