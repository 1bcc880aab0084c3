//! The files of a directory that may be plans. Content decides; a name can only ask more of a file.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

/// These hold other people's files, whose names and damage say nothing about a plan.
const FOREIGN_FOLDERS: [&str; 4] = [".git", ".terraform", ".venv", "node_modules"];
/// A file with one of these may be a plan that is damaged past recognition.
const PLAN_EXTENSIONS: [&str; 9] =
    ["tfplan", "plan", "json", "jsonl", "ndjson", "out", "bin", "binary", "gz"];
/// A file with one of these is about a plan, if it has that word in its name.
#[rustfmt::skip]
const OTHER_EXTENSIONS: [&str; 21] = [
    "tf", "tofu", "tfvars", "hcl", "md", "toml", "txt", "log", "html", "yml", "yaml", "sh", "ps1", "py", "go", "js", "ts",
    "rego", "png", "svg", "sha256",
];
const PLAN_WORDS: [&str; 3] = ["plan", "tfplan", "preview"];

pub(crate) struct Found {
    pub(crate) path: PathBuf,
    /// If so, it is an error for the file to hold anything else.
    pub(crate) is_named_as_plan: bool,
}

/// In the order of their paths. A directory without any is an error, so that a gate does not pass on nothing.
pub(crate) fn plans_in(folder: &Path) -> Result<Vec<Found>> {
    let is_foreign = |path: &Path| {
        let mut steps = path.strip_prefix(folder).unwrap_or(path).iter();
        steps.any(|step| FOREIGN_FOLDERS.iter().any(|name| step == *name))
    };
    let mut found = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name() {
        let entry = match entry {
            // A link that leads nowhere or in a circle hides no file.
            Err(error) if error.path().is_some_and(|path| is_foreign(path) && is_idle_link(path, &error)) => {
                continue;
            }
            entry => entry?,
        };
        if !entry.file_type().is_file() {
            continue;
        }
        let path = entry.into_path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        let has_plan_word = name.split(['.', '-', '_']).any(|word| PLAN_WORDS.contains(&word));
        let is_own = !is_foreign(&path);
        let is_named_as_plan = is_own && has_plan_word && !OTHER_EXTENSIONS.contains(&extension);
        if is_named_as_plan || is_own && PLAN_EXTENSIONS.contains(&extension) || has_trace_of_plan(&path)? {
            found.push(Found { path, is_named_as_plan });
        }
    }
    ensure!(!found.is_empty(), "{}: the directory has no plan", folder.display());
    Ok(found)
}

fn is_idle_link(path: &Path, error: &walkdir::Error) -> bool {
    error.loop_ancestor().is_some() || path.try_exists().is_ok_and(|exists| !exists)
}

fn has_trace_of_plan(path: &Path) -> Result<bool> {
    File::open(path).and_then(setwise_api::may_hold_plan).with_context(|| path.display().to_string())
}
