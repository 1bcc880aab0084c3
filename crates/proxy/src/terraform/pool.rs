//! The elements of a set, from which matches are taken one by one without a search through all of them.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use setwise_model::{Kind, ValueRef};

use super::layout::Layout;

pub(super) struct Pool<'l, 'v> {
    element: &'l Layout,
    /// By their [`signature`], each group in the order of the set.
    groups: HashMap<u64, Vec<ValueRef<'v>>>,
}

impl<'l, 'v> Pool<'l, 'v> {
    pub(super) fn new(element: &'l Layout, values: impl Iterator<Item = ValueRef<'v>>) -> Self {
        let mut groups: HashMap<_, Vec<_>> = HashMap::new();
        for value in values {
            groups.entry(signature(element, value)).or_default().push(value);
        }
        Self { element, groups }
    }

    /// Removes the first element that `fits`, among those that have the same configured scalars as `like`.
    pub(super) fn take(
        &mut self,
        like: ValueRef<'_>,
        fits: impl Fn(ValueRef<'v>) -> bool,
    ) -> Option<ValueRef<'v>> {
        let group = self.groups.get_mut(&signature(self.element, like))?;
        let index = group.iter().position(|&candidate| fits(candidate))?;
        Some(group.remove(index))
    }
}

/// A hash of a scalar, or of those scalars of a block that no provider may fill in.
fn signature(layout: &Layout, element: ValueRef<'_>) -> u64 {
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    let is_scalar = |value: ValueRef<'_>| matches!(value.kind(), Kind::String | Kind::Number | Kind::Bool);
    if is_scalar(element) {
        return hasher.hash_one(element);
    }
    let mut sum = 0_u64;
    for member in element.children() {
        if is_scalar(member) && layout.field(member.key()).is_some_and(|field| !field.is_computed) {
            sum = sum.wrapping_add(hasher.hash_one((member.key(), member)));
        }
    }
    sum
}
