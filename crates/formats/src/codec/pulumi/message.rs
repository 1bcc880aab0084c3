//! Properties as calls have them, in a `google.protobuf.Struct`.
//!
//! prost's own limit on nesting is a third of what a value may have, and a web ACL passes it.

use setwise_model::{Builder, Kind, Mark, Value, ValueRef};

use super::Secrets;
use super::decode::{Medium, decode};
use super::signatures::{RAW_STATE_DELTA, SECRET, SIGNATURE, is_secret_output, unknown_text};
use crate::codec::protobuf::{damaged, fields, put, put_double, put_integer};
use crate::error::ReadError;

// The fields of `google.protobuf.Value`.
const NULL: usize = 1;
const NUMBER: usize = 2;
const STRING: usize = 3;
const BOOL: usize = 4;
const OBJECT: usize = 5;
const ARRAY: usize = 6;
/// The field that an object repeats for each member, and an array for each element.
const ENTRY: usize = 1;
// The fields of a member.
const KEY: usize = 1;
const VALUE: usize = 2;
/// Below this a double holds every whole number exactly, so one is written without an exponent.
const MAX_PLAIN_INTEGER: f64 = 1e15;

/// Decodes a resource's inputs or outputs. What the model has no form for keeps its bytes as an annotation.
pub fn decode_struct(message: &[u8]) -> Result<Value, ReadError> {
    let mut out = Builder::new();
    read_object(&mut out, message, true)?;
    decode(out.finish()?.view(), Medium::Call)
}

/// The reverse of [`decode_struct`].
pub fn encode_struct(object: ValueRef<'_>, secrets: Secrets) -> Vec<u8> {
    let mut out = Vec::new();
    for member in object.children() {
        put_member(&mut out, member.key(), &encode_value(member, secrets));
    }
    out
}

fn text(bytes: &[u8]) -> Result<&str, ReadError> {
    str::from_utf8(bytes).or(Err(ReadError::malformed("a string of the message is not UTF-8")))
}

fn read_object(out: &mut Builder, message: &[u8], is_top: bool) -> Result<(), ReadError> {
    let mut members = Vec::new();
    for entry in fields(message) {
        let mut key = "";
        let mut value: &[u8] = &[];
        for part in fields(entry?.content) {
            let part = part?;
            match part.number {
                KEY => key = text(part.content)?,
                VALUE => value = part.content,
                _ => {}
            }
        }
        members.push((key, value));
    }
    // Go writes a map in a new order each time.
    members.sort_unstable();
    out.begin_object();
    for (key, value) in members {
        if is_top && key == RAW_STATE_DELTA {
            out.key(key).annotate(value).null();
        } else {
            read_value(out.key(key), value)?;
        }
    }
    out.end();
    Ok(())
}

fn read_value(out: &mut Builder, message: &[u8]) -> Result<(), ReadError> {
    // The builder's limit on depth also ends the recursion.
    if let Some(error) = out.error() {
        return Err(error.clone().into());
    }
    let Some(field) = fields(message).last().transpose()? else {
        out.null();
        return Ok(());
    };
    match field.number {
        NULL => out.null(),
        BOOL => out.bool(field.content != [0]),
        NUMBER => {
            let Ok(bytes) = field.content.try_into() else { return Err(damaged()) };
            let number = f64::from_le_bytes(bytes);
            if !number.is_finite() {
                out.annotate(message).string(&number.to_string());
            } else if number.fract() == 0.0 && number.abs() < MAX_PLAIN_INTEGER {
                out.number(&number.to_string());
            } else {
                out.number(&format!("{number:?}"));
            }
        }
        STRING => out.string(text(field.content)?),
        OBJECT => read_object(out, field.content, false)?,
        ARRAY => {
            out.begin_array();
            for element in fields(field.content) {
                read_value(out, element?.content)?;
            }
            out.end();
        }
        _ => return Err(damaged()),
    }
    Ok(())
}

fn put_member(out: &mut Vec<u8>, key: &str, value: &[u8]) {
    let mut entry = Vec::new();
    put(&mut entry, KEY, key.as_bytes());
    put(&mut entry, VALUE, value);
    put(out, ENTRY, &entry);
}

fn encode_value(value: ValueRef<'_>, secrets: Secrets) -> Vec<u8> {
    let content = encode_content(value, secrets);
    if secrets == Secrets::Bare || !value.has(Mark::Sensitive) || is_secret_output(value) {
        return content;
    }
    let mut signature = Vec::new();
    put(&mut signature, STRING, SECRET.as_bytes());
    let mut wrapper = Vec::new();
    put_member(&mut wrapper, SIGNATURE, &signature);
    put_member(&mut wrapper, "value", &content);
    let mut out = Vec::new();
    put(&mut out, OBJECT, &wrapper);
    out
}

