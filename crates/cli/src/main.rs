//! The `setwise` command: arguments, files and exit status.

mod advice;
mod args;
mod commands;
mod config;
mod directory;
mod file;
mod input;
mod output;
mod progress;
mod settings;
mod trace;
mod tree;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

/// Nothing real changes.
const PASSED: u8 = 0;
/// What `--fail-on` names was found.
const FAILED: u8 = 1;
const ERROR: u8 = 2;
/// The error status of `setwise run`, as of `env` and `timeout`. To Terraform, 2 means that a plan has changes.
const CANNOT_RUN: u8 = 125;

fn main() -> ExitCode {
    let is_command = |word: &OsString| args::Cli::command().find_subcommand(word).is_some();
    let outcome =
        match args::Cli::try_parse_from(tree::in_usual_order(std::env::args_os().collect(), is_command)) {
            Ok(cli) => commands::run(cli.command),
            Err(usage)
                if usage.use_stderr() && std::env::args_os().nth(1).is_some_and(|word| word == "run") =>
            {
                output::usage(&usage).map(|_| CANNOT_RUN)
            }
            Err(usage) => output::usage(&usage),
        };
    ExitCode::from(outcome.unwrap_or_else(|error| {
        output::diagnose("error", &format!("{error:#}{}", advice::on_error(&error)));
        ERROR
    }))
}
