use std::fmt;
use std::sync::Arc;

use super::keys::{KeyIndex, same_bytes};
use super::number::{MAX_EXPONENT, MAX_LENGTH};
use super::parse::plain_length;
use super::{
    Arena, INSIDE_SECRET, KeyConflict, Kind, Mark, NO_KEY, Node, Number, SECRET_BITS, Value, ValueError,
    ValueErrorKind, ValueRef,
};

/// Few enough to be refused within a second. A web ACL of 10,000 rules has under a million.
const MAX_NODES: usize = 8_000_000;
/// Pairing takes far more memory for an element than storing it does. This many are compared within 1 GiB.
const MAX_CHILDREN: u32 = 500_000;
/// Offsets are 32 bits wide.
const MAX_TEXT: usize = u32::MAX as usize;

/// Builds a [`Value`] from calls in document order.
///
/// The first fault is kept and returned by [`Builder::finish`], so the calls need no checks.
///
/// ```
/// use setwise_model::{Builder, Mark};
///
/// let mut builder = Builder::new();
/// builder.begin_object();
/// builder.key("arn").unknown();
/// builder.key("password").mark(Mark::Sensitive).string("hunter2");
/// builder.end();
/// assert_eq!(builder.finish()?.to_string(), r#"{"arn":"(known after apply)","password":"(sensitive)"}"#);
/// # Ok::<(), setwise_model::ValueError>(())
/// ```
#[derive(Default)]
pub struct Builder {
    arena: Arena,
    key_ids: KeyIndex,
    uses: Vec<KeyUse>,
    open: Vec<u32>,
    key: Option<u32>,
    marks: u16,
    error: Option<ValueError>,
}

struct KeyUse {
    /// One more than the last object that was found to have the key.
    seen_in: u32,
    /// The key that came next in its object, the last time.
    next_sibling: u32,
    /// The key that the objects under this one started with, the last time.
    first_child: u32,
}

/// Where a key stands in JSON text, by the number of another key. Objects repeat their keys in the same order, so
/// this tells which key to expect.
#[derive(Clone, Copy)]
pub(super) enum KeyPlace {
    FirstUnder(u32),
    After(u32),
}

impl Builder {
    /// An empty builder.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the next value, inside an object. Anywhere else it has no effect.
    #[inline]
    pub fn key(&mut self, key: &str) -> &mut Self {
        let id = self.key_ids.find(key, &self.arena.keys).unwrap_or_else(|| self.add_key(key));
        self.key = Some(id);
        self
    }

    /// The number of the key that names the next value.
    #[inline]
    pub(super) fn key_id(&self) -> u32 {
        self.key.unwrap_or(NO_KEY)
    }

    /// Like [`Builder::key`], and the key will be expected at this place.
    pub(super) fn key_at(&mut self, key: &str, place: KeyPlace) {
        let id = self.key(key).key_id();
        let needs_no_escape = plain_length(key.as_bytes()) == key.len();
        if needs_no_escape && let Some(expected) = self.expected_key(place) {
            *expected = id;
        }
    }

    /// Names the next value if the JSON text starts with the key that is expected, and returns the bytes that it
    /// takes with its quotes.
    #[inline(always)]
    pub(super) fn take_expected_key(&mut self, json: &[u8], place: KeyPlace) -> Option<usize> {
        let id = *self.expected_key(place)?;
        let key = self.arena.keys.bytes(id);
        if id == NO_KEY || json.get(key.len() + 1) != Some(&b'"') || !same_bytes(&json[1..=key.len()], key) {
            return None;
        }
        self.key = Some(id);
        Some(key.len() + 2)
    }

    #[inline(always)]
    fn expected_key(&mut self, place: KeyPlace) -> Option<&mut u32> {
        Some(match place {
            KeyPlace::FirstUnder(id) => &mut self.uses.get_mut(id as usize)?.first_child,
            KeyPlace::After(id) => &mut self.uses.get_mut(id as usize)?.next_sibling,
        })
    }

    #[inline(never)]
    fn add_key(&mut self, key: &str) -> u32 {
        let id = self.key_ids.add(key, &mut self.arena.keys);
        self.uses.push(KeyUse { seen_in: 0, next_sibling: NO_KEY, first_child: NO_KEY });
        id
    }

    /// Marks the next value.
    pub fn mark(&mut self, mark: Mark) -> &mut Self {
        self.marks |= mark.bit();
        self
    }

