//! Installs the providers that the engine would install itself.
//!
//! The engine is not allowed to download one, since it would start it with no shim. So setwise runs
//! `pulumi plugin install` just before the engine needs a provider, and then makes the shims again.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::sync::Arc;

use tokio::sync::Mutex;

use super::arguments::is_true;
use super::engine::Engine;
use super::home::{Home, NO_DOWNLOADS};
use super::shims::{Shims, entries};
use super::wire::{PROVIDER_KIND, Requirement};
use crate::RunError;
use crate::process::{Janitor, Platform};

/// The provider of stack references, which is a part of the engine.
const BUILT_IN: &str = "pulumi";

pub(super) struct Installer {
    /// Calls wait for each other here, so that a plugin is installed once.
    state: Mutex<State>,
    /// The names of the providers for which the project gives a folder.
    local: BTreeSet<String>,
}

struct State {
    shims: Shims,
    /// The names and versions that need no further look.
    settled: BTreeSet<(String, String)>,
}

impl Installer {
    pub(super) fn new(shims: Shims, local: BTreeSet<String>) -> Self {
        Self { state: Mutex::new(State { shims, settled: BTreeSet::new() }), local }
    }

    pub(super) async fn provide(
        &self,
        plugin: &Requirement,
        engine: &Engine,
        home: &Home,
        janitor: &Arc<Janitor>,
    ) -> Result<(), RunError> {
        // Where the user has turned downloads off, the engine fails as it does bare.
        if plugin.kind != PROVIDER_KIND || is_true(engine.surroundings.variable(NO_DOWNLOADS)) {
            return Ok(());
        }
        let mut state = self.state.lock().await;
        let name_and_version = (plugin.name.clone(), plugin.version.clone());
        if !state.settled.contains(&name_and_version) && self.is_missing(plugin, &state.shims)? {
            log::debug!("event=installing plugin={} version={:?}", plugin.name, plugin.version);
            let args = install_arguments(plugin, engine);
            engine.ask(&args.iter().map(OsStr::new).collect::<Vec<_>>(), janitor).await?;
            state.shims = Shims::provide(engine, home.real())?;
            home.use_plugins_of(&state.shims)?;
        }
        state.settled.insert(name_and_version);
        Ok(())
    }

    fn is_missing(&self, plugin: &Requirement, shims: &Shims) -> Result<bool, RunError> {
        let folders =
            entries(&shims.plugins()).map_err(|cause| RunError::system("list Pulumi's plugins", cause))?;
        let folders: Vec<_> =
            folders.iter().map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
        let is_on_path = shims.programs().join(format!("pulumi-resource-{}", plugin.name)).exists();
        let needs_no_folder = plugin.name == BUILT_IN || is_on_path || self.local.contains(&plugin.name);
        Ok(!needs_no_folder && !is_among(plugin, &folders))
    }
}

fn install_arguments(plugin: &Requirement, engine: &Engine) -> Vec<String> {
    let mut args = ["plugin", "install", PROVIDER_KIND, &plugin.name].map(str::to_owned).to_vec();
    if !plugin.version.is_empty() {
        args.extend([plugin.version.clone(), "--exact".to_owned()]);
    }
    if !plugin.server.is_empty() {
        args.push(format!("--server={}", plugin.server));
    }
    let platform = Platform::of_executable(&engine.executable).unwrap_or(Platform::OWN);
    if let Some(checksum) = plugin.checksums.get(&platform.name('-')) {
        args.push(format!(
            "--checksum={}",
            checksum.iter().map(|byte| format!("{byte:02x}")).collect::<String>()
        ));
    }
    args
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
