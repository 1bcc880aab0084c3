//! Which existing element a planned one stands for, now and once its unknowns are known.

use setwise_diff::{Pair, Position};
use setwise_model::{Kind, ValueRef};

/// A part of the existing resource that faces a part of the planned one.
pub(super) struct Source<'a> {
    /// `None` if the existing resource has nothing there.
    pub(super) value: Option<ValueRef<'a>>,
    pub(super) at: Position<'a>,
    /// Whether only the second plan can tell if the two really belong together.
    pub(super) is_open: bool,
}

impl<'a> Source<'a> {
    pub(super) fn root(value: ValueRef<'a>, at: Position<'a>) -> Self {
        Self { value: Some(value), at, is_open: false }
    }

    pub(super) fn member(&self, key: &str) -> Self {
        Self {
            value: self.value.and_then(|value| value.get(key)),
            at: self.at.member(key),
            is_open: self.is_open,
        }
    }

    /// Adds this array's elements to the sources of each element of `planned`.
    ///
    /// A pair for which `is_final` holds will be the same in the second plan. Of the elements that are
    /// left, an existing one is an open source of a planned one if `may_pair` holds for the two.
    pub(super) fn add_elements(
        &self,
        planned: ValueRef<'a>,
        is_final: impl Fn(&Pair, ValueRef<'a>, ValueRef<'a>) -> bool,
        may_pair: impl Fn(ValueRef<'a>, ValueRef<'a>) -> bool,
        sources: &mut [Vec<Self>],
    ) {
        let Some(existing) = self.value.filter(|value| value.kind() == Kind::Array) else { return };
        let alignment = self.at.align(existing, planned);
        let existing: Vec<_> = existing.children().collect();
        let planned: Vec<_> = planned.children().collect();
        let source = |old: usize, new: usize, is_open: bool| Self {
            value: Some(existing[old]),
            at: alignment.position(Some(old), Some(new)),
            is_open,
        };

        let mut is_taken = vec![false; existing.len()];
        let mut is_settled = vec![false; planned.len()];
        for pair in alignment.pairs() {
            let (old, new) = (pair.old_index(), pair.new_index());
            if pair.is_sure() && is_final(pair, existing[old], planned[new]) {
                sources[new].push(source(old, new, self.is_open));
                is_taken[old] = true;
                is_settled[new] = true;
            }
        }
        let left_over: Vec<_> = (0..existing.len()).filter(|&old| !is_taken[old]).collect();
        for new in (0..planned.len()).filter(|&new| !is_settled[new]) {
            for &old in &left_over {
                if may_pair(existing[old], planned[new]) {
                    sources[new].push(source(old, new, true));
                }
            }
        }
    }
}

/// No sources yet, for each element of an array.
pub(super) fn for_elements<'a>(array: ValueRef<'_>) -> Vec<Vec<Source<'a>>> {
    array.children().map(|_| Vec::new()).collect()
}
