//! When two different values mean the same: the tests behind the rules `empty`, `zero` and `spelling`.
//!
//! The walk of `setwise-diff` applies them. Fingerprints use them too, and may take
//! more for equal, which costs time and never correctness, because the walk judges every pair again.

use setwise_model::{Defaults, Kind, Mark, Notation, Origin, SchemaRef, Shape, ValueRef, is_unset};

use crate::position::Slot;
use crate::{Position, Reason};

impl Position<'_> {
    /// Whether an absent member and a null one mean the same here.
    #[inline]
    pub fn is_lenient(&self) -> bool {
        (self.options.has_empty_rule()
            || !self.options.strict && self.schema.is_some_and(SchemaRef::is_dropped_if_empty))
            && !matches!(self.slot, Slot::Data)
            && !self.schema.is_some_and(SchemaRef::tells_empty_from_unset)
    }

    /// Whether a member here is the bookkeeping of a tool or a server, by its mark or by the schema.
    #[inline]
    pub fn is_internal(&self, member: ValueRef<'_>) -> bool {
        member.has(Mark::Incidental) || self.schema.is_some_and(|schema| schema.is_internal(member))
    }

    /// Whether an empty container of this kind means the same as nothing. An empty block seldom does.
    #[inline]
    pub fn may_be_empty(&self, kind: Kind) -> bool {
        self.is_lenient()
            && match (kind, self.shape()) {
                (_, Some(Shape::Dynamic)) => false,
                (Kind::Array, _) | (Kind::Object, Some(Shape::Map)) => true,
                (Kind::Object, Some(_)) => self.schema.is_some_and(SchemaRef::is_dropped_as_empty_block),
                (Kind::Object, None) => self.depth == 1 && self.options.semantics.origin == Origin::Resource,
                _ => false,
            }
    }

    /// The rule by which this value can stand for nothing, if any.
    #[inline(always)]
    pub fn vacancy(&self, value: ValueRef<'_>) -> Option<Reason> {
        let empty = match value.kind() {
            Kind::Null => self.is_lenient(),
            Kind::String if value.as_str() != Some("") => false,
            Kind::String if self.schema.is_some_and(SchemaRef::is_dropped_as_empty_text) => self.is_lenient(),
            Kind::String => return self.has_zero_values().then_some(Reason::Zero),
            // With no schema, an object that holds only Pulumi's `__defaults` is a block.
            Kind::Object if self.schema.is_some() => {
                self.may_be_empty(Kind::Object) && value.children().all(|entry| entry.has(Mark::Incidental))
            }
            kind => value.children().len() == 0 && self.may_be_empty(kind),
        };
        empty.then_some(Reason::Empty)
    }

    /// The rule by which two values both stand for nothing, if any.
    pub fn both_vacant(&self, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>) -> Option<Reason> {
        let (value, other) = if is_unset(old) { (new.or(old)?, old) } else { (old?, new) };
        let reason = self.vacancy(value)?;
        let is_unset = if reason == Reason::Zero { self.stands_for_zero(other) } else { is_unset(other) };
        is_unset.then_some(reason)
    }

    /// Whether a side that is not set can mean the zero value. With no schema, an absent member may be an entry
    /// of a map, where an empty string is data.
    pub fn stands_for_zero(&self, value: Option<ValueRef<'_>>) -> bool {
        match value {
            Some(value) => value.kind() == Kind::Null,
            None => self.field().is_some() && self.options.semantics.defaults == Defaults::Filled,
        }
    }

    /// Whether this is `0` or `false` in a resource that writes them for null.
    #[inline]
    pub fn is_legacy_zero(&self, value: ValueRef<'_>) -> bool {
        self.options.semantics.is_legacy
            && value.is_zero()
            && self.field().is_some()
            && self.has_zero_values()
    }

    /// The catalogued canonical spelling of a string.
    #[inline]
    pub fn canonical<'t>(&'t self, text: &'t str) -> &'t str {
        match self.schema {
            Some(schema) if !self.options.strict => schema.canonical(text),
            _ => text,
        }
    }

    /// The kind of scalar that stands here, if the catalogue knows that it has several spellings.
    #[inline]
    pub fn notation(&self) -> Option<Notation> {
        self.schema?.notation().filter(|_| !self.options.strict)
    }

    #[inline]
    fn has_zero_values(&self) -> bool {
        self.is_lenient()
            && self.options.semantics.origin == Origin::Resource
            && self.options.semantics.defaults != Defaults::Unknown
            && !self.in_document
            && self.shape() != Some(Shape::Dynamic)
            && !self.schema.is_some_and(SchemaRef::tells_empty_string_from_unset)
    }
}
