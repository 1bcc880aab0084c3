//! Text that a string holds in base64, gzipped or not, as user data does.

use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::read::MultiGzDecoder;

/// A shorter string is as likely a word or a token.
const MIN_ENCODED: usize = 24;
/// The most bytes that a text may unpack to. No service takes more than a few hundred kilobytes of user data.
const MAX_DECODED: u64 = 4 << 20;

/// The text that a string holds in base64 or gzipped base64, if it is a script or a document.
///
/// Anything else is left encoded: binary data, and a single line, which is as likely a key or a token.
pub fn decode_embedded_text(encoded: &str) -> Option<String> {
    decode(encoded).filter(|text| text.trim().contains('\n') || text.starts_with(['{', '[']))
}

/// Like [`decode_embedded_text`], for any text.
pub(crate) fn decode(encoded: &str) -> Option<String> {
    if encoded.len() < MIN_ENCODED { None } else { decode_expected(encoded) }
}

/// Like [`decode`], in a place where base64 is the rule, so that a short string counts too.
pub(crate) fn decode_expected(encoded: &str) -> Option<String> {
    if !encoded.len().is_multiple_of(4) {
        return None;
    }
    let mut bytes = STANDARD.decode(encoded).ok()?;
    if bytes.starts_with(&[0x1f, 0x8b]) {
        let mut unpacked = Vec::new();
        MultiGzDecoder::new(&bytes[..]).take(MAX_DECODED + 1).read_to_end(&mut unpacked).ok()?;
        bytes = unpacked;
    }
    if bytes.len() as u64 > MAX_DECODED {
        return None;
    }
    String::from_utf8(bytes).ok().filter(|text| text.chars().all(|c| !c.is_control() || c.is_whitespace()))
}
