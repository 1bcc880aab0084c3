//! Text that a string holds in base64, gzipped or not, as user data does.

use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::read::MultiGzDecoder;

/// A shorter string is as likely a word or a token.
const MIN_ENCODED: usize = 24;
/// The most bytes that a text may unpack to. No service takes more than a few hundred kilobytes of user data.
const MAX_DECODED: usize = 4 << 20;
/// Each byte of gzipped base64 adds this much to what its string may unpack to. So all that a run unpacks is
/// bounded by the size of its inputs, and no string's fate depends on the others. Scripts shrink far less.
const BUDGET_PER_BYTE: usize = 24;
/// How gzip's first three bytes read in base64.
const GZIP_START: &str = "H4sI";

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
        bytes = unpack(&bytes, budget(encoded))?;
    }
    if bytes.len() > budget(encoded) {
        return None;
    }
    String::from_utf8(bytes).ok().filter(|text| text.chars().all(|c| !c.is_control() || c.is_whitespace()))
}

/// Whether a string is gzipped base64 that unpacks past its budget, so that no secret was sought in all of it.
pub(crate) fn is_past_budget(encoded: &str) -> bool {
    let unpacked = || unpack(&STANDARD.decode(encoded).ok()?, budget(encoded));
    encoded.starts_with(GZIP_START) && unpacked().is_some_and(|bytes| bytes.len() > budget(encoded))
}

fn budget(encoded: &str) -> usize {
    MAX_DECODED.min(encoded.len().saturating_mul(BUDGET_PER_BYTE))
}

/// At most one byte more than `budget`.
fn unpack(packed: &[u8], budget: usize) -> Option<Vec<u8>> {
    let mut unpacked = Vec::new();
    MultiGzDecoder::new(packed).take(budget as u64 + 1).read_to_end(&mut unpacked).ok()?;
    Some(unpacked)
}

#[cfg(test)]
mod tests {
    use flate2::Compression;
    use flate2::read::GzEncoder;

    use super::*;
    use crate::{Options, Value, diff};

    fn packed(lines: usize) -> String {
        let mut bytes = Vec::new();
        GzEncoder::new("echo again\n".repeat(lines).as_bytes(), Compression::best())
            .read_to_end(&mut bytes)
            .unwrap();
        STANDARD.encode(bytes)
    }

    #[test]
    fn a_text_past_its_budget_is_compared_packed_and_not_shown() {
        let change = |lines| {
            let [old, new] = [lines, lines + 1].map(|lines| Value::from(packed(lines).as_str()));
            diff(&old, &new, &Options::new()).changes()[0].clone()
        };
        assert!(change(20).is_decoded());
        assert!(!change(50_000).is_decoded());
        assert_eq!(change(50_000).new_value(), Some(&Value::masked()));
    }
}
