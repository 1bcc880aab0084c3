//! A resource's properties, from a `google.protobuf.Struct` into the model and back.
//!
//! prost's own limit on nesting is a third of what a value may have, and a web ACL passes it.

use prost::encoding::{WireType, decode_key, decode_varint, encode_key};
use setwise_model::{Builder, Kind, Mark, Value, ValueRef};

use super::wire::{Failure, put};
use crate::logic::build;

/// The key that makes an object special. Its value says in which way.
pub(super) const SIGNATURE: &str = "4dabf18193072939515e22adb298388d";
pub(super) const SECRET: &str = "1b47061264138c4ac30d75fd1eb44270";
const REFERENCE: &str = "5cf8f73096256a8f31e491e813e4eb8e";
const OUTPUT: &str = "d0e6a833031e9bbcd3f4e8bde6ca49a4";
/// The engine takes the unknown string for an unknown of any type.
const UNKNOWN: &str = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
const TYPED_UNKNOWNS: [&str; 6] = [
    "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",
    "3eeb2bf0-c639-47a8-9e75-3b44932eb421",
    "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",
    "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",
    "030794c1-ac77-496b-92df-f27374a8bd58",
    "e48ece36-62e2-4504-bad9-02848725956a",
];
pub(super) const DEFAULTS: &str = "__defaults";
/// The bridge's notes on Terraform's state. They nest far deeper than the values, and are never opened.
const RAW_STATE_DELTA: &str = "__pulumi_raw_state_delta";
const PRIVATE_STATE: &str = "__meta";

// The fields of `google.protobuf.Value`.
const NULL: u32 = 1;
const NUMBER: u32 = 2;
const STRING: u32 = 3;
const BOOL: u32 = 4;
const OBJECT: u32 = 5;
const ARRAY: u32 = 6;

/// Whether these outputs have the bridge's notes, so that a Terraform provider has written them.
pub(super) fn has_bridge_notes(outputs: &Value) -> bool {
    outputs.view().get(RAW_STATE_DELTA).is_some() || outputs.view().get(PRIVATE_STATE).is_some()
}

/// Whether the bridge has put defaults into these inputs, as it does for the legacy SDK. A refresh drops some of
/// its lists of them.
pub(super) fn lists_defaults(inputs: &Value) -> bool {
    inputs.view().descendants().any(|part| part.key() == DEFAULTS)
}

/// What the model has no form for keeps its bytes as an annotation.
pub(super) fn decode(message: &[u8]) -> Result<Value, Failure> {
    let mut out = Builder::new();
    read_object(&mut out, message, 0)?;
    Ok(out.finish()?)
}

/// The inputs of a registration. A transform can wrap any of them in an output, with what it depends on.
pub(super) fn decode_registered(message: &[u8]) -> Result<Value, Failure> {
    fn write(out: &mut Builder, value: ValueRef<'_>) {
        if value.get(SIGNATURE).and_then(ValueRef::as_str) != Some(OUTPUT) {
            return out.map(value, write);
        }
        if value.get("secret").and_then(ValueRef::as_bool) == Some(true) || value.has(Mark::Sensitive) {
            out.mark(Mark::Sensitive);
        }
        match value.get("value") {
            Some(content) => write(out, content),
            None => out.unknown(),
        }
    }
    let inputs = decode(message)?;
    Ok(build(|out| write(out, inputs.view()))?)
}

/// The engine writes these in a form that suits each provider, so a program's own cannot stand in for them.
pub(super) fn has_reference(value: ValueRef<'_>) -> bool {
    value.descendants().any(|part| part.key() == SIGNATURE && part.as_str() == Some(REFERENCE))
}

struct Field<'m> {
    number: u32,
    content: &'m [u8],
}

fn fields(mut message: &[u8]) -> Result<Vec<Field<'_>>, Failure> {
    let mut fields = Vec::new();
    while !message.is_empty() {
        let (number, wire_type) = decode_key(&mut message).map_err(|_| Failure::Unreadable)?;
        let length = match wire_type {
            WireType::Varint => 1,
            WireType::SixtyFourBit => 8,
            WireType::LengthDelimited => {
                decode_varint(&mut message).map_err(|_| Failure::Unreadable)? as usize
            }
            _ => return Err(Failure::Unreadable),
        };
        let (content, rest) = message.split_at_checked(length).ok_or(Failure::Unreadable)?;
        fields.push(Field { number, content });
        message = rest;
    }
    Ok(fields)
}

fn text(bytes: &[u8]) -> Result<&str, Failure> {
    std::str::from_utf8(bytes).map_err(|_| Failure::Unreadable)
}

