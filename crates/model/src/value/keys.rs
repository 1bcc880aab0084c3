//! The distinct keys of one value. A node has only the number of its key.

use std::hash::BuildHasher;

use foldhash::fast::{FixedState, RandomState};
use hashbrown::HashTable;

/// Room for the keys of a small resource is made at once. A plan builds thousands of those.
const FIRST_KEYS: usize = 14;

#[derive(Default)]
pub(super) struct Keys(Vec<Key>);

struct Key {
    text: Box<str>,
    /// Pairing needs it for every member, and few keys are distinct.
    hash: u64,
}

/// The same in every value and every run.
fn key_hash(key: &str) -> u64 {
    FixedState::default().hash_one(key)
}

impl Keys {
    /// Empty for a number that no key has.
    #[inline]
    pub(super) fn get(&self, id: u32) -> &str {
        self.0.get(id as usize).map_or("", |key| &key.text)
    }

    #[inline]
    pub(super) fn bytes(&self, id: u32) -> &[u8] {
        self.get(id).as_bytes()
    }

    #[inline]
    pub(super) fn hash(&self, id: u32) -> u64 {
        self.0.get(id as usize).map_or_else(|| key_hash(""), |key| key.hash)
    }

    pub(super) fn texts(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.iter().map(|key| &*key.text)
    }

    pub(super) fn contains(&self, text: &str) -> bool {
        self.0.iter().any(|key| *key.text == *text)
    }
}

/// Finds a key's number while the value is built.
#[derive(Default)]
pub(super) struct KeyIndex {
    ids: HashTable<u32>,
    hasher: RandomState,
}

impl KeyIndex {
    #[inline]
    pub(super) fn find(&self, key: &str, keys: &Keys) -> Option<u32> {
        let key = key.as_bytes();
        self.ids.find(self.hasher.hash_one(key), |&id| same_bytes(keys.bytes(id), key)).copied()
    }

    /// Adds a key that is not there yet, and gives it the next number.
    pub(super) fn add(&mut self, key: &str, keys: &mut Keys) -> u32 {
        if keys.0.is_empty() {
            self.ids = HashTable::with_capacity(FIRST_KEYS);
            keys.0.reserve(FIRST_KEYS);
        }
        let id = keys.0.len() as u32;
        keys.0.push(Key { text: key.into(), hash: key_hash(key) });
        let hash_of = |id: &u32| self.hasher.hash_one(keys.bytes(*id));
        self.ids.insert_unique(hash_of(&id), id, hash_of);
        id
    }
}

/// The same as `==`, which calls `memcmp`. For texts as short as keys, that call is most of the cost.
#[inline(always)]
pub(super) fn same_bytes(ours: &[u8], theirs: &[u8]) -> bool {
    #[inline(always)]
    fn same_ends<const N: usize>(ours: &[u8], theirs: &[u8]) -> bool {
        ours.first_chunk::<N>() == theirs.first_chunk() && ours.last_chunk::<N>() == theirs.last_chunk()
    }
    if ours.len() != theirs.len() {
        return false;
    }
    // The two ends overlap, and so cover all bytes.
    match ours.len() {
        0 => true,
        4..8 => same_ends::<4>(ours, theirs),
        8..16 => same_ends::<8>(ours, theirs),
        16..=32 => same_ends::<16>(ours, theirs),
        _ => ours == theirs,
    }
}

#[cfg(test)]
mod tests {
    use super::same_bytes;

    #[test]
    fn a_difference_in_any_byte_shows() {
        for length in 0..40 {
            let text = vec![b'a'; length];
            assert!(same_bytes(&text, &text.clone()));
            assert!(!same_bytes(&text, &vec![b'a'; length + 1]));
            for place in 0..length {
                let mut other = text.clone();
                other[place] = b'b';
                assert!(!same_bytes(&text, &other), "{place} of {length}");
            }
        }
    }
}
