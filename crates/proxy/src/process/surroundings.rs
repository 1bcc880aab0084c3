//! What a process passes on to those that it starts.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};
use std::sync::Arc;
use std::{env, io};

use etcetera::BaseStrategy;
use rustix::fs::Mode;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;

use super::system::{self, Limits};
use super::{Janitor, Role, Watched};
use crate::{RunError, guard};

/// A running process, as the system describes it.
pub(crate) struct Process {
    pub(crate) id: u32,
    pub(crate) executable: PathBuf,
    /// Without the program's name.
    pub(crate) arguments: Vec<OsString>,
    pub(crate) surroundings: Surroundings,
}

/// The environment holds secrets, so this has no `Debug`.
#[derive(Clone, PartialEq)]
pub(crate) struct Surroundings {
    pub(crate) environment: BTreeMap<OsString, OsString>,
    /// The working directory, with no link in its path.
    pub(crate) folder: PathBuf,
    pub(super) umask: Mode,
    /// Those that differ from setwise's own.
    pub(super) limits: Limits,
}

impl Surroundings {
    pub(crate) fn own() -> Result<Self, RunError> {
        let folder =
            env::current_dir().map_err(|cause| RunError::system("find the working directory", cause))?;
        let umask = system::own_umask().map_err(|cause| RunError::system("read the umask", cause))?;
        Ok(Self { environment: env::vars_os().collect(), folder, umask, limits: Limits::new() })
    }

    /// Reads variables of the form `NAME=value`. Of two with one name, the first counts.
    pub(crate) fn environment_of(variables: &[OsString]) -> BTreeMap<OsString, OsString> {
        let mut environment = BTreeMap::new();
        for variable in variables {
            let bytes = variable.as_bytes();
            if let Some(end) = bytes.iter().position(|&byte| byte == b'=') {
                let (name, value) = (OsStr::from_bytes(&bytes[..end]), OsStr::from_bytes(&bytes[end + 1..]));
                environment.entry(name.to_owned()).or_insert_with(|| value.to_owned());
            }
        }
        environment
    }

    /// The same, in a folder that is given by a path from this one.
    pub(crate) fn in_folder(&self, path: &Path) -> Result<Self, RunError> {
        let folder = self.folder.join(path).canonicalize();
        let folder =
            folder.map_err(|cause| RunError::system(format_args!("open {}", path.display()), cause))?;
        Ok(Self { folder, ..self.clone() })
    }

    /// To the engines, an empty variable is an unset one.
    pub(crate) fn variable(&self, name: &str) -> Option<&OsStr> {
        self.environment.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    pub(crate) fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.environment.insert(name.into(), value.into());
    }

    pub(crate) fn unset(&mut self, name: &str) {
        self.environment.remove(OsStr::new(name));
    }

    /// The same, in which these variables are set, or unset if they have no value.
    pub(crate) fn with_variables(mut self, variables: &[(&str, Option<OsString>)]) -> Self {
        for (name, value) in variables {
            match value {
                Some(value) => self.set(name, value),
                None => self.unset(name),
            }
        }
        self
    }

    /// The same, in which a stack's guard is satisfied, or no longer by an outer run.
    pub(crate) fn with_guard(mut self, is_satisfied: bool) -> Self {
        if is_satisfied {
            self.set(guard::VARIABLE, guard::VALUE);
        } else if self.variable(guard::VARIABLE) == Some(OsStr::new(guard::VALUE)) {
            self.unset(guard::VARIABLE);
        }
        self
    }

    /// The folder of setwise's caches. It may not exist yet.
    pub(crate) fn cache_folder(&self) -> Result<PathBuf, RunError> {
        let base =
            match self.variable("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute()) {
                Some(given) => given,
                None => etcetera::choose_base_strategy()
                    .map_err(|cause| {
                        RunError::system("find a folder for the cache; set XDG_CACHE_HOME", cause)
                    })?
                    .cache_dir(),
            };
        Ok(base.join("setwise"))
    }

    /// The folders on `PATH`.
    pub(crate) fn path(&self) -> Vec<PathBuf> {
        self.variable("PATH").map(|path| env::split_paths(path).collect()).unwrap_or_default()
    }

    /// Puts a folder first on `PATH`. With no `PATH`, programs have their own default, which then stays.
    pub(crate) fn put_on_path(&mut self, folder: &Path) {
        if let Some(path) = self.variable("PATH") {
            self.set("PATH", [folder.as_os_str(), path].join(OsStr::new(":")));
        }
    }

    pub(crate) fn take_off_path(&mut self, folder: &Path) {
        let path = self.path();
        if path.iter().any(|entry| entry == folder) {
            let rest: Vec<_> =
                path.iter().filter(|entry| *entry != folder).map(|entry| entry.as_os_str()).collect();
            self.set("PATH", rest.join(OsStr::new(":")));
        }
    }

    /// Starts a command in these surroundings. Variables that it has of its own win.
    pub(crate) fn spawn(
        &self,
        command: &mut Command,
        janitor: &Arc<Janitor>,
        role: Role,
    ) -> io::Result<Watched> {
        let mut environment = self.environment.clone();
        for (name, value) in command.as_std().get_envs() {
            match value {
                Some(value) => environment.insert(name.to_owned(), value.to_owned()),
                None => environment.remove(name),
            };
        }
        command.env_clear().envs(environment).current_dir(&self.folder);
        let process = system::inheriting(self.umask, &self.limits, || janitor.spawn(command, role))?;
        system::set_limits(process.id(), &self.limits)?;
        Ok(process)
    }

    /// Runs a command of setwise's own in these surroundings, with no input, and collects what it prints.
    pub(crate) async fn output(&self, command: &mut Command, janitor: &Arc<Janitor>) -> io::Result<Output> {
        async fn drain(stream: Option<impl AsyncRead + Unpin>) -> io::Result<Vec<u8>> {
            let mut bytes = Vec::new();
            stream.ok_or(io::ErrorKind::BrokenPipe)?.read_to_end(&mut bytes).await?;
            Ok(bytes)
        }
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = self.spawn(command, janitor, Role::Plugin)?;
        let (stdout, stderr) =
            tokio::try_join!(drain(process.child.stdout.take()), drain(process.child.stderr.take()))?;
        Ok(Output { status: process.wait().await?, stdout, stderr })
    }
}
