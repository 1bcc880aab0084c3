//! Strings that have a [holder](super::holders) in them, such as a manifest or its copy in an annotation.

use foldhash::{HashMap, HashSet};
use setwise_model::{Builder, Value, ValueRef};

use super::holders::{self, HOLDERS, Holder, Writer};
use super::mask::{CHANGED_MASK, MASK};
use super::{names, patterns};
use crate::{Options, encoded};

/// Documents in strings in documents are followed this deep. What lies deeper is hidden whole.
const MAX_LEVELS: usize = 4;

/// Whether the text may be a document with a holder or a secret's name in it. Most texts end here.
fn has_words(text: &str) -> bool {
    let may_be_document = text.trim_start().starts_with(['{', '[']) || text.contains('\n');
    has_words_of_holder(text) || may_be_document && names::has_stem(text)
}

/// Whether the text has all the words that a holder needs, in any order.
fn has_words_of_holder(text: &str) -> bool {
    HOLDERS.iter().any(|holder| {
        // In a short text, the search for one letter is far cheaper than that for a word.
        text.as_bytes().contains(&holder.word.as_bytes()[0])
            && text.contains(&holder.word)
            && text.contains(&holder.member)
            && holder.maps.iter().any(|name| text.contains(name))
    })
}

/// Whether the text has `kind: Secret` or the like, however it is quoted and escaped.
fn declares(text: &str, holder: &Holder) -> bool {
    let is_filler = |c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '\\');
    text.match_indices(&holder.member).any(|(start, member)| {
        let rest = &text[start + member.len()..];
        let value = rest.trim_start_matches(is_filler).strip_prefix([':', '=']);
        // A YAML anchor or tag may stand before the value.
        let mut words = value.into_iter().flat_map(|value| value.split(is_filler));
        let word = words.find(|word| !word.is_empty() && !word.starts_with(['&', '!']));
        word.is_some_and(|word| word.starts_with(&holder.word))
    })
}

/// Whether a text seems to have a holder, with no attempt to read it.
pub(super) fn seems_to_hold(text: &str) -> bool {
    has_words_of_holder(text) && HOLDERS.iter().any(|holder| declares(text, holder))
}

/// Like [`seems_to_hold`], also for a text in base64.
pub(super) fn may_hold(text: &str) -> bool {
    has_words(text) || is_encoded_holder(text)
}

pub(super) fn is_encoded_holder(text: &str) -> bool {
    let Some(decoded) = encoded::decode(text) else { return false };
    let has_entries = |document: Value| !holders::entries(document.view()).is_empty();
    seems_to_hold(&decoded) || Value::from_embedded_json(&decoded).is_some_and(has_entries)
}

/// The text cut before and after each `---` that starts a YAML document. Together the pieces are the text.
fn pieces(text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    let (mut start, mut end) = (0, 0);
    for line in text.split_inclusive('\n') {
        if line.trim_end() == "---" || line.starts_with("--- #") {
            pieces.extend([&text[start..end], line]);
            start = end + line.len();
        }
        end += line.len();
    }
    pieces.push(&text[start..]);
    pieces
}

/// The secrets of the holders in a value and in its strings, each with whether its copies are sought.
pub(super) fn each_entry(value: ValueRef<'_>, options: &Options, visit: &mut dyn FnMut(holders::Entry<'_>)) {
    entries_at_level(value, options, 0, visit);
}

fn entries_at_level(
    value: ValueRef<'_>,
    options: &Options,
    level: usize,
    visit: &mut dyn FnMut(holders::Entry<'_>),
) {
    if !holders::may_be_in(value) {
        return;
    }
    for entry in holders::entries(value) {
        visit(entry);
    }
    if level == MAX_LEVELS {
        return;
    }
    for text in value.descendants().filter_map(ValueRef::as_str).filter(|text| has_words(text)) {
        for piece in pieces(text).into_iter().filter(|piece| has_words(piece)) {
            if let Some(document) = options.embedded(piece) {
                entries_at_level(document.view(), options, level + 1, visit);
            }
        }
    }
}

/// The text without the secrets of its holders; `None` if it has none.
///
/// A document with a holder is written anew, as JSON. One that cannot be read and seems to have a holder is
/// masked whole, and so is one with a holder in its comments. A secret that the text `before` lacks gets
/// another mask, so that its change shows.
pub(super) fn masked(text: &str, before: Option<&str>, options: &Options) -> Option<String> {
    if !has_words(text) {
        return None;
    }
    let known = before.map(|before| {
        let mut known = HashSet::default();
        each_entry(Value::from(before).view(), options, &mut |entry| {
            known.insert(entry.value.to_value());
        });
        known
    });
    let mut masker = Masker { options, known, level: 0, masks: 0 };
    let masked = masker.text(text);
    (masker.masks > 0).then_some(masked)
}

struct Masker<'o> {
    options: &'o Options,
    /// The secrets of the earlier text, if there is one.
    known: Option<HashSet<Value>>,
    level: usize,
    /// How many masks it has written.
    masks: usize,
}

impl Masker<'_> {
    fn text(&mut self, text: &str) -> String {
        let mut masked = String::new();
        for piece in pieces(text) {
            match self.piece(piece) {
                Some(replacement) => masked.extend([&replacement, &piece[piece.trim_end().len()..]]),
                None => masked.push_str(piece),
            }
        }
        masked
    }

    /// What stands for one document; `None` if it may show as it is.
    fn piece(&mut self, piece: &str) -> Option<String> {
        if !has_words(piece) {
            return None;
        }
        let comments: String = piece.lines().filter(|line| line.trim_start().starts_with('#')).collect();
        let is_readable = self.level < MAX_LEVELS && !seems_to_hold(&comments);
        let document = if is_readable { self.options.embedded(piece) } else { None };
        let Some(document) = document else {
            if !seems_to_hold(piece) {
                return None;
            }
            self.masks += 1;
            return Some(MASK.to_owned());
        };
        if !seems_to_hold(piece) && self.can_mask_in_place(piece, &document) {
            return None;
        }
        let masks_before = self.masks;
        self.level += 1;
        let safe = holders::rewrite(document.view(), self);
        self.level -= 1;
        if self.masks == masks_before {
            return None;
        }
        Some(if piece.trim().contains('\n') { format!("{safe:#}") } else { safe.to_string() })
    }
}

impl Masker<'_> {
    /// Whether the text shows each secret of its document by its form. Then it can keep its layout.
    fn can_mask_in_place(&self, text: &str, document: &Value) -> bool {
        let mut found: HashMap<&str, usize> = HashMap::default();
        for range in patterns::find(text) {
            *found.entry(&text[range]).or_default() += 1;
        }
        let mut is_each_found = true;
        entries_at_level(document.view(), self.options, self.level + 1, &mut |entry| match entry
            .value
            .as_str()
            .and_then(|secret| found.get_mut(secret))
        {
            Some(count) if *count > 0 => *count -= 1,
            _ => is_each_found = false,
        });
        is_each_found
    }
}

impl Writer for Masker<'_> {
    fn secret(&mut self, builder: &mut Builder, value: ValueRef<'_>) {
        let is_changed = self.known.as_ref().is_some_and(|known| !known.contains(&value.to_value()));
        self.masks += 1;
        builder.string(if is_changed { CHANGED_MASK } else { MASK });
    }

    fn string(&mut self, builder: &mut Builder, value: ValueRef<'_>) {
        builder.string(&self.text(value.as_str().unwrap_or_default()));
    }
}
