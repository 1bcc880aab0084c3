//! Carries the ignored values of an old value over into a new one.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use setwise_diff::{Alignment, Options, Pair, Position};
use setwise_model::{Builder, Kind, Mark, Shape, Value, ValueRef};

use crate::{Carried, Carry, Skip, SkipReason};

/// With more rivals than this, an element is ambiguous without asking what each would give.
const MAX_RIVALS: usize = 16;

/// Returns `new` with whatever the ignore paths of `options` cover taken from `old`.
///
/// Wildcards and selectors follow the pairing of [`setwise_diff`], in which ignored fields play no part.
/// An element with no partner keeps its own values, no array changes its length, and no parent is
/// created, except a schema's map that is null. An index into a list is a position on both sides.
/// If `old` is null, as in a creation, nothing is ignored.
pub fn carry_over(old: &Value, new: &Value, options: &Options) -> Carried {
    let mut carrier = Carrier::default();
    let exists = old.view().kind() != Kind::Null;
    let value = exists
        .then(|| carrier.value(old.view(), new.view(), &Position::root(options), Place::default()))
        .flatten();
    carrier.skips.dedup();
    Carried { value: value.unwrap_or_else(|| new.clone()), carries: carrier.carries, skips: carrier.skips }
}

/// Where the walk is on each side.
#[derive(Clone, Default)]
struct Place {
    old: String,
    new: String,
    old_is_secret: bool,
    new_is_secret: bool,
    /// Inside a string, pointers stay at the string.
    in_document: bool,
}

impl Place {
    fn step(&self, old: impl fmt::Display, new: impl fmt::Display) -> Self {
        let join = |pointer: &str, token: String| match self.in_document {
            true => pointer.to_owned(),
            false => format!("{pointer}/{}", token.replace('~', "~0").replace('/', "~1")),
        };
        Self { old: join(&self.old, old.to_string()), new: join(&self.new, new.to_string()), ..*self }
    }
}

/// Its methods return the changed value, or `None` if the new one stays as it is.
#[derive(Default)]
struct Carrier {
    carries: Vec<Carry>,
    skips: Vec<Skip>,
}

impl Carrier {
    fn value(
        &mut self,
        old: ValueRef<'_>,
        new: ValueRef<'_>,
        at: &Position<'_>,
        mut place: Place,
    ) -> Option<Value> {
        if let Some(rule) = at.ignored_by() {
            let is_secret = old.contains(Mark::Sensitive) || place.old_is_secret && !place.new_is_secret;
            let is_same = old.is_identical(new) && (!is_secret || new.contains(Mark::Sensitive));
            return (!is_same).then(|| self.take(old, rule, place));
        }
        at.has_rules().then_some(())?;
        place.old_is_secret |= old.has(Mark::Sensitive);
        place.new_is_secret |= new.has(Mark::Sensitive);
        let allows_bare = at.schema().is_some_and(|schema| schema.allows_bare_element());
        match (old.kind(), new.kind()) {
            (Kind::Object, Kind::Object) => self.object(old, new, at, &place),
            (Kind::Object, Kind::Null) if at.schema().is_some_and(|schema| schema.shape() == Shape::Map) => {
                self.object(old, new, at, &place)
            }
            (Kind::Null, Kind::Object) => self.orphan(new, at, &place),
            (Kind::Array, Kind::Array) => self.array(old, new, at, &place),
            (Kind::Array, Kind::Object) | (Kind::Object, Kind::Array) if allows_bare => {
                self.array(old, new, at, &place)
            }
            _ if old.is_identical(new) => None,
            (Kind::String, Kind::String) => self.document(old, new, at, place),
            (Kind::Sealed, _) | (_, Kind::Sealed) | (Kind::Array | Kind::Object, Kind::Unknown) => {
                self.skip(SkipReason::Opaque, &place)
            }
            _ => None,
        }
    }

    fn take(&mut self, old: ValueRef<'_>, rule: &Arc<str>, place: Place) -> Value {
        let leaves_secret = place.old_is_secret && !place.new_is_secret;
        self.carries.push(Carry { rule: Arc::clone(rule), from: Some(place.old), to: place.new });
        let marked = leaves_secret.then(|| build(|builder| builder.mark(Mark::Sensitive).value(old)));
        marked.flatten().unwrap_or_else(|| old.to_value())
    }

    fn skip(&mut self, reason: SkipReason, place: &Place) -> Option<Value> {
        self.skips.push(Skip { reason, at: place.new.clone() });
        None
    }

    /// `new` may be null, for a map.
    fn object(
        &mut self,
        old: ValueRef<'_>,
        new: ValueRef<'_>,
        at: &Position<'_>,
        place: &Place,
    ) -> Option<Value> {
        let before: HashMap<_, _> = old.children().map(|member| (member.key(), member)).collect();
        let mut edits = Edits::new();
        for member in new.children() {
            let (key, inner) = (member.key(), at.member(member.key()));
            if !inner.has_rules() {
                continue;
            }
            let place = place.step(key, key);
            let edit = match (before.get(key), inner.ignored_by()) {
                (Some(&was), _) => self.value(was, member, &inner, place).map(Some),
                (None, Some(rule)) => Some(self.remove(rule, place)),
                (None, None) => self.orphan(member, &at.named_member(key), &place).map(Some),
            };
            edits.extend(edit.map(|edit| (key, edit)));
        }
        let kept: HashSet<_> = new.children().map(ValueRef::key).collect();
        let mut restored = Vec::new();
        for (key, was) in old.children().map(|was| (was.key(), was)).filter(|was| !kept.contains(was.0)) {
            restored.extend(
                at.member(key).ignored_by().map(|rule| (key, self.take(was, rule, place.step(key, key)))),
            );
        }
        rebuild(new, &edits, &restored)
    }

