//! Collects the texts of what is marked.

use std::sync::Arc;

use foldhash::HashSet;
use setwise_model::{Kind, Mark, ValueRef};

use super::marks::{children, is_marked, may_hold_marks};
use super::search::{MIN_INSIDE, Search};
use super::{Secrets, Shared, holder_text, holders, names, patterns, spellings};
use crate::{Options, Position, encoded};

/// Each line of a secret is a secret too, from this many bytes on.
const MIN_LINE: usize = 8;
/// Shorter numbers and keys, such as `80` or `id`, equal a secret by chance.
pub(super) const MIN_NUMBER_OR_KEY: usize = 4;

/// What is known of one resource alone.
#[derive(Default)]
pub(crate) struct Local {
    /// Short texts inside a marked collection. One sensitive leaf makes Terraform mark a whole set, so most
    /// of these are words such as `tcp`, which mean nothing in another resource.
    pub(super) short: HashSet<Box<str>>,
    pub(super) has_marks: bool,
}

impl Local {
    pub(crate) fn add_texts_of(&mut self, other: &Self) {
        self.short.extend(other.short.iter().cloned());
    }
}

/// Learns the secrets of a whole input.
#[derive(Default)]
pub(crate) struct Learner {
    short: HashSet<Box<str>>,
    long: HashSet<Box<str>>,
}

impl Learner {
    /// Whether [`Learner::learn`] can find anything in a value that has no schema.
    pub(crate) fn may_find_any(value: ValueRef<'_>) -> bool {
        value.contains(Mark::Sensitive) || holders::may_be_in(value) || patterns::may_be_in(value.all_text())
    }

    /// Learns what is marked in one value of a resource, sensitive by its schema, or the data of a holder.
    pub(crate) fn learn(&mut self, value: ValueRef<'_>, options: &Options, local: &mut Local) {
        self.scan(value, &Position::root(options), local);
        holder_text::each_entry(value, options, &mut |entry| {
            if entry.is_sought {
                self.add_secret(entry.value, options, local);
                if let Some(decoded) = entry.value.as_str().and_then(encoded::decode_expected)
                    && decoded.trim().len() >= MIN_INSIDE
                {
                    self.add_long(decoded.trim(), options);
                }
            }
        });
        if patterns::may_be_in(value.all_text()) {
            for text in value.descendants().filter_map(ValueRef::as_str) {
                // The lines of a key are not sought: a certificate beside it has some of the same.
                let found = patterns::find(text).into_iter().map(|range| &text[range]);
                for secret in
                    found.filter(|secret| names::is_worth_seeking(secret) && !secret.contains(['\n', ' ']))
                {
                    self.add_spellings(secret);
                }
            }
        }
    }

    /// Hides in every resource what would be hidden only in the one that has it.
    pub(crate) fn share(&mut self, local: Local) {
        self.short.extend(local.short);
    }

    pub(crate) fn finish(self) -> Secrets {
        let shared = Shared { short: self.short, long: Search::new(self.long) };
        Secrets { shared: Arc::new(shared), local: Arc::default() }
    }

    fn scan(&mut self, value: ValueRef<'_>, at: &Position<'_>, local: &mut Local) {
        if is_marked(value, at) {
            local.has_marks |= value.has(Mark::Sensitive) || value.kind() != Kind::Null;
            self.add_secret(value, at.options(), local);
        } else if may_hold_marks(value, at) {
            for (at, child) in children(value, at) {
                // A holder says better than its schema which of its secrets to seek.
                if !holders::is_map_of(value, child) || child.contains(Mark::Sensitive) {
                    self.scan(child, &at, local);
                }
            }
        }
    }

    fn add_secret(&mut self, secret: ValueRef<'_>, options: &Options, local: &mut Local) {
        for text in secret.descendants().filter_map(telling_text) {
            if text.trim().len() >= MIN_INSIDE {
                self.add_long(text.trim(), options);
            } else if secret.is_container() || is_commonplace(text) {
                local.short.insert(text.into());
            } else {
                self.short.insert(text.into());
            }
        }
    }

    fn add_long(&mut self, text: &str, options: &Options) {
        if self.long.contains(text) {
            return;
        }
        if let Some(decoded) = encoded::decode(text)
            && decoded.trim().len() >= MIN_INSIDE
        {
            self.add_text(decoded.trim(), options);
        }
        self.add_text(text, options);
    }

    fn add_text(&mut self, text: &str, options: &Options) {
        self.add_spellings(text);
        // A copy may be indented, as in a block of YAML.
        if text.contains('\n') {
            for line in text.lines().map(str::trim).filter(|line| line.len() >= MIN_LINE) {
                self.add_spellings(line);
            }
        }
        // A secret document is often copied in another layout. The line break lets one line count as YAML.
        let document =
            if text.contains(": ") { options.embedded(&format!("{text}\n")) } else { options.embedded(text) };
        for part in document.iter().flat_map(|document| document.view().descendants()) {
            if let Some(leaf) = telling_text(part).map(str::trim)
                && leaf.len() >= MIN_INSIDE
            {
                self.add_spellings(leaf);
            }
        }
    }

    fn add_spellings(&mut self, text: &str) {
        self.long.extend(spellings::of(text).into_iter().map(String::into_boxed_str));
    }
}

/// Whether a text is so common that its recurring in another resource is chance. Providers mark whole
/// fields, such as a parameter's value, and many of those hold `true` or `1`.
fn is_commonplace(text: &str) -> bool {
    text.len() == 1 || ["true", "false"].iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// The text of a string or a number, if it is enough to recognise a copy by.
pub(super) fn telling_text(value: ValueRef<'_>) -> Option<&str> {
    match value.as_number() {
        Some(number) => Some(number.as_str()).filter(|digits| digits.len() >= MIN_NUMBER_OR_KEY),
        None => value.as_str().filter(|text| !text.is_empty()),
    }
}
