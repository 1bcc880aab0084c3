//! A quick reader for the documents that most manifests are: maps and lists by indentation, with one scalar a line.
//!
//! It takes a fifth of the parser's time. It declines a document with anything else in it, such as a block scalar, an
//! escape or an anchor, and never reports an error. A seeded test holds it against the parser.

use std::iter::Peekable;
use std::slice::Iter;

use setwise_model::{Builder, Mark, Value};

use super::scalar;

/// YAML limits the length of a key that has no `?` before it.
const MAX_KEY: usize = 120;
/// A plain scalar that starts with one of these is none, or needs a closer look.
const INDICATORS: &[u8] = b"?:,[]{}#&*!|>'\"%@`";

/// One thing in a line.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Token<'t> {
    Dash,
    Key(&'t str),
    Leaf(Leaf<'t>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Leaf<'t> {
    Plain(&'t str),
    Quoted(&'t str),
    EmptyList,
    EmptyMap,
}

/// One call of a [`Builder`].
#[derive(Clone, Copy)]
enum Step<'t> {
    List,
    Map,
    End,
    Key(&'t str),
    Leaf(Leaf<'t>),
}

/// Its buffers serve one document after the other.
#[derive(Default)]
pub(super) struct LineReader<'t> {
    /// Each with its column.
    tokens: Vec<(usize, Token<'t>)>,
    steps: Vec<Step<'t>>,
}

type Tokens<'r, 't> = Peekable<Iter<'r, (usize, Token<'t>)>>;

impl<'t> LineReader<'t> {
    /// Adds the map or the list that a document is, unless it is empty. `None`, having added nothing, if it declines.
    pub(super) fn read(&mut self, document: &'t str, builder: &mut Builder) -> Option<()> {
        self.tokens.clear();
        self.steps.clear();
        if document
            .bytes()
            .fold(false, |is_odd, byte| is_odd | (byte != b'\n' && !matches!(byte, b' '..=b'~')))
        {
            return None;
        }
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', document.as_bytes()).chain([document.len()]) {
            add_tokens(&document[start..end], &mut self.tokens)?;
            start = end + 1;
        }
        let mut tokens = self.tokens.iter().peekable();
        match tokens.peek() {
            Some((_, Token::Leaf(_))) => return None,
            Some(_) => add_node(&mut tokens, &mut self.steps, 1)?,
            None => {}
        }
        if tokens.next().is_some() {
            return None;
        }
        for &step in &self.steps {
            build(step, builder);
        }
        Some(())
    }
}

fn add_tokens<'t>(line: &'t str, tokens: &mut Vec<(usize, Token<'t>)>) -> Option<()> {
    let line = line.trim_ascii_end();
    let column = |rest: &str| line.len() - rest.len();
    let mut rest = line.trim_ascii_start();
    if rest.starts_with("---") || rest.starts_with("...") {
        return None;
    }
    while is_dash(rest) {
        tokens.push((column(rest), Token::Dash));
        rest = rest[1..].trim_ascii_start();
    }
    if let (key, Some(value)) = plain_part(rest) {
        if key.len() > MAX_KEY || key == "<<" || key.ends_with(' ') {
            return None;
        }
        tokens.push((column(rest), Token::Key(key)));
        rest = value.trim_ascii_start();
    }
    if !rest.is_empty() && !rest.starts_with('#') {
        tokens.push((column(rest), Token::Leaf(leaf(rest)?)));
    }
    Some(())
}

fn is_dash(text: &str) -> bool {
    matches!(text.as_bytes(), [b'-'] | [b'-', b' ', ..])
}

/// The plain scalar at the start of a text, which is empty if there is none. If it is a key, also what follows its colon.
fn plain_part(text: &str) -> (&str, Option<&str>) {
    let bytes = text.as_bytes();
    if bytes.first().is_none_or(|first| INDICATORS.contains(first)) || is_dash(text) {
        return ("", None);
    }
    for (at, &byte) in bytes.iter().enumerate() {
        if byte == b':' && bytes.get(at + 1).is_none_or(|&next| next == b' ') {
            return (&text[..at], Some(&text[at + 1..]));
        }
        if byte == b'#' && bytes[at - 1] == b' ' {
            return (text[..at].trim_ascii_end(), None);
        }
    }
    (text, None)
}

fn leaf(text: &str) -> Option<Leaf<'_>> {
    match (text, text.as_bytes()) {
        ("[]", _) => Some(Leaf::EmptyList),
        ("{}", _) => Some(Leaf::EmptyMap),
        (_, [quote @ (b'"' | b'\''), inside @ .., last]) if last == quote => (!inside.contains(quote)
            && !inside.contains(&b'\\'))
        .then(|| Leaf::Quoted(&text[1..text.len() - 1])),
        _ => match plain_part(text) {
            (plain, None) if !plain.is_empty() => Some(Leaf::Plain(plain)),
            _ => None,
        },
    }
}

/// A token that fits nowhere is left over, and so declines the document.
fn add_node<'t>(tokens: &mut Tokens<'_, 't>, steps: &mut Vec<Step<'t>>, depth: usize) -> Option<()> {
    let &&(column, first) = tokens.peek().filter(|_| depth < Value::MAX_DEPTH)?;
    if let Token::Leaf(leaf) = first {
        tokens.next();
        steps.push(Step::Leaf(leaf));
        return Some(());
    }
    let is_list = first == Token::Dash;
    let starts_entry = |&&(at, token): &&(usize, Token<'_>)| {
        at == column && if is_list { token == Token::Dash } else { matches!(token, Token::Key(_)) }
    };
    steps.push(if is_list { Step::List } else { Step::Map });
    while let Some(&(_, entry)) = tokens.next_if(starts_entry) {
        if let Token::Key(key) = entry {
            steps.push(Step::Key(key));
        }
        // A list may stand in the column of its key.
        let is_value = |&&(at, token): &&(usize, Token<'_>)| {
            at > column || !is_list && at == column && token == Token::Dash
        };
        if tokens.peek().is_some_and(is_value) {
            add_node(tokens, steps, depth + 1)?;
        } else {
            steps.push(Step::Leaf(Leaf::Plain("")));
        }
    }
    steps.push(Step::End);
    Some(())
}

fn build(step: Step<'_>, builder: &mut Builder) {
    match step {
        Step::List => builder.begin_array(),
        Step::Map => builder.begin_object(),
        Step::End => builder.end(),
        Step::Key(key) if scalar::needs_quotes(key) => _ = builder.mark(Mark::UnquotedKey).key(key),
        Step::Key(key) => _ = builder.key(key),
        Step::Leaf(Leaf::Plain(text)) => scalar::add_plain(builder, text),
        Step::Leaf(Leaf::Quoted(text)) => builder.string(text),
        Step::Leaf(Leaf::EmptyList) => {
            [Step::List, Step::End].into_iter().for_each(|step| build(step, builder))
        }
        Step::Leaf(Leaf::EmptyMap) => {
            [Step::Map, Step::End].into_iter().for_each(|step| build(step, builder))
        }
    }
}
