//! Bytes into a value.

use rmp::{Marker, decode as wire};
use setwise_model::{Builder, Number, SchemaRef, Shape, Value};

use super::annotation::take_notation;
use super::types::Type;
use crate::ReadError;

/// Reads one value.
///
/// cty writes a number that no machine type holds, such as 0.1, as a string. Only `schema` tells the two
/// apart, so where it is silent such a number stays a string. Nothing else needs it, and a value that does
/// not fit it is read all the same. Infinity is refused, as it is in a state.
pub fn decode(bytes: &[u8], schema: Option<SchemaRef<'_>>) -> Result<Value, ReadError> {
    let mut decoder = Decoder { rest: bytes, builder: Builder::new() };
    let is_whole = decoder.value(Guide::Schema(schema)).is_some() && decoder.rest.is_empty();
    if !is_whole && decoder.builder.error().is_none() {
        return Err(ReadError::malformed("a value is damaged"));
    }
    Ok(decoder.builder.finish()?)
}

/// What tells a number from a string.
#[derive(Clone, Copy)]
enum Guide<'g> {
    Schema(Option<SchemaRef<'g>>),
    /// The type that a dynamic value carries.
    Carried(&'g Type),
}

impl Guide<'_> {
    fn is_number(self) -> bool {
        match self {
            Self::Schema(schema) => schema.is_some_and(|schema| schema.shape() == Shape::Number),
            Self::Carried(carried) => matches!(carried, Type::Number),
        }
    }

    fn child(self, key: &str, index: usize) -> Self {
        match self {
            Self::Schema(None) => self,
            Self::Schema(Some(schema)) => {
                Self::Schema(schema.field(key).map(|field| field.schema()).or(schema.element()))
            }
            Self::Carried(carried) => Self::Carried(carried.child(key, index)),
        }
    }
}

/// Its methods return `None` for damaged bytes, and once the builder has met a limit.
struct Decoder<'b> {
    rest: &'b [u8],
    builder: Builder,
}

impl<'b> Decoder<'b> {
    fn value(&mut self, guide: Guide<'_>) -> Option<()> {
        // The builder's limit on depth is what bounds this recursion.
        if self.builder.error().is_some() {
            return None;
        }
        let start = self.rest;
        let Some(notation) = take_notation(&mut self.rest) else {
            return self.content(guide, start);
        };
        let carried = Type::parse(notation)?;
        self.annotate_from(start);
        self.content(Guide::Carried(&carried), start)
    }

    /// Reads what follows the type of a dynamic value, or all of any other. The value began at `start`.
    fn content(&mut self, guide: Guide<'_>, start: &[u8]) -> Option<()> {
        use Marker::*;
        match Marker::from_u8(*self.rest.first()?) {
            Null => {
                wire::read_nil(&mut self.rest).ok()?;
                self.builder.null();
            }
            True | False => self.builder.bool(wire::read_bool(&mut self.rest).ok()?),
            FixPos(_) | FixNeg(_) | U8 | U16 | U32 | U64 | I8 | I16 | I32 | I64 => {
                let number: i128 = wire::read_int(&mut self.rest).ok()?;
                if i64::try_from(number).is_err() {
                    self.annotate_from(start);
                }
                self.builder.number(&number.to_string());
            }
            F32 => {
                let number = wire::read_f32(&mut self.rest).ok()?;
                self.annotate_from(start).number(&number.to_string());
            }
            F64 => {
                let number = wire::read_f64(&mut self.rest).ok()?;
                self.annotate_from(start).number(&number.to_string());
            }
            FixStr(_) | Str8 | Str16 | Str32 => {
                let text = self.string()?;
                if guide.is_number() && Number::parse(text).is_some() {
                    self.annotate_from(start).number(text);
                } else {
                    self.builder.string(text);
                }
            }
            FixExt1 | FixExt2 | FixExt4 | FixExt8 | FixExt16 | Ext8 | Ext16 | Ext32 => {
                let size = wire::read_ext_meta(&mut self.rest).ok()?.size;
                self.rest.split_off(..size as usize)?;
                self.annotate_from(start).unknown();
            }
            FixArray(_) | Array16 | Array32 => {
                let length = wire::read_array_len(&mut self.rest).ok()?;
                self.builder.begin_array();
                for index in 0..length as usize {
                    self.value(guide.child("", index))?;
                }
                self.builder.end();
            }
            FixMap(_) | Map16 | Map32 => {
                let length = wire::read_map_len(&mut self.rest).ok()?;
                self.builder.begin_object();
                for _ in 0..length {
                    let key = self.string()?;
                    self.builder.key(key);
                    self.value(guide.child(key, 0))?;
                }
                self.builder.end();
            }
            Bin8 | Bin16 | Bin32 | Reserved => return None,
        }
        Some(())
    }

    fn string(&mut self) -> Option<&'b str> {
        let length = wire::read_str_len(&mut self.rest).ok()?;
        str::from_utf8(self.rest.split_off(..length as usize)?).ok()
    }

    /// Annotates the next value with all that was read since `start`.
    fn annotate_from(&mut self, start: &[u8]) -> &mut Builder {
        self.builder.annotate(&start[..start.len() - self.rest.len()])
    }
}
