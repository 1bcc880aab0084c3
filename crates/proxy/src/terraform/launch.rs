//! Starts the user's command, and lets its engine through the gate only if the rules will hold for it.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;

use tokio::process::Command;
use tokio::task::spawn_blocking;

use super::arguments::CommandLine;
use super::attachment::{self, Attachments, REATTACH};
use super::greeting::copy_without_greeting;
use super::saved_plan;
use super::session::{Peer, Session};
use super::shortcuts::{Hollowing, rehearse};
use super::stack::Invocation;
use crate::RunError;
use crate::process::{Follower, Gate, Job, Signals, Surroundings};

/// An engine that cannot reach the private folder quotes this name.
const GATE: &str = "the-engine-must-run-where-setwise-runs.tfvars";

/// A command, as it would be started without setwise.
pub(super) struct Launch {
    pub(super) program: PathBuf,
    pub(super) line: CommandLine,
    pub(super) surroundings: Surroundings,
    /// What its engine needs. It is known for sure only when an engine is started in the place of a wrapper's.
    pub(super) expected: Option<Peer>,
    /// Whether an engine has been ended at the gate before this one.
    pub(super) is_restart: bool,
}

/// What is needed to try a plan with hollow blocks first.
struct Rehearsal {
    engine: Invocation,
    hollowing: Arc<Hollowing>,
    /// About the rules. They are given with the run that the user sees.
    warnings: Vec<String>,
}

enum Verdict {
    Admitted,
    /// The command has ended before its engine came to setwise.
    NeverCame,
    /// The engine has been killed, and is to be started again in this way.
    TakenOver(Box<Launch>, Option<Box<Rehearsal>>),
}

impl Launch {
    pub(super) async fn run(
        mut self,
        session: &Arc<Session>,
        signals: &mut Signals,
        warn: &mut dyn FnMut(&str),
    ) -> Result<ExitStatus, RunError> {
        let engine = Invocation::expected(&self.program, &self.line, &self.surroundings)?;
        let expected = tokio::select! {
            biased;
            status = signals.ended() => return Ok(status),
            expected = session.prepare(&engine, None) => expected,
        };
        if self.plan_to_apply().is_some_and(|plan| !saved_plan::allows_gate(&plan)) {
            return self.run_without_gate(expected?.attachments, session, signals).await;
        }
        // A wrapper may yet take the engine elsewhere, so an error counts only if no engine gets through.
        let mut expected_error = None;
        match expected {
            Ok(peer) => self.expected = Some(peer),
            Err(error) => expected_error = Some(error),
        }

        loop {
            match self.attempt(session, signals, warn).await? {
                (status, Verdict::Admitted) => return Ok(status),
                (status, Verdict::NeverCame) => {
                    return expected_error.map_or_else(|| require_engine(status, session), Err);
                }
                (_, Verdict::TakenOver(launch, rehearsal)) => {
                    self = *launch;
                    if let (Some(rehearsal), Some(peer)) = (rehearsal, &self.expected) {
                        let Rehearsal { engine, hollowing, warnings } = *rehearsal;
                        if let Some(status) =
                            rehearse(&self, &engine, peer, hollowing, session, signals).await?
                        {
                            warnings.iter().for_each(|warning| warn(warning));
                            return Ok(status);
                        }
                    }
                }
            }
        }
    }

    fn plan_to_apply(&self) -> Option<PathBuf> {
        let folder = self.surroundings.folder.join(self.line.directory().unwrap_or_default());
        Some(folder.join(self.line.plan_to_apply()?))
    }

    fn start(
        &self,
        attachments: Option<&Attachments>,
        gate: Option<&Gate>,
        session: &Session,
    ) -> Result<Job, RunError> {
        let janitor = &session.processes.janitor;
        let plan = match self.plan_to_apply() {
            Some(plan) => saved_plan::unsealed(&plan, janitor.folder())?,
            None => None,
        };
        let mut command = Command::new(&self.program);
        command.args(self.line.edited(plan.as_deref(), gate.map(|gate| gate_option(gate.path()))));
        let mut surroundings = session.with_guard(self.surroundings.clone());
        if let Some(attachments) = attachments {
            surroundings = attachments.added_to(surroundings);
        }
        if !self.is_restart || !self.line.with_variables(&self.surroundings).has("json") {
            return Job::start(command, &surroundings, janitor);
        }
        let (reader, writer) =
            io::pipe().map_err(|cause| RunError::system("make a pipe for the engine", cause))?;
        command.stdout(writer);
        let job = Job::start(command, &surroundings, janitor)?;
        Ok(job.with_relay(spawn_blocking(|| copy_without_greeting(reader, io::stdout()))))
    }

