//! A text that is indented in another way throughout, so that its real edits would be lost among all its lines.

use std::collections::BTreeMap;

use similar::{Algorithm, DiffOp, capture_diff_slices};

use crate::wording::count_of;

/// Fewer lines than this are quicker to read than a remark on them.
const MIN_REINDENTED: usize = 3;

/// The diff of two texts apart from their indentation.
pub(super) struct Reindented {
    pub(super) operations: Vec<DiffOp>,
    pub(super) remark: String,
}

/// `None` unless every level of the old text becomes one level of the new, in the same order. A line that moves into
/// or out of a block changes what Python or YAML means, and must show. Where brackets make the blocks, one of the texts
/// may also have no indentation at all.
pub(super) fn find(old: &[&str], new: &[&str]) -> Option<Reindented> {
    let [old_contents, new_contents] =
        [old, new].map(|lines| lines.iter().map(|line| content(line)).collect::<Vec<_>>());
    let operations = capture_diff_slices(Algorithm::Myers, &old_contents, &new_contents);
    let mut levels: BTreeMap<(usize, &str), &str> = BTreeMap::new();
    let mut reindented = 0;
    let mut keeps_levels = true;
    for operation in operations.iter().filter(|operation| matches!(operation, DiffOp::Equal { .. })) {
        for (before, after) in old[operation.old_range()].iter().zip(&new[operation.new_range()]) {
            let (from, to) = (indentation(before), indentation(after));
            reindented += usize::from(from != to);
            keeps_levels &= before.trim().is_empty() || *levels.entry((from.len(), from)).or_insert(to) == to;
        }
    }
    keeps_levels &= levels.values().is_sorted_by(|outer, inner| outer.len() < inner.len());
    if reindented < MIN_REINDENTED
        || !(keeps_levels || is_flat_with_brackets(old) || is_flat_with_brackets(new))
    {
        return None;
    }
    let has_tabs = |level: &str| level.contains('\t');
    let how = match (levels.keys().any(|(_, from)| has_tabs(from)), levels.values().any(|to| has_tabs(to))) {
        (true, false) => "goes from tabs to spaces",
        (false, true) => "goes from spaces to tabs",
        _ => "changes",
    };
    Some(Reindented {
        operations,
        remark: format!("indentation {how} on {}", count_of(reindented, "line", "lines")),
    })
}

fn is_flat_with_brackets(lines: &[&str]) -> bool {
    lines.iter().all(|line| indentation(line).is_empty())
        && lines.iter().any(|line| line.trim_end() == "}" || line.starts_with("</"))
}

fn content(line: &str) -> &str {
    line.trim_start_matches([' ', '\t'])
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - content(line).len()]
}
