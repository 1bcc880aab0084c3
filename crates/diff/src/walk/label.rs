//! Names an element in a path, so that the path covers it and no sibling.

use setwise_match::Side;
use setwise_match::names::{is_positional, name_rank};
use setwise_model::{Kind, Mark, Shape, Value, ValueRef};
use setwise_paths::{Segment, selector_field};

use super::context::mentions_port;
use super::occurrences::{Occurrences, Term};
use crate::secrets::{Secrets, is_withheld};
use crate::{Alignment, Position};

/// A longer string makes a worse label than an index.
const MAX_TEXT: usize = 120;
/// How many of an element's fields are tried, alone and in twos. Each try is a pass over both arrays.
const MAX_FIELDS: usize = 6;
/// In a larger array, two fields that are common alone are hardly ever unique together.
const MAX_FOR_TWOS: usize = 256;
/// The preference of a description, which comes after every name.
const DESCRIPTION: usize = 10;

pub(super) struct Labels<'l, 'a, 'v> {
    alignment: &'l Alignment<'a, 'v>,
    /// The position of no element in particular.
    element_at: Position<'a>,
    secrets: &'l Secrets,
    has_secret_member: bool,
    /// Whether an added element holds a copy of a secret. A removed one may then hold that secret's old value.
    adds_a_secret: bool,
    occurrences: Occurrences<'l, 'a, 'v>,
}

impl<'l, 'a, 'v> Labels<'l, 'a, 'v> {
    pub(super) fn new(alignment: &'l Alignment<'a, 'v>, secrets: &'l Secrets) -> Self {
        let mut members = alignment.values(Side::Old).iter().chain(alignment.values(Side::New));
        let has_secret_member = secrets.has_marks()
            && !alignment.at().options().detail().show_sensitive
            && members.any(|member| member.has(Mark::Sensitive) || member.kind() == Kind::Unknown);
        let mut added = alignment.leftovers(Side::New).map(|index| alignment.values(Side::New)[index]);
        let adds_a_secret = !alignment.at().options().detail().show_sensitive
            && added.any(|element| secrets.recur_inside(element));
        Self {
            alignment,
            element_at: alignment.position(None, None),
            secrets,
            has_secret_member,
            adds_a_secret,
            occurrences: Occurrences::new(alignment, secrets),
        }
    }

    /// `None` for a one-item block, whose `[0]` a path leaves out.
    pub(super) fn of(&mut self, old: Option<usize>, new: Option<usize>) -> Option<Segment> {
        let alignment = self.alignment;
        let values = [
            old.map(|index| alignment.values(Side::Old)[index]),
            new.map(|index| alignment.values(Side::New)[index]),
        ];
        let element = values[1].or(values[0])?;
        let is_block = alignment.at().is_single()
            || alignment.is_known_list() && alignment.at().declared_key().is_empty();
        let is_replaced = old.zip(new).is_none()
            && !alignment.values(Side::Old).is_empty()
            && !alignment.values(Side::New).is_empty();
        if element.kind() == Kind::Object && is_block && alignment.has_one_item() && !is_replaced {
            return None;
        }
        let by_content = match element.kind() {
            _ if new.is_none() && self.adds_a_secret => None,
            Kind::Object => self.selector(element, new.and(values[0])),
            _ if alignment.is_set() => {
                self.is_printable(None, element).then(|| Segment::Exact(in_clear(element)))
            }
            _ => None,
        };
        Some(by_content.unwrap_or_else(|| self.index(old, new)))
    }

    /// Like [`Labels::of`], for an element that is only referred to. A scalar is known by its value.
    pub(super) fn of_neighbour(&mut self, old: usize, new: usize) -> Option<Segment> {
        let element = self.alignment.values(Side::New)[new];
        if element == self.alignment.values(Side::Old)[old] && self.is_printable(None, element) {
            return Some(Segment::Exact(in_clear(element)));
        }
        self.of(Some(old), Some(new))
    }

    fn index(&self, old: Option<usize>, new: Option<usize>) -> Segment {
        let alignment = self.alignment;
        let is_unpaired = |side, index: usize| alignment.is_leftover(side, index);
        match (old, new) {
            (_, Some(new)) if alignment.is_set() && !alignment.at().is_single() => Segment::Index(new as i64),
            (Some(old), Some(new)) if old != new => Segment::NewIndex(new),
            (None, Some(new)) if is_unpaired(Side::Old, new) => Segment::NewIndex(new),
            (_, Some(new)) => Segment::Index(new as i64),
            (Some(old), None) if !alignment.is_set() && !is_unpaired(Side::New, old) => {
                Segment::Index(old as i64)
            }
            (old, None) => Segment::OldIndex(old.unwrap_or_default()),
        }
    }

