//! JSON text into values.
//!
//! `serde_json` would round numbers and let the last of two equal keys win, so it only unescapes strings
//! here. Reading the structure in place lets a key that the builder expects be matched without a scan,
//! and most of a resource's text is keys.

use std::str::FromStr;

use super::{Builder, Number, Value, ValueError, ValueErrorKind};

impl FromStr for Value {
    type Err = ValueError;

    /// Reads one JSON value. A duplicate key is an error.
    fn from_str(text: &str) -> Result<Self, ValueError> {
        let mut parser = Parser { text, at: 0, builder: Builder::new() };
        parser.builder.reserve_for(text.len());
        let read = parser.value().and_then(|()| parser.peek().map_or(Ok(()), |_| Err("the end of the text")));
        match (parser.builder.error(), read) {
            (Some(error), _) => Err(error.clone()),
            (None, Ok(())) => return parser.builder.finish(),
            (None, Err(_)) if parser.at >= text.len() => Err(ValueError::new(
                ValueErrorKind::Truncated,
                "the JSON is truncated: it ends inside a value",
            )),
            (None, Err(expected)) => {
                Err(ValueError::new(ValueErrorKind::Syntax, format!("invalid JSON: expected {expected}")))
            }
        }
        .map_err(|error| error.at(parser.at.min(text.len())))
    }
}

/// An error says what was expected. A fault of the builder stops the parser too, which bounds its recursion.
type Parsed<T = ()> = Result<T, &'static str>;

struct Parser<'t> {
    text: &'t str,
    at: usize,
    builder: Builder,
}

impl<'t> Parser<'t> {
    #[inline]
    fn rest(&self) -> &'t [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    /// The next byte that is no white space.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        loop {
            let byte = *self.text.as_bytes().get(self.at)?;
            if byte > b' ' || !matches!(byte, b' ' | b'\n' | b'\r' | b'\t') {
                return Some(byte);
            }
            self.at += 1;
        }
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.at += usize::from(is_next);
        is_next
    }

    #[inline(always)]
    fn value(&mut self) -> Parsed {
        match self.peek() {
            Some(b'[') => {
                self.at += 1;
                if self.eat(b']') { self.builder.empty_array() } else { self.array()? }
            }
            Some(b'{') => self.object()?,
            Some(b'"') => self.string(Builder::string)?,
            _ => self.word()?,
        }
        self.check()
    }

    #[inline]
    fn check(&self) -> Parsed {
        self.builder.error().map_or(Ok(()), |_| Err(""))
    }

    #[inline(never)]
    fn array(&mut self) -> Parsed {
        self.builder.begin_array();
        self.check()?;
        loop {
            self.value()?;
            if !self.eat(b',') {
                return self.close(b']', "`,` or `]`");
            }
        }
    }

    #[inline(never)]
    fn object(&mut self) -> Parsed {
        self.at += 1;
        self.builder.begin_object();
        self.check()?;
        let mut has_more = self.peek() != Some(b'}');
        while has_more {
            if self.peek() != Some(b'"') {
                return Err("a key in quotes");
            }
            match self.builder.take_expected_key(self.rest()) {
                Some(length) => self.at += length,
                None => self.string(|builder, key| _ = builder.key(key))?,
            }
            if !self.eat(b':') {
                return Err("`:`");
            }
            self.value()?;
            has_more = self.eat(b',');
        }
        self.close(b'}', "`,` or `}`")
    }

    #[inline]
    fn close(&mut self, bracket: u8, expected: &'static str) -> Parsed {
        self.eat(bracket).then(|| self.builder.end()).ok_or(expected)
    }

    /// The parser stands at the opening quote.
    fn string(&mut self, write: impl FnOnce(&mut Builder, &str)) -> Parsed {
        let (start, mut is_escaped) = (self.at, false);
        self.at += 1;
        loop {
            self.at += plain_length(self.rest());
            match self.rest().first() {
                Some(b'"') => break,
                Some(b'\\') => (self.at, is_escaped) = (self.at + 2, true),
                _ => return Err("a closing quote before the control character"),
            }
        }
        let (quoted, end) = (&self.text[start..=self.at], self.at + 1);
        self.at = start;
        match is_escaped {
            true => write(
                &mut self.builder,
                &serde_json::from_str::<String>(quoted).map_err(|_| "valid escapes in this string")?,
            ),
            false => write(&mut self.builder, &quoted[1..quoted.len() - 1]),
        }
        self.at = end;
        Ok(())
    }

    /// A number, `true`, `false` or `null`.
    fn word(&mut self) -> Parsed {
        let length = self
            .rest()
            .iter()
            .take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
            .count();
        match &self.text[self.at..self.at + length] {
            "null" => self.builder.null(),
            word @ ("true" | "false") => self.builder.bool(word == "true"),
            word if Number::is_well_formed(word) => self.builder.number(word),
            _ => {
                // A word that the text ends in may have been cut.
                self.at += if length == self.rest().len() { length } else { 0 };
                return Err("a value");
            }
        }
        self.at += length;
        Ok(())
    }
}

/// How many bytes come before the first quote, backslash or control character.
#[inline]
pub(super) fn plain_length(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    let (words, tail) = bytes.as_chunks::<8>();
    for (number, word) in words.iter().enumerate() {
        // The lowest byte that is below a bound borrows, and so gains the top bit that it lacked.
        let below = |word: u64, bound: u8| word.wrapping_sub(ONES * u64::from(bound)) & !word & (ONES << 7);
        let word = u64::from_le_bytes(*word);
        let found = below(word, b' ')
            | below(word ^ (ONES * u64::from(b'"')), 1)
            | below(word ^ (ONES * u64::from(b'\\')), 1);
        if found != 0 {
            return 8 * number + found.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len() + tail.iter().take_while(|&&byte| byte >= b' ' && byte != b'"' && byte != b'\\').count()
}
