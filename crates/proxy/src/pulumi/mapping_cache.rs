//! Keeps the used parts of providers' mappings from run to run.
//!
//! A provider gives its mapping only whole. That of AWS has 13 MB, and every resource would wait for it.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::mapping::Mapping;
use super::shims::{identity_of, name_for};

/// The files of one plugin, one for each resource type.
#[derive(Clone)]
pub(super) struct MappingCache {
    folder: PathBuf,
    /// Has taken in all that the mapping depends on.
    identity: Sha256,
}

impl MappingCache {
    pub(super) fn of_plugin(folder: &Path, plugin: &Path) -> io::Result<Self> {
        Ok(Self { folder: folder.to_owned(), identity: identity_of(plugin)? })
    }

    /// One plugin can stand for many packages, and `Parameterize` tells it which.
    pub(super) fn add_parameters(&mut self, request: &[u8], response: &[u8]) {
        for message in [request, response] {
            self.identity.update(Sha256::digest(message));
        }
    }

    /// A mapping that has this type, if an earlier run has kept one.
    pub(super) fn load(&self, token: &str) -> Option<Mapping> {
        let mapping = Mapping::read(&fs::read(self.file(token)).ok()?.into()).ok()?;
        mapping.has(token).then_some(mapping)
    }

    /// Another run may read at the same time, so the file appears whole.
    pub(super) fn store(&self, token: &str, mapping: &Mapping) -> io::Result<()> {
        let Some(excerpt) = mapping.excerpt(token) else { return Ok(()) };
        fs::create_dir_all(&self.folder)?;
        let mut draft = NamedTempFile::new_in(&self.folder)?;
        draft.write_all(excerpt.as_bytes())?;
        draft.persist(self.file(token))?;
        Ok(())
    }

    fn file(&self, token: &str) -> PathBuf {
        self.folder.join(name_for(self.identity.clone().chain_update(token))).with_extension("json")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tempfile::TempDir;

    use super::*;

    const SITE: &str = "edge:index/site:Site";

    fn cache_in(folder: &TempDir) -> MappingCache {
        MappingCache::of_plugin(&folder.path().join("mappings"), &folder.path().join("plugin")).unwrap()
    }

    /// A folder with a plugin, whose type for sites is kept.
    fn warm() -> TempDir {
        let origin = json!({"type": 7, "optional": true, "element": {"resource": {"id": {"type": 4}}}});
        let file = json!({
            "provider": {"resources": {"edge_site": {"origin": origin}, "edge_zone": {}}},
            "resources": {"edge_site": {"tok": SITE}, "edge_zone": {"tok": "edge:index/zone:Zone"}},
        });
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("plugin"), "one").unwrap();
        cache_in(&folder).store(SITE, &Mapping::read(&file.to_string().into()).unwrap()).unwrap();
        folder
    }

    #[test]
    fn a_later_run_has_the_sets_of_a_kept_type() {
        let folder = warm();
        let schema = cache_in(&folder).load(SITE).unwrap().resource_type(SITE, None).schema.unwrap();
        assert_eq!(schema.view().field("origins").unwrap().schema().shape(), setwise_model::Shape::Set);
        assert!(cache_in(&folder).load("edge:index/zone:Zone").is_none());
    }

    #[test]
    fn another_build_of_the_plugin_is_asked_again() {
        let folder = warm();
        fs::write(folder.path().join("plugin"), "another").unwrap();
        assert!(cache_in(&folder).load(SITE).is_none());
    }

    #[test]
    fn a_plugin_with_other_parameters_is_asked_again() {
        let folder = warm();
        let mut cache = cache_in(&folder);
        cache.add_parameters(b"edge 2.0.0", b"");
        assert!(cache.load(SITE).is_none());
    }

    #[test]
    fn a_damaged_file_counts_as_missing() {
        let folder = warm();
        fs::write(cache_in(&folder).file(SITE), "{\"provider\":").unwrap();
        assert!(cache_in(&folder).load(SITE).is_none());
    }
}
