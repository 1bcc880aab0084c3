//! Keeps users' text from being anything but text.

use std::borrow::Cow;
use std::fmt::Write;
use std::io;

/// Controls, and the invisible characters that reorder or hide what stands near them.
fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{ad}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
        || matches!(c, '\u{e0000}'..='\u{e007f}')
}

/// One line that is safe for a terminal and a CI log.
///
/// Control and bidirectional characters become escapes in JSON's notation, and so does the start of a
/// runner command such as `##vso[`. A caller must not let the result start a line, where `::` is one.
pub fn printable(text: &str) -> Cow<'_, str> {
    escape(text, false)
}

/// The same for a JSON text, in whose strings the escapes change nothing.
pub(crate) fn printable_json(json: String) -> String {
    match escape(&json, true) {
        Cow::Owned(escaped) => escaped,
        Cow::Borrowed(_) => json,
    }
}

/// Does what [`printable_json`] does to indented JSON on its way out, some lines at a time.
pub(crate) struct PrintableJson<W> {
    out: W,
    lines: Vec<u8>,
    /// The length of `lines` at which the next batch goes out.
    limit: usize,
}

impl<W> PrintableJson<W> {
    const BATCH_BYTES: usize = 64 << 10;

    pub(crate) fn new(out: W) -> Self {
        Self { out, lines: Vec::new(), limit: Self::BATCH_BYTES }
    }
}

impl<W: io::Write> io::Write for PrintableJson<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline(always)]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.lines.extend_from_slice(bytes);
        if self.lines.len() >= self.limit { self.pass_whole_lines() } else { Ok(()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.pass(self.lines.len())?;
        self.out.flush()
    }
}

impl<W: io::Write> PrintableJson<W> {
    /// Nothing that needs an escape spans a line break.
    #[cold]
    fn pass_whole_lines(&mut self) -> io::Result<()> {
        let last_break = self.lines.iter().rposition(|&byte| byte == b'\n');
        self.pass(last_break.map_or(0, |position| position + 1))
    }

    fn pass(&mut self, length: usize) -> io::Result<()> {
        let text = str::from_utf8(&self.lines[..length]).map_err(io::Error::other)?;
        self.out.write_all(escape(text, true).as_bytes())?;
        self.lines.drain(..length);
        self.limit = self.lines.len() + Self::BATCH_BYTES;
        Ok(())
    }
}

fn escape(text: &str, keeps_lines: bool) -> Cow<'_, str> {
    let is_plain = |byte: u8| (b' '..=b'~').contains(&byte) && byte != b'#' || keeps_lines && byte == b'\n';
    // Without an early exit, the compiler checks many bytes at once.
    if text.bytes().fold(true, |plain, byte| plain & is_plain(byte)) {
        return Cow::Borrowed(text);
    }
    let is_command = |rest: &str| {
        rest.strip_prefix("##")
            .is_some_and(|name| name.trim_start_matches(char::is_alphabetic).starts_with('['))
    };
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        if is_unsafe(c) && !(keeps_lines && c == '\n') || c == '#' && is_command(&text[at..]) {
            for unit in c.encode_utf16(&mut [0; 2]) {
                _ = write!(escaped, "\\u{unit:04x}");
            }
        } else {
            escaped.push(c);
        }
    }
    Cow::Owned(escaped)
}

pub(crate) fn html(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// A run of backticks longer than any in the text, and at least `least`.
pub(crate) fn fence(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).fold(least, usize::max))
}

/// A Markdown code span, in which nothing is markup or a mention.
pub(crate) fn code(text: &str) -> String {
    let fence = fence(text, 1);
    let pad = if fence.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn json_is_escaped_alike_wherever_its_writes_end() {
        let json = "  \"##vso[task] \u{202e}\",\n".repeat(10_000);
        let mut written = Vec::new();
        let mut out = PrintableJson::new(&mut written);
        for piece in json.as_bytes().chunks(7) {
            out.write_all(piece).unwrap();
        }
        out.flush().unwrap();
        assert_eq!(String::from_utf8(written).unwrap(), printable_json(json));
    }
}
