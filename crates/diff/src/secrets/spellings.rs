//! The other ways in which a copy of a secret may be written. The search itself undoes backslashes and percent signs.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};

/// A longer secret is a file. Only its lines are sought in other encodings, which would take many times its size.
const MAX_ENCODED: usize = 1 << 10;

pub(super) fn of(secret: &str) -> Vec<String> {
    let mut spellings = vec![secret.to_owned()];
    if secret.contains('\'') {
        // As YAML and the shell write it between single quotes.
        spellings.extend(["''", r"'\''", r#"'"'"'"#].map(|quote| secret.replace('\'', quote)));
    }
    if secret.len() > MAX_ENCODED {
        return spellings;
    }
    spellings.push(secret.replace(' ', "+"));
    let in_markup = secret.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    spellings.push(in_markup.replace('"', "&quot;").replace('\'', "&apos;"));
    spellings.push(in_markup);

    let digit = |half: u8| char::from(b"0123456789abcdef"[usize::from(half)]);
    let hexadecimal: String = secret.bytes().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]).collect();
    spellings.extend([hexadecimal.to_ascii_uppercase(), hexadecimal]);

    // Base64 writes three bytes at a time, so the secret may start at any of three places in a group.
    for offset in 0..3 {
        let bytes = [&[0, 0][..offset], secret.as_bytes()].concat();
        // The letters at both ends also depend on the neighbours.
        let own_letters = (offset * 8).div_ceil(6)..bytes.len() * 8 / 6;
        for alphabet in [&STANDARD_NO_PAD, &URL_SAFE_NO_PAD] {
            spellings.push(alphabet.encode(&bytes)[own_letters.clone()].to_owned());
        }
    }
    spellings
}
