//! From bytes to text: compression and encodings.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs::{Encoding, UTF_8};
use flate2::read::MultiGzDecoder;

use crate::{ReadError, ReadErrorKind};

/// The most bytes that an input may have, before and after unpacking.
pub const MAX_BYTES: usize = 256 << 20;

fn too_large(what: &str) -> ReadError {
    ReadError::new(ReadErrorKind::Limit, format!("{what} is past the limit of {} MiB", MAX_BYTES >> 20))
}

pub(crate) fn unpack(packed: impl Read) -> Result<Vec<u8>, ReadError> {
    let mut bytes = Vec::new();
    match packed.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes) {
        Ok(size) if size > MAX_BYTES => Err(too_large("the unpacked size")),
        Ok(_) => Ok(bytes),
        Err(error) => {
            Err(ReadError::malformed(format!("the compressed data is damaged or truncated: {error}")))
        }
    }
}

/// Undoes gzip, if the bytes are that.
pub(crate) fn gunzip(bytes: &[u8]) -> Result<Cow<'_, [u8]>, ReadError> {
    match bytes {
        _ if bytes.len() > MAX_BYTES => Err(too_large("the size of the input")),
        [0x1f, 0x8b, ..] => unpack(MultiGzDecoder::new(bytes)).map(Cow::Owned),
        _ => Ok(Cow::Borrowed(bytes)),
    }
}

/// UTF-8, or whatever a byte order mark says.
pub(crate) fn to_text(bytes: &[u8]) -> Result<Cow<'_, str>, ReadError> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]);
    text.filter(|text| !text.bytes().take(2).any(|byte| byte == 0)).ok_or_else(|| {
        ReadError::malformed(
            "this is not text in UTF-8, or in UTF-16 with a byte order mark; it may be damaged or truncated",
        )
    })
}

/// The text of a file as [`Reader`](crate::Reader) takes it: perhaps gzipped, in UTF-8 or UTF-16.
pub fn decode_text(bytes: &[u8]) -> Result<String, ReadError> {
    Ok(to_text(&gunzip(bytes)?)?.into_owned())
}
