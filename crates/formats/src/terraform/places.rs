//! Puts what Terraform keeps beside a value, its unknown and sensitive places, into the value.

use std::collections::{BTreeMap, HashSet};

use setwise_model::{Builder, Kind, Mark, SchemaRef, Shape, Value, ValueRef};

use crate::error::ReadError;

/// A tree of places in a value. Indexes are keys too.
#[derive(Clone, Debug, Default)]
pub(super) struct Places {
    is_whole: bool,
    inside: BTreeMap<String, Places>,
}

static NOWHERE: Places = Places { is_whole: false, inside: BTreeMap::new() };

impl Places {
    pub(super) fn everywhere() -> Self {
        Self { is_whole: true, ..Self::default() }
    }

    /// From a value that is `true` at the places.
    pub(super) fn of_value(tree: ValueRef<'_>) -> Self {
        let is_whole = tree.as_bool() == Some(true) || tree.as_str() == Some("true");
        let mut places = Self { is_whole, ..Self::default() };
        for (index, child) in tree.children().enumerate() {
            let inner = Self::of_value(child);
            if !inner.is_empty() {
                places.inside.insert(key_of(tree, index, child), inner);
            }
        }
        places
    }

    /// Adds the places in `value` that its schema calls sensitive.
    #[cfg(feature = "saved-plan")]
    pub(super) fn add_schema(&mut self, value: ValueRef<'_>, schema: SchemaRef<'_>) {
        if !schema.holds_secrets() {
            return;
        }
        for (index, child) in value.children().enumerate() {
            self.edit(key_of(value, index, child), |inner| {
                inner.is_whole |= schema.field(child.key()).is_some_and(|field| field.is_sensitive());
                if let Some(schema) = child_schema(Some(schema), child.key()) {
                    inner.add_schema(child, schema);
                }
            });
        }
    }

    pub(super) fn add_path(&mut self, steps: impl IntoIterator<Item = String>) {
        let mut place = self;
        for step in steps.into_iter().take(Value::MAX_DEPTH) {
            place = place.inside.entry(step).or_default();
        }
        place.is_whole = true;
    }

    /// Adds the places of `other` that are reached by keys alone, and so are the same place on both sides.
    pub(super) fn add_keys_of(&mut self, other: &Self, value: ValueRef<'_>) {
        if value.kind() != Kind::Object {
            return;
        }
        for member in value.children() {
            if let Some(theirs) = other.inside.get(member.key()) {
                self.edit(member.key().to_owned(), |ours| {
                    ours.is_whole |= theirs.is_whole;
                    ours.add_keys_of(theirs, member);
                });
            }
        }
    }

    /// Changes the places under `key`, and leaves no empty branch behind.
    fn edit(&mut self, key: String, change: impl FnOnce(&mut Self)) {
        let mut inner = self.inside.remove(&key).unwrap_or_default();
        change(&mut inner);
        if !inner.is_empty() {
            self.inside.insert(key, inner);
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        !self.is_whole && self.inside.is_empty()
    }

    fn at(&self, key: &str) -> &Self {
        self.inside.get(key).unwrap_or(&NOWHERE)
    }

    /// Whether they cover all of `value`. A place that the value lacks covers all that it might mean.
    fn cover(&self, value: Option<ValueRef<'_>>) -> bool {
        let is_lost = match value {
            Some(object) if object.kind() == Kind::Object => false,
            Some(array) if array.kind() == Kind::Array => {
                let is_element =
                    |key: &String| key.parse().is_ok_and(|index: usize| index < array.children().len());
                !self.inside.keys().all(is_element)
            }
            _ => !self.inside.is_empty(),
        };
        self.is_whole || is_lost
    }
}

fn key_of(parent: ValueRef<'_>, index: usize, child: ValueRef<'_>) -> String {
    if parent.kind() == Kind::Array { index.to_string() } else { child.key().to_owned() }
}

/// A step of a path as a key. An element of a set is named by its whole value, which ends the path.
pub(super) fn step_as_key(step: ValueRef<'_>) -> Option<String> {
    step.as_str().or(step.as_number().map(|index| index.as_str())).map(str::to_owned)
}

pub(super) fn child_schema<'s>(schema: Option<SchemaRef<'s>>, key: &str) -> Option<SchemaRef<'s>> {
    schema?.field(key).map(|field| field.schema()).or(schema?.element())
}

