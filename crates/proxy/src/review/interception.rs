//! Stands between the screen and all that this process and its children write to one of its streams.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::thread::{self, JoinHandle};

use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::stdio::{dup2_stderr, dup2_stdout};
use rustix::termios::{OptionalActions, tcgetattr, tcgetwinsize, tcsetattr, tcsetwinsize};

/// Ends the output. A process that a wrapper has left running may hold the stream open.
pub(super) const END: &[u8] = b"\0the engine has ended\0\n";

#[derive(Clone, Copy)]
pub(super) enum Stream {
    Output,
    Errors,
}

impl Stream {
    fn duplicate(self) -> io::Result<File> {
        io::stdout().flush()?;
        let copy = match self {
            Self::Output => io::stdout().as_fd().try_clone_to_owned(),
            Self::Errors => io::stderr().as_fd().try_clone_to_owned(),
        };
        copy.map(File::from)
    }

    fn lead_to(self, target: impl AsFd) -> io::Result<()> {
        match self {
            Self::Output => Ok(dup2_stdout(target)?),
            Self::Errors => Ok(dup2_stderr(target)?),
        }
    }
}

/// While this lasts, a thread reads the stream and decides what the screen gets.
pub(super) struct Interception<T> {
    stream: Stream,
    screen: File,
    reading: JoinHandle<io::Result<T>>,
}

impl<T: Send + 'static> Interception<T> {
    /// `read` gets the stream and the screen, and returns when it meets [`END`].
    pub(super) fn start(stream: Stream, read: fn(File, File) -> io::Result<T>) -> io::Result<Self> {
        let screen = stream.duplicate()?;
        let (reader, writer) = if screen.is_terminal() {
            terminal_like(&screen)?
        } else {
            io::pipe().map(|(reader, writer)| (reader.into(), writer.into()))?
        };
        let copy = screen.try_clone()?;
        let reading = thread::Builder::new().spawn(move || read(reader.into(), copy))?;
        stream.lead_to(writer)?;
        Ok(Self { stream, screen, reading })
    }

    pub(super) fn finish(self) -> io::Result<T> {
        // If the thread has failed, its own error says why.
        _ = self.stream.duplicate().and_then(|mut stream| stream.write_all(END));
        self.stream.lead_to(&self.screen)?;
        self.reading.join().unwrap_or_else(|_| Err(io::Error::other("setwise has a bug")))
    }
}

/// The two ends of a terminal of the screen's size, so that an engine draws and asks as it does on the screen itself.
fn terminal_like(screen: &File) -> io::Result<(OwnedFd, OwnedFd)> {
    let reader = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    fcntl_setfd(&reader, FdFlags::CLOEXEC)?;
    grantpt(&reader)?;
    unlockpt(&reader)?;
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let writer = rustix::fs::open(ptsname(&reader, Vec::new())?, flags, Mode::empty())?;
    // The screen converts line breaks itself.
    let mut modes = tcgetattr(&writer)?;
    modes.make_raw();
    tcsetattr(&writer, OptionalActions::Now, &modes)?;
    tcsetwinsize(&writer, tcgetwinsize(screen)?)?;
    Ok((reader, writer))
}

/// The next bytes of a stream. At its end there are none.
pub(super) fn next<'b>(stream: &mut impl Read, buffer: &'b mut [u8]) -> io::Result<&'b [u8]> {
    loop {
        match stream.read(buffer) {
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            length => return Ok(&buffer[..length?]),
        }
    }
}
