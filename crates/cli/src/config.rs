//! Finds and reads the `setwise.toml` files of a folder.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use setwise_api::Settings;

use crate::input;

const NAME: &str = "setwise.toml";

/// The files that were named, or else each one from `folder` upward, nearest first.
pub(crate) fn files(named: &[PathBuf], no_search: bool, folder: &Path) -> Result<Vec<PathBuf>> {
    if !named.is_empty() || no_search {
        return Ok(named.to_vec());
    }
    let here = std::env::current_dir().context("cannot find the working directory")?;
    let start = folder.canonicalize().with_context(|| format!("cannot open {}", folder.display()))?;
    let mut files = Vec::new();
    for folder in start.ancestors() {
        // A link that leads nowhere is an error, and not a folder without rules.
        if folder.join(NAME).symlink_metadata().is_err() {
            continue;
        }
        let file = pathdiff::diff_paths(folder.join(NAME), &here).unwrap_or_else(|| folder.join(NAME));
        let text = input::source(&file)?.text()?;
        let is_root = setwise_ignore::is_root_config(&text).with_context(|| input::name(&file))?;
        files.push(file);
        if is_root {
            break;
        }
    }
    Ok(files)
}

pub(crate) fn add(settings: &mut Settings, files: &[PathBuf]) -> Result<()> {
    for path in files {
        let folder = path.parent().unwrap_or(Path::new(""));
        settings.config(input::source(path)?, |file| input::read_file(&folder.join(file)))?;
    }
    Ok(())
}

/// Whether the first of the files that has a `review` turns it on.
pub(crate) fn asks_for_review(files: &[PathBuf]) -> Result<bool> {
    for file in files {
        let text = input::source(file)?.text()?;
        if let Some(review) = setwise_ignore::review_in_config(&text).with_context(|| input::name(file))? {
            return Ok(review);
        }
    }
    Ok(false)
}

/// Adds the files that were named, or else those that a search finds. A gate trusts only the former.
pub(crate) fn add_named_or_found(
    settings: &mut Settings,
    named: &[PathBuf],
    no_search: bool,
    folder: &Path,
) -> Result<()> {
    if !named.is_empty() {
        return add(settings, named);
    }
    for path in files(&[], no_search, folder)? {
        let folder = path.parent().unwrap_or(Path::new(""));
        settings.found_config(input::source(&path)?, |file| input::read_file(&folder.join(file)))?;
    }
    Ok(())
}
