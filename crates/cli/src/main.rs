//! The `setwise` command: arguments, files and exit status.

mod advice;
mod args;
mod commands;
mod file;
mod input;
mod output;
mod progress;
mod settings;

use std::process::ExitCode;

use clap::Parser;

/// Nothing real changes.
const PASSED: u8 = 0;
/// What `--fail-on` names was found.
const FAILED: u8 = 1;
const ERROR: u8 = 2;

fn main() -> ExitCode {
    let outcome = match args::Cli::try_parse() {
        Ok(cli) => commands::run(cli.command),
        Err(usage) => output::usage(&usage),
    };
    ExitCode::from(outcome.unwrap_or_else(|error| {
        output::diagnose("error", &format!("{error:#}{}", advice::on_error(&error)));
        ERROR
    }))
}
