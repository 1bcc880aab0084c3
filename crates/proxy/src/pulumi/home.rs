//! A stand-in for the user's Pulumi home. It has the shims for plugins, and links to everything else.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use tokio::process::Command;
use walkdir::WalkDir;

use super::shims::{Shims, entries};
use crate::RunError;

const CREDENTIALS: &str = "PULUMI_CREDENTIALS_PATH";

pub(super) fn real() -> Result<PathBuf, RunError> {
    let given = env::var_os("PULUMI_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
    let home = given.or_else(|| Some(home_of_account().or_else(env::home_dir)?.join(".pulumi")));
    let home = home.ok_or_else(|| RunError::unsupported("there is no home folder; set PULUMI_HOME"))?;
    std::path::absolute(home).map_err(|cause| RunError::system("find Pulumi's home", cause))
}

/// Pulumi goes by the account's entry, also where `HOME` says otherwise, as it does in many CI containers.
fn home_of_account() -> Option<PathBuf> {
    let user = rustix::process::getuid().as_raw().to_string();
    fs::read_to_string("/etc/passwd").ok()?.lines().find_map(|line| {
        let [_, _, id, _, _, home, ..] = line.split(':').collect::<Vec<_>>()[..] else { return None };
        (id == user).then(|| home.into())
    })
}

#[derive(Clone)]
pub(super) struct Home {
    real: PathBuf,
    stand_in: PathBuf,
}

impl Home {
    pub(super) fn stand_in(real: PathBuf, shims: &Shims, private_folder: &Path) -> Result<Self, RunError> {
        let home = Self { real, stand_in: private_folder.join("home") };
        home.link(shims).map_err(|cause| RunError::system("make a stand-in for Pulumi's home", cause))?;
        Ok(home)
    }

    fn link(&self, shims: &Shims) -> io::Result<()> {
        fs::create_dir(&self.stand_in)?;
        symlink(shims.plugins(), self.stand_in.join("plugins"))?;
        for entry in entries(&self.real)? {
            if entry.file_name() != "plugins" {
                symlink(entry.path(), self.stand_in.join(entry.file_name()))?;
            }
        }
        Ok(())
    }

    pub(super) fn direct(&self, engine: &mut Command) {
        engine.env("PULUMI_HOME", &self.stand_in).env("SETWISE_PULUMI_HOME", &self.real);
        // A first login goes straight to its place, and never lies in a temporary folder.
        if env::var_os(CREDENTIALS).is_none_or(|path| path.is_empty()) {
            engine.env(CREDENTIALS, &self.real);
        }
    }

    pub(super) fn real(&self) -> &Path {
        &self.real
    }

    /// The user's own folder for one in the stand-in. Any other stays as it is.
    pub(super) fn real_folder(&self, folder: &str) -> String {
        match Path::new(folder).strip_prefix(&self.stand_in) {
            Ok(inside) => self.real.join(inside).to_string_lossy().into_owned(),
            Err(_) => folder.to_owned(),
        }
    }

    /// Copies to the real home what the engine has created at the top of the stand-in.
    pub(super) fn hand_back(&self) -> Result<(), RunError> {
        let copy = || -> io::Result<()> {
            for entry in WalkDir::new(&self.stand_in).min_depth(1) {
                let entry = entry?;
                let inside = entry.path().strip_prefix(&self.stand_in).map_err(io::Error::other)?;
                let target = self.real.join(inside);
                if entry.file_type().is_dir() && !target.exists() {
                    fs::create_dir_all(&target)?;
                    fs::set_permissions(&target, entry.metadata()?.permissions())?;
                } else if entry.file_type().is_file() {
                    fs::create_dir_all(&self.real)?;
                    fs::copy(entry.path(), &target)?;
                } else if entry.path_is_symlink() && entry.depth() > 1 && !target.is_symlink() {
                    symlink(fs::read_link(entry.path())?, &target)?;
                }
            }
            Ok(())
        };
        copy().map_err(|cause| RunError::system(format_args!("update {}", self.real.display()), cause))
    }
}
