//! Finds the end of a JSON value, and checks it, without building anything.
//!
//! Most of a plan is only skipped. `serde_json` does that at about the speed at which setwise parses.

use super::parse::plain_length;
use super::{Number, Value};

impl Value {
    /// How many bytes the JSON value at the very start of `text` takes. Any text may follow it.
    ///
    /// `None` if it is malformed, cut short, or nested past [`Value::MAX_DEPTH`]. Keys may repeat, and the two
    /// halves of an escaped character are not matched up.
    pub fn json_length(text: &str) -> Option<usize> {
        let rest = after_value(text.as_bytes(), 0)?;
        Some(text.len() - rest.len())
    }
}

#[inline(always)]
fn after_value(text: &[u8], depth: usize) -> Option<&[u8]> {
    match text {
        [b'"', inside @ ..] => after_string(inside),
        [b'[' | b'{', ..] if depth == Value::MAX_DEPTH => None,
        [b'[', b']', rest @ ..] => Some(rest),
        [b'[', inside @ ..] => after_array(inside, depth + 1),
        [b'{', inside @ ..] => after_object(inside, depth + 1),
        [b'n', b'u', b'l', b'l', rest @ ..] | [b't', b'r', b'u', b'e', rest @ ..] => Some(rest),
        [b'f', b'a', b'l', b's', b'e', rest @ ..] => Some(rest),
        _ => after_number(text),
    }
}

fn after_array(inside: &[u8], depth: usize) -> Option<&[u8]> {
    let mut text = after_space(inside);
    if let [b']', rest @ ..] = text {
        return Some(rest);
    }
    loop {
        match after_space(after_value(text, depth)?) {
            [b',', rest @ ..] => text = after_space(rest),
            [b']', rest @ ..] => return Some(rest),
            _ => return None,
        }
    }
}

fn after_object(inside: &[u8], depth: usize) -> Option<&[u8]> {
    let mut text = after_space(inside);
    if let [b'}', rest @ ..] = text {
        return Some(rest);
    }
    loop {
        let [b'"', key @ ..] = text else { return None };
        let [b':', value @ ..] = after_space(after_string(key)?) else { return None };
        match after_space(after_value(after_space(value), depth)?) {
            [b',', rest @ ..] => text = after_space(rest),
            [b'}', rest @ ..] => return Some(rest),
            _ => return None,
        }
    }
}

#[inline(always)]
fn after_string(mut inside: &[u8]) -> Option<&[u8]> {
    loop {
        match &inside[plain_length(inside)..] {
            [b'"', rest @ ..] => return Some(rest),
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', rest @ ..] => inside = rest,
            [b'\\', b'u', rest @ ..] if rest.get(..4)?.iter().all(u8::is_ascii_hexdigit) => {
                inside = &rest[4..]
            }
            _ => return None,
        }
    }
}

fn after_number(text: &[u8]) -> Option<&[u8]> {
    let is_part = |byte: &&u8| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E');
    let (number, rest) = text.split_at(text.iter().take_while(is_part).count());
    let is_natural = matches!(number, [b'0'] | [b'1'..=b'9', ..]) && number.iter().all(u8::is_ascii_digit);
    (is_natural || str::from_utf8(number).is_ok_and(Number::is_well_formed)).then_some(rest)
}

#[inline(always)]
fn after_space(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\n' | b'\r' | b'\t', rest @ ..] = text {
        text = rest;
    }
    text
}
