//! Tells whether the providers that a run needs are installed.
//!
//! The engine is not allowed to download one, since it would start it with no shim.

use std::collections::BTreeSet;

use super::shims::{Shims, entries};
use super::wire::{PROVIDER_KIND, Requirement};
use crate::RunError;

/// The provider of stack references, which is a part of the engine.
const BUILT_IN: &str = "pulumi";

pub(super) struct Installed {
    shims: Shims,
    /// The names of the providers for which the project gives a folder.
    local: BTreeSet<String>,
}

impl Installed {
    pub(super) fn new(shims: Shims, local: BTreeSet<String>) -> Self {
        Self { shims, local }
    }

    /// The error has a line for each provider that is missing.
    pub(super) fn check(&self, plugins: &[Requirement]) -> Result<(), RunError> {
        let folders = entries(&self.shims.plugins())
            .map_err(|cause| RunError::system("list Pulumi's plugins", cause))?;
        let folders: Vec<_> =
            folders.iter().map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
        let mut commands = BTreeSet::new();
        for plugin in plugins.iter().filter(|plugin| plugin.kind == PROVIDER_KIND) {
            let is_on_path = self.shims.programs().join(format!("pulumi-resource-{}", plugin.name)).exists();
            let needs_no_folder = plugin.name == BUILT_IN || is_on_path || self.local.contains(&plugin.name);
            if !needs_no_folder && !is_among(plugin, &folders) {
                commands.insert(install_command(plugin));
            }
        }
        if commands.is_empty() {
            return Ok(());
        }
        let commands: Vec<_> = commands.into_iter().collect();
        Err(RunError::provider(format!(
            "a plugin is not installed, and setwise cannot get in front of one that Pulumi downloads during a run. Install it first:\n  {}",
            commands.join("\n  ")
        )))
    }
}

/// Whether one of the entries of the engine's `plugins` folder is the whole plugin, in the very version.
pub(super) fn is_among(plugin: &Requirement, folders: &[String]) -> bool {
    let fits = |folder: &str| {
        let Some(rest) = folder.strip_prefix("resource-") else { return false };
        rest.match_indices("-v").any(|(start, separator)| {
            let (name, version) = (&rest[..start], &rest[start + separator.len()..]);
            // A plugin from Git has a folder that is named after its address.
            let has_name = name == plugin.name || plugin.server.starts_with("git://");
            let has_version = match plugin.version.as_str() {
                "" => version.starts_with(|letter: char| letter.is_ascii_digit()),
                wanted => comparable(wanted) == comparable(version),
            };
            has_name && has_version
        })
    };
    folders.iter().any(|folder| {
        let is_marker = folder.ends_with(".lock") || folder.ends_with(".partial");
        !is_marker && fits(folder) && !folders.contains(&format!("{folder}.partial"))
    })
}

/// To the engine, `v1.2`, `1.2.0` and `1.2.0+linux` are one version.
fn comparable(version: &str) -> &str {
    let without_build = version.split('+').next().unwrap_or(version);
    without_build.trim_start_matches('v').trim_end_matches(".0")
}

fn install_command(plugin: &Requirement) -> String {
    let mut command = format!("pulumi plugin install resource {}", plugin.name);
    if !plugin.version.is_empty() {
        command += &format!(" {}", plugin.version);
    }
    // The address of a server can hold a token.
    if !plugin.server.is_empty() {
        command += " --server URL";
    }
    command
}