/// What to put into a value.
#[derive(Clone, Copy)]
pub(super) struct Overlay<'p> {
    pub(super) unknown: &'p Places,
    pub(super) sensitive: &'p Places,
    /// Given where marks are paths. Those name a set's element by its value, so they mark the whole set.
    pub(super) schema: Option<SchemaRef<'p>>,
    /// Whether dynamic values are wrapped, as in a raw state.
    pub(super) is_raw: bool,
}

impl<'p> Overlay<'p> {
    pub(super) fn sensitive(sensitive: &'p Places) -> Self {
        Self { unknown: &NOWHERE, sensitive, schema: None, is_raw: false }
    }

    pub(super) fn apply(self, value: ValueRef<'_>) -> Result<Value, ReadError> {
        if self.unknown.is_empty() && self.sensitive.is_empty() && !self.is_raw {
            return Ok(value.to_value());
        }
        let mut builder = Builder::new();
        self.write(&mut builder, Some(value));
        Ok(builder.finish()?)
    }

    /// `value` is `None` for an unknown member, which the file leaves out.
    fn write(self, builder: &mut Builder, value: Option<ValueRef<'_>>) {
        if let Some(inner) = value.and_then(|value| self.unwrap(value)) {
            return Self { is_raw: false, schema: None, ..self }
                .write(builder.mark(Mark::Wrapped), Some(inner));
        }
        let is_set = self.schema.is_some_and(|schema| schema.shape() == Shape::Set);
        if self.sensitive.cover(value) || is_set && !self.sensitive.is_empty() {
            builder.mark(Mark::Sensitive);
        }
        let value = match value {
            Some(value) if !self.unknown.cover(Some(value)) => value,
            _ => return builder.unknown(),
        };
        let has_nothing_inside = self.unknown.is_empty() && self.sensitive.inside.is_empty() && !self.is_raw;
        match value.kind() {
            Kind::Array if !has_nothing_inside => self.write_array(builder, value),
            Kind::Object if !has_nothing_inside => self.write_object(builder, value),
            _ => builder.value(value),
        }
    }

    fn write_array(self, builder: &mut Builder, array: ValueRef<'_>) {
        builder.marks_of(array).begin_array();
        for (index, element) in array.children().enumerate() {
            self.below(&index.to_string()).write(builder, Some(element));
        }
        builder.end();
    }

    /// An unknown member goes where sorted keys would have it.
    fn write_object(self, builder: &mut Builder, object: ValueRef<'_>) {
        let mut present = HashSet::new();
        if !self.unknown.is_empty() {
            present.extend(object.children().map(ValueRef::key));
        }
        let mut absent = self.unknown.inside.keys().filter(|key| !present.contains(key.as_str())).peekable();
        builder.marks_of(object).begin_object();
        for member in object.children() {
            while let Some(key) = absent.next_if(|key| key.as_str() < member.key()) {
                self.below(key).write(builder.key(key), None);
            }
            self.below(member.key()).write(builder.key(member.key()), Some(member));
        }
        for key in absent {
            self.below(key).write(builder.key(key), None);
        }
        builder.end();
    }

    fn below(self, key: &str) -> Self {
        Self {
            unknown: self.unknown.at(key),
            sensitive: self.sensitive.at(key),
            schema: child_schema(self.schema, key),
            ..self
        }
    }

    /// A raw state writes a dynamic value as `{"value": …, "type": …}`.
    fn unwrap<'v>(self, value: ValueRef<'v>) -> Option<ValueRef<'v>> {
        if !self.is_raw || value.children().len() != 2 {
            return None;
        }
        let notation = value.get("type")?;
        let is_dynamic = match self.schema {
            Some(schema) => schema.shape() == Shape::Dynamic,
            None => matches!(notation.at(0)?.as_str()?, "object" | "tuple" | "list" | "map" | "set"),
        };
        if is_dynamic { value.get("value") } else { None }
    }
}
