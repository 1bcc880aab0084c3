//! A value into bytes.

use rmp::encode::{self as wire, ByteBuf};
use setwise_model::{Kind, Number, ValueRef};

use super::annotation::Annotation;
use super::decode::decode;
use super::types::Type;

/// An extension of type 0 with one byte of nothing: an unknown of which nothing is known.
const PLAIN_UNKNOWN: [u8; 3] = [0xd4, 0, 0];

/// Why a value has no form in cty: it holds an encrypted or masked secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("an encrypted or masked secret cannot be encoded")]
#[non_exhaustive]
pub struct EncodeError;

/// Writes one value, with its secrets in clear.
///
/// A part is written as dynamic if it was decoded as dynamic. If it has been edited since, its type is
/// adapted to fit. A number that was never decoded is written as an integer or as its exact digits.
pub fn encode(value: ValueRef<'_>) -> Result<Vec<u8>, EncodeError> {
    let mut out = ByteBuf::new();
    write_value(&mut out, value, None)?;
    Ok(out.into_vec())
}

/// `expected` is what an enclosing dynamic value's type says of this place. Outside any, it is `None`.
fn write_value(out: &mut ByteBuf, value: ValueRef<'_>, expected: Option<&Type>) -> Result<(), EncodeError> {
    let notation = Annotation::of(value).notation;
    let needs_no_type = matches!(value.kind(), Kind::Null | Kind::Unknown);
    let carries_type = match expected {
        None => notation.is_some(),
        Some(Type::Dynamic) => notation.is_some() || !needs_no_type,
        Some(_) => false,
    };
    if !carries_type {
        return write_content(out, value, expected);
    }

    _ = wire::write_array_len(out, 2);
    let carried = notation.and_then(Type::parse);
    if let (Some(notation), Some(carried)) = (notation, &carried)
        && carried.describes(value)
    {
        _ = wire::write_bin(out, notation);
        return write_content(out, value, Some(carried));
    }
    let adapted = carried.unwrap_or(Type::Dynamic).adapted_to(value);
    _ = wire::write_bin(out, adapted.to_json().to_string().as_bytes());
    write_content(out, value, Some(&adapted))
}

/// The results of `wire` are dropped, since writing to memory cannot fail.
fn write_content(out: &mut ByteBuf, value: ValueRef<'_>, of_type: Option<&Type>) -> Result<(), EncodeError> {
    let length = value.children().len() as u32;
    match value.kind() {
        Kind::Null => _ = wire::write_nil(out),
        Kind::Bool => _ = wire::write_bool(out, value.as_bool() == Some(true)),
        Kind::String => _ = wire::write_str(out, value.as_str().unwrap_or_default()),
        Kind::Number | Kind::Unknown => write_number_or_unknown(out, value),
        Kind::Array => _ = wire::write_array_len(out, length),
        Kind::Object => _ = wire::write_map_len(out, length),
        _ => return Err(EncodeError),
    }
    for (index, child) in value.children().enumerate() {
        if value.kind() == Kind::Object {
            _ = wire::write_str(out, child.key());
        }
        write_value(out, child, of_type.map(|parent| parent.child(child.key(), index)))?;
    }
    Ok(())
}

fn write_number_or_unknown(out: &mut ByteBuf, value: ValueRef<'_>) {
    let verbatim = Annotation::of(value).verbatim;
    if still_means(verbatim, value) {
        out.as_mut_vec().extend_from_slice(verbatim);
        return;
    }
    let Some(number) = value.as_number() else {
        out.as_mut_vec().extend_from_slice(&PLAIN_UNKNOWN);
        return;
    };
    match number.as_i64() {
        Some(whole) => _ = wire::write_sint(out, whole),
        None => _ = wire::write_str(out, number.as_str()),
    }
}

/// Whether the bytes that were decoded still stand for the value. An edit can keep an annotation.
fn still_means(verbatim: &[u8], value: ValueRef<'_>) -> bool {
    if verbatim.is_empty() {
        return false;
    }
    let Ok(decoded) = decode(verbatim, None) else { return false };
    match decoded.view().as_str() {
        Some(digits) => value.kind() == Kind::Number && Number::parse(digits) == value.as_number(),
        None => decoded.view() == value,
    }
}
