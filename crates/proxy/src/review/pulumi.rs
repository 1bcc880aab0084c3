//! A review of `pulumi preview` or `pulumi up`.
//!
//! Pulumi keeps the terminal, for its progress, its diagnostics and its questions. The report is made of its event log,
//! and takes the place of `--diff`. An update is bound to the plan that the preview has saved.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::ExitStatus;

use super::interception::{Interception, Stream};
use super::question::{Answer, ask};
use super::{Audience, exited, show, unseen, violations};
use crate::process::{Janitor, Signals, Surroundings};
use crate::pulumi::{self, CommandLine, with_option};
use crate::{Proposal, Run, RunError};

/// The options of `up` that `preview` does not know, with their letters.
const ONLY_FOR_UP: [(&str, Option<u8>); 5] = [
    ("yes", Some(b'y')),
    ("skip-preview", Some(b'f')),
    ("continue-on-error", None),
    ("secrets-provider", None),
    ("strict", None),
];
/// Shows the cursor and ends all colours, as Pulumi does at the end of its progress.
const RESTORES_TERMINAL: &[u8] = b"\x1b[?25h\x1b[0m\n";
const VIOLATED: &str = "the update differs from the report, so Pulumi has stopped it. The rest of its output can have secrets, \
    and is left out. Steps before this one may be done; run the command again to see what is left";

pub(super) async fn review(run: Run, mut audience: Audience<'_>) -> Result<ExitStatus, RunError> {
    let own = Surroundings::own()?;
    let line = CommandLine { args: &run.args, surroundings: &own };
    let updates = line.is_one_of(&["up", "update"]);
    // These are for a program, or ask for no preview.
    let is_unlisted = line.is_on("json", Some(b'j'))
        || line.is_on("skip-preview", Some(b'f'))
        || line.value("plan", None).is_some();
    if !(updates || line.is_one_of(&["preview", "pre"])) || is_unlisted || !line.may_deploy()? {
        return pulumi::run(run, audience.warn).await;
    }
    let mut signals = Signals::listen()?;
    let janitor = Janitor::start()?;
    let (plan, private_log) = (janitor.folder().join("reviewed.json"), janitor.folder().join("events.jsonl"));
    let own_log = line.value("event-log", None).filter(|_| !updates);
    let log = own_log.map_or(private_log, |log| line.directory().unwrap_or_default().join(log));
    let preview = if updates { line.as_subcommand("preview", &ONLY_FOR_UP) } else { run.args.clone() };

    let mut arguments = with_option(&preview, "diff", "false");
    if own_log.is_none() {
        arguments = with_option(&arguments, "event-log", &log);
    }
    if updates {
        arguments = with_option(&arguments, "save-plan", &plan);
    }
    let status = pulumi::run(with_log(&run, arguments), audience.warn).await?;
    let proposal = |file: &Path| Proposal {
        file: file.to_owned(),
        is_plain: line.value("color", None).is_some_and(|color| color == "never"),
        hides_outputs: line.is_on("suppress-outputs", None),
        schemas: None,
    };
    if !status.success() {
        // A preview also fails for its changes, with `--expect-no-changes` or a policy.
        if let Ok(report) = (audience.report)(&proposal(&log)) {
            show(format!("\n{report}").as_bytes())?;
        }
        return Ok(status);
    }
    let listing = with_arguments(&run, with_option(&preview, "diff", "true"));
    match audience.report_on(&proposal(&log)) {
        Some(report) => show(format!("\n{report}").as_bytes())?,
        None => _ = pulumi::run(listing.clone(), audience.warn).await?,
    }
    if !updates {
        return Ok(status);
    }

    let is_approved = line.skips_confirmation() || approves(&listing, &mut signals, audience.warn).await?;
    if !is_approved || signals.is_pending().await {
        show(b"Update cancelled.\n")?;
        return Ok(exited(1));
    }
    let arguments = with_option(&with_option(&run.args, "yes", "true"), "skip-preview", "true");
    update(with_arguments(&run, with_option(&arguments, "plan", &plan)), audience.warn).await
}

async fn update(run: Run, warn: &mut dyn FnMut(&str)) -> Result<ExitStatus, RunError> {
    let output = Interception::start(Stream::Output, violations::copy_until_one).map_err(unseen)?;
    let errors = Interception::start(Stream::Errors, violations::copy_until_one).map_err(unseen)?;
    let status = pulumi::run(run, warn).await;
    let (output, errors) = (output.finish(), errors.finish());
    if output.map_err(unseen)? || errors.map_err(unseen)? {
        show(if io::stdout().is_terminal() { RESTORES_TERMINAL } else { b"\n" })?;
        warn(VIOLATED);
    }
    status
}

async fn approves(
    listing: &Run,
    signals: &mut Signals,
    warn: &mut dyn FnMut(&str),
) -> Result<bool, RunError> {
    loop {
        match ask("Perform this update?", signals).await? {
            Answer::Show => _ = pulumi::run(listing.clone(), warn).await?,
            answer => return Ok(answer == Answer::Yes),
        }
    }
}

fn with_arguments(run: &Run, args: Vec<OsString>) -> Run {
    Run { args, ..run.clone() }
}

/// Pulumi knows `--event-log` only with this variable.
fn with_log(run: &Run, args: Vec<OsString>) -> Run {
    Run { variables: vec![("PULUMI_DEBUG_COMMANDS", Some("true".into()))], ..with_arguments(run, args) }
}
