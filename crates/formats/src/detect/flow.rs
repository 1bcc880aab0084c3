//! Tells YAML in brackets from broken JSON, much of which is valid YAML.

use saphyr_parser::{Event, Parser, ScalarStyle};

use crate::document::Document;

/// Whether a text that starts like JSON has something that people write in YAML, and that no slip or damage
/// puts into JSON. A spare comma or a bare word, as in `{"a": nope}`, is not enough.
///
/// `document` is the text, read as YAML.
pub(super) fn is_meant_as_yaml(text: &str, document: &Document) -> bool {
    let mut has_sign = false;
    // For each open collection, what its next node is.
    let mut expected = Vec::new();
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        let is_key = expected.last() == Some(&Expected::Key);
        match &event {
            Event::Scalar(word, ScalarStyle::Plain, ..) => {
                // The line of a log has run into the JSON, or a quote is lost.
                if word.contains('"') || span.start.line() != span.end.line() {
                    return false;
                }
                has_sign |= is_key && !word.is_empty() && !word.contains(' ');
            }
            Event::Scalar(_, ScalarStyle::SingleQuoted, ..)
            | Event::Alias(_)
            | Event::DocumentStart(true) => {
                has_sign = true;
            }
            _ => {}
        }
        if let Event::Scalar(.., Some(_)) | Event::SequenceStart(_, Some(_)) = event {
            has_sign = true;
        }
        follow(&event, &mut expected);
    }
    has_sign || document.loses_comments_in("")
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Expected {
    Key,
    Value,
    Element,
}

fn follow(event: &Event<'_>, expected: &mut Vec<Expected>) {
    if matches!(event, Event::SequenceEnd | Event::MappingEnd) {
        expected.pop();
        return;
    }
    match expected.last_mut() {
        Some(next @ Expected::Key) => *next = Expected::Value,
        Some(next @ Expected::Value) => *next = Expected::Key,
        _ => {}
    }
    match event {
        Event::MappingStart(..) => expected.push(Expected::Key),
        Event::SequenceStart(..) => expected.push(Expected::Element),
        _ => {}
    }
}
