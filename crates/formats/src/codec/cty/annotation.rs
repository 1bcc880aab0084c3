//! What the decoder notes on a value for the encoder.

use rmp::Marker;
use setwise_model::ValueRef;

/// A dynamic value is an array of two: its type, as JSON in a binary string, and then the value.
const PAIR: Marker = Marker::FixArray(2);

/// Both parts are stored as the wire has them, one after the other. Either may be absent.
#[derive(Default)]
pub(super) struct Annotation<'a> {
    /// The type that a dynamic value carries, in cty's JSON notation.
    pub(super) notation: Option<&'a [u8]>,
    /// The bytes of an unknown, or of a number that is no plain integer.
    pub(super) verbatim: &'a [u8],
}

impl<'a> Annotation<'a> {
    pub(super) fn of(value: ValueRef<'a>) -> Self {
        let mut verbatim = value.annotation().unwrap_or_default();
        let notation = take_notation(&mut verbatim);
        Self { notation, verbatim }
    }
}

/// Takes the type from the front of a dynamic value. Any other bytes stay as they are.
pub(super) fn take_notation<'b>(bytes: &mut &'b [u8]) -> Option<&'b [u8]> {
    let mut rest = bytes.strip_prefix(&[PAIR.to_u8()])?;
    let length = rmp::decode::read_bin_len(&mut rest).ok()?;
    let notation = rest.split_off(..length as usize)?;
    *bytes = rest;
    Some(notation)
}