    async fn attempt(
        mut self,
        session: &Arc<Session>,
        signals: &mut Signals,
        warn: &mut dyn FnMut(&str),
    ) -> Result<(ExitStatus, Verdict), RunError> {
        let gate = Gate::build(session.processes.janitor.folder(), GATE)?;
        let expected = self.expected.take();
        let job = self.start(expected.as_ref().map(|peer| &peer.attachments), Some(&gate), session)?;
        let inspection =
            Inspection { session, gate: &gate, follower: job.follower(), may_take_over: !self.is_restart };
        let running = job.wait(signals);
        tokio::pin!(running);
        let verdict = tokio::select! {
            verdict = inspection.judge(expected, warn) => verdict,
            status = &mut running => {
                let verdict = if session.has_admitted() { Verdict::Admitted } else { Verdict::NeverCame };
                return Ok((status?, verdict));
            }
        };
        let status = tokio::select! {
            status = running => status?,
            () = gate.stay_shut(), if verdict.is_err() => unreachable!("the gate stays shut for good"),
        };
        Ok((status, verdict?))
    }

    /// An older engine takes no gate beside a saved plan, so it is checked when it connects. That it will connect
    /// is shown first: it must fail on a damaged variable.
    async fn run_without_gate(
        self,
        attachments: Attachments,
        session: &Arc<Session>,
        signals: &mut Signals,
    ) -> Result<ExitStatus, RunError> {
        let mut probe = Command::new(&self.program);
        probe.arg("version").env(REATTACH, "damaged");
        let probed = self.surroundings.output(&mut probe, &session.processes.janitor).await;
        if probed
            .map_err(|cause| RunError::system(format_args!("start {}", self.program.display()), cause))?
            .status
            .success()
        {
            return Err(RunError::unsupported(format!(
                "a wrapper keeps {REATTACH} from the engine. Put `setwise run --` inside the wrapper, right before the engine"
            )));
        }
        let status = self.start(Some(&attachments), None, session)?.wait(signals).await?;
        if attachments == Attachments::default() { Ok(status) } else { require_engine(status, session) }
    }
}

fn gate_option(gate: &Path) -> OsString {
    ["-var-file=".as_ref(), gate.as_os_str()].join(std::ffi::OsStr::new(""))
}

/// An engine may fail before it comes to setwise, as on a wrong option. It cannot succeed.
fn require_engine(status: ExitStatus, session: &Session) -> Result<ExitStatus, RunError> {
    if status.success() && !session.has_admitted() {
        return Err(RunError::unsupported(
            "the command has ended, and no engine came through setwise, so no rule was in force. A wrapper must pass on its arguments",
        ));
    }
    Ok(status)
}

/// The check of the first engine that comes to the gate.
struct Inspection<'i> {
    session: &'i Arc<Session>,
    gate: &'i Gate,
    follower: Follower,
    may_take_over: bool,
}

impl Inspection<'_> {
    /// Unless the engine is admitted, it is killed where it waits.
    async fn judge(self, expected: Option<Peer>, warn: &mut dyn FnMut(&str)) -> Result<Verdict, RunError> {
        let waiting = self.gate.arrival().await?;
        let process = waiting.process()?;
        let engine = Invocation::of(&process);
        let mut peer = self.session.prepare(&engine, expected).await?;
        let warnings = self.session.check_rules(&engine, &peer).await?;
        let hollowing = self.session.take_shortcuts(&engine, &mut peer).await?;
        let can_rehearse = self.may_take_over
            && self.follower.can_take_over(&process)
            && engine.can_run_twice(self.gate.path());
        if hollowing.is_some() && !can_rehearse {
            log::debug!(
                "event=shortcut name=hollow taken=false reason=\"the command cannot be run once more unseen\""
            );
        }
        let hollowing = hollowing.filter(|_| can_rehearse);

        let private_folder = self.session.processes.janitor.folder();
        let is_attached = Attachments::of(&process.surroundings).as_ref() == Some(&peer.attachments);
        let has_sealed_plan = match engine.line.plan_to_apply() {
            Some(plan) => saved_plan::is_sealed(&engine.surroundings.folder.join(plan)),
            None => false,
        };
        let lacks_scripts = peer.stack.has_provisioner
            && attachment::are_scripts_hidden(&process.surroundings, private_folder);
        let lacks_guard = self.session.with_guard(process.surroundings.clone()) != process.surroundings;
        if (!is_attached || has_sealed_plan || lacks_scripts || lacks_guard || hollowing.is_some())
            && self.may_take_over
            && self.follower.can_take_over(&process)
            && let Some(started_in) = &engine.started_in
        {
            log::debug!("event=engine-taken-over file={:?}", process.executable);
            let option = gate_option(self.gate.path());
            let arguments: Vec<_> =
                process.arguments.into_iter().filter(|argument| *argument != option).collect();
            let launch = Launch {
                program: process.executable,
                line: CommandLine::read(&arguments),
                surroundings: engine.surroundings.in_folder(started_in)?,
                expected: Some(peer),
                is_restart: true,
            };
            let line = launch.line.with_variables(&engine.surroundings);
            let rehearsal = hollowing
                .map(|hollowing| Box::new(Rehearsal { engine: engine.with_line(line), hollowing, warnings }));
            return Ok(Verdict::TakenOver(Box::new(launch), rehearsal));
        }
        if !is_attached {
            return Err(engine.has_other_providers());
        }

        warnings.iter().for_each(|warning| warn(warning));
        attachment::shield_inner_engines(process.id, &engine.surroundings, private_folder)?;
        self.follower.follow(process.id)?;
        self.session.admit(process.id, &engine, peer);
        waiting.admit().await.map(|()| Verdict::Admitted)
    }
}
