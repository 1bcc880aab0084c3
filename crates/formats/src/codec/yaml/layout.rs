//! Where each part of a YAML text stands.
//!
//! The parser's events say what comes next, and a cursor finds it in the text. The parser's own spans leave
//! out dashes, colons, commas and comments, and run on past the end of a quoted or block scalar.

use std::borrow::Cow;
use std::ops::Range;

use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};
use setwise_model::Value;

use super::lines::{BLANKS, line_end, starts_its_line};
use super::read::{check_size, is_nothing};

pub(super) struct Layout<'t> {
    /// The documents that hold something.
    pub(super) documents: Vec<Entry<'t>>,
    /// Each from its `#` to the end of its line.
    pub(super) comments: Vec<Range<usize>>,
}

/// A member of a mapping, an element of a sequence, or a document of a stream.
pub(super) struct Entry<'t> {
    pub(super) start: usize,
    pub(super) key: Option<Key<'t>>,
    /// Where the `:`, `-` or `---` before the value ends, if there is one.
    pub(super) indicator_end: Option<usize>,
    pub(super) node: Node<'t>,
    /// Where the comma after it stands, in brackets.
    pub(super) comma: Option<usize>,
}

pub(super) struct Key<'t> {
    pub(super) name: Cow<'t, str>,
    /// Whether it is the `<<` that merges other mappings in.
    pub(super) is_merge: bool,
}

pub(super) struct Node<'t> {
    /// With its anchor and tag. It is empty if the value is left out.
    pub(super) range: Range<usize>,
    pub(super) anchor: Option<Anchor<'t>>,
    pub(super) form: Form,
    pub(super) entries: Vec<Entry<'t>>,
}

pub(super) struct Anchor<'t> {
    /// The parser's number for it. A name may be used again.
    pub(super) id: usize,
    /// With its `&`.
    pub(super) text: &'t str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Scalar(ScalarStyle),
    Alias(usize),
    /// A collection that is laid out by indentation.
    Block,
    /// A collection in brackets.
    Flow,
    /// A mapping of one member with no brackets of its own, as in `[a: 1]`.
    Pair,
}

impl<'t> Layout<'t> {
    /// `None` if the text is no YAML.
    pub(super) fn read(text: &'t str) -> Option<Self> {
        check_size(text).ok()?;
        let parser = Parser::new_from_str(text);
        let mut reader = LayoutReader { parser, text, cursor: 0, token_end: 0, comments: Vec::new() };
        let mut documents = Vec::new();
        loop {
            match reader.next()? {
                Event::DocumentStart(_) => documents.extend(reader.document()?),
                Event::StreamEnd => break,
                _ => {}
            }
        }
        reader.skip_between_documents();
        Some(Self { documents, comments: reader.comments })
    }
}

impl Entry<'_> {
    pub(super) fn end(&self) -> usize {
        self.node.range.end
    }

    pub(super) fn name(&self) -> Option<&str> {
        self.key.as_ref().map(|key| &*key.name)
    }

    pub(super) fn is_merge(&self) -> bool {
        self.key.as_ref().is_some_and(|key| key.is_merge)
    }
}

/// How deep a node lies, and whether in brackets.
#[derive(Clone, Copy, Default)]
struct Nesting {
    depth: usize,
    in_flow: bool,
}

struct LayoutReader<'t> {
    parser: Parser<'t, StrInput<'t>>,
    text: &'t str,
    cursor: usize,
    /// Where the last token ends. The cursor may be past the blanks and comments after it.
    token_end: usize,
    comments: Vec<Range<usize>>,
}

