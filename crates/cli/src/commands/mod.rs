//! Runs a command, and gives its exit status.

mod git_diff;
mod ignore;
mod manual;
mod report;
mod review;
mod run;
mod schema;
mod suggest;

use anyhow::Result;

use crate::args::Command;
use crate::{PASSED, output};

pub(crate) fn run(command: Command) -> Result<u8> {
    match command {
        Command::Plan { files, rules, report } => report::plan(&files, &rules, &report),
        Command::Diff { old, new, rules, report } => report::diff(&old, &new, &rules, &report),
        Command::Verify { plan, later, rules, report } => {
            report::verify(&plan, later.as_deref(), &rules, &report)
        }
        Command::GitDiff { arguments, rules, report } => {
            git_diff::run(&arguments, &rules, &report).map(|()| PASSED)
        }
        Command::Ignore(args) => ignore::run(&args).map(|()| PASSED),
        Command::Run(args) => Ok(run::run(&args)),
        Command::Suggest { plan, rules } => suggest::run(&plan, &rules).map(|()| PASSED),
        Command::Guard => output::print(setwise_proxy::GUARD.as_bytes()).map(|()| PASSED),
        Command::Schema(command) => schema::run(command).map(|()| PASSED),
        Command::Completions { shell } => output::print(&manual::completions(shell)).map(|()| PASSED),
        Command::Man => output::print(&manual::man_page()?).map(|()| PASSED),
    }
}
