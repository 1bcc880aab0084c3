//! Hashes of values. They choose which elements to compare, and never decide that two are equal.
//!
//! They may change in any release. To pair elements, start at [`align`](crate::align).

use std::hash::{BuildHasher, Hash};

use foldhash::fast::FixedState;
use setwise_model::{Kind, Mark, Number, Value, ValueRef};

use crate::Position;
use crate::side::Side;

/// The hash of anything, the same in every run.
#[inline]
pub fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// Combines two hashes, in order. The result is spread well enough to be summed with others.
#[inline]
pub fn mix(first: u64, second: u64) -> u64 {
    let fold = |value: u64, by: u64| {
        let product = u128::from(value) * u128::from(by);
        product as u64 ^ (product >> 64) as u64
    };
    fold(fold(first ^ 0x243f_6a88_85a3_08d3, 0x9e37_79b9_7f4a_7c15) ^ second, 0xd6e8_feb8_6659_fd93)
}

/// The hash of a scalar by its value; of any other kind, by the kind alone.
#[inline]
pub fn scalar(value: ValueRef<'_>) -> u64 {
    match value.kind() {
        Kind::String => hash(value.as_str()),
        Kind::Number => value.as_number().map_or(0, number),
        Kind::Bool => mix(2, u64::from(value.as_bool() == Some(true))),
        Kind::Sealed => mix(3, hash(value.as_sealed())),
        kind => mix(4, kind as u64),
    }
}

/// A saved plan may write a decimal as a string, so its hash is that of the string.
#[inline]
fn number(number: Number<'_>) -> u64 {
    match number.as_i64() {
        Some(whole) => mix(1, hash(whole)),
        None => hash(number.as_str().parse::<f64>().ok().map(|decimal| decimal.to_string()).as_deref()),
    }
}

impl<'a> Position<'a> {
    /// Equal for values that differ only in what is set aside or ignored.
    pub(crate) fn fingerprint(&self, value: ValueRef<'_>, side: Side) -> u64 {
        match value.kind() {
            Kind::Object => {
                let mut sum = Kind::Object as u64;
                // To carry a value, a configuration's null must equal the zero that the state has for it.
                let may_carry = !self.options.effects.is_empty();
                self.identifying_members(value, |at, member| {
                    if may_carry && at.is_legacy_zero(member) {
                        return;
                    }
                    // Most members are scalars, and this spares them a call.
                    let content = if member.is_container() {
                        at.fingerprint(member, side)
                    } else {
                        at.scalar_fingerprint(member, side)
                    };
                    sum = sum.wrapping_add(mix(member.key_hash(), content));
                });
                sum
            }
            Kind::Array => {
                let elements = self.elements(value, side).filter(|(at, _)| at.ignored_by().is_none());
                let mut hashes = elements.map(|(at, element)| at.fingerprint(element, side));
                if value.children().len() == 1 && self.allows_bare_element() {
                    return hashes.next().unwrap_or_default();
                }
                self.combine(hashes)
            }
            _ => self.scalar_fingerprint(value, side),
        }
    }

    #[inline(always)]
    pub(crate) fn scalar_fingerprint(&self, value: ValueRef<'_>, side: Side) -> u64 {
        if let Some(meaning) = self.notation().and_then(|notation| notation.meaning(value)) {
            return hash(Some(&*meaning));
        }
        let Some(text) = value.as_str() else { return scalar(value) };
        Value::from_embedded_json(text)
            .and_then(|document| self.document_fingerprint(document, side))
            .unwrap_or_else(|| hash(Some(self.canonical(text))))
    }

    #[cold]
    fn document_fingerprint(&self, document: Value, side: Side) -> Option<u64> {
        self.has_room_for(&document).then(|| self.document().fingerprint(document.view(), side))
    }

    /// Equal only for values that differ in nothing but the order of sets and members. It breaks ties.
    pub fn content_hash(&self, value: ValueRef<'_>, side: Side) -> u64 {
        match value.kind() {
            Kind::Object => value.children().fold(Kind::Object as u64, |sum, member| {
                let key = member.key_hash() ^ u64::from(member.has(Mark::UnquotedKey));
                sum.wrapping_add(mix(key, self.member(member.key()).content_hash(member, side)))
            }),
            Kind::Array => {
                self.combine(self.elements(value, side).map(|(at, element)| at.content_hash(element, side)))
            }
            _ => scalar(value) ^ u64::from(value.has(Mark::Unquoted)),
        }
    }

    /// The members that tell what an object is: not empty, ignored, internal or the provider's choice.
    #[inline(always)]
    pub fn identifying_members<'v>(&self, object: ValueRef<'v>, mut each: impl FnMut(&Self, ValueRef<'v>)) {
        // Most members of a real block are null or `[]`. Where that is nothing, they need no look-up.
        let is_block = self.options.has_empty_rule() && !self.in_document && self.holds_fields();
        for member in object.children() {
            let is_blank = match member.kind() {
                Kind::Array => member.children().len() == 0,
                kind => kind == Kind::Null,
            };
            if (is_block && is_blank) || member.has(Mark::Incidental) {
                continue;
            }
            let at = self.member(member.key());
            let left_out = at.vacancy(member).is_some()
                || at.is_internal(member)
                || at.ignored_by().is_some()
                || (at.is_computed_only() && !at.in_computed && !self.options.strict)
                || (self.options.is_verifying() && at.is_legacy_zero(member));
            if !left_out {
                each(&at, member);
            }
        }
    }

    /// The elements of one side's array, each with its position.
    #[inline]
    pub(crate) fn elements<'v>(
        &self,
        array: ValueRef<'v>,
        side: Side,
    ) -> impl Iterator<Item = (Self, ValueRef<'v>)> {
        let only = array.children().len() == 1;
        array
            .children()
            .enumerate()
            .map(move |(index, element)| (self.element_on(side, index, element, only), element))
    }

    /// The position of one side's element before it has a partner. `only` says that its array has no other.
    #[inline]
    pub fn element_on(&self, side: Side, index: usize, element: ValueRef<'_>, only: bool) -> Self {
        let own = Some((index, element));
        let (old, new) = if side == Side::Old { (own, None) } else { (None, own) };
        // Which element an index means depends on the pairing, so it must not sway the pairing.
        if only || !self.has_rules() {
            self.element(old, new, only)
        } else {
            self.element_by_content(old, new)
        }
    }

    #[inline]
    fn combine(&self, hashes: impl Iterator<Item = u64>) -> u64 {
        if self.is_set() {
            hashes.fold(Kind::Array as u64, |sum, element| sum.wrapping_add(mix(5, element)))
        } else {
            hashes.fold(Kind::Array as u64, mix)
        }
    }
}
