//! The elements of a set, from which matches are taken one by one without a search through all of them.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use setwise_model::{Field, Kind, SchemaRef, Shape, ValueRef};

use super::sameness::schema_of;

pub(super) struct Pool<'s, 'v> {
    element: SchemaRef<'s>,
    /// By their [`signature`], each group in the order of the set.
    groups: HashMap<u64, Vec<ValueRef<'v>>>,
}

impl<'s, 'v> Pool<'s, 'v> {
    pub(super) fn new(element: SchemaRef<'s>, values: impl Iterator<Item = ValueRef<'v>>) -> Self {
        let mut groups: HashMap<_, Vec<_>> = HashMap::new();
        for value in values {
            groups.entry(signature(Some(element), value)).or_default().push(value);
        }
        Self { element, groups }
    }

    /// Removes the first element that `fits`, among those that agree with `like` in all that must be configured.
    pub(super) fn take(
        &mut self,
        like: ValueRef<'_>,
        fits: impl Fn(ValueRef<'v>) -> bool,
    ) -> Option<ValueRef<'v>> {
        let group = self.groups.get_mut(&signature(Some(self.element), like))?;
        let index = group.iter().position(|&candidate| fits(candidate))?;
        Some(group.remove(index))
    }
}

/// A hash of all in a value that no provider may fill in, at any depth.
fn signature(schema: Option<SchemaRef<'_>>, value: ValueRef<'_>) -> u64 {
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    if matches!(value.kind(), Kind::String | Kind::Number | Kind::Bool) {
        return hasher.hash_one(value);
    }
    let is_ordered = value.kind() == Kind::Array && schema.is_none_or(|schema| schema.shape() != Shape::Set);
    let mut sum = 0_u64;
    for (index, child) in value.children().enumerate() {
        if schema.and_then(|schema| schema.field(child.key())).is_some_and(Field::is_computed) {
            continue;
        }
        let inner = signature(schema.and_then(|schema| schema_of(schema, child)), child);
        // Most members of a block are empty. An element counts even then, as `allow {}` does.
        if inner != 0 || value.kind() == Kind::Array {
            let place = if is_ordered { index } else { 0 };
            sum = sum.wrapping_add(hasher.hash_one((child.key(), place, inner)));
        }
    }
    sum
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use serde_json::json;
    use setwise_model::SchemaBuilder;

    use super::super::sameness::are_same;
    use super::*;
    use crate::logic::testing::value;

    #[test]
    fn blocks_that_differ_only_deep_inside_are_found_without_a_search() {
        let mut builder = SchemaBuilder::new();
        let root = builder
            .cty_type(&json!(["object", {"path": ["list", ["object", {"values": ["set", "string"]}]]}]));
        let element = builder.finish(root);
        let blocks =
            value(&(0..500).map(|number| json!({"path": [{"values": [format!("/{number}")]}]})).collect());
        let blocks: Vec<_> = blocks.view().children().collect();

        let mut pool = Pool::new(element.view(), blocks.iter().copied());
        let comparisons = Cell::new(0);
        for &wanted in blocks.iter().rev() {
            let fits = |candidate| {
                comparisons.set(comparisons.get() + 1);
                are_same(element.view(), candidate, wanted)
            };
            assert_eq!(pool.take(wanted, fits), Some(wanted));
        }
        assert_eq!(comparisons.get(), 500);
    }
}
