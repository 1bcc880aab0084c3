//! A text of any number of documents. Those of a stream are read one by one, each by the quickest reader that can.

use setwise_model::{Builder, Kind, Value, ValueRef};

use super::lines::BLANKS;
use super::lines_only::LineReader;
use super::read::{Content, check_size, parse_any};
use super::repairs;
use crate::error::ReadError;

/// A document whose aliases make it this many times larger is read with the others, so that they share one budget.
const MAX_GROWTH: usize = 8;

/// Reads any number of documents, each as [`decode`](super::decode) does. Those that are empty or null are left out.
///
/// ```
/// let documents = setwise_formats::codec::yaml::decode_stream("a: 1\n---\n# nothing\n---\nb: 2\n")?;
/// assert_eq!(documents.len(), 2);
/// # Ok::<(), setwise_formats::ReadError>(())
/// ```
pub fn decode_stream(text: &str) -> Result<Vec<Value>, ReadError> {
    Ok(match decode_any(text)? {
        Content::One(document) if document.view().kind() == Kind::Null => Vec::new(),
        Content::One(document) => vec![document],
        Content::Stream(documents) => documents.view().children().map(ValueRef::to_value).collect(),
    })
}

/// The parser reads the whole text if it is no stream, and if it has a fault, whose line it then tells.
pub(crate) fn decode_any(text: &str) -> Result<Content, ReadError> {
    let text = &*repairs::with_plain_separators(text);
    match one_by_one(text) {
        Some(documents) => Ok(Content::Stream(documents)),
        None => parse_any(text),
    }
}

fn one_by_one(text: &str) -> Option<Value> {
    let pieces = pieces(text);
    if pieces.iter().filter(|piece| !piece.trim_matches(BLANKS).is_empty()).count() < 2 {
        return None;
    }
    check_size(text).ok()?;
    let (mut stream, mut quick) = (Builder::new(), LineReader::default());
    stream.begin_array();
    for piece in pieces {
        if quick.read(piece.strip_prefix("---\n").unwrap_or(piece), &mut stream).is_some() {
            continue;
        }
        let (Content::One(read) | Content::Stream(read)) = &parse_any(piece).ok().filter(is_one_or_none)?;
        let read = read.view();
        if read.descendants().map(|part| 1 + part.as_str().map_or(0, str::len)).sum::<usize>()
            > MAX_GROWTH * piece.len()
        {
            return None;
        }
        if read.children().len() > 0 || read.kind() == Kind::Object {
            stream.value(read);
        }
    }
    stream.end();
    stream.finish().ok().filter(|documents| documents.view().children().len() > 1)
}

/// Whether a piece has held one map, one list with something in it, or nothing.
fn is_one_or_none(content: &Content) -> bool {
    match content {
        Content::One(document) => {
            document.view().kind() == Kind::Object || document.view().children().len() > 0
        }
        Content::Stream(documents) => documents.view().children().len() == 0,
    }
}

/// The text cut before each `---` that starts a document. No scalar can go on past one.
fn pieces(text: &str) -> Vec<&str> {
    let starts = memchr::memmem::find_iter(text.as_bytes(), "\n---").map(|at| at + 1);
    let starts = starts.filter(|&start| text[start + "---".len()..].starts_with(BLANKS));
    let mut pieces = Vec::new();
    let mut start = 0;
    for end in starts.chain([text.len()]) {
        pieces.push(&text[start..end]);
        start = end;
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[rustfmt::skip]
    const PARTS: [&str; 44] = [
        "a:", "b: ", "c: ", "on: ", "d e: ", "- ", "- ", "-", "1", "x", "x y", "no", "012", "~", "'q'", "\"q\"", "'it''s'",
        "\"a\\n\"", "[]", "{}", "[1]", " # c", "#", "a#b", ":", "a:b", "? ", "&a ", "*a", "|", "<<: ", "-1", " ", "...",
        "---", "%", "!t ", "é", "\t", "\r", "''", "a : ", ",", "--",
    ];

    #[test]
    fn reading_one_by_one_gives_what_the_parser_gives() {
        let mut chance = fastrand::Rng::with_seed(30);
        let mut read = 0;
        for _ in 0..40_000 {
            let mut text = String::from("first: 1\n---\n");
            let known = if chance.bool() { 16 } else { PARTS.len() };
            for _ in 0..chance.usize(1..5) {
                text += &" ".repeat(chance.usize(..2) * chance.usize(..4));
                text.extend((0..chance.usize(1..3)).map(|_| PARTS[chance.usize(..known)]));
                text += if chance.usize(..20) == 0 { "" } else { "\n" };
            }
            let Some(quick) = one_by_one(&text) else { continue };
            let Ok(Content::Stream(parsed)) = parse_any(&text) else {
                panic!("the parser reads no stream in {text:?}")
            };
            assert!(quick.view().is_identical(parsed.view()), "{text:?}");
            read += 1;
        }
        assert!(read > 3000, "{read}");
    }
}
