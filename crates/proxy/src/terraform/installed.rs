//! Finds an installed provider and verifies it. The engine verifies none that it attaches to.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::lock_file::Lock;
use crate::RunError;
use crate::process::Platform;

/// Large enough that reading costs little beside hashing, and small enough to stay in the cache.
const READ_SIZE: usize = 256 << 10;

/// Takes the checksum of each folder once in a run. A large provider has over a gigabyte.
#[derive(Default)]
pub(super) struct Verifier {
    checksums: Mutex<HashMap<PathBuf, String>>,
}

impl Verifier {
    /// The executable of a provider whose files are what the lock file says.
    ///
    /// The engine's platform is not known before a wrapper has started it. Then it is the one that `init` has installed.
    pub(super) fn executable(
        &self,
        lock: &Lock,
        data_folder: &Path,
        platform: Option<Platform>,
    ) -> Result<PathBuf, RunError> {
        let Lock { address, version, hashes } = lock;
        let platforms = data_folder.join("providers").join(address).join(version);
        let installed =
            || Platform::candidates().find(|platform| platforms.join(platform.name('_')).exists());
        let platform = platform.or_else(installed).unwrap_or(Platform::OWN).name('_');
        let folder = platforms.join(&platform);
        // With a plugin cache or a local mirror, the folder is a link.
        let real_folder = fs::canonicalize(&folder).map_err(|cause| {
            let place = data_folder.display();
            RunError::provider(format!(
                "{address} {version} is not installed for {platform} in {place} ({cause}); run `init`"
            ))
        })?;
        let unreadable = |cause| RunError::system(format_args!("read {}", real_folder.display()), cause);
        let files = files_in(&real_folder).map_err(unreadable)?;
        // Where the lock file has no checksum at all, the engine checks none either.
        if !hashes.is_empty() {
            if !hashes.iter().any(|hash| hash.starts_with("h1:")) {
                return Err(RunError::provider(format!(
                    "the lock file has no h1 checksum for {address} {version}, so its installed files cannot be verified; run `init`"
                )));
            }
            if !hashes.contains(&self.checksum(&real_folder, &files).map_err(unreadable)?) {
                return Err(RunError::provider(format!(
                    "the files of {address} {version} in {} match no checksum in the lock file. They have been altered, or the lock file has no h1 checksum for {platform}",
                    real_folder.display()
                )));
            }
        }
        match files.iter().find(|file| is_executable_of(file, lock.name())) {
            Some(file) => Ok(real_folder.join(file)),
            None => Err(RunError::provider(format!(
                "{} has no terraform-provider-{}",
                real_folder.display(),
                lock.name()
            ))),
        }
    }

    /// The checksum that the files around this executable were verified with, if they were.
    pub(super) fn verified_as(&self, executable: &Path) -> Option<String> {
        self.checksums.lock().get(executable.parent()?).cloned()
    }

    fn checksum(&self, folder: &Path, files: &[PathBuf]) -> io::Result<String> {
        if let Some(known) = self.checksums.lock().get(folder) {
            return Ok(known.clone());
        }
        let checksum = checksum(folder, files)?;
        self.checksums.lock().insert(folder.to_owned(), checksum.clone());
        Ok(checksum)
    }
}

/// The paths from `folder` to its files, in the order of their bytes.
fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder) {
        let entry = entry?;
        if !entry.file_type().is_dir() {
            files.push(entry.path().strip_prefix(folder).map_err(io::Error::other)?.to_owned());
        }
    }
    files.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(files)
}

/// The `h1:` checksum: the hash of a list that has a line with each file's hash and name.
fn checksum(folder: &Path, files: &[PathBuf]) -> io::Result<String> {
    let mut list = Sha256::new();
    for file in files {
        for byte in hash_of(&folder.join(file))? {
            list.update(format!("{byte:02x}"));
        }
        list.update([b"  ", file.as_os_str().as_bytes(), b"\n"].concat());
    }
    Ok(format!("h1:{}", BASE64_STANDARD.encode(list.finalize())))
}

