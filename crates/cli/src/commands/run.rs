//! `setwise run`. The exit status is the command's own, so setwise's failures have one that it never uses.

use std::path::PathBuf;
use std::process::ExitStatus;

use anyhow::{Context, Result, ensure};
use setwise_api::Settings;
use setwise_ignore::Ruleset;
use setwise_proxy::{Run, RunError};

use super::review::Reviewer;
use crate::args::RunArgs;
use crate::{CANNOT_RUN, config, input, output, progress, trace};

pub(super) fn run(args: &RunArgs) -> u8 {
    let error = match status(args) {
        Ok(status) => return exit_code(status),
        Err(error) => error,
    };
    match error.downcast_ref::<RunError>() {
        // Its message has the causes already.
        Some(error) => {
            output::diagnose("error", &error.to_string());
            error.keys().iter().for_each(|key| output::to_paste(key));
        }
        None => output::diagnose("error", &format!("{error:#}")),
    }
    CANNOT_RUN
}

fn status(args: &RunArgs) -> Result<ExitStatus> {
    let (program, arguments) = args.command.split_first().context("there is no command")?;
    let mut run = Run::new(program, arguments).restore(!args.no_restore).shortcuts(!args.no_shortcuts);
    let folder = run.directory().unwrap_or_else(|| PathBuf::from("."));
    let files = config::files(&args.config, args.no_config, &folder)?;
    ensure!(
        !files.is_empty() || args.no_config || run.is_pulumi(),
        "there is no setwise.toml in {} or above it, so no rule would hold. Name one with --config, or say with --no-config that this is meant",
        folder.canonicalize()?.display()
    );
    run = run.satisfy_guard(!files.is_empty());
    let mut settings = Settings::new();
    config::add(&mut settings, &files)?;
    let rules = settings.rules()?;
    output::diagnose("setwise", &summary(&files, &rules));

    let reviews = !args.no_review && (args.review || config::asks_for_review(&files)?);
    let reviewer = reviews.then(|| Reviewer::new(args, &folder)).transpose()?;

    if args.config.is_empty() && !args.no_config {
        run = run.only_in(move |folder| config::files(&[], false, folder).is_ok_and(|found| found == files));
    }
    trace::start_if_asked();
    // The terminal is the command's from here on.
    progress::stop();
    let warn = |warning: &str| output::diagnose("warning", warning);
    Ok(match reviewer {
        Some(mut reviewer) => run.rules(&rules).review(|proposal| reviewer.report(proposal), warn)?,
        None => run.rules(&rules).status(warn)?,
    })
}

fn summary(files: &[PathBuf], rules: &Ruleset) -> String {
    let names: Vec<_> = files.iter().map(|file| input::name(file)).collect();
    let read = if names.is_empty() { "no file".to_owned() } else { names.join(", ") };
    match rules.rules().filter(|rule| rule.is_enforced()).count() {
        1 => format!("read {read}; enforcing 1 rule"),
        count => format!("read {read}; enforcing {count} rules"),
    }
}

/// As in a shell, a command that a signal has ended gives 128 and the signal's number.
fn exit_code(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal as u8;
    }
    status.code().map_or(CANNOT_RUN, |code| code as u8)
}
