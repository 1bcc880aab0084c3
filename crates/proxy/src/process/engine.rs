//! Runs the engine so that each request to stop reaches it exactly once.
//!
//! An engine stops gracefully on the first signal, and at once on the second. Ctrl-C goes to the whole
//! process group, so passing it on would make it count twice. A CI runner or a container may signal
//! setwise alone, so not passing it on would lose it. Nothing in a signal tells which happened, but a
//! bystander in the same group does.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rustix::process::Signal;
use tokio::process::{Child, Command};
use tokio::signal::unix::{self, SignalKind};
use tokio::task::JoinHandle;

use super::{Janitor, Process, Role, Surroundings, Watched, system};
use crate::RunError;

/// Signals this close together are one request: `timeout` signals its child and then the whole group.
const SAME_REQUEST: Duration = Duration::from_millis(100);

/// The requests to stop. Other signals keep their effect, and the janitor cleans up after them.
pub(crate) struct Signals {
    interrupt: unix::Signal,
    terminate: unix::Signal,
    have_come: bool,
}

impl Signals {
    pub(crate) fn listen() -> Result<Self, RunError> {
        let listen = |kind| unix::signal(kind).map_err(|cause| RunError::system("listen for signals", cause));
        Ok(Self {
            interrupt: listen(SignalKind::interrupt())?,
            terminate: listen(SignalKind::terminate())?,
            have_come: false,
        })
    }

    /// Waits for a request, and gives the status of a process that it has ended.
    pub(crate) async fn ended(&mut self) -> ExitStatus {
        ExitStatus::from_raw(self.next().await.as_raw())
    }

    /// Whether anybody has asked the run to stop.
    pub(crate) fn have_come(&self) -> bool {
        self.have_come
    }

    /// Whether a request has come that nobody has waited for.
    pub(crate) async fn is_pending(&mut self) -> bool {
        tokio::time::timeout(Duration::ZERO, self.next()).await.is_ok()
    }

    async fn next(&mut self) -> Signal {
        let signal = tokio::select! {
            _ = self.interrupt.recv() => Signal::INT,
            _ = self.terminate.recv() => Signal::TERM,
        };
        self.have_come = true;
        signal
    }

    async fn skip_repeats(&mut self) {
        let skip = async {
            loop {
                self.next().await;
            }
        };
        _ = tokio::time::timeout(SAME_REQUEST, skip).await;
    }
}

/// The user's command: the engine, or a wrapper that starts it.
pub(crate) struct Job {
    name: String,
    command: Watched,
    janitor: Arc<Janitor>,
    /// The id of the engine's own process, once it has come to the gate.
    engine: Arc<OnceLock<u32>>,
    relay: Option<JoinHandle<io::Result<()>>>,
}

/// Tells a job which process its engine is.
pub(crate) struct Follower {
    command: u32,
    janitor: Arc<Janitor>,
    engine: Arc<OnceLock<u32>>,
}

impl Job {
    /// Starts the command on this process's streams and in its group.
    pub(crate) fn start(
        mut command: Command,
        surroundings: &Surroundings,
        janitor: &Arc<Janitor>,
    ) -> Result<Self, RunError> {
        let name = command.as_std().get_program().display().to_string();
        let command = surroundings
            .spawn(&mut command, janitor, Role::Engine)
            .map_err(|cause| RunError::system(format_args!("start {name}"), cause))?;
        Ok(Self { name, command, janitor: Arc::clone(janitor), engine: Arc::default(), relay: None })
    }

    /// The job then lasts until this task has passed on all its output.
    pub(crate) fn with_relay(self, relay: JoinHandle<io::Result<()>>) -> Self {
        Self { relay: Some(relay), ..self }
    }

    pub(crate) fn id(&self) -> u32 {
        self.command.id()
    }

    pub(crate) fn follower(&self) -> Follower {
        Follower {
            command: self.command.id(),
            janitor: Arc::clone(&self.janitor),
            engine: Arc::clone(&self.engine),
        }
    }

    /// Waits for the command and for its engine, which can outlive a wrapper. The status is the command's.
    pub(crate) async fn wait(mut self, signals: &mut Signals) -> Result<ExitStatus, RunError> {
        let mut bystander = Bystander::start();
        loop {
            let signal = tokio::select! {
                status = self.ended() => {
                    signals.have_come |= bystander.was_signalled().await;
                    return status.map_err(|cause| RunError::system(format_args!("wait for {}", self.name), cause));
                }
                signal = signals.next() => signal,
            };
            signals.skip_repeats().await;
            let reached_the_group =
                std::mem::replace(&mut bystander, Bystander::start()).was_signalled().await;
            let engine = self.engine.get().copied().filter(|&id| system::is_running(id));
            if !reached_the_group && let Some(id) = engine.or(self.command.child.id()) {
                system::signal(id, signal);
            }
        }
    }

    async fn ended(&mut self) -> io::Result<ExitStatus> {
        let status = self.command.wait().await?;
        if let Some(&engine) = self.engine.get() {
            system::ended(engine).await;
            self.janitor.forget(engine);
        }
        // If nobody reads the output, the engine has learned that from its pipe, as it does without setwise.
        if let Some(relay) = &mut self.relay {
            _ = relay.await;
        }
        Ok(status)
    }
}

impl Follower {
    /// From now on the job lasts as long as this process, and requests to stop go to it.
    pub(crate) fn follow(&self, engine: u32) -> Result<(), RunError> {
        if self.engine.set(engine).is_err() {
            return Ok(());
        }
        self.janitor
            .hand_over(self.command, engine)
            .map_err(|cause| RunError::system("watch the engine", cause))
    }

    /// Whether this engine can be ended and started again with nobody the wiser. That is so if every wrapper has
    /// given its own process to it, and none has redirected a stream.
    pub(crate) fn can_take_over(&self, engine: &Process) -> bool {
        engine.id == self.command && system::has_our_streams(engine.id)
    }
}

/// A process that does nothing until its input closes, and dies of any signal to the group.
struct Bystander(io::Result<Child>);

impl Bystander {
    fn start() -> Self {
        Self(Command::new("cat").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn())
    }

    /// Ends the bystander. If it could not be started, the answer is no, so that no signal is lost.
    async fn was_signalled(self) -> bool {
        let Self(Ok(mut child)) = self else { return false };
        child.wait().await.is_ok_and(|status| status.signal().is_some())
    }
}
