//! Other processes as macOS shows them: through `sysinfo`, and their open files through `lsof`, which it always has.
//!
//! It shows no other process's umask or limits, so a plugin gets those of setwise.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use rustix::fs::Mode;
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::super::{Process, Surroundings};
use super::Limits;

/// The system hides the environment of its own programs, such as `/bin/sh`.
#[cfg(target_os = "macos")]
pub(crate) const SHOWS_ENVIRONMENT_OF_SHELL: bool = false;
const LSOF: &str = if cfg!(target_os = "macos") { "/usr/sbin/lsof" } else { "lsof" };

/// Asks something of a process, of which `wanted` says what to read. `None` if there is no such process.
fn ask<T>(
    id: u32,
    wanted: ProcessRefreshKind,
    question: impl FnOnce(&sysinfo::Process) -> Option<T>,
) -> Option<T> {
    let (mut system, id) = (System::new(), Pid::from_u32(id));
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, wanted.without_tasks());
    question(system.process(id)?)
}

fn untold() -> io::Error {
    io::Error::other("the system does not describe it")
}

pub(super) fn describe(id: u32) -> io::Result<Process> {
    let always = UpdateKind::Always;
    let wanted =
        ProcessRefreshKind::nothing().with_cmd(always).with_cwd(always).with_environ(always).with_exe(always);
    let umask = own_umask()?;
    let described = ask(id, wanted, |process| {
        let folder = process.cwd()?.to_owned();
        let environment = Surroundings::environment_of(process.environ());
        Some(Process {
            id,
            // This is the path by which it was started, which may be relative or a link.
            executable: folder.join(process.exe()?).canonicalize().ok()?,
            arguments: process.cmd().get(1..)?.to_vec(),
            surroundings: Surroundings { environment, folder, umask, limits: Limits::new() },
        })
    });
    described.ok_or_else(untold)
}

/// The first thing that sets the process apart from setwise, and that a child of setwise cannot be given.
pub(super) fn confinement(id: u32) -> io::Result<Option<&'static str>> {
    let owner = |id| {
        let wanted = ProcessRefreshKind::nothing().with_user(UpdateKind::Always);
        let ids =
            ask(id, wanted, |process| Some((**process.effective_user_id()?, *process.effective_group_id()?)));
        ids.ok_or_else(untold)
    };
    Ok((owner(id)? != owner(std::process::id())?).then_some("user or group"))
}

/// The only way to read it is to set it. Meanwhile it is the strictest, so no file is made too open.
pub(in crate::process) fn own_umask() -> io::Result<Mode> {
    let own = rustix::process::umask(Mode::RWXG | Mode::RWXO);
    rustix::process::umask(own);
    Ok(own)
}

/// No process is described with limits of its own, so there are none to give.
pub(in crate::process) fn set_limits(_id: u32, limits: &Limits) -> io::Result<()> {
    if limits.is_empty() { Ok(()) } else { Err(io::ErrorKind::Unsupported.into()) }
}

/// What `lsof` prints with `-F`: one field in each line, behind the letter that names it.
fn open_files(fields: &str, selection: impl FnOnce(&mut Command) -> &mut Command) -> io::Result<String> {
    let mut command = Command::new(LSOF);
    selection(command.args(["-n", "-P", "-w", "-F", fields])).stdin(Stdio::null());
    // It fails if it finds nothing, which is an answer too.
    Ok(String::from_utf8_lossy(&command.output()?.stdout).into_owned())
}

/// Whether the process has the standard input, output and error that setwise has.
pub(in crate::process) fn has_our_streams(id: u32) -> bool {
    let streams = |id: u32| {
        let listed =
            open_files("fdDin", |lsof| lsof.args(["-a", "-d", "0-2", "-p", &id.to_string()])).ok()?;
        // The first line has the id of the process.
        Some(listed.split_once('\n')?.1.to_owned())
    };
    streams(id).is_some_and(|theirs| Some(theirs) == streams(std::process::id()))
}

/// Another process that has this file open for reading.
pub(in crate::process) fn holder_of(file: &Path) -> io::Result<Option<u32>> {
    let mut readers = Vec::new();
    let mut process = None;
    for line in open_files("pa", |lsof| lsof.arg("--").arg(file))?.lines() {
        if let Some(id) = line.strip_prefix('p') {
            process = id.parse::<u32>().ok().filter(|&id| id != std::process::id());
        } else if line == "ar" {
            readers.extend(process);
        }
    }
    // Until it runs its own program, a child has its parent's files.
    Ok(readers.iter().copied().find(|&id| !parent(id).is_some_and(|parent| readers.contains(&parent))))
}

pub(super) fn parent(id: u32) -> Option<u32> {
    ask(id, ProcessRefreshKind::nothing(), |process| process.parent().map(Pid::as_u32))
        .filter(|&parent| parent != 0)
}

/// A process that has ended, and that nobody has waited for yet, does not run.
pub(crate) fn is_running(id: u32) -> bool {
    ask(id, ProcessRefreshKind::nothing(), |process| Some(process.status() != ProcessStatus::Zombie))
        == Some(true)
}