    /// An object that only the new side has loses the members that a path names, as in Pulumi.
    fn orphan(&mut self, new: ValueRef<'_>, at: &Position<'_>, place: &Place) -> Option<Value> {
        let mut edits = Edits::new();
        for key in new.children().map(ValueRef::key).filter(|_| new.kind() == Kind::Object) {
            edits.extend(
                at.named_member(key).ignored_by().map(|rule| (key, self.remove(rule, place.step(key, key)))),
            );
        }
        rebuild(new, &edits, &[])
    }

    fn remove(&mut self, rule: &Arc<str>, place: Place) -> Option<Value> {
        self.carries.push(Carry { rule: Arc::clone(rule), from: None, to: place.new });
        None
    }

    fn array(
        &mut self,
        old: ValueRef<'_>,
        new: ValueRef<'_>,
        at: &Position<'_>,
        place: &Place,
    ) -> Option<Value> {
        let alignment = at.align(old, new);
        let (old_elements, new_elements) = (elements(old), elements(new));
        let mut results = vec![None; new_elements.len()];
        for pair in alignment.pairs() {
            results[pair.new_index()] =
                self.pair(pair, &alignment, (&old_elements, new_elements[pair.new_index()]), place);
        }
        for (index, (&was, &element)) in
            old_elements.iter().zip(&new_elements).enumerate().filter(|_| !at.is_set())
        {
            let inner = at.index(index);
            let so_far: Option<Value> = results[index].take();
            let current = so_far.as_ref().map_or(element, Value::view);
            let placed =
                inner.has_rules().then(|| self.value(was, current, &inner, place.step(index, index)));
            results[index] = placed.flatten().or(so_far);
        }
        if new.kind() != Kind::Array || results.iter().all(Option::is_none) {
            return results.pop().flatten();
        }
        let mut results = results.iter();
        build(|builder| {
            builder.map(new, |builder, element| {
                builder.value(results.next().and_then(Option::as_ref).map_or(element, Value::view))
            });
        })
    }

    fn pair(
        &mut self,
        pair: &Pair,
        alignment: &Alignment<'_, '_>,
        (old, new): (&[ValueRef<'_>], ValueRef<'_>),
        place: &Place,
    ) -> Option<Value> {
        let from = |index: usize| {
            let (mut trial, at) = (Self::default(), alignment.position(Some(index), Some(pair.new_index())));
            (trial.value(old[index], new, &at, place.step(index, pair.new_index())), trial)
        };
        let (result, mut trial) = from(pair.old_index());
        let differs = |&rival: &usize| rival != pair.old_index() && from(rival).0 != result;
        if result.is_some()
            && (pair.is_contested() || pair.rivals().len() > MAX_RIVALS || pair.rivals().iter().any(differs))
        {
            return self.skip(SkipReason::Ambiguous, &place.step(pair.old_index(), pair.new_index()));
        }
        self.carries.append(&mut trial.carries);
        self.skips.append(&mut trial.skips);
        result
    }

    /// A path into a JSON string. The string is written again only if something in it changes.
    fn document(
        &mut self,
        old: ValueRef<'_>,
        new: ValueRef<'_>,
        at: &Position<'_>,
        place: Place,
    ) -> Option<Value> {
        let texts = old.as_str().zip(new.as_str()).filter(|_| !place.in_document)?;
        let (Ok(was), Ok(document)) = (texts.0.parse::<Value>(), texts.1.parse::<Value>()) else {
            return texts.1.contains('\n').then(|| self.skip(SkipReason::Opaque, &place))?;
        };
        let (is_secret, leaves_secret) = (place.new_is_secret, place.old_is_secret);
        let changed =
            self.value(was.view(), document.view(), &at.document(), Place { in_document: true, ..place })?;
        let text =
            if texts.1.contains('\n') { changed.view().reveal_pretty() } else { changed.view().reveal() };
        build(|builder| {
            if leaves_secret && !is_secret {
                builder.mark(Mark::Sensitive);
            }
            builder.marks_of(new).string(&text);
        })
    }
}

/// By key, a member's new value, or `None` to remove it.
type Edits<'k> = HashMap<&'k str, Option<Value>>;

fn rebuild(object: ValueRef<'_>, edits: &Edits<'_>, restored: &[(&str, Value)]) -> Option<Value> {
    (!edits.is_empty() || !restored.is_empty()).then_some(())?;
    build(|builder| {
        builder.marks_of(object).begin_object();
        for member in object.children() {
            let value = edits.get(member.key()).map_or(Some(member), |edit| edit.as_ref().map(Value::view));
            value.into_iter().for_each(|value| builder.key(member.key()).value(value));
        }
        restored.iter().for_each(|(key, value)| builder.key(key).value(value.view()));
        builder.end();
    })
}

/// `None` only past the limits of a value, which parts of two values rarely reach together.
fn build(write: impl FnOnce(&mut Builder)) -> Option<Value> {
    let mut builder = Builder::new();
    write(&mut builder);
    builder.finish().ok()
}

fn elements(array: ValueRef<'_>) -> Vec<ValueRef<'_>> {
    if array.kind() == Kind::Array { array.children().collect() } else { vec![array] }
}
