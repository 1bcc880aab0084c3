//! The line around an offset in a text.

use std::borrow::Cow;

const SPACES: [char; 2] = [' ', '\t'];
pub(super) const BREAKS: [char; 2] = ['\n', '\r'];
/// All that YAML takes for white space.
pub(super) const BLANKS: [char; 4] = [' ', '\t', '\n', '\r'];

/// How the text's first line ends.
pub(super) fn line_break(text: &str) -> &'static str {
    if text[line_end(text, 0)..].starts_with("\r\n") { "\r\n" } else { "\n" }
}

pub(crate) fn with_final_break(text: &str) -> Cow<'_, str> {
    if text.ends_with(BREAKS) {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(format!("{text}{}", line_break(text)))
    }
}

/// How many line breaks there are in the white space at the end.
pub(super) fn final_breaks(text: &str) -> usize {
    let blanks = &text[text.trim_end_matches(BLANKS).len()..];
    blanks.matches(BREAKS).count() - blanks.matches("\r\n").count()
}

pub(super) fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind(BREAKS).map_or(0, |found| found + 1)
}

/// Where the next line break starts.
pub(super) fn line_end(text: &str, offset: usize) -> usize {
    text[offset..].find(BREAKS).map_or(text.len(), |found| offset + found)
}

pub(super) fn next_line_start(text: &str, offset: usize) -> usize {
    let end = line_end(text, offset);
    let length = if text[end..].starts_with("\r\n") { 2 } else { 1 };
    text.len().min(end + length)
}

pub(super) fn column(text: &str, offset: usize) -> usize {
    offset - line_start(text, offset)
}

/// Where the spaces before the offset start.
pub(super) fn before_spaces(text: &str, offset: usize) -> usize {
    text[..offset].trim_end_matches(SPACES).len()
}

/// Where the spaces after the offset end.
pub(super) fn after_spaces(text: &str, offset: usize) -> usize {
    text.len() - text[offset..].trim_start_matches(SPACES).len()
}

/// Whether only indentation stands before the offset.
pub(super) fn starts_its_line(text: &str, offset: usize) -> bool {
    let before = &text[..before_spaces(text, offset)];
    before.is_empty() || before.ends_with(BREAKS)
}

/// Whether at most a comment stands after the offset, which is at the end of a token.
pub(super) fn ends_its_line(text: &str, offset: usize) -> bool {
    text[after_spaces(text, offset)..].starts_with(['#', '\n', '\r'])
}
