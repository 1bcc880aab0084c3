//! Holds an engine before its first step, so that setwise can see where and how it really runs.
//!
//! The gate is a named pipe, which an argument tells the engine to read. Arguments get through wrappers that change
//! the folder or clear the environment. The engine waits at the pipe, and the process that has it open is the engine.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io};

use rustix::io::Errno;
use rustix::process::Signal;
use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe;
use tokio::time::sleep;

use super::{Process, system};
use crate::RunError;

/// Nothing announces that a pipe has a reader, so setwise looks this often.
const PAUSE: Duration = Duration::from_millis(2);
/// A reader gets its descriptor a moment after the writer. On a busy machine that can be a long moment.
const SEARCH_TIME: Duration = Duration::from_secs(10);

/// The pipe holds the start of a comment, and gets its end only when the engine is admitted. So an engine fails if
/// the pipe closes for any other reason, as when setwise is killed.
const SHUT: &[u8] = b"/* setwise has not let this engine through";
const OPEN: &[u8] = b" yet */\n";

pub(crate) struct Gate {
    path: PathBuf,
}

/// An engine that waits at the gate. Dropping this kills it, since nothing else would keep it from going on.
pub(crate) struct Waiting {
    id: u32,
    gate: PathBuf,
    is_admitted: bool,
    /// The engine reads on once this closes.
    pipe: pipe::Sender,
}

impl Gate {
    pub(crate) fn build(folder: &Path, name: &str) -> Result<Self, RunError> {
        let build = || {
            let path = folder.canonicalize()?.join(name);
            make_pipe(&path).map(|()| Self { path })
        };
        build().map_err(|cause| RunError::system("make a pipe for the engine", cause))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Waits until a process opens the gate.
    pub(crate) async fn arrival(&self) -> Result<Waiting, RunError> {
        let failed = |cause| RunError::system("find the engine's process", cause);
        let mut pipe = open_once_read(&self.path).await.map_err(failed)?;
        pipe.write_all(SHUT).await.map_err(failed)?;
        let deadline = Instant::now() + SEARCH_TIME;
        while Instant::now() < deadline {
            if let Some(id) = system::holder_of(&self.path).map_err(failed)? {
                return Ok(Waiting { id, gate: self.path.clone(), is_admitted: false, pipe });
            }
            sleep(PAUSE).await;
        }
        Err(RunError::unsupported(
            "a wrapper runs the engine where setwise cannot see it, as in a container. Put `setwise run --` inside the wrapper, right before the engine",
        ))
    }

    /// Turns away every engine that comes, as from a wrapper that tries again. It never ends.
    pub(crate) async fn stay_shut(&self) {
        loop {
            _ = self.arrival().await;
            sleep(PAUSE).await;
        }
    }
}

impl Drop for Gate {
    /// An engine whose wrapper has died could otherwise wait here for ever.
    fn drop(&mut self) {
        if let Ok(mut pipe) = pipe::OpenOptions::new()
            .open_sender(&self.path)
            .and_then(pipe::Sender::into_blocking_fd)
            .map(File::from)
        {
            _ = pipe.write_all(SHUT);
        }
        _ = fs::remove_file(&self.path);
    }
}

impl Waiting {
    pub(crate) fn process(&self) -> Result<Process, RunError> {
        system::inspect(self.id)
    }

    /// Lets the engine go on. It finds an empty file, also if it reads the gate again.
    pub(crate) async fn admit(mut self) -> Result<(), RunError> {
        let empty = self.gate.with_extension("open");
        let failed = |cause| RunError::system("let the engine go on", cause);
        fs::write(&empty, "").and_then(|()| fs::rename(&empty, &self.gate)).map_err(failed)?;
        self.pipe.write_all(OPEN).await.map_err(failed)?;
        self.is_admitted = true;
        Ok(())
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        // It has taken no lock and changed nothing yet.
        if !self.is_admitted {
            system::signal(self.id, Signal::KILL);
        }
    }
}

pub(crate) fn make_pipe(path: &Path) -> io::Result<()> {
    Ok(nix::unistd::mkfifo(path, nix::sys::stat::Mode::S_IRWXU)?)
}

/// Opens a named pipe for writing, as soon as it has a reader.
pub(crate) async fn open_once_read(path: &Path) -> io::Result<pipe::Sender> {
    loop {
        match pipe::OpenOptions::new().open_sender(path) {
            Err(cause) if Errno::from_io_error(&cause) == Some(Errno::NXIO) => sleep(PAUSE).await,
            outcome => return outcome,
        }
    }
}
