//! The Protocol Buffers messages of a saved plan, as far as setwise reads them.

use prost::Message;
use prost::bytes::Bytes;
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};

/// Two bytes in the file can unfold into a hundred in memory.
pub(super) const MAX_FIELDS: usize = 4_000_000;

/// Which fields of a message are messages with repeated fields of their own.
pub(super) struct Layout(&'static [(u32, &'static Layout)]);

const PATH: Layout = Layout(&[]);
const CHANGE: Layout = Layout(&[(3, &PATH), (4, &PATH)]);
const ENTRY: Layout = Layout(&[(9, &CHANGE), (11, &PATH)]);
pub(super) const FILE: Layout = Layout(&[(3, &ENTRY), (18, &ENTRY), (4, &Layout(&[(2, &CHANGE)]))]);

/// Counts without decoding, and stops past the limit or at damage, which decoding then reports.
pub(super) fn count_fields(mut bytes: &[u8], layout: &Layout) -> usize {
    let mut count = 0;
    while let (Ok((tag, wire_type)), true) = (decode_key(&mut bytes), count <= MAX_FIELDS) {
        let mut content = bytes;
        if skip_field(wire_type, tag, &mut bytes, DecodeContext::default()).is_err() {
            break;
        }
        let inner = layout.0.iter().find(|field| field.0 == tag && wire_type == WireType::LengthDelimited);
        let inner = inner.and_then(|field| Some((field.1, decode_varint(&mut content).ok()? as usize)));
        count += 1 + inner.map_or(0, |(layout, length)| count_fields(&content[..length], layout));
    }
    count
}

/// The entries stay encoded until their turn.
#[derive(Message)]
pub(super) struct File {
    #[prost(uint64, tag = "1")]
    pub(super) version: u64,
    #[prost(bytes = "bytes", repeated, tag = "3")]
    pub(super) resources: Vec<Bytes>,
    #[prost(bytes = "bytes", repeated, tag = "4")]
    pub(super) outputs: Vec<Bytes>,
    #[prost(int32, tag = "17")]
    pub(super) mode: i32,
    #[prost(bytes = "bytes", repeated, tag = "18")]
    pub(super) drift: Vec<Bytes>,
    #[prost(bool, tag = "20")]
    pub(super) errored: bool,
    #[prost(bytes = "bytes", repeated, tag = "27")]
    pub(super) deferred: Vec<Bytes>,
}

#[derive(Message)]
pub(super) struct Entry {
    #[prost(string, tag = "13")]
    pub(super) address: String,
    #[prost(string, tag = "14")]
    pub(super) previous_address: String,
    #[prost(string, tag = "7")]
    pub(super) deposed: String,
    #[prost(message, required, tag = "9")]
    pub(super) change: Change,
    #[prost(message, repeated, tag = "11")]
    pub(super) replace_paths: Vec<Path>,
    #[prost(uint32, tag = "12")]
    pub(super) reason: u32,
}

#[derive(Message)]
pub(super) struct Output {
    #[prost(string, tag = "1")]
    pub(super) name: String,
    #[prost(message, required, tag = "2")]
    pub(super) change: Change,
    #[prost(bool, tag = "3")]
    pub(super) is_sensitive: bool,
}

#[derive(Message)]
pub(super) struct Change {
    #[prost(int32, tag = "1")]
    pub(super) action: i32,
    #[prost(message, repeated, tag = "2")]
    pub(super) values: Vec<Encoded>,
    #[prost(message, repeated, tag = "3")]
    pub(super) sensitive_before: Vec<Path>,
    #[prost(message, repeated, tag = "4")]
    pub(super) sensitive_after: Vec<Path>,
    #[prost(bytes = "bytes", optional, tag = "5")]
    pub(super) importing: Option<Bytes>,
}

#[derive(Message)]
pub(super) struct Encoded {
    #[prost(bytes = "bytes", tag = "1")]
    pub(super) msgpack: Bytes,
}

#[derive(Message)]
pub(super) struct Path {
    #[prost(message, repeated, tag = "1")]
    pub(super) steps: Vec<Step>,
}

#[derive(Message)]
pub(super) struct Step {
    #[prost(string, optional, tag = "1")]
    pub(super) attribute: Option<String>,
    #[prost(message, optional, tag = "2")]
    pub(super) key: Option<Encoded>,
}
