//! The value that a text gives to a secret's name, in the ways of scripts and configuration files.

use std::ops::Range;

use super::names::{Claim, is_secret_text, looks_random};
use super::patterns::MAX_LOOK;

const BLANKS: [char; 2] = [' ', '\t'];
const QUOTES: [&str; 5] = ["\"\"\"", "'''", "\\\"", "\"", "'"];

/// The value in `NAME=value`, `name: value`, `"name": "value"`, `--name value`, `name value` or `<name>value</name>`,
/// if the name around `stem` is a secret's.
pub(super) fn assigned_value(text: &str, stem: Range<usize>) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
    let start = stem.start - bytes[..stem.start].iter().rev().take(MAX_LOOK).take_while(is_in_name).count();
    let end = stem.end + bytes[stem.end..].iter().take(MAX_LOOK).take_while(is_in_name).count();
    let claim = Claim::of(&text[start..end]);
    // A variable that is only used, as in `"$PWD":/app`, is given nothing.
    let is_used = text[..start].ends_with('$') && text[end..].trim_start_matches('"').starts_with(':');
    if claim == Claim::Nothing || is_used || ends_quoted_text(text, start..end) {
        return None;
    }
    let value = of_element(text, start..end)
        .or_else(|| behind_sign(text, start..end))
        .or_else(|| behind_blank(text, start..end))?;
    let found = &text[value.clone()];
    (is_secret_text(found) && (claim == Claim::IsSecret || looks_random(found))).then_some(value)
}

/// Whether the name is the last word inside quotes, as in `grep "password=" file`, so that the next quote opens nothing.
fn ends_quoted_text(text: &str, name: Range<usize>) -> bool {
    let rest = text[name.end..].trim_start_matches(['=', ':', ' ']);
    let Some(&quote @ (b'"' | b'\'')) = rest.as_bytes().first() else { return false };
    let line = text.as_bytes()[..name.start].iter().rev().take(MAX_LOOK).take_while(|&&byte| byte != b'\n');
    let is_open = line.filter(|&&byte| byte == quote).count() % 2 == 1;
    let has_sign = rest.len() < text.len() - name.end;
    is_open && has_sign && rest[1..].chars().next().is_none_or(|next| next.is_whitespace() || next == ')')
}

/// The text of an element of XML.
fn of_element(text: &str, name: Range<usize>) -> Option<Range<usize>> {
    let content = text[name.end..].strip_prefix('>').filter(|_| text[..name.start].ends_with('<'))?;
    let content = content.trim_start();
    let (content, end) = match content.strip_prefix("<![CDATA[") {
        Some(data) => (data, "]]>"),
        None => (content, "<"),
    };
    let start = text.len() - content.len();
    let length = content.find(end).filter(|&at| end != "<" || content[at..].starts_with("</"))?;
    Some(start..start + content[..length].trim_end().len())
}

/// The value behind `=` or `:`, or that of an option.
fn behind_sign(text: &str, name: Range<usize>) -> Option<Range<usize>> {
    let Range { start, end } = name;
    let name = &text[start..end];
    let follows_word =
        text[..start].strip_suffix(' ').is_some_and(|before| before.ends_with(char::is_alphabetic));
    let is_prose = follows_word && name.bytes().all(|byte| byte.is_ascii_lowercase());
    // A variable of a container has its name in one field, and its value in the next.
    let next_field = text[end..].trim_start_matches(|c: char| c.is_whitespace() || "\\\"',".contains(c));
    let is_variable = text[..start].trim_end_matches([' ', '\\', '"', '\'']).ends_with(':')
        && next_field.starts_with("value");
    let end = if is_variable { text.len() - next_field.len() + "value".len() } else { end };
    let after_quote = text[end..].trim_start_matches(['\\', '"', '\'']);
    let rest = after_quote.trim_start_matches(BLANKS);
    let (value, ends_at_space) =
        if let Some(value) = rest.strip_prefix('=').filter(|value| !value.starts_with('=')) {
            // In a shell, `NAME= command` gives no value.
            let is_spaced = rest.len() < after_quote.len();
            let is_whole_text = start == 0 && !value.contains(['\n', ';', '&']);
            (if is_spaced { value.trim_start_matches(BLANKS) } else { value }, !is_spaced && !is_whole_text)
        } else if let Some(value) = rest.strip_prefix(':') {
            // With neither a space nor quotes, it is a part of an ARN or the like.
            let is_member = value.starts_with(BLANKS) && !is_prose || after_quote.len() < text.len() - end;
            (is_member.then_some(value.trim_start_matches(BLANKS))?, false)
        } else if name.starts_with("--") && text[end..].starts_with(' ') && !rest.starts_with('-') {
            (rest, true)
        } else {
            return None;
        };
    let secret = extent(value, ends_at_space, rest.starts_with(':'))?;
    let offset = text.len() - value.len();
    Some(offset + secret.start..offset + secret.end)
}

