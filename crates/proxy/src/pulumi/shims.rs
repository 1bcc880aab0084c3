//! The scripts that the engine finds in the place of its plugins.
//!
//! They are kept from run to run, since Pulumi takes a cached schema for stale if its plugin is newer. The
//! folder is named after all that it was made from, and never changes, so runs can share it.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, DirEntry};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::{env, io};

use tokio::io::{AsyncBufReadExt, BufReader, Split};
use tokio::net::unix::pipe;
use tokio::process::Command;

use super::mapping_cache::MappingCache;
use crate::RunError;

/// The plugin takes over the script's process, so the engine signals it and waits for it as ever. Its first
/// line is its port, and its last argument the engine's address.
const SCRIPT: &str = r#"
run=${SETWISE_PULUMI_RUN:?}
export PULUMI_HOME="$SETWISE_PULUMI_HOME" PATH="$SETWISE_PULUMI_PATH"
for engine; do :; done
own=$(mktemp -d "$run/plugin.XXXXXX") && mkfifo "$own/output" "$own/port" || exit
printf %s "$plugin" > "$own/path"
{
  read -r port || exit
  echo "${own##*/} $port $engine" > "$run/announcements" && read -r port < "$own/port" || exit
  echo "$port"
  exec cat
} < "$own/output" &
exec "$plugin" "$@" > "$own/output"
"#;

/// One file of the folder.
#[derive(Hash)]
enum Entry {
    /// The engine looks for its language hosts beside its own file, and warns of any others.
    Engine(PathBuf),
    Shim(PathBuf),
    Link(PathBuf),
}

/// What the folder is to hold, by the paths inside it.
#[derive(Default, Hash)]
struct Contents {
    entries: BTreeMap<PathBuf, Entry>,
    /// When the engine and each plugin were installed.
    times: Vec<i64>,
}

#[derive(Clone)]
pub(super) struct Shims {
    folder: PathBuf,
}

impl Shims {
    pub(super) fn provide(program: &OsStr, home: &Path) -> Result<Self, RunError> {
        let failed = |cause| RunError::system("make the shims for Pulumi's plugins", cause);
        let engine = find(program)?;
        let mut contents = Contents::default();
        if !contents.add_programs(&engine).map_err(failed)? {
            return Err(RunError::unsupported(format!(
                "{} has no language host beside it. If it is a wrapper, name Pulumi's own executable",
                engine.display()
            )));
        }
        contents.add_plugins(&home.join("plugins")).map_err(failed)?;

        let mut hasher = DefaultHasher::new();
        (&contents, SCRIPT).hash(&mut hasher);
        let cache = cache_folder()?;
        let folder = cache.join(format!("{:016x}", hasher.finish()));
        if !folder.is_dir() {
            contents.write(&cache, &folder).map_err(failed)?;
        }
        // Whatever an earlier run has installed among the shims would run without one.
        for entry in entries(&folder.join("plugins")).map_err(failed)? {
            let inside = Path::new("plugins").join(entry.file_name());
            if entry.path().is_dir() && !contents.entries.keys().any(|path| path.starts_with(&inside)) {
                fs::remove_dir_all(entry.path()).map_err(failed)?;
            }
        }
        Ok(Self { folder })
    }

    pub(super) fn engine(&self) -> PathBuf {
        self.folder.join("bin/pulumi")
    }

    /// The folder that stands first on the engine's PATH.
    pub(super) fn programs(&self) -> PathBuf {
        self.folder.join("bin")
    }

    pub(super) fn plugins(&self) -> PathBuf {
        self.folder.join("plugins")
    }

    /// The folder of the [`MappingCache`], which all sets of shims share.
    pub(super) fn mappings(&self) -> PathBuf {
        self.folder.with_file_name("mappings")
    }

