//! Secrets that a text shows by its form: a password in a URL, a private key, an HTTP credential, and a value
//! behind a secret's [name](super::assignments).

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::assignments::{assigned_value, quoted};
use super::names::{NAMES, STEMS, has_stem, is_in_words, is_secret_text, looks_random};

/// Looking further for the ends of a name or for a URL's `@` would make a long line quadratic.
pub(super) const MAX_LOOK: usize = 512;
/// What stands before a credential in an `Authorization` header. A shorter word behind one is prose.
const SCHEMES: [&str; 2] = ["Bearer ", "Basic "];
const MIN_CREDENTIAL: usize = 8;
/// Fewer letters than this may be the name of a product.
const MAX_WORD: usize = 12;
/// No server takes a longer header.
const MAX_TOKEN: usize = 16 << 10;
const KEY_LABEL: &str = "PRIVATE KEY";
/// What stands before a user and a password with a colon between them, in a command such as curl.
const USER_OPTIONS: [&str; 2] = [" -u ", " --user "];
/// What stands before a quoted password in SQL.
const SQL_CLAUSES: [&str; 2] = ["IDENTIFIED BY ", "identified by "];
/// The parameters in which a URL has its signature.
const SIGNATURES: [&str; 5] = ["?sig=", "&sig=", "&Signature=", "X-Goog-Signature=", "X-Amz-Signature="];
/// Connection strings that are no URLs have a password before one of these, or behind the other.
const GO_NETWORKS: [&str; 2] = ["@tcp(", "@unix("];
const ORACLE_DRIVER: &str = "jdbc:oracle:thin:";

/// Most texts have none of these, and one search tells that.
static SIGNS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let phrases = SCHEMES.into_iter().chain(USER_OPTIONS).chain(SQL_CLAUSES).chain(SIGNATURES);
    let signs = phrases.chain(["@", KEY_LABEL]).chain(NAMES.token_starts.iter().map(String::as_str));
    AhoCorasick::builder().prefilter(false).build(signs).expect("a test builds the search")
});

/// Whether the text may have a secret whose copies are sought: one in a URL, or behind a name.
pub(super) fn may_be_in(text: &str) -> bool {
    text.contains('@') || has_stem(text)
}

/// Where they stand, in no order.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = if SIGNS.is_match(text) { behind_signs(text) } else { Vec::new() };
    let mut done = 0;
    for stem in STEMS.find_iter(text) {
        if stem.start() >= done
            && let Some(value) = assigned_value(text, stem.range())
        {
            done = value.end;
            found.push(value);
        }
    }
    found
}

fn behind_signs(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    if text.contains('@') {
        found.extend(ends_of(&["://"], text).filter_map(|start| password_of_url(text, start)));
        found.extend(ends_of(&[ORACLE_DRIVER], text).filter_map(|start| password_of_oracle(text, start)));
        for network in GO_NETWORKS {
            found.extend(text.match_indices(network).filter_map(|(end, _)| password_before(text, end)));
        }
    }
    for sign in SIGNS.find_overlapping_iter(text) {
        let (phrase, start) = (&text[sign.range()], sign.end());
        let starts_word = !text[..sign.start()].ends_with(char::is_alphanumeric);
        let starts_token = starts_word && NAMES.token_starts.iter().any(|known| known == phrase);
        if starts_token || SCHEMES.contains(&phrase) || SIGNATURES.contains(&phrase) {
            found.extend(credential(text, start));
        } else if USER_OPTIONS.contains(&phrase) {
            found.extend(password_of_user(text, start));
        } else if SQL_CLAUSES.contains(&phrase) {
            found.extend(quoted(&text[start..]).map(|inside| start + inside.start..start + inside.end));
        }
    }
    if text.as_bytes().contains(&b' ') {
        add_private_keys(text, &mut found);
    }
    found
}

/// Where the text goes on behind each occurrence of the phrases.
fn ends_of<'t>(phrases: &'t [&str], text: &'t str) -> impl Iterator<Item = usize> + 't {
    phrases.iter().flat_map(move |phrase| text.match_indices(phrase).map(|(start, _)| start + phrase.len()))
}

fn ends_word(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || b"\"'<>".contains(byte)
}

