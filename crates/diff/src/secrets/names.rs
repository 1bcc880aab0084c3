//! Members that plainly hold a secret, by their own name or by what a sibling says. `data/secret-names.json` lists them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use serde::Deserialize;
use setwise_model::{Kind, ValueRef, functions};

pub(super) static NAMES: LazyLock<Names> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../data/secret-names.json")).expect("a test reads the names")
});

/// Every secret name has one of these in it. Most texts have none, and so need no closer look.
pub(super) static STEMS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let keys = NAMES.endings.iter().filter_map(|name| name.split_once(KEY)).flat_map(|(start, _)| {
        // The words before `key` may have separators of their own.
        let end = &start[start.len().saturating_sub(STEM_BEFORE_KEY)..];
        ["", "_", "-", "."].map(|separator| format!("{end}{separator}{KEY}"))
    });
    let stems = stems_without_key().chain(keys);
    AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .prefilter(false)
        .build(stems)
        .expect("a test builds the search")
});

/// Every stem has one of these few in it. For so few, and in one letter case, the search takes many bytes at a step.
static CORES: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let stems: Vec<_> =
        stems_without_key().map(|stem| stem.to_ascii_lowercase()).chain([KEY.to_owned()]).collect();
    let is_least = |stem: &&String| !stems.iter().any(|other| other != *stem && stem.contains(other));
    let cores = stems.iter().filter(is_least);
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(cores)
        .expect("a test builds the search")
});

fn stems_without_key() -> impl Iterator<Item = String> {
    let names = NAMES
        .endings
        .iter()
        .chain(&NAMES.doubtful_endings)
        .chain(&NAMES.last_words)
        .filter(|name| !name.contains(KEY));
    names.chain(NAMES.flags.iter().map(|flag| &flag.member)).cloned()
}

/// Whether one of the [`STEMS`] is in a text, which may be all the strings of a file.
pub(super) fn has_stem(text: &str) -> bool {
    let (bytes, margin) = (text.as_bytes(), STEMS.max_pattern_len());
    if bytes.len() <= MAX_NAME {
        return STEMS.is_match(text);
    }
    (0..bytes.len()).step_by(PIECE).any(|start| {
        let piece = bytes[start..bytes.len().min(start + PIECE + margin)].to_ascii_lowercase();
        CORES.find_iter(&piece).any(|core| {
            let around =
                (start + core.start()).saturating_sub(margin)..bytes.len().min(start + core.end() + margin);
            STEMS.is_match(&bytes[around])
        })
    })
}

const KEY: &str = "key";
/// So much of a text is put into lower case at a time.
const PIECE: usize = 16 << 10;
/// No word before `key` in a secret name is shorter than this.
const STEM_BEFORE_KEY: usize = 3;
/// A longer text is no name.
const MAX_NAME: usize = 128;
/// A shorter number is a count, as in `max_token`.
const MIN_DIGITS: usize = 6;
/// An unmarked secret that is shorter than this, or only a few words, may be `postgres` or `app-db`.
const MIN_SOUGHT: usize = 8;
const MIN_SOUGHT_WORD: usize = 16;
/// In a random text, the runs of one kind of character are shorter than this on average.
const LONGEST_RANDOM_RUN: usize = 4;

#[derive(Deserialize)]
pub(super) struct Names {
    /// A name that ends in one of these is a secret's.
    endings: Vec<String>,
    /// These often name a method or another object, so they count only for a value that looks random.
    doubtful_endings: Vec<String>,
    /// One of these or a number may follow a secret's name, as in `DB_PASSWORD_PROD`.
    qualifiers: Vec<String>,
    /// These count only as a word of their own: `DB_PASS`, and not `bypass`.
    last_words: Vec<String>,
    /// These win over both. They name a secret that is kept elsewhere, or are no credential.
    harmless_endings: Vec<String>,
    harmless_values: Vec<String>,
    /// What a service puts before each of its tokens.
    pub(super) token_starts: Vec<String>,
    /// A value that starts so says where the secret is to be had.
    reference_starts: Vec<String>,
    /// Beside one of these, `secret` and `secretKey` name a secret.
    signs_of_reference: Vec<String>,
    /// In a map such as `secrets`, an entry whose name has one of these as its last word is none.
    harmless_entries: Vec<String>,
    /// An object such as an environment variable has its name in one field, and its value in another.
    name_fields: Vec<String>,
    value_fields: Vec<String>,
    flags: Vec<Flag>,
    /// For a member, the sibling that has `true` in the places of its secrets.
    pub(super) trees: BTreeMap<String, String>,
    /// For an array, the member of its elements that has secrets.
    pub(super) generators: BTreeMap<String, String>,
    /// For a member, the sibling that lists the paths of its secrets.
    pub(super) path_lists: BTreeMap<String, String>,
}

