//! A review of `pulumi preview` or `pulumi up`.
//!
//! Pulumi keeps the terminal, for its progress, its diagnostics and its questions. The report is made of its event log,
//! and takes the place of `--diff`. An update is bound to the plan that the preview has saved.

use std::ffi::OsString;
use std::process::ExitStatus;

use super::question::{Answer, ask};
use super::{Audience, exited, show};
use crate::process::{Janitor, Signals, Surroundings};
use crate::pulumi::{self, CommandLine, with_option};
use crate::{Proposal, Run, RunError};

/// The switches of `up` that `preview` does not know, with their letters.
const ONLY_FOR_UP: [(&str, Option<u8>); 3] =
    [("yes", Some(b'y')), ("continue-on-error", None), ("strict", None)];
/// The status of an update that is not approved.
const DECLINED: i32 = 255;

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
    // Pulumi knows `--event-log` only with this variable.
    let logged =
        Run { variables: vec![("PULUMI_DEBUG_COMMANDS", Some("true"))], ..with_arguments(&run, arguments) };
    let status = pulumi::run(logged, audience.warn).await?;
    if !status.success() {
        return Ok(status);
    }
    let listing = with_arguments(&run, with_option(&preview, "diff", "true"));
    let is_plain = line.value("color", None).is_some_and(|color| color == "never");
    match audience.report_on(&Proposal { file: log, is_plain, schemas: None }) {
        Some(report) => show(format!("\n{report}").as_bytes())?,
        None => _ = pulumi::run(listing.clone(), audience.warn).await?,
    }
    if !updates {
        return Ok(status);
    }

    let mut is_approved = line.skips_confirmation();
    while !is_approved {
        match ask("Perform this update?", &mut signals).await? {
            Answer::Yes => is_approved = true,
            Answer::Show => _ = pulumi::run(listing.clone(), audience.warn).await?,
            Answer::No => break,
        }
    }
    if !is_approved || signals.is_pending().await {
        show(b"Update cancelled.\n")?;
        return Ok(exited(DECLINED));
    }
    let arguments = with_option(&with_option(&run.args, "yes", "true"), "skip-preview", "true");
    pulumi::run(with_arguments(&run, with_option(&arguments, "plan", &plan)), audience.warn).await
}

fn with_arguments(run: &Run, args: Vec<OsString>) -> Run {
    Run { args, ..run.clone() }
}
