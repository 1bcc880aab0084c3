//! Bounds what the parser holds in memory.
//!
//! A collection in brackets may turn out to be a key, so the parser keeps all its tokens until it ends. That
//! takes a hundred times the size of the text.

use std::cell::Cell;

use saphyr_parser::Parser;

use crate::error::ReadError;

const MAX_SEPARATORS: usize = 200_000;

fn is_separator(c: char) -> bool {
    matches!(c, ',' | '[' | '{')
}

/// Refuses a text in which the parser would read past too many separators before it gives an event.
pub(super) fn check(text: &str) -> Result<(), ReadError> {
    if memchr::memchr3_iter(b',', b'[', b'{', text.as_bytes()).nth(MAX_SEPARATORS).is_none() {
        return Ok(());
    }
    let since_last_event = Cell::new(0);
    let counted = text.chars().take_while(|&c| {
        since_last_event.set(since_last_event.get() + usize::from(is_separator(c)));
        since_last_event.get() <= MAX_SEPARATORS
    });
    for event in Parser::new_from_iter(counted) {
        if since_last_event.replace(0) > MAX_SEPARATORS {
            return Err(ReadError::limit(
                "one YAML value has more than the limit of 200,000 commas and brackets; write the file as JSON",
            ));
        }
        if event.is_err() {
            break;
        }
    }
    Ok(())
}