fn read_object(out: &mut Builder, message: &[u8], depth: usize) -> Result<(), Failure> {
    let mut members = Vec::new();
    for entry in fields(message)? {
        let parts = fields(entry.content)?;
        let part =
            |number| parts.iter().find(|part| part.number == number).map_or(&[][..], |part| part.content);
        members.push((text(part(1))?, part(2)));
    }
    // Go writes a map in a new order each time.
    members.sort_unstable();
    let member = |wanted: &str| members.iter().find(|(key, _)| *key == wanted).map(|&(_, value)| value);
    if member(SIGNATURE).is_some_and(|signature| signature.ends_with(SECRET.as_bytes())) {
        return read_value(out.mark(Mark::Sensitive), member("value").ok_or(Failure::Unreadable)?, depth + 1);
    }
    out.begin_object();
    for (key, value) in members {
        out.key(key);
        if key == RAW_STATE_DELTA && depth == 0 {
            out.mark(Mark::Incidental).annotate(value).null();
            continue;
        }
        if key == DEFAULTS && fields(value)?.iter().any(|field| field.number == ARRAY) {
            out.mark(Mark::Incidental);
        }
        read_value(out, value, depth + 1)?;
    }
    out.end();
    Ok(())
}

fn read_value(out: &mut Builder, message: &[u8], depth: usize) -> Result<(), Failure> {
    if depth > Value::MAX_DEPTH {
        return Err(Failure::TooLarge);
    }
    let Field { number, content } = fields(message)?.pop().unwrap_or(Field { number: NULL, content: &[] });
    match number {
        NULL => out.null(),
        BOOL => out.bool(content != [0]),
        NUMBER => {
            let number = f64::from_le_bytes(content.try_into().map_err(|_| Failure::Unreadable)?);
            if !number.is_finite() {
                out.annotate(message).string(&number.to_string());
            } else if number.fract() == 0.0 && number.abs() < 1e15 {
                out.number(&number.to_string());
            } else {
                out.number(&format!("{number:?}"));
            }
        }
        STRING => match text(content)? {
            text if text == UNKNOWN || TYPED_UNKNOWNS.contains(&text) => out.annotate(message).unknown(),
            text => out.string(text),
        },
        OBJECT => read_object(out, content, depth)?,
        ARRAY => {
            out.begin_array();
            for element in fields(content)? {
                read_value(out, element.content, depth + 1)?;
            }
            out.end();
        }
        _ => return Err(Failure::Unreadable),
    }
    Ok(())
}

/// A provider that does not accept secrets gets their contents, and the engine wraps its answers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Secrets {
    Wrapped,
    Bare,
}

pub(super) fn encode(object: ValueRef<'_>, secrets: Secrets) -> Vec<u8> {
    let mut out = Vec::new();
    for member in object.children() {
        put_member(&mut out, member.key(), &encode_value(member, secrets));
    }
    out
}

fn put_member(out: &mut Vec<u8>, key: &str, value: &[u8]) {
    let mut entry = Vec::new();
    put(&mut entry, 1, key.as_bytes());
    put(&mut entry, 2, value);
    put(out, 1, &entry);
}

fn encode_value(value: ValueRef<'_>, secrets: Secrets) -> Vec<u8> {
    let content = encode_content(value, secrets);
    if secrets == Secrets::Bare || !value.has(Mark::Sensitive) {
        return content;
    }
    let (mut signature, mut wrapper, mut out) = (Vec::new(), Vec::new(), Vec::new());
    put(&mut signature, STRING, SECRET.as_bytes());
    put_member(&mut wrapper, SIGNATURE, &signature);
    put_member(&mut wrapper, "value", &content);
    put(&mut out, OBJECT, &wrapper);
    out
}

fn encode_content(value: ValueRef<'_>, secrets: Secrets) -> Vec<u8> {
    if let Some(bytes) = value.annotation() {
        return bytes.to_vec();
    }
    let mut out = Vec::new();
    match value.kind() {
        Kind::Object => put(&mut out, OBJECT, &encode(value, secrets)),
        Kind::Array => {
            let mut list = Vec::new();
            for element in value.children() {
                put(&mut list, 1, &encode_value(element, secrets));
            }
            put(&mut out, ARRAY, &list);
        }
        Kind::Number => {
            let number =
                value.as_number().and_then(|number| number.as_str().parse().ok()).unwrap_or(f64::NAN);
            encode_key(NUMBER, WireType::SixtyFourBit, &mut out);
            out.extend(number.to_le_bytes());
        }
        Kind::Null | Kind::Bool => {
            encode_key(if value.kind() == Kind::Null { NULL } else { BOOL }, WireType::Varint, &mut out);
            out.push(u8::from(value.as_bool() == Some(true)));
        }
        _ => put(&mut out, STRING, value.as_str().unwrap_or(UNKNOWN).as_bytes()),
    }
    out
}