    /// `before` is the old side of an element that has both.
    fn selector(&mut self, element: ValueRef<'v>, before: Option<ValueRef<'v>>) -> Option<Segment> {
        let mut terms = Vec::with_capacity(MAX_FIELDS);
        let mut is_key_edited = false;
        for field in self.alignment.at().declared_key() {
            if let Some(value) = selector_field(element, field) {
                is_key_edited |=
                    before.and_then(|before| selector_field(before, field)).is_some_and(|old| old != value);
                terms.extend(term(field, value, before));
            }
        }
        // What is left of an edited key, such as a port's protocol, tells less than a name does.
        if !(is_key_edited && element.get("name").is_some())
            && let Some(selector) = self.try_terms(&terms)
        {
            return Some(selector);
        }

        let mut members = Vec::with_capacity(element.children().len());
        for member in element.children().filter(|member| self.is_telling(*member)) {
            members.push((preference(member.key()), member.key(), member));
        }
        members.sort_unstable_by_key(|&(preference, field, _)| (preference, field));
        terms.clear();
        for term in
            members.into_iter().filter_map(|(_, field, value)| term(field, value, before)).take(MAX_FIELDS)
        {
            if let Some(selector) = self.try_terms(&[term]) {
                return Some(selector);
            }
            terms.push(term);
        }
        if self.alignment.values(Side::Old).len() <= MAX_FOR_TWOS {
            for (number, &first) in terms.iter().enumerate() {
                for &second in &terms[number + 1..] {
                    if let Some(selector) = self.try_terms(&[first, second]) {
                        return Some(selector);
                    }
                }
            }
        }
        self.try_terms(&terms)
    }

    /// Whether people would know an element by this member. A timeout or a size is incidental, and in a list
    /// only a name or a description says more than the index does.
    fn is_telling(&self, member: ValueRef<'_>) -> bool {
        let field = member.key();
        let is_telling = match member.kind() {
            Kind::String => true,
            Kind::Number => {
                name_rank(field).is_some()
                    || mentions_port(field)
                    || is_positional(field)
                    || field.ends_with("code")
            }
            _ => false,
        };
        let holds_maps = || {
            self.alignment
                .at()
                .schema()
                .and_then(|array| array.element())
                .is_some_and(|element| element.shape() == Shape::Map)
        };
        is_telling && (self.alignment.is_set() || preference(field) <= DESCRIPTION && !holds_maps())
    }

    /// The selector of these terms, if it may be printed and fits no other element.
    fn try_terms(&mut self, terms: &[Term<'l>]) -> Option<Segment> {
        if terms.is_empty() || !self.occurrences.are_unique(terms) {
            return None;
        }
        let mut selector = Vec::with_capacity(terms.len());
        for &Term { field, value, .. } in terms {
            if !self.is_printable(Some(field), value) {
                return None;
            }
            selector.push((field.to_owned(), in_clear(value)));
        }
        Some(Segment::Select(selector))
    }

    /// `field` is where in an element the value stands, or `None` if it is the element.
    fn is_printable(&self, field: Option<&str>, value: ValueRef<'_>) -> bool {
        let mut at = self.element_at.clone();
        for step in field.iter().flat_map(|field| field.split(['.'])) {
            let is_array = matches!(at.shape(), Some(Shape::List | Shape::Set));
            at = if is_array { at.element(None, None, true) } else { at }.member(step);
            if self.secrets.cover(value, &at) {
                return false;
            }
        }
        // A scalar member may be the other side of one that is marked, or that has become unknown.
        let has_secret_sibling = field.is_none() && self.has_secret_member;
        let is_secret = value.has(Mark::Sensitive)
            || has_secret_sibling
            || is_withheld(&at)
            || self.secrets.cover(value, &at)
            || self.secrets.recur_in(value) && !at.options().detail().show_sensitive;
        let is_scalar = !value.is_container() && !matches!(value.kind(), Kind::Unknown | Kind::Sealed);
        is_scalar && !is_secret && value.as_str().is_none_or(|text| text.len() <= MAX_TEXT || field.is_none())
    }
}

/// A scalar that may be printed. With `show_sensitive` it can be a part of a secret, which `Display` hides.
fn in_clear(scalar: ValueRef<'_>) -> Value {
    if scalar.is_secret()
        && let Ok(copy) = scalar.reveal().parse()
    {
        return copy;
    }
    scalar.to_value()
}

/// `None` if the field's value would make no good label. `before` is the old side of an element that has both.
fn term<'t>(field: &'t str, value: ValueRef<'t>, before: Option<ValueRef<'t>>) -> Option<Term<'t>> {
    if value.kind() == Kind::Null || value.as_str() == Some("") {
        return None;
    }
    let is_edited = before.is_some_and(|before| selector_field(before, field) != Some(value));
    // A name is a name even when it is new. Any other value that just changed would make a misleading label.
    if is_edited && name_rank(field) != Some(0) {
        return None;
    }
    Some(Term::new(field, value, before.is_some() && !is_edited))
}

/// Lower for the fields by which people know an element.
fn preference(field: &str) -> usize {
    let has = |word: &[u8]| field.as_bytes().windows(word.len()).any(|part| part.eq_ignore_ascii_case(word));
    match name_rank(field) {
        Some(rank) => rank,
        None if has(b"description") => DESCRIPTION,
        None if mentions_port(field) => DESCRIPTION + 1,
        None if is_positional(field) => DESCRIPTION + 3,
        None => DESCRIPTION + 2,
    }
}
