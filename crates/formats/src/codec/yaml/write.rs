use setwise_model::{Kind, Mark, Value, ValueRef};

use super::scalar::{is_json_literal, needs_quotes};

/// YAML looks no further than 1,024 characters for the colon of a key. A longer key must be announced.
const MAX_IMPLICIT_KEY: usize = 1_000;

/// Writes a value in block style, **with its secrets in clear**.
///
/// What was ambiguous and unquoted stays so, and so means the same to the next reader. YAML has no form for
/// an unknown or sealed value, so that becomes a string which says what it is.
pub fn encode(value: ValueRef<'_>) -> String {
    let mut out = String::new();
    write_node(&mut out, value, 0, Start::SameLine);
    out.trim_start_matches([' ', '\n']).to_owned()
}

/// Writes each element of an array as a document.
pub(crate) fn encode_stream(documents: ValueRef<'_>) -> String {
    let written: Vec<_> = documents.children().map(encode).collect();
    if written.is_empty() { "---\n".to_owned() } else { written.join("---\n") }
}

/// Where a collection has its first entry: after a `-` on the same line, and after a `key:` on the next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Start {
    SameLine,
    NextLine,
}

/// What follows a `key:` or a `-` that starts in this column, with no final line break.
pub(super) fn in_block(value: ValueRef<'_>, column: usize, start: Start) -> String {
    let mut out = String::new();
    write_node(&mut out, value, column + 2, start);
    out.pop();
    out
}

/// A member's key with its colon.
pub(super) fn key_in_block(member: ValueRef<'_>, margin: &str) -> String {
    let key = unquoted_key(member).unwrap_or_else(|| one_line(member.key()));
    if key.len() > MAX_IMPLICIT_KEY { format!("? {key}\n{margin}:") } else { key + ":" }
}

/// The value on one line, with its collections in brackets.
pub(super) fn in_flow(value: ValueRef<'_>) -> String {
    if let Some(content) = tagged_content(value) {
        return format!("{} {}", content.key(), in_flow(content));
    }
    match value.kind() {
        Kind::Array => format!("[{}]", value.children().map(in_flow).collect::<Vec<_>>().join(", ")),
        Kind::Object => {
            let written = |member| format!("{} {}", key_in_flow(member), in_flow(member));
            format!("{{{}}}", value.children().map(written).collect::<Vec<_>>().join(", "))
        }
        _ => match value.as_str() {
            Some(text) if stays_unquoted(value, text) => text.to_owned(),
            Some(text) => string_in_flow(text),
            None => value.reveal(),
        },
    }
}

/// A member's key with its colon.
pub(super) fn key_in_flow(member: ValueRef<'_>) -> String {
    let key = unquoted_key(member).unwrap_or_else(|| string_in_flow(member.key()));
    if key.len() > MAX_IMPLICIT_KEY { format!("? {key} :") } else { key + ":" }
}

/// Some readers allow no colon or question mark in a plain scalar in brackets.
fn string_in_flow(text: &str) -> String {
    if text.contains([',', '[', ']', '{', '}', ':', '?']) { double_quoted(text) } else { one_line(text) }
}

fn unquoted_key(member: ValueRef<'_>) -> Option<String> {
    let key = member.key();
    let stays = member.has(Mark::UnquotedKey) && needs_quotes(key) && !matches!(key, "" | "<<");
    stays.then(|| key.to_owned())
}

fn stays_unquoted(value: ValueRef<'_>, text: &str) -> bool {
    value.has(Mark::Unquoted) && needs_quotes(text)
}

/// The one member of an object that stands for a tag.
fn tagged_content(value: ValueRef<'_>) -> Option<ValueRef<'_>> {
    if value.has(Mark::Tagged) && value.children().len() == 1 { value.children().next() } else { None }
}

/// Writes what follows a `key:` or a `-`, with its line break.
fn write_node(out: &mut String, value: ValueRef<'_>, indent: usize, start: Start) {
    if value.children().len() == 0 {
        return write_leaf(out, value, indent);
    }
    if let Some(content) = tagged_content(value) {
        out.extend([" ", content.key()]);
        // After a tag, quotes change nothing for other readers.
        if let Some(text) = content.as_str()
            && can_be_plain(text)
            && !is_json_literal(text)
        {
            return out.extend([" ", text, "\n"]);
        }
        return write_node(out, content, indent, Start::NextLine);
    }
    let margin = " ".repeat(indent);
    if start == Start::SameLine {
        out.push(' ');
    } else {
        out.extend(["\n", &margin]);
    }
    for (index, child) in value.children().enumerate() {
        if index > 0 {
            out.push_str(&margin);
        }
        if value.kind() == Kind::Array {
            out.push('-');
            write_node(out, child, indent + 2, Start::SameLine);
        } else {
            out.push_str(&key_in_block(child, &margin));
            write_node(out, child, indent + 2, Start::NextLine);
        }
    }
}

fn write_leaf(out: &mut String, value: ValueRef<'_>, indent: usize) {
    let written = match value.as_str() {
        None => value.reveal(),
        Some(text) if stays_unquoted(value, text) => text.to_owned(),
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
    if can_be_plain(text) && !needs_quotes(text) { text.to_owned() } else { double_quoted(text) }
}

/// `None` if the text needs an escape.
pub(super) fn single_quoted(text: &str) -> Option<String> {
    text.chars().all(is_printable).then(|| format!("'{}'", text.replace('\'', "''")))
}

pub(super) fn double_quoted(text: &str) -> String {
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
