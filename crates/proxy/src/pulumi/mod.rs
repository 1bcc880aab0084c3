//! The adapter for Pulumi.
//!
//! The engine starts its own plugins, and finds a shim in the place of each. A shim runs the real plugin, and
//! swaps the port that it announces for one of setwise's. The language host is among them, since only the
//! program's registrations tell what it asked for before the engine applied `ignoreChanges` by index.

mod arguments;
mod carry;
mod home;
mod ignored;
mod mapping;
mod notices;
mod program;
mod properties;
mod provider;
mod refresh;
mod resources;
mod server;
mod set_diff;
mod settings;
mod shims;
mod wire;

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use tokio::process::Command;

pub(crate) use arguments::directory;

use self::home::Home;
use self::server::Session;
use self::shims::{Announcements, Shims};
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

    settings::check(&run.rules, &directory(&run.args).unwrap_or_else(|| PathBuf::from(".")))?;
    let real_home = home::real()?;
    let shims = Shims::provide(&run.program, &real_home)?;
    let home = Home::stand_in(real_home, &shims, janitor.folder())?;
    let announcements = Announcements::open(janitor.folder())?;

    let mut engine = Command::new(shims.engine());
    engine.args(&run.args);
    home.direct(&mut engine);
    shims.direct(&mut engine, janitor.folder())?;
    let serving = tokio::spawn(Session::new(run.rules, run.restores).serve(announcements));
    let status = run_engine(engine, &janitor, &mut signals).await;
    serving.abort();
    if let Err(error) = home.hand_back() {
        warn(&error.to_string());
    }
    status
}
