//! What YAML says beside its data: the quotes of keys, and comments.

use std::sync::Arc;

use setwise_match::Both;
use setwise_model::{Mark, Notation, Value, ValueRef};

use super::finding::Verdict;
use super::walker::Walker;
use crate::{Change, ChangeKind, Hint, Options, Position, Reason};

/// What happens to the quotes of a member's key, if that changes its type for some readers, as with `on`.
#[inline]
pub(super) fn key_quotes(old: ValueRef<'_>, new: ValueRef<'_>) -> Option<Hint> {
    if old.has(Mark::UnquotedKey) == new.has(Mark::UnquotedKey) {
        None
    } else if old.has(Mark::UnquotedKey) {
        Some(Hint::KeyQuotesAdded)
    } else {
        Some(Hint::KeyQuotesRemoved)
    }
}

impl Walker<'_> {
    /// Notes a change to the key of the member at this place, and not to its value.
    pub(super) fn requoted_key(&mut self, key: &str, hint: Hint, at: &Position<'_>) {
        // kubectl writes a number in a key's place as its text, as a ConfigMap of ports has them.
        let is_same_key = at.notation() == Some(Notation::ManifestText)
            && key.parse::<i64>().is_ok_and(|number| number.to_string() == key);
        let verdict = match at.ignored_by() {
            Some(rule) => Verdict::Ignored(Arc::clone(rule)),
            None if is_same_key => Verdict::Aside(Reason::Spelling),
            None => Verdict::Real,
        };
        self.record_with(verdict, at, |_| Change {
            has_old: true,
            has_new: true,
            hint: Some(hint),
            ..Change::without_values(ChangeKind::Update)
        });
    }
}

/// Two YAML documents whose data tells all that changed. Otherwise their lines are the better report:
/// a comment such as `#cloud-config` can matter.
pub(super) fn documents(texts: Both<&str>, options: &Options) -> Option<Both<Value>> {
    if comments(texts.old) != comments(texts.new) {
        return None;
    }
    Some(Both { old: options.embedded_yaml(texts.old)?, new: options.embedded_yaml(texts.new)? })
}

#[derive(PartialEq)]
struct Comment<'t> {
    text: &'t str,
    /// The key of the line that the comment ends or stands above.
    key: &'t str,
}

fn comments(text: &str) -> Vec<Comment<'_>> {
    let mut comments = Vec::new();
    if !text.contains('#') {
        return comments;
    }
    let mut key = "";
    for line in text.lines().rev() {
        let mut hashes = line.match_indices('#').map(|(offset, _)| offset);
        let start = hashes.find(|&offset| offset == 0 || line[..offset].ends_with([' ', '\t']));
        let (content, text) = line.split_at(start.unwrap_or(line.len()));
        if !content.trim().is_empty() {
            key = content.split(':').next().unwrap_or_default();
        }
        if start.is_some() {
            comments.push(Comment { text, key });
        }
    }
    comments
}
