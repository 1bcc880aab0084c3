//! Pulumi's secrets, unknowns, assets, references and internal keys, into the model and back.
//!
//! One decoder serves both files and calls. For whole previews and exports, start at [`Reader`](crate::Reader).

mod decode;
mod json;
#[cfg(feature = "protobuf")]
mod message;
mod signatures;

pub(crate) use json::{decode, encode};
#[cfg(feature = "protobuf")]
pub use message::{decode_struct, encode_struct};
pub(crate) use signatures::{DEFAULTS, PRIVATE_STATE, RAW_STATE_DELTA, UNKNOWN, is_defaults};
pub use signatures::{SECRET, SIGNATURE, has_bridge_notes, has_reference, without_outputs};

/// How to write a secret whose content is at hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Secrets {
    /// In Pulumi's wrapper.
    Wrapped,
    /// **In clear**, as for a provider that does not accept secrets.
    Bare,
}