    /// Attaches a codec's own bytes to the next value, in place of any earlier ones. See [`ValueRef::annotation`].
    pub fn annotate(&mut self, bytes: &[u8]) -> &mut Self {
        self.arena.annotations.set(self.arena.nodes.len() as u32, bytes);
        self
    }

    /// Gives the next value the marks and the annotation that `value` has.
    pub fn marks_of(&mut self, value: ValueRef<'_>) -> &mut Self {
        if let Some(bytes) = value.annotation() {
            self.annotate(bytes);
        }
        self.marks |= value.node().marks;
        self
    }

    /// Adds `[]`, the commonest value in a provider's blocks, without opening it.
    #[inline(always)]
    pub(super) fn empty_array(&mut self) {
        if self.open.len() < Value::MAX_DEPTH { self.push(Kind::Array, 0, 0) } else { self.begin_array() }
    }

    /// Makes room for a JSON text of this size, so that growing need not copy.
    pub(super) fn reserve_for(&mut self, json_bytes: usize) {
        // A web ACL has a value for every 20 bytes or so. Most of its bytes are keys, which are not copied.
        _ = self.arena.nodes.try_reserve((json_bytes / 20).min(MAX_NODES));
        _ = self.arena.text.try_reserve(json_bytes / 4);
    }

    /// Adds null.
    #[inline]
    pub fn null(&mut self) {
        self.push(Kind::Null, 0, 0);
    }

    /// Adds a boolean.
    #[inline]
    pub fn bool(&mut self, value: bool) {
        self.push(Kind::Bool, value.into(), 0);
    }

    /// Adds a number, written as in JSON.
    pub fn number(&mut self, text: &str) {
        if Number::parse(text).is_none() {
            let detail = format!(
                "a number is malformed, or past the limit of {MAX_LENGTH} characters or an exponent of {MAX_EXPONENT}"
            );
            self.fail(ValueErrorKind::Limit, &detail);
        }
        self.push_text(Kind::Number, text);
    }

    /// Adds a string.
    #[inline]
    pub fn string(&mut self, text: &str) {
        self.push_text(Kind::String, text);
    }

    /// Adds a value that is known only after apply.
    pub fn unknown(&mut self) {
        self.push(Kind::Unknown, 0, 0);
    }

    /// Adds an encrypted secret, or a masked one if `ciphertext` is empty.
    pub fn sealed(&mut self, ciphertext: &str) {
        self.mark(Mark::Sensitive).push_text(Kind::Sealed, ciphertext);
    }

    /// Opens an array, until [`Builder::end`].
    #[inline]
    pub fn begin_array(&mut self) {
        self.begin(Kind::Array);
    }

    /// Opens an object, until [`Builder::end`].
    #[inline]
    pub fn begin_object(&mut self) {
        self.begin(Kind::Object);
    }

    /// Closes the innermost open array or object. A member that repeats another is left out, and one that has
    /// another's key with a different value is a fault.
    #[inline]
    pub fn end(&mut self) {
        _ = self.try_end();
    }

    /// Like [`Builder::end`], and tells which members that fault is in.
    #[inline]
    pub fn try_end(&mut self) -> Result<(), KeyConflict> {
        match self.close() {
            Some(start) if self.repeats_a_key(start) => self.drop_repeats(start),
            _ => Ok(()),
        }
    }

    #[cold]
    fn drop_repeats(&mut self, start: u32) -> Result<(), KeyConflict> {
        // Other objects will take the places of those that move, and must not seem to have their keys.
        for node in &self.arena.nodes[start as usize..] {
            if let Some(key) = self.uses.get_mut(node.key as usize) {
                key.seen_in = 0;
            }
        }
        self.arena.drop_repeats(start).inspect_err(|_| {
            self.fail(
                ValueErrorKind::DuplicateKey,
                "duplicate key with another value in the object that ends here",
            );
        })
    }

    /// Like [`Builder::end`], where no key can have been repeated. Gives the node, unless there is a fault.
    #[inline]
    pub(super) fn close(&mut self) -> Option<u32> {
        let Some(start) = self.open.pop().filter(|_| self.error.is_none()) else {
            self.fail(ValueErrorKind::Syntax, "nothing is open");
            return None;
        };
        let end = self.arena.nodes.len() as u32;
        let node = &mut self.arena.nodes[start as usize];
        node.extent = end - start - 1;
        if node.len > MAX_CHILDREN {
            self.fail(ValueErrorKind::Limit, "an array or object is past the limit of 500,000 entries");
            return None;
        }
        Some(start)
    }

