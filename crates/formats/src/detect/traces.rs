//! Whether a file of any name is worth reading as a plan.

use std::io::{self, Read};

use encoding_rs::{Encoding, UTF_8};
use flate2::read::MultiGzDecoder;
use memchr::memmem;

use super::signatures::{is_archive, starts_like_terraform_json};
use crate::codec::text::{GZIP_MAGIC, MAX_BYTES};

/// Programs and images have a zero byte within this many.
const START_BYTES: u64 = 4 << 10;

/// A text that has all the words of one row may be a plan, or a log with one.
const TRACES: [&[&str]; 7] = [
    &["\"format_version\":", "\"planned_values\":"],
    &["\"resource_changes\":", "\"actions\":"],
    &["\"resource_drift\":", "\"actions\":"],
    &["\"steps\":", "\"op\":", "\"urn:pulumi:"],
    &["\"preludeEvent\":"],
    &["\"resourcePreEvent\":", "\"urn:pulumi:"],
    &["\"changeSummary\":", "\"duration\":"],
];

/// Whether a file shows a trace of a plan or a preview, be it whole, damaged or encrypted. Of a file that is no
/// text and no archive, only the start is read.
pub fn may_hold_plan(mut file: impl Read) -> io::Result<bool> {
    let mut bytes = Vec::new();
    file.by_ref().take(START_BYTES).read_to_end(&mut bytes)?;
    if bytes.starts_with(&GZIP_MAGIC) {
        let mut unpacked = Vec::new();
        // What comes before any damage tells enough.
        _ = MultiGzDecoder::new(bytes.chain(file)).take(MAX_BYTES as u64).read_to_end(&mut unpacked);
        return Ok(!is_binary(&unpacked) && has_trace(&unpacked));
    }
    if is_binary(&bytes) {
        return Ok(false);
    }
    file.take(MAX_BYTES as u64).read_to_end(&mut bytes)?;
    Ok(has_trace(&bytes))
}

fn is_binary(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(START_BYTES as usize)];
    start.contains(&0) && !is_archive(start) && Encoding::for_bom(start).is_none()
}

fn has_trace(bytes: &[u8]) -> bool {
    if is_archive(bytes) {
        // A member's name stands 30 bytes into its header.
        let mut names = memmem::find_iter(bytes, b"PK\x03\x04").filter_map(|header| bytes.get(header + 26..));
        return names.any(|rest| rest.starts_with(&[6, 0]) && rest.get(4..10) == Some(b"tfplan"));
    }
    let (text, ..) = UTF_8.decode(bytes);
    let has = |word: &&str| memmem::find(text.as_bytes(), word.as_bytes()).is_some();
    if text.trim_start().starts_with('{') {
        // An encrypted state has its lineage in clear.
        let is_encrypted_plan =
            has(&"\"encrypted_data\"") && has(&"\"encryption_version\"") && !has(&"\"lineage\"");
        if is_encrypted_plan || starts_like_terraform_json(&text) && has(&"\"terraform_version\"") {
            return true;
        }
    }
    TRACES.iter().any(|words| words.iter().all(has))
}
