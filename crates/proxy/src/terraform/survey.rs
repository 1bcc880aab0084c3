//! A plan of setwise's own, from which it learns the addresses of resources. It is made when a call first needs one.
//!
//! The user's engine waits in that call and holds the state's lock, so the survey takes none. It changes nothing.

use std::ffi::OsString;
use std::path::Path;
use std::process::Stdio;
use std::sync::{Arc, Weak};

use tokio::io::AsyncReadExt;
use tokio::process::Command;
use tokio::sync::OnceCell;

use super::census::Census;
use super::change::Editor;
use super::saved_plan;
use super::session::Session;
use super::stack::Invocation;
use crate::process::Role;

pub(super) struct Survey {
    session: Weak<Session>,
    engine: Invocation,
    is_done: OnceCell<()>,
}

impl Survey {
    pub(super) fn new(session: &Arc<Session>, engine: &Invocation) -> Self {
        Self { session: Arc::downgrade(session), engine: engine.clone(), is_done: OnceCell::new() }
    }

    /// Gives the editor its census, or the reason why there is none.
    pub(super) async fn take_for(&self, editor: &Editor) {
        self.is_done.get_or_init(async || editor.set_census(self.census(editor).await)).await;
    }

    async fn census(&self, editor: &Editor) -> Result<Census, String> {
        let folder = &self.engine.surroundings.folder;
        if let Some(plan) = self.engine.line.plan_to_apply() {
            return read(&folder.join(plan), editor);
        }
        let session = self.session.upgrade().ok_or("the run is over")?;
        let scratch =
            tempfile::tempdir_in(session.processes.janitor.folder()).map_err(|cause| cause.to_string())?;
        let plan = scratch.path().join("survey.tfplan");
        let error = self.plan(&session, &plan, scratch.path()).await?;
        match error {
            Some(error) if !plan.exists() => Err(format!("its own plan has failed: {error}")),
            error => read(&plan, editor).map(|mut census| {
                census.error = error;
                census
            }),
        }
    }

    /// Runs the engine, and gives its first error.
    async fn plan(
        &self,
        session: &Arc<Session>,
        plan: &Path,
        scratch: &Path,
    ) -> Result<Option<String>, String> {
        let Invocation { line, surroundings, started_in, executable, .. } = &self.engine;
        if let Some(file) = line.variable_files().find(|file| !surroundings.folder.join(file).is_file()) {
            return Err(format!(
                "it must make a plan of its own, and {} cannot be read twice",
                file.display()
            ));
        }
        let mut command = Command::new(executable);
        let mut start = surroundings.clone();
        if let Some((started_in, directory)) = started_in.as_ref().zip(line.directory()) {
            command.arg(option("chdir", &directory));
            start = start.in_folder(started_in).map_err(|cause| cause.to_string())?;
        }
        command.args(["plan", "-input=false", "-lock=false", "-no-color"]).arg(option("out", plan));
        command.args(line.planning_options());
        if line.has("generate-config-out") {
            command.arg(option("generate-config-out", &scratch.join("generated.tf")));
        }
        // What they add for the user's command is among the options above.
        command.env_remove("TF_CLI_ARGS").env_remove("TF_CLI_ARGS_plan");
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());

        let peer = session.prepare_survey(&self.engine).await.map_err(|cause| cause.to_string())?;
        let start = peer.attachments.added_to(session.with_guard(start));
        let failed =
            |cause: std::io::Error| format!("it cannot start the engine for a plan of its own: {cause}");
        let mut process =
            start.spawn(&mut command, &session.processes.janitor, Role::Plugin).map_err(failed)?;
        log::debug!("event=survey-started pid={}", process.id());
        session.serve_as(process.id(), peer);

        let mut printed = Vec::new();
        if let Some(mut stream) = process.child.stderr.take() {
            stream.read_to_end(&mut printed).await.map_err(failed)?;
        }
        if process.wait().await.map_err(failed)?.success() {
            return Ok(None);
        }
        // An error's first line is its summary. The rest can quote the configuration.
        let printed = String::from_utf8_lossy(&printed);
        let summary = printed.lines().find_map(|line| line.strip_prefix("Error: "));
        Ok(Some(summary.unwrap_or("the engine gave no reason").to_owned()))
    }
}

fn option(name: &str, path: &Path) -> OsString {
    let mut option = OsString::from(format!("-{name}="));
    option.push(path);
    option
}

fn read(plan: &Path, editor: &Editor) -> Result<Census, String> {
    let changes = saved_plan::changes(plan)
        .ok_or("it cannot read a plan of this stack, as when plans are encrypted")?;
    Census::read(changes.into(), |type_name| editor.has_rule_for(type_name))
        .map_err(|cause| format!("it cannot read the engine's plan: {cause}"))
}