/// The word behind a name, as in SQL or a `.netrc`. In prose that is any word, so it must have quotes, look random, or
/// end a line that starts with the name.
fn behind_blank(text: &str, name: Range<usize>) -> Option<Range<usize>> {
    let value = text[name.end..].strip_prefix(BLANKS)?.trim_start_matches(BLANKS);
    let offset = text.len() - value.len();
    let starts_line = text[..name.start].trim_end_matches(BLANKS).ends_with('\n');
    // Behind `secret` or `token`, quotes more often hold the name of one.
    let is_password = text[name].to_ascii_lowercase().contains("pass");
    if let Some(inside) = quoted(value).filter(|_| starts_line || is_password) {
        return Some(offset + inside.start..offset + inside.end);
    }
    let word = value.split(char::is_whitespace).next()?;
    let is_setting = starts_line
        && value[word.len()..].starts_with(['\r', '\n'])
        && word.starts_with(char::is_alphanumeric);
    (is_setting || looks_random(word)).then(|| offset..offset + word.len())
}

/// What lies inside the quotes with which a text starts.
pub(super) fn quoted(value: &str) -> Option<Range<usize>> {
    let quote = QUOTES.into_iter().find(|quote| value.starts_with(quote))?;
    let inside = &value[quote.len()..];
    let mut closings = inside.match_indices(quote).map(|(at, _)| at);
    let length = closings.find(|&at| !inside[..at].ends_with('\\')).unwrap_or(inside.len());
    Some(quote.len()..quote.len() + length)
}

/// Where the value at the start of a text lies, without its quotes. `None` for a collection or a tag.
fn extent(value: &str, ends_at_space: bool, is_yaml: bool) -> Option<Range<usize>> {
    if let Some(inside) = quoted(value) {
        return Some(inside);
    }
    if is_yaml && value.starts_with(['|', '>']) {
        return block(value);
    }
    if is_yaml && value.starts_with(['{', '[', '!', '&', '*', '#']) {
        return None;
    }
    let is_end = |c: char| {
        matches!(c, '\n' | '\r') || ends_at_space && matches!(c, ' ' | '\t' | '"' | '\'' | ';' | '&')
    };
    let line = &value[..value.find(is_end).unwrap_or(value.len())];
    let first_word = line.split([',', '}', ' ']).next().unwrap_or(line);
    // What follows a switch or a reference is no part of it.
    is_secret_text(first_word).then(|| 0..line.trim_end().len())
}

/// The lines of the block scalar whose header starts the text.
fn block(value: &str) -> Option<Range<usize>> {
    let (_, body) = value.split_once('\n')?;
    let indentation = &body[..body.len() - body.trim_start_matches(' ').len()];
    if indentation.is_empty() {
        return None;
    }
    let lines =
        body.split_inclusive('\n').take_while(|line| line.starts_with(indentation) || line.trim().is_empty());
    let content = body[..lines.map(str::len).sum()].trim_end();
    let start = value.len() - body.len();
    Some(start + indentation.len().min(content.len())..start + content.len())
}
