//! Whether a selector fits only one element of two arrays.

use foldhash::HashMap;
use setwise_model::{Mark, ValueRef};
use setwise_paths::selector_field;

use crate::Alignment;
use crate::fingerprint::{mix, scalar};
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
    pub(super) is_on_both_sides: bool,
}

/// The hash of one field's value in each element of both arrays.
type Column = Vec<Option<u64>>;
/// How many elements have each combination of values.
type Counts = HashMap<u64, u32>;

pub(super) struct Occurrences<'l, 'a, 'v> {
    alignment: &'l Alignment<'a, 'v>,
    secrets: &'l Secrets,
    /// The selectors of one array share most of their fields, and looking a field up is the slow part.
    columns: HashMap<&'l str, Column>,
    /// By a selector's fields. `None` if one of them is secret in any element.
    counts: HashMap<Vec<&'l str>, Option<Counts>>,
    /// The fields of the selector at hand.
    fields: Vec<&'l str>,
}

impl<'l, 'a, 'v> Occurrences<'l, 'a, 'v> {
    pub(super) fn new(alignment: &'l Alignment<'a, 'v>, secrets: &'l Secrets) -> Self {
        Self {
            alignment,
            secrets,
            columns: HashMap::default(),
            counts: HashMap::default(),
            fields: Vec::new(),
        }
    }

    /// Whether no other element has all these values, and their fields may be named.
    pub(super) fn are_unique(&mut self, terms: &[Term<'l>]) -> bool {
        if self.is_proven_key(terms) {
            return terms.iter().all(|term| self.may_be_named(term.field));
        }
        let combination = terms.iter().fold(0, |hash, term| mix(hash, scalar(term.value)));
        let own_count = if terms.iter().all(|term| term.is_on_both_sides) { 2 } else { 1 };
        let is_unique = |counts: &Option<Counts>| {
            counts.as_ref().is_some_and(|counts| counts.get(&combination) == Some(&own_count))
        };

        self.fields.clear();
        self.fields.extend(terms.iter().map(|term| term.field));
        if let Some(counts) = self.counts.get(&self.fields) {
            return is_unique(counts);
        }
        if self.counts.len() == MAX_SELECTORS || !self.fields.iter().all(|field| self.may_be_named(field)) {
            return false;
        }
        let counts = self.count();
        is_unique(self.counts.entry(self.fields.clone()).or_insert(counts))
    }

    /// Whether these are the fields by which the pairing has told all elements apart already. A rule could have
    /// kept a field from the pairing, and a mark could make one secret in another element.
    fn is_proven_key(&self, terms: &[Term<'_>]) -> bool {
        let at = &self.alignment.at;
        self.alignment.has_distinct_names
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
        self.alignment.old.values.iter().chain(&self.alignment.new.values).copied()
    }

    /// `None` if one of the fields is secret in any element.
    fn count(&mut self) -> Option<Counts> {
        let has_secret = |element| self.fields.iter().any(|field| self.is_marked(element, field));
        if self.secrets.has_marks() && self.elements().any(has_secret) {
            return None;
        }
        let mut combinations: Column = self.elements().map(|_| Some(0)).collect();
        for &field in &self.fields {
            if self.columns.len() == MAX_COLUMNS {
                self.columns.clear();
            }
            let elements = self.elements();
            let column = self.columns.entry(field).or_insert_with(|| {
                elements.map(|element| selector_field(element, field).map(scalar)).collect()
            });
            for (combination, value) in combinations.iter_mut().zip(column) {
                *combination = combination.zip(*value).map(|(earlier, value)| mix(earlier, value));
            }
        }
        let mut counts = Counts::default();
        for combination in combinations.into_iter().flatten() {
            *counts.entry(combination).or_default() += 1;
        }
        Some(counts)
    }

    /// Whether the element, the field or anything between them is secret.
    fn is_marked(&self, element: ValueRef<'_>, field: &str) -> bool {
        let first = element.get(field).or_else(|| element.get(field.split('.').next()?));
        let is_marked =
            element.has(Mark::Sensitive) || first.is_some_and(|value| self.secrets.hides_by_shape(value));
        is_marked && !self.alignment.at.options.show_sensitive
    }
}
