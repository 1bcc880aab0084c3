//! Copies of values that are safe to report.

use foldhash::HashMap;
use setwise_match::Both;
use setwise_model::{Builder, Kind, Mark, Value, ValueRef};

use super::marks::{children, is_marked, is_withheld};
use super::{Secrets, holder_text, shows_a_secret};
use crate::Position;

impl Secrets {
    /// Copies of the two sides of a change. Secrets are sealed or masked, and members that stand for nothing
    /// are marked incidental.
    ///
    /// `counterparts` are further values that may be a side's other side. What they hide is hidden here too.
    pub(crate) fn redact(
        &self,
        values: Both<Option<ValueRef<'_>>>,
        at: &Position<'_>,
        counterparts: &[Value],
    ) -> Both<Option<Value>> {
        let is_plain = |side: Option<ValueRef<'_>>| side.is_none_or(|value| self.is_plain(value, at));
        if counterparts.is_empty() && is_plain(values.old) && is_plain(values.new) {
            return values.map(|side| side.map(ValueRef::to_value));
        }
        let mut counterparts: Vec<_> = counterparts.iter().map(Value::view).collect();
        counterparts
            .extend(values.old.into_iter().chain(values.new).filter(|side| side.contains(Mark::Sensitive)));
        if let Some(masked) = self.redact_strings(values, at, &counterparts) {
            return masked.map(Some);
        }
        values.map(|value| Some(self.redact_one(value?, at, &counterparts)))
    }

    /// Whether the value's other side must be hidden in part. It has a mark, or else something whose old
    /// value may be a secret that the input does not know: a copy of one, or an unknown beside one.
    pub(crate) fn is_counterpart(&self, value: ValueRef<'_>) -> bool {
        self.hides_by_shape(value) || self.recur_inside(value)
    }

    /// Whether the value has parts that hide whatever its other side has in their place.
    pub(crate) fn hides_by_shape(&self, value: ValueRef<'_>) -> bool {
        value.contains(Mark::Sensitive) || self.has_marks() && value.contains_unknown()
    }

    /// Whether the value is a scalar with nothing to hide, in an input that has no secrets to seek. Most are.
    fn is_plain(&self, value: ValueRef<'_>, at: &Position<'_>) -> bool {
        self.is_empty()
            && !value.is_container()
            && !value.is_secret()
            && !is_marked(value, at)
            && !is_withheld(at)
            && !value.as_str().is_some_and(|text| shows_a_secret(text) || self.recur_encoded(text))
    }

