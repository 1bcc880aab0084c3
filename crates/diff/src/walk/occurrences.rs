//! Whether a selector fits only one element of two arrays.

use foldhash::HashMap;
use setwise_match::Side;
use setwise_match::fingerprint::{hash, mix, scalar};
use setwise_model::{Mark, ValueRef};
use setwise_paths::selector_field;

use crate::Alignment;
use crate::secrets::Secrets;

/// How many different selectors one array may try, so that labelling stays linear.
const MAX_SELECTORS: usize = 64;
/// How many columns are kept for later selectors. Each is as long as both arrays.
const MAX_COLUMNS: usize = 16;

/// One field of a selector, with the value that an element has there.
#[derive(Clone, Copy)]
pub(super) struct Term<'t> {
    pub(super) field: &'t str,
    pub(super) value: ValueRef<'t>,
    /// Whether the element is paired, and its partner has the value too.
    is_on_both_sides: bool,
    field_hash: u64,
    hash: u64,
}

impl<'t> Term<'t> {
    pub(super) fn new(field: &'t str, value: ValueRef<'t>, is_on_both_sides: bool) -> Self {
        let field_hash = hash(field);
        Self { field, value, is_on_both_sides, field_hash, hash: term_hash(field_hash, value) }
    }
}

/// The [`term_hash`] of one field in each element of both arrays, or 0 where an element lacks the field.
type Column = Vec<u64>;
/// How many elements have a sum of term hashes, for the sums that at most one pair has.
type Counts = HashMap<u64, u32>;

/// The hash of a field with its value, from the hash of the field's name.
fn term_hash(name: u64, value: ValueRef<'_>) -> u64 {
    mix(name, scalar(value))
}

pub(super) struct Occurrences<'l, 'a, 'v> {
    alignment: &'l Alignment<'a, 'v>,
    secrets: &'l Secrets,
    /// The selectors of one array share most of their fields, and looking a field up is the slow part.
    columns: HashMap<&'l str, Column>,
    /// By the hash of a selector's fields. `None` if one of them is secret in any element.
    counts: HashMap<u64, Option<Counts>>,
}

impl<'l, 'a, 'v> Occurrences<'l, 'a, 'v> {
    pub(super) fn new(alignment: &'l Alignment<'a, 'v>, secrets: &'l Secrets) -> Self {
        Self { alignment, secrets, columns: HashMap::default(), counts: HashMap::default() }
    }

    /// Whether no other element has all these values, and their fields may be named.
    pub(super) fn are_unique(&mut self, terms: &[Term<'l>]) -> bool {
        if self.is_proven_key(terms) {
            return terms.iter().all(|term| self.may_be_named(term.field));
        }
        let combination = terms.iter().map(|term| term.hash).fold(0, u64::wrapping_add);
        let own_count = if terms.iter().all(|term| term.is_on_both_sides) { 2 } else { 1 };
        let is_unique = |counts: &Option<Counts>| {
            counts.as_ref().is_some_and(|counts| counts.get(&combination) == Some(&own_count))
        };

        let fields = terms.iter().map(|term| term.field_hash).fold(0, mix);
        if let Some(counts) = self.counts.get(&fields) {
            return is_unique(counts);
        }
        if self.counts.len() == MAX_SELECTORS || !terms.iter().all(|term| self.may_be_named(term.field)) {
            return false;
        }
        let counts = self.count(terms);
        is_unique(self.counts.entry(fields).or_insert(counts))
    }

    /// Whether these are the fields by which the pairing has told all elements apart already. A rule could have
    /// kept a field from the pairing, and a mark could make one secret in another element.
    fn is_proven_key(&self, terms: &[Term<'_>]) -> bool {
        let at = self.alignment.at();
        self.alignment.has_distinct_names()
            && !at.has_rules()
            && !self.secrets.has_marks()
            && terms.iter().map(|term| term.field).eq(at.declared_key())
    }

    fn may_be_named(&self, field: &str) -> bool {
        let is_spellable =
            !field.is_empty() && field.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
        is_spellable && !self.secrets.recur_as_key(field)
    }

    fn elements(&self) -> impl Iterator<Item = ValueRef<'v>> + use<'l, 'v> {
        self.alignment.values(Side::Old).iter().chain(self.alignment.values(Side::New)).copied()
    }

    /// Counts by the fields of these terms. `None` if one of them is secret in any element.
    fn count(&mut self, terms: &[Term<'l>]) -> Option<Counts> {
        let has_secret = |element| terms.iter().any(|term| self.is_marked(element, term.field));
        if self.secrets.has_marks() && self.elements().any(has_secret) {
            return None;
        }
        let mut combinations: Column = self.elements().map(|_| 0).collect();
        for term in terms {
            for (combination, hash) in combinations.iter_mut().zip(self.column(term)) {
                *combination = combination.wrapping_add(*hash);
            }
        }
        // Several fields are tried only where they may well tell all elements apart.
        let expected = if terms.len() > 1 { self.alignment.values(Side::New).len() } else { 0 };
        let mut counts = Counts::with_capacity_and_hasher(expected, Default::default());
        for combination in combinations {
            *counts.entry(combination).or_default() += 1;
        }
        counts.retain(|_, count| *count <= 2);
        Some(counts)
    }

    fn column(&mut self, term: &Term<'l>) -> &Column {
        if self.columns.len() == MAX_COLUMNS {
            self.columns.clear();
        }
        let elements = self.elements();
        let hash_in = |element| {
            selector_field(element, term.field).map_or(0, |value| term_hash(term.field_hash, value))
        };
        self.columns.entry(term.field).or_insert_with(|| elements.map(hash_in).collect())
    }

    /// Whether the element, the field or anything between them is secret.
    fn is_marked(&self, element: ValueRef<'_>, field: &str) -> bool {
        let first = element.get(field).or_else(|| element.get(field.split('.').next()?));
        let is_marked =
            element.has(Mark::Sensitive) || first.is_some_and(|value| self.secrets.hides_by_shape(value));
        is_marked && !self.alignment.at().options().detail().show_sensitive
    }
}
