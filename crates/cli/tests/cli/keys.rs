//! How many of the catalogue's sets have a key.

use setwise_match::names::name_rank;
use setwise_model::{Field, SchemaRef, Schemas, Shape};

use crate::path;

/// The sets of objects that a configuration can fill, one for each field name.
fn sets_of(root: SchemaRef<'_>) -> Vec<Field<'_>> {
    let mut sets: Vec<Field<'_>> = Vec::new();
    let mut seen = Vec::new();
    let mut pending = vec![root];
    while let Some(object) = pending.pop() {
        for field in object.fields().filter(|field| !field.is_computed() || field.is_optional()) {
            let schema = field.schema();
            let inner = schema.element().unwrap_or(schema);
            if inner.shape() != Shape::Object {
                continue;
            }
            let is_set = schema.shape() == Shape::Set && !schema.is_single();
            if is_set && sets.iter().all(|set| set.name() != field.name()) {
                sets.push(field);
            }
            if !seen.contains(&inner) {
                seen.push(inner);
                pending.push(inner);
            }
        }
    }
    sets
}

fn may_be_inferred(field: Field<'_>) -> bool {
    let is_providers = field.is_computed() && (!field.is_optional() || field.name() == "id");
    let is_scalar = matches!(field.schema().shape(), Shape::String | Shape::Number);
    is_scalar && !is_providers && name_rank(field.name()).is_some()
}

#[test]
fn the_manual_says_how_many_sets_have_a_key() {
    let schemas = Schemas::builtin();
    let (mut all, mut declared, mut inferable) = (0, 0, 0);
    for name in schemas.types().filter(|name| !name.starts_with("data.")) {
        let schema = schemas.get(name).unwrap();
        for set in sets_of(schema.view()) {
            all += 1;
            if !set.schema().key().is_empty() {
                declared += 1;
            } else if set.schema().element().unwrap().fields().any(may_be_inferred) {
                inferable += 1;
            }
        }
    }
    let row = format!("| {all} | {declared} | {inferable} | {} |", all - declared - inferable);
    let manual = std::fs::read_to_string(path("../../docs/pairing.md")).unwrap();
    assert!(manual.contains(&row), "docs/pairing.md lacks {row}");
}
