//! Finds Pulumi's own executable, and the arguments and surroundings that it would run with.
//!
//! setwise starts that executable itself, since a wrapper could undo what leads the engine to the shims. A wrapper
//! still runs, once: up to the moment when its engine comes to the [gate](Gate), where setwise takes its place.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;

use tokio::process::Command;

use super::arguments::{CommandLine, with_option};
use super::shims::Cache;
use crate::process::{Follower, Gate, Janitor, Job, Signals, Surroundings};
use crate::{Run, RunError};

/// A Go program holds the names of its packages, and only Pulumi's own has the engine.
const ENGINE_PACKAGE: &[u8] = b"github.com/pulumi/pulumi/pkg/v3/engine";
const READ_SIZE: u64 = 1 << 20;
/// The engine reads the file of this option before it starts any plugin.
const GATE_OPTION: &str = "config-file";

pub(super) struct Engine {
    pub(super) executable: PathBuf,
    pub(super) args: Vec<OsString>,
    /// Its folder is the one that `--cwd` leads to.
    pub(super) surroundings: Surroundings,
}

pub(super) enum Found {
    Engine(Engine),
    /// The command has failed or was interrupted before that.
    Ended(ExitStatus),
}

impl Engine {
    pub(super) async fn find(
        run: &Run,
        own: &Surroundings,
        janitor: &Arc<Janitor>,
        signals: &mut Signals,
    ) -> Result<Found, RunError> {
        let action = format!("start {}", run.program.display());
        let path = which::which_in(&run.program, own.variable("PATH"), &own.folder)
            .map_err(|cause| RunError::system(&action, cause))?;
        let executable = path.canonicalize().map_err(|cause| RunError::system(&action, cause))?;
        if is_pulumi(&executable, own)? {
            let directory = CommandLine { args: &run.args, surroundings: own }.directory();
            let surroundings = own.in_folder(&directory.unwrap_or_default())?;
            return Ok(Found::Engine(Self::in_its_folder(executable, &run.args, surroundings)));
        }

        let gate = Gate::build(janitor.folder(), "the-engine-must-run-where-setwise-runs.yaml")?;
        let gated = with_option(&run.args, GATE_OPTION, gate.path());
        let mut command = Command::new(&run.program);
        command.args(&gated);
        let job = Job::start(command, own, janitor)?;
        let follower = job.follower();
        let running = job.wait(signals);
        tokio::pin!(running);
        let engine = tokio::select! {
            engine = Self::at_gate(&gate, follower) => engine,
            status = &mut running => return match status? {
                status if status.success() => Err(RunError::unsupported(
                    "the command has ended, and no engine came through setwise, so no rule was in force. A wrapper must pass on its arguments",
                )),
                status => Ok(Found::Ended(status)),
            },
        };
        tokio::select! {
            status = running => status.map(drop)?,
            () = gate.stay_shut() => {}
        }
        engine.map(Found::Engine)
    }

    /// The engine that comes to the gate is killed there.
    async fn at_gate(gate: &Gate, follower: Follower) -> Result<Self, RunError> {
        let waiting = gate.arrival().await?;
        let process = waiting.process()?;
        if !follower.can_take_over(&process) || !is_pulumi(&process.executable, &process.surroundings)? {
            return Err(RunError::unsupported(
                "a wrapper runs Pulumi as its child or redirects its streams, so setwise cannot start Pulumi in its place. Let the wrapper end with a plain `exec`, or put `setwise run --` inside it, right before Pulumi",
            ));
        }
        log::debug!("event=engine-taken-over file={:?}", process.executable);
        let option = with_option(&[], GATE_OPTION, gate.path());
        let args: Vec<_> = process.arguments.into_iter().filter(|arg| !option.contains(arg)).collect();
        Ok(Self::in_its_folder(process.executable, &args, process.surroundings))
    }

    /// The surroundings are past `--cwd` already, so that option must lead no further.
    fn in_its_folder(executable: PathBuf, args: &[OsString], surroundings: Surroundings) -> Self {
        let has_directory = CommandLine { args, surroundings: &surroundings }.directory().is_some();
        let args = if has_directory { with_option(args, "cwd", &surroundings.folder) } else { args.to_vec() };
        Self { executable, args, surroundings }
    }

    pub(super) fn line(&self) -> CommandLine<'_> {
        CommandLine { args: &self.args, surroundings: &self.surroundings }
    }

    /// Runs another of Pulumi's commands, such as `stack export`, without setwise, and gives what it printed.
    pub(super) async fn ask(&self, args: &[&OsStr], janitor: &Arc<Janitor>) -> Result<Vec<u8>, RunError> {
        let name: Vec<_> = args.iter().take(2).map(|arg| arg.to_string_lossy()).collect();
        let action = format!("run `pulumi {}`", name.join(" "));
        let mut surroundings = self.surroundings.clone();
        // Those are the options of the user's command.
        surroundings.environment.retain(|name, _| !name.as_encoded_bytes().starts_with(b"PULUMI_OPTION_"));
        surroundings.set("PULUMI_SKIP_UPDATE_CHECK", "true");
        let mut command = Command::new(&self.executable);
        command.args(args).arg("--non-interactive");
        let output = surroundings
            .output(&mut command, janitor)
            .await
            .map_err(|cause| RunError::system(&action, cause))?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        Err(RunError::system(
            &action,
            format!("{} ({})", String::from_utf8_lossy(&output.stderr).trim(), output.status),
        ))
    }
}

/// Whether this is Pulumi itself, and no wrapper or version manager. A yes is remembered, as the file is large.
fn is_pulumi(executable: &Path, surroundings: &Surroundings) -> Result<bool, RunError> {
    let unreadable = |cause| RunError::system(format_args!("read {}", executable.display()), cause);
    let note = Cache::find(surroundings)?.note_on(executable).map_err(unreadable)?;
    if note.exists() {
        return Ok(true);
    }
    let is_pulumi = contains(executable, ENGINE_PACKAGE).map_err(unreadable)?;
    if is_pulumi && let Err(cause) = File::create(&note) {
        log::debug!("event=cache-not-written cause={:?}", cause.to_string());
    }
    Ok(is_pulumi)
}

fn contains(path: &Path, text: &[u8]) -> io::Result<bool> {
    let mut file = File::open(path)?;
    let mut window = Vec::new();
    while file.by_ref().take(READ_SIZE).read_to_end(&mut window)? > 0 {
        if memchr::memmem::find(&window, text).is_some() {
            return Ok(true);
        }
        window.drain(..window.len().saturating_sub(text.len()));
    }
    Ok(false)
}
