use std::fmt::{self, Write};

use super::parse::plain_length;
use super::{Children, Kind, Value, ValueRef};

const SENSITIVE: &str = "(sensitive)";
const UNKNOWN: &str = "(known after apply)";

impl ValueRef<'_> {
    /// The value as compact JSON, **with its secrets in clear**. `Display` hides them.
    ///
    /// JSON has no form for unknown and sealed values, so both become a string that says so.
    pub fn reveal(self) -> String {
        Printer { reveal: true, pretty: false }.to_string(self)
    }

    /// Like [`ValueRef::reveal`], on indented lines.
    pub fn reveal_pretty(self) -> String {
        Printer { reveal: true, pretty: true }.to_string(self)
    }

    pub(super) fn placeholder(self) -> &'static str {
        if self.kind() == Kind::Unknown { UNKNOWN } else { SENSITIVE }
    }
}

#[derive(Clone, Copy)]
struct Printer {
    reveal: bool,
    pretty: bool,
}

impl Printer {
    fn to_string(self, value: ValueRef<'_>) -> String {
        let mut text = String::with_capacity(24 * value.descendants().len());
        self.write(&mut text, value, 0).expect("a String takes any text");
        text
    }

    fn write(self, out: &mut impl Write, value: ValueRef<'_>, depth: usize) -> fmt::Result {
        if value.is_secret() && !self.reveal {
            return quote(out, value.placeholder());
        }
        let (open, close) = match value.kind() {
            Kind::Null => return out.write_str("null"),
            Kind::Bool => return out.write_str(if value.as_bool() == Some(true) { "true" } else { "false" }),
            Kind::Number => return out.write_str(value.arena.text(value.node())),
            Kind::String => return quote(out, value.arena.text(value.node())),
            Kind::Unknown | Kind::Sealed => return quote(out, value.placeholder()),
            Kind::Array => ('[', ']'),
            Kind::Object => ('{', '}'),
        };
        out.write_char(open)?;
        for (index, child) in value.children().enumerate() {
            if index > 0 {
                out.write_char(',')?;
            }
            self.break_line(out, depth + 1)?;
            if value.kind() == Kind::Object {
                quote(out, child.key())?;
                out.write_str(if self.pretty { ": " } else { ":" })?;
            }
            self.write(out, child, depth + 1)?;
        }
        if value.children().len() > 0 {
            self.break_line(out, depth)?;
        }
        out.write_char(close)
    }

    fn break_line(self, out: &mut impl Write, depth: usize) -> fmt::Result {
        if self.pretty { write!(out, "\n{:1$}", "", 2 * depth) } else { Ok(()) }
    }
}

fn quote(out: &mut impl Write, text: &str) -> fmt::Result {
    if plain_length(text.as_bytes()) < text.len() {
        return out.write_str(&serde_json::to_string(text).map_err(|_| fmt::Error)?);
    }
    out.write_char('"')?;
    out.write_str(text)?;
    out.write_char('"')
}

/// JSON with secrets hidden; `{:#}` indents it.
impl fmt::Display for ValueRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let printer = Printer { reveal: false, pretty: f.alternate() };
        // Each call of a formatter is slow, and an array or object takes many.
        if self.children().len() > 0 {
            f.write_str(&printer.to_string(*self))
        } else {
            printer.write(f, *self, 0)
        }
    }
}

/// JSON with secrets hidden; `{:#}` indents it.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.view(), f)
    }
}

impl fmt::Debug for ValueRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Debug for Children<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Children").field("left", &self.left).finish_non_exhaustive()
    }
}
