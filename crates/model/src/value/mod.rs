//! Immutable JSON-like values, stored as one flat array of nodes in document order.

mod annotation;
mod builder;
mod convert;
mod error;
mod keys;
mod number;
mod parse;
mod pointer;
mod print;
mod repeats;
mod serialize;
mod skip;

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use foldhash::fast::FixedState;

use keys::{Keys, same_bytes};

pub use builder::Builder;
pub use error::{ValueError, ValueErrorKind};
pub use number::Number;
pub use pointer::pointer_token;
pub use repeats::KeyConflict;

/// What a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// An explicit null. An absent member is no value at all.
    Null,
    /// `true` or `false`.
    Bool,
    /// An exact decimal.
    Number,
    /// Text. It never equals a number.
    String,
    /// A list or a set; only a schema tells which.
    Array,
    /// An object or a map, with unique keys in the order of the source.
    Object,
    /// Known only after apply.
    Unknown,
    /// A secret whose content is out of reach: encrypted, or masked.
    Sealed,
}

/// A remark on a value. Marks never affect equality.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mark {
    /// The value and everything inside it is secret.
    Sensitive,
    /// The member says nothing about the resource, so it is neither compared nor shown. A reader marks
    /// bookkeeping such as Pulumi's `__defaults` so, and a comparison the empty members of what it reports.
    Incidental,
    /// A string that was written without quotes, and that some YAML readers take for another type.
    Unquoted,
    /// Like [`Mark::Unquoted`], for the key that this value stands under.
    UnquotedKey,
    /// An object whose one member stands for a YAML tag and its value.
    Tagged,
    /// A string in which a secret part was masked, so that two equal ones may have differed.
    PartlyMasked,
    /// An array that the file shows to be a set, as Terraform 0.11 does by its hashes.
    Unordered,
    /// The file has the value one level down, under `value`, as a raw state has dynamic values.
    Wrapped,
    /// In a report, an array that a schema knows as blocks. One alone reads better without its brackets.
    Blocks,
    /// A string that may stand for the number that it spells. A saved plan writes both alike, and no
    /// schema told them apart.
    MayBeNumber,
    /// A Pulumi secret that was written with its content under `value`, and not as JSON text under `plaintext`.
    InlineSecret,
}

impl Mark {
    const fn bit(self) -> u16 {
        1 << self as u8
    }
}

/// A bit beside those of the marks. The builder sets it on everything inside a sensitive value.
const INSIDE_SECRET: u16 = 1 << 15;
const SECRET_BITS: u16 = Mark::Sensitive.bit() | INSIDE_SECRET;
const QUOTING_BITS: u16 = Mark::Unquoted.bit() | Mark::UnquotedKey.bit();

const NO_KEY: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Node {
    /// Index into `Arena::keys`, or `NO_KEY`.
    key: u32,
    /// Text: its offset. Container: the number of nodes below it. Bool: 0 or 1.
    extent: u32,
    /// Text: its bytes. Container: its direct children.
    len: u32,
    kind: Kind,
    marks: u16,
}

impl Node {
    #[inline]
    fn descendants(&self) -> usize {
        if matches!(self.kind, Kind::Array | Kind::Object) { self.extent as usize } else { 0 }
    }
}

#[derive(Default)]
struct Arena {
    nodes: Vec<Node>,
    text: String,
    keys: Keys,
    /// Every mark that occurs, so that most searches for one end at once.
    marks: u16,
    has_unknowns: bool,
    annotations: annotation::Annotations,
}

impl Arena {
    #[inline]
    fn text(&self, node: &Node) -> &str {
        &self.text[node.extent as usize..][..node.len as usize]
    }

    #[inline]
    fn key(&self, node: &Node) -> &str {
        self.keys.get(node.key)
    }