/// A member whose value says that its siblings are secret.
#[derive(Deserialize)]
struct Flag {
    member: String,
    equals: String,
    hides: Vec<String>,
}

/// What a name says of its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Claim {
    Nothing,
    MayBeSecret,
    IsSecret,
}

impl Claim {
    /// What a field or a variable of this name holds.
    pub(super) fn of(name: &str) -> Self {
        if name.len() > MAX_NAME || !STEMS.is_match(name) || name.contains(' ') {
            return Self::Nothing;
        }
        let name = without_qualifier(name);
        let letters: String =
            name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
        let ends_in = |endings: &[String]| endings.iter().any(|ending| letters.ends_with(ending));
        let has_last_word = NAMES.last_words.iter().any(|word| last_word(name).eq_ignore_ascii_case(word));
        if ends_in(&NAMES.harmless_endings) {
            Self::Nothing
        } else if ends_in(&NAMES.endings) || has_last_word {
            Self::IsSecret
        } else if ends_in(&NAMES.doubtful_endings) {
            Self::MayBeSecret
        } else {
            Self::Nothing
        }
    }

    fn covers(self, value: ValueRef<'_>) -> bool {
        match self {
            Self::Nothing => false,
            Self::MayBeSecret => {
                let is_random = |part: ValueRef<'_>| part.as_str().is_some_and(looks_random);
                is_random(value) || value.kind() == Kind::Array && value.children().any(is_random)
            }
            Self::IsSecret => is_secret_value(value),
        }
    }
}

fn is_secret_name(name: &str) -> bool {
    Claim::of(name) == Claim::IsSecret
}

fn without_qualifier(name: &str) -> &str {
    let word = last_word(name);
    let is_qualifier = NAMES.qualifiers.iter().any(|qualifier| word.eq_ignore_ascii_case(qualifier));
    let name = if is_qualifier { &name[..name.len() - word.len()] } else { name };
    name.trim_end_matches(|c: char| !c.is_ascii_alphabetic())
}

/// Whether a text is one token that turns between small letters, capitals and digits more often than a name does.
pub(super) fn looks_random(text: &str) -> bool {
    let class = |byte: u8| (byte.is_ascii_lowercase(), byte.is_ascii_uppercase());
    let is_turn =
        |pair: &&[u8]| pair.iter().all(u8::is_ascii_alphanumeric) && class(pair[0]) != class(pair[1]);
    text.len() >= MIN_SOUGHT
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.+/=".contains(&byte))
        && text.as_bytes().windows(2).filter(is_turn).count() * LONGEST_RANDOM_RUN > text.len()
}

fn last_word(name: &str) -> &str {
    let word = name.rsplit(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or(name);
    let is_camel_case = word.contains(|c: char| c.is_ascii_lowercase());
    let start = word.rfind(|c: char| c.is_ascii_uppercase()).filter(|_| is_camel_case);
    &word[start.unwrap_or(0)..]
}

/// Whether a text in a secret's place is one, and not a switch or a reference.
pub(super) fn is_secret_text(text: &str) -> bool {
    let is_path = text.starts_with('/') && text[1..].contains('/') && is_in_words(text);
    !text.is_empty()
        && !text.strip_prefix('$').is_some_and(is_variable)
        && !is_path
        && !text.starts_with(super::mask::MASK_START)
        && !NAMES.harmless_values.iter().any(|word| text.eq_ignore_ascii_case(word))
        && !NAMES.reference_starts.iter().any(|start| text.starts_with(start))
}

/// Whether a name is like `DB_PASSWORD`, `db_password` or `1`.
fn is_variable(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
        || name.contains('_') && is_in_words(name)
        || matches!(name.as_bytes(), [b'0'..=b'9'])
}

/// Whether a text is only words in small letters, as the names of things are.
pub(super) fn is_in_words(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_lowercase() || b"-_./".contains(&byte))
}

