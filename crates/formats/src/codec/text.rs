//! From bytes to text: compression and encodings.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs::UTF_8;
use flate2::read::MultiGzDecoder;

use crate::error::ReadError;

/// The most bytes that an input may have, before and after unpacking.
pub const MAX_BYTES: usize = 256 << 20;
pub(crate) const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

fn too_large(what: &str) -> ReadError {
    ReadError::limit(format!("{what} is past the limit of {} MiB", MAX_BYTES >> 20))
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

/// Undoes gzip. Bytes that are not gzipped are returned as they are.
pub fn gunzip(bytes: &[u8]) -> Result<Cow<'_, [u8]>, ReadError> {
    if bytes.len() > MAX_BYTES {
        return Err(too_large("the size of the input"));
    }
    if bytes.starts_with(&GZIP_MAGIC) {
        return unpack(MultiGzDecoder::new(bytes)).map(Cow::Owned);
    }
    Ok(Cow::Borrowed(bytes))
}

/// UTF-8, or whatever a byte order mark says.
pub(crate) fn to_text(bytes: &[u8]) -> Result<Cow<'_, str>, ReadError> {
    let (text, _, had_errors) = UTF_8.decode(bytes);
    if had_errors {
        return Err(ReadError::not_text());
    }
    Ok(text)
}

/// The text of a file as [`Reader`](crate::Reader) takes it: perhaps gzipped, in UTF-8 or UTF-16.
pub fn decode_text(bytes: &[u8]) -> Result<String, ReadError> {
    Ok(to_text(&gunzip(bytes)?)?.into_owned())
}