    /// `None` unless both sides are strings, and a part of either is secret.
    fn redact_strings(
        &self,
        values: Both<Option<ValueRef<'_>>>,
        at: &Position<'_>,
        counterparts: &[ValueRef<'_>],
    ) -> Option<Both<Value>> {
        let (old, new) = (values.old?, values.new?);
        let texts = Both { old: old.as_str()?, new: new.as_str()? };
        if at.options().detail().show_sensitive
            || self.hides(old, at, counterparts)
            || self.hides(new, at, counterparts)
        {
            return None;
        }
        let masked = match self.mask_holders(texts, at) {
            // The texts differ in something that a document with a holder loses when it is written anew.
            Some(masked) if masked.old == masked.new && texts.old != texts.new => {
                return Some(Both { old: Value::masked(), new: Value::masked() });
            }
            Some(masked) => masked,
            None => self.mask_both(texts)?,
        };
        Some(masked.map(|text| build(|builder| builder.mark(Mark::PartlyMasked).string(&text))))
    }

    /// Two texts with all their secrets masked; `None` unless either has a holder in it.
    fn mask_holders(&self, texts: Both<&str>, at: &Position<'_>) -> Option<Both<String>> {
        let old = holder_text::masked(texts.old, None, at.options());
        let new = holder_text::masked(texts.new, Some(texts.old), at.options());
        if old.is_none() && new.is_none() {
            return None;
        }
        let texts =
            Both { old: old.as_deref().unwrap_or(texts.old), new: new.as_deref().unwrap_or(texts.new) };
        Some(self.mask_both(texts).unwrap_or_else(|| texts.map(str::to_owned)))
    }

    fn redact_one(&self, value: ValueRef<'_>, at: &Position<'_>, counterparts: &[ValueRef<'_>]) -> Value {
        let is_plain_scalar = !value.is_container() && !value.is_secret() && self.is_empty();
        if is_plain_scalar && !self.recur_in(value) && !self.hides(value, at, counterparts) {
            return value.to_value();
        }
        build(|builder| self.copy(builder, value, at, counterparts))
    }

    /// Whether the value is sealed as a whole.
    fn hides(&self, value: ValueRef<'_>, at: &Position<'_>, counterparts: &[ValueRef<'_>]) -> bool {
        match value.kind() {
            Kind::Sealed => return true,
            Kind::Null | Kind::Unknown => return false,
            _ if at.options().detail().show_sensitive => return false,
            _ => {}
        }
        // Where the shapes differ, there is no telling which part of this value the other's secret is.
        let is_hiding = |other: &ValueRef<'_>| {
            other.has(Mark::Sensitive) || other.kind() != value.kind() && self.hides_by_shape(*other)
        };
        let is_encoded_copy = value
            .as_str()
            .is_some_and(|text| self.recur_encoded(text) || holder_text::is_encoded_holder(text));
        self.cover(value, at) || is_encoded_copy || is_withheld(at) || counterparts.iter().any(is_hiding)
    }

    fn copy(
        &self,
        builder: &mut Builder,
        value: ValueRef<'_>,
        at: &Position<'_>,
        counterparts: &[ValueRef<'_>],
    ) {
        if self.hides(value, at, counterparts) {
            return builder.sealed("");
        }
        if let Some(text) = value.as_str() {
            return match self.masked(text, at, counterparts) {
                Some(masked) => builder.mark(Mark::PartlyMasked).string(&masked),
                None if value.has(Mark::Unquoted) => builder.mark(Mark::Unquoted).string(text),
                None => builder.string(text),
            };
        }
        if let Some(number) = value.as_number() {
            return builder.number(number.as_str());
        }
        match value.kind() {
            Kind::Array if at.holds_blocks() => builder.mark(Mark::Blocks).begin_array(),
            Kind::Array => builder.begin_array(),
            Kind::Object => builder.begin_object(),
            Kind::Unknown => return builder.unknown(),
            Kind::Bool => return builder.bool(value.as_bool() == Some(true)),
            _ => return builder.null(),
        }
        self.copy_children(builder, value, at, counterparts);
        builder.end();
    }

    fn copy_children(
        &self,
        builder: &mut Builder,
        value: ValueRef<'_>,
        at: &Position<'_>,
        counterparts: &[ValueRef<'_>],
    ) {
        let mut inner_counterparts: HashMap<&str, Vec<_>> = HashMap::default();
        for other in counterparts.iter().flat_map(|other| other.children()) {
            if self.is_counterpart(other) {
                inner_counterparts.entry(other.key()).or_default().push(other);
            }
        }
        let mut masked_keys = 0;
        for (inner, child) in children(value, at) {
            if inner.is_internal(child) {
                continue;
            }
            if inner.both_vacant(Some(child), None).is_some() {
                builder.mark(Mark::Incidental);
            }
            if let Some(masked) = self.mask_key(child.key(), at) {
                // Two keys may look alike once they are masked, and an object has each key once.
                masked_keys += 1;
                let key = if masked_keys == 1 { masked } else { format!("{masked} #{masked_keys}") };
                builder.key(&key).mark(Mark::PartlyMasked);
            } else {
                builder.key(child.key());
            }
            self.copy(builder, child, &inner, inner_counterparts.get(child.key()).map_or(&[], Vec::as_slice));
        }
    }

    /// `None` if the text may show as it is.
    fn masked(&self, text: &str, at: &Position<'_>, counterparts: &[ValueRef<'_>]) -> Option<String> {
        if at.options().detail().show_sensitive {
            return None;
        }
        if let Some(masked) = holder_text::masked(text, None, at.options()) {
            return Some(self.mask(&masked).unwrap_or(masked));
        }
        self.mask(text)
            .or_else(|| counterparts.iter().find_map(|other| self.mask_like(text, other.as_str()?)))
    }
}

/// A copy that cannot be built is hidden whole.
fn build(write: impl FnOnce(&mut Builder)) -> Value {
    let mut builder = Builder::new();
    write(&mut builder);
    builder.finish().unwrap_or_else(|_| Value::masked())
}
