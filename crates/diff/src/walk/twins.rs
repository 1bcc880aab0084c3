//! Two maps that fill one, as `data` and `stringData` do in a Kubernetes Secret. An entry may move between them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use foldhash::{HashMap, HashSet};
use setwise_match::Both;
use setwise_model::{Builder, Mark, Twins, Value, ValueRef};

/// Both objects without the entries that have only moved from one of the maps to the other. `None` if none has.
pub(super) fn without_moved(objects: Both<ValueRef<'_>>, twins: &Twins) -> Option<Both<Value>> {
    let plain = objects.map(|object| entries(object, &twins.plain));
    let encoded = objects.map(|object| entries(object, &twins.base64));
    let mut moved = HashSet::default();
    for (key, text) in plain.old.iter().chain(&plain.new) {
        let places = [&plain.old, &encoded.old, &plain.new, &encoded.new].map(|map| map.get(key));
        // An entry that one side has in both maps may have two values there.
        if let [Some(_), None, None, Some(&twin)] | [None, Some(&twin), Some(_), None] = places
            && !text.has(Mark::Unquoted)
            && text.as_str().is_some_and(|text| twin.as_str() == Some(&STANDARD.encode(text)))
        {
            moved.insert(*key);
        }
    }
    if moved.is_empty() {
        return None;
    }
    let without = |object| {
        let mut builder = Builder::new();
        builder.map(object, |builder, member| {
            if member.key() != twins.plain && member.key() != twins.base64 {
                builder.value(member);
            } else if member.children().any(|entry| !moved.contains(entry.key())) || !member.is_container() {
                builder.map(member, |builder, entry| {
                    if !moved.contains(entry.key()) {
                        builder.value(entry);
                    }
                });
            }
        });
        builder.finish().ok()
    };
    Some(Both { old: without(objects.old)?, new: without(objects.new)? })
}

fn entries<'v>(object: ValueRef<'v>, map: &str) -> HashMap<&'v str, ValueRef<'v>> {
    object.get(map).into_iter().flat_map(ValueRef::children).map(|entry| (entry.key(), entry)).collect()
}
