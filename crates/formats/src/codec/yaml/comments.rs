//! The comments of a YAML text.

use std::collections::HashMap;

use super::layout::Layout;

/// `None` if the text has a `#` and cannot be read.
fn comments(text: &str) -> Option<Vec<&str>> {
    if !text.contains('#') {
        return Some(Vec::new());
    }
    Some(Layout::read(text)?.comments.into_iter().map(|range| &text[range]).collect())
}

/// Whether `written` has some comment of `original` less often.
pub(crate) fn loses_comments(original: &str, written: &str) -> bool {
    let Some(wanted) = comments(original) else { return original != written };
    if wanted.is_empty() {
        return false;
    }
    let mut spare: HashMap<&str, usize> = HashMap::new();
    for comment in comments(written).unwrap_or_default() {
        *spare.entry(comment).or_default() += 1;
    }
    for comment in wanted {
        match spare.get_mut(comment) {
            Some(count) if *count > 0 => *count -= 1,
            _ => return true,
        }
    }
    false
}
