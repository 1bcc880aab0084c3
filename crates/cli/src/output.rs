//! Standard output and standard error.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};
use setwise_report::printable;

use crate::{file, progress};

pub(crate) fn print(bytes: &[u8]) -> Result<()> {
    print_with(|stdout| stdout.write_all(bytes))
}

/// A closed pipe is no error, so that `| head` cannot change the verdict. Any other failed write is.
pub(crate) fn print_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    progress::stop();
    let mut stdout = io::stdout().lock();
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(error).context("cannot write to standard output")
        }
        _ => Ok(()),
    }
}

pub(crate) fn wants_color(choice: clap::ColorChoice) -> bool {
    match choice {
        clap::ColorChoice::Auto => {
            anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
        }
        choice => choice == clap::ColorChoice::Always,
    }
}

/// Every line gets a prefix, so that no part of a file's name or of an address can start one.
pub(crate) fn diagnose(level: &str, message: &str) {
    progress::stop();
    for (number, line) in message.lines().enumerate() {
        let prefix = if number == 0 { format!("{level}:") } else { "  |".to_owned() };
        _ = writeln!(io::stderr(), "{prefix} {}", printable(line));
    }
}

/// Lines that the user is to copy get no prefix. They must hold no text of an input.
pub(crate) fn to_paste(text: &str) {
    let lines: Vec<_> = text.lines().map(printable).collect();
    _ = writeln!(io::stderr(), "\n{}", lines.join("\n"));
}

/// Prints help, the version or a usage error, and gives the exit status.
pub(crate) fn usage(usage: &clap::Error) -> Result<u8> {
    match usage.print() {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot write the help"),
        _ => Ok(if usage.use_stderr() { crate::ERROR } else { crate::PASSED }),
    }
}

/// Writes to the file, or to standard output if there is none.
pub(crate) fn deliver(path: Option<&Path>, bytes: &[u8]) -> Result<()> {
    match path.filter(|path| *path != Path::new("-")) {
        Some(path) => file::replace(path, bytes).with_context(|| format!("cannot write {}", path.display())),
        None => print(bytes),
    }
}
