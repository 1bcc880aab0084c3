//! Whether a field that cannot be changed in place differs between two versions.

use setwise_diff::Change;
use setwise_model::{FixedField, Kind, Notation, Refusal, ValueRef, functions};
use setwise_paths::Segment;

/// The keys that lead to a change.
pub(super) fn keys_of(change: &Change) -> Vec<String> {
    let key = |step: &Segment| if let Segment::Key(key) = step { Some(key.clone()) } else { None };
    change.path().segments().iter().filter_map(key).collect()
}

/// Whether the field goes from the old version to the new one in a way that takes a new object.
pub(super) fn is_refused(field: &FixedField, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>) -> bool {
    let is_on = |switch| old.and_then(|old| old.get(switch)?.as_bool()) == Some(true);
    if !field.switch.is_none_or(is_on) {
        return false;
    }
    let (old, new) = (values_of(field, old), values_of(field, new));
    match field.refusal {
        Refusal::OfAnyEdit => old != new,
        Refusal::OfAnotherValue => !new.is_empty() && old != new,
        Refusal::OfAnotherValueThan(default) => {
            let [old, new] =
                [old, new].map(|values| values.first().map_or(Some(default), |value| value.as_str()));
            old != new
        }
        Refusal::OfDecrease => amount(&old).zip(amount(&new)).is_some_and(|(old, new)| new < old),
        Refusal::OfLostEntry => {
            let is_kept = |entry: ValueRef<'_>| new.iter().any(|map| map.get(entry.key()).is_some());
            !old.iter().flat_map(|map| map.children()).all(is_kept)
        }
    }
}

/// The values at the field's path. A function on the way stands for all that lies behind it.
pub(super) fn values_of<'v>(field: &FixedField, root: Option<ValueRef<'v>>) -> Vec<ValueRef<'v>> {
    let steps: Vec<_> = field.path.split('.').collect();
    root.map_or_else(Vec::new, |root| select(root, &steps))
}

/// Whether two versions of some parts of a template differ, if only as `8` and `8.0` do, which can become two texts.
pub(super) fn differ(old: &[ValueRef<'_>], new: &[ValueRef<'_>]) -> bool {
    old != new || old.iter().zip(new).any(|(old, new)| numerals(*old) != numerals(*new))
}

/// How the numbers in a value are written. Two equal values give them in the same order.
pub(super) fn numerals(value: ValueRef<'_>) -> Vec<&str> {
    if let Some(number) = value.as_number() {
        return vec![number.as_str()];
    }
    let mut children: Vec<_> = value.children().collect();
    // Elements have no key, and so keep their order.
    children.sort_by_key(|child| child.key());
    children.into_iter().flat_map(numerals).collect()
}

pub(super) fn is_call(value: ValueRef<'_>) -> bool {
    value.children().any(|member| functions::is_name(member.key(), true))
}

fn select<'v>(value: ValueRef<'v>, steps: &[&str]) -> Vec<ValueRef<'v>> {
    let Some((step, rest)) = steps.split_first() else { return vec![value] };
    if value.kind() == Kind::Array {
        let inner = if *step == "*" { rest } else { steps };
        return value.children().flat_map(|element| select(element, inner)).collect();
    }
    if is_call(value) {
        return vec![value];
    }
    let members = value.children().filter(|member| *step == "*" || member.key() == *step);
    members.flat_map(|member| select(member, rest)).collect()
}

fn amount(values: &[ValueRef<'_>]) -> Option<i128> {
    Notation::Quantity.meaning(*values.first()?)?.parse().ok()
}
