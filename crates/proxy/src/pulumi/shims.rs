//! The scripts that the engine finds in the place of its plugins.
//!
//! They are kept from run to run, since Pulumi takes a cached schema for stale if its plugin is newer. The
//! folder is named after all that it was made from, and never changes, so runs can share it.

use std::collections::BTreeMap;
use std::fs::{self, DirEntry};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::arguments::is_true;
use super::engine::Engine;
use super::plugins::SCRIPT;
use crate::RunError;
use crate::process::Surroundings;

/// The folder in which setwise keeps what it can make again.
pub(super) struct Cache {
    folder: PathBuf,
}

impl Cache {
    pub(super) fn find(surroundings: &Surroundings) -> Result<Self, RunError> {
        let folder = surroundings.cache_folder()?.join("pulumi");
        fs::create_dir_all(&folder)
            .map_err(|cause| RunError::system(format_args!("make {}", folder.display()), cause))?;
        Ok(Self { folder })
    }

    pub(super) fn mappings(&self) -> PathBuf {
        self.folder.join("mappings")
    }

    /// A place for a note on this very file. It is another once the file has changed.
    pub(super) fn note_on(&self, file: &Path) -> io::Result<PathBuf> {
        Ok(self.folder.join(name_for(identity_of(file)?)).with_extension("engine"))
    }
}

/// Takes in a file's path, size and time of change.
pub(super) fn identity_of(file: &Path) -> io::Result<Sha256> {
    let metadata = fs::metadata(file)?;
    Ok(Sha256::new_with_prefix(format!(
        "{file:?} {} {} {}",
        metadata.size(),
        metadata.mtime(),
        metadata.mtime_nsec()
    )))
}

/// The name of what the cache has for this digest.
pub(super) fn name_for(digest: Sha256) -> String {
    digest.finalize()[..12].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// One file of the folder.
#[derive(Debug)]
enum Entry {
    /// The engine looks for its language hosts beside its own file, and warns of any others.
    Engine(PathBuf),
    Shim(PathBuf),
    Link(PathBuf),
}

/// What the folder is to hold, by the paths inside it.
#[derive(Debug, Default)]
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
    pub(super) fn provide(engine: &Engine, home: &Path) -> Result<Self, RunError> {
        let failed = |cause| RunError::system("make the shims for Pulumi's plugins", cause);
        let mut contents = Contents::default();
        contents.add_programs(engine).map_err(failed)?;
        contents.add_plugins(&home.join("plugins")).map_err(failed)?;

        let cache = Cache::find(&engine.surroundings)?.folder;
        let folder = cache.join(name_for(Sha256::new_with_prefix(format!("{contents:?}{SCRIPT}"))));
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
}

impl Contents {
    /// Adds the engine, and the plugins on PATH and beside it.
    fn add_programs(&mut self, engine: &Engine) -> io::Result<()> {
        let Engine { executable, surroundings, .. } = engine;
        let metadata = fs::metadata(executable)?;
        self.times.extend([metadata.mtime(), metadata.mtime_nsec(), metadata.size() as i64]);
        self.entries.insert("bin/pulumi".into(), Entry::Engine(executable.clone()));

        if !is_true(surroundings.variable("PULUMI_IGNORE_AMBIENT_PLUGINS")) {
            // Pulumi takes no plugin from a relative folder.
            for folder in surroundings.path().iter().filter(|folder| folder.is_absolute()) {
                for entry in entries(folder).unwrap_or_default().iter().filter(|entry| is_plugin(entry)) {
                    self.add(Path::new("bin"), entry);
                }
            }
        }
        for entry in entries(executable.parent().unwrap_or(executable))? {
            if entry.file_name().as_bytes().starts_with(b"pulumi-") {
                self.add(Path::new("bin"), &entry);
            }
        }
        Ok(())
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

/// The entries of a folder by name, and none if it is missing.
pub(super) fn entries(folder: &Path) -> io::Result<Vec<DirEntry>> {
    let mut entries: Vec<DirEntry> = match fs::read_dir(folder) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
        listing => listing?.collect::<io::Result<_>>()?,
    };
    entries.sort_by_cached_key(DirEntry::file_name);
    Ok(entries)
}
