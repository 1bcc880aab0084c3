//! What setwise asks the operating system about other processes. All that differs between platforms is in `linux`,
//! which reads `/proc`, and in `macos`, which has the same functions.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(target_os = "macos", test))]
mod macos;

use std::io;
use std::time::Duration;

use parking_lot::Mutex;
use rustix::fs::Mode;
use rustix::process::{Pid, Resource, Rlimit, Signal};

#[cfg(target_os = "linux")]
use self::linux as platform;
#[cfg(target_os = "macos")]
use self::macos as platform;
pub(crate) use self::platform::{SHOWS_ENVIRONMENT_OF_SHELL, is_running};
pub(super) use self::platform::{has_our_streams, holder_of, own_umask, set_limits};
use super::Process;
use crate::RunError;

pub(super) type Limits = Vec<(Resource, Rlimit)>;

/// How often to look whether a process that is no child has ended.
const WATCH_PAUSE: Duration = Duration::from_millis(50);

/// Describes a process. It refuses one in whose place setwise could not start a plugin.
pub(crate) fn inspect(id: u32) -> Result<Process, RunError> {
    let failed = |cause| RunError::system(format_args!("inspect the process {id}"), cause);
    if let Some(difference) = platform::confinement(id).map_err(failed)? {
        return Err(RunError::unsupported(format!(
            "a wrapper runs the engine with another {difference}, which setwise cannot give to its providers. Put `setwise run --` inside the wrapper, right before the engine"
        )));
    }
    platform::describe(id).map_err(failed)
}

/// Does `work` under another umask and other soft limits, so that a child has them from its first step on.
pub(super) fn inheriting<T>(
    umask: Mode,
    limits: &Limits,
    work: impl FnOnce() -> io::Result<T>,
) -> io::Result<T> {
    static CHANGING: Mutex<()> = Mutex::new(());
    let _changing = CHANGING.lock();
    let own_umask = rustix::process::umask(umask);
    let own_limits: Limits =
        limits.iter().map(|&(resource, _)| (resource, rustix::process::getrlimit(resource))).collect();
    // A hard limit could not be raised again.
    let lowered = limits.iter().zip(&own_limits).try_for_each(|(&(resource, limit), &(_, own))| {
        rustix::process::setrlimit(resource, Rlimit { current: limit.current, ..own })
    });
    let result = lowered.map_err(io::Error::from).and_then(|()| work());
    rustix::process::umask(own_umask);
    own_limits.into_iter().try_for_each(|(resource, own)| rustix::process::setrlimit(resource, own))?;
    result
}

/// The process's parent, and so on up.
pub(crate) fn ancestors(id: u32) -> impl Iterator<Item = u32> {
    std::iter::successors(platform::parent(id), |&id| platform::parent(id))
}

/// Waits for the end of a process that need not be a child.
pub(crate) async fn ended(id: u32) {
    while is_running(id) {
        tokio::time::sleep(WATCH_PAUSE).await;
    }
}

/// A process that has just ended needs no signal, so this cannot fail.
pub(crate) fn signal(id: u32, signal: Signal) {
    if let Some(process) = Pid::from_raw(id as i32) {
        _ = rustix::process::kill_process(process, signal);
    }
}

/// Signals the group that this process leads.
pub(crate) fn signal_group(id: u32, signal: Signal) {
    if let Some(leader) = Pid::from_raw(id as i32) {
        _ = rustix::process::kill_process_group(leader, signal);
    }
}

/// What `macos` is built on exists on Linux too, so there its answers can be held against those of `/proc`.
#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::process::{Child, Command, Stdio};

    use super::*;

    /// A shell that has run `script`, and waits for its input to end.
    fn shell(script: &str, folder: &std::path::Path) -> Child {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", &format!("{script}; echo ready; read -r line"), "name", "two words"]);
        command.env("WITH", "a=b c").current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        child
    }

    #[test]
    fn both_platforms_describe_a_process_alike() {
        let folder = tempfile::tempdir().unwrap();
        let mut child = shell(":", folder.path());
        let id = child.id();
        let (ours, theirs) = (linux::describe(id).unwrap(), macos::describe(id).unwrap());
        assert_eq!((ours.executable, ours.arguments), (theirs.executable, theirs.arguments));
        assert_eq!(ours.surroundings.folder, theirs.surroundings.folder);
        assert!(ours.surroundings.environment == theirs.surroundings.environment);
        assert_eq!((macos::parent(id), macos::confinement(id).unwrap()), (linux::parent(id), None));
        assert!(macos::is_running(id) && macos::set_limits(id, &Limits::new()).is_ok());
        child.wait().unwrap();
        assert!(!macos::is_running(id));
    }

    #[test]
    #[ignore = "needs lsof"]
    fn both_platforms_find_the_reader_of_a_file() {
        let folder = tempfile::tempdir().unwrap();
        let gate = folder.path().canonicalize().unwrap().join("gate");
        std::fs::write(&gate, "").unwrap();
        let mut writer = shell("exec 3>> gate", folder.path());
        assert_eq!(macos::holder_of(&gate).unwrap(), None);
        let mut reader = shell("exec 3< gate", folder.path());
        assert_eq!(
            [macos::holder_of(&gate).unwrap(), linux::holder_of(&gate).unwrap()],
            [Some(reader.id()); 2]
        );
        assert!(macos::has_our_streams(std::process::id()) && !macos::has_our_streams(reader.id()));
        assert!(writer.wait().is_ok() && reader.wait().is_ok());
    }
}
