//! Values that turn unknown without anybody's edit. A list of their paths says enough.

use std::collections::{BTreeMap, BTreeSet};

use setwise_diff::{ChangeKind, Hint, ResourceDiff};
use setwise_model::{Action, Kind};
use setwise_paths::Segment;

use super::item::{Item, text_of};
use super::line::{Line, Sign};
use super::values::pack;
use crate::wording::count;

const LABEL: &str = "known after apply";

/// Takes such unknowns out of `items`, and gives their lines. One that forces a replacement keeps its own.
pub(super) fn take(items: &mut Vec<Item<'_>>, result: &ResourceDiff) -> Vec<Line> {
    let is_foldable =
        |item: &Item<'_>| item.change.kind() == ChangeKind::Unknown && !item.change.forces_replacement();
    // In a new object, all that the provider computes is unknown.
    if matches!(result.action, Action::Create | Action::Replace) {
        let sign = if result.action == Action::Create { Sign::Add } else { Sign::Change };
        let paths = items.extract_if(.., |item| is_foldable(item)).map(|item| text_of(&item.path));
        return listing(pack(paths), &Line::new(0, sign, LABEL));
    }

    let mut unset_in: BTreeMap<String, usize> = BTreeMap::new();
    for item in items.extract_if(.., |item| is_foldable(item) && is_unset_in_a_mirror(item, result)) {
        *unset_in.entry(text_of(&item.path[..1])).or_default() += 1;
    }
    let unset =
        unset_in.iter().map(|(field, &number)| format!("{} of {field}", count(number, "unset field")));
    let mut lines = listing(pack(unset), &Line::new(0, Sign::Change, LABEL));

    let is_not_configured =
        |item: &mut Item<'_>| is_foldable(item) && item.change.hint() == Some(Hint::NotConfigured);
    let paths: BTreeSet<_> =
        items.extract_if(.., is_not_configured).map(|item| pattern(&item.path)).collect();
    if !paths.is_empty() {
        let new = Some(Vec::from_iter(paths).join(", "));
        let remarks = vec![Hint::NotConfigured.to_string()];
        lines.push(Line { new, remarks, ..Line::new(0, Sign::Change, LABEL) });
    }
    lines
}

fn listing(texts: Vec<String>, template: &Line) -> Vec<Line> {
    texts.into_iter().map(|text| Line { new: Some(text), ..template.clone() }).collect()
}

/// Whether the item had no value, inside a field that the provider fills from another.
fn is_unset_in_a_mirror(item: &Item<'_>, result: &ResourceDiff) -> bool {
    let (Some(schema), Some(field)) = (&result.resource.schema, item.field()) else { return false };
    let is_mirror = schema.view().field(field).is_some_and(|field| field.source().is_some());
    let was_unset = item.change.old_value().is_none_or(|old| old.view().kind() == Kind::Null);
    is_mirror && was_unset && item.path.len() > 1
}

/// The path with a wildcard for each element.
fn pattern(path: &[Segment]) -> String {
    let general = |segment: &Segment| match segment {
        Segment::Key(_) => segment.clone(),
        _ => Segment::Wildcard,
    };
    text_of(&path.iter().map(general).collect::<Vec<_>>())
}
