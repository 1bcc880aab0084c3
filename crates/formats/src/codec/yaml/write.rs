use std::collections::HashMap;

use setwise_model::{Kind, Mark, Value, ValueRef};

use super::scalar::{is_json_literal, needs_quotes};

/// YAML looks no further than 1,024 characters for the colon of a key. A longer key must be announced.
const MAX_IMPLICIT_KEY: usize = 1_000;

/// Writes a value in block style, **with its secrets in clear**.
///
/// What was ambiguous and unquoted stays so, and so means the same to the next reader. YAML has no form for
/// an unknown or sealed value, so that becomes a string which says what it is.
pub fn encode(value: ValueRef<'_>) -> String {
    encode_like(value, None)
}

/// Like [`encode`], but a key that `original` has at the same place is quoted as it is there, wherever its
/// value came from.
pub(crate) fn encode_like(value: ValueRef<'_>, original: Option<ValueRef<'_>>) -> String {
    let mut out = String::new();
    write_node(&mut out, value, original, 0, Start::SameLine);
    out.trim_start_matches([' ', '\n']).to_owned()
}

/// Writes each element of an array as a document.
pub(crate) fn encode_stream(documents: ValueRef<'_>) -> String {
    let written: Vec<_> = documents.children().map(encode).collect();
    if written.is_empty() { "---\n".to_owned() } else { written.join("---\n") }
}

/// Where a collection has its first entry: after a `-` on the same line, and after a `key:` on the next.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Start {
    SameLine,
    NextLine,
}

/// Writes what follows a `key:` or a `-`, with its line break.
fn write_node(
    out: &mut String,
    value: ValueRef<'_>,
    original: Option<ValueRef<'_>>,
    indent: usize,
    start: Start,
) {
    let Some(first) = value.children().next() else { return write_leaf(out, value, indent) };
    if value.has(Mark::Tagged) && value.children().len() == 1 {
        out.extend([" ", first.key()]);
        // After a tag, quotes change nothing for other readers.
        if let Some(text) = first.as_str()
            && can_be_plain(text)
            && !is_json_literal(text)
        {
            return out.extend([" ", text, "\n"]);
        }
        let original = original.and_then(|original| original.get(first.key()));
        return write_node(out, first, original, indent, Start::NextLine);
    }
    let margin = " ".repeat(indent);
    if start == Start::SameLine {
        out.push(' ');
    } else {
        out.extend(["\n", &margin]);
    }
    let original = original.filter(|original| original.kind() == value.kind());
    let mut originals = original.into_iter().flat_map(ValueRef::children);
    let mut by_key = HashMap::new();
    if value.kind() == Kind::Object {
        by_key.extend(originals.by_ref().map(|member| (member.key(), member)));
    }
    for (index, child) in value.children().enumerate() {
        if index > 0 {
            out.push_str(&margin);
        }
        if value.kind() == Kind::Array {
            out.push('-');
            write_node(out, child, originals.next(), indent + 2, Start::SameLine);
            continue;
        }
        let original = by_key.get(child.key()).copied();
        let is_unquoted = original.unwrap_or(child).has(Mark::UnquotedKey) && needs_quotes(child.key());
        let key = if is_unquoted { child.key().to_owned() } else { one_line(child.key()) };
        if key.len() > MAX_IMPLICIT_KEY {
            out.extend(["? ", &key, "\n", &margin, ":"]);
        } else {
            out.extend([&key, ":"]);
        }
        write_node(out, child, original, indent + 2, Start::NextLine);
    }
}

fn write_leaf(out: &mut String, value: ValueRef<'_>, indent: usize) {
    let written = match value.as_str() {
        None => value.reveal(),
        Some(text) if value.has(Mark::Unquoted) => text.to_owned(),
        Some(text) if indent > 0 && fits_a_block(text) => block(text, indent),
        Some(text) => one_line(text),
    };
    out.extend([" ", &written, "\n"]);
}

fn is_printable(c: char) -> bool {
    !c.is_control() && !matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn fits_a_block(text: &str) -> bool {
    let body = text.strip_suffix('\n').unwrap_or(text);
    text.contains('\n')
        && body.trim() == body
        && !body.is_empty()
        && body.split('\n').all(|line| line.chars().all(is_printable) && !line.ends_with(' '))
}

fn block(text: &str, indent: usize) -> String {
    let mut written = String::from(if text.ends_with('\n') { "|" } else { "|-" });
    for line in text.lines() {
        written.push('\n');
        if !line.is_empty() {
            written.extend([&" ".repeat(indent), line]);
        }
    }
    written
}

/// Whether the text, without quotes, is read as one scalar with this very text.
fn can_be_plain(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphanumeric() || "/_$^(".contains(c))
        && text.chars().all(is_printable)
        && !(text.ends_with([' ', ':']) || text.contains(": ") || text.contains(" #"))
}

fn one_line(text: &str) -> String {
    if can_be_plain(text) && !needs_quotes(text) {
        return text.to_owned();
    }
    let mut quoted = String::new();
    for c in Value::from(text).to_string().chars() {
        if is_printable(c) {
            quoted.push(c);
        } else {
            quoted.push_str(&format!("\\u{:04x}", u32::from(c)));
        }
    }
    quoted
}
