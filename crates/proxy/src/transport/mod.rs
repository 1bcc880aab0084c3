//! gRPC between an engine and a plugin, for any protocol.
//!
//! A call is either forwarded as a stream of bytes, whatever its kind, or taken apart into its messages
//! so that an adapter can change them. Neither needs the protocol's definitions.

mod downstream;
#[cfg(test)]
pub(crate) mod fake;
mod gathered;
mod message;
mod raw;
mod upstream;

pub(crate) use downstream::{Call, Reply, answer_streaming, answer_unary, holding, serve};
pub(crate) use message::replace_fields;
pub(crate) use upstream::Upstream;

/// The most that any engine or plugin takes, so that the limits which count are theirs.
const MAX_MESSAGE: usize = i32::MAX as usize;
/// As in Go's gRPC. A step that has failed half way brings the resource's inputs and outputs in a header.
const MAX_HEADERS: u32 = 16 << 20;