    /// Whether two nodes are equal, apart from their keys and what lies below them.
    #[inline]
    fn is_alike(&self, node: &Node, other: &Self, theirs: &Node) -> bool {
        let bytes = |node: &Node| node.extent as usize..node.extent as usize + node.len as usize;
        node.kind == theirs.kind
            && match node.kind {
                Kind::Number | Kind::String | Kind::Sealed => {
                    same_bytes(&self.text.as_bytes()[bytes(node)], &other.text.as_bytes()[bytes(theirs)])
                }
                _ => node.extent == theirs.extent,
            }
    }

    #[inline]
    fn has_same_key(&self, node: &Node, other: &Self, theirs: &Node) -> bool {
        same_bytes(self.keys.bytes(node.key), other.keys.bytes(theirs.key))
    }
}

/// An immutable value. Cloning is cheap, and [`Value::view`] looks inside.
///
/// `Display`, `Debug` and `Serialize` hide what is marked sensitive, and any part of it. `==` is plain
/// JSON equality: arrays in order, members in any order, numbers by exact value.
#[derive(Clone)]
pub struct Value {
    arena: Arc<Arena>,
    index: u32,
}

impl Value {
    /// The deepest nesting of arrays and objects. It keeps recursion over any value within a 2 MiB stack.
    pub const MAX_DEPTH: usize = 128;

    /// Borrows the value for reading.
    #[inline]
    pub fn view(&self) -> ValueRef<'_> {
        ValueRef { arena: &self.arena, index: self.index }
    }

    /// Null.
    pub fn null() -> Self {
        Self::scalar(Builder::null)
    }

    /// A value that is known only after apply.
    pub fn unknown() -> Self {
        Self::scalar(Builder::unknown)
    }

    /// A secret whose content is left out, as reports have it.
    pub fn masked() -> Self {
        Self::scalar(|builder| builder.sealed(""))
    }

    /// The JSON object or array that a string holds, as a policy does. `None` for any other text.
    #[inline]
    pub fn from_embedded_json(text: &str) -> Option<Self> {
        match text.trim_ascii_start().as_bytes().first() {
            Some(b'{' | b'[') => text.parse().ok(),
            _ => None,
        }
    }

    fn scalar(write: impl FnOnce(&mut Builder)) -> Self {
        let mut builder = Builder::new();
        write(&mut builder);
        builder.finish().expect("one scalar is a whole value")
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.view() == other.view()
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.view().hash(state);
    }
}

/// A borrowed [`Value`], or a part of one.
#[derive(Clone, Copy)]
pub struct ValueRef<'a> {
    arena: &'a Arc<Arena>,
    index: u32,
}

