//! Cleans up after a run, even one that is killed.
//!
//! A process that gets SIGKILL can do nothing more, so a small shell script does it. It reads the ids of
//! the run's processes from a pipe, which closes however setwise ends.

use std::collections::BTreeMap;
use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;

use parking_lot::Mutex;
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};
use tempfile::TempDir;
use tokio::process::{Child, Command};

use crate::RunError;

/// Each line lists the processes that are alive, as SIGNAL:PID. The last whole line counts.
const SCRIPT: &str = r#"
trap '' HUP INT QUIT TERM
while read -r line; do alive=$line; done
for process in $alive; do kill -s "${process%:*}" -- "${process#*:}"; done
rm -rf -- "$1"
"#;

/// What a process is to the run. It decides how the process is ended if setwise goes first.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    /// It is asked to stop, so that it can save its state and release its lock.
    Engine,
    /// It is killed.
    Plugin,
    /// It leads a process group, all of which is killed.
    PluginGroup,
}

/// The name of every run's private folder begins so.
pub(crate) const FOLDER_PREFIX: &str = "setwise-";
/// A socket's path has about a hundred bytes, and the private folder holds sockets.
const MAX_TEMPORARY_PATH: usize = 64;

/// Owns the run's private folder, and watches its processes. Dropping it cleans up.
pub(crate) struct Janitor {
    folder: TempDir,
    state: Mutex<State>,
}

struct State {
    script: std::process::Child,
    alive: BTreeMap<u32, Role>,
}

impl Janitor {
    pub(crate) fn start() -> Result<Arc<Self>, RunError> {
        let mut temporary = std::env::temp_dir();
        // The folder's path also goes into PATH and into JSON, and must mean the same from any folder.
        let is_usable =
            |path: &str| path.starts_with('/') && !path.contains(':') && path.len() <= MAX_TEMPORARY_PATH;
        if !temporary.to_str().is_some_and(is_usable) {
            temporary = "/tmp".into();
        }
        let folder = tempfile::Builder::new()
            .prefix(FOLDER_PREFIX)
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(temporary)
            .map_err(|cause| RunError::system("make a private folder", cause))?;
        // In a process group of its own, it survives a kill of the whole job.
        let script = std::process::Command::new("/bin/sh")
            .args(["-c", SCRIPT, "setwise-janitor"])
            .arg(folder.path())
            .env_remove("alive")
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .map_err(|cause| RunError::system("start /bin/sh", cause))?;
        Ok(Arc::new(Self { folder, state: Mutex::new(State { script, alive: BTreeMap::new() }) }))
    }

    /// A folder that only this user can enter.
    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The id of a process group that lasts as long as the run.
    pub(crate) fn process_group(&self) -> u32 {
        self.state.lock().script.id()
    }

    /// Starts a process that cannot outlive the run.
    pub(crate) fn spawn(self: &Arc<Self>, command: &mut Command, role: Role) -> io::Result<Watched> {
        let child = command.kill_on_drop(true).spawn()?;
        let id = child.id().ok_or_else(|| io::Error::other("the process has no id"))?;
        let watched = Watched { child, id, janitor: Arc::clone(self) };
        self.update(|alive| _ = alive.insert(id, role))?;
        Ok(watched)
    }

    /// Watches the engine that a wrapper has started, in the place of the wrapper. Else it could be asked twice.
    pub(super) fn hand_over(&self, wrapper: u32, engine: u32) -> io::Result<()> {
        self.update(|alive| {
            alive.remove(&wrapper);
            alive.insert(engine, Role::Engine);
        })
    }

    /// Stops watching a process that has ended, since its id can pass to another.
    pub(super) fn forget(&self, id: u32) {
        _ = self.update(|alive| _ = alive.remove(&id));
    }

    fn update(&self, change: impl FnOnce(&mut BTreeMap<u32, Role>)) -> io::Result<()> {
        let mut state = self.state.lock();
        change(&mut state.alive);
        let mut line = String::new();
        for (id, role) in &state.alive {
            line.push_str(&match role {
                Role::Engine => format!("TERM:{id} "),
                Role::Plugin => format!("KILL:{id} "),
                Role::PluginGroup => format!("KILL:-{id} "),
            });
        }
        line.push('\n');
        let pipe = state.script.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        pipe.write_all(line.as_bytes())
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        // Waiting closes the pipe first, which sets the script to work.
        _ = self.state.get_mut().script.wait();
    }
}

/// A process that the janitor knows. Dropping it kills the process.
pub(crate) struct Watched {
    pub(crate) child: Child,
    id: u32,
    janitor: Arc<Janitor>,
}

impl Watched {
    pub(crate) fn id(&self) -> u32 {
        self.id
    }

    pub(crate) async fn wait(&mut self) -> io::Result<ExitStatus> {
        let status = self.child.wait().await?;
        self.janitor.forget(self.id);
        Ok(status)
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        if self.child.id().is_some() {
            _ = self.child.start_kill();
            // A large process takes a moment to go, and must be gone before setwise is. Tokio reaps it.
            if let Some(id) = Pid::from_raw(self.id as i32) {
                _ = waitid(WaitId::Pid(id), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
            }
            self.janitor.forget(self.id);
        }
    }
}