    pub(super) fn direct(&self, engine: &mut Command, private_folder: &Path) -> Result<(), RunError> {
        let path = env::var_os("PATH").unwrap_or_default();
        let with_shims = env::join_paths([self.programs()].into_iter().chain(env::split_paths(&path)))
            .map_err(|cause| RunError::system("put the shims on PATH", cause))?;
        engine
            .env("PATH", with_shims)
            .env("SETWISE_PULUMI_PATH", path)
            .env("SETWISE_PULUMI_RUN", private_folder)
            // A plugin that was downloaded during the run would have no shim.
            .env("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "true");
        Ok(())
    }
}

impl Contents {
    /// Adds the engine and the plugins beside it and on PATH. Tells whether a language host is beside it.
    fn add_programs(&mut self, engine: &Path) -> io::Result<bool> {
        let metadata = fs::metadata(engine)?;
        self.times.extend([metadata.mtime(), metadata.mtime_nsec(), metadata.size() as i64]);
        self.entries.insert("bin/pulumi".into(), Entry::Engine(engine.to_owned()));

        let ignores_path = env::var("PULUMI_IGNORE_AMBIENT_PLUGINS")
            .is_ok_and(|value| value == "1" || value.eq_ignore_ascii_case("true"));
        if !ignores_path {
            for folder in folders_on_path() {
                for entry in entries(&folder).unwrap_or_default().iter().filter(|entry| is_plugin(entry)) {
                    self.add(Path::new("bin"), entry);
                }
            }
        }
        let mut has_language = false;
        for entry in entries(engine.parent().unwrap_or(engine))? {
            has_language |= entry.file_name().as_bytes().starts_with(b"pulumi-language-");
            if entry.file_name().as_bytes().starts_with(b"pulumi-") {
                self.add(Path::new("bin"), &entry);
            }
        }
        Ok(has_language)
    }

    /// A plugin is a folder named `KIND-NAME-vVERSION`. Any other entry is a marker, such as a lock.
    fn add_plugins(&mut self, plugins: &Path) -> io::Result<()> {
        for plugin in entries(plugins)? {
            if !plugin.file_type()?.is_dir() {
                self.add(Path::new("plugins"), &plugin);
                continue;
            }
            let metadata = plugin.metadata()?;
            self.times.extend([metadata.ctime(), metadata.ctime_nsec()]);
            let folder = Path::new("plugins").join(plugin.file_name());
            for file in &entries(&plugin.path())? {
                self.add(&folder, file);
            }
        }
        Ok(())
    }

    /// The first file of a name wins, as on PATH.
    fn add(&mut self, folder: &Path, file: &DirEntry) {
        let entry = if is_plugin(file) { Entry::Shim(file.path()) } else { Entry::Link(file.path()) };
        self.entries.entry(folder.join(file.file_name())).or_insert(entry);
    }

    fn write(&self, cache: &Path, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(cache)?;
        let draft = tempfile::tempdir_in(cache)?;
        fs::create_dir(draft.path().join("plugins"))?;
        for (inside, entry) in &self.entries {
            let path = draft.path().join(inside);
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            match entry {
                // A hard link cannot cross file systems, or lead to another user's file.
                Entry::Engine(real) => {
                    fs::hard_link(real, &path).or_else(|_| fs::copy(real, &path).map(drop))?;
                }
                Entry::Shim(real) => write_script(&path, &shim(real))?,
                Entry::Link(real) => symlink(real, &path)?,
            }
        }
        match fs::rename(draft.path(), folder) {
            // Another run was quicker.
            Err(_) if folder.is_dir() => Ok(()),
            result => result,
        }
    }
}

fn shim(plugin: &Path) -> Vec<u8> {
    let parts: Vec<_> = plugin.as_os_str().as_bytes().split(|&byte| byte == b'\'').collect();
    [b"#!/bin/sh\nplugin='", &parts.join(&br"'\''"[..])[..], b"'", SCRIPT.as_bytes()].concat()
}

fn write_script(path: &Path, text: &[u8]) -> io::Result<()> {
    fs::write(path, text)?;
    fs::set_permissions(path, fs::Permissions::from_mode(0o700))
}

fn is_plugin(file: &DirEntry) -> bool {
    let name = file.file_name();
    let name = name.as_bytes();
    (name.starts_with(b"pulumi-resource-") || name.starts_with(b"pulumi-language-"))
        && is_executable(&file.path())
}

fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| metadata.is_file() && metadata.mode() & 0o111 != 0)
}

