//! Carrying between the members of two objects.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use setwise_match::Position;
use setwise_model::{Builder, Kind, Mark, Origin, Value, ValueRef, functions};

use super::place::{Place, Step};
use super::selected::{is_left_to_others, is_selected_key};
use super::{Merge, Outcome};
use crate::{Carry, SkipReason};

static NULL: LazyLock<Value> = LazyLock::new(|| "null".parse().expect("this is JSON"));

/// What becomes of the members of a new object.
#[derive(Default)]
struct Edits<'k> {
    replaced: HashMap<&'k str, Value>,
    removed: HashSet<&'k str>,
    /// Members that only the old object has.
    restored: Vec<(&'k str, Value)>,
}

impl Merge {
    /// `new` may be null, for a map.
    pub(super) fn object(
        &mut self,
        old: ValueRef<'_>,
        new: ValueRef<'_>,
        at: &Position<'_>,
        place: &Place<'_>,
    ) -> Outcome {
        let old_members: HashMap<_, _> = old.children().map(|member| (member.key(), member)).collect();
        let mut edits = Edits::default();
        for member in new.children() {
            let key = member.key();
            let inner = at.member(key);
            if !inner.has_rules() {
                continue;
            }
            let place = place.step(Step::Member(key));
            let changed = if let Some(&was) = old_members.get(key) {
                self.value(was, member, &inner, &hidden_by_schema(&place, at, key))?
            } else if place.only_selected || is_selected_key(&inner) {
                // One that only the new side has is created.
                continue;
            } else if let Some(rule) = inner.ignored_by() {
                self.note_removal(rule, &place);
                edits.removed.insert(key);
                continue;
            } else {
                self.object_without_old(member, &at.named_member(key), &place)?
            };
            if let Some(changed) = changed {
                edits.replaced.insert(key, changed);
            }
        }

        let new_keys: HashSet<_> = new.children().map(ValueRef::key).collect();
        for was in old.children().filter(|was| !new_keys.contains(was.key())) {
            let key = was.key();
            let inner = at.member(key);
            let member_place = place.step(Step::Member(key));
            if new.kind() == Kind::Null && is_selected_key(&inner) && is_left_to_others(at) {
                continue;
            }
            let Some(rule) = inner.ignored_by() else {
                if place.only_selected && matches!(was.kind(), Kind::Array | Kind::Object) {
                    let made =
                        self.value(was, NULL.view(), &inner, &hidden_by_schema(&member_place, at, key))?;
                    edits.restored.extend(made.map(|value| (key, value)));
                    continue;
                }
                self.skip_stranded(
                    SkipReason::NoPlace,
                    was,
                    &inner,
                    &hidden_by_schema(&member_place, at, key),
                    place,
                );
                continue;
            };
            if place.only_selected && !is_selected_key(&inner) {
                continue;
            }
            if let Some(value) = self.take(was, None, rule, &member_place)? {
                edits.restored.push((key, value));
            }
        }
        edits.apply(new)
    }

    /// An object that only the new side has loses the members that a path names, as in Pulumi.
    pub(super) fn object_without_old(
        &mut self,
        new: ValueRef<'_>,
        at: &Position<'_>,
        place: &Place<'_>,
    ) -> Outcome {
        if place.only_selected || new.kind() != Kind::Object || function_of(new, at).is_some() {
            return Ok(None);
        }
        let mut edits = Edits::default();
        for key in new.children().map(ValueRef::key) {
            let member = at.named_member(key);
            if let Some(rule) = member.ignored_by().filter(|_| !is_selected_key(&member)) {
                self.note_removal(rule, &place.step(Step::Member(key)));
                edits.removed.insert(key);
            }
        }
        edits.apply(new)
    }

    fn note_removal(&mut self, rule: &Arc<str>, place: &Place<'_>) {
        self.carries.push(Carry {
            rule: Arc::clone(rule),
            from: None,
            to: place.new_pointer(),
            old_place: place.old_pointer(),
            addition: None,
        });
    }
}

/// The name of the YAML tag or CloudFormation function that the object stands for, if it does.
///
/// Such an object has exactly one member, so nothing may be carried into it from an object of another sort.
pub(super) fn function_of<'v>(object: ValueRef<'v>, at: &Position<'_>) -> Option<&'v str> {
    let name = object.children().next().filter(|_| object.children().len() == 1)?.key();
    let is_in_template = at.options().semantics().origin == Origin::Document;
    (functions::is_name(name, is_in_template) || object.has(Mark::Tagged)).then_some(name)
}

/// The place of a member, at which pointers end if the object's schema calls it sensitive.
pub(super) fn hidden_by_schema<'p>(member: &'p Place<'p>, object: &Position<'_>, key: &str) -> Place<'p> {
    let field = object.schema().and_then(|schema| schema.field(key));
    if field.is_some_and(|field| field.is_sensitive()) { member.step(Step::Secret) } else { *member }
}

impl Edits<'_> {
    fn apply(self, object: ValueRef<'_>) -> Outcome {
        if self.replaced.is_empty() && self.removed.is_empty() && self.restored.is_empty() {
            return Ok(None);
        }
        let mut builder = Builder::new();
        builder.marks_of(object).begin_object();
        for member in object.children().filter(|member| !self.removed.contains(member.key())) {
            builder.key(member.key()).value(self.replaced.get(member.key()).map_or(member, Value::view));
        }
        for (key, value) in &self.restored {
            builder.key(key).value(value.view());
        }
        builder.end();
        builder.finish().map(Some)
    }
}