fn hash_of(path: &Path) -> io::Result<[u8; 32]> {
    let mut reader = BufReader::with_capacity(READ_SIZE, File::open(path)?);
    let mut hash = Sha256::new();
    loop {
        let chunk = reader.fill_buf()?;
        let length = chunk.len();
        if length == 0 {
            return Ok(hash.finalize().into());
        }
        hash.update(chunk);
        reader.consume(length);
    }
}

/// The name may go on with a version or an extension.
fn is_executable_of(file: &Path, provider: &str) -> bool {
    let rest =
        file.to_str().and_then(|name| name.strip_prefix("terraform-provider-")?.strip_prefix(provider));
    rest.is_some_and(|rest| !rest.contains('/') && (rest.is_empty() || rest.starts_with(['_', '.'])))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `sha256sum LICENSE docs/a terraform-provider-depot_v1.0.0 | openssl sha256 -binary | base64`
    const CHECKSUM: &str = "h1:X+uMJR+zOpKI8VJe2/UgR1W/flqqWTygaozqh2cSAnc=";

    fn install(data_folder: &Path) -> (Lock, PathBuf) {
        let folder =
            data_folder.join("providers/example.test/acme/depot/1.0.0").join(Platform::OWN.name('_'));
        fs::create_dir_all(folder.join("docs")).unwrap();
        for name in ["terraform-provider-depot_v1.0.0", "LICENSE", "docs/a"] {
            fs::write(folder.join(name), name).unwrap();
        }
        let hashes = vec!["zh:00".into(), CHECKSUM.into()];
        (Lock { address: "example.test/acme/depot".into(), version: "1.0.0".into(), hashes }, folder)
    }

    #[test]
    fn the_files_that_the_lock_names_are_accepted() {
        let data_folder = tempfile::tempdir().unwrap();
        let (lock, _) = install(data_folder.path());
        let executable = Verifier::default().executable(&lock, data_folder.path(), None).unwrap();
        assert!(
            executable.ends_with(Path::new(&Platform::OWN.name('_')).join("terraform-provider-depot_v1.0.0"))
        );
    }

    #[test]
    fn the_folder_is_that_of_the_engines_platform() {
        let data_folder = tempfile::tempdir().unwrap();
        let (lock, folder) = install(data_folder.path());
        let other = Platform::candidates().find(|&platform| platform != Platform::OWN).unwrap();
        let find = |platform| Verifier::default().executable(&lock, data_folder.path(), platform);
        assert!(find(Some(other)).unwrap_err().to_string().contains(&other.name('_')));
        fs::rename(&folder, folder.with_file_name(other.name('_'))).unwrap();
        assert!(find(Some(other)).is_ok() && find(None).is_ok() && find(Some(Platform::OWN)).is_err());
    }

    #[rstest::rstest]
    #[case::none(&[], true)]
    #[case::only_of_the_archive(&["zh:00"], false)]
    fn a_lock_without_h1_means_what_it_does_to_the_engine(
        #[case] hashes: &[&str],
        #[case] is_accepted: bool,
    ) {
        let data_folder = tempfile::tempdir().unwrap();
        let lock = Lock {
            hashes: hashes.iter().map(|&hash| hash.into()).collect(),
            ..install(data_folder.path()).0
        };
        match Verifier::default().executable(&lock, data_folder.path(), None) {
            Ok(_) => assert!(is_accepted),
            Err(error) => assert!(!is_accepted && error.to_string().contains("has no h1 checksum")),
        }
    }

    #[rstest::rstest]
    #[case::altered("terraform-provider-depot_v1.0.0")]
    #[case::added("terraform-provider-depot")]
    fn any_other_file_is_refused(#[case] name: &str) {
        let data_folder = tempfile::tempdir().unwrap();
        let (lock, folder) = install(data_folder.path());
        fs::write(folder.join(name), "other").unwrap();
        let error = Verifier::default().executable(&lock, data_folder.path(), None).unwrap_err();
        assert!(error.to_string().contains("match no checksum"));
    }
}
