//! A stand-in for the user's Pulumi home. It has the shims for plugins, and links to everything else.

use std::ffi::OsStr;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use nix::unistd::{Uid, User};
use walkdir::WalkDir;

use super::plugins::RUN_VARIABLE;
use super::shims::{Shims, entries};
use crate::RunError;
use crate::process::Surroundings;

pub(super) const NO_DOWNLOADS: &str = "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION";
const HOME: &str = "PULUMI_HOME";
const CREDENTIALS: &str = "PULUMI_CREDENTIALS_PATH";

pub(super) fn real(engine: &Surroundings) -> Result<PathBuf, RunError> {
    if let Some(given) = engine.variable(HOME) {
        return Ok(engine.folder.join(given));
    }
    // Pulumi goes by the account's entry, also where `HOME` says otherwise, as it does in many CI containers.
    let account = User::from_uid(Uid::current()).ok().flatten().map(|user| user.dir);
    let home = account.or_else(|| engine.variable("HOME").map(PathBuf::from));
    Ok(home.ok_or_else(|| RunError::unsupported("there is no home folder; set PULUMI_HOME"))?.join(".pulumi"))
}

pub(super) struct Home {
    real: PathBuf,
    stand_in: PathBuf,
    /// The folder of shims that stands first on the engine's `PATH`.
    programs: PathBuf,
    /// The engine's surroundings without setwise, and with it.
    bare: Surroundings,
    directed: Surroundings,
}

impl Home {
    pub(super) fn stand_in(
        real: PathBuf,
        bare: &Surroundings,
        shims: &Shims,
        private_folder: &Path,
    ) -> Result<Self, RunError> {
        let (stand_in, programs) = (private_folder.join("home"), shims.programs());
        let mut directed = bare.clone();
        directed.put_on_path(&programs);
        directed.set(HOME, &stand_in);
        directed.set(RUN_VARIABLE, private_folder);
        directed.set(NO_DOWNLOADS, "true");
        // A first login goes straight to its place, and never lies in a temporary folder.
        if bare.variable(CREDENTIALS).is_none() {
            directed.set(CREDENTIALS, &real);
        }
        let home = Self { real, stand_in, programs, bare: bare.clone(), directed };
        home.link().map_err(|cause| RunError::system("make a stand-in for Pulumi's home", cause))?;
        home.use_plugins_of(shims)?;
        Ok(home)
    }

    fn link(&self) -> io::Result<()> {
        fs::create_dir(&self.stand_in)?;
        for entry in entries(&self.real)? {
            if entry.file_name() != "plugins" {
                symlink(entry.path(), self.stand_in.join(entry.file_name()))?;
            }
        }
        Ok(())
    }

    /// The engine may be looking for a plugin at this moment, so the link is swapped in one step.
    pub(super) fn use_plugins_of(&self, shims: &Shims) -> Result<(), RunError> {
        let draft = self.stand_in.with_file_name("plugins");
        let linked =
            symlink(shims.plugins(), &draft).and_then(|()| fs::rename(&draft, self.stand_in.join("plugins")));
        linked.map_err(|cause| RunError::system("link the shims for Pulumi's plugins", cause))
    }

    /// The surroundings in which the engine finds the shims.
    pub(super) fn surroundings(&self) -> &Surroundings {
        &self.directed
    }

    /// Takes out of a plugin's surroundings what the engine has only from setwise.
    pub(super) fn restore(&self, plugin: &mut Surroundings) {
        plugin.take_off_path(&self.programs);
        for name in [HOME, RUN_VARIABLE, NO_DOWNLOADS, CREDENTIALS] {
            if plugin.variable(name) == self.directed.variable(name) {
                match self.bare.environment.get(OsStr::new(name)) {
                    Some(value) => plugin.set(name, value),
                    None => plugin.unset(name),
                }
            }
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
