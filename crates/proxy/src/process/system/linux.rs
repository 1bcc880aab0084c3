//! Other processes as Linux shows them, in `/proc`.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rustix::fs::Mode;
use rustix::process::{Pid, Resource, Rlimit};

use super::super::{Process, Surroundings};
use super::Limits;

pub(crate) const SHOWS_ENVIRONMENT_OF_SHELL: bool = true;

/// The limits that a shell's `ulimit` commonly sets, by their lines in `/proc/PID/limits`.
const LIMITS: [(&str, Resource); 8] = [
    ("Max cpu time", Resource::Cpu),
    ("Max file size", Resource::Fsize),
    ("Max data size", Resource::Data),
    ("Max stack size", Resource::Stack),
    ("Max core file size", Resource::Core),
    ("Max processes", Resource::Nproc),
    ("Max open files", Resource::Nofile),
    ("Max address space", Resource::As),
];

fn entry(id: u32, name: &str) -> PathBuf {
    format!("/proc/{id}/{name}").into()
}

pub(super) fn describe(id: u32) -> io::Result<Process> {
    let environment = Surroundings::environment_of(&strings_in(&entry(id, "environ"))?);
    let folder = fs::read_link(entry(id, "cwd"))?;
    Ok(Process {
        id,
        executable: fs::read_link(entry(id, "exe"))?,
        arguments: strings_in(&entry(id, "cmdline"))?.into_iter().skip(1).collect(),
        surroundings: Surroundings { environment, folder, umask: umask_of(id)?, limits: other_limits(id)? },
    })
}

/// The strings of a file in which each ends with a zero byte.
fn strings_in(path: &Path) -> io::Result<Vec<OsString>> {
    let bytes = fs::read(path)?;
    let strings = bytes.strip_suffix(b"\0").unwrap_or(&bytes).split(|&byte| byte == 0);
    Ok(strings.map(|string| OsStr::from_bytes(string).to_owned()).collect())
}

/// The first thing that sets the process apart from setwise, and that a child of setwise cannot be given.
pub(super) fn confinement(id: u32) -> io::Result<Option<&'static str>> {
    let own = std::process::id();
    for (line, name) in [("Uid", "user"), ("Gid", "group"), ("Groups", "list of groups")] {
        if status(id, line)? != status(own, line)? {
            return Ok(Some(name));
        }
    }
    let links = [
        ("root", "root folder"),
        ("ns/mnt", "view of the file system"),
        ("ns/net", "network"),
        ("ns/user", "user namespace"),
    ];
    for (link, name) in links {
        // A kernel may lack a kind of namespace.
        if let Ok(ours) = fs::read_link(entry(own, link))
            && fs::read_link(entry(id, link))? != ours
        {
            return Ok(Some(name));
        }
    }
    Ok(None)
}

/// The value of one line of `/proc/PID/status`.
fn status(id: u32, name: &str) -> io::Result<String> {
    let bytes = fs::read(entry(id, "status"))?;
    let text = String::from_utf8_lossy(&bytes);
    let value = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
    value
        .map(|value| value.trim().to_owned())
        .ok_or_else(|| io::Error::other(format!("its status has no {name}")))
}

pub(in crate::process) fn own_umask() -> io::Result<Mode> {
    umask_of(std::process::id())
}

fn umask_of(id: u32) -> io::Result<Mode> {
    u32::from_str_radix(&status(id, "Umask")?, 8).map(Mode::from_raw_mode).map_err(io::Error::other)
}

/// The process's limits, where they are not setwise's.
fn other_limits(id: u32) -> io::Result<Limits> {
    let text = fs::read_to_string(entry(id, "limits"))?;
    let mut limits = Limits::new();
    for (name, resource) in LIMITS {
        let Some(line) = text.lines().find_map(|line| line.strip_prefix(name)) else { continue };
        // The word `unlimited` is no number, and so gives no limit.
        let mut numbers = line.split_whitespace().map(|number| number.parse().ok());
        let limit = Rlimit { current: numbers.next().flatten(), maximum: numbers.next().flatten() };
        let own = rustix::process::getrlimit(resource);
        // A Go program raises this limit for itself, and gives its children the one that it had.
        let is_raised_by_go = resource == Resource::Nofile && limit.maximum == own.maximum;
        if limit != own && !is_raised_by_go {
            limits.push((resource, limit));
        }
    }
    Ok(limits)
}

/// Gives a child its hard limits too.
pub(in crate::process) fn set_limits(id: u32, limits: &Limits) -> io::Result<()> {
    let Some(process) = Pid::from_raw(id as i32) else { return Ok(()) };
    for &(resource, limit) in limits {
        rustix::process::prlimit(Some(process), resource, limit)?;
    }
    Ok(())
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    let identity = |path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
    identity(one) == identity(other)
}

/// Whether the process has the standard input, output and error that setwise has.
pub(in crate::process) fn has_our_streams(id: u32) -> bool {
    ["fd/0", "fd/1", "fd/2"]
        .iter()
        .all(|stream| is_same_file(&entry(id, stream), &entry(std::process::id(), stream)))
}

/// Another process that has this file open for reading. The path must have no link in it.
pub(in crate::process) fn holder_of(file: &Path) -> io::Result<Option<u32>> {
    let ids = fs::read_dir("/proc")?.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let mut ids: Vec<u32> = ids.filter(|&id| id != std::process::id()).collect();
    // The holder is a young process, and so mostly has one of the highest ids.
    ids.sort_unstable_by_key(|&id| std::cmp::Reverse(id));
    let reads_it = |&id: &u32| {
        let mut open_files = fs::read_dir(entry(id, "fd")).into_iter().flatten().flatten();
        open_files.any(|open| {
            let is_for_reading = || open.metadata().is_ok_and(|link| link.mode() & Mode::RUSR.bits() != 0);
            fs::read_link(open.path()).is_ok_and(|target| target == file) && is_for_reading()
        })
    };
    // Until it runs its own program, a child has its parent's files.
    Ok(ids
        .into_iter()
        .find(reads_it)
        .map(|id| super::ancestors(id).take_while(reads_it).last().unwrap_or(id)))
}

pub(super) fn parent(id: u32) -> Option<u32> {
    status(id, "PPid").ok()?.parse().ok().filter(|&parent| parent != 0)
}

/// A process that has ended, and that nobody has waited for yet, does not run.
pub(crate) fn is_running(id: u32) -> bool {
    status(id, "State").is_ok_and(|state| !state.starts_with(['Z', 'X']))
}
