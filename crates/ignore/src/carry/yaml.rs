//! Edits YAML text in place, so that comments, quotes and layout stay. In a string they can matter,
//! as `#cloud-config` does, and the engine would show any other change of the text as a diff.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use saphyr_parser::{Event, Parser, ScalarStyle, Span, StrInput};
use setwise_model::{Kind, Mark, Value, ValueRef};

use super::document::Embedded;

/// The text of `new`, edited to hold `wanted`. A value is spelled as in `old` if that has it, and else as JSON.
///
/// Unusual YAML may come out wrong, so the caller must read the result back.
pub(super) fn splice(old: Option<Embedded<'_>>, new: Embedded<'_>, wanted: ValueRef<'_>) -> Option<String> {
    let old_text = old.map_or("", |old| old.text);
    let old_layout = Layout::read(old_text);
    let mut splice = Splice { text: new.text, old_text, old_spellings: HashMap::new(), edits: Vec::new() };
    if let (Some(old), Some(layout)) = (old, &old_layout) {
        splice.learn(layout, old.value);
    }
    splice.entry(&Layout::read(new.text)?, new.value, wanted);

    splice.edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let mut text = String::new();
    let mut copied_to = 0;
    for edit in &splice.edits {
        text.push_str(new.text.get(copied_to..edit.range.start)?);
        text.push_str(&edit.text);
        copied_to = edit.range.end;
    }
    text.push_str(&new.text[copied_to..]);
    Some(text)
}

/// Where a value stands in the text. For a member of a mapping, the range starts at its key.
struct Layout {
    range: Range<usize>,
    key: Option<Key>,
    is_flow: bool,
    children: Vec<Layout>,
}

struct Key {
    name: String,
    end: usize,
}

impl Layout {
    fn read(text: &str) -> Option<Self> {
        let offsets = text.char_indices().map(|(offset, _)| offset).collect();
        let mut reader = LayoutReader { parser: Parser::new_from_str(text), text, offsets };
        loop {
            let (event, span) = reader.next()?;
            if !matches!(event, Event::StreamStart | Event::DocumentStart(_)) {
                return reader.value(event, span, 0);
            }
        }
    }

    /// The layout of each child of `value`. None for a tag or an alias, whose children have no text of their own.
    fn of_children<'v>(&self, value: ValueRef<'v>) -> Option<Vec<(&Self, ValueRef<'v>)>> {
        if value.has(Mark::Tagged)
            || self.children.is_empty()
            || self.children.len() != value.children().len()
        {
            return None;
        }
        let children: Vec<_> = self.children.iter().zip(value.children()).collect();
        children.iter().all(|(layout, child)| layout.name() == child.key()).then_some(children)
    }

    fn name(&self) -> &str {
        self.key.as_ref().map_or("", |key| &key.name)
    }
}

struct LayoutReader<'t> {
    parser: Parser<'t, StrInput<'t>>,
    text: &'t str,
    /// The parser counts characters. This has the byte offset of each.
    offsets: Vec<usize>,
}

impl<'t> LayoutReader<'t> {
    fn next(&mut self) -> Option<(Event<'t>, Range<usize>)> {
        let (event, Span { start, end }) = self.parser.next_event()?.ok()?;
        let offset = |index: usize| self.offsets.get(index).copied().unwrap_or(self.text.len());
        Some((event, offset(start.index())..offset(end.index())))
    }

    fn value(&mut self, event: Event<'t>, span: Range<usize>, depth: usize) -> Option<Layout> {
        let written = self.text.get(span.clone())?;
        let mut layout = Layout { range: span.clone(), key: None, is_flow: false, children: Vec::new() };
        let is_mapping = match event {
            Event::MappingStart(..) => true,
            Event::SequenceStart(..) => false,
            Event::Scalar(_, ScalarStyle::Literal | ScalarStyle::Folded, ..) => {
                layout.range.end = span.start + written.trim_end().len();
                return Some(layout);
            }
            Event::Scalar(_, ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted, ..) => {
                layout.range.end = span.start + quoted_length(written)?;
                return Some(layout);
            }
            _ => return Some(layout),
        };
        if depth >= Value::MAX_DEPTH {
            return None;
        }
        layout.is_flow = written.starts_with(['{', '[']);
        loop {
            let (event, span) = self.next()?;
            match event {
                Event::MappingEnd | Event::SequenceEnd if layout.is_flow => {
                    layout.range.end = (span.start + 1).min(self.text.len());
                    return Some(layout);
                }
                Event::MappingEnd | Event::SequenceEnd => return Some(layout),
                Event::Scalar(name, ..) if is_mapping => {
                    let (event, value_span) = self.next()?;
                    let mut member = self.value(event, value_span, depth + 1)?;
                    // A value that is left out ends with its colon.
                    let end = if member.range.is_empty() { span.end + 1 } else { member.range.end };
                    member.range = span.start..end;
                    member.key = Some(Key { name: name.into_owned(), end: span.end });
                    layout.children.push(member);
                }
                _ if is_mapping => return None,
                event => layout.children.push(self.value(event, span, depth + 1)?),
            }
            layout.range.end = layout.children.last()?.range.end;
            self.text.get(layout.range.clone())?;
        }
    }
}

