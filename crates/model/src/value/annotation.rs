//! Bytes that a codec attaches to a value, to write it back as it was read.

use super::ValueRef;

/// Few values have one, so they stand beside the nodes, in the nodes' order.
#[derive(Default)]
pub(super) struct Annotations(Vec<Annotation>);

struct Annotation {
    node: u32,
    bytes: Box<[u8]>,
}

impl Annotations {
    /// `node` is never before one that has an annotation already.
    pub(super) fn set(&mut self, node: u32, bytes: &[u8]) {
        let Self(all) = self;
        all.pop_if(|last| last.node == node);
        all.push(Annotation { node, bytes: bytes.into() });
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    fn get(&self, node: u32) -> Option<&[u8]> {
        let Self(all) = self;
        let position = all.binary_search_by_key(&node, |annotation| annotation.node).ok()?;
        Some(&all[position].bytes)
    }
}

impl<'a> ValueRef<'a> {
    /// What the codec that read this value noted on it, such as what is already known of an unknown.
    ///
    /// Like a mark, it follows the value into copies and never affects equality. It is never printed,
    /// and may hold parts of a secret.
    #[inline]
    pub fn annotation(self) -> Option<&'a [u8]> {
        self.arena.annotations.get(self.index)
    }
}
