//! The adapter for Terraform and OpenTofu.
//!
//! Both attach to a provider that is already running if `TF_REATTACH_PROVIDERS` names its socket. setwise
//! names a socket of its own for each provider in the lock file, and starts the real one behind it.

mod arguments;
mod change;
mod conform;
mod connection;
mod installed;
mod layout;
mod lock_file;
mod notices;
mod plugin;
mod pool;
mod proposed;
mod provider;
mod rules;
mod schema;
mod settings;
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

use tokio::process::Command;
use tokio::sync::watch;
use tokio::task::JoinSet;

pub(crate) use arguments::directory;

use self::change::Editor;
use self::plugin::Launcher;
use self::provider::Provider;
use crate::process::{Janitor, Signals, run_engine};
use crate::{Run, RunError};

const REATTACH: &str = "TF_REATTACH_PROVIDERS";

pub(crate) async fn run(run: Run, warn: &mut dyn FnMut(&str)) -> Result<ExitStatus, RunError> {
    let makes_a_plan = arguments::makes_a_plan(&run.program, &run.args)?;
    let mut signals = Signals::listen()?;
    let janitor = Janitor::start()?;
    let mut engine = Command::new(&run.program);
    engine.args(&run.args);
    if !makes_a_plan {
        return run_engine(engine, &janitor, &mut signals).await;
    }

    let launcher =
        Launcher::new(Arc::clone(&janitor), directory(&run.args).unwrap_or_else(|| PathBuf::from(".")));
    let providers = tokio::select! {
        biased;
        status = signals.ended() => return Ok(status),
        providers = start_providers(&run, &launcher, warn) => providers,
    };
    let status = match providers {
        Ok(providers) => {
            let editor = Arc::new(Editor::new(run.rules, run.restores));
            run_behind(providers, &editor, engine, &janitor, &mut signals).await
        }
        Err(error) => Err(error),
    };
    for report in launcher.crash_reports() {
        warn(&report);
    }
    status
}

/// Makes every check that can refuse the run, and starts one process of each provider.
async fn start_providers(
    run: &Run,
    launcher: &Launcher,
    warn: &mut dyn FnMut(&str),
) -> Result<Vec<Provider>, RunError> {
    rules::check_scopes(&run.rules)?;
    let data_folder = settings::data_folder(launcher.directory());
    settings::check(&data_folder)?;

    let mut starting = JoinSet::new();
    for (number, lock) in lock_file::read(launcher.directory())?.into_iter().enumerate() {
        starting.spawn(Provider::start(lock, number, data_folder.clone(), launcher.clone()));
    }
    // Waiting for all leaves no process half started.
    let providers = starting.join_all().await.into_iter().collect::<Result<Vec<_>, _>>()?;
    let schemas: Vec<_> = providers.iter().map(Provider::schema).collect();
    rules::check_paths(&run.rules, &schemas, warn)?;
    Ok(providers)
}

/// Runs the engine with these providers, and stops them afterwards.
async fn run_behind(
    providers: Vec<Provider>,
    editor: &Arc<Editor>,
    mut engine: Command,
    janitor: &Arc<Janitor>,
    signals: &mut Signals,
) -> Result<ExitStatus, RunError> {
    let attachments: serde_json::Value = providers.iter().map(Provider::attachment).collect();
    if !providers.is_empty() {
        engine.env(REATTACH, attachments.to_string());
    }
    let (stop, is_over) = watch::channel(());
    let mut serving = JoinSet::new();
    for provider in providers {
        serving.spawn(provider.serve(Arc::clone(editor), is_over.clone()));
    }
    let status = run_engine(engine, janitor, signals).await;
    drop(stop);
    serving.join_all().await;
    status
}
