use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, StrInput};
use setwise_model::{Builder, Kind, Mark, Number, Value, ValueRef};

use super::tag::{is_data, tag_name};
use super::{lines, lookahead, repairs, scalar};
use crate::error::ReadError;

/// YAML is read far more slowly than JSON.
const MAX_BYTES: usize = 64 << 20;
/// How much anchors and aliases may copy: a value costs 16, and a byte of text 1.
const ALIAS_BUDGET: usize = 64 << 20;
const VALUE_COST: usize = 16;

/// Reads one document. Anchors and `<<` are resolved. A standard tag such as `!!int` gives its type, and any
/// other becomes an object with the tag as its one key.
pub fn decode(text: &str) -> Result<Value, ReadError> {
    as_deployed(text, LateMerge::Loses, one_document)
}

fn one_document(reader: &mut YamlReader<'_>) -> Result<Value, ReadError> {
    let Some(start) = reader.next_document()? else { return Ok(Value::null()) };
    let document = reader.whole(start, 0)?;
    if reader.next_document()?.is_some() {
        let cause = "a second YAML document starts here. Split the file, and compare one document at a time";
        return Err(reader.here(ReadError::wrong_kind(cause)));
    }
    Ok(document)
}

/// What a text holds, apart from empty documents.
pub(crate) enum Content {
    One(Value),
    /// An array of no documents, or of several.
    Stream(Value),
}

pub(super) fn parse_any(text: &str) -> Result<Content, ReadError> {
    as_deployed(text, LateMerge::IsRefused, any_documents)
}

/// What becomes of a `<<` that brings a key which its mapping has before it, in a text that is no Kubernetes object.
/// Helm takes the merged value, and most other readers the mapping's own.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LateMerge {
    Loses,
    IsRefused,
}

/// Reads a text as the tools that deploy it do, where they differ from YAML 1.2.
fn as_deployed<T>(
    text: &str,
    late_merge: LateMerge,
    read: fn(&mut YamlReader<'_>) -> Result<T, ReadError>,
) -> Result<T, ReadError> {
    let mut reader = YamlReader::new(text)?;
    let content = match read(&mut reader) {
        Ok(content) => content,
        Err(error) => {
            let repaired = reader.has_syntax_error.then(|| repairs::repaired(text)).flatten();
            return as_deployed(&repaired.ok_or(error)?, late_merge, read);
        }
    };
    let Some(&first) = reader.keys_before_merge.first() else { return Ok(content) };
    if repairs::may_be_manifest(text) {
        let overridden = reader.keys_before_merge.iter().map(Marker::index).collect();
        return read(&mut YamlReader { overridden, ..YamlReader::new(text)? });
    }
    if late_merge == LateMerge::IsRefused {
        let cause =
            "a `<<` further down brings this key too, and readers disagree on which wins; put the `<<` first";
        return Err(at(first, ReadError::malformed(cause)));
    }
    Ok(content)
}

fn any_documents(reader: &mut YamlReader<'_>) -> Result<Content, ReadError> {
    let mut stream = Builder::new();
    stream.begin_array();
    if let Some(start) = reader.next_document()? {
        let first = reader.whole(start, 0)?;
        let mut next = reader.next_document()?;
        if next.is_none() {
            return Ok(Content::One(first));
        }
        stream.value(first.view());
        while let Some(start) = next {
            reader.node(start, &mut stream, 1)?;
            next = reader.next_document()?;
        }
    } else if reader.has_null_document {
        return Ok(Content::One(Value::null()));
    }
    stream.end();
    stream.finish().map(Content::Stream).map_err(|error| reader.here(error.into()))
}

/// Whether a document that starts with this event is empty or null.
pub(super) fn is_nothing(start: &Event<'_>) -> bool {
    matches!(start, Event::Scalar(text, ScalarStyle::Plain, 0, None) if scalar::is_null(text))
}

struct Anchored {
    value: Value,
    /// What one copy takes from the budget.
    cost: usize,
}

struct Key<'t> {
    name: Cow<'t, str>,
    place: Marker,
}

