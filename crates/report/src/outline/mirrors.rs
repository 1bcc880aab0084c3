//! Changes that a field only repeats from another, as `tags_all` does from `tags`.

use std::collections::{HashMap, HashSet};

use setwise_model::{Kind, Schema, Value, ValueRef};

use super::item::{Item, text_of};
use super::line::Sign;

/// A change inside a top-level field.
#[derive(PartialEq, Eq, Hash)]
struct Appearance {
    field: String,
    path: String,
    sign: Sign,
    remarks: Vec<String>,
    old: Option<String>,
    new: Option<String>,
}

impl Appearance {
    /// How the item would look if it lay in `field`.
    fn of(item: &Item<'_>, field: &str) -> Self {
        let essence_of = |value: Option<&Value>| essence(value?.view());
        Self {
            field: field.to_owned(),
            path: text_of(&item.path[1..]),
            sign: item.head.sign,
            remarks: item.head.remarks.clone(),
            old: essence_of(item.change.old_value()),
            new: essence_of(item.change.new_value()),
        }
    }
}

/// A value as text, without the null members that a provider adds to its copy. `None` if nothing is left.
fn essence(value: ValueRef<'_>) -> Option<String> {
    match value.kind() {
        Kind::Null => None,
        Kind::Object => {
            let members = value
                .children()
                .filter_map(|member| Some(format!("{:?}: {}", member.key(), essence(member)?)));
            let members: Vec<_> = members.collect();
            (!members.is_empty()).then(|| format!("{{{}}}", members.join(", ")))
        }
        Kind::Array => {
            let elements: Vec<_> =
                value.children().map(|element| essence(element).unwrap_or_default()).collect();
            Some(format!("[{}]", elements.join(", ")))
        }
        _ => Some(value.to_string()),
    }
}

/// Leaves out the changes in `tags_all` that only repeat those in `tags`.
pub(super) fn drop_mirrors(items: &mut Vec<Item<'_>>, schema: &Schema) {
    let source_of = |item: &Item<'_>| schema.view().field(item.field()?)?.source();
    let sources: HashSet<_> = items.iter().filter_map(source_of).collect();
    let original = |item: &Item<'_>| Some(Appearance::of(item, sources.get(item.field()?)?));
    let originals: HashSet<_> = items.iter().filter_map(original).collect();

    let mut mirrored_in = HashMap::new();
    items.retain(|item| {
        let (Some(field), Some(source)) = (item.field(), source_of(item)) else { return true };
        let appearance = Appearance::of(item, source);
        if !originals.contains(&appearance) {
            return true;
        }
        mirrored_in.insert(appearance, field.to_owned());
        false
    });
    for item in items {
        if let Some(mirror) = original(item).and_then(|appearance| mirrored_in.get(&appearance)) {
            item.head.remarks.push(format!("also in {mirror}"));
        }
    }
}
