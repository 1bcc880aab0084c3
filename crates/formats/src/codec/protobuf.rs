//! The fields of a Protocol Buffers message, read and written one at a time and with no schema.

use crate::error::ReadError;

// The wire types.
const VARINT: usize = 0;
const EIGHT_BYTES: usize = 1;
const DELIMITED: usize = 2;
const FOUR_BYTES: usize = 5;

/// One field of a message.
#[derive(Clone, Copy)]
pub struct Field<'m> {
    /// Its number.
    pub number: usize,
    /// The bytes of its value, without their length.
    pub content: &'m [u8],
    /// All its bytes, as they stand in the message.
    pub whole: &'m [u8],
}

/// Leaves out the bytes, which may hold secrets.
impl std::fmt::Debug for Field<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Field").field("number", &self.number).finish_non_exhaustive()
    }
}

/// The fields in their order. The first error is the last item.
pub fn fields(mut message: &[u8]) -> impl Iterator<Item = Result<Field<'_>, ReadError>> {
    std::iter::from_fn(move || {
        if message.is_empty() {
            return None;
        }
        let field = first_field(message);
        message = field.map_or(&[], |field| &message[field.whole.len()..]);
        Some(field.ok_or_else(damaged))
    })
}

/// Appends a field that holds bytes, a string or a message.
pub fn put(out: &mut Vec<u8>, number: usize, content: &[u8]) {
    put_varint(out, number << 3 | DELIMITED);
    put_varint(out, content.len());
    out.extend_from_slice(content);
}

pub(super) fn put_integer(out: &mut Vec<u8>, number: usize, value: usize) {
    put_varint(out, number << 3 | VARINT);
    put_varint(out, value);
}

pub(super) fn put_double(out: &mut Vec<u8>, number: usize, value: f64) {
    put_varint(out, number << 3 | EIGHT_BYTES);
    out.extend(value.to_le_bytes());
}

pub(super) fn damaged() -> ReadError {
    ReadError::malformed("the Protocol Buffers message is damaged")
}

fn first_field(message: &[u8]) -> Option<Field<'_>> {
    let mut rest = message;
    let key = take_varint(&mut rest)?;
    let length = match key & 0b111 {
        VARINT => rest.iter().position(|byte| byte & 0x80 == 0)? + 1,
        EIGHT_BYTES => 8,
        DELIMITED => take_varint(&mut rest)?,
        FOUR_BYTES => 4,
        _ => return None,
    };
    let (content, after) = rest.split_at_checked(length)?;
    Some(Field { number: key >> 3, content, whole: &message[..message.len() - after.len()] })
}

/// A length delimiter is a plain varint, and the only one that prost has in its public interface.
fn take_varint(bytes: &mut &[u8]) -> Option<usize> {
    prost::decode_length_delimiter(bytes).ok()
}

fn put_varint(out: &mut Vec<u8>, value: usize) {
    prost::encode_length_delimiter(value, out).expect("a Vec takes any bytes");
}