struct YamlReader<'t> {
    text: &'t str,
    /// How many the text has, since the parser counts those.
    characters: OnceCell<usize>,
    parser: Parser<'t, StrInput<'t>>,
    anchors: HashMap<usize, Anchored>,
    budget: usize,
    /// The keys so far of all open mappings, the outermost first.
    keys: Vec<Key<'t>>,
    /// Where the last event starts.
    place: Marker,
    /// Whether a document was left out that spells null.
    has_null_document: bool,
    has_syntax_error: bool,
    /// The places of the keys that a later `<<` of their mapping brings too. For Kubernetes the later one wins.
    keys_before_merge: Vec<Marker>,
    /// The offsets of the keys that are to be left out for that reason.
    overridden: HashSet<usize>,
}

impl<'t> YamlReader<'t> {
    fn new(text: &'t str) -> Result<Self, ReadError> {
        check_size(text)?;
        Ok(Self {
            text,
            characters: OnceCell::new(),
            parser: Parser::new_from_str(text),
            anchors: HashMap::new(),
            budget: ALIAS_BUDGET,
            keys: Vec::new(),
            place: Marker::new(0, 1, 0),
            has_null_document: false,
            has_syntax_error: false,
            keys_before_merge: Vec::new(),
            overridden: HashSet::new(),
        })
    }

    fn here(&self, error: ReadError) -> ReadError {
        at(self.place, error)
    }

    fn check(&self, builder: &Builder) -> Result<(), ReadError> {
        match builder.error() {
            Some(error) => Err(self.here(error.clone().into())),
            None => Ok(()),
        }
    }

