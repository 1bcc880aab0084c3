//! What setwise adds to the engine's environment, and takes out again for all that the engine starts.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::arguments::ENGINES;
use super::wire::Protocol;
use crate::RunError;
use crate::process::{FOLDER_PREFIX, Janitor, Surroundings};

pub(super) const REATTACH: &str = "TF_REATTACH_PROVIDERS";
/// The folder beside the sockets that stands first on the engine's `PATH`.
const SCRIPTS: &str = "bin";

/// The value of [`REATTACH`], by the providers' addresses.
#[derive(Default, PartialEq, Deserialize, Serialize)]
pub(super) struct Attachments(BTreeMap<String, Attachment>);

#[derive(PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "PascalCase")]
struct Attachment {
    protocol: String,
    protocol_version: u8,
    /// The engine asks each second whether this process lives, for every instance that it has ever made. For a process
    /// it opens a descriptor each time, which only its garbage collector closes. A negative id names a process group,
    /// and costs none.
    pid: i64,
    /// Without this, the engine would kill that process when it is done with a connection.
    test: bool,
    addr: Address,
}

#[derive(PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "PascalCase")]
struct Address {
    network: String,
    string: PathBuf,
}

impl Attachments {
    pub(super) fn add(&mut self, address: &str, protocol: Protocol, socket: &Path, janitor: &Janitor) {
        let attachment = Attachment {
            protocol: "grpc".to_owned(),
            protocol_version: protocol as u8,
            pid: -i64::from(janitor.process_group()),
            test: true,
            addr: Address { network: "unix".to_owned(), string: socket.to_owned() },
        };
        self.0.insert(address.to_owned(), attachment);
    }

    /// Those that an engine has. `None` if its variable cannot be read.
    pub(super) fn of(engine: &Surroundings) -> Option<Self> {
        let Some(text) = engine.variable(REATTACH) else { return Some(Self::default()) };
        serde_json::from_slice(text.as_encoded_bytes()).ok()
    }

    pub(super) fn protocol_of(&self, address: &str) -> Option<u8> {
        Some(self.0.get(address)?.protocol_version)
    }

    /// The private folder of the run that has made these, if a run has.
    fn private_folder(&self) -> Option<&Path> {
        let folder = self.0.values().next()?.addr.string.parent()?;
        folder.file_name()?.to_str()?.starts_with(FOLDER_PREFIX).then_some(folder)
    }

    /// The surroundings in which an engine comes to these sockets.
    pub(super) fn added_to(&self, mut bare: Surroundings) -> Surroundings {
        if let Some(folder) = self.private_folder() {
            bare.set(REATTACH, serde_json::to_string(self).expect("the private folder's path is UTF-8"));
            bare.put_on_path(&folder.join(SCRIPTS));
        }
        bare
    }
}

/// The surroundings as they would be with no `setwise run` around them, be it this one or an outer one.
pub(super) fn without_run(mut surroundings: Surroundings) -> Surroundings {
    if let Some(folder) = Attachments::of(&surroundings).as_ref().and_then(Attachments::private_folder) {
        surroundings.take_off_path(&folder.join(SCRIPTS));
        surroundings.unset(REATTACH);
    }
    surroundings.with_guard(false)
}

/// Whether a provisioner of this engine would find an engine on `PATH` before the script for it.
pub(super) fn are_scripts_hidden(engine: &Surroundings, private_folder: &Path) -> bool {
    let path = engine.path();
    let mut before = path.iter().take_while(|folder| **folder != private_folder.join(SCRIPTS));
    before.any(|folder| ENGINES.iter().any(|name| folder.join(name).exists()))
}

/// Puts a script in front of each engine on `PATH`, which starts it as if there were no run.
///
/// A provisioner inherits [`REATTACH`], and under it `init` would skip those providers. The scripts appear only once
/// the engine runs, and take effect only while it does, so that no wrapper loses the variable through them.
pub(super) fn shield_inner_engines(
    engine: u32,
    bare: &Surroundings,
    private_folder: &Path,
) -> Result<(), RunError> {
    let folder = private_folder.join(SCRIPTS);
    // Debian's /bin/sh drops variables whose names it could not set itself, such as TF_VAR_some-name.
    let shell = if Path::new("/bin/bash").exists() { "/bin/bash -p" } else { "/bin/sh" };
    let quoted = shlex::try_quote(folder.to_str().unwrap_or_default()).unwrap_or_default();
    let guard = crate::guard::VARIABLE;
    let write = |name: &str| {
        let script = format!(
            r#"#!{shell}
if kill -0 {engine} 2> /dev/null; then unset {REATTACH} {guard}; fi
PATH=:$PATH:
PATH=${{PATH%%:{quoted}:*}}:${{PATH#*:{quoted}:}}
PATH=${{PATH#:}}
PATH=${{PATH%:}}
exec {name} "$@"
"#
        );
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(name), script)?;
        fs::set_permissions(folder.join(name), fs::Permissions::from_mode(0o700))
    };
    let is_on_path =
        |name: &&str| which::which_in(OsStr::new(name), bare.variable("PATH"), &bare.folder).is_ok();
    let written = ENGINES.into_iter().filter(is_on_path).try_for_each(write);
    written.map_err(|cause| RunError::system(format_args!("write to {}", folder.display()), cause))
}
