//! The values in a saved plan: MessagePack, in the conventions of cty.

use rmp::Marker;
use rmp::decode;
use setwise_model::{Builder, Number, SchemaRef, Shape, Value, ValueRef};

use super::places::child_schema;
use crate::ReadError;

/// What tells a number from a string, since one that no machine type holds is written as a string.
#[derive(Clone, Copy)]
enum Type<'t> {
    Schema(Option<SchemaRef<'t>>),
    /// The type that a dynamic value carries along.
    Carried(Option<ValueRef<'t>>),
}

impl Type<'_> {
    fn is_number(self) -> bool {
        match self {
            Self::Schema(schema) => schema.is_some_and(|schema| schema.shape() == Shape::Number),
            Self::Carried(notation) => notation.and_then(ValueRef::as_str) == Some("number"),
        }
    }

    fn child(self, key: &str, index: usize) -> Self {
        match self {
            Self::Schema(schema) => Self::Schema(child_schema(schema, key)),
            Self::Carried(notation) => {
                Self::Carried(notation.and_then(|notation| match notation.at(0)?.as_str()? {
                    "object" => notation.at(1)?.get(key),
                    "tuple" => notation.at(1)?.at(index),
                    _ => notation.at(1),
                }))
            }
        }
    }
}

pub(super) fn read(mut bytes: &[u8], schema: Option<SchemaRef<'_>>) -> Result<Value, ReadError> {
    let mut builder = Builder::new();
    let is_whole = value(&mut bytes, &mut builder, Type::Schema(schema), false).is_some() && bytes.is_empty();
    if is_whole || builder.error().is_some() {
        Ok(builder.finish()?)
    } else {
        Err(ReadError::malformed("a value is damaged"))
    }
}

fn take<'b>(bytes: &mut &'b [u8], length: u32) -> Option<&'b [u8]> {
    bytes.split_off(..length as usize)
}

fn string<'b>(bytes: &mut &'b [u8]) -> Option<&'b str> {
    let length = decode::read_str_len(bytes).ok()?;
    str::from_utf8(take(bytes, length)?).ok()
}

fn next_marker(bytes: &[u8]) -> Option<Marker> {
    bytes.first().copied().map(Marker::from_u8)
}

/// `is_carried` says that a type was just read. A second one would let a file recurse without nesting.
fn value(bytes: &mut &[u8], builder: &mut Builder, of_type: Type<'_>, is_carried: bool) -> Option<()> {
    use Marker::*;
    match next_marker(bytes).filter(|_| builder.error().is_none())? {
        Null => decode::read_nil(bytes).ok().map(|()| builder.null())?,
        True | False => builder.bool(decode::read_bool(bytes).ok()?),
        FixPos(_) | FixNeg(_) | U8 | U16 | U32 | U64 | I8 | I16 | I32 | I64 => {
            builder.number(&decode::read_int::<i128, _>(bytes).ok()?.to_string());
        }
        F32 => builder.number(&decode::read_f32(bytes).ok()?.to_string()),
        F64 => builder.number(&decode::read_f64(bytes).ok()?.to_string()),
        FixStr(_) | Str8 | Str16 | Str32 => match string(bytes)? {
            text if of_type.is_number() && Number::parse(text).is_some() => builder.number(text),
            text => builder.string(text),
        },
        FixExt1 | FixExt2 | FixExt4 | FixExt8 | FixExt16 | Ext8 | Ext16 | Ext32 => {
            let size = decode::read_ext_meta(bytes).ok()?.size;
            take(bytes, size)?;
            builder.unknown();
        }
        FixArray(_) | Array16 | Array32 => {
            let length = decode::read_array_len(bytes).ok()?;
            if length == 2 && matches!(next_marker(bytes)?, Bin8 | Bin16 | Bin32) && !is_carried {
                let size = decode::read_bin_len(bytes).ok()?;
                let notation: Value = str::from_utf8(take(bytes, size)?).ok()?.parse().ok()?;
                return value(bytes, builder, Type::Carried(Some(notation.view())), true);
            }
            builder.begin_array();
            (0..length as usize)
                .try_for_each(|index| value(bytes, builder, of_type.child("", index), false))?;
            builder.end();
        }
        FixMap(_) | Map16 | Map32 => {
            let length = decode::read_map_len(bytes).ok()?;
            builder.begin_object();
            for _ in 0..length {
                let key = string(bytes)?;
                value(bytes, builder.key(key), of_type.child(key, 0), false)?;
            }
            builder.end();
        }
        Bin8 | Bin16 | Bin32 | Reserved => return None,
    }
    Some(())
}
