use std::num::NonZeroU64;
use std::sync::{Arc, LazyLock};

use setwise_model::{Field, Schema, SchemaRef, Shape, Value, ValueRef};
use setwise_paths::Cursor;

use crate::Options;
use crate::options::{Effect, Selection};
use crate::pairing::noun_hash;

static DYNAMIC: LazyLock<Schema> = LazyLock::new(Schema::dynamic);

/// What a value is to its parent. It decides whether emptiness can stand for absence.
#[derive(Clone, Copy, Debug)]
pub enum Slot<'a> {
    /// The root, an element, an entry of a map, or anything in a dynamic value: being there is data.
    Data,
    /// A field that a schema describes.
    Field(Field<'a>),
    /// A member that no schema describes.
    Untyped,
}

/// An element's index and value in one of two arrays.
pub(crate) type Indexed<'v> = Option<(usize, ValueRef<'v>)>;

/// A place in two values that are walked together, with what the schema and the rules say about it.
///
/// Diff, verify and ignore all walk with this. For two arrays that stand alone, [`align`](crate::align) is enough.
#[derive(Clone, Debug)]
pub struct Position<'a> {
    pub(crate) options: &'a Options,
    pub(crate) schema: Option<SchemaRef<'a>>,
    pub(crate) slot: Slot<'a>,
    pub(crate) cursor: Cursor<'a>,
    pub(crate) depth: u16,
    pub(crate) in_document: bool,
    /// Whether an ancestor is computed-only.
    pub(crate) in_computed: bool,
    /// The hash of the nearest member's name. It is taken only where a rule leads, since hashing every name is slow.
    pub(crate) noun: Option<NonZeroU64>,
}

impl<'a> Position<'a> {
    /// The position of the whole value.
    pub fn root(options: &'a Options) -> Self {
        let (schema, cursor) = (options.schema.as_ref().map(Schema::view), options.matcher.start());
        Self {
            options,
            schema,
            slot: Slot::Data,
            cursor,
            depth: 0,
            in_document: false,
            in_computed: false,
            noun: None,
        }
    }

