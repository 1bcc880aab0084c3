//! The part of a long string that differs.

use setwise_model::Value;
use similar::{Algorithm, DiffOp, capture_diff_slices, group_diff_ops};

use super::indentation;
use super::line::{Line, Sign, WIDTH};

/// Unchanged lines around a changed one.
const CONTEXT_LINES: usize = 2;
/// Unchanged characters on each side of a changed part of one line.
const CONTEXT: usize = 24;

/// The name of the line ending that a text has throughout.
pub(super) fn line_ending(text: &str) -> Option<&'static str> {
    match (text.matches('\n').count(), text.matches("\r\n").count()) {
        (0, _) => None,
        (_, 0) => Some("LF"),
        (all, with_return) => (all == with_return).then_some("CRLF"),
    }
}

/// The lines that differ. What holds for the whole text is added to `remarks`.
pub(super) fn line_diff(old: &str, new: &str, remarks: &mut Vec<String>) -> Vec<Line> {
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let operations = match indentation::find(&old, &new) {
        Some(reindented) => {
            remarks.push(reindented.remark);
            reindented.operations
        }
        None => capture_diff_slices(Algorithm::Myers, &old, &new),
    };
    let ends_alike =
        old.last().map(|line| line.ends_with('\n')) == new.last().map(|line| line.ends_with('\n'));
    let line = |sign, text: &str| {
        let mut line =
            Line::new(1, sign, "").showing(format!("| {}", text.strip_suffix('\n').unwrap_or(text)));
        if !ends_alike && !text.ends_with('\n') {
            line.remarks.push("no final line break".to_owned());
        }
        if sign != Sign::None && text.trim_end_matches('\n').ends_with(' ') {
            line.remarks.push("ends in a space".to_owned());
        }
        line
    };
    let mut lines = Vec::new();
    for hunk in group_diff_ops(operations, CONTEXT_LINES) {
        let start = hunk.first().map_or(0, |operation| operation.new_range().start);
        if start > 0 {
            lines.push(Line::new(1, Sign::None, format!("@ line {}", start + 1)));
        }
        for operation in hunk {
            let (before, after) = (&old[operation.old_range()], &new[operation.new_range()]);
            if matches!(operation, DiffOp::Equal { .. }) {
                lines.extend(after.iter().map(|text| line(Sign::None, text)));
                continue;
            }
            for (sign, texts, others) in [(Sign::Remove, before, after), (Sign::Add, after, before)] {
                let has_tab = |text: &str| text.contains('\t');
                let others_lack_tabs = !others.is_empty() && !others.iter().any(|other| has_tab(other));
                for text in texts {
                    let mut line = line(sign, text);
                    if others_lack_tabs && has_tab(text) {
                        line.remarks.push("has a tab".to_owned());
                    }
                    lines.push(line);
                }
            }
        }
    }
    lines
}

/// Both strings, quoted. Where they are long, `…` stands for long stretches that both have.
pub(super) fn differing_parts(old: &str, new: &str) -> [String; 2] {
    let quoted = [old, new].map(|text| Value::from(text).to_string());
    if quoted.iter().all(|text| text.len() <= WIDTH) {
        return quoted;
    }
    let [old, new] = quoted
        .each_ref()
        .map(|text| text.split_inclusive(|c: char| !c.is_alphanumeric()).collect::<Vec<_>>());
    let mut parts = [String::new(), String::new()];
    let mut operations = capture_diff_slices(Algorithm::Myers, &old, &new).into_iter().peekable();
    while let Some(operation) = operations.next() {
        let (before, after) = (old[operation.old_range()].concat(), new[operation.new_range()].concat());
        // A changed word may be long itself, like base64, and begin and end as before.
        let start = shared(before.chars(), after.chars());
        let end = shared(before[start..].chars().rev(), after[start..].chars().rev());
        let (is_first, is_last) = (parts[0].is_empty(), operations.peek().is_none());
        let is_equal = before == after;
        for (part, text) in parts.iter_mut().zip([&before, &after]) {
            part.push_str(&shorten(&text[..start], is_first, is_equal && is_last));
            part.push_str(&text[start..text.len() - end]);
            part.push_str(&shorten(&text[text.len() - end..], false, is_last));
        }
    }
    parts
}

/// The bytes in the characters that both begin with.
fn shared(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).map(|(c, _)| c.len_utf8()).sum()
}

/// Keeps of an unchanged stretch what stands next to a change, and a quote at either end of the string.
fn shorten(text: &str, is_first: bool, is_last: bool) -> String {
    let [head, tail] = [is_first, is_last].map(|is_end| if is_end { 1 } else { CONTEXT });
    let length = text.chars().count();
    if length <= head + tail + CONTEXT {
        return text.to_owned();
    }
    text.chars().take(head).chain(['…']).chain(text.chars().skip(length - tail)).collect()
}
