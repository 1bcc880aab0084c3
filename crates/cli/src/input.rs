//! Files and standard input.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, ensure};
use setwise_api::{Format, MAX_BYTES, Source};

use crate::progress;

const STDIN: &str = "-";

pub(crate) fn name(path: &Path) -> String {
    if path == Path::new(STDIN) { "standard input".to_owned() } else { path.display().to_string() }
}

pub(crate) fn or_standard_input(files: &[PathBuf]) -> Vec<&Path> {
    if files.is_empty() { vec![Path::new(STDIN)] } else { files.iter().map(PathBuf::as_path).collect() }
}

pub(crate) fn source(path: &Path) -> Result<Source<'static>> {
    Ok(Source::new(name(path), bytes(path)?))
}

/// `formats` has none, one for all paths, or one for each.
pub(crate) fn sources(paths: &[&Path], formats: &[Format]) -> Result<Vec<Source<'static>>> {
    ensure!(
        formats.len() <= 1 || formats.len() == paths.len(),
        "--input-format names {} formats; name one for all inputs, or one for each",
        formats.len()
    );
    let mut formats = formats.iter().cycle();
    let mut sources = Vec::new();
    for path in paths {
        sources.push(match formats.next() {
            Some(&format) => source(path)?.format(format),
            None => source(path)?,
        });
    }
    Ok(sources)
}

pub(crate) fn two_sources(
    old: &Path,
    new: &Path,
    formats: &[Format],
) -> Result<(Source<'static>, Source<'static>)> {
    let [old, new] = sources(&[old, new], formats)?.try_into().expect("each path gives a source");
    Ok((old, new))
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
    read(path).with_context(|| name(path))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    if path == Path::new(STDIN) {
        return limited(io::stdin().lock(), 0);
    }
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    limited(file, size)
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