impl<'a> ValueRef<'a> {
    #[inline]
    fn node(self) -> &'a Node {
        &self.arena.nodes[self.index as usize]
    }

    #[inline]
    fn subtree(self) -> &'a [Node] {
        &self.arena.nodes[self.index as usize..][..=self.node().descendants()]
    }

    #[inline]
    fn text_of(self, kind: Kind) -> Option<&'a str> {
        let node = self.node();
        (node.kind == kind).then(|| self.arena.text(node))
    }

    /// An owned value that shares this one's storage.
    pub fn to_value(self) -> Value {
        Value { arena: Arc::clone(self.arena), index: self.index }
    }

    /// What the value is.
    #[inline]
    pub fn kind(self) -> Kind {
        self.node().kind
    }

    /// Whether it is an array or an object.
    #[inline]
    pub fn is_container(self) -> bool {
        matches!(self.kind(), Kind::Array | Kind::Object)
    }

    /// The boolean, if it is one.
    #[inline]
    pub fn as_bool(self) -> Option<bool> {
        (self.kind() == Kind::Bool).then(|| self.node().extent == 1)
    }

    /// The number, if it is one.
    #[inline]
    pub fn as_number(self) -> Option<Number<'a>> {
        self.text_of(Kind::Number).map(Number)
    }

    /// Whether this is `0` or `false`.
    #[inline]
    pub fn is_zero(self) -> bool {
        self.as_bool() == Some(false) || self.as_number().is_some_and(|number| number.as_i64() == Some(0))
    }

    /// The string, if it is one. Sensitive strings are returned too.
    #[inline]
    pub fn as_str(self) -> Option<&'a str> {
        self.text_of(Kind::String)
    }

    /// The ciphertext of a sealed secret. It is empty if the secret is masked.
    #[inline]
    pub fn as_sealed(self) -> Option<&'a str> {
        self.text_of(Kind::Sealed)
    }

    /// The key that this value stands under in its object; empty anywhere else.
    #[inline]
    pub fn key(self) -> &'a str {
        self.arena.key(self.node())
    }

    /// A hash of [`ValueRef::key`] that is at hand. Equal keys have equal hashes, in any two values.
    #[inline]
    pub fn key_hash(self) -> u64 {
        self.arena.keys.hash(self.node().key)
    }

    /// The elements of an array or the members of an object; nothing for other kinds.
    #[inline]
    pub fn children(self) -> Children<'a> {
        let node = self.node();
        let left = if matches!(node.kind, Kind::Array | Kind::Object) { node.len } else { 0 };
        Children { arena: self.arena, next: self.index + 1, left }
    }

    /// This value and everything inside it, in document order.
    #[inline]
    pub fn descendants(self) -> impl ExactSizeIterator<Item = ValueRef<'a>> {
        (self.index..self.index + self.subtree().len() as u32).map(move |index| Self { index, ..self })
    }

    /// The member of an object. Takes time linear in the number of members.
    #[inline]
    pub fn get(self, key: &str) -> Option<Self> {
        if self.kind() != Kind::Object {
            return None;
        }
        self.children().find(|child| same_bytes(self.arena.keys.bytes(child.node().key), key.as_bytes()))
    }

    /// The element of an array. Takes time linear in `index`.
    pub fn at(self, index: usize) -> Option<Self> {
        if self.kind() == Kind::Array { self.children().nth(index) } else { None }
    }

    /// Whether this value is marked sensitive, or is a part of one that is.
    #[inline]
    pub fn is_secret(self) -> bool {
        self.node().marks & SECRET_BITS != 0
    }

    /// Whether this very value carries the mark. A mark on a parent does not count.
    #[inline]
    pub fn has(self, mark: Mark) -> bool {
        self.node().marks & mark.bit() != 0
    }

    /// Whether this value or anything inside it carries the mark.
    #[inline]
    pub fn contains(self, mark: Mark) -> bool {
        self.arena.marks & mark.bit() != 0 && self.subtree().iter().any(|node| node.marks & mark.bit() != 0)
    }

    /// Whether this value or anything inside it is unknown.
    #[inline]
    pub fn contains_unknown(self) -> bool {
        self.arena.has_unknowns && self.subtree().iter().any(|node| node.kind == Kind::Unknown)
    }

    /// False only if no string in this value has `text` in it. Far faster than a look at each string.
    pub fn may_contain_text(self, text: &str) -> bool {
        self.all_text().contains(text)
    }

    /// One text that has every string in this value in it, and perhaps more. One search of it spares many.
    pub fn all_text(self) -> &'a str {
        // The texts of a value lie in one stretch, in the order of its nodes.
        let mut strings = self.subtree().iter().filter(|node| node.kind == Kind::String);
        let Some(first) = strings.next() else { return "" };
        let last = strings.next_back().unwrap_or(first);
        &self.arena.text[first.extent as usize..last.extent as usize + last.len as usize]
    }

    /// Whether any key in this value passes the test. Of a large value, it tests each distinct key once, and may
    /// also test keys of the value around it.
    pub fn may_have_key(self, test: impl Fn(&str) -> bool) -> bool {
        let mut keys = self.arena.keys.texts();
        if keys.len() < self.subtree().len() {
            keys.any(test)
        } else {
            self.descendants().any(|part| test(part.key()))
        }
    }

    /// False only if no object in this value has the key. It looks at each distinct key once, and so spares
    /// most searches for a rare one.
    pub fn may_contain_key(self, key: &str) -> bool {
        self.arena.keys.contains(key)
    }

    /// How deep arrays and objects nest; 0 for a scalar.
    pub fn depth(self) -> usize {
        let inside = self.children().map(Self::depth).max().unwrap_or(0);
        inside + usize::from(matches!(self.kind(), Kind::Array | Kind::Object))
    }

    /// Whether both are written alike: same order of members, same digits, and quotes around the same
    /// [ambiguous](Mark::Unquoted) strings and keys. Stricter and faster than `==`.
    #[inline]
    pub fn is_identical(self, other: ValueRef<'_>) -> bool {
        let (a, b) = (&**self.arena, &**other.arena);
        let (ours, theirs) = (self.subtree(), other.subtree());
        ours.len() == theirs.len()
            && a.is_alike(&ours[0], b, &theirs[0])
            && ours[1..].iter().zip(&theirs[1..]).all(|(x, y)| a.is_alike(x, b, y) && a.has_same_key(x, b, y))
            && ((a.marks | b.marks) & QUOTING_BITS == 0 || is_quoted_alike(ours, theirs))
    }
}

