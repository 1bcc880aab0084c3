//! A resource's properties in a call, with this adapter's errors.

use setwise_formats::ReadErrorKind;
use setwise_formats::codec::pulumi::{decode_struct, without_outputs};
use setwise_model::Value;

use super::failure::Failure;

pub(super) fn decode(message: &[u8]) -> Result<Value, Failure> {
    decode_struct(message).map_err(|error| match error.kind() {
        ReadErrorKind::Limit => Failure::TooLarge,
        _ => Failure::Unreadable,
    })
}

/// The inputs of a registration. A transform can wrap any of them in an output, with what it depends on.
pub(super) fn decode_registered(message: &[u8]) -> Result<Value, Failure> {
    Ok(without_outputs(decode(message)?.view())?)
}
