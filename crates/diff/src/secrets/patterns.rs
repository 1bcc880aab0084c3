//! Secrets that a text shows by its form: a password in a URL, a private key, an HTTP credential, and a value
//! behind a secret's name.

use std::ops::Range;

use super::names::{STEMS, has_stem, is_secret_name, is_secret_text};

/// Looking further for the ends of a name or for a URL's `@` would make a long line quadratic.
const MAX_LOOK: usize = 512;
/// What stands before a credential in an `Authorization` header. A shorter word behind one is prose.
const SCHEMES: [&str; 2] = ["Bearer ", "Basic "];
const MIN_CREDENTIAL: usize = 8;
const KEY_LABEL: &str = "PRIVATE KEY";

/// False only if the text has no secret that could be copied elsewhere.
pub(super) fn may_be_in(text: &str) -> bool {
    text.contains('@') && text.contains("://") || has_stem(text)
}

/// Where they stand, in no order.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    if text.contains('@') {
        found.extend(text.match_indices("://").filter_map(|(start, _)| password_of_url(text, start + 3)));
    }
    // To set up a search costs more than to look through a short text, and most texts have no space.
    if text.as_bytes().contains(&b' ') {
        add_private_keys(text, &mut found);
        for scheme in SCHEMES {
            found.extend(
                text.match_indices(scheme).filter_map(|(start, _)| credential(text, start + scheme.len())),
            );
        }
    }
    let mut done = 0;
    for stem in STEMS.find_iter(text) {
        if stem.start() >= done
            && let Some(value) = assigned_value(text, stem.range())
        {
            done = value.end;
            found.push(value);
        }
    }
    found
}

/// `start` is just behind `://`.
fn password_of_url(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = &text.as_bytes()[start..text.len().min(start + MAX_LOOK)];
    let url = rest.split(|byte| byte.is_ascii_whitespace() || b"\"'<>".contains(byte)).next()?;
    let colon = url.iter().position(|byte| b":/".contains(byte)).filter(|&at| url[at] == b':')?;
    let first_at = colon + url[colon..].iter().position(|&byte| byte == b'@')?;
    // A password may have a `/` or an `@` that nobody escaped. Digits before a `/` are a port.
    let digits = url[colon + 1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    if digits > 0 && b"/?,".contains(&url[colon + 1 + digits]) {
        return None;
    }
    let host = url[first_at..].split(|byte| b"/?,".contains(byte)).next()?;
    let range = start + colon + 1..start + first_at + host.iter().rposition(|&byte| byte == b'@')?;
    is_secret_text(&text[range.clone()]).then_some(range)
}

/// The token at `start`, unless it is only a word.
fn credential(text: &str, start: usize) -> Option<Range<usize>> {
    let is_in_token = |byte: &u8| byte.is_ascii_alphanumeric() || b"-._~+/=".contains(byte);
    let token = &text[start..start + text[start..].bytes().take_while(is_in_token).count()];
    let is_word = token.bytes().skip(1).all(|byte| byte.is_ascii_lowercase() || b".-".contains(&byte));
    (token.len() >= MIN_CREDENTIAL && !is_word).then(|| start..start + token.len())
}

/// The body of each PEM block of a private key. One that is cut short runs to the end of the text.
fn add_private_keys(text: &str, found: &mut Vec<Range<usize>>) {
    let mut done = 0;
    for (label, _) in text.match_indices(KEY_LABEL) {
        let after = &text[label + KEY_LABEL.len()..];
        let Some(body) = after.trim_start_matches(" BLOCK").strip_prefix("-----").filter(|_| label >= done)
        else {
            continue;
        };
        let heading = text[..label]
            .trim_end_matches(|c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == ' ');
        if !text[heading.len()..].starts_with("BEGIN") {
            continue;
        }
        let content = body[..body.find("-----END").unwrap_or(body.len())].trim_end();
        let start = text.len() - body.len();
        done = start + content.len();
        if !content.is_empty() {
            found.push(done - content.trim_start().len()..done);
        }
    }
}

/// The value in `NAME=value`, `name: value`, `"name": "value"` or `--name value`, if the name around `stem` is a secret's.
fn assigned_value(text: &str, stem: Range<usize>) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
    let start = stem.start - bytes[..stem.start].iter().rev().take(MAX_LOOK).take_while(is_in_name).count();
    let end = stem.end + bytes[stem.end..].iter().take(MAX_LOOK).take_while(is_in_name).count();
    let name = &text[start..end];
    if !is_secret_name(name) {
        return None;
    }
    let follows_word =
        text[..start].strip_suffix(' ').is_some_and(|before| before.ends_with(char::is_alphabetic));
    let is_prose = follows_word && name.bytes().all(|byte| byte.is_ascii_lowercase());
    // A variable of a container has its name in one field, and its value in the next.
    let next_field = text[end..].trim_start_matches(|c: char| c.is_whitespace() || "\\\"',".contains(c));
    let is_variable = text[..start].trim_end_matches([' ', '\\', '"', '\'']).ends_with(':')
        && next_field.starts_with("value");
    let end = if is_variable { text.len() - next_field.len() + "value".len() } else { end };
    let after_quote = text[end..].trim_start_matches(['\\', '"', '\'']);
    let rest = after_quote.trim_start_matches(' ');
    let (value, ends_at_space) =
        if let Some(value) = rest.strip_prefix('=').filter(|value| !value.starts_with('=')) {
            // In a shell, `NAME= command` gives no value.
            let is_spaced = rest.len() < after_quote.len();
            let is_whole_text = start == 0 && !value.contains(['\n', ';', '&']);
            (if is_spaced { value.trim_start_matches(' ') } else { value }, !is_spaced && !is_whole_text)
        } else if let Some(value) = rest.strip_prefix(':') {
            // With neither a space nor quotes, it is a part of an ARN or the like.
            let is_member = value.starts_with(' ') && !is_prose || after_quote.len() < text.len() - end;
            (is_member.then_some(value.trim_start_matches(' '))?, false)
        } else if name.starts_with("--") && text[end..].starts_with(' ') && !rest.starts_with('-') {
            (rest, true)
        } else {
            return None;
        };
    let secret = extent(value, ends_at_space, rest.starts_with(':'))?;
    let offset = text.len() - value.len();
    is_secret_text(&value[secret.clone()]).then(|| offset + secret.start..offset + secret.end)
}

/// Where the value at the start of a text lies, without its quotes. `None` for a collection, a block or a tag.
fn extent(value: &str, ends_at_space: bool, is_yaml: bool) -> Option<Range<usize>> {
    if let Some(quote) = ["\\\"", "\"", "'"].into_iter().find(|quote| value.starts_with(quote)) {
        let inside = &value[quote.len()..];
        let mut closings = inside.match_indices(quote).map(|(at, _)| at);
        let length = closings.find(|&at| !inside[..at].ends_with('\\')).unwrap_or(inside.len());
        return Some(quote.len()..quote.len() + length);
    }
    if is_yaml && value.starts_with(['{', '[', '|', '>', '!', '&', '*', '#']) {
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