    fn next(&mut self) -> Result<Event<'t>, ReadError> {
        match self.parser.next_event() {
            Some(Ok((mut event, span))) => {
                self.place = span.start;
                if let Event::Scalar(content, ScalarStyle::Literal | ScalarStyle::Folded, ..) = &mut event
                    && self.has_made_up_break(content, span.end)
                {
                    content.to_mut().pop();
                }
                Ok(event)
            }
            Some(Err(error)) => {
                self.has_syntax_error = true;
                let cause = format!("this is neither JSON nor YAML: {}", error.info());
                Err(at(*error.marker(), ReadError::malformed(cause)))
            }
            None => Ok(Event::StreamEnd),
        }
    }

    /// Whether a block scalar runs to the end of a text that has no final line break, and the parser has given it
    /// one. libyaml and go-yaml do not.
    fn has_made_up_break(&self, content: &str, end: Marker) -> bool {
        !self.text.ends_with(lines::BREAKS)
            && end.index() == *self.characters.get_or_init(|| self.text.chars().count())
            && lines::final_breaks(content) > lines::final_breaks(self.text)
    }

    /// The first event of the next document that holds something.
    fn next_document(&mut self) -> Result<Option<Event<'t>>, ReadError> {
        loop {
            match self.next()? {
                Event::StreamEnd => return Ok(None),
                Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd => {}
                start if !is_nothing(&start) => return Ok(Some(start)),
                Event::Scalar(text, ..) if text.is_empty() => {}
                _ => self.has_null_document = true,
            }
        }
    }

    fn whole(&mut self, event: Event<'t>, depth: usize) -> Result<Value, ReadError> {
        let mut builder = Builder::new();
        self.node(event, &mut builder, depth)?;
        builder.finish().map_err(|error| self.here(error.into()))
    }

    fn node(&mut self, mut event: Event<'t>, builder: &mut Builder, depth: usize) -> Result<(), ReadError> {
        if depth > Value::MAX_DEPTH {
            let cause = format!("nesting is past the limit of {} levels", Value::MAX_DEPTH);
            return Err(self.here(ReadError::limit(cause)));
        }
        let anchor = match &mut event {
            Event::Alias(anchor) => return self.copy(*anchor, builder),
            Event::Scalar(_, _, anchor, _)
            | Event::SequenceStart(anchor, _)
            | Event::MappingStart(anchor, _) => std::mem::take(anchor),
            _ => return Err(self.here(ReadError::malformed("the YAML ends inside a value"))),
        };
        if anchor != 0 {
            let value = self.whole(event, depth)?;
            let cost = value
                .view()
                .descendants()
                .map(|part| VALUE_COST + part.key().len() + text_length(part))
                .sum();
            self.anchors.insert(anchor, Anchored { value, cost });
            return self.copy(anchor, builder);
        }
        match event {
            Event::Scalar(text, ScalarStyle::Plain, _, None) => scalar::add_plain(builder, &text),
            Event::Scalar(text, _, _, None) => builder.string(&text),
            Event::Scalar(text, style, _, Some(tag)) => add_tagged(builder, &tag_name(&tag), &text, style),
            Event::SequenceStart(_, Some(tag)) if is_data(&tag) => {
                begin_tag(builder, &tag_name(&tag));
                self.sequence(builder, depth + 1)?;
                builder.end();
            }
            Event::MappingStart(_, Some(tag)) if is_data(&tag) => {
                begin_tag(builder, &tag_name(&tag));
                self.mapping(builder, depth + 1)?;
                builder.end();
            }
            Event::SequenceStart(..) => self.sequence(builder, depth)?,
            _ => self.mapping(builder, depth)?,
        }
        self.check(builder)
    }

    fn sequence(&mut self, builder: &mut Builder, depth: usize) -> Result<(), ReadError> {
        builder.begin_array();
        loop {
            match self.next()? {
                Event::SequenceEnd => break,
                event => self.node(event, builder, depth + 1)?,
            }
        }
        builder.end();
        Ok(())
    }

    fn mapping(&mut self, builder: &mut Builder, depth: usize) -> Result<(), ReadError> {
        let first_key = self.keys.len();
        let mut merged = Vec::new();
        builder.begin_object();
        loop {
            let (name, is_plain) = match self.next()? {
                Event::MappingEnd => break,
                event => self.key(event)?,
            };
            let place = self.place;
            let event = self.next()?;
            if name == "<<" && is_plain {
                let brought = self.whole(event, depth + 1)?;
                self.note_keys_before_merge(first_key, brought.view());
                merged.push(brought);
                continue;
            }
            if self.overridden.contains(&place.index()) {
                self.whole(event, depth + 1)?;
                continue;
            }
            if is_plain && scalar::needs_quotes(&name) {
                builder.mark(Mark::UnquotedKey);
            }
            self.node(event, builder.key(&name), depth + 1)?;
            self.keys.push(Key { name, place });
        }
        let own_keys = &self.keys[first_key..];
        if !merged.is_empty() {
            merge(builder, &merged, own_keys).map_err(|error| self.here(error))?;
        }
        if let Err(conflict) = builder.try_end() {
            let first = own_keys[conflict.first].place.line();
            let cause = format!("duplicate key, with another value than in line {first}");
            return Err(at(own_keys[conflict.later].place, ReadError::malformed(cause)));
        }
        self.keys.truncate(first_key);
        Ok(())
    }

    /// The name of a key, and whether it has neither quotes nor a tag.
    fn key(&mut self, event: Event<'t>) -> Result<(Cow<'t, str>, bool), ReadError> {
        let refusal =
            || ReadError::malformed("a key is a collection, or has a tag; only plain keys are read");
        match event {
            Event::Scalar(name, style, anchor, tag)
                if tag.as_ref().is_none_or(|tag| tag_name(tag) == "!!str") =>
            {
                let is_plain = style == ScalarStyle::Plain && tag.is_none();
                if anchor != 0 {
                    self.whole(Event::Scalar(name.clone(), style, anchor, tag), 0)?;
                }
                Ok((name, is_plain))
            }
            Event::Alias(_) => {
                let key = self.whole(event, 0)?;
                let name = key.view().as_str().ok_or_else(|| self.here(refusal()))?;
                Ok((name.to_owned().into(), key.view().has(Mark::Unquoted)))
            }
            _ => Err(self.here(refusal())),
        }
    }

    fn note_keys_before_merge(&mut self, first_key: usize, merged: ValueRef<'_>) {
        let brought: HashSet<_> =
            sources(merged).into_iter().flat_map(ValueRef::children).map(ValueRef::key).collect();
        let repeated = self.keys[first_key..].iter().filter(|key| brought.contains(&*key.name));
        self.keys_before_merge.extend(repeated.map(|key| key.place));
    }

    fn copy(&mut self, anchor: usize, builder: &mut Builder) -> Result<(), ReadError> {
        let Anchored { value, cost } = self
            .anchors
            .get(&anchor)
            .ok_or_else(|| self.here(ReadError::malformed("an alias is inside its own anchor")))?;
        let cause = "YAML aliases expand past the limit of 4 million values or 64 MiB";
        self.budget = self.budget.checked_sub(*cost).ok_or_else(|| self.here(ReadError::limit(cause)))?;
        builder.value(value.view());
        self.check(builder)
    }
}

