//! Puts what Terraform keeps beside a value, its unknown and sensitive places, into the value.

use std::collections::{BTreeMap, HashSet};

use setwise_model::{Builder, Kind, Mark, SchemaRef, Shape, Value, ValueRef};

use crate::error::ReadError;

/// A tree of the places that are marked. Indexes are keys too.
#[derive(Clone, Debug, Default)]
pub(super) struct Places {
    whole: bool,
    inside: BTreeMap<String, Places>,
}

static NOTHING: Places = Places { whole: false, inside: BTreeMap::new() };

impl Places {
    pub(super) fn whole(whole: bool) -> Self {
        Self { whole, ..Self::default() }
    }

    /// From a value that is `true` at the marked places.
    pub(super) fn of_value(places: ValueRef<'_>) -> Self {
        let inside =
            places.children().enumerate().map(|(index, child)| (index, child, Self::of_value(child)));
        let inside = inside
            .filter(|entry| !entry.2.is_empty())
            .map(|(index, child, inner)| (token(places, index, child), inner));
        Self {
            whole: places.as_bool() == Some(true) || places.as_str() == Some("true"),
            inside: inside.collect(),
        }
    }

    /// The sensitive fields of a schema in a value. One in a set marks its outermost set, as Terraform does.
    #[cfg(feature = "saved-plan")]
    pub(super) fn add_schema(&mut self, value: ValueRef<'_>, schema: SchemaRef<'_>) {
        for (index, child) in value.children().enumerate().filter(|_| schema.holds_secrets()) {
            let (field, key) = (schema.field(child.key()), token(value, index, child));
            let mut inner = self.inside.remove(&key).unwrap_or_default();
            inner.whole |= field.is_some_and(|field| field.is_sensitive());
            child_schema(Some(schema), child.key())
                .into_iter()
                .for_each(|schema| inner.add_schema(child, schema));
            self.inside.extend((!inner.is_empty()).then_some((key, inner)));
        }
    }

    pub(super) fn add_path(&mut self, steps: impl IntoIterator<Item = String>) {
        steps
            .into_iter()
            .take(Value::MAX_DEPTH)
            .fold(self, |places, step| places.inside.entry(step).or_default())
            .whole = true;
    }

    /// Adds the places of `other` that are reached by keys alone, and so are the same place on both sides.
    pub(super) fn add_keys_of(&mut self, other: &Self, value: ValueRef<'_>) {
        for member in value.children().filter(|_| value.kind() == Kind::Object) {
            if let Some(theirs) =
                other.inside.get(member.key()).filter(|theirs| theirs.whole || member.kind() == Kind::Object)
            {
                let mut ours = self.inside.remove(member.key()).unwrap_or_default();
                ours.whole |= theirs.whole;
                ours.add_keys_of(theirs, member);
                self.inside.extend((!ours.is_empty()).then(|| (member.key().to_owned(), ours)));
            }
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        !self.whole && self.inside.is_empty()
    }

    fn at(&self, key: &str) -> &Self {
        self.inside.get(key).unwrap_or(&NOTHING)
    }
}

fn token(parent: ValueRef<'_>, index: usize, child: ValueRef<'_>) -> String {
    if parent.kind() == Kind::Array { index.to_string() } else { child.key().to_owned() }
}

pub(super) fn child_schema<'s>(schema: Option<SchemaRef<'s>>, key: &str) -> Option<SchemaRef<'s>> {
    schema?.field(key).map(|field| field.schema()).or(schema?.element())
}

/// What to put into a value.
#[derive(Clone, Copy)]
pub(super) struct Overlay<'m> {
    pub(super) unknown: &'m Places,
    pub(super) sensitive: &'m Places,
    /// Given where marks are paths. Those name a set's element by its value, so they mark the whole set.
    pub(super) schema: Option<SchemaRef<'m>>,
    /// Whether dynamic values are wrapped.
    pub(super) is_raw: bool,
}

impl<'m> Overlay<'m> {
    pub(super) fn sensitive(sensitive: &'m Places) -> Self {
        Self { unknown: &NOTHING, sensitive, schema: None, is_raw: false }
    }

    pub(super) fn apply(self, value: ValueRef<'_>) -> Result<Value, ReadError> {
        if self.unknown.is_empty() && self.sensitive.is_empty() && !self.is_raw {
            return Ok(value.to_value());
        }
        let mut builder = Builder::new();
        self.write(&mut builder, Some(value));
        Ok(builder.finish()?)
    }

    fn write(self, builder: &mut Builder, value: Option<ValueRef<'_>>) {
        if let Some(inner) = value.and_then(|value| self.unwrap(value)) {
            return Self { is_raw: false, schema: None, ..self }
                .write(builder.mark(Mark::Wrapped), Some(inner));
        }
        let kind = value.map_or(Kind::Null, ValueRef::kind);
        let length = value.map_or(0, |value| value.children().len());
        // A mark that cannot be followed to its place covers all that it might mean.
        let is_lost = |places: &Places| match kind {
            Kind::Object => false,
            Kind::Array => {
                places.inside.keys().any(|key| !key.parse().is_ok_and(|index: usize| index < length))
            }
            _ => !places.inside.is_empty(),
        };
        let is_set = self.schema.is_some_and(|schema| schema.shape() == Shape::Set);
        if self.sensitive.whole || is_lost(self.sensitive) || is_set && !self.sensitive.is_empty() {
            builder.mark(Mark::Sensitive);
        }
        let Some(value) = value.filter(|_| !self.unknown.whole && !is_lost(self.unknown)) else {
            return builder.unknown();
        };
        if self.unknown.is_empty() && self.sensitive.inside.is_empty() && !self.is_raw
            || !matches!(kind, Kind::Array | Kind::Object)
        {
            return builder.value(value);
        }
        let below = |key: &str| Self {
            unknown: self.unknown.at(key),
            sensitive: self.sensitive.at(key),
            schema: child_schema(self.schema, key),
            ..self
        };
        builder.marks_of(value);
        if kind == Kind::Array {
            builder.begin_array();
            value
                .children()
                .enumerate()
                .for_each(|(index, element)| below(&index.to_string()).write(builder, Some(element)));
        } else {
            builder.begin_object();
            // An unknown member is absent from the value. It goes where sorted keys would have it.
            let present: HashSet<_> =
                value.children().filter(|_| !self.unknown.is_empty()).map(ValueRef::key).collect();
            let mut absent =
                self.unknown.inside.keys().filter(|key| !present.contains(key.as_str())).peekable();
            for member in value.children() {
                while let Some(key) = absent.next_if(|key| key.as_str() < member.key()) {
                    below(key).write(builder.key(key), None);
                }
                below(member.key()).write(builder.key(member.key()), Some(member));
            }
            absent.for_each(|key| below(key).write(builder.key(key), None));
        }
        builder.end();
    }

    /// A raw state writes a dynamic value as `{"value": …, "type": …}`.
    fn unwrap<'v>(self, value: ValueRef<'v>) -> Option<ValueRef<'v>> {
        let type_name = value.get("type").filter(|_| self.is_raw && value.children().len() == 2)?;
        let is_compound = matches!(
            type_name.at(0).and_then(ValueRef::as_str),
            Some("object" | "tuple" | "list" | "map" | "set")
        );
        value
            .get("value")
            .filter(|_| self.schema.map_or(is_compound, |schema| schema.shape() == Shape::Dynamic))
    }
}