fn word_at(text: &str, start: usize) -> &[u8] {
    let rest = &text.as_bytes()[start..text.len().min(start + MAX_LOOK)];
    rest.split(ends_word).next().unwrap_or(rest)
}

fn if_secret(text: &str, range: Range<usize>) -> Option<Range<usize>> {
    is_secret_text(text.get(range.clone())?).then_some(range)
}

/// In `user:password`, which starts here. Two numbers are those of a user and a group.
fn password_of_user(text: &str, start: usize) -> Option<Range<usize>> {
    let start = start + usize::from(text[start..].starts_with(['"', '\'']));
    let word = word_at(text, start);
    let colon = word.iter().position(|&byte| byte == b':')?;
    let (user, password) = (&word[..colon], &word[colon + 1..]);
    let is_other = password == user
        || password == b"root"
        || password.starts_with(b"//")
        || password.iter().all(u8::is_ascii_digit);
    if is_other { None } else { if_secret(text, start + colon + 1..start + word.len()) }
}

/// In `user:password`, which ends here.
fn password_before(text: &str, end: usize) -> Option<Range<usize>> {
    let word = text.as_bytes()[end.saturating_sub(MAX_LOOK)..end].rsplit(ends_word).next()?;
    let colon = word.iter().position(|&byte| byte == b':')?;
    if_secret(text, end - word.len() + colon + 1..end)
}

/// In `user/password@host`, which starts here.
fn password_of_oracle(text: &str, start: usize) -> Option<Range<usize>> {
    let word = word_at(text, start);
    let at = word.iter().rposition(|&byte| byte == b'@')?;
    let slash = word[..at].iter().position(|&byte| byte == b'/')?;
    if_secret(text, start + slash + 1..start + at)
}

/// `start` is just behind `://`. A token may stand in the place of a user and a password.
fn password_of_url(text: &str, start: usize) -> Option<Range<usize>> {
    let url = word_at(text, start);
    let first_end = url.iter().position(|byte| b":/@".contains(byte))?;
    if url[first_end] == b'@' && looks_random(&text[start..start + first_end]) {
        return Some(start..start + first_end);
    }
    let colon = url.iter().position(|byte| b":/".contains(byte)).filter(|&at| url[at] == b':')?;
    let first_at = colon + url[colon..].iter().position(|&byte| byte == b'@')?;
    // A password may have a `/` or an `@` that nobody escaped. Digits before a `/` are a port.
    let digits = url[colon + 1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    if digits > 0 && b"/?,".contains(&url[colon + 1 + digits]) {
        return None;
    }
    // An image has its digest behind its tag.
    if url[first_at..].starts_with(b"@sha256:") {
        return None;
    }
    let host = url[first_at..].split(|byte| b"/?,".contains(byte)).next()?;
    if_secret(text, start + colon + 1..start + first_at + host.iter().rposition(|&byte| byte == b'@')?)
}

/// The token at `start`, unless it is only a word.
fn credential(text: &str, start: usize) -> Option<Range<usize>> {
    let is_in_token = |byte: &u8| byte.is_ascii_alphanumeric() || b"-._~+/=%".contains(byte);
    let token = &text[start..start + text[start..].bytes().take(MAX_TOKEN).take_while(is_in_token).count()];
    let is_name = token.len() < MAX_WORD
        && token.bytes().all(|byte| byte.is_ascii_alphabetic())
        && !looks_random(token);
    (token.len() >= MIN_CREDENTIAL && !is_in_words(&token[1..]) && !is_name)
        .then(|| start..start + token.len())
}

/// The body of each PEM block of a private key. One that is cut short runs to the end of the text.
fn add_private_keys(text: &str, found: &mut Vec<Range<usize>>) {
    let mut done = 0;
    for (label, _) in text.match_indices(KEY_LABEL) {
        let after = &text[label + KEY_LABEL.len()..];
        let Some(body) = after.trim_start_matches(" BLOCK").strip_prefix("-----").filter(|_| label >= done)
        else {
            continue;
        };
        let heading = text[..label]
            .trim_end_matches(|c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == ' ');
        if !text[heading.len()..].starts_with("BEGIN") {
            continue;
        }
        let content = body[..body.find("-----END").unwrap_or(body.len())].trim_end();
        let start = text.len() - body.len();
        done = start + content.len();
        if !content.is_empty() {
            found.push(done - content.trim_start().len()..done);
        }
    }
}
