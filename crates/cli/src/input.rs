//! Files and standard input.

use std::fs::{File, Metadata};
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, ensure};
use setwise_api::{Format, MAX_BYTES, Source};

use crate::{directory, progress};

const STDIN: &str = "-";
/// From this many bytes on, it pays to parse a file as it is read.
const LARGE_FILE: u64 = 256 << 10;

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
    with_formats(paths, formats)?.into_iter().map(|(path, format)| source_as(path, format)).collect()
}

/// Like [`sources`], where a directory stands for the plans in it.
pub(crate) fn plan_sources(paths: &[&Path], formats: &[Format]) -> Result<Vec<Source<'static>>> {
    let mut sources = Vec::new();
    for (path, format) in with_formats(paths, formats)? {
        if path == Path::new(STDIN) || !path.is_dir() {
            sources.push(source_as(path, format)?);
            continue;
        }
        for found in directory::plans_in(path)? {
            let source = source_as(&found.path, format)?;
            sources.push(if found.is_named_as_plan { source } else { source.may_be_no_plan() });
        }
    }
    Ok(sources)
}

fn with_formats<'p>(paths: &[&'p Path], formats: &[Format]) -> Result<Vec<(&'p Path, Option<Format>)>> {
    ensure!(
        formats.len() <= 1 || formats.len() == paths.len(),
        "--input-format names {} formats; name one for all inputs, or one for each",
        formats.len()
    );
    let mut formats = formats.iter().copied().cycle();
    Ok(paths.iter().map(|&path| (path, formats.next())).collect())
}

fn source_as(path: &Path, format: Option<Format>) -> Result<Source<'static>> {
    Ok(match format {
        Some(format) => source(path)?.format(format),
        None => source(path)?,
    })
}

pub(crate) fn two_sources(
    old: &Path,
    new: &Path,
    formats: &[Format],
) -> Result<(Source<'static>, Source<'static>)> {
    let mut sources = Vec::new();
    for (path, format) in with_formats(&[old, new], formats)? {
        sources.push(if format.is_none() && is_large_file(path) {
            Source::file(name(path), path)
        } else {
            source_as(path, format)?
        });
    }
    let [old, new] = sources.try_into().expect("each path gives a source");
    Ok((old, new))
}

fn is_large_file(path: &Path) -> bool {
    let is_large = |file: Metadata| file.is_file() && (LARGE_FILE..=MAX_BYTES as u64).contains(&file.len());
    path != Path::new(STDIN) && path.metadata().is_ok_and(is_large)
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
    let bytes = if path == Path::new(STDIN) { limited(io::stdin().lock(), 0) } else { read_file(path) };
    bytes.with_context(|| name(path))
}

pub(crate) fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    limited(file, size)
}

/// `size` is 0 for a pipe.
fn limited(source: impl Read, size: u64) -> io::Result<Vec<u8>> {
    let (mut bytes, limit) = (Vec::new(), MAX_BYTES as u64);
    if size <= limit {
        bytes.reserve_exact(size as usize + 1);
        source.take(limit + 1).read_to_end(&mut bytes)?;
    }
    if size.max(bytes.len() as u64) > limit {
        return Err(io::Error::other(format!(
            "the size of the input is past the limit of {} MiB",
            limit >> 20
        )));
    }
    Ok(bytes)
}
