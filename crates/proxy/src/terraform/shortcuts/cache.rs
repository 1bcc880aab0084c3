//! Keeps providers' schemas from run to run, under the checksum of their files. A schema holds no value.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use bytes::Bytes;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::super::wire::Protocol;
use crate::process::Surroundings;

/// Past this size, the files that have not been used for the longest go.
const MAX_BYTES: u64 = 256 << 20;
const DIGEST_LENGTH: usize = 32;

#[derive(Clone, Copy)]
pub(in crate::terraform) enum Answer {
    Schema,
    Identities,
}

/// The files of one provider. Each has the digest of the rest, the protocol's number, and the answer.
pub(in crate::terraform) struct SchemaCache {
    stem: PathBuf,
}

impl SchemaCache {
    pub(in crate::terraform) fn of(checksum: &str, surroundings: &Surroundings) -> Option<Self> {
        // A provider can have types behind a switch in its environment. Other values change with each login.
        let mut identity = Sha256::new_with_prefix(checksum);
        for (name, value) in &surroundings.environment {
            let value = value.to_string_lossy().to_lowercase();
            let is_switch =
                ["0", "1", "f", "t", "false", "true", "no", "yes", "off", "on"].contains(&value.as_str());
            if is_switch && name != "SHLVL" {
                identity.update([name.as_encoded_bytes(), b"=", value.as_bytes(), b"\0"].concat());
            }
        }
        let folder = surroundings.cache_folder().ok()?.join("schemas");
        Some(Self { stem: folder.join(BASE64_URL_SAFE_NO_PAD.encode(identity.finalize())) })
    }

    fn file(&self, answer: Answer) -> PathBuf {
        self.stem.with_extension(match answer {
            Answer::Schema => "schema",
            Answer::Identities => "identities",
        })
    }

    /// `None` if there is no such file, or a damaged one.
    pub(in crate::terraform) fn load(&self, answer: Answer) -> Option<(Protocol, Bytes)> {
        let mut content = Bytes::from(fs::read(self.file(answer)).ok()?);
        let digest = (content.len() > DIGEST_LENGTH).then(|| content.split_to(DIGEST_LENGTH))?;
        let protocol =
            [Protocol::Five, Protocol::Six].into_iter().find(|&protocol| protocol as u8 == content[0])?;
        _ = File::open(self.file(answer)).and_then(|file| file.set_modified(SystemTime::now()));
        (Sha256::digest(&content)[..] == digest).then(|| (protocol, content.slice(1..)))
    }

    /// A cache that cannot be written only costs the next run some time.
    pub(in crate::terraform) fn store(&self, answer: Answer, protocol: Protocol, message: &[u8]) {
        if let Err(cause) = write(&self.file(answer), &[&[protocol as u8], message].concat()) {
            log::debug!("event=cache-not-written cause={:?}", cause.to_string());
        }
    }
}

/// Another run may read at the same time, so the file appears whole.
fn write(file: &Path, content: &[u8]) -> io::Result<()> {
    let folder = file.parent().ok_or(io::ErrorKind::NotFound)?;
    fs::create_dir_all(folder)?;
    let mut draft = NamedTempFile::new_in(folder)?;
    draft.write_all(&Sha256::digest(content))?;
    draft.write_all(content)?;
    draft.persist(file)?;
    trim(folder, MAX_BYTES)
}

fn trim(folder: &Path, max_bytes: u64) -> io::Result<()> {
    let described = |entry: fs::DirEntry| {
        let metadata = entry.metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len(), entry.path()))
    };
    let mut files: Vec<_> = fs::read_dir(folder)?.flatten().filter_map(described).collect();
    files.sort();
    let mut total = 0;
    for (_, size, path) in files.into_iter().rev() {
        total += size;
        if total > max_bytes {
            // Another run may have removed it.
            _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cache(folder: &Path, checksum: &str, variable: &str) -> SchemaCache {
        let mut surroundings = Surroundings::own().unwrap();
        surroundings.set("XDG_CACHE_HOME", folder);
        surroundings.set("BETA", variable);
        SchemaCache::of(checksum, &surroundings).unwrap()
    }

    #[test]
    fn an_answer_serves_only_the_same_files_under_the_same_switches_and_while_it_is_whole() {
        let folder = tempfile::tempdir().unwrap();
        let load = |checksum, variable| cache(folder.path(), checksum, variable).load(Answer::Schema);
        let first = cache(folder.path(), "h1:a", "a token");
        first.store(Answer::Schema, Protocol::Six, b"schema");
        assert_eq!(load("h1:a", "another token"), Some((Protocol::Six, Bytes::from("schema"))));
        assert_eq!((load("h1:b", "a token"), load("h1:a", "true")), (None, None));

        let whole = fs::read(first.file(Answer::Schema)).unwrap();
        for length in 0..whole.len() {
            fs::write(first.file(Answer::Schema), &whole[..length]).unwrap();
            assert_eq!(first.load(Answer::Schema), None);
        }
    }

    #[test]
    fn the_oldest_files_give_way() {
        let folder = tempfile::tempdir().unwrap();
        for (age, name) in [(2, "old"), (1, "new")] {
            fs::write(folder.path().join(name), "12345").unwrap();
            let time = SystemTime::now() - std::time::Duration::from_secs(age);
            File::open(folder.path().join(name)).unwrap().set_modified(time).unwrap();
        }
        trim(folder.path(), 9).unwrap();
        assert!(!folder.path().join("old").exists() && folder.path().join("new").exists());
    }
}
