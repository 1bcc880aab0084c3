//! `setwise run`. The exit status is the command's own, so setwise's failures have one that it never uses.

use std::path::PathBuf;
use std::process::ExitStatus;

use anyhow::{Context, Result};
use setwise_api::Settings;
use setwise_proxy::Run;

use crate::args::RunArgs;
use crate::{CANNOT_RUN, config, output, progress};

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
    let folder = run.directory().unwrap_or_else(|| PathBuf::from("."));
    let mut settings = Settings::new();
    config::add(&mut settings, &config::files(&args.config, args.no_config, &folder)?)?;
    // The terminal is the command's from here on.
    progress::stop();
    Ok(run.rules(&settings.rules()?).status(|warning| output::diagnose("warning", warning))?)
}

/// As in a shell, a command that a signal has ended gives 128 and the signal's number.
fn exit_code(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal as u8;
    }
    status.code().map_or(CANNOT_RUN, |code| code as u8)
}
