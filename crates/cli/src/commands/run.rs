//! `setwise run`. The exit status is the command's own, so setwise's failures have one that it never uses.

use std::path::PathBuf;
use std::process::ExitStatus;

use anyhow::{Context, Result, anyhow};
use setwise_api::Settings;
use setwise_proxy::{Run, RunErrorKind};

use crate::args::RunArgs;
use crate::{CANNOT_RUN, input, output, progress, settings};

pub(super) fn run(args: &RunArgs) -> u8 {
    match status(args) {
        Ok(status) => exit_code(status),
        Err(error) => {
            output::diagnose("error", &format!("{error:#}"));
            CANNOT_RUN
        }
    }
}

fn status(args: &RunArgs) -> Result<ExitStatus> {
    let (program, arguments) = args.command.split_first().context("there is no command")?;
    let run = Run::new(program, arguments).restore(!args.no_restore);
    let config = config_path(args, &run);
    let mut settings = Settings::new();
    if let Some(path) = &config {
        settings::add_config(&mut settings, path)?;
    }
    // The terminal is the command's from here on.
    progress::stop();
    let status = run.rules(&settings.rules()?).status(|warning| output::diagnose("warning", warning));
    status.map_err(|error| match (error.kind(), &config) {
        (RunErrorKind::Rule, Some(path)) => anyhow!(error).context(input::name(path)),
        _ => anyhow!(error),
    })
}

/// With `-chdir`, the search starts where the engine will work, as if the user had gone there.
fn config_path(args: &RunArgs, run: &Run) -> Option<PathBuf> {
    if args.config.is_none()
        && !args.no_config
        && let Some(path) = run.directory().and_then(|folder| settings::nearest_config(&folder))
    {
        return Some(path);
    }
    settings::config_path(args.config.as_deref(), args.no_config)
}

/// As in a shell, a command that a signal has ended gives 128 and the signal's number.
fn exit_code(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal as u8;
    }
    status.code().map_or(CANNOT_RUN, |code| code as u8)
}
