//! Puts the changes of one property into the engine's format, so that it prints sets by element.
//!
//! A deletion has the old index, an addition the new one, and an update one index for both. So the format cannot
//! show an edit in an element that has moved, or a deletion and an addition at the same index.

use std::collections::{BTreeMap, BTreeSet};

use setwise_model::{Kind, SchemaRef, Shape, ValueRef, is_unset};
use setwise_paths::{Path, Segment};

use super::Verb;
use crate::{Change, Position};

/// The entries for one property, where the two values are at hand. Each goes no deeper than the schema's fields.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct ElementDiff {
    /// The places, for [`property_path`](super::property_path()).
    pub entries: Vec<(Path, Verb)>,
    /// Whether the changes lead into a set.
    pub enters_set: bool,
    /// Whether the entries show an edited element as deleted and added, or one as edited into another.
    pub is_misleading: bool,
    /// Whether some element has another index, so that a comparison by index would mislead.
    pub has_shifted: bool,
}

/// Where one change is, on the sides that have it.
struct Edit {
    old: Option<Path>,
    new: Option<Path>,
}

impl Edit {
    fn old_step(&self, depth: usize) -> Option<&Segment> {
        self.old.as_ref()?.segments().get(depth)
    }

    fn new_step(&self, depth: usize) -> Option<&Segment> {
        self.new.as_ref()?.segments().get(depth)
    }

    fn step(&self, depth: usize) -> Option<&Segment> {
        self.old_step(depth).or(self.new_step(depth))
    }
}

/// The two values at one place, which has the same path on both sides.
#[derive(Clone, Copy)]
struct Sides<'v> {
    old: ValueRef<'v>,
    new: ValueRef<'v>,
}

impl ElementDiff {
    /// `changes` are those between the two resources that lie in `property`.
    pub fn of(
        property: &str,
        old: ValueRef<'_>,
        new: ValueRef<'_>,
        changes: &[&Change],
        root: &Position<'_>,
    ) -> Self {
        let edits: Vec<_> = changes
            .iter()
            .map(|change| Edit { old: change.old_location(), new: change.new_location() })
            .collect();
        let mut result = Self::default();
        result.add_member(property, Sides { old, new }, &edits.iter().collect::<Vec<_>>(), &[], root);
        result
    }

    fn add_member(
        &mut self,
        key: &str,
        parents: Sides<'_>,
        edits: &[&Edit],
        place: &[Segment],
        at: &Position<'_>,
    ) {
        let place = [place, &[Segment::Key(key.to_owned())]].concat();
        match (parents.old.get(key), parents.new.get(key)) {
            (old, _) if is_unset(old) => self.push(&place, Verb::Add),
            (Some(old), Some(new)) if new.kind() != Kind::Null => {
                self.add_value(Sides { old, new }, edits, &place, &at.member(key));
            }
            _ => self.push(&place, Verb::Delete),
        }
    }

    fn add_value(&mut self, sides: Sides<'_>, edits: &[&Edit], place: &[Segment], at: &Position<'_>) {
        let are_both = |kind| sides.old.kind() == kind && sides.new.kind() == kind;
        let is_in_element = |edit: &&Edit| matches!(edit.step(place.len()), Some(Segment::Index(_)));
        if are_both(Kind::Array) && edits.iter().all(is_in_element) {
            self.add_elements(sides, edits, place, at);
        } else if are_both(Kind::Object)
            && let Some(fields) = by_field(edits, place.len(), at.schema())
        {
            for (key, edits) in fields {
                self.add_member(key, sides, &edits, place, at);
            }
        } else {
            self.push(place, Verb::Update);
        }
    }

    fn add_elements(&mut self, sides: Sides<'_>, edits: &[&Edit], place: &[Segment], at: &Position<'_>) {
        self.enters_set |= at.is_set();
        // Each edit is in one of the two, by its old index if it has one.
        let mut deleted: BTreeMap<usize, Vec<&Edit>> = BTreeMap::new();
        let mut added: BTreeMap<usize, Vec<&Edit>> = BTreeMap::new();
        for &edit in edits {
            match (edit.old_step(place.len()), edit.new_step(place.len())) {
                (Some(&Segment::Index(index)), _) => deleted.entry(index as usize).or_default().push(edit),
                (_, Some(&Segment::Index(index))) => added.entry(index as usize).or_default().push(edit),
                _ => {}
            }
        }

        let element = |index: usize| [place, &[Segment::Index(index as i64)]].concat();
        let (old_elements, new_elements): (Vec<_>, Vec<_>) =
            (sides.old.children().collect(), sides.new.children().collect());
        let alignment = at.align(sides.old, sides.new);
        for pair in alignment.pairs() {
            let (old, new) = (pair.old_index(), pair.new_index());
            self.has_shifted |= old != new;
            if !deleted.contains_key(&old) && !added.contains_key(&new) {
                continue;
            }
            if old == new {
                let inner =
                    [deleted.remove(&old).unwrap_or_default(), added.remove(&new).unwrap_or_default()];
                let sides = Sides { old: old_elements[old], new: new_elements[new] };
                self.add_value(
                    sides,
                    &inner.concat(),
                    &element(new),
                    &alignment.position(Some(old), Some(new)),
                );
            } else {
                deleted.entry(old).or_default();
                added.entry(new).or_default();
                self.is_misleading = true;
            }
        }

        for &index in deleted.keys().chain(added.keys()).collect::<BTreeSet<_>>() {
            let verb = match (deleted.contains_key(&index), added.contains_key(&index)) {
                (true, true) => Verb::Update,
                (true, false) => Verb::Delete,
                (false, _) => Verb::Add,
            };
            self.is_misleading |= verb == Verb::Update;
            self.push(&element(index), verb);
        }
    }

    fn push(&mut self, place: &[Segment], verb: Verb) {
        self.entries.push((place.iter().cloned().collect(), verb));
    }
}

/// The edits of an object by its fields. `None` if one is in no field that the schema names.
fn by_field<'e>(
    edits: &[&'e Edit],
    depth: usize,
    schema: Option<SchemaRef<'_>>,
) -> Option<BTreeMap<&'e str, Vec<&'e Edit>>> {
    let mut fields: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for &edit in edits {
        let Segment::Key(key) = edit.step(depth)? else { return None };
        field_schema(schema?, key)?;
        fields.entry(key.as_str()).or_default().push(edit);
    }
    Some(fields)
}

/// The schema of a field of a block, or of the blocks in an array. A key of a map is no field.
fn field_schema<'s>(schema: SchemaRef<'s>, key: &str) -> Option<SchemaRef<'s>> {
    let is_array = matches!(schema.shape(), Shape::List | Shape::Set);
    let block = if is_array { schema.element()? } else { schema };
    Some(block.field(key)?.schema())
}
