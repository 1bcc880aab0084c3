//! Keeps the used parts of providers' mappings from run to run.
//!
//! A provider gives its mapping only whole. That of AWS has 13 MB, and every resource would wait for it.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::mapping::Mapping;

/// The files of one plugin, one for each resource type.
#[derive(Clone)]
pub(super) struct MappingCache {
    folder: PathBuf,
    /// Has taken in all that the mapping depends on.
    identity: DefaultHasher,
}

impl MappingCache {
    pub(super) fn of_plugin(folder: &Path, plugin: &Path) -> io::Result<Self> {
        let file = fs::metadata(plugin)?;
        let mut identity = DefaultHasher::new();
        (plugin, file.size(), file.mtime(), file.mtime_nsec()).hash(&mut identity);
        Ok(Self { folder: folder.to_owned(), identity })
    }

    /// One plugin can stand for many packages, and `Parameterize` tells it which.
    pub(super) fn add_parameters(&mut self, request: &[u8], response: &[u8]) {
        (request, response).hash(&mut self.identity);
    }

    /// A mapping that has this type, if an earlier run has kept one.
    pub(super) fn load(&self, token: &str) -> Option<Mapping> {
        let mapping = Mapping::read(&fs::read(self.file(token)).ok()?.into());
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
        let mut hasher = self.identity.clone();
        token.hash(&mut hasher);
        self.folder.join(format!("{:016x}.json", hasher.finish()))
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
        cache_in(&folder).store(SITE, &Mapping::read(&file.to_string().into())).unwrap();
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
