//! Runs `plan` with hollow blocks where nobody sees it, and shows the run only if it has gone well.
//!
//! A block can be missed, as when drift brings one. The engine then fails, and is run again. So it has no input to ask
//! for, and its output is held back: the user gets one clean run, be it this one or an ordinary one after it.

use std::fs::File;
use std::io::{self, Seek};
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;

use tokio::process::Command;

use super::super::HAS_CHANGES;
use super::super::greeting::copy_without_greeting;
use super::super::launch::Launch;
use super::super::session::{Peer, Session};
use super::super::stack::Invocation;
use super::Hollowing;
use crate::RunError;
use crate::process::{Job, Signals};

/// A miss teaches all the blocks of one value, so a few tries serve many resources.
const MAX_TRIES: usize = 3;

/// `None` if the engine is to be run in the ordinary way. `launch` starts the engine itself, and no wrapper.
pub(in crate::terraform) async fn rehearse(
    launch: &Launch,
    engine: &Invocation,
    peer: &Peer,
    mut hollowing: Arc<Hollowing>,
    session: &Arc<Session>,
    signals: &mut Signals,
) -> Result<Option<ExitStatus>, RunError> {
    let failed = |cause| RunError::system("hold back the engine's output", cause);
    let janitor = &session.processes.janitor;
    for _ in 0..MAX_TRIES {
        let (out, err) = (
            tempfile::tempfile_in(janitor.folder()).map_err(failed)?,
            tempfile::tempfile_in(janitor.folder()).map_err(failed)?,
        );
        let mut command = Command::new(&launch.program);
        command.args(launch.line.edited(None, Some("-input=false".into())));
        command
            .stdin(Stdio::null())
            .stdout(out.try_clone().map_err(failed)?)
            .stderr(err.try_clone().map_err(failed)?);
        let surroundings = peer.attachments.added_to(session.with_guard(launch.surroundings.clone()));
        let job = Job::start(command, &surroundings, janitor)?;
        session.admit(job.id(), engine, session.with_hollowing(engine, peer, Arc::clone(&hollowing)));
        let status = job.wait(signals).await?;

        let has_planned = (status.success() || status.code() == Some(HAS_CHANGES)) && !hollowing.has_missed();
        if has_planned || signals.have_come() {
            log::debug!("event=shortcut name=hollow types={:?} taken=true", hollowing.type_names());
            return show(out, err).map(|()| Some(status)).map_err(failed);
        }
        session.forget_last_engine();
        let Some(wider) = hollowing.widened() else { break };
        hollowing = Arc::new(wider);
    }
    log::debug!("event=shortcut name=hollow taken=false reason=\"the plan has failed with hollow blocks\"");
    Ok(None)
}

fn show(mut out: File, mut err: File) -> io::Result<()> {
    out.rewind()?;
    err.rewind()?;
    let shown = copy_without_greeting(out, io::stdout());
    io::copy(&mut err, &mut io::stderr())?;
    // A reader that has seen enough, as `head` has, does not undo the plan.
    shown.or_else(|cause| if cause.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(cause) })
}
