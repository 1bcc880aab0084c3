//! The parts of the catalogue that are JSON Schemas. `scripts/bundles.py` writes them, and describes the layout.
//!
//! Packed schemas cannot hold them, since they have keys and types that contain themselves.

use std::sync::LazyLock;

use serde_json::Value as Json;

use super::pack::inflate;

#[cfg(feature = "catalogue")]
mod bytes {
    pub(super) const KUBERNETES: &[u8] = include_bytes!("../../data/kubernetes.bundle");
    pub(super) const CLOUDFORMATION: &[u8] = include_bytes!("../../data/cloudformation.bundle");
}

#[cfg(not(feature = "catalogue"))]
mod bytes {
    pub(super) const KUBERNETES: &[u8] = b"\n";
    pub(super) const CLOUDFORMATION: &[u8] = b"\n";
}

pub(super) static KUBERNETES: LazyLock<Bundle> = LazyLock::new(|| Bundle::open(bytes::KUBERNETES));
pub(super) static CLOUDFORMATION: LazyLock<Bundle> = LazyLock::new(|| Bundle::open(bytes::CLOUDFORMATION));

const TESTED: &str = "a test reads every entry of the bundles";

pub(super) struct Bundle {
    /// Sorted by name.
    entries: Vec<Entry>,
}

struct Entry {
    name: &'static str,
    compressed: &'static [u8],
}

impl Bundle {
    /// Reads the index alone.
    fn open(bytes: &'static [u8]) -> Self {
        let lines: Vec<_> = bytes.split(|&byte| byte == b'\n').take_while(|line| !line.is_empty()).collect();
        let index_length: usize = lines.iter().map(|line| line.len() + 1).sum();
        let mut rest = &bytes[index_length + 1..];
        let mut entries = Vec::with_capacity(lines.len());
        for line in lines {
            let (name, length) = str::from_utf8(line).expect(TESTED).split_once(' ').expect(TESTED);
            let compressed = rest.split_off(..length.parse().expect(TESTED)).expect(TESTED);
            entries.push(Entry { name, compressed });
        }
        Self { entries }
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &'static str> {
        self.entries.iter().map(|entry| entry.name)
    }

    pub(super) fn get(&self, name: &str) -> Option<Json> {
        let position = self.entries.binary_search_by_key(&name, |entry| entry.name).ok()?;
        let mut no_limit = u64::MAX;
        Some(inflate(self.entries[position].compressed, &mut no_limit).expect(TESTED))
    }
}