fn encode_content(value: ValueRef<'_>, secrets: Secrets) -> Vec<u8> {
    if value.kind() != Kind::Unknown
        && let Some(bytes) = value.annotation()
    {
        return bytes.to_vec();
    }
    let mut out = Vec::new();
    match value.kind() {
        Kind::Object => put(&mut out, OBJECT, &encode_struct(value, secrets)),
        Kind::Array => {
            let mut list = Vec::new();
            for element in value.children() {
                put(&mut list, ENTRY, &encode_value(element, secrets));
            }
            put(&mut out, ARRAY, &list);
        }
        Kind::Number => {
            let number = value.as_number().and_then(|number| number.as_str().parse().ok());
            put_double(&mut out, NUMBER, number.unwrap_or(f64::NAN));
        }
        Kind::Null => put_integer(&mut out, NULL, 0),
        Kind::Bool => put_integer(&mut out, BOOL, usize::from(value.as_bool() == Some(true))),
        _ => put(&mut out, STRING, value.as_str().unwrap_or_else(|| unknown_text(value)).as_bytes()),
    }
    out
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::{Value as Json, json};

    use super::super::signatures::{ASSET, TYPED_UNKNOWNS, UNKNOWN};
    use super::*;
    use crate::ReadErrorKind;

    const OUTPUT: &str = "d0e6a833031e9bbcd3f4e8bde6ca49a4";

    fn message(json: &Json) -> Vec<u8> {
        encode_struct(Value::try_from(json).unwrap().view(), Secrets::Wrapped)
    }

    fn marks(value: &Value) -> Vec<[bool; 2]> {
        value.view().descendants().map(|part| [part.is_secret(), part.has(Mark::Incidental)]).collect()
    }

    #[rstest]
    #[case::scalars(json!([null, true, false, 1, -2.5, "text", [], {}]))]
    #[case::unknown(json!(UNKNOWN))]
    #[case::typed_unknowns(json!(TYPED_UNKNOWNS))]
    #[case::secret(json!({SIGNATURE: SECRET, "value": {"key": "hunter2"}}))]
    #[case::secret_unknown(json!({SIGNATURE: SECRET, "value": TYPED_UNKNOWNS[0]}))]
    #[case::secret_output(json!({SIGNATURE: OUTPUT, "secret": true, "value": "hunter2"}))]
    #[case::asset(json!({SIGNATURE: ASSET, "hash": "ab", "path": "a.txt"}))]
    #[case::defaults(json!({"__defaults": ["port"], "port": 80}))]
    fn a_call_and_a_file_decode_alike_and_a_call_is_written_back_as_it_came(#[case] property: Json) {
        let properties = json!({"a": property});
        let from_call = decode_struct(&message(&properties)).unwrap();
        let from_file = decode(Value::try_from(&properties).unwrap().view(), Medium::File).unwrap();
        assert_eq!((&from_call, marks(&from_call)), (&from_file, marks(&from_file)));
        assert_eq!(encode_struct(from_call.view(), Secrets::Wrapped), message(&properties));
    }

    #[test]
    fn in_a_call_the_mask_and_the_private_state_are_data() {
        let decoded = decode_struct(&message(&json!({"__meta": "{}", "a": "[secret]"}))).unwrap();
        assert_eq!(decoded.view().get("a").unwrap().as_str(), Some("[secret]"));
        assert!(!decoded.view().contains(Mark::Incidental));
    }

    #[test]
    fn only_the_notes_of_the_bridge_may_nest_past_the_limit() {
        let nested = |key| {
            let mut object = Vec::new();
            for _ in 0..2 * Value::MAX_DEPTH {
                let mut value = Vec::new();
                put(&mut value, OBJECT, &std::mem::take(&mut object));
                put_member(&mut object, key, &value);
            }
            object
        };
        assert_eq!(decode_struct(&nested("inner")).unwrap_err().kind(), ReadErrorKind::Limit);
        let notes = nested(RAW_STATE_DELTA);
        assert_eq!(encode_struct(decode_struct(&notes).unwrap().view(), Secrets::Wrapped), notes);
    }

    #[test]
    fn a_message_that_is_cut_anywhere_is_refused() {
        let whole = message(&json!({"a": [1, {"b": "text"}]}));
        for end in 1..whole.len() {
            assert_eq!(decode_struct(&whole[..end]).unwrap_err().kind(), ReadErrorKind::Malformed);
        }
    }
}