struct Edit {
    range: Range<usize>,
    text: String,
}

struct Splice<'t> {
    text: &'t str,
    old_text: &'t str,
    /// Where the old text has each key with each value.
    old_spellings: HashMap<(&'t str, ValueRef<'t>), Range<usize>>,
    edits: Vec<Edit>,
}

impl<'t> Splice<'t> {
    fn learn(&mut self, layout: &'t Layout, value: ValueRef<'t>) {
        for (layout, child) in layout.of_children(value).unwrap_or_default() {
            self.old_spellings.entry((layout.name(), child)).or_insert(layout.range.clone());
            self.learn(layout, child);
        }
    }

    /// Edits one member or element from `current` to `wanted`.
    fn entry(&mut self, layout: &Layout, current: ValueRef<'_>, wanted: ValueRef<'_>) {
        if current == wanted || self.inside(layout, current, wanted) {
            return;
        }
        let text = self.old_spelling(layout.name(), wanted, layout.range.start).unwrap_or_else(|| {
            match &layout.key {
                Some(key) => format!("{}: {}", &self.text[layout.range.start..key.end], wanted.reveal()),
                None => wanted.reveal(),
            }
        });
        self.edits.push(Edit { range: layout.range.clone(), text });
    }

    /// Edits the children. Returns false, having done nothing, if the value must be replaced whole.
    fn inside(&mut self, layout: &Layout, current: ValueRef<'_>, wanted: ValueRef<'_>) -> bool {
        let Some(children) = layout.of_children(current) else { return false };
        if current.kind() != wanted.kind() || wanted.has(Mark::Tagged) {
            return false;
        }
        if current.children().map(ValueRef::key).eq(wanted.children().map(ValueRef::key)) {
            for ((layout, child), wanted) in children.into_iter().zip(wanted.children()) {
                self.entry(layout, child, wanted);
            }
            return true;
        }
        let wanted_members: HashMap<_, _> = wanted.children().map(|member| (member.key(), member)).collect();
        let last_kept = layout.children.iter().rfind(|member| wanted_members.contains_key(member.name()));
        let Some(last_kept) = last_kept else { return false };
        if current.kind() == Kind::Array || layout.is_flow {
            return false;
        }
        for (number, &(member, child)) in children.iter().enumerate() {
            match wanted_members.get(child.key()) {
                Some(&wanted) => self.entry(member, child, wanted),
                None => self.remove(member, layout.children.get(number + 1)),
            }
        }
        let current_keys: HashSet<_> = current.children().map(ValueRef::key).collect();
        for member in wanted.children().filter(|member| !current_keys.contains(member.key())) {
            self.add_after(last_kept, member);
        }
        true
    }

    fn remove(&mut self, member: &Layout, next: Option<&Layout>) {
        let start = line_start(self.text, member.range.start);
        let follows_a_dash = !self.text[start..member.range.start].trim().is_empty();
        let range = match next {
            Some(next) if follows_a_dash => member.range.start..next.range.start,
            _ => {
                start..(line_end(self.text, member.range.end) + self.line_break().len()).min(self.text.len())
            }
        };
        self.edits.push(Edit { range, text: String::new() });
    }

    fn add_after(&mut self, sibling: &Layout, member: ValueRef<'_>) {
        let entry = self
            .old_spelling(member.key(), member, sibling.range.start)
            .unwrap_or_else(|| format!("{}: {}", Value::from(member.key()), member.reveal()));
        let indent = " ".repeat(column(self.text, sibling.range.start));
        let end = line_end(self.text, sibling.range.end);
        self.edits.push(Edit { range: end..end, text: format!("{}{indent}{entry}", self.line_break()) });
    }

    /// The old text of a member or element, indented to stand at this offset of the new text.
    fn old_spelling(&self, name: &str, value: ValueRef<'_>, offset: usize) -> Option<String> {
        let range = self.old_spellings.get(&(name, value))?.clone();
        let old_indent = format!("\n{}", " ".repeat(column(self.old_text, range.start)));
        let new_indent = format!("\n{}", " ".repeat(column(self.text, offset)));
        Some(self.old_text.get(range)?.replace(&old_indent, &new_indent))
    }

    fn line_break(&self) -> &'static str {
        if self.text[line_end(self.text, 0)..].starts_with('\r') { "\r\n" } else { "\n" }
    }
}

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |found| found + 1)
}

/// Where the line break after `offset` starts.
fn line_end(text: &str, offset: usize) -> usize {
    text[offset..].find(['\r', '\n']).map_or(text.len(), |found| offset + found)
}

fn column(text: &str, offset: usize) -> usize {
    offset - line_start(text, offset)
}

/// The length of the quoted scalar at the start of the text. The parser's span goes on over a comment.
fn quoted_length(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate().peekable();
    let (_, quote) = bytes.next()?;
    while let Some((offset, byte)) = bytes.next() {
        let is_escape = match quote {
            b'"' => byte == b'\\',
            _ => byte == quote && bytes.peek().is_some_and(|&(_, next)| next == quote),
        };
        if is_escape {
            bytes.next();
        } else if byte == quote {
            return Some(offset + 1);
        }
    }
    None
}
