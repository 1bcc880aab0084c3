//! Changes some fields of a Protocol Buffers message, and keeps the bytes of all others.
//!
//! Decoding and encoding it would drop the fields that this release does not know.

use bytes::Bytes;
use prost::Message;

/// Returns `message` without the fields that have these numbers, followed by the fields of `additions`.
///
/// An addition to a repeated field extends it. `None` if the message is damaged.
pub(crate) fn replace_fields(message: &[u8], numbers: &[u64], additions: &impl Message) -> Option<Bytes> {
    let mut result = Vec::with_capacity(message.len());
    let mut rest = message;
    while !rest.is_empty() {
        let start = rest;
        let key = take_varint(&mut rest)?;
        let length = match key & 0b111 {
            0 => take_varint(&mut rest).map(|_| 0)?,
            1 => 8,
            2 => usize::try_from(take_varint(&mut rest)?).ok()?,
            5 => 4,
            _ => return None,
        };
        rest = rest.get(length..)?;
        if !numbers.contains(&(key >> 3)) {
            result.extend_from_slice(&start[..start.len() - rest.len()]);
        }
    }
    additions.encode(&mut result).ok()?;
    Some(result.into())
}

/// A length delimiter is a plain varint, and the only one that prost reads in its public interface.
fn take_varint(bytes: &mut &[u8]) -> Option<u64> {
    prost::decode_length_delimiter(bytes).ok().map(|number| number as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Message)]
    struct Second {
        #[prost(string, tag = "2")]
        text: String,
    }

    #[test]
    fn fields_of_every_wire_type_keep_their_bytes() {
        // The varint of the first is longer than it need be.
        let others = b"\x08\x81\x00\x19abcdefgh\x25abcd\xa2\x06\x02hi";
        let message = [&others[..3], b"\x12\x03old", &others[3..]].concat();
        let changed = replace_fields(&message, &[2], &Second { text: "new".into() }).unwrap();
        assert_eq!(changed, [&others[..], b"\x12\x03new"].concat());
    }

    #[test]
    fn a_truncated_message_is_refused() {
        assert_eq!(replace_fields(b"\x12\x03ol", &[], &()), None);
    }
}
