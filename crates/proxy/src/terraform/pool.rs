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

    /// Removes the first element that `fits`, among those that agree with `like` in all that must be configured.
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

/// A hash of all in a value that no provider may fill in, at any depth.
fn signature(layout: &Layout, value: ValueRef<'_>) -> u64 {
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    if matches!(value.kind(), Kind::String | Kind::Number | Kind::Bool) {
        return hasher.hash_one(value);
    }
    let mut sum = 0_u64;
    for (index, child) in value.children().enumerate() {
        let field = layout.field(child.key());
        if field.is_some_and(|field| field.is_computed) {
            continue;
        }
        let inner =
            signature(field.map(|field| &field.layout).or(layout.element()).unwrap_or(&Layout::Any), child);
        // Most members of a block are empty. An element counts even then, as `allow {}` does.
        if inner != 0 || value.kind() == Kind::Array {
            let place =
                if matches!(layout, Layout::Set(_)) || value.kind() != Kind::Array { 0 } else { index };
            sum = sum.wrapping_add(hasher.hash_one((child.key(), place, inner)));
        }
    }
    sum
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use serde_json::json;

    use super::super::layout::{Field, Form};
    use super::*;
    use crate::logic::testing::value;

    #[test]
    fn blocks_that_differ_only_deep_inside_are_found_without_a_search() {
        let field = |layout, form| Field {
            layout,
            form,
            is_optional: true,
            is_computed: false,
            is_write_only: false,
        };
        let inner = Layout::Object(
            [("values".to_owned(), field(Layout::Set(Box::new(Layout::String)), Form::Plain))].into(),
        );
        let element =
            Layout::Object([("path".to_owned(), field(Layout::List(Box::new(inner)), Form::Block))].into());
        let blocks =
            value(&(0..500).map(|number| json!({"path": [{"values": [format!("/{number}")]}]})).collect());
        let blocks: Vec<_> = blocks.view().children().collect();

        let mut pool = Pool::new(&element, blocks.iter().copied());
        let comparisons = Cell::new(0);
        for &wanted in blocks.iter().rev() {
            let fits = |candidate| {
                comparisons.set(comparisons.get() + 1);
                element.are_same(candidate, wanted)
            };
            assert_eq!(pool.take(wanted, fits), Some(wanted));
        }
        assert_eq!(comparisons.get(), 500);
    }
}
