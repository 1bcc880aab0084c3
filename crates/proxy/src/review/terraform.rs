//! A review of `plan`, `apply` or `destroy` with Terraform or OpenTofu.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::ExitStatus;

use super::listing::{Held, Interception};
use super::question::{Answer, ask};
use super::variable_files::VariableFiles;
use super::{Audience, exited, show};
use crate::process::{Janitor, Signals, Surroundings};
use crate::terraform::{self, CommandLine, Ended, HAS_CHANGES};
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

pub(super) async fn review(mut run: Run, mut audience: Audience<'_>) -> Result<ExitStatus, RunError> {
    let own = Surroundings::own()?;
    let line = CommandLine::read(&run.args).with_variables(&own);
    let applies = line.is("apply") || line.is("destroy");
    // A saved plan has been shown already, and `-json` is for a program.
    if !(applies || line.is("plan"))
        || line.has_operand()
        || line.is_on("json")
        || !line.makes_a_plan(&own)?
    {
        return Ok(terraform::run(run, audience.warn).await?.status);
    }
    run.variables.extend(ARGUMENT_VARIABLES.map(|name| (name, None)));
    let mut signals = Signals::listen()?;
    let janitor = Janitor::start()?;
    let private_plan = janitor.folder().join("reviewed.tfplan");
    let saves_own_plan = !applies && line.plan_to_save().is_some();

    let arguments = planning_arguments(&line, (!saves_own_plan).then_some(&private_plan));
    let (planned, held) = plan(Run { args: arguments, ..run.clone() }, audience.warn).await?;
    let has_changes = planned.status.code() == Some(HAS_CHANGES);
    let saved = planned.saved_plan.filter(|_| planned.status.success() || has_changes);
    let report = saved.as_ref().and_then(|file| {
        audience.report_on(&Proposal {
            file: file.clone(),
            is_plain: line.has("no-color"),
            schemas: planned.schemas,
        })
    });
    show(report.as_ref().map_or(&held.listing[..], String::as_bytes))?;
    show(&held.remarks)?;
    if saves_own_plan {
        show(&held.advice)?;
    }
    let Some(saved) = saved else { return Ok(planned.status) };
    if !applies {
        return Ok(if line.is_on("detailed-exitcode") { planned.status } else { exited(0) });
    }

    let unreadable = |cause| RunError::system("keep the files of variables", cause);
    let variable_files = VariableFiles::read(&planned.folder.unwrap_or(own.folder)).map_err(unreadable)?;
    // With no changes the engine does not ask either, and only saves the refreshed state. Its status is not enough
    // to tell, since some wrappers turn a 2 into 0.
    let is_idle = !has_changes && held.says_no_changes;
    let is_approved = is_idle
        || line.is_on("auto-approve")
        || approves(&question(&line, planned.workspace), &held, &mut signals).await?;
    if !is_approved || signals.is_pending().await {
        show(if line.is("destroy") { b"Destroy cancelled.\n" } else { b"Apply cancelled.\n" })?;
        return Ok(exited(1));
    }
    let as_planned = variable_files.options_if_changed(janitor.folder()).map_err(unreadable)?;
    Ok(terraform::run(Run { args: applying_arguments(&line, &saved, as_planned), ..run }, audience.warn)
        .await?
        .status)
}

async fn plan(run: Run, warn: &mut dyn FnMut(&str)) -> Result<(Ended, Held), RunError> {
    let failed = |cause| RunError::system("read the engine's output", cause);
    let interception = Interception::start().map_err(failed)?;
    let planned = terraform::run(run, warn).await;
    let held = interception.finish().map_err(failed)?;
    if planned.is_err() {
        show(&[&held.listing[..], &held.remarks].concat())?;
    }
    Ok((planned?, held))
}

fn question(line: &CommandLine, workspace: Option<String>) -> String {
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

fn planning_arguments(line: &CommandLine, plan: Option<&Path>) -> Vec<OsString> {
    let mut arguments =
        line.as_subcommand("plan", |option| line.is("plan") || !ONLY_FOR_APPLY.contains(&option));
    arguments.push("-detailed-exitcode".into());
    if line.is("destroy") {
        arguments.push("-destroy".into());
    }
    arguments.extend(plan.map(|plan| OsString::from_iter([OsStr::new("-out="), plan.as_os_str()])));
    arguments
}

/// The user's own variables win over those of `variable_files`, as they did in the plan.
fn applying_arguments(line: &CommandLine, plan: &Path, variable_files: Vec<OsString>) -> Vec<OsString> {
    let takes_variables = terraform::takes_variables(plan);
    let is_kept =
        |option: &str| !ONLY_FOR_PLAN.contains(&option) && (takes_variables || !VARIABLES.contains(&option));
    let mut arguments = line.as_subcommand("apply", is_kept);
    if takes_variables {
        let first_option = line.as_subcommand("apply", |_| false).len();
        arguments.splice(first_option..first_option, variable_files);
    }
    arguments.push(plan.into());
    arguments
}
