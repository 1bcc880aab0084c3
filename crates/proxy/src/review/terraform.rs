//! A review of `plan`, `apply` or `destroy` with Terraform or OpenTofu.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::process::ExitStatus;

use super::interception::{Interception, Stream};
use super::listing::{self, Held};
use super::question::{Answer, ask};
use super::variable_files::{AutomaticFiles, Copier};
use super::{Audience, exited, show, unseen};
use crate::process::{Janitor, Signals, Surroundings};
use crate::terraform::{self, CommandLine, Ended, HAS_CHANGES, Respelled};
use crate::{Proposal, Run, RunError};

/// The options of `apply` that `plan` does not know.
const ONLY_FOR_APPLY: [&str; 4] = ["auto-approve", "backup", "state-out", "suppress-forget-errors"];
/// The options that a saved plan has in it already.
const ONLY_FOR_PLAN: [&str; 10] = [
    "allow-deferral",
    "destroy",
    "exclude",
    "exclude-file",
    "invoke",
    "refresh",
    "refresh-only",
    "replace",
    "target",
    "target-file",
];
/// A saved plan lacks the ephemeral ones, and those that unlock it.
const VARIABLES: [&str; 2] = ["var", "var-file"];
/// What these add is read once, and then given to the run that it is for.
const ARGUMENT_VARIABLES: [&str; 3] = ["TF_CLI_ARGS", "TF_CLI_ARGS_apply", "TF_CLI_ARGS_plan"];

pub(super) async fn review(run: Run, mut audience: Audience<'_>) -> Result<ExitStatus, RunError> {
    let own = Surroundings::own()?;
    let mut line = CommandLine::read(&run.args).with_variables(&own);
    if !is_reviewed(&line) || !line.makes_a_plan(&own)? {
        return Ok(terraform::run(run, audience.warn).await?.status);
    }
    if !line.has_plain_variables(&own) {
        return Err(RunError::unsupported(
            "setwise cannot tell which options TF_CLI_ARGS or a sibling of it gives; close its quotes, and quote any of ; & | < > ( ) ` #",
        ));
    }
    let mut signals = Signals::listen()?;
    let janitor = Janitor::start()?;
    let mut copier = Copier::new(janitor.folder());
    let folder = terraform::directory(&run.args).unwrap_or_default();
    line.replace_variable_files(|file| copier.if_piped(&folder, file)).map_err(unreadable)?;
    let private_plan = janitor.folder().join("reviewed.tfplan");
    let saves_own_plan = line.plan_to_save().is_some();

    let planning = planning_run(&run, &line, (!saves_own_plan).then_some(&private_plan));
    let (planned, held) = plan(planning, audience.warn).await?;
    let has_changes = planned.status.code() == Some(HAS_CHANGES);
    let saved = planned.saved_plan.filter(|_| planned.status.success() || has_changes);
    // An engine saves a plan that has failed too, as far as it got.
    let partial = Some(&private_plan).filter(|plan| plan.exists() && !held.listing.is_empty());
    let report = saved.as_ref().or(partial).and_then(|file| {
        audience.report_on(&Proposal {
            file: file.clone(),
            is_plain: line.has("no-color"),
            hides_outputs: false,
            schemas: planned.schemas,
        })
    });
    show(report.as_ref().map_or(&held.listing[..], String::as_bytes))?;
    show(&held.remarks)?;
    if saves_own_plan {
        show(&held.advice)?;
    }
    let Some(saved) = saved else { return Ok(planned.status) };
    if line.is("plan") {
        return Ok(if line.is_on("detailed-exitcode") { planned.status } else { exited(0) });
    }

    let engine = planned.engine.unwrap_or(own);
    let workspace = terraform::workspace(&engine);
    let automatic = AutomaticFiles::read(&engine.folder).map_err(unreadable)?;
    line.replace_variable_files(|file| copier.copy(&engine.folder.join(file))).map_err(unreadable)?;
    // With no changes the engine does not ask either, and only saves the refreshed state. Its status is not enough
    // to tell, since some wrappers turn a 2 into 0.
    let is_idle = !has_changes && held.says_no_changes;
    let is_approved = is_idle
        || line.is_on("auto-approve")
        || approves(&question(&line, workspace.as_deref()), &held, &mut signals).await?;
    if !is_approved || signals.is_pending().await {
        show(if line.is("destroy") { b"Destroy cancelled.\n" } else { b"Apply cancelled.\n" })?;
        return Ok(exited(1));
    }

    if terraform::workspace(&engine) != workspace {
        return Err(outdated("another workspace has been selected"));
    }
    let current = AutomaticFiles::read(&engine.folder).map_err(unreadable)?;
    if current != automatic {
        if !automatic.cover(&current) {
            return Err(outdated("a tfvars file has been given another variable"));
        }
        line.add_first_variable_files(automatic.copies(&mut copier).map_err(unreadable)?);
    }
    Ok(terraform::run(applying_run(&run, &line, &saved), audience.warn).await?.status)
}

