//! Changes a YAML text to hold another value, and leaves all else in it as it is.
//!
//! `walk.rs` finds what must change. `block.rs`, `flow.rs` and `stream.rs` turn that into edits of the text.

mod block;
mod flow;
mod spellings;
mod stream;
mod walk;

use std::collections::HashMap;
use std::ops::Range;

use setwise_model::{Kind, Value, ValueRef};

use self::spellings::{Spelling, Spellings};
use super::layout::{Entry, Layout};
use super::lines::{BREAKS, line_break, with_final_break};
use super::{Content, decode_any, decode_stream};

/// Edits `text` to hold `wanted`, **with its secrets in clear**. Comments, anchors, quotes, blank lines and
/// line endings stay, byte for byte, outside the values that change.
///
/// If the text is a stream, `wanted` is the array of its documents. A new value is spelled as in the text
/// `spelled_as_in`, if that has it under the same key. An alias that no longer gives the wanted value is
/// written out.
///
/// The result is read again. `None` if it does not give `wanted`, or if `text` is no YAML.
///
/// ```
/// use setwise_formats::codec::yaml;
///
/// let wanted = yaml::decode("{replicas: 5, ports: [80, 443]}")?;
/// let edited = yaml::edit("replicas: 2  # scaled at night\nports: [80]\n", wanted.view(), None);
/// assert_eq!(edited.unwrap(), "replicas: 5  # scaled at night\nports: [80, 443]\n");
/// # Ok::<(), setwise_formats::ReadError>(())
/// ```
pub fn edit(text: &str, wanted: ValueRef<'_>, spelled_as_in: Option<&str>) -> Option<String> {
    let edited = edit_lines(&with_final_break(text), wanted, spelled_as_in)?;
    if text.ends_with(BREAKS) {
        return Some(edited);
    }
    match edited.strip_suffix(line_break(text)) {
        // The line break may be a part of a block scalar.
        Some(shorter) if decode_stream(shorter) == decode_stream(&edited) => Some(shorter.to_owned()),
        _ => Some(edited),
    }
}

/// Edits a text whose last line has its line break.
pub(crate) fn edit_lines(text: &str, wanted: ValueRef<'_>, spelled_as_in: Option<&str>) -> Option<String> {
    let (current, wanted): (Vec<Value>, Vec<ValueRef<'_>>) = match decode_any(text).ok()? {
        Content::One(document) => (vec![document], vec![wanted]),
        Content::Stream(documents) if wanted.kind() == Kind::Array => {
            (documents.view().children().map(ValueRef::to_value).collect(), wanted.children().collect())
        }
        Content::Stream(_) => return None,
    };
    let current: Vec<_> = current.iter().map(Value::view).collect();
    if are_same(&current, &wanted) {
        return Some(text.to_owned());
    }
    let layout = Layout::read(text)?;
    let spellings = spelled_as_in.and_then(Spellings::of).unwrap_or_default();
    for manner in [Manner::Borrowed, Manner::Block, Manner::OneLine] {
        let mut editor = Editor {
            text,
            comments: &layout.comments,
            spellings: &spellings,
            manner,
            anchors: HashMap::new(),
            edits: Vec::new(),
        };
        if editor.stream(&layout.documents, &current, &wanted)
            && let Some(edited) = editor.finish()
            && let Ok(documents) = decode_stream(&edited)
            && are_same(&documents.iter().map(Value::view).collect::<Vec<_>>(), &wanted)
        {
            return Some(edited);
        }
    }
    None
}

/// How new values are written, from the most natural way to the one that fits anywhere.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Manner {
    /// As in the other text, and else in block style.
    Borrowed,
    Block,
    /// A block scalar would swallow an indented comment below it.
    OneLine,
}

/// What becomes of one place in a collection or a stream.
#[derive(Clone, Copy)]
enum Step<'s> {
    Keep(&'s Entry<'s>),
    Remove(&'s Entry<'s>),
    Add(ValueRef<'s>),
}

impl<'s> Step<'s> {
    fn kept(&self) -> Option<&'s Entry<'s>> {
        match self {
            Self::Keep(entry) => Some(entry),
            _ => None,
        }
    }
}

struct Edit {
    range: Range<usize>,
    /// Its lines end in LF.
    text: String,
}

struct Editor<'e> {
    text: &'e str,
    comments: &'e [Range<usize>],
    spellings: &'e Spellings,
    manner: Manner,
    /// What each anchor so far holds after the edits. One that is removed is missing.
    anchors: HashMap<usize, Value>,
    edits: Vec<Edit>,
}

impl Editor<'_> {
    /// How the other text spells the value under this key, if that is to be used.
    fn borrowed(&self, name: Option<&str>, value: ValueRef<'_>) -> Option<&Spelling> {
        if self.manner == Manner::Borrowed { self.spellings.get(name, value) } else { None }
    }

    fn replace(&mut self, range: Range<usize>, text: String) {
        self.edits.push(Edit { range, text });
    }

    /// What is inserted at one offset stands in the order of the calls.
    fn insert(&mut self, offset: usize, text: String) {
        self.replace(offset..offset, text);
    }

    fn delete(&mut self, range: Range<usize>) {
        self.replace(range, String::new());
    }

    /// The edited text; `None` if two edits overlap.
    fn finish(mut self) -> Option<String> {
        self.edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
        let ending = line_break(self.text);
        let mut edited = String::with_capacity(self.text.len());
        let mut copied_to = 0;
        for edit in &self.edits {
            edited.push_str(self.text.get(copied_to..edit.range.start)?);
            edited.push_str(&edit.text.replace('\n', ending));
            copied_to = edit.range.end;
        }
        edited.push_str(&self.text[copied_to..]);
        Some(edited)
    }
}

fn are_same(ours: &[ValueRef<'_>], theirs: &[ValueRef<'_>]) -> bool {
    ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(ours, theirs)| is_same(*ours, *theirs))
}

/// Whether the text of one value can stand for the other. The digits and quotes of scalars count. The order
/// and the quotes of keys belong to the text.
fn is_same(ours: ValueRef<'_>, theirs: ValueRef<'_>) -> bool {
    if ours.is_identical(theirs) {
        return true;
    }
    if ours.kind() != theirs.kind() || ours.children().len() != theirs.children().len() {
        return false;
    }
    match ours.kind() {
        Kind::Array => ours.children().zip(theirs.children()).all(|(ours, theirs)| is_same(ours, theirs)),
        Kind::Object => {
            let theirs = by_key(theirs);
            ours.children().all(|ours| theirs.get(ours.key()).is_some_and(|theirs| is_same(ours, *theirs)))
        }
        _ => false,
    }
}

fn by_key(object: ValueRef<'_>) -> HashMap<&str, ValueRef<'_>> {
    object.children().map(|member| (member.key(), member)).collect()
}