    /// The schema here, if there is one.
    #[inline]
    pub fn schema(&self) -> Option<SchemaRef<'a>> {
        self.schema
    }

    /// The name of an ignore rule that ends exactly here.
    #[inline]
    pub fn ignored_by(&self) -> Option<&'a Arc<str>> {
        self.rule(|effect| if let Effect::Ignore(name, _) = effect { Some(name) } else { None })
    }

    /// The name of an ignore rule whose last step selects the element or key here, and how it does.
    pub fn selected_by(&self) -> Option<(&'a Arc<str>, Selection)> {
        self.rule(
            |effect| if let Effect::Ignore(name, Some(how)) = effect { Some((name, *how)) } else { None },
        )
    }

    /// Whether the path of any rule leads here or further.
    #[inline]
    pub fn has_rules(&self) -> bool {
        !self.cursor.is_exhausted()
    }

    /// Whether an array here is a set, by the schema or by a rule.
    #[inline]
    pub fn is_set(&self) -> bool {
        self.shape() == Some(Shape::Set)
            || self.rule(|effect| matches!(effect, Effect::Set).then_some(())).is_some()
    }

    /// The options of the whole comparison.
    #[inline]
    pub fn options(&self) -> &'a Options {
        self.options
    }

    /// How many members and elements lie between the root and here.
    #[inline]
    pub fn depth(&self) -> usize {
        self.depth.into()
    }

    /// Whether this is inside a document that a string holds.
    #[inline]
    pub fn is_in_document(&self) -> bool {
        self.in_document
    }

    /// Whether this is inside a computed-only field.
    #[inline]
    pub fn is_in_computed(&self) -> bool {
        self.in_computed
    }

    /// What the value here is to its parent.
    pub fn slot(&self) -> Slot<'a> {
        self.slot
    }

    /// The position of a text that a string here holds in an encoding. It counts towards the limit on depth.
    pub fn decoded(&self) -> Self {
        Self { depth: self.depth + 1, ..self.clone() }
    }

    /// The position of a member of an object here.
    #[inline(always)]
    pub fn member(&self, key: &str) -> Self {
        let is_bare_element = self.allows_bare_element() || self.is_array_of_blocks();
        let object = if is_bare_element { self.element_schema() } else { self.schema };
        let (schema, slot) = match object.map(|object| (object.shape(), object)) {
            Some((Shape::Object, object)) => match (object.field(key), object.element()) {
                (Some(field), _) if self.in_document && !field.is_optional() => {
                    (Some(field.schema()), Slot::Data)
                }
                (Some(field), _) => (Some(field.schema()), Slot::Field(field)),
                (None, Some(rest)) if rest == object && rest.is_dropped_if_empty() => {
                    (Some(rest), Slot::Untyped)
                }
                (None, Some(rest)) => (Some(rest), Slot::Data),
                (None, None) => self.untyped(),
            },
            Some((Shape::Map, map)) => (map.field(key).map(Field::schema).or(map.element()), Slot::Data),
            Some((Shape::Dynamic, _)) => (object, Slot::Data),
            _ => self.untyped(),
        };
        let mut member = self.child(schema, slot);
        if self.has_rules() {
            member.cursor = self.member_cursor(key, is_bare_element);
            member.noun = NonZeroU64::new(noun_hash(key));
        }
        member
    }

    fn member_cursor(&self, key: &str, is_bare_element: bool) -> Cursor<'a> {
        let cursor = self.cursor.member(key);
        if is_bare_element { cursor.union(self.cursor.index(0).member(key)) } else { cursor }
    }

    /// Like [`Position::member`], for the rules that spell the key, and not for wildcards.
    pub fn named_member(&self, key: &str) -> Self {
        Self { cursor: self.cursor.named(key), ..self.member(key) }
    }

    /// The position of an element of a list here, for the rules that name this index and no others.
    pub fn index(&self, index: usize) -> Self {
        Self { cursor: self.cursor.index(index), ..self.any_element() }
    }

    /// The position of a list's only element, for the rules that name the index 0 or leave the index out.
    pub fn only_element(&self) -> Self {
        Self { cursor: self.cursor.index(0).union(self.cursor.skip_index()), ..self.any_element() }
    }

    /// The position of the document that a string here holds.
    pub fn document(&self) -> Self {
        let known = if self.options.strict { None } else { self.schema.and_then(SchemaRef::document) };
        let schema = known.or(Some(DYNAMIC.view()));
        Self { schema, slot: Slot::Data, in_document: true, in_computed: false, ..self.clone() }
    }

    /// The position of an element, with its index and value on the sides that have it.
    ///
    /// `only` says that neither array has a second element, so that a path may leave out the index.
    #[inline(always)]
    pub fn element(&self, old: Indexed<'_>, new: Indexed<'_>, only: bool) -> Self {
        let mut element = self.any_element();
        if self.has_rules() {
            element.cursor = self.element_cursor(old, new, only);
        }
        element
    }

    pub(crate) fn element_by_content(&self, old: Indexed<'_>, new: Indexed<'_>) -> Self {
        Self { cursor: self.cursor_by_content(old, new), ..self.any_element() }
    }

    #[inline(always)]
    fn any_element(&self) -> Self {
        self.child(self.element_schema(), Slot::Data)
    }

    fn cursor_by_content(&self, old: Indexed<'_>, new: Indexed<'_>) -> Cursor<'a> {
        let cursor = self.cursor.element(old, new);
        let is_document_of_stream = self.depth == 0 && self.options.semantics.is_stream;
        if is_document_of_stream { cursor.union(self.cursor.clone()) } else { cursor }
    }

    fn element_cursor(&self, old: Indexed<'_>, new: Indexed<'_>, only: bool) -> Cursor<'a> {
        let mut cursor = self.cursor_by_content(old, new);
        let index = match (old.map(|(index, _)| index), new.map(|(index, _)| index)) {
            (_, new) if self.is_set() && !self.is_single() => new,
            (Some(old), Some(new)) => (old == new).then_some(new),
            (old, new) => old.or(new),
        };
        if let Some(index) = index {
            cursor = cursor.union(self.cursor.index(index));
        }
        if only { cursor.union(self.cursor.skip_index()) } else { cursor }
    }

    /// What the schema says that the value here is.
    #[inline]
    pub fn shape(&self) -> Option<Shape> {
        self.schema.map(SchemaRef::shape)
    }

    /// Whether the members of an object here are fields, and not entries.
    #[inline]
    pub fn holds_fields(&self) -> bool {
        let object = if self.allows_bare_element() { self.element_schema() } else { self.schema };
        object.is_none_or(|object| object.shape() == Shape::Object && object.element().is_none())
    }

    /// Whether the elements here are blocks of a schema.
    pub fn holds_blocks(&self) -> bool {
        !self.in_document && self.element_schema().is_some_and(|element| element.shape() == Shape::Object)
    }

    /// Whether the schema has an array of blocks here. People often write one block without the brackets.
    #[inline]
    pub fn is_array_of_blocks(&self) -> bool {
        matches!(self.shape(), Some(Shape::List | Shape::Set)) && self.holds_blocks()
    }

    /// Whether the schema allows at most one element here.
    pub fn is_single(&self) -> bool {
        self.schema.is_some_and(SchemaRef::is_single)
    }

    /// Whether one element may stand for the array here.
    #[inline]
    pub fn allows_bare_element(&self) -> bool {
        self.schema.is_some_and(SchemaRef::allows_bare_element)
    }

    /// The [`noun_hash`] of the name under which this value stands, if that is known.
    pub(crate) fn noun(&self) -> Option<u64> {
        self.noun.map(NonZeroU64::get).or_else(|| Some(noun_hash(self.field()?.name())))
    }

    /// The fields that identify an element here, by a rule or by the schema. Empty if none are declared.
    pub fn declared_key(&self) -> &'a [String] {
        let given =
            self.rule(|effect| if let Effect::Key(fields) = effect { Some(fields.as_slice()) } else { None });
        given.or(self.schema.map(SchemaRef::key)).unwrap_or_default()
    }

    /// The field that the value here is, if a schema has one.
    #[inline]
    pub fn field(&self) -> Option<Field<'a>> {
        if let Slot::Field(field) = self.slot { Some(field) } else { None }
    }

    /// Whether only the provider sets the field here.
    #[inline]
    pub fn is_computed_only(&self) -> bool {
        // A field that merges what people set, as `tags_all` does, is theirs to approve.
        let is_approved = |field: Field<'_>| self.options.is_verifying() && field.source().is_some();
        self.field().is_some_and(|field| field.is_computed_only() && !is_approved(field))
    }

    /// Whether a document is shallow enough to walk from here within the stack that any value may use.
    pub fn has_room_for(&self, document: &Value) -> bool {
        usize::from(self.depth) + document.view().depth() <= Value::MAX_DEPTH
    }

    #[inline]
    fn rule<T>(&self, pick: impl Fn(&'a Effect) -> Option<T>) -> Option<T> {
        if !self.has_rules() {
            return None;
        }
        self.cursor.matches().find_map(|id| pick(&self.options.effects[id]))
    }

    #[inline]
    fn element_schema(&self) -> Option<SchemaRef<'a>> {
        match self.shape() {
            Some(Shape::List | Shape::Set) => self.schema?.element(),
            // A single block may be written as an array of one, as most of Terraform's are.
            Some(Shape::Dynamic | Shape::Object) => self.schema,
            _ => self.untyped_schema(),
        }
    }

    /// What no schema describes is data inside a document, and may be a provider's field anywhere else.
    fn untyped(&self) -> (Option<SchemaRef<'a>>, Slot<'a>) {
        let slot = if self.in_document { Slot::Data } else { Slot::Untyped };
        (self.untyped_schema(), slot)
    }

    fn untyped_schema(&self) -> Option<SchemaRef<'a>> {
        self.in_document.then(|| DYNAMIC.view())
    }

    /// A position one level down, to which no rule leads. That is so nearly everywhere.
    #[inline(always)]
    fn child(&self, schema: Option<SchemaRef<'a>>, slot: Slot<'a>) -> Self {
        let in_computed = self.in_computed || self.is_computed_only();
        Self {
            schema,
            slot,
            cursor: self.cursor.exhausted(),
            depth: self.depth + 1,
            in_computed,
            noun: None,
            ..*self
        }
    }
}