/// Refuses what the parser cannot be trusted with.
pub(super) fn check_size(text: &str) -> Result<(), ReadError> {
    if text.len() > MAX_BYTES {
        return Err(ReadError::limit(format!(
            "this is no JSON, and past the limit of {} MiB for YAML",
            MAX_BYTES >> 20
        )));
    }
    // The parser would take a NUL for the end of the text.
    if text.contains('\0') {
        return Err(ReadError::not_text());
    }
    // What follows one of these in a comment is deployed by a reader of YAML 1.1, and would never be shown.
    if !text.is_ascii()
        && let Some(offset) = text.find(['\u{85}', '\u{2028}', '\u{2029}'])
    {
        let cause = "readers of YAML disagree on whether this character ends a line; write it as an escape";
        return Err(ReadError::malformed(cause).at(offset).located(text));
    }
    lookahead::check(text)
}

fn at(place: Marker, error: ReadError) -> ReadError {
    error.at_line(place.line(), place.col() + 1)
}

/// Adds what each `<<` brings: the members of a map, or of several, whose keys are not taken yet. Of two `<<`, the
/// later wins.
fn merge(builder: &mut Builder, merged: &[Value], own_keys: &[Key<'_>]) -> Result<(), ReadError> {
    let mut taken: HashSet<&str> = own_keys.iter().map(|key| &*key.name).collect();
    for source in merged.iter().rev().flat_map(|brought| sources(brought.view())) {
        if source.kind() != Kind::Object {
            return Err(ReadError::malformed("`<<` merges something that is no map"));
        }
        for member in source.children() {
            if taken.insert(member.key()) {
                builder.key(member.key()).value(member);
            }
        }
    }
    Ok(())
}

fn sources(merged: ValueRef<'_>) -> Vec<ValueRef<'_>> {
    if merged.kind() == Kind::Array { merged.children().collect() } else { vec![merged] }
}

fn text_length(value: ValueRef<'_>) -> usize {
    value.as_str().or(value.as_number().map(Number::as_str)).map_or(0, str::len)
}

/// Opens the object that stands for a tag and its value.
fn begin_tag(builder: &mut Builder, tag: &str) {
    builder.mark(Mark::Tagged).begin_object();
    builder.key(tag);
}

fn add_tagged(builder: &mut Builder, tag: &str, text: &str, style: ScalarStyle) {
    // A bare `!` makes a string of any scalar.
    let standard_type = if tag == "!" { Some("str") } else { tag.strip_prefix("!!") };
    if standard_type.is_some_and(|type_name| scalar::add_typed(builder, type_name, text)) {
        return;
    }
    begin_tag(builder, tag);
    if tag == "!!binary" {
        // Base64 may be broken into lines anywhere.
        builder.string(&text.split_ascii_whitespace().collect::<String>());
    } else if style == ScalarStyle::Plain {
        scalar::add_after_tag(builder, text);
    } else {
        builder.string(text);
    }
    builder.end();
}
