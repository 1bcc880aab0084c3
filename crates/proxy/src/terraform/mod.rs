//! The adapter for Terraform and OpenTofu.
//!
//! Both attach to a provider that is already running if `TF_REATTACH_PROVIDERS` names its socket. setwise
//! names a socket of its own for each provider in the lock file, and starts the real one behind it.
//!
//! That variable must be set before the engine starts, so it is made for the folder that the command line names. Only
//! at the [gate](crate::process::Gate) does setwise see where and how the engine really runs, and make its checks.

mod arguments;
mod attachment;
mod census;
mod change;
mod configuration;
mod conform;
mod connection;
mod constraint;
mod enforce;
mod failure;
mod greeting;
mod installed;
mod launch;
mod lock_file;
mod logs;
mod notices;
mod outline;
mod plugin;
mod pool;
mod proposed;
mod provider;
mod roster;
mod rules;
mod sameness;
mod saved_plan;
mod schema;
mod session;
mod settings;
mod shortcuts;
mod stack;
mod survey;
mod tls;
mod validity;
mod wire;

#[cfg(any(test, fuzzing))]
pub(crate) mod fuzzing;
#[cfg(any(test, fuzzing))]
mod sample;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::Arc;

use setwise_model::SchemaLookup;
use tokio::process::Command;

pub(crate) use arguments::{CommandLine, Respelled, directory};
pub(crate) use notices::KEPT;
pub(crate) use saved_plan::allows_gate as takes_variables;
pub(crate) use settings::workspace;
pub(crate) use stack::is_rereadable;

use self::launch::Launch;
use self::session::{Outcome, Session};
use crate::process::{Janitor, Job, Signals, Surroundings};
use crate::{Run, RunError};

/// With `-detailed-exitcode`, the status of a plan that has changes.
pub(crate) const HAS_CHANGES: i32 = 2;

/// How a command has ended, and what its last engine has left.
pub(crate) struct Ended {
    pub(crate) status: ExitStatus,
    /// Where and how the engine really worked, and where `-out` has led from there.
    pub(crate) engine: Option<Surroundings>,
    pub(crate) saved_plan: Option<PathBuf>,
    pub(crate) schemas: Option<SchemaLookup>,
}

pub(crate) async fn run(run: Run, warn: &mut dyn FnMut(&str)) -> Result<Ended, RunError> {
    arguments::check_program(&run.program)?;
    let line = CommandLine::read(&run.args);
    let surroundings = attachment::without_run(Surroundings::own()?.with_variables(&run.variables));
    let makes_a_plan = line.makes_a_plan(&surroundings)?;
    let mut signals = Signals::listen()?;
    let janitor = Janitor::start()?;
    if !makes_a_plan {
        let mut command = Command::new(&run.program);
        command.args(&run.args);
        let surroundings = surroundings.with_guard(run.satisfies_guard);
        let status = Job::start(command, &surroundings, &janitor)?.wait(&mut signals).await?;
        return Ok(Ended { status, engine: None, saved_plan: None, schemas: None });
    }

    rules::check_scopes(&run.rules)?;
    let launch =
        Launch { program: run.program.clone().into(), line, surroundings, expected: None, is_restart: false };
    let session = Session::new(run, Arc::clone(&janitor))?;
    let status = launch.run(&session, &mut signals, warn).await;
    let outcome = session.finish().await;
    let engine = outcome.admitted.last().map(|last| last.surroundings.clone());
    let saved_plan = outcome.admitted.last().and_then(|last| last.plan_to_save.clone());
    let schemas = outcome.admitted.last().map(|last| schema::lookup(last.schemas.clone()));
    Ok(Ended { status: conclude(status, outcome, warn)?, engine, saved_plan, schemas })
}

/// Seals the plans that need it, and tells whether the engine's own status stands.
fn conclude(
    status: Result<ExitStatus, RunError>,
    outcome: Outcome,
    warn: &mut dyn FnMut(&str),
) -> Result<ExitStatus, RunError> {
    outcome.warnings.iter().for_each(|warning| warn(warning));
    for admitted in &outcome.admitted {
        admitted.editor.warnings().iter().for_each(|warning| warn(warning));
    }
    for admitted in outcome.admitted.iter().filter(|admitted| admitted.editor.needs_seal()) {
        if let Some(plan) = admitted.plan_to_save.as_ref().filter(|plan| plan.exists()) {
            saved_plan::seal(plan)?;
            log::debug!("event=plan-sealed file={plan:?}");
        }
    }
    let status = status?;
    if let Some(refusal) = outcome.refusal {
        return Err(refusal);
    }
    match outcome.admitted.iter().find_map(|admitted| admitted.editor.stops()) {
        Some(stops) => Err(RunError::stopped(stops.message(), stops.keys())),
        None => Ok(status),
    }
}