    /// `start` is the node that was closed last.
    fn repeats_a_key(&mut self, start: u32) -> bool {
        let nodes = &self.arena.nodes;
        if nodes[start as usize].kind != Kind::Object {
            return false;
        }
        let mut index = start as usize + 1;
        while let Some(member) = nodes.get(index) {
            if std::mem::replace(&mut self.uses[member.key as usize].seen_in, start + 1) == start + 1 {
                return true;
            }
            index += 1 + member.descendants();
        }
        false
    }

    /// Adds a copy of `value`, with its marks.
    pub fn value(&mut self, value: ValueRef<'_>) {
        self.map(value, Self::value);
    }

    /// Adds a value of the kind and marks of `value`, and lets `child` write each thing inside it.
    ///
    /// The child's key is already set. A child for which nothing is written is left out.
    pub fn map<'a>(&mut self, value: ValueRef<'a>, mut child: impl FnMut(&mut Self, ValueRef<'a>)) {
        let node = value.node();
        self.marks_of(value);
        match node.kind {
            Kind::Number | Kind::String | Kind::Sealed => self.push_text(node.kind, value.arena.text(node)),
            Kind::Array | Kind::Object => {
                self.begin(node.kind);
                for inner in value.children() {
                    if node.kind == Kind::Object {
                        self.key(inner.key());
                    }
                    child(self, inner);
                }
                self.end();
            }
            kind => self.push(kind, node.extent, 0),
        }
    }

    /// The first fault so far. A reader checks it to stop early and to name the place.
    #[inline]
    pub fn error(&self) -> Option<&ValueError> {
        self.error.as_ref()
    }

    /// Returns the value, or the first fault.
    pub fn finish(mut self) -> Result<Value, ValueError> {
        if self.arena.nodes.is_empty() || !self.open.is_empty() {
            self.fail(ValueErrorKind::Truncated, "the value is incomplete");
        }
        match self.error {
            Some(error) => Err(error),
            None => Ok(Value { arena: Arc::new(self.arena), index: 0 }),
        }
    }

    #[inline(always)]
    fn begin(&mut self, kind: Kind) {
        if self.open.len() == Value::MAX_DEPTH {
            let detail = format!("nesting is past the limit of {} levels", Value::MAX_DEPTH);
            return self.fail(ValueErrorKind::Limit, &detail);
        }
        let start = self.arena.nodes.len() as u32;
        self.push(kind, 0, 0);
        self.open.push(start);
    }

    #[inline]
    fn push_text(&mut self, kind: Kind, text: &str) {
        let offset = self.arena.text.len();
        if text.len() > MAX_TEXT - offset {
            return self.fail(ValueErrorKind::Limit, "the text is past the limit of 4 GiB");
        }
        self.arena.text.push_str(text);
        self.push(kind, offset as u32, text.len() as u32);
    }

    #[inline(always)]
    fn push(&mut self, kind: Kind, extent: u32, len: u32) {
        let named = self.key.take();
        let mut marks = std::mem::take(&mut self.marks);
        let nodes = &mut self.arena.nodes;
        if self.error.is_some() {
            return;
        }
        if nodes.len() == MAX_NODES {
            return self.fail(ValueErrorKind::Limit, "the document is past the limit of 8 million values");
        }
        let mut key = NO_KEY;
        if let Some(&parent) = self.open.last() {
            let parent = &mut nodes[parent as usize];
            parent.len += 1;
            if parent.marks & SECRET_BITS != 0 {
                marks |= INSIDE_SECRET;
            }
            if parent.kind == Kind::Object {
                let Some(named) = named else {
                    return self.fail(ValueErrorKind::Syntax, "a member has no key");
                };
                key = named;
            }
        } else if !nodes.is_empty() {
            return self.fail(ValueErrorKind::Syntax, "there is more than one value");
        }
        self.arena.marks |= marks;
        self.arena.has_unknowns |= kind == Kind::Unknown;
        nodes.push(Node { key, extent, len, kind, marks });
    }

    #[cold]
    fn fail(&mut self, kind: ValueErrorKind, detail: &str) {
        self.error.get_or_insert_with(|| ValueError::new(kind, detail));
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("values", &self.arena.nodes.len()).finish_non_exhaustive()
    }
}