/// A saved plan has been shown already, `-json` is for a program, and `-show-sensitive` asks for the engine's listing.
/// What the engine will refuse, it refuses best by itself.
fn is_reviewed(line: &CommandLine) -> bool {
    let applies = line.is("apply") || line.is("destroy");
    let is_unlisted = line.has_operand() || line.is_on("json") || line.is_on("show-sensitive");
    let is_wrong = line.is_cut_short() || applies && line.has("out");
    (applies || line.is("plan")) && !is_unlisted && !is_wrong
}

fn outdated(cause: &str) -> RunError {
    RunError::unsupported(format!(
        "{cause} since the report was made, so nothing is applied; run the command again"
    ))
}

fn unreadable(cause: io::Error) -> RunError {
    RunError::system("keep the files of variables", cause)
}

async fn plan(run: Run, warn: &mut dyn FnMut(&str)) -> Result<(Ended, Held), RunError> {
    let interception = Interception::start(Stream::Output, listing::sort).map_err(unseen)?;
    let planned = terraform::run(run, warn).await;
    let held = interception.finish().map_err(unseen)?;
    if planned.is_err() {
        show(&[&held.listing[..], &held.remarks].concat())?;
    }
    Ok((planned?, held))
}

fn question(line: &CommandLine, workspace: Option<&str>) -> String {
    let place = workspace.map(|name| format!(" in the workspace {name:?}")).unwrap_or_default();
    if line.is("destroy") || line.is_on("destroy") {
        format!("Destroy these resources{place} for good?")
    } else {
        format!("Apply this plan{place}?")
    }
}

async fn approves(question: &str, held: &Held, signals: &mut Signals) -> Result<bool, RunError> {
    loop {
        match ask(question, signals).await? {
            Answer::Show => show(&held.listing)?,
            answer => return Ok(answer == Answer::Yes),
        }
    }
}

fn planning_run(run: &Run, line: &CommandLine, plan: Option<&Path>) -> Run {
    let mut command =
        line.as_subcommand("plan", |option| line.is("plan") || !ONLY_FOR_APPLY.contains(&option));
    command.args.push("-detailed-exitcode".into());
    if line.is("destroy") {
        command.args.push("-destroy".into());
    }
    command.args.extend(plan.map(|plan| OsString::from_iter([OsStr::new("-out="), plan.as_os_str()])));
    with_command(run, command, "TF_CLI_ARGS_plan")
}

fn applying_run(run: &Run, line: &CommandLine, plan: &Path) -> Run {
    let takes_variables = terraform::takes_variables(plan);
    let is_kept =
        |option: &str| !ONLY_FOR_PLAN.contains(&option) && (takes_variables || !VARIABLES.contains(&option));
    let mut command = line.as_subcommand("apply", is_kept);
    command.args.push(plan.into());
    with_command(run, command, "TF_CLI_ARGS_apply")
}

fn with_command(run: &Run, command: Respelled, variable: &'static str) -> Run {
    let mut run = Run { args: command.args, ..run.clone() };
    run.variables.extend(ARGUMENT_VARIABLES.map(|name| (name, None)));
    run.variables.push((variable, command.variable));
    run
}
