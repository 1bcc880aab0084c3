//! Keeps the bare engine from applying a saved plan that only setwise can apply rightly.
//!
//! Where kept values are still to be decided, the bare engine would write the configured ones without a word. Where a
//! replacement keeps values, it would delete the resource and then reject the new one.
//! A saved plan holds a copy of the lock file, and the engine applies it only if that is the stack's. So setwise
//! seals the plan with one more entry in that copy. `show` still reads it.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use prost::Message;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::RunError;

const LOCK_FILE: &str = ".terraform.lock.hcl";
const SEAL: &str =
    "\nprovider \"setwise.invalid/apply-this-plan/through-setwise-run\" {\n  version = \"0.0.0\"\n}\n";
/// Older engines refuse any variable beside a saved plan, and so the gate too.
const FIRST_WITH_VARIABLES: semver::Version = semver::Version::new(1, 10, 0);

/// The member `tfplan`.
#[derive(Message)]
struct Plan {
    #[prost(string, tag = "14")]
    engine_version: String,
}

/// A plan that cannot be sealed is removed.
pub(super) fn seal(path: &Path) -> Result<(), RunError> {
    let seal = || {
        let path = path.canonicalize()?;
        let mut archive = ZipArchive::new(File::open(&path)?)?;
        let lock = [member(&mut archive, LOCK_FILE)?, SEAL.into()].concat();
        let draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        copy_with_lock(archive, &lock, draft.as_file())?;
        draft.as_file().set_permissions(path.metadata()?.permissions())?;
        draft.persist(&path).map(drop).map_err(io::Error::from)
    };
    seal().map_err(|cause: io::Error| {
        let fate = if path.is_file() && fs::remove_file(path).is_ok() { "was removed" } else { "must not be applied" };
        RunError::unsupported(format!(
            "{} {fate}: only setwise can apply it rightly, and it cannot be kept from the bare engine, as when it is encrypted ({cause}). Apply without a saved plan",
            path.display()
        ))
    })
}

pub(super) fn is_sealed(path: &Path) -> bool {
    let lock = open(path).and_then(|mut archive| member(&mut archive, LOCK_FILE).ok());
    lock.is_some_and(|lock| lock.ends_with(SEAL.as_bytes()))
}

/// A copy in the private folder that the engine will apply, if this is a sealed plan.
pub(super) fn unsealed(path: &Path, private_folder: &Path) -> Result<Option<PathBuf>, RunError> {
    // The engine says what is wrong with a file that is no plan.
    let Some(mut archive) = open(path) else { return Ok(None) };
    let lock = member(&mut archive, LOCK_FILE).unwrap_or_default();
    let Some(lock) = lock.strip_suffix(SEAL.as_bytes()) else { return Ok(None) };
    let copy = private_folder.join("unsealed.tfplan");
    let written = File::create(&copy).and_then(|file| copy_with_lock(archive, lock, &file));
    written.map_err(|cause| RunError::system(format_args!("copy {}", path.display()), cause))?;
    Ok(Some(copy))
}

/// The member that has the changes. `None` if this is no plan, or an encrypted one.
pub(super) fn changes(path: &Path) -> Option<Vec<u8>> {
    member(&mut open(path)?, "tfplan").ok()
}

/// Whether the engine that made this plan, and so the one that applies it, can be held at the gate.
pub(crate) fn allows_gate(path: &Path) -> bool {
    let plan = changes(path).and_then(|bytes| Plan::decode(&bytes[..]).ok());
    let version = plan.and_then(|plan| semver::Version::parse(&plan.engine_version).ok());
    version.is_none_or(|version| version >= FIRST_WITH_VARIABLES)
}

fn open(path: &Path) -> Option<ZipArchive<File>> {
    ZipArchive::new(File::open(path.is_file().then_some(path)?).ok()?).ok()
}

fn member(archive: &mut ZipArchive<File>, name: &str) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    archive.by_name(name)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn copy_with_lock(mut archive: ZipArchive<File>, lock: &[u8], target: &File) -> io::Result<()> {
    let mut writer = ZipWriter::new(target);
    let lock_index = archive.index_for_name(LOCK_FILE);
    for index in (0..archive.len()).filter(|&index| Some(index) != lock_index) {
        writer.raw_copy_file(archive.by_index_raw(index)?)?;
    }
    writer.start_file(LOCK_FILE, SimpleFileOptions::default())?;
    writer.write_all(lock)?;
    writer.finish()?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write_plan(path: &Path, engine_version: &str) {
        let mut writer = ZipWriter::new(File::create(path).unwrap());
        let plan = Plan { engine_version: engine_version.into() }.encode_to_vec();
        for (name, content) in [("tfplan", &plan[..]), (LOCK_FILE, b"# locks\n")] {
            writer.start_file(name, SimpleFileOptions::default()).unwrap();
            writer.write_all(content).unwrap();
        }
        writer.finish().unwrap();
    }

    #[test]
    fn only_the_private_copy_of_a_sealed_plan_has_the_stacks_locks() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("plan.out");
        write_plan(&path, "1.15.5");
        assert_eq!(unsealed(&path, folder.path()).unwrap(), None);

        seal(&path).unwrap();
        let lock_of = |path: &Path| member(&mut open(path).unwrap(), LOCK_FILE).unwrap();
        assert_ne!(lock_of(&path), b"# locks\n");
        let copy = unsealed(&path, folder.path()).unwrap().unwrap();
        assert_eq!(lock_of(&copy), b"# locks\n");
        assert_eq!(
            member(&mut open(&copy).unwrap(), "tfplan").unwrap(),
            member(&mut open(&path).unwrap(), "tfplan").unwrap()
        );
    }

    #[test]
    fn an_encrypted_plan_is_not_left_for_the_bare_engine() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("plan.out");
        fs::write(&path, r#"{"encrypted_data": ""}"#).unwrap();
        assert!(seal(&path).unwrap_err().to_string().contains("was removed") && !path.exists());
    }

    #[rstest::rstest]
    #[case("1.5.7", false)]
    #[case("1.10.0", true)]
    fn an_old_engine_takes_no_gate_beside_a_plan(#[case] version: &str, #[case] expected: bool) {
        let file = tempfile::NamedTempFile::new().unwrap();
        write_plan(file.path(), version);
        assert_eq!(allows_gate(file.path()), expected);
    }
}
