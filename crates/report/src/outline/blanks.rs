//! One line for the many nulls and empty lists that an exported document has, and its service does not store.

use std::collections::{BTreeMap, BTreeSet};

use setwise_model::Kind;
use setwise_paths::Segment;

use super::item::Item;
use super::line::{Line, Sign};
use super::values::pack;
use crate::wording::grouped;

/// From this many on, they would bury an edit beside them.
const MIN_BLANKS: usize = 4;

/// Takes such changes out of `items`, and gives lines that name their keys.
pub(super) fn take(items: &mut Vec<Item<'_>>) -> Vec<Line> {
    let mut groups: BTreeMap<Group, Vec<String>> = BTreeMap::new();
    for (group, key) in items.iter().filter_map(blank) {
        groups.entry(group).or_default().push(key);
    }
    groups.retain(|_, keys| keys.len() >= MIN_BLANKS);
    items.retain(|item| !blank(item).is_some_and(|(group, _)| groups.contains_key(&group)));
    let mut lines = Vec::new();
    for (Group { field, is_added }, keys) in groups {
        let sign = if is_added { Sign::Add } else { Sign::Remove };
        lines.push(
            Line::new(0, sign, field).showing(format!("{} members that are null or []", grouped(keys.len()))),
        );
        let keys: BTreeSet<_> = keys.into_iter().collect();
        lines.extend(pack(keys).into_iter().map(|keys| Line::new(1, Sign::None, keys)));
    }
    lines
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Group {
    field: String,
    is_added: bool,
}

/// The group and the key of an empty member that a document in a string gains or loses.
fn blank(item: &Item<'_>) -> Option<(Group, String)> {
    let change = item.change;
    let (Some(only), None) =
        (change.old_value().or(change.new_value()), change.old_value().and(change.new_value()))
    else {
        return None;
    };
    let is_blank =
        only.view().kind() == Kind::Null || only.view().kind() == Kind::Array && only.view().at(0).is_none();
    let key = item.path.last().filter(|last| matches!(last, Segment::Key(_)))?;
    if !is_blank || !change.is_in_document() || change.forces_replacement() {
        return None;
    }
    let group = Group { field: item.field()?.to_owned(), is_added: change.new_value().is_some() };
    Some((group, super::item::text_of(std::slice::from_ref(key))))
}
