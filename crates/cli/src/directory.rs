//! The files of a directory that may be plans.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use walkdir::WalkDir;

use crate::output;

/// These hold other people's files, and no plan.
const SKIPPED_FOLDERS: [&str; 4] = [".git", ".terraform", ".venv", "node_modules"];
const EXTENSIONS: [&str; 9] = ["tfplan", "plan", "json", "jsonl", "ndjson", "out", "bin", "binary", "gz"];
/// A file with one of these is no plan, so nobody needs to hear that it was not read.
const SOURCE_EXTENSIONS: [&str; 6] = ["tf", "tofu", "tfvars", "hcl", "md", "toml"];
const PLAN_WORDS: [&str; 3] = ["plan", "tfplan", "preview"];

pub(crate) struct Found {
    pub(crate) path: PathBuf,
    /// If so, it is an error for the file to hold anything else.
    pub(crate) is_named_as_plan: bool,
}

/// In the order of their paths. A directory without any is an error, so that a gate does not pass on nothing.
pub(crate) fn plans_in(folder: &Path) -> Result<Vec<Found>> {
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let (mut found, mut unread) = (Vec::new(), Vec::new());
    for entry in walk.filter_entry(|entry| !SKIPPED_FOLDERS.iter().any(|name| entry.file_name() == *name)) {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let is_named_as_plan = name.split(['.', '-', '_']).any(|word| PLAN_WORDS.contains(&word));
        let may_be_plan = match name.rsplit_once('.') {
            Some((_, extension)) => EXTENSIONS.contains(&extension),
            None => is_named_as_plan,
        };
        let is_source =
            name.rsplit_once('.').is_some_and(|(_, extension)| SOURCE_EXTENSIONS.contains(&extension));
        if entry.file_type().is_dir() || is_source {
            continue;
        }
        if may_be_plan && entry.file_type().is_file() {
            found.push(Found { path: entry.into_path(), is_named_as_plan });
        } else {
            unread.push(entry.path().display().to_string());
        }
    }
    if !unread.is_empty() {
        let names = unread.join(", ");
        output::diagnose("warning", &format!("not read, since they are not named like plans: {names}"));
    }
    ensure!(
        !found.is_empty(),
        "{}: the directory has no plan; files that end in .{} are read",
        folder.display(),
        EXTENSIONS.join(", .")
    );
    Ok(found)
}
