//! Standard output, standard error, and files that are written whole or not at all.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};
use setwise_report::printable;

use crate::progress;

/// A closed pipe is no error, so that `| head` cannot change the verdict. Any other failed write is.
pub(crate) fn print(bytes: &[u8]) -> Result<()> {
    progress::stop();
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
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
        Some(path) => replace(path, bytes).with_context(|| format!("cannot write {}", path.display())),
        None => print(bytes),
    }
}

/// Renames a finished copy over the file. It keeps the file's permissions, and a symbolic link to it.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return fs::write(path, bytes);
    }
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    // A new file is for its owner alone, since it may hold secrets.
    let mut copy = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
    copy.write_all(bytes)?;
    if let Some(metadata) = existing {
        copy.as_file().set_permissions(metadata.permissions())?;
    }
    copy.as_file().sync_all()?;
    copy.persist(&target).map(drop).map_err(|failure| failure.error)
}
