//! The files of variables. An engine reads them again when it applies a saved plan, so it is given them as they were.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::terraform::is_rereadable;

const DEFAULT_NAMES: [&str; 2] = ["terraform.tfvars", "terraform.tfvars.json"];
const ENDINGS: [&str; 2] = [".auto.tfvars", ".auto.tfvars.json"];

/// Writes files into a private folder.
pub(super) struct Copier<'f> {
    folder: &'f Path,
    count: usize,
}

impl<'f> Copier<'f> {
    pub(super) fn new(folder: &'f Path) -> Self {
        Self { folder, count: 0 }
    }

    /// Copies a file that a pipe stands for, since that gives its content only once. Any other stays as it is named.
    pub(super) fn if_piped(&mut self, folder: &Path, file: &Path) -> io::Result<PathBuf> {
        let path = folder.join(file);
        if path.exists() && !is_rereadable(&path) { self.copy(&path) } else { Ok(file.into()) }
    }

    pub(super) fn copy(&mut self, file: &Path) -> io::Result<PathBuf> {
        self.write(&file.file_name().unwrap_or_default().to_string_lossy(), &fs::read(file)?)
    }

    /// The name stays at the end, since it tells the engine whether the file is JSON.
    fn write(&mut self, name: &str, content: &[u8]) -> io::Result<PathBuf> {
        self.count += 1;
        let copy = self.folder.join(format!("{}-{name}", self.count));
        fs::write(&copy, content)?;
        Ok(copy)
    }
}

/// The files that an engine reads unasked.
#[derive(PartialEq)]
pub(super) struct AutomaticFiles {
    /// In the order in which the engine reads them: the default ones first, and each group by name.
    contents: BTreeMap<(bool, String), Vec<u8>>,
}

impl AutomaticFiles {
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
        Ok(Self { contents })
    }

    /// Whether these give a value to each variable that the `later` ones do, and so can override all of them.
    pub(super) fn cover(&self, later: &Self) -> bool {
        self.names().zip(later.names()).is_some_and(|(own, later)| later.is_subset(&own))
    }

    pub(super) fn copies(&self, copier: &mut Copier<'_>) -> io::Result<Vec<PathBuf>> {
        self.contents.iter().map(|((_, name), content)| copier.write(name, content)).collect()
    }

    /// The variables that they set. `None` if one cannot be parsed.
    fn names(&self) -> Option<BTreeSet<String>> {
        let mut names = BTreeSet::new();
        for ((_, file), content) in &self.contents {
            let text = str::from_utf8(content).ok()?.trim_start_matches('\u{feff}');
            if file.ends_with(".json") {
                names.extend(
                    serde_json::from_str::<BTreeMap<String, serde::de::IgnoredAny>>(text).ok()?.into_keys(),
                );
            } else {
                let body = hcl_edit::parser::parse_body(text).ok()?;
                names.extend(body.attributes().map(|attribute| attribute.key.as_str().to_owned()));
            }
        }
        Some(names)
    }
}
