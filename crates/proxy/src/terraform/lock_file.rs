//! `.terraform.lock.hcl`: which providers a configuration uses, and their checksums.

use std::path::Path;
use std::{fs, io};

use hcl_edit::structure::Block;

use crate::RunError;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Lock {
    /// `HOST/NAMESPACE/NAME`.
    pub(super) address: String,
    pub(super) version: String,
    pub(super) hashes: Vec<String>,
}

impl Lock {
    /// The last part of the address.
    pub(super) fn name(&self) -> &str {
        self.address.rsplit('/').next().unwrap_or_default()
    }
}

/// With no lock file there are no providers: the engine starts none that is not in it.
pub(super) fn read(directory: &Path) -> Result<Vec<Lock>, RunError> {
    let path = directory.join(".terraform.lock.hcl");
    let action = format!("read {}", path.display());
    match fs::read_to_string(&path) {
        Ok(text) => parse(&text).map_err(|cause| RunError::system(action, cause)),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        Err(cause) => Err(RunError::system(action, cause)),
    }
}

fn parse(text: &str) -> Result<Vec<Lock>, String> {
    let body = hcl_edit::parser::parse_body(text.trim_start_matches('\u{feff}'))
        .map_err(|error| format!("line {}: {}", error.location().line(), error.message()))?;
    let locks = body.get_blocks("provider").map(lock_of).collect::<Option<_>>();
    locks.ok_or_else(|| "a provider lacks its address or its version".to_owned())
}

fn lock_of(block: &Block) -> Option<Lock> {
    let address = block.labels.first()?.as_str();
    let version = block.body.get_attribute("version")?.value.as_str()?;
    // Both become parts of a path.
    let parts: Vec<_> = address.split('/').chain(version.split('/')).collect();
    if parts.len() != 4 || parts.iter().any(|part| matches!(*part, "" | "." | "..")) {
        return None;
    }
    let mut hashes = Vec::new();
    if let Some(attribute) = block.body.get_attribute("hashes") {
        for hash in attribute.value.as_array()? {
            hashes.push(hash.as_str()?.to_owned());
        }
    }
    Some(Lock { address: address.to_owned(), version: version.to_owned(), hashes })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const FILE: &str = r#"# This file is maintained automatically.

provider "example.test/acme/depot" {
  version     = "1.2.3"
  constraints = "~> 1.2"
  hashes = [
    "h1:abc=", # for Linux
    "zh:def",
  ]
}
"#;

    #[rstest]
    #[case::as_written(FILE.to_owned())]
    #[case::saved_on_windows(format!("\u{feff}{}", FILE.replace('\n', "\r\n")))]
    fn a_lock_is_read(#[case] text: String) {
        let hashes = vec!["h1:abc=".into(), "zh:def".into()];
        let expected = Lock { address: "example.test/acme/depot".into(), version: "1.2.3".into(), hashes };
        assert_eq!(parse(&text), Ok(vec![expected]));
    }

    #[rstest]
    #[case::merge_conflict(format!("<<<<<<< ours\n{FILE}"))]
    #[case::no_version(FILE.replace("version", "release"))]
    #[case::path_that_leaves_the_folder(FILE.replace("acme", ".."))]
    fn a_damaged_file_is_refused(#[case] text: String) {
        assert!(parse(&text).is_err());
    }
}