impl<'t> LayoutReader<'t> {
    fn next(&mut self) -> Option<Event<'t>> {
        let (event, _) = self.parser.next_event()?.ok()?;
        Some(event)
    }

    /// Moves past blanks and comments, and gives the text from the next token on.
    fn upcoming(&mut self) -> &'t str {
        loop {
            let rest = self.text[self.cursor..].trim_start_matches(BLANKS);
            self.cursor = self.text.len() - rest.len();
            if !rest.starts_with('#') {
                return rest;
            }
            let end = line_end(self.text, self.cursor);
            self.comments.push(self.cursor..end);
            self.cursor = end;
        }
    }

    fn upcoming_start(&mut self) -> usize {
        self.upcoming();
        self.cursor
    }

    fn advance(&mut self, length: usize) {
        self.cursor += length;
        self.token_end = self.cursor;
    }

    /// Takes the token if it comes next, and tells where it ends.
    fn take(&mut self, token: &str) -> Option<usize> {
        if !self.upcoming().starts_with(token) {
            return None;
        }
        self.advance(token.len());
        Some(self.cursor)
    }

    /// Like [`Self::take`], for an indicator that a blank must follow, since a plain scalar may start alike.
    fn take_alone(&mut self, token: &str) -> Option<usize> {
        let after = self.upcoming().strip_prefix(token)?;
        if after.is_empty() || after.starts_with(BLANKS) { self.take(token) } else { None }
    }

    /// Takes an anchor, an alias, a tag or the header of a block scalar.
    fn take_word(&mut self) -> &'t str {
        let rest = self.upcoming();
        let ends_word = |c: char| BLANKS.contains(&c) || !rest.starts_with("!<") && ",[]{}".contains(c);
        let word = &rest[..rest.find(ends_word).unwrap_or(rest.len())];
        self.advance(word.len());
        word
    }

    /// Moves past directives and the `...` that ends a document.
    fn skip_between_documents(&mut self) {
        loop {
            let rest = self.upcoming();
            if rest.starts_with('%') {
                let line = &rest[..line_end(rest, 0)];
                self.advance(line.find(" #").unwrap_or(line.len()));
            } else if !starts_its_line(self.text, self.cursor) || self.take_alone("...").is_none() {
                return;
            }
        }
    }

    /// The inner `None` is a document that holds nothing.
    fn document(&mut self) -> Option<Option<Entry<'t>>> {
        self.skip_between_documents();
        let start = self.cursor;
        let indicator_end = self.take_alone("---");
        let event = self.next()?;
        let holds_nothing = is_nothing(&event);
        let node = self.node(event, Nesting::default())?;
        if holds_nothing {
            return Some(None);
        }
        Some(Some(Entry { start, key: None, indicator_end, node, comma: None }))
    }

    fn node(&mut self, event: Event<'t>, nesting: Nesting) -> Option<Node<'t>> {
        let (anchor_id, has_tag) = match &event {
            Event::Scalar(text, ScalarStyle::Plain, 0, None) if text.is_empty() => {
                let (range, form) = (self.token_end..self.token_end, Form::Scalar(ScalarStyle::Plain));
                return Some(Node { range, anchor: None, form, entries: Vec::new() });
            }
            Event::Scalar(_, _, id, tag) | Event::SequenceStart(id, tag) | Event::MappingStart(id, tag) => {
                (*id, tag.is_some())
            }
            _ => (0, false),
        };
        let start = self.upcoming_start();
        let mut anchor = None;
        for _ in 0..usize::from(anchor_id != 0) + usize::from(has_tag) {
            let text = self.take_word();
            if text.starts_with('&') {
                anchor = Some(Anchor { id: anchor_id, text });
            }
        }
        let (form, entries) = match event {
            Event::Alias(id) => {
                self.take_word();
                (Form::Alias(id), Vec::new())
            }
            Event::Scalar(content, style, ..) => {
                self.scalar(&content, style)?;
                (Form::Scalar(style), Vec::new())
            }
            Event::SequenceStart(..) => self.collection(Self::element, nesting)?,
            Event::MappingStart(..) => self.collection(Self::member, nesting)?,
            _ => return None,
        };
        Some(Node { range: start..self.token_end, anchor, form, entries })
    }

    fn scalar(&mut self, content: &str, style: ScalarStyle) -> Option<()> {
        match style {
            ScalarStyle::Plain if content.is_empty() => {}
            ScalarStyle::Plain => {
                let length = verbatim_length(self.upcoming(), content)?;
                self.advance(length);
            }
            ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted => {
                let length = quoted_length(self.upcoming())?;
                self.advance(length);
            }
            ScalarStyle::Literal | ScalarStyle::Folded => self.block_scalar(content)?,
        }
        Some(())
    }

    fn block_scalar(&mut self, content: &str) -> Option<()> {
        let keeps_blank_lines = self.take_word().contains('+');
        let header_end = line_end(self.text, self.cursor);
        if let Some(hash) = self.text[self.cursor..header_end].find('#') {
            self.comments.push(self.cursor + hash..header_end);
        }
        let mut end = header_end + verbatim_length(&self.text[header_end..], content)?;
        if keeps_blank_lines {
            let rest = &self.text[end..];
            let blanks = &rest[..rest.len() - rest.trim_start_matches(BLANKS).len()];
            let before_last_break = blanks.rsplit_once('\n').map_or("", |(before, _)| before);
            end += before_last_break.trim_end_matches('\r').len();
        }
        self.advance(line_end(self.text, end) - self.cursor);
        Some(())
    }

    fn collection(
        &mut self,
        read_entry: fn(&mut Self, Event<'t>, Nesting) -> Option<Entry<'t>>,
        outer: Nesting,
    ) -> Option<(Form, Vec<Entry<'t>>)> {
        if outer.depth > Value::MAX_DEPTH {
            return None;
        }
        let form = match self.take("[").or_else(|| self.take("{")) {
            Some(_) => Form::Flow,
            None if outer.in_flow => Form::Pair,
            None => Form::Block,
        };
        let nesting = Nesting { depth: outer.depth + 1, in_flow: form != Form::Block };
        let mut entries = Vec::new();
        loop {
            let mut entry = match self.next()? {
                Event::SequenceEnd | Event::MappingEnd => break,
                event => read_entry(self, event, nesting)?,
            };
            if form == Form::Flow {
                entry.comma = self.take(",").map(|end| end - 1);
            }
            entries.push(entry);
        }
        if form == Form::Flow {
            self.take("]").or_else(|| self.take("}"))?;
        }
        Some((form, entries))
    }

    fn element(&mut self, event: Event<'t>, nesting: Nesting) -> Option<Entry<'t>> {
        let start = self.upcoming_start();
        let indicator_end = if nesting.in_flow { None } else { Some(self.take("-")?) };
        Some(Entry { start, key: None, indicator_end, node: self.node(event, nesting)?, comma: None })
    }

    fn member(&mut self, event: Event<'t>, nesting: Nesting) -> Option<Entry<'t>> {
        let Event::Scalar(name, style, _, tag) = &event else { return None };
        let is_merge = name == "<<" && *style == ScalarStyle::Plain && tag.is_none();
        let key = Some(Key { name: name.clone(), is_merge });
        let start = self.upcoming_start();
        self.take_alone("?");
        self.node(event, nesting)?;
        let indicator_end = self.take(":");
        let value = self.next()?;
        Some(Entry { start, key, indicator_end, node: self.node(value, nesting)?, comma: None })
    }
}

/// How much of `text` a scalar takes that has no escapes, and so differs from its `content` only in blanks.
fn verbatim_length(text: &str, content: &str) -> Option<usize> {
    let mut rest = text;
    for word in content.split(BLANKS).filter(|word| !word.is_empty()) {
        rest = rest.trim_start_matches(BLANKS).strip_prefix(word)?;
    }
    Some(text.len() - rest.len())
}

/// The length of the quoted scalar at the start of the text.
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
