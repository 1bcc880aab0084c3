//! Steps a path through a schema. Checks of a rule against files and against a provider both step here.

use std::sync::LazyLock;

use setwise_model::{Field, Kind, Schema, SchemaRef, Shape};
use setwise_paths::Segment;

use crate::fit::{MAX_BRANCHES, index_of};

static DYNAMIC: LazyLock<Schema> = LazyLock::new(Schema::dynamic);

/// What a path may find in a string of which the schema says no more.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strings {
    /// Nothing. The values are at hand, and tell.
    Closed,
    /// Anything, since a field may hold a document.
    Open,
}

/// A place in a schema that a path can lead to, with what holds of the fields on the way.
#[derive(Clone, Copy)]
pub(crate) struct End<'s> {
    pub(crate) schema: SchemaRef<'s>,
    pub(crate) is_computed_only: bool,
    write_only: Option<&'s str>,
    is_field: bool,
    is_in_string: bool,
    strings: Strings,
}

impl<'s> End<'s> {
    pub(crate) fn root(schema: SchemaRef<'s>, strings: Strings) -> Self {
        Self {
            schema,
            is_computed_only: false,
            write_only: None,
            is_field: false,
            is_in_string: false,
            strings,
        }
    }

    /// The name of a write-only field on the way here, or inside.
    pub(crate) fn write_only_field(self) -> Option<&'s str> {
        self.write_only.or_else(|| self.schema.write_only_field())
    }

    /// Whether a condition can find a scalar of this kind here. It does not look into strings.
    pub(crate) fn can_hold(self, kind: Kind) -> bool {
        let fits = match self.schema.shape() {
            Shape::Dynamic => true,
            Shape::String => kind == Kind::String,
            Shape::Number => kind == Kind::Number,
            Shape::Bool => kind == Kind::Bool,
            _ => false,
        };
        fits && !self.is_in_string
    }

    /// Whether this is an array that needs an index or a wildcard, and no one-item block.
    pub(crate) fn needs_an_index(self) -> bool {
        !self.schema.is_single() && (self.schema.shape() == Shape::Set || !self.schema.key().is_empty())
    }

    /// What a step from here looks into: the document of a string, and any other value as it is.
    fn insides(self) -> impl Iterator<Item = Self> {
        let in_string = |schema| Self { schema, is_in_string: true, ..self };
        let may_hold_any =
            self.strings == Strings::Open && self.is_field && self.schema.shape() == Shape::String;
        let known = match self.schema.document() {
            // A value of no shape may be the document itself.
            Some(document) if self.schema.shape() != Shape::String => Self { schema: document, ..self },
            Some(document) => in_string(document),
            None => self,
        };
        [known].into_iter().chain(may_hold_any.then(|| in_string(DYNAMIC.view())))
    }

    fn field(self, field: Field<'s>) -> Self {
        Self {
            schema: field.schema(),
            is_computed_only: self.is_computed_only || field.is_computed_only(),
            write_only: if field.is_write_only() { Some(field.name()) } else { self.write_only },
            is_field: true,
            ..self
        }
    }

    fn element(self) -> Option<Self> {
        Some(Self { schema: self.schema.element()?, is_field: false, ..self })
    }
}

/// A schema knows no values, so there a selector fits if the elements have its fields.
pub(crate) fn step<'s>(ends: &[End<'s>], segment: &Segment) -> Vec<End<'s>> {
    let elements = elements_of(ends);
    let members = match segment {
        Segment::Wildcard if elements.is_empty() => members_of(ends, |_| true),
        Segment::Key(key) => members_of(ends, |name| name == key),
        Segment::Exact(key) if key.view().kind() == Kind::String => {
            members_of(ends, |name| key.view().as_str() == Some(name))
        }
        Segment::Like(glob) => members_of(ends, |name| glob.matches(name)),
        _ => Vec::new(),
    };
    if !members.is_empty() {
        return members;
    }
    let has_field = |field: &str| {
        !members_of(&elements, |name| name == field || field.split('.').next() == Some(name)).is_empty()
    };
    match segment {
        Segment::Wildcard | Segment::Exact(_) | Segment::OldIndex(_) | Segment::NewIndex(_) => elements,
        Segment::Select(terms) if terms.iter().all(|(field, _)| has_field(field)) => elements,
        Segment::SelectLike(terms) if terms.iter().all(|(field, _)| has_field(field)) => elements,
        Segment::Like(_) => {
            let is_string = |end: &End<'_>| matches!(end.schema.shape(), Shape::String | Shape::Dynamic);
            elements.into_iter().filter(is_string).collect()
        }
        _ if index_of(segment).is_some() => elements,
        Segment::Key(key) if !ends.iter().any(|end| end.needs_an_index()) => {
            members_of(&elements, |name| name == key)
        }
        _ => Vec::new(),
    }
}

fn members_of<'s>(ends: &[End<'s>], is_wanted: impl Fn(&str) -> bool) -> Vec<End<'s>> {
    let mut members = Vec::new();
    for end in ends.iter().flat_map(|end| end.insides()) {
        members.extend(
            end.schema.fields().filter(|field| is_wanted(field.name())).map(|field| end.field(field)),
        );
        match end.schema.shape() {
            Shape::Dynamic => members.push(end),
            Shape::List | Shape::Set => {}
            _ => members.extend(end.element()),
        }
    }
    members.truncate(MAX_BRANCHES);
    members
}

pub(crate) fn elements_of<'s>(ends: &[End<'s>]) -> Vec<End<'s>> {
    let mut elements = Vec::new();
    for end in ends.iter().flat_map(|end| end.insides()) {
        match end.schema.shape() {
            Shape::Dynamic => elements.push(end),
            Shape::List | Shape::Set => elements.extend(end.element()),
            _ => {}
        }
    }
    elements
}
