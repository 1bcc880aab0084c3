//! The files of a directory that `diff` compares with another.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use setwise_api::Tree;
use walkdir::WalkDir;

use crate::input;

/// A file that is compared with a directory is a tree of one.
pub(crate) fn read(root: &Path) -> Result<Tree<'static>> {
    let mut tree = Tree::new(input::name(root));
    if !root.is_dir() {
        tree.add(root.file_name().unwrap_or_default().to_string_lossy(), input::source(root)?);
        return Ok(tree);
    }
    let entries = WalkDir::new(root).follow_links(true).into_iter();
    for entry in entries.filter_entry(|entry| entry.file_name() != ".git") {
        let entry = entry?;
        if entry.file_type().is_file() {
            // Unlike `display`, this keeps apart two names that are not UTF-8.
            let steps: Vec<_> = entry.path().strip_prefix(root)?.iter().map(name_of).collect();
            tree.add(steps.join("/"), input::source(entry.path())?);
        }
    }
    Ok(tree)
}

fn name_of(step: &std::ffi::OsStr) -> String {
    step.to_str().map_or_else(|| step.as_encoded_bytes().escape_ascii().to_string(), str::to_owned)
}

/// kubectl puts its two directories before the words of `KUBECTL_EXTERNAL_DIFF`. This moves `diff` to the front.
pub(crate) fn in_usual_order(
    mut arguments: Vec<OsString>,
    is_command: impl Fn(&OsString) -> bool,
) -> Vec<OsString> {
    if let [_, live, merged, command, ..] = &arguments[..]
        && command == "diff"
        && !is_command(live)
        && Path::new(live).is_dir()
        && Path::new(merged).is_dir()
    {
        arguments[1..4].rotate_right(1);
    }
    arguments
}
