//! Changes some fields of a Protocol Buffers message, and keeps the bytes of all others.
//!
//! Decoding and encoding it would drop the fields that this release does not know.

use bytes::Bytes;
use prost::Message;
use setwise_formats::codec::protobuf::fields;

/// Returns `message` without the fields that have these numbers, followed by the fields of `additions`.
///
/// An addition to a repeated field extends it. `None` if the message is damaged.
pub(crate) fn replace_fields(message: &[u8], numbers: &[u64], additions: &impl Message) -> Option<Bytes> {
    let mut result = Vec::with_capacity(message.len());
    for field in fields(message) {
        let field = field.ok()?;
        if !numbers.contains(&(field.number as u64)) {
            result.extend_from_slice(field.whole);
        }
    }
    additions.encode(&mut result).ok()?;
    Some(result.into())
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
