//! The adapter for Pulumi.
//!
//! The engine starts its own plugins, and finds a shim in the place of each. setwise runs the real plugin, and
//! swaps the port that it announces for one of its own. The language host is among them, since only the
//! program's registrations tell what it asked for before the engine applied `ignoreChanges` by index.

mod arguments;
mod carry;
mod describe;
mod engine;
mod failure;
mod home;
mod ignored;
mod installed;
mod mapping;
mod mapping_cache;
mod monitor;
mod needs;
mod notices;
mod package;
mod plugins;
mod program;
mod project;
mod properties;
mod provider;
mod refresh;
mod resources;
mod rules;
mod saved_plan;
mod secrets;
mod server;
mod session;
mod set_diff;
mod settings;
mod shims;
mod source_plugin;
mod state;
mod types;
mod wire;

#[cfg(any(test, fuzzing))]
pub(crate) mod fuzzing;
#[cfg(test)]
mod tests;

use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use tokio::process::Command;
use tokio::time::timeout;

pub(crate) use arguments::{CommandLine, directory, with_option};

use self::engine::{Engine, Found};
use self::home::Home;
use self::installed::Installer;
use self::plugins::{Arrivals, STOP_TIME};
use self::session::Session;
use self::shims::{Cache, Shims};
use crate::process::{Janitor, Job, Signals, Surroundings};
use crate::{Run, RunError};

pub(crate) async fn run(run: Run, warn: &mut dyn FnMut(&str)) -> Result<ExitStatus, RunError> {
    let own = Surroundings::own()?.with_variables(&run.variables);
    let may_deploy = CommandLine { args: &run.args, surroundings: &own }.may_deploy()?;
    let mut signals = Signals::listen()?;
    let janitor = Janitor::start()?;
    if !may_deploy {
        let mut command = Command::new(&run.program);
        command.args(&run.args);
        return Job::start(command, &own, &janitor)?.wait(&mut signals).await;
    }

    rules::check_scopes(&run.rules)?;
    let engine = match Engine::find(&run, &own, &janitor, &mut signals).await? {
        Found::Engine(engine) => Arc::new(engine),
        Found::Ended(status) => return Ok(status),
    };
    // A wrapper may have added options.
    engine.line().may_deploy()?;
    run.check_folder(&engine.surroundings.folder)?;
    settings::check(&engine.surroundings)?;
    let local_providers = project::local_providers(&engine.surroundings.folder)?;

    let real_home = home::real(&engine.surroundings)?;
    let shims = Shims::provide(&engine, &real_home)?;
    let home = Home::stand_in(real_home, &engine.surroundings, &shims, janitor.folder())?;
    let mut command = Command::new(shims.engine());
    let plan = engine.line().value("plan", None).map(|plan| engine.surroundings.folder.join(plan));
    match plan.map(|plan| saved_plan::unsealed(&plan, janitor.folder())).transpose()?.flatten() {
        Some(copy) => command.args(with_option(&engine.args, "plan", copy)),
        None => command.args(&engine.args),
    };

    let arrivals = Arrivals::open(janitor.folder())?;
    let mappings = Cache::find(&engine.surroundings)?.mappings();
    let session = Session::new(
        run,
        Arc::clone(&engine),
        home,
        Installer::new(shims, local_providers),
        mappings,
        janitor,
    );
    let serving = tokio::spawn(arrivals.serve(Arc::clone(&session)));
    let status = deploy(command, &engine, &session, &mut signals).await;
    serving.abort();
    conclude(status, &engine, &session, warn).await
}

async fn deploy(
    command: Command,
    engine: &Engine,
    session: &Arc<Session>,
    signals: &mut Signals,
) -> Result<ExitStatus, RunError> {
    if engine.line().runs_the_program() {
        // The state is first needed when the program has named its plugins, and can be read until then.
        let session = Arc::clone(session);
        tokio::spawn(async move { session.exporter.first_state().await.is_ok() });
    } else {
        tokio::select! {
            status = signals.ended() => return Ok(status),
            required = session.require_saved() => required?,
        }
    }
    Job::start(command, session.home.surroundings(), &session.janitor)?.wait(signals).await
}

/// Tidies up, seals a plan that needs it, and tells whether the engine's own status stands.
async fn conclude(
    status: Result<ExitStatus, RunError>,
    engine: &Engine,
    session: &Session,
    warn: &mut dyn FnMut(&str),
) -> Result<ExitStatus, RunError> {
    session.plugins.close();
    // A plugin that the engine has left behind is killed with the runtime.
    _ = timeout(STOP_TIME, session.plugins.wait()).await;
    if let Err(error) = session.home.hand_back() {
        warn(&error.to_string());
    }
    let outcome = session.take_outcome();
    outcome.warnings.iter().chain(&session.meant_globs.lock().warnings()).for_each(|warning| warn(warning));
    let saved = engine.line().value("save-plan", None).map(|plan| engine.surroundings.folder.join(plan));
    if let Some(plan) =
        saved.filter(|plan| plan.exists() && session.has_left_undecided.load(Ordering::Relaxed))
    {
        saved_plan::seal(&plan)?;
        log::debug!("event=plan-sealed file={plan:?}");
    }
    match outcome.refusal {
        Some(refusal) => Err(refusal),
        None if !outcome.stops.is_empty() => {
            Err(RunError::stopped(outcome.stops.message(), outcome.stops.keys()))
        }
        None => status,
    }
}
