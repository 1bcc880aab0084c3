//! One line for a change that many elements of an array share.

use std::collections::HashMap;

use setwise_diff::{ChangeKind, Hint};
use setwise_paths::Segment;

use super::item::{Item, text_of};
use super::line::{Line, Sign};
use super::values::pack;
use crate::wording::{Controls, count_of, grouped};

/// From this many elements on, the same change in each is one line.
const MIN_REPEATS: usize = 4;
/// How many elements a folded line names.
const MAX_NAMES: usize = 40;
/// The same for a renumbering, where the old numbers say which elements they are.
const MAX_RENUMBERED_NAMES: usize = 10;

/// Takes the shared changes out of `items`, and gives their lines.
pub(super) fn take(items: &mut Vec<Item<'_>>, controls: &Controls) -> Vec<Line> {
    let mut by_pattern: HashMap<Line, Vec<usize>> = HashMap::new();
    for (index, item) in items.iter().enumerate() {
        if let Some(pattern) = pattern(item) {
            by_pattern.entry(pattern).or_default().push(index);
        }
    }
    let mut groups: Vec<_> =
        by_pattern.into_iter().filter(|(_, members)| members.len() >= MIN_REPEATS).collect();
    groups.sort_by_key(|(_, members)| members[0]);

    let mut lines = Vec::new();
    let mut is_folded = vec![false; items.len()];
    for (pattern, members) in groups {
        for &index in &members {
            is_folded[index] = true;
        }
        let members: Vec<_> = members.into_iter().map(|index| &items[index]).collect();
        lines.extend(group_lines(pattern, &members, controls));
    }
    let mut is_folded = is_folded.into_iter();
    items.retain(|_| is_folded.next() != Some(true));
    lines
}

/// The item's line with a wildcard for its element. A renumbering has its step in place of its values.
fn pattern(item: &Item<'_>) -> Option<Line> {
    let length = item.element_length();
    if length == 0 || !item.body.is_empty() {
        return None;
    }
    let path = text_of(&[&item.path[..length - 1], &[Segment::Wildcard], &item.path[length..]].concat());
    let mut line = Line { label: path, ..item.head.clone() };
    if let Some(step) = renumbering_step(item) {
        line = Line { label: format!("{} {step:+}", line.label), old: None, new: None, ..line };
    } else if item.change.kind() == ChangeKind::Unknown {
        line.old = None;
    }
    Some(line)
}

fn renumbering_step(item: &Item<'_>) -> Option<i128> {
    match item.change.hint() {
        Some(Hint::OrderKept | Hint::OrderChanged) => item.step(),
        _ => None,
    }
}

fn group_lines(mut line: Line, members: &[&Item<'_>], controls: &Controls) -> Vec<Line> {
    let first = members[0];
    let elements = plural(&first.path[..first.element_length() - 1]);
    let on = format!("on {}", count_of(members.len(), "element", &elements));
    if renumbering_step(first).is_some() {
        let ranks = members.iter().filter_map(|item| item.change.old_value()?.view().as_number()?.as_i64());
        let (lowest, highest) = (ranks.clone().min().unwrap_or(0), ranks.max().unwrap_or(0));
        line.label += &format!(" {on} ({lowest} to {highest} before)");
        if members.len() > MAX_RENUMBERED_NAMES {
            return vec![line];
        }
    } else {
        line.remarks.insert(0, on);
    }
    let mut lines = vec![line];
    let names = members.iter().take(MAX_NAMES).map(|item| item.path[item.element_length() - 1].to_string());
    for names in pack(names) {
        lines.push(Line::new(1, Sign::None, names));
    }
    if members.len() > MAX_NAMES {
        let json = controls.json.as_deref().unwrap_or("the JSON report");
        let more = grouped(members.len() - MAX_NAMES);
        lines.push(Line::new(1, Sign::None, format!("and {more} more ({json} lists all)")));
    }
    lines
}

/// "rules", for the elements of `rule`.
fn plural(array: &[Segment]) -> String {
    match array.last() {
        Some(Segment::Key(name)) if name.ends_with('s') && !name.ends_with("ss") => name.clone(),
        Some(Segment::Key(name)) if !name.ends_with(['s', 'x', 'y', 'h']) => format!("{name}s"),
        _ => "elements".to_owned(),
    }
}
