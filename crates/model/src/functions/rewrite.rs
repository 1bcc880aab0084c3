//! Gives each function one form, in which it can be compared.

use super::call;
use crate::{Builder, Kind, Mark, Value, ValueRef};

/// The functions whose long name has no `Fn::` before it.
const WITHOUT_PREFIX: [&str; 2] = ["Ref", "Condition"];

/// A template as JSON has it, with `Ref` for `!Ref`.
pub fn in_long_form(template: &Value) -> Value {
    rebuilt(template, write_long)
}

/// A template in which a document that `Fn::Join` has in pieces is one string, with `${Name}` for each function.
pub fn with_whole_documents(template: &Value) -> Value {
    rebuilt(template, write_joined)
}

/// A value that would pass a limit stays as it is, and so is compared as it was written.
fn rebuilt(value: &Value, write: fn(&mut Builder, ValueRef<'_>)) -> Value {
    let mut builder = Builder::new();
    write(&mut builder, value.view());
    builder.finish().unwrap_or_else(|_| value.clone())
}

fn long_name(call: ValueRef<'_>, is_tag: bool) -> String {
    match call.key().strip_prefix('!') {
        Some(name) if is_tag && WITHOUT_PREFIX.contains(&name) => name.to_owned(),
        Some(name) if is_tag && name.chars().all(|c| c.is_ascii_alphanumeric()) => format!("Fn::{name}"),
        _ => call.key().to_owned(),
    }
}

fn write_long(builder: &mut Builder, value: ValueRef<'_>) {
    let Some(arguments) = call(value) else { return builder.map(value, write_long) };
    let name = long_name(arguments, value.has(Mark::Tagged));
    let attribute = arguments.as_str().and_then(|text| text.split_once('.'));
    builder.begin_object();
    builder.key(&name);
    match (name.as_str(), attribute) {
        ("Fn::GetAtt", Some((resource, attribute))) => {
            builder.begin_array();
            builder.string(resource);
            builder.string(attribute);
            builder.end();
        }
        _ => write_long(builder, arguments),
    }
    builder.end();
}

fn write_joined(builder: &mut Builder, value: ValueRef<'_>) {
    let Some(arguments) = call(value) else { return builder.map(value, write_joined) };
    match (arguments.key(), arguments.kind()) {
        ("Fn::Join", _) if joined(arguments).is_some() => {
            builder.map(value, |builder, arguments| builder.string(&joined(arguments).unwrap_or_default()));
        }
        ("Fn::Sub", Kind::Array) => {
            builder.map(value, |builder, arguments| builder.map(arguments, write_substituted))
        }
        ("Fn::Sub", _) => builder.map(value, write_substituted),
        _ => builder.map(value, write_joined),
    }
}

/// Writes an argument of `Fn::Sub`: its text, or its variables.
fn write_substituted(builder: &mut Builder, argument: ValueRef<'_>) {
    match argument.as_str().and_then(as_json) {
        Some(json) => builder.string(&json),
        None => write_joined(builder, argument),
    }
}

/// The text that `Fn::Join` makes, as `Fn::Sub` would have it, if that is JSON or has several lines.
fn joined(arguments: ValueRef<'_>) -> Option<String> {
    let (separator, pieces) = (arguments.at(0)?.as_str()?, arguments.at(1)?);
    if arguments.children().len() != 2 || pieces.kind() != Kind::Array || separator.contains(['$', '{']) {
        return None;
    }
    let mut text = String::new();
    let mut literal = String::new();
    for (index, piece) in pieces.children().enumerate() {
        if index > 0 {
            literal.push_str(separator);
        }
        match piece.as_str() {
            Some(piece) => literal.push_str(piece),
            None => {
                text.push_str(&escaped(&std::mem::take(&mut literal)));
                text.push_str(&placeholder(piece)?);
            }
        }
    }
    text.push_str(&escaped(&literal));
    as_json(&text).or_else(|| text.trim().contains('\n').then_some(text))
}

/// Text that only looks like a placeholder must not equal one.
fn escaped(literal: &str) -> String {
    literal.replace("${", "${!")
}

/// What stands for a function in a text. It has no character that would end a JSON string.
fn placeholder(function: ValueRef<'_>) -> Option<String> {
    let arguments = call(function)?;
    let is_name = |name: &&str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == ':');
    let name_at = |index| arguments.at(index).and_then(ValueRef::as_str).filter(is_name);
    let short = match arguments.key() {
        "Ref" => arguments.as_str().filter(is_name).map(str::to_owned),
        "Fn::GetAtt" if arguments.children().len() == 2 => {
            name_at(0).zip(name_at(1)).map(|(resource, attribute)| format!("{resource}.{attribute}"))
        }
        _ => None,
    };
    if let Some(short) = short {
        return Some(format!("${{{short}}}"));
    }
    let json = function.to_string();
    if json.contains(['\'', '\\']) {
        return None;
    }
    Some(format!("${}", json.replace('"', "'")))
}

/// The text as JSON, if it is that but for placeholders where a number or another value will stand. Each of
/// those becomes an object, since it must not equal the same placeholder in quotes.
fn as_json(text: &str) -> Option<String> {
    if !text.trim_start().starts_with(['{', '[']) || text.contains(UNQUOTED) {
        return None;
    }
    let mut json = String::new();
    let mut is_in_string = false;
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '$' if !is_in_string => {
                let (placeholder, after) = rest.split_at(placeholder_length(rest)?);
                json.push_str(&format!("{{\"{UNQUOTED}\":{}}}", Value::from(placeholder)));
                rest = after;
                continue;
            }
            '\\' => 1 + rest[1..].chars().next()?.len_utf8(),
            _ => first.len_utf8(),
        };
        is_in_string ^= first == '"';
        json.push_str(&rest[..length]);
        rest = &rest[length..];
    }
    Value::from_embedded_json(&json).map(|_| json)
}

/// The key of the object that stands for a placeholder outside any string.
const UNQUOTED: &str = "without quotes";

/// The bytes up to the brace that closes the `${` at the start of the text.
fn placeholder_length(text: &str) -> Option<usize> {
    let mut depth = 1;
    for (offset, c) in text.strip_prefix("${")?.char_indices() {
        match c {
            '{' => depth += 1,
            '}' if depth == 1 => return Some(offset + "${}".len()),
            '}' => depth -= 1,
            _ => {}
        }
    }
    None
}
