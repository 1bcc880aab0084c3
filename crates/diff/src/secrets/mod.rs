//! What must not be printed, and copies of values without it.
//!
//! A value is secret if it is marked, by the file, by the schema, as the data of a [holder](holders), or by
//! its [name](names) or [form](patterns). Tools copy such values into places that they do not mark, so the marked texts of a whole input are learned first,
//! and then sought in whatever is shown.

mod assignments;
mod escapes;
mod holder_text;
pub(crate) mod holders;
mod learn;
mod marks;
mod mask;
mod names;
mod patterns;
mod redact;
mod search;
mod spellings;

use std::sync::Arc;

use foldhash::HashSet;
use setwise_match::Both;
use setwise_model::{Kind, Value, ValueRef};

use crate::{Options, Position, encoded};
use learn::{MIN_NUMBER_OR_KEY, telling_text};
use marks::{is_block, is_marked};
use search::{Occurrence, Search};

pub(crate) use learn::{Learner, Local};
pub(crate) use marks::is_withheld;

/// The secrets to hide in one resource. Cloning is cheap.
#[derive(Clone, Default)]
pub(crate) struct Secrets {
    shared: Arc<Shared>,
    local: Arc<Local>,
}

/// The secrets that are hidden in every resource of an input.
#[derive(Default)]
struct Shared {
    /// Those that are too short to mean anything inside a longer text.
    short: HashSet<Box<str>>,
    long: Search,
}

impl Secrets {
    /// The secrets of two values that stand alone.
    pub(crate) fn of_values(old: &Value, new: &Value, options: &Options) -> Self {
        Self::with_values(Learner::default(), old, new, options)
    }

    /// The same, with those that `learner` knows already.
    pub(crate) fn with_values(mut learner: Learner, old: &Value, new: &Value, options: &Options) -> Self {
        let mut local = Local::default();
        learner.learn(old.view(), options, &mut local);
        learner.learn(new.view(), options, &mut local);
        learner.finish().with(Arc::new(local))
    }

    /// The same secrets, for the resource that has these of its own.
    pub(crate) fn with(&self, local: Arc<Local>) -> Self {
        Self { shared: Arc::clone(&self.shared), local }
    }

    /// Whether anything in the resource is marked.
    pub(crate) fn has_marks(&self) -> bool {
        self.local.has_marks
    }

    /// Whether nothing of this value may show, not even a path into it.
    #[inline]
    pub(crate) fn cover(&self, value: ValueRef<'_>, at: &Position<'_>) -> bool {
        !at.options().detail().show_sensitive && (is_marked(value, at) || self.is_whole_copy(value))
    }

    /// Whether the value is a string or a number that is, or holds, a secret.
    pub(crate) fn recur_in(&self, value: ValueRef<'_>) -> bool {
        if value.as_str().is_some_and(shows_a_secret) {
            return true;
        }
        !self.is_empty()
            && telling_text(value).is_some_and(|text| !self.find(text).is_empty() || self.recur_encoded(text))
    }

    /// Whether the text is base64 of something that holds a secret, or is too large to tell.
    fn recur_encoded(&self, text: &str) -> bool {
        match encoded::decode(text) {
            Some(decoded) => !self.ranges(&decoded).is_empty(),
            None => encoded::is_past_budget(text),
        }
    }

    pub(crate) fn recur_as_key(&self, key: &str) -> bool {
        !self.is_empty() && key.len() >= MIN_NUMBER_OR_KEY && !self.find(key).is_empty()
    }

    /// Whether a secret recurs anywhere in the value.
    pub(crate) fn recur_inside(&self, value: ValueRef<'_>) -> bool {
        !self.is_empty() && value.descendants().any(|part| self.recur_in(part))
    }

    /// Whether one object has a secret as a key, and the other has in its place a key that is not known as
    /// one. That may be the same secret before or after it was rotated.
    pub(crate) fn may_swap_a_key(&self, old: ValueRef<'_>, new: ValueRef<'_>, at: &Position<'_>) -> bool {
        if self.is_empty() || old.kind() != Kind::Object || new.kind() != Kind::Object {
            return false;
        }
        if at.options().detail().show_sensitive || is_block(at) {
            return false;
        }
        let keys =
            Both { old, new }.map(|object| object.children().map(ValueRef::key).collect::<HashSet<_>>());
        let is_swapped = |with_secret: &HashSet<&str>, other: &HashSet<&str>| {
            with_secret.difference(other).any(|key| self.recur_as_key(key))
                && other.difference(with_secret).any(|key| !self.recur_as_key(key))
        };
        is_swapped(&keys.old, &keys.new) || is_swapped(&keys.new, &keys.old)
    }

    /// Whether each secret in a text lies inside one string or key of the document that the text holds.
    /// A secret that the document's own syntax cuts apart would not be found in the parts.
    pub(crate) fn stay_whole_in(&self, text: &str, document: &Value) -> bool {
        let in_text = self.find(text);
        if in_text.is_empty() {
            return true;
        }
        let mut in_parts = HashSet::default();
        for part in document.view().descendants() {
            for text in telling_text(part).into_iter().chain([part.key()]) {
                in_parts.extend(self.find(text).into_iter().map(|occurrence| occurrence.secret));
            }
        }
        let in_text: HashSet<_> = in_text.into_iter().map(|occurrence| occurrence.secret).collect();
        in_text.difference(&in_parts).all(|secret| in_parts.iter().any(|longer| longer.contains(secret)))
    }

    #[inline]
    fn is_empty(&self) -> bool {
        self.shared.long.is_empty() && self.shared.short.is_empty() && self.local.short.is_empty()
    }

    /// Whether a string is nothing but secrets. A number cannot be masked in part, so any secret in it will do.
    fn is_whole_copy(&self, value: ValueRef<'_>) -> bool {
        if self.is_empty() {
            return false;
        }
        let Some(text) = value.as_str() else { return self.recur_in(value) };
        match &self.ranges(text)[..] {
            [only] => text[..only.start].trim().is_empty() && text[only.end..].trim().is_empty(),
            _ => false,
        }
    }

    /// The secrets in a text, in no order. They may overlap.
    fn find(&self, text: &str) -> Vec<Occurrence<'_>> {
        match self.shared.short.get(text).or_else(|| self.local.short.get(text)) {
            Some(secret) => vec![Occurrence { range: 0..text.len(), secret }],
            None => escapes::find_however_escaped(&self.shared.long, text),
        }
    }
}

/// Whether a text may have a secret that is known by its form or its place, and not as a copy.
fn shows_a_secret(text: &str) -> bool {
    holder_text::may_hold(text) || !patterns::find(text).is_empty()
}
