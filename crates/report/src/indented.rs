//! Indented JSON, as `serde_json`'s pretty printer writes it.
//!
//! That printer writes each level of a line's indentation by itself, and checks a value that is JSON already by
//! parsing it. In a report of thousands of changes, both take much of the time.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;

/// Writes the value, and a line break after it.
pub(crate) fn write(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    let formatter = Indented { separator: b",\n".to_vec(), is_empty: true };
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, formatter))?;
    out.write_all(b"\n")
}

/// A JSON text that [`write`] copies as it is. No other serializer may be given one.
pub(crate) struct Verbatim(pub(crate) String);

impl Serialize for Verbatim {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // A report has no other bytes, so the formatter knows the text by that.
        serializer.serialize_bytes(self.0.as_bytes())
    }
}

const ONE_LEVEL: &[u8] = b"  ";

struct Indented {
    /// What stands between two entries of the innermost container: a comma, a line break and the indentation.
    separator: Vec<u8>,
    /// Whether that container has no entry so far.
    is_empty: bool,
}

impl Indented {
    fn line_break(&self) -> &[u8] {
        &self.separator[1..]
    }

    fn open<W: Write + ?Sized>(&mut self, out: &mut W, bracket: &[u8]) -> io::Result<()> {
        self.separator.extend_from_slice(ONE_LEVEL);
        self.is_empty = true;
        out.write_all(bracket)
    }

    fn close<W: Write + ?Sized>(&mut self, out: &mut W, bracket: &[u8]) -> io::Result<()> {
        self.separator.truncate(self.separator.len() - ONE_LEVEL.len());
        if !self.is_empty {
            out.write_all(self.line_break())?;
        }
        // The container that ends here is an entry of the one around it.
        self.is_empty = false;
        out.write_all(bracket)
    }

    #[inline]
    fn begin_entry<W: Write + ?Sized>(&mut self, out: &mut W, is_first: bool) -> io::Result<()> {
        self.is_empty = false;
        out.write_all(if is_first { self.line_break() } else { &self.separator })
    }
}

impl Formatter for Indented {
    fn begin_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"[")
    }

    fn begin_array_value<W: Write + ?Sized>(&mut self, out: &mut W, is_first: bool) -> io::Result<()> {
        self.begin_entry(out, is_first)
    }

    fn end_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"]")
    }

    fn begin_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"{")
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, is_first: bool) -> io::Result<()> {
        self.begin_entry(out, is_first)
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }

    fn end_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"}")
    }

    fn write_byte_array<W: Write + ?Sized>(&mut self, out: &mut W, verbatim: &[u8]) -> io::Result<()> {
        out.write_all(verbatim)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn text_of(value: &impl Serialize) -> String {
        let mut out = Vec::new();
        write(&mut out, value).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn the_layout_is_that_of_the_pretty_printer() {
        let value = json!({"a": [], "b": [[], {}, [[1, "\n"]], {"c": {}}], "d": {"e": null, "f": [{}]}});
        assert_eq!(text_of(&value), format!("{value:#}\n"));
    }

    #[test]
    fn a_verbatim_text_keeps_its_digits_and_its_one_line() {
        assert_eq!(text_of(&[Verbatim("[1.50,2]".to_owned())]), "[\n  [1.50,2]\n]\n");
    }
}
