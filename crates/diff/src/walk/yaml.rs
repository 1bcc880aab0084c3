//! Whether two strings of YAML can be compared as data.

use setwise_model::{Mark, Value};

use crate::Options;
use crate::side::Both;

/// Two YAML documents whose data tells all that changed. Otherwise their lines are the better report:
/// a comment such as `#cloud-config` can matter, and so can the quotes around `"no"`.
pub(super) fn documents(texts: Both<&str>, options: &Options) -> Option<Both<Value>> {
    if comments(texts.old) != comments(texts.new) {
        return None;
    }
    let (old, new) = (options.embedded_yaml(texts.old)?, options.embedded_yaml(texts.new)?);
    let is_quoted_alike = unquoted(&old).eq(unquoted(&new));
    is_quoted_alike.then_some(Both { old, new })
}

/// The keys and values that some readers take for another type because they have no quotes.
fn unquoted(document: &Value) -> impl Iterator<Item = (&str, Option<&str>)> {
    document.view().descendants().filter_map(|part| {
        if part.has(Mark::Unquoted) {
            Some((part.key(), part.as_str()))
        } else {
            part.has(Mark::UnquotedKey).then(|| (part.key(), None))
        }
    })
}

#[derive(PartialEq)]
struct Comment<'t> {
    text: &'t str,
    /// The key of the line that the comment ends or stands above.
    key: &'t str,
}

fn comments(text: &str) -> Vec<Comment<'_>> {
    let mut comments = Vec::new();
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
