use std::collections::{HashMap, HashSet};

use saphyr_parser::{Event, Parser, ScalarStyle, StrInput, Tag};
use setwise_model::{Builder, Kind, Mark, Number, Value, ValueRef};

use super::{is_ambiguous, lookahead};
use crate::error::ReadError;

/// YAML is read far more slowly than JSON.
const MAX_BYTES: usize = 64 << 20;
/// How much anchors and aliases may copy: a value costs 16, and a byte of text 1.
const ALIAS_BUDGET: usize = 64 << 20;
const VALUE_COST: usize = 16;
/// The spellings of null and of the booleans that are not written back as they are.
const RESPELLED: [&str; 8] = ["", "~", "Null", "NULL", "True", "TRUE", "False", "FALSE"];

/// Reads one document. Anchors and `<<` are resolved, and a tag becomes an object with the tag as its one key.
pub fn decode(text: &str) -> Result<Value, ReadError> {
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
    lookahead::check(text)?;
    let mut reader = YamlReader {
        parser: Parser::new_from_str(text),
        anchors: HashMap::new(),
        budget: ALIAS_BUDGET,
        line: 1,
        column: 1,
    };
    let mut document = None;
    loop {
        match reader.next()? {
            Event::StreamEnd => return Ok(document.unwrap_or_else(Value::null)),
            Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd => {}
            // A `---` with nothing after it.
            Event::Scalar(text, ScalarStyle::Plain, 0, None) if text.is_empty() || text == "~" => {}
            _ if document.is_some() => {
                let cause =
                    "a second YAML document starts here. Split the file, and compare one document at a time";
                return Err(reader.here(ReadError::wrong_kind(cause)));
            }
            event => document = Some(reader.whole(event, 0)?),
        }
    }
}

struct Anchored {
    value: Value,
    /// What one copy takes from the budget.
    cost: usize,
}

struct YamlReader<'t> {
    parser: Parser<'t, StrInput<'t>>,
    anchors: HashMap<usize, Anchored>,
    budget: usize,
    line: usize,
    column: usize,
}

impl<'t> YamlReader<'t> {
    fn here(&self, error: ReadError) -> ReadError {
        error.at_line(self.line, self.column)
    }

    fn next(&mut self) -> Result<Event<'t>, ReadError> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => {
                self.line = span.start.line();
                self.column = span.start.col() + 1;
                Ok(event)
            }
            Some(Err(error)) => {
                let cause = format!("this is neither JSON nor YAML: {}", error.info());
                Err(ReadError::malformed(cause).at_line(error.marker().line(), error.marker().col() + 1))
            }
            None => Ok(Event::StreamEnd),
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
        let (anchor, tag) = match &mut event {
            Event::Alias(anchor) => return self.copy(*anchor, builder),
            Event::Scalar(_, _, anchor, tag)
            | Event::SequenceStart(anchor, tag)
            | Event::MappingStart(anchor, tag) => {
                let anchor = std::mem::take(anchor);
                (anchor, tag.take_if(|tag| anchor == 0 && !is_plain_type(tag)))
            }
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
        // A tag such as CloudFormation's `!Ref` is data.
        if let Some(tag) = tag {
            builder.mark(Mark::Tagged).begin_object();
            builder.key(&tag_name(&tag));
            match event {
                // The tag decides what its text means, so `True` must not become `true`, nor nothing `null`.
                Event::Scalar(text, ScalarStyle::Plain, ..) if RESPELLED.contains(&&*text) => {
                    builder.mark(Mark::Unquoted).string(&text);
                }
                event => self.node(event, builder, depth + 1)?,
            }
            builder.end();
            return Ok(());
        }
        match event {
            Event::Scalar(text, style, _, tag) => match tag {
                Some(tag) if tag.suffix == "str" => builder.string(&text),
                None if style != ScalarStyle::Plain => builder.string(&text),
                _ => plain_scalar(builder, &text),
            },
            Event::SequenceStart(..) => {
                builder.begin_array();
                loop {
                    match self.next()? {
                        Event::SequenceEnd => break,
                        event => self.node(event, builder, depth + 1)?,
                    }
                }
                builder.end();
            }
            _ => self.mapping(builder, depth)?,
        }
        builder.error().map_or(Ok(()), |error| Err(self.here(error.clone().into())))
    }

    fn mapping(&mut self, builder: &mut Builder, depth: usize) -> Result<(), ReadError> {
        let (mut keys, mut merged) = (HashSet::new(), Vec::new());
        builder.begin_object();
        loop {
            let (key, is_plain) = match self.next()? {
                Event::MappingEnd => break,
                Event::Scalar(key, style, _, None) => (key, style == ScalarStyle::Plain),
                _ => {
                    return Err(self.here(ReadError::malformed(
                        "a key is an alias, a collection, or has a tag; only plain keys are read",
                    )));
                }
            };
            if !keys.insert(key.to_string()) {
                return Err(self.here(ReadError::malformed("duplicate key")));
            }
            let event = self.next()?;
            if key == "<<" && is_plain {
                merged.push(self.whole(event, depth + 1)?);
                continue;
            }
            if is_plain && is_ambiguous(&key) {
                builder.mark(Mark::UnquotedKey);
            }
            self.node(event, builder.key(&key), depth + 1)?;
        }
        let sources = merged.iter().map(Value::view).flat_map(|source| match source.kind() {
            Kind::Array => source.children().collect(),
            _ => vec![source],
        });
        for source in sources {
            if source.kind() != Kind::Object {
                return Err(self.here(ReadError::malformed("`<<` merges something that is no map")));
            }
            for member in source.children() {
                if keys.insert(member.key().to_owned()) {
                    builder.key(member.key()).value(member);
                }
            }
        }
        builder.end();
        Ok(())
    }

    fn copy(&mut self, anchor: usize, builder: &mut Builder) -> Result<(), ReadError> {
        let Anchored { value, cost } = self
            .anchors
            .get(&anchor)
            .ok_or_else(|| self.here(ReadError::malformed("an alias is inside its own anchor")))?;
        let cause = "YAML aliases expand past the limit of 4 million values or 64 MiB";
        self.budget = self.budget.checked_sub(*cost).ok_or_else(|| self.here(ReadError::limit(cause)))?;
        builder.value(value.view());
        builder.error().map_or(Ok(()), |error| Err(self.here(error.clone().into())))
    }
}

fn text_length(value: ValueRef<'_>) -> usize {
    value.as_str().or(value.as_number().map(Number::as_str)).map_or(0, str::len)
}

fn is_plain_type(tag: &Tag) -> bool {
    tag.is_yaml_core_schema() && ["str", "map", "seq"].contains(&tag.suffix.as_str())
}

fn tag_name(tag: &Tag) -> String {
    match tag.handle.as_str() {
        _ if tag.is_yaml_core_schema() => format!("!!{}", tag.suffix),
        "!" => format!("!{}", tag.suffix),
        handle => format!("!<{handle}{}>", tag.suffix),
    }
}

/// Only JSON's numbers are numbers, and only YAML 1.2's booleans are booleans: `NO` and `012` stay text.
fn plain_scalar(builder: &mut Builder, text: &str) {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => builder.null(),
        "true" | "True" | "TRUE" => builder.bool(true),
        "false" | "False" | "FALSE" => builder.bool(false),
        _ if Number::parse(text).is_some() => builder.number(text),
        _ if is_ambiguous(text) => builder.mark(Mark::Unquoted).string(text),
        _ => builder.string(text),
    }
}
