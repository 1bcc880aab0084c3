//! Masks the secrets inside a string, and leaves the rest of it to be read.

use std::ops::Range;

use similar::{Algorithm, DiffOp, capture_diff_slices};

use setwise_match::{Both, Side};

use super::learn::MIN_NUMBER_OR_KEY;
use super::marks::is_block;
use super::{Secrets, patterns};
use crate::Position;

pub(super) const MASK: &str = "(sensitive)";
/// How both masks start.
pub(super) const MASK_START: &str = "(sensitive";
/// The mask of a new secret that takes the place of another. With one mask for both, the change would not show.
pub(super) const CHANGED_MASK: &str = "(sensitive, changed)";
/// Two texts that share fewer bytes than this between their differences may do so by chance, in the middle of a secret.
const MIN_ANCHOR: usize = 6;

/// A word, another character, or a whole secret.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Token<'t> {
    text: &'t str,
    is_secret: bool,
}

impl Secrets {
    /// The parts of a text that are secret, in order and apart from each other.
    pub(super) fn ranges(&self, text: &str) -> Vec<Range<usize>> {
        let mut found: Vec<_> = self.find(text).into_iter().map(|occurrence| occurrence.range).collect();
        found.extend(patterns::find(text));
        found.sort_unstable_by_key(|range| range.start);
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for Range { mut start, mut end } in found {
            // An escape may stand for a part of a character.
            while !text.is_char_boundary(start) {
                start -= 1;
            }
            while !text.is_char_boundary(end) {
                end += 1;
            }
            match ranges.last_mut() {
                Some(last) if start <= last.end => last.end = last.end.max(end),
                _ => ranges.push(start..end),
            }
        }
        ranges
    }

    /// The text with its secrets masked; `None` if it has none.
    pub(super) fn mask(&self, text: &str) -> Option<String> {
        let ranges = self.ranges(text);
        if ranges.is_empty() {
            return None;
        }
        let mut masked = String::new();
        let mut end = 0;
        for range in ranges {
            masked.extend([&text[end..range.start], MASK]);
            end = range.end;
        }
        Some(masked + &text[end..])
    }

    /// A key of the object at `at` with its secrets masked; `None` if it may show as it is.
    #[inline]
    pub(crate) fn mask_key(&self, key: &str, at: &Position<'_>) -> Option<String> {
        if self.is_empty()
            || key.len() < MIN_NUMBER_OR_KEY
            || at.options().detail().show_sensitive
            || is_block(at)
        {
            return None;
        }
        self.mask(key)
    }

    /// The old and the new text of one string with their secrets masked; `None` if neither has any.
    ///
    /// What one side has in the place of the other's secret is masked too. A plan knows the new password of
    /// a sensitive variable, and often nothing of the old one.
    pub(super) fn mask_both(&self, texts: Both<&str>) -> Option<Both<String>> {
        let ranges = texts.map(|text| self.ranges(text));
        if ranges.old.is_empty() && ranges.new.is_empty() {
            return None;
        }
        let tokens = Both::from_fn(|side| tokens(texts[side], &ranges[side]));
        let mut masked = Both::<String>::default();
        // The tokens since the last stretch that both sides surely share.
        let mut hunk = Both::<Vec<Token<'_>>>::default();
        let operations = capture_diff_slices(Algorithm::Myers, &tokens.old, &tokens.new);
        for (number, operation) in operations.iter().enumerate() {
            let parts =
                Both { old: &tokens.old[operation.old_range()], new: &tokens.new[operation.new_range()] };
            let is_outermost = number == 0 || number + 1 == operations.len();
            let is_long = parts.old.iter().map(|token| token.text.len()).sum::<usize>() >= MIN_ANCHOR;
            if matches!(operation, DiffOp::Equal { .. }) && (is_outermost || is_long) {
                write_hunk(&mut masked, &std::mem::take(&mut hunk));
                write_tokens(&mut masked.old, parts.old, MASK);
                write_tokens(&mut masked.new, parts.new, MASK);
            } else {
                hunk.old.extend(parts.old);
                hunk.new.extend(parts.new);
            }
        }
        write_hunk(&mut masked, &hunk);
        Some(masked)
    }

    /// Masks the middle of a text that starts and ends as `other` does around its secrets.
    pub(super) fn mask_like(&self, text: &str, other: &str) -> Option<String> {
        let ranges = self.ranges(other);
        let (before, after) = (&other[..ranges.first()?.start], &other[ranges.last()?.end..]);
        let middle = text.strip_prefix(before)?.strip_suffix(after)?;
        (!middle.is_empty()).then(|| [before, MASK, after].concat())
    }
}

fn tokens<'t>(text: &'t str, secrets: &[Range<usize>]) -> Vec<Token<'t>> {
    let mut tokens = Vec::new();
    let mut end = 0;
    for range in secrets {
        push_plain_tokens(&mut tokens, &text[end..range.start]);
        tokens.push(Token { text: &text[range.clone()], is_secret: true });
        end = range.end;
    }
    push_plain_tokens(&mut tokens, &text[end..]);
    tokens
}

fn push_plain_tokens<'t>(tokens: &mut Vec<Token<'t>>, mut text: &'t str) {
    while let Some(first) = text.chars().next() {
        let word = text.find(|c: char| !c.is_alphanumeric()).unwrap_or(text.len());
        let (token, rest) = text.split_at(word.max(first.len_utf8()));
        tokens.push(Token { text: token, is_secret: false });
        text = rest;
    }
}

/// Writes a stretch in which the sides differ. A side with fewer secrets than the other is masked whole.
fn write_hunk(masked: &mut Both<String>, hunk: &Both<Vec<Token<'_>>>) {
    let secrets = Both::from_fn(|side| hunk[side].iter().filter(|token| token.is_secret).collect::<Vec<_>>());
    let is_rotated = !hunk.old.is_empty() && secrets.old != secrets.new;
    for side in Side::BOTH {
        let mask = if side == Side::New && is_rotated { CHANGED_MASK } else { MASK };
        if !hunk[side].is_empty() && secrets[side].len() < secrets[side.other()].len() {
            masked[side].push_str(mask);
        } else {
            write_tokens(&mut masked[side], &hunk[side], mask);
        }
    }
}

fn write_tokens(out: &mut String, tokens: &[Token<'_>], mask: &str) {
    for token in tokens {
        out.push_str(if token.is_secret { mask } else { token.text });
    }
}
