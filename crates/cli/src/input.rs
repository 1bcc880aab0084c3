//! Files and standard input.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, ensure};
use setwise_formats::{Input, MAX_BYTES, Reader};

use crate::progress;

pub(crate) const STDIN: &str = "-";

pub(crate) fn name(path: &Path) -> String {
    if path == Path::new(STDIN) { "standard input".to_owned() } else { path.display().to_string() }
}

pub(crate) fn read(path: &Path, reader: Reader<'_>) -> Result<Input> {
    reader.read(&bytes(path)?).with_context(|| name(path))
}

pub(crate) fn bytes(path: &Path) -> Result<Vec<u8>> {
    static STDIN_IS_USED: AtomicBool = AtomicBool::new(false);
    if path == Path::new(STDIN) {
        ensure!(
            !STDIN_IS_USED.swap(true, Ordering::Relaxed),
            "standard input can be read only once; name a file for the other"
        );
        ensure!(
            !io::stdin().is_terminal(),
            "no input: name a file, or pipe one in, as in `terraform show -json PLAN | setwise plan`"
        );
    }
    progress::say(format!("reading {}", name(path)));
    let read = || match path == Path::new(STDIN) {
        true => limited(io::stdin().lock(), 0),
        false => {
            let file = File::open(path)?;
            let size = file.metadata()?.len();
            limited(file, size)
        }
    };
    read().with_context(|| name(path))
}

/// `size` is 0 for a pipe.
fn limited(source: impl Read, size: u64) -> Result<Vec<u8>> {
    let (mut bytes, limit) = (Vec::new(), MAX_BYTES as u64);
    if size <= limit {
        bytes.reserve_exact(size as usize + 1);
        source.take(limit + 1).read_to_end(&mut bytes)?;
    }
    ensure!(
        size.max(bytes.len() as u64) <= limit,
        "the size of the input is past the limit of {} MiB",
        limit >> 20
    );
    Ok(bytes)
}
