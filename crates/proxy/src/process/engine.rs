//! Runs the engine so that each request to stop reaches it exactly once.
//!
//! An engine stops gracefully on the first signal, and at once on the second. Ctrl-C goes to the whole
//! process group, so passing it on would make it count twice. A CI runner or a container may signal
//! setwise alone, so not passing it on would lose it. Nothing in a signal tells which happened, but a
//! bystander in the same group does.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use tokio::process::{Child, Command};
use tokio::signal::unix::{self, SignalKind};

use super::{Janitor, Role};
use crate::RunError;

/// Signals this close together are one request: `timeout` signals its child and then the whole group.
const SAME_REQUEST: Duration = Duration::from_millis(100);

/// The requests to stop. Other signals keep their effect, and the janitor cleans up after them.
pub(crate) struct Signals {
    interrupt: unix::Signal,
    terminate: unix::Signal,
}

impl Signals {
    pub(crate) fn listen() -> Result<Self, RunError> {
        let listen = |kind| unix::signal(kind).map_err(|cause| RunError::system("listen for signals", cause));
        Ok(Self { interrupt: listen(SignalKind::interrupt())?, terminate: listen(SignalKind::terminate())? })
    }

    /// Waits for a request, and gives the status of a process that it has ended.
    pub(crate) async fn ended(&mut self) -> ExitStatus {
        ExitStatus::from_raw(self.next().await.as_raw())
    }

    async fn next(&mut self) -> Signal {
        tokio::select! {
            _ = self.interrupt.recv() => Signal::INT,
            _ = self.terminate.recv() => Signal::TERM,
        }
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

/// Starts the engine on this process's streams and in its group, and waits for it.
pub(crate) async fn run_engine(
    mut command: Command,
    janitor: &Arc<Janitor>,
    signals: &mut Signals,
) -> Result<ExitStatus, RunError> {
    let name = command.as_std().get_program().display().to_string();
    let mut engine = janitor
        .spawn(&mut command, Role::Engine)
        .map_err(|cause| RunError::system(format_args!("start {name}"), cause))?;
    let mut bystander = Bystander::start();
    loop {
        let signal = tokio::select! {
            status = engine.wait() => {
                bystander.was_signalled().await;
                return status.map_err(|cause| RunError::system(format_args!("wait for {name}"), cause));
            }
            signal = signals.next() => signal,
        };
        signals.skip_repeats().await;
        let reached_the_group = std::mem::replace(&mut bystander, Bystander::start()).was_signalled().await;
        if !reached_the_group && let Some(id) = engine.child.id().and_then(|id| Pid::from_raw(id as i32)) {
            _ = kill_process(id, signal);
        }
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