/// Pulumi takes no plugin from a relative folder.
fn folders_on_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).filter(|folder| folder.is_absolute()).collect()
}

/// The entries of a folder by name, and none if it is missing.
pub(super) fn entries(folder: &Path) -> io::Result<Vec<DirEntry>> {
    let mut entries: Vec<DirEntry> = match fs::read_dir(folder) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
        listing => listing?.collect::<io::Result<_>>()?,
    };
    entries.sort_by_cached_key(DirEntry::file_name);
    Ok(entries)
}

fn find(program: &OsStr) -> Result<PathBuf, RunError> {
    let action = format!("start {}", program.display());
    let mut path = PathBuf::from(program);
    if !program.as_bytes().contains(&b'/') {
        let found =
            folders_on_path().iter().map(|folder| folder.join(program)).find(|path| is_executable(path));
        path = found.ok_or_else(|| RunError::system(&action, "it is not on PATH"))?;
    }
    fs::canonicalize(path).map_err(|cause| RunError::system(&action, cause))
}

fn cache_folder() -> Result<PathBuf, RunError> {
    let given = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let base = given.or_else(|| Some(env::home_dir()?.join(".cache")));
    let base = base.ok_or_else(|| RunError::unsupported("there is no home folder; set XDG_CACHE_HOME"))?;
    Ok(base.join("setwise/pulumi"))
}

/// What the shims say of the plugins that they have started.
pub(super) struct Announcements {
    folder: PathBuf,
    mappings: PathBuf,
    lines: Split<BufReader<pipe::Receiver>>,
}

pub(super) struct Announcement {
    /// The plugin's port, if all is well.
    pub(super) first_line: String,
    pub(super) engine: String,
    pub(super) cache: Option<MappingCache>,
    reply: PathBuf,
}

impl Announcements {
    pub(super) fn open(folder: &Path, mappings: PathBuf) -> Result<Self, RunError> {
        let failed = |cause| RunError::system("make a pipe for Pulumi's plugins", cause);
        let path = folder.join("announcements");
        rustix::fs::mkfifoat(rustix::fs::CWD, &path, rustix::fs::Mode::RWXU)
            .map_err(|cause| failed(cause.into()))?;
        // With a writer of its own, the pipe does not end between two shims.
        let pipe = pipe::OpenOptions::new().read_write(true).open_receiver(&path).map_err(failed)?;
        Ok(Self { folder: folder.to_owned(), mappings, lines: BufReader::new(pipe).split(b'\n') })
    }

    pub(super) async fn next(&mut self) -> Option<Announcement> {
        let line = self.lines.next_segment().await.ok()??;
        let line = String::from_utf8_lossy(&line);
        let (own_folder, rest) = line.split_once(' ')?;
        let (first_line, engine) = rest.rsplit_once(' ')?;
        let own_folder = self.folder.join(own_folder);
        let cache = fs::read(own_folder.join("path"))
            .and_then(|plugin| MappingCache::of_plugin(&self.mappings, Path::new(OsStr::from_bytes(&plugin))))
            .ok();
        let reply = own_folder.join("port");
        Some(Announcement { first_line: first_line.to_owned(), engine: engine.to_owned(), cache, reply })
    }
}

impl Announcement {
    /// Gives the shim the line that it is to print for the engine.
    pub(super) fn answer(self, line: String) {
        // Opening the pipe waits for the shim.
        tokio::task::spawn_blocking(move || fs::write(self.reply, line + "\n"));
    }
}
