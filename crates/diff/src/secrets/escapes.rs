//! Finds a secret behind escapes, and says where it stands in the escaped text.
//!
//! A script may hold a secret as JSON, in a shell's quotes or in a URL, and need not be valid in any of them.
//! So escapes are undone wherever they stand, and what is no escape is left alone.

use super::search::{Occurrence, Search};

/// How many times backslashes are undone. Each string of JSON inside another adds one level.
const MAX_LEVELS: usize = 4;

pub(super) fn find_however_escaped<'s>(search: &'s Search, text: &str) -> Vec<Occurrence<'s>> {
    if search.is_empty() {
        return Vec::new();
    }
    let mut found = search.find(text.as_bytes());
    if !text.contains(['\\', '%']) {
        return found;
    }
    let mut level = Unescaped { bytes: text.as_bytes().to_vec(), origins: (0..=text.len() as u32).collect() };
    for _ in 0..MAX_LEVELS {
        if let Some(decoded) = level.undo(percent_escape) {
            found.extend(decoded.find(search));
        }
        let Some(next) = level.undo(backslash_escape) else { break };
        found.extend(next.find(search));
        level = next;
    }
    found
}

/// A text with some escapes undone.
struct Unescaped {
    bytes: Vec<u8>,
    /// For each byte and for the end, its offset in the original text.
    origins: Vec<u32>,
}

/// One escape at the start of some bytes.
struct Escape {
    length: usize,
    meaning: Meaning,
}

enum Meaning {
    Byte(u8),
    Character(char),
}

impl Unescaped {
    /// `None` if the text has no escape of this kind.
    fn undo(&self, read_escape: fn(&[u8]) -> Option<Escape>) -> Option<Self> {
        let mut undone = Self { bytes: Vec::new(), origins: Vec::new() };
        let mut at = 0;
        while let Some(&byte) = self.bytes.get(at) {
            let escape =
                read_escape(&self.bytes[at..]).unwrap_or(Escape { length: 1, meaning: Meaning::Byte(byte) });
            match escape.meaning {
                Meaning::Byte(byte) => undone.bytes.push(byte),
                Meaning::Character(character) => {
                    undone.bytes.extend(character.encode_utf8(&mut [0; 4]).bytes())
                }
            }
            undone.origins.resize(undone.bytes.len(), self.origins[at]);
            at += escape.length;
        }
        undone.origins.push(self.origins[at]);
        (undone.bytes.len() < self.bytes.len()).then_some(undone)
    }

    fn find<'s>(&self, search: &'s Search) -> impl Iterator<Item = Occurrence<'s>> {
        search.find(&self.bytes).into_iter().map(|Occurrence { range, secret }| Occurrence {
            range: self.origins[range.start] as usize..self.origins[range.end] as usize,
            secret,
        })
    }
}

fn percent_escape(bytes: &[u8]) -> Option<Escape> {
    let byte = hexadecimal(bytes.strip_prefix(b"%")?, 2)?;
    Some(Escape { length: 3, meaning: Meaning::Byte(byte as u8) })
}

/// The escapes of JSON, YAML, HCL and the shell. Before any other punctuation, a backslash stands for nothing.
fn backslash_escape(bytes: &[u8]) -> Option<Escape> {
    let (&letter, rest) = bytes.strip_prefix(b"\\")?.split_first()?;
    let (length, code) = match letter {
        b'x' => (4, hexadecimal(rest, 2)?),
        b'U' => (10, hexadecimal(rest, 8)?),
        b'u' => match surrogate_pair(rest) {
            Some(character) => (12, character.into()),
            None => (6, hexadecimal(rest, 4)?),
        },
        b'n' => (2, '\n'.into()),
        b'r' => (2, '\r'.into()),
        b't' => (2, '\t'.into()),
        b'b' => (2, 0x08),
        b'f' => (2, 0x0c),
        _ if letter.is_ascii_punctuation() || letter == b' ' => (2, letter.into()),
        _ => return None,
    };
    Some(Escape { length, meaning: Meaning::Character(char::from_u32(code)?) })
}

/// The character of `d83d\ude00`, which follows a first `\u`.
fn surrogate_pair(bytes: &[u8]) -> Option<char> {
    let high = hexadecimal(bytes, 4).filter(|unit| (0xd800..0xdc00).contains(unit))?;
    let low = hexadecimal(bytes[4..].strip_prefix(b"\\u")?, 4)?;
    char::decode_utf16([high as u16, low as u16]).next()?.ok()
}

fn hexadecimal(bytes: &[u8], digits: usize) -> Option<u32> {
    bytes.get(..digits)?.iter().try_fold(0, |sum, &digit| Some(sum << 4 | char::from(digit).to_digit(16)?))
}
