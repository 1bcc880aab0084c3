//! gRPC between an engine and a plugin, for any protocol.
//!
//! A call is either forwarded as a stream of bytes, whatever its kind, or taken apart into its messages
//! so that an adapter can change them. Neither needs the protocol's definitions.

mod downstream;
mod gathered;
mod message;
mod raw;
mod upstream;

pub(crate) use downstream::{Call, Reply, answer_streaming, answer_unary, serve};
pub(crate) use message::replace_fields;
pub(crate) use upstream::Upstream;

/// Terraform's providers accept 256 MiB and Pulumi's 400. The schema of one provider can pass gRPC's own 4.
const MAX_MESSAGE: usize = 400 << 20;
