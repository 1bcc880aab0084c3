//! Finds many secrets in a text at once.
//!
//! This is a sorted list and not an automaton, which would take some fifty times the size of the secrets. A plan
//! that uploads a file has megabytes of them.

use std::ops::Range;

use foldhash::HashSet;

/// A secret is sought inside longer texts from this many bytes on. A shorter one would be found by chance.
pub(super) const MIN_INSIDE: usize = 6;
/// A longer secret is sought in pieces. That bounds the work at each byte, and also finds an edited copy.
const MAX_PIECE: usize = 256;

/// Where a secret stands in a text.
#[derive(Clone)]
pub(super) struct Occurrence<'s> {
    pub(super) range: Range<usize>,
    pub(super) secret: &'s str,
}

#[derive(Default)]
pub(super) struct Search {
    sorted: Vec<Box<str>>,
    /// How the secrets start. Nearly every place in a text is ruled out by this alone.
    starts: HashSet<[u8; MIN_INSIDE]>,
}

impl Search {
    pub(super) fn new(secrets: impl IntoIterator<Item = Box<str>>) -> Self {
        let mut sorted = Vec::new();
        for secret in secrets {
            let mut rest = &*secret;
            while rest.len() > MAX_PIECE {
                // Half a piece is always left, so that the last one is not short enough to be found by chance.
                let mut length = MAX_PIECE.min(rest.len() - MAX_PIECE / 2);
                while !rest.is_char_boundary(length) {
                    length -= 1;
                }
                sorted.push(rest[..length].into());
                rest = &rest[length..];
            }
            sorted.push(Box::<str>::from(rest));
        }
        sorted.sort_unstable();
        sorted.dedup();
        let starts = sorted.iter().filter_map(|secret| secret.as_bytes().first_chunk().copied()).collect();
        Self { sorted, starts }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.sorted.is_empty()
    }

    /// The secrets in a text, from its start to its end. One that lies wholly inside another is left out.
    pub(super) fn find(&self, text: &[u8]) -> Vec<Occurrence<'_>> {
        let mut found: Vec<Occurrence<'_>> = Vec::new();
        for (start, window) in text.windows(MIN_INSIDE).enumerate() {
            if self.starts.contains(window)
                && let Some(secret) = self.longest_at_start_of(&text[start..])
                && found.last().is_none_or(|last| last.range.end < start + secret.len())
            {
                found.push(Occurrence { range: start..start + secret.len(), secret });
            }
        }
        found
    }

    fn longest_at_start_of(&self, mut text: &[u8]) -> Option<&str> {
        while text.len() >= MIN_INSIDE {
            let after = self.sorted.partition_point(|secret| secret.as_bytes() <= text);
            let nearest = &self.sorted[after.checked_sub(1)?];
            let common = nearest.bytes().zip(text).take_while(|(ours, theirs)| ours == *theirs).count();
            if common == nearest.len() {
                return Some(nearest);
            }
            // A secret that the text starts with sorts before the nearest one, so that starts with it too.
            text = &text[..common];
        }
        None
    }
}
