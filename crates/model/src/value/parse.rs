//! JSON text into values.
//!
//! `serde_json` would round numbers and let the last of two equal keys win, so it only unescapes strings
//! here. Reading the structure in place lets a key that the builder expects be matched without a scan,
//! and most of a resource's text is keys.

use std::borrow::Cow;
use std::str::FromStr;

use super::builder::KeyPlace;
use super::{Builder, NO_KEY, Number, Value, ValueError, ValueErrorKind};

impl FromStr for Value {
    type Err = ValueError;

    /// Reads one JSON value. A duplicate key is an error.
    fn from_str(text: &str) -> Result<Self, ValueError> {
        Parser::new(text, &mut std::iter::empty(), text.len()).document()
    }
}

impl Value {
    /// Like `str::parse`, for a text that comes in pieces, which may be cut anywhere. Only the piece at hand is
    /// kept. `expected_bytes` is the size of the whole text, or 0 if that is not known; it only saves copying.
    pub fn from_json_pieces(
        pieces: impl IntoIterator<Item = String>,
        expected_bytes: usize,
    ) -> Result<Self, ValueError> {
        Parser::new("", &mut pieces.into_iter().fuse(), expected_bytes).document()
    }
}

/// An error says what was expected. A fault of the builder stops the parser too, which bounds its recursion.
type Parsed<T = ()> = Result<T, &'static str>;

struct Parser<'t> {
    /// The whole text, or the part of it that is at hand.
    text: Cow<'t, str>,
    at: usize,
    /// How many bytes came before `text`.
    dropped: usize,
    /// What comes after `text`.
    pieces: &'t mut dyn Iterator<Item = String>,
    builder: Builder,
}

impl<'t> Parser<'t> {
    fn new(text: &'t str, pieces: &'t mut dyn Iterator<Item = String>, expected_bytes: usize) -> Self {
        let mut builder = Builder::new();
        builder.reserve_for(expected_bytes);
        Self { text: Cow::Borrowed(text), at: 0, dropped: 0, pieces, builder }
    }

    fn document(mut self) -> Result<Value, ValueError> {
        let read =
            self.value(NO_KEY).and_then(|()| self.peek().map_or(Ok(()), |_| Err("the end of the text")));
        let error = match (self.builder.error(), read) {
            (Some(error), _) => error.clone(),
            (None, Ok(())) => return self.builder.finish(),
            (None, Err(_)) if self.at >= self.text.len() => {
                ValueError::new(ValueErrorKind::Truncated, "the JSON is truncated: it ends inside a value")
            }
            (None, Err(expected)) => {
                ValueError::new(ValueErrorKind::Syntax, format!("invalid JSON: expected {expected}"))
            }
        };
        Err(error.at(self.dropped + self.at.min(self.text.len())))
    }

    /// Drops the text before the parser's place, and adds more at the end. Returns false if there is no more.
    #[cold]
    fn read_on(&mut self) -> bool {
        let Some(piece) = self.pieces.next() else { return false };
        let text = self.text.to_mut();
        text.drain(..self.at);
        self.dropped += std::mem::take(&mut self.at);
        // A string that was cut is read again from its start. Doubling keeps that linear.
        let kept = text.len();
        text.push_str(&piece);
        while text.len() <= 2 * kept
            && let Some(piece) = self.pieces.next()
        {
            text.push_str(&piece);
        }
        true
    }

    #[inline]
    fn rest(&self) -> &[u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    /// The next byte that is no white space.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        loop {
            let Some(&byte) = self.text.as_bytes().get(self.at) else {
                if self.read_on() {
                    continue;
                }
                return None;
            };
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

    /// `under` is the number of the nearest key that the value stands under.
    #[inline(always)]
    fn value(&mut self, under: u32) -> Parsed {
        match self.peek() {
            Some(b'[') => {
                self.at += 1;
                if self.eat(b']') { self.builder.empty_array() } else { self.array(under)? }
            }
            Some(b'{') => self.object(under)?,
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
    fn array(&mut self, under: u32) -> Parsed {
        self.builder.begin_array();
        self.check()?;
        loop {
            self.value(under)?;
            if !self.eat(b',') {
                self.expect(b']', "`,` or `]`")?;
                self.builder.close();
                return Ok(());
            }
        }
    }

    #[inline(never)]
    fn object(&mut self, under: u32) -> Parsed {
        self.at += 1;
        self.builder.begin_object();
        self.check()?;
        let mut place = KeyPlace::FirstUnder(under);
        // A bit for each key, by its number. With as many bits as members, no key was repeated.
        let (mut key_bits, mut members) = (0_u64, 0);
        let mut has_more = self.peek() != Some(b'}');
        while has_more {
            if self.peek() != Some(b'"') {
                return Err("a key in quotes");
            }
            match self.builder.take_expected_key(&self.text.as_bytes()[self.at..], place) {
                Some(length) => self.at += length,
                None => self.string(|builder, key| builder.key_at(key, place))?,
            }
            let key = self.builder.key_id();
            self.colon_and_value(key)?;
            key_bits |= 1 << (key % u64::BITS);
            members += 1;
            place = KeyPlace::After(key);
            has_more = self.eat(b',');
        }
        self.expect(b'}', "`,` or `}`")?;
        if key_bits.count_ones() == members {
            self.builder.close();
        } else {
            self.builder.end();
        }
        Ok(())
    }

    #[inline(always)]
    fn colon_and_value(&mut self, key: u32) -> Parsed {
        // Most members of a provider's block end in just this way.
        const NO_BLOCKS: &[u8] = b":[]";
        if self.rest().starts_with(NO_BLOCKS) {
            self.at += NO_BLOCKS.len();
            self.builder.empty_array();
            return self.check();
        }
        self.expect(b':', "`:`")?;
        self.value(key)
    }

    #[inline(always)]
    fn expect(&mut self, byte: u8, expected: &'static str) -> Parsed {
        if self.eat(byte) { Ok(()) } else { Err(expected) }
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
                Some(_) => return Err("a closing quote before the control character"),
                None => {
                    self.at = start;
                    if self.read_on() {
                        return self.string(write);
                    }
                    self.at = self.text.len();
                    return Err("a closing quote");
                }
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
        if length == self.rest().len() && self.read_on() {
            return self.word();
        }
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
