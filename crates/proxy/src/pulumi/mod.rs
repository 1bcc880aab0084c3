//! The adapter for Pulumi.
//!
//! The engine starts its own plugins, and finds a shim in the place of each. A shim runs the real plugin, and
//! swaps the port that it announces for one of setwise's. The language host is among them, since only the
//! program's registrations tell what it asked for before the engine applied `ignoreChanges` by index.

mod arguments;
mod carry;
mod element_diff;
mod home;
mod ignored;
mod installed;
mod mapping;
mod mapping_cache;
mod notices;
mod program;
mod project;
mod properties;
mod provider;
mod refresh;
mod resources;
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

use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;

use tokio::process::Command;

pub(crate) use arguments::directory;

use self::home::Home;
use self::installed::Installed;
use self::session::Session;
use self::shims::{Announcements, Shims};
use self::state::Exporter;
use crate::process::{Janitor, Signals, run_engine};
use crate::{Run, RunError};

pub(crate) fn is_engine(run: &Run) -> bool {
    Path::new(&run.program).file_name().is_some_and(|name| name.to_string_lossy().starts_with("pulumi"))
}

pub(crate) async fn run(run: Run, warn: &mut dyn FnMut(&str)) -> Result<ExitStatus, RunError> {
    let may_deploy = arguments::may_deploy(&run.args)?;
    let mut signals = Signals::listen()?;
    let janitor = Janitor::start()?;
    if !may_deploy {
        let mut engine = Command::new(&run.program);
        engine.args(&run.args);
        return run_engine(engine, &janitor, &mut signals).await;
    }

    settings::check(&run.rules)?;
    let directory = directory(&run.args).unwrap_or_else(|| PathBuf::from("."));
    let local_providers = project::local_providers(&directory)?;
    let real_home = home::real()?;
    let shims = Shims::provide(&run.program, &real_home)?;
    let home = Home::stand_in(real_home, &shims, janitor.folder())?;
    let announcements = Announcements::open(janitor.folder(), shims.mappings())?;

    let mut engine = Command::new(shims.engine());
    engine.args(&run.args);
    home.direct(&mut engine);
    shims.direct(&mut engine, janitor.folder())?;
    let exporter = Exporter::new(shims.engine(), directory);
    let session = Session::new(run, home.clone(), Installed::new(shims, local_providers), exporter);
    let serving = tokio::spawn(Arc::clone(&session).serve(announcements));
    let status = run_engine(engine, &janitor, &mut signals).await;
    serving.abort();
    if let Err(error) = home.hand_back() {
        warn(&error.to_string());
    }
    match session.refusal() {
        Some(refusal) => Err(refusal),
        None => status,
    }
}