/// Whether an unmarked secret is unusual enough that the same text elsewhere is a copy of it.
pub(super) fn is_worth_seeking(text: &str) -> bool {
    text.len() >= if text.get(1..).is_some_and(is_in_words) { MIN_SOUGHT_WORD } else { MIN_SOUGHT }
}

/// Whether a key of this name can make a member secret.
pub(super) fn may_tell(key: &str) -> bool {
    Claim::of(key) != Claim::Nothing
        || NAMES.flags.iter().any(|flag| key.contains(&flag.member))
        || NAMES.generators.contains_key(key)
}

/// Whether the member has nothing that a name could make secret, and no sibling can declare it so.
pub(super) fn is_blank(member: ValueRef<'_>) -> bool {
    let has_no_content = member.kind() == Kind::Null || member.is_container() && member.children().len() == 0;
    has_no_content && !NAMES.flags.iter().any(|flag| is_among(&flag.hides, member.key()))
}

/// Whether a sibling declares the member secret.
pub(super) fn is_flagged(object: ValueRef<'_>, member: ValueRef<'_>) -> bool {
    let is_set = |flag: &Flag| {
        object.get(&flag.member).is_some_and(|value| {
            value.as_bool() == Some(true)
                || value.as_str().is_some_and(|text| text.eq_ignore_ascii_case(&flag.equals))
        })
    };
    NAMES.flags.iter().any(|flag| is_among(&flag.hides, member.key()) && is_set(flag))
}

/// Whether the member's name, or the name that its object has or states, says that its value is a secret.
pub(super) fn is_named(object: ValueRef<'_>, member: ValueRef<'_>) -> bool {
    let key = member.key();
    let is_its_value = is_among(&NAMES.value_fields, key) || key.eq_ignore_ascii_case("default");
    if is_its_value && is_secret_name(object.key()) {
        return is_secret_value(member);
    }
    if is_among(&NAMES.value_fields, key) {
        let mut names = NAMES.name_fields.iter().filter_map(|field| object.get(field)?.as_str());
        return names.any(|name| Claim::of(name).covers(member));
    }
    let names_another = || {
        matches!(key, "secret" | "secretKey")
            && NAMES.signs_of_reference.iter().any(|sign| object.get(sign).is_some())
    };
    // The entries of a map such as `secrets` have names of their own.
    let is_entry = || member.as_str().is_some_and(looks_random) && Claim::of(object.key()) != Claim::Nothing;
    Claim::of(key).covers(member) && !names_another()
        || is_entry() && !NAMES.harmless_entries.iter().any(|word| last_word(key).eq_ignore_ascii_case(word))
}

/// Whether an element of a command's arguments is the value of an option such as `--password`.
pub(super) fn is_value_of_option(previous: ValueRef<'_>, element: ValueRef<'_>) -> bool {
    let is_option = |text: &str| text.starts_with("--") && !text.contains('=') && is_secret_name(text);
    previous.as_str().is_some_and(is_option)
        && element.as_str().is_some_and(|text| !text.starts_with("--") && is_secret_text(text))
}

fn is_secret_value(value: ValueRef<'_>) -> bool {
    match value.kind() {
        Kind::String => value.as_str().is_some_and(is_secret_text),
        Kind::Number => value.as_number().is_some_and(|number| number.as_str().len() >= MIN_DIGITS),
        Kind::Array => {
            value.children().any(|element| element.kind() == Kind::String && is_secret_value(element))
        }
        Kind::Object => functions::may_have_literal(value),
        _ => false,
    }
}

fn is_among(names: &[String], key: &str) -> bool {
    names.iter().any(|name| name == key)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stem_is_found_at_any_place_of_a_long_text() {
        for offset in PIECE - 12..PIECE + 2 {
            let text = |name: &str| format!("{}{name}{}", " ".repeat(offset), " ".repeat(PIECE));
            assert!(
                has_stem(&text("API_Key")) && has_stem(&text("pAssword")) && !has_stem(&text("sort_key"))
            );
        }
    }
}