/// Whether a member is absent or null.
#[inline]
pub fn is_unset(member: Option<ValueRef<'_>>) -> bool {
    member.is_none_or(|value| value.kind() == Kind::Null)
}

/// Compares two values of one shape. The key that a value itself stands under is no part of it.
fn is_quoted_alike(ours: &[Node], theirs: &[Node]) -> bool {
    (ours[0].marks ^ theirs[0].marks) & Mark::Unquoted.bit() == 0
        && ours[1..]
            .iter()
            .zip(&theirs[1..])
            .all(|(ours, theirs)| (ours.marks ^ theirs.marks) & QUOTING_BITS == 0)
}

impl PartialEq for ValueRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        if self.kind() != other.kind() || self.children().len() != other.children().len() {
            return false;
        }
        match self.kind() {
            Kind::Number => self.as_number() == other.as_number(),
            Kind::Array => self.children().eq(other.children()),
            Kind::Object => {
                let [ours, theirs] = [*self, *other].map(|object| {
                    let mut members: Vec<_> =
                        object.children().map(|member| (member.key(), member)).collect();
                    members.sort_unstable_by_key(|member| member.0);
                    members
                });
                ours == theirs
            }
            _ => self.arena.is_alike(self.node(), other.arena, other.node()),
        }
    }
}

impl Eq for ValueRef<'_> {}

impl Hash for ValueRef<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.kind().hash(state);
        match self.kind() {
            Kind::Null | Kind::Unknown => {}
            Kind::Bool => self.as_bool().hash(state),
            Kind::Number => self.as_number().hash(state),
            Kind::String | Kind::Sealed => self.arena.text(self.node()).hash(state),
            Kind::Array => {
                state.write_usize(self.children().len());
                for element in self.children() {
                    element.hash(state);
                }
            }
            Kind::Object => {
                // A sum, because the order of members does not count.
                let mut sum = 0_u64;
                for member in self.children() {
                    sum = sum.wrapping_add(FixedState::default().hash_one((member.key(), member)));
                }
                state.write_u64(sum);
            }
        }
    }
}

/// The iterator of [`ValueRef::children`].
#[derive(Clone)]
pub struct Children<'a> {
    arena: &'a Arc<Arena>,
    next: u32,
    left: u32,
}

impl<'a> Iterator for Children<'a> {
    type Item = ValueRef<'a>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        let child = ValueRef { arena: self.arena, index: self.next };
        self.next += 1 + child.node().descendants() as u32;
        Some(child)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left as usize, Some(self.left as usize))
    }
}

impl ExactSizeIterator for Children<'_> {}
