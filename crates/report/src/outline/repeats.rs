//! One line for a change that many elements of an array, or many members of an object, share.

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
    let mut by_edit: HashMap<Edit, Vec<usize>> = HashMap::new();
    for (index, item) in items.iter().enumerate().filter(|(_, item)| item.body.is_empty()) {
        by_edit.entry(Edit::of(item)).or_default().push(index);
    }
    let mut groups = Vec::new();
    for (edit, members) in by_edit.iter().filter(|(_, members)| members.len() >= MIN_REPEATS) {
        groups.extend(groups_of(edit, members, items));
    }
    groups.sort_by_key(|group| group.members[0]);

    let mut lines = Vec::new();
    let mut is_folded = vec![false; items.len()];
    for Group { line, varying, members } in groups {
        for &index in &members {
            is_folded[index] = true;
        }
        let members: Vec<_> = members.into_iter().map(|index| &items[index]).collect();
        lines.extend(group_lines(line, varying, &members, controls));
    }
    let mut is_folded = is_folded.into_iter();
    items.retain(|_| is_folded.next() != Some(true));
    lines
}

/// What an item does, wherever that is.
#[derive(PartialEq, Eq, Hash)]
struct Edit {
    line: Line,
    /// A renumbering has this in place of its values.
    step: Option<i128>,
}

impl Edit {
    fn of(item: &Item<'_>) -> Self {
        let step = renumbering_step(item).filter(|_| item.element_length() > 0);
        let mut line = item.head.clone();
        if step.is_some() || item.change.hint() == Some(Hint::StaysAtIndex) {
            (line.old, line.new) = (None, None);
        } else if item.change.kind() == ChangeKind::Unknown {
            line.old = None;
        }
        Self { line, step }
    }
}

/// Items with the same edit, whose paths differ in one segment.
struct Group {
    /// Its label has a wildcard for that segment.
    line: Line,
    varying: usize,
    members: Vec<usize>,
}

/// The outermost element is tried as the segment that varies, and then each segment from the first on.
fn groups_of(edit: &Edit, members: &[usize], items: &[Item<'_>]) -> Vec<Group> {
    let longest = members.iter().map(|&index| items[index].path.len()).max().unwrap_or(0);
    let mut left = members.to_vec();
    let mut groups = Vec::new();
    for segment in [None].into_iter().chain((0..longest).map(Some)) {
        let mut by_pattern: HashMap<(String, usize), Vec<usize>> = HashMap::new();
        for index in std::mem::take(&mut left) {
            let item = &items[index];
            match segment.or(item.element_length().checked_sub(1)).filter(|&varying| may_vary(item, varying))
            {
                Some(varying) => {
                    let mut path = item.path.clone();
                    path[varying] = Segment::Wildcard;
                    by_pattern.entry((text_of(&path), varying)).or_default().push(index);
                }
                None => left.push(index),
            }
        }
        for ((path, varying), members) in by_pattern {
            if members.len() < MIN_REPEATS {
                left.extend(members);
                continue;
            }
            let label = edit.step.map_or_else(|| path.clone(), |step| format!("{path} {step:+}"));
            groups.push(Group { line: Line { label, ..edit.line.clone() }, varying, members });
        }
        left.sort_unstable();
    }
    groups
}

/// The last segment says what is changed, so it varies only among the keys of a map whose texts are edited alike.
fn may_vary(item: &Item<'_>, segment: usize) -> bool {
    let is_edited_text = || {
        let values = [item.change.old_value(), item.change.new_value()];
        values.iter().all(|value| value.is_some_and(|value| value.view().as_str().is_some()))
    };
    segment + 1 < item.path.len()
        || segment > 0 && matches!(item.path.get(segment), Some(Segment::Key(_))) && is_edited_text()
}

fn renumbering_step(item: &Item<'_>) -> Option<i128> {
    match item.change.hint() {
        Some(Hint::OrderKept | Hint::OrderChanged) => item.step(),
        _ => None,
    }
}

fn group_lines(mut line: Line, varying: usize, members: &[&Item<'_>], controls: &Controls) -> Vec<Line> {
    let first = members[0];
    let on = match first.path[varying] {
        Segment::Key(_) => format!("under {}", count_of(members.len(), "key", "keys")),
        _ => format!("on {}", count_of(members.len(), "element", &plural(&first.path[..varying]))),
    };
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
    let names = members.iter().take(MAX_NAMES).map(|item| text_of(&item.path[varying..=varying]));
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
