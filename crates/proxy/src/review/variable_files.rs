//! The files of variables that an engine reads unasked. OpenTofu refuses a saved plan once one of them has changed,
//! so it is then given the ones that the plan was made with.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};

const DEFAULT_NAMES: [&str; 2] = ["terraform.tfvars", "terraform.tfvars.json"];
const ENDINGS: [&str; 2] = [".auto.tfvars", ".auto.tfvars.json"];

#[derive(PartialEq)]
pub(super) struct VariableFiles {
    folder: PathBuf,
    /// In the order in which the engine reads them: the default ones first, and each group by name.
    contents: BTreeMap<(bool, String), Vec<u8>>,
}

impl VariableFiles {
    pub(super) fn read(folder: &Path) -> io::Result<Self> {
        let mut contents = BTreeMap::new();
        for entry in fs::read_dir(folder)? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            let is_automatic = ENDINGS.iter().any(|ending| name.ends_with(ending));
            let path = folder.join(&name);
            if (is_automatic || DEFAULT_NAMES.contains(&name.as_str())) && path.is_file() {
                contents.insert((is_automatic, name), fs::read(path)?);
            }
        }
        Ok(Self { folder: folder.to_owned(), contents })
    }

    /// If the files have changed since, writes them as they were, and gives the options that name those copies.
    pub(super) fn options_if_changed(&self, private_folder: &Path) -> io::Result<Vec<OsString>> {
        let mut options = Vec::new();
        if *self != Self::read(&self.folder)? {
            for ((_, name), content) in &self.contents {
                let copy = private_folder.join(name);
                fs::write(&copy, content)?;
                options.push(OsString::from_iter([OsStr::new("-var-file="), copy.as_os_str()]));
            }
        }
        Ok(options)
    }
}
