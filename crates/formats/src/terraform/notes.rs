//! What `setwise run` leaves in a saved plan, after the private bytes of a resource's change.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// No provider's private bytes hold this: both SDKs write JSON there.
const SEPARATOR: &[u8] = b"\0setwise notes 1\0";

/// Notes on one planned change. They hold places and digests, and no value.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct ChangeNotes {
    /// JSON pointers into the existing resource, to where a kept value differs from the configured one.
    pub kept: Vec<String>,
    /// A digest of each top-level field that the configuration knows. A request to create has nothing else by
    /// which to tell its resource.
    pub configured: Option<BTreeMap<String, String>>,
}

impl ChangeNotes {
    /// The provider's private bytes, followed by these notes.
    pub fn after(&self, private: &[u8]) -> Vec<u8> {
        let notes = serde_json::to_vec(self).expect("strings and maps of them are JSON");
        [private, SEPARATOR, &notes].concat()
    }

    /// The provider's own part of some private bytes, and the notes if it has any that can be read.
    pub fn split(private: &[u8]) -> (&[u8], Option<Self>) {
        match memchr::memmem::rfind(private, SEPARATOR) {
            Some(end) => (&private[..end], serde_json::from_slice(&private[end + SEPARATOR.len()..]).ok()),
            None => (private, None),
        }
    }
}
