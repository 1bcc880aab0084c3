//! What YAML 1.2 forbids, and kubectl, Helm and PyYAML take. Above all, brackets and quoted text may go on in any
//! column, and people close a bracket under its key, as in JSON.

use std::borrow::Cow;

use saphyr_parser::{Parser, ScanError};

/// Spaces at the start of such a line mean nothing, and no key stands further in than this.
const PADDING: usize = 256;
/// Each repair parses the text again. Past this many bytes in all, the text stays refused.
const MAX_PARSED_BYTES: usize = 64 << 20;

/// Each document of a stream may start with a byte order mark, as files that were joined do.
const SEPARATORS: [(&str, &str); 2] = [("\n---\n\u{feff}", "\n---\n"), ("\n---\r\n\u{feff}", "\n---\r\n")];

/// Whether the text is one that kubectl may get, and so is read by its rules.
pub(super) fn may_be_manifest(text: &str) -> bool {
    text.contains("apiVersion") && text.contains("kind")
}

/// A stream with the separators that YAML 1.2 has. The lines keep their numbers.
pub(super) fn with_plain_separators(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    // kubectl cuts a stream before it parses the pieces, so a comment may follow `---` with no space. For other
    // readers, such a line can be a key.
    if memchr::memmem::find(text.as_bytes(), b"\n---#").is_some() && may_be_manifest(&text) {
        text = text.replace("\n---#", "\n--- #").into();
    }
    for (written, plain) in SEPARATORS {
        if memchr::memmem::find(text.as_bytes(), written.as_bytes()).is_some() {
            text = text.replace(written, plain).into();
        }
    }
    text
}

/// The text as YAML 1.2 would have it. `None` if it needs no repair, or has another fault too.
pub(super) fn repaired(text: &str) -> Option<String> {
    let mut lines: Vec<String> = text.split_inclusive('\n').map(str::to_owned).collect();
    // The parser counts a lone carriage return as a line, and so its numbers would be those of other lines.
    if lines.iter().any(|line| line.trim_end_matches(['\r', '\n']).contains('\r')) {
        return None;
    }
    let is_manifest = may_be_manifest(text);
    let is_separator = |line: &str| line.starts_with("---#") && (is_manifest || !line.contains(':'));
    for line in lines.iter_mut().filter(|line| is_separator(line)) {
        line.insert("---".len(), ' ');
    }
    let (mut parsed, mut done) = (0, 0);
    while parsed < MAX_PARSED_BYTES {
        let current = lines.concat();
        parsed += current.len();
        let Some(error) = Parser::new_from_str(&current).find_map(Result::err) else {
            return (current != text).then_some(current);
        };
        if respell(&error, &mut lines).is_some() {
            continue;
        }
        let shallow =
            shallow_lines(&error, &lines).filter(|shallow| shallow.start >= done && !shallow.is_empty())?;
        done = shallow.end;
        for line in lines.get_mut(shallow)? {
            line.insert_str(0, &" ".repeat(PADDING));
        }
    }
    None
}

/// Mends a fault that lies at one character. `None` if the error is about something else.
fn respell(error: &ScanError, lines: &mut [String]) -> Option<()> {
    let line = lines.get_mut(error.marker().line().checked_sub(1)?)?;
    let (offset, character) = line.char_indices().nth(error.marker().col())?;
    let follows_space = line[..offset].ends_with(' ');
    match (error.info(), character) {
        (cause, '#') if cause.starts_with("comments must be separated") && !follows_space => {
            line.insert(offset, ' ')
        }
        ("':' must be followed by a valid YAML whitespace", _) if !follows_space => line.insert(offset, ' '),
        (cause, '"') if cause.ends_with("unknown escape character") => {
            let mut escapes = line[offset..].match_indices("\\'").map(|(at, _)| offset + at);
            let is_escape =
                |at: &usize| line[..*at].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 0;
            line.remove(escapes.find(is_escape)?);
        }
        (cause, '-') if cause.starts_with("plain scalar cannot start with '-'") => {
            line.replace_range(offset..=offset, "'-'");
        }
        _ => return None,
    }
    Some(())
}

/// The indexes of the lines that the error is about.
fn shallow_lines(error: &ScanError, lines: &[String]) -> Option<std::ops::Range<usize>> {
    let line = error.marker().line().checked_sub(1)?;
    match error.info() {
        "invalid indentation" | "invalid indentation in flow construct" => Some(line..line + 1),
        // Only in brackets does the number of tabs mean nothing.
        "tabs disallowed within this context (block indentation)"
        | "while scanning a plain scalar, found a tab" => {
            let has_early_tab =
                |line: &str| line.bytes().take(PADDING).find(|&byte| byte != b' ') == Some(b'\t');
            let line = (line..lines.len()).find(|&line| has_early_tab(&lines[line]))?;
            let before = lines[..line].iter().map(|line| line.trim_end()).rfind(|line| !line.is_empty())?;
            (before.ends_with(['[', '{', ',']) || lines[line].trim_start().starts_with([']', '}']))
                .then_some(line..line + 1)
        }
        // The parser says this only inside a scalar, where the white space that starts a line is dropped.
        "tab cannot be used as indentation" => Some(line..line + 1),
        "invalid indentation in quoted scalar" => {
            let rest = lines.get(line..)?.iter().flat_map(|line| line.chars()).skip(error.marker().col());
            Some(line + 1..line + 1 + breaks_in_quotes(rest)?)
        }
        _ => None,
    }
}

/// How many line breaks a quoted text has, which starts at the first character.
fn breaks_in_quotes(characters: impl Iterator<Item = char>) -> Option<usize> {
    let mut characters = characters.peekable();
    let quote = characters.next()?;
    let mut breaks = 0;
    loop {
        match characters.next()? {
            '\n' => breaks += 1,
            '\\' if quote == '"' => breaks += usize::from(characters.next()? == '\n'),
            '\'' if quote == '\'' && characters.next_if_eq(&'\'').is_some() => {}
            closing if closing == quote => return Some(breaks),
            _ => {}
        }
    }
}
