//! Writes YAML in block style, as a chart's templates do.

use std::fmt::Write;

use serde_json::Value;

/// One document for each element. No array or object in them may be empty.
pub(crate) fn stream(documents: &Value) -> String {
    let mut text = String::new();
    for document in documents.as_array().expect("a stream is an array") {
        text.push_str("---\n");
        write_block(&mut text, document, 0);
    }
    text
}

/// The text ends at the place of the value's first character.
fn write_block(text: &mut String, value: &Value, indent: usize) {
    match value {
        Value::Object(members) => {
            for (number, (key, member)) in members.iter().enumerate() {
                start_entry(text, number, indent);
                text.push_str(key);
                if member.is_array() || member.is_object() {
                    _ = write!(text, ":\n{:1$}", "", indent + 2);
                } else {
                    text.push_str(": ");
                }
                write_block(text, member, indent + 2);
            }
        }
        Value::Array(items) => {
            for (number, item) in items.iter().enumerate() {
                start_entry(text, number, indent);
                text.push_str("- ");
                write_block(text, item, indent + 2);
            }
        }
        Value::String(word) if word.starts_with(char::is_alphabetic) => _ = writeln!(text, "{word}"),
        scalar => _ = writeln!(text, "{scalar}"),
    }
}

fn start_entry(text: &mut String, number: usize, indent: usize) {
    if number > 0 {
        text.push_str(&" ".repeat(indent));
    }
}
