//! `ignore` on a stream or a list: each document gets the values of its own old version.

use std::collections::{HashMap, HashSet};

use setwise_diff::{Reason, Rules, diff};
use setwise_formats::Recognised;
use setwise_ignore::{Carried, Carry, Ruleset, carry_over};
use setwise_model::{Builder, Kind, Resource, Value, ValueRef, functions, pointer_token};
use setwise_paths::Segment;

use crate::documents::Collections;
use crate::error::{Error, ErrorKind};
use crate::warning::{Warning, WarningKind};

/// A new value with old values in it.
pub(crate) struct Merged {
    pub(crate) value: Value,
    pub(crate) carries: Vec<Carry>,
    pub(crate) warnings: Vec<Warning>,
}

impl Merged {
    pub(crate) fn unchanged(new: &Value) -> Self {
        Self { value: new.clone(), carries: Vec::new(), warnings: Vec::new() }
    }

    pub(crate) fn note(&mut self, carried: &Carried) {
        self.carries.extend_from_slice(carried.carries());
        self.warnings.extend(carried.skips().iter().map(Warning::not_carried));
    }

    /// Warns of the ignored differences that are left inside a template's functions.
    ///
    /// A report shows those in their long form and with their pieces joined, which is no form to write back.
    pub(crate) fn warn_of_functions(&mut self, recognised: &Recognised, old: &Value, rules: &Ruleset) {
        let (old, new) = (recognised.comparable(old), recognised.comparable(&self.value));
        let options = rules.options(&recognised.resource, Some(old.view()), Some(new.view()));
        let is_function = |step: &Segment| matches!(step, Segment::Key(key) if functions::is_name(key, true));
        for left in diff(&old, &new, &options.explain(true)).set_aside() {
            let path = left.difference().path();
            if left.reason() == Reason::Ignored && path.segments().iter().any(is_function) {
                let message = format!(
                    "nothing was carried to {path}: it lies inside a function. Ignore the whole property instead"
                );
                self.warnings.push(Warning::new(WarningKind::NotCarried, message));
            }
        }
    }
}

pub(crate) fn carry(resource: &Resource, old: &Value, new: &Value, rules: &Ruleset) -> Carried {
    carry_over(old, new, &rules.options(resource, Some(old.view()), Some(new.view())))
}

/// `whole` is the new version, which `collections` has in parts.
pub(crate) fn carry_each(collections: &Collections, whole: &Value, rules: &Ruleset) -> Result<Merged, Error> {
    let Collections { old, new, others } = collections;
    let mut merged = Merged::unchanged(whole);
    let mut replacements = Replacements::default();
    let old_objects: HashMap<_, _> =
        old.objects.iter().map(|object| (&object.resource.address, object)).collect();
    for object in &new.objects {
        let Some(before) = old_objects.get(&object.resource.address) else { continue };
        let carried = carry(&object.resource, &before.value, &object.value, rules).with_pointers(
            |from| format!("{}{from}", before.pointer),
            |to| format!("{}{to}", object.pointer),
        );
        if (before.is_repeated || object.is_repeated) && !carried.carries().is_empty() {
            let message = format!(
                "nothing was carried to {}: a version has it more than once",
                object.resource.address
            );
            merged.warnings.push(Warning::new(WarningKind::NotCarried, message));
            continue;
        }
        merged.note(&carried);
        replacements.add(&object.pointer, carried.value().view());
    }
    if let Some(resource) = others {
        let carried = carry(resource, &old.others, &new.others, rules).with_pointers(
            |from| in_whole(from, &old.other_pointers),
            |to| in_whole(to, &new.other_pointers),
        );
        merged.note(&carried);
        for (pointer, document) in new.other_pointers.iter().zip(carried.value().view().children()) {
            replacements.add(pointer, document);
        }
    }
    let mut builder = Builder::new();
    replacements.copy(&mut builder, whole.view(), "");
    merged.value = builder.finish().map_err(|error| Error::new(ErrorKind::Unreadable, error))?;
    Ok(merged)
}

/// Turns a pointer into the array of some documents into one into the whole that they came from.
fn in_whole(pointer: &str, documents: &[String]) -> String {
    let Some(steps) = pointer.strip_prefix('/') else { return String::new() };
    let (index, rest) = steps.split_at(steps.find('/').unwrap_or(steps.len()));
    match index.parse().ok().and_then(|index: usize| documents.get(index)) {
        Some(document) => format!("{document}{rest}"),
        None => pointer.to_owned(),
    }
}

/// New values for some places.
#[derive(Default)]
struct Replacements {
    by_pointer: HashMap<String, Value>,
    /// The pointers of the values around those places.
    around: HashSet<String>,
}

impl Replacements {
    fn add(&mut self, pointer: &str, value: ValueRef<'_>) {
        self.by_pointer.insert(pointer.to_owned(), value.to_value());
        self.around.extend(pointer.match_indices('/').map(|(end, _)| pointer[..end].to_owned()));
    }

    fn copy(&self, builder: &mut Builder, value: ValueRef<'_>, pointer: &str) {
        if let Some(replacement) = self.by_pointer.get(pointer) {
            return builder.value(replacement.view());
        }
        if !self.around.contains(pointer) {
            return builder.value(value);
        }
        let mut index = 0;
        builder.map(value, |builder, child| {
            let inner = match value.kind() {
                Kind::Array => format!("{pointer}/{index}"),
                _ => format!("{pointer}/{}", pointer_token(child.key())),
            };
            index += 1;
            self.copy(builder, child, &inner);
        });
    }
}
