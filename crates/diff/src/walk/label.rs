//! Names an element in a path, so that the path covers it and no sibling.

use foldhash::HashMap;
use setwise_model::{Kind, Mark, Shape, Value, ValueRef};
use setwise_paths::{Segment, selector_field};

use super::context::is_port;
use crate::Alignment;
use crate::equivalence::is_container;
use crate::fingerprint::{mix, scalar};
use crate::pairing::{is_positional, name_rank};
use crate::secrets::{Secrets, is_withheld};
use crate::side::Side;

/// A longer string makes a worse label than an index.
const MAX_TEXT: usize = 120;
/// How many of an element's fields are tried, alone and in twos. Each try is a pass over both arrays.
const MAX_FIELDS: usize = 6;
/// In a larger array, two fields that are common alone are hardly ever unique together.
const MAX_FOR_TWOS: usize = 256;
/// How many different selectors one array may try, so that labelling stays linear.
const MAX_SELECTORS: usize = 64;
/// The preference of a description, which comes after every name.
const DESCRIPTION: usize = 10;

pub(super) struct Labels<'l, 'a, 'v> {
    alignment: &'l Alignment<'a, 'v>,
    secrets: &'l Secrets,
    has_secret_member: bool,
    /// Whether an added element holds a copy of a secret. A removed one may then hold that secret's old value.
    adds_a_secret: bool,
    /// For a list of fields, how often each combination of values occurs. `None` if any is secret.
    counts: HashMap<Vec<&'l str>, Option<HashMap<u64, usize>>>,
}

impl<'l, 'a, 'v> Labels<'l, 'a, 'v> {
    pub(super) fn new(alignment: &'l Alignment<'a, 'v>, secrets: &'l Secrets) -> Self {
        let mut members = alignment.old.values.iter().chain(&alignment.new.values);
        let has_secret_member = secrets.has_marks()
            && !alignment.at.options.show_sensitive
            && members.any(|member| member.has(Mark::Sensitive) || member.kind() == Kind::Unknown);
        let mut added = alignment.new.unpaired().map(|index| alignment.new.values[index]);
        let adds_a_secret =
            !alignment.at.options.show_sensitive && added.any(|element| secrets.recur_inside(element));
        Self { alignment, secrets, has_secret_member, adds_a_secret, counts: HashMap::default() }
    }

    /// `None` for a one-item block, whose `[0]` a path leaves out.
    pub(super) fn of(&mut self, old: Option<usize>, new: Option<usize>) -> Option<Segment> {
        let alignment = self.alignment;
        let values =
            [old.map(|index| alignment.old.values[index]), new.map(|index| alignment.new.values[index])];
        let element = values[1].or(values[0])?;
        let is_block =
            alignment.at.is_single() || alignment.is_known_list() && alignment.at.declared_key().is_empty();
        let is_replaced =
            old.zip(new).is_none() && !alignment.old.values.is_empty() && !alignment.new.values.is_empty();
        if element.kind() == Kind::Object && is_block && alignment.has_one_item() && !is_replaced {
            return None;
        }
        let by_content = match element.kind() {
            _ if new.is_none() && self.adds_a_secret => None,
            Kind::Object => self.selector(element, values),
            _ if alignment.is_set => {
                self.is_printable(&[], element).then(|| Segment::Exact(in_clear(element)))
            }
            _ => None,
        };
        Some(by_content.unwrap_or_else(|| self.index(old, new)))
    }

    /// Like [`Labels::of`], for an element that is only referred to. A scalar is known by its value.
    pub(super) fn of_neighbour(&mut self, old: usize, new: usize) -> Option<Segment> {
        let element = self.alignment.new.values[new];
        if element == self.alignment.old.values[old] && self.is_printable(&[], element) {
            return Some(Segment::Exact(in_clear(element)));
        }
        self.of(Some(old), Some(new))
    }

    fn index(&self, old: Option<usize>, new: Option<usize>) -> Segment {
        let alignment = self.alignment;
        let is_unpaired = |side, index: usize| alignment.side(side).is_paired.get(index) == Some(&false);
        match (old, new) {
            (_, Some(new)) if alignment.is_set && !alignment.at.is_single() => Segment::Index(new as i64),
            (Some(old), Some(new)) if old != new => Segment::NewIndex(new),
            (None, Some(new)) if is_unpaired(Side::Old, new) => Segment::NewIndex(new),
            (_, Some(new)) => Segment::Index(new as i64),
            (Some(old), None) if !alignment.is_set && !is_unpaired(Side::New, old) => {
                Segment::Index(old as i64)
            }
            (old, None) => Segment::OldIndex(old.unwrap_or_default()),
        }
    }

    fn selector(&mut self, element: ValueRef<'v>, sides: [Option<ValueRef<'v>>; 2]) -> Option<Segment> {
        let is_edited = |field: &str| match sides {
            [Some(old), Some(new)] => selector_field(old, field) != selector_field(new, field),
            _ => false,
        };
        let has_value = |field: &str| {
            selector_field(element, field)
                .is_some_and(|value| value.kind() != Kind::Null && value.as_str() != Some(""))
        };
        // A name is a name even when it is new. Any other value that just changed would make a misleading label.
        let may_label = |field: &str| has_value(field) && (name_rank(field) == Some(0) || !is_edited(field));
        let declared = self.alignment.at.declared_key().iter().map(String::as_str);
        if let Some(selector) =
            self.try_fields(declared.filter(|field| may_label(field)).collect(), element, sides)
        {
            return Some(selector);
        }
        let telling = element.children().filter(|member| self.is_telling(*member));
        let mut fields: Vec<_> = telling.map(ValueRef::key).filter(|field| may_label(field)).collect();
        fields.sort_by_cached_key(|field| (preference(field), *field));
        fields.truncate(MAX_FIELDS);

        let mut tries: Vec<_> = fields.iter().map(|field| vec![*field]).collect();
        if self.alignment.old.values.len() <= MAX_FOR_TWOS {
            for (number, first) in fields.iter().enumerate() {
                tries.extend(fields[number + 1..].iter().map(|second| vec![*first, *second]));
            }
        }
        tries.push(fields);
        tries.into_iter().find_map(|fields| self.try_fields(fields, element, sides))
    }

    /// Whether people would know an element by this member. A timeout or a size is incidental, and in a list
    /// only a name or a description says more than the index does.
    fn is_telling(&self, member: ValueRef<'_>) -> bool {
        let field = member.key();
        let is_telling = match member.kind() {
            Kind::String => true,
            Kind::Number => {
                name_rank(field).is_some()
                    || is_port(field)
                    || is_positional(field)
                    || field.ends_with("code")
            }
            _ => false,
        };
        let holds_maps = || {
            self.alignment
                .at
                .schema
                .and_then(|array| array.element())
                .is_some_and(|element| element.shape() == Shape::Map)
        };
        is_telling && (self.alignment.is_set || preference(field) <= DESCRIPTION && !holds_maps())
    }

    fn try_fields(
        &mut self,
        fields: Vec<&'l str>,
        element: ValueRef<'v>,
        sides: [Option<ValueRef<'v>>; 2],
    ) -> Option<Segment> {
        let is_spellable = |field: &&str| {
            !field.is_empty() && field.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c))
        };
        if fields.is_empty()
            || !fields.iter().all(is_spellable)
            || fields.iter().any(|field| self.secrets.recur_as_key(field))
        {
            return None;
        }
        let own = combination(&fields, element)?;
        let own_count =
            sides.iter().flatten().filter(|side| combination(&fields, **side) == Some(own)).count();
        if !self.counts.contains_key(&fields) && self.counts.len() < MAX_SELECTORS {
            self.counts.insert(fields.clone(), self.count(&fields));
        }
        (self.counts.get(&fields)?.as_ref()?.get(&own) == Some(&own_count)).then_some(())?;
        let term = |field: &&str| {
            let value = selector_field(element, field).filter(|value| self.is_printable(&[field], *value))?;
            Some(((*field).to_owned(), in_clear(value)))
        };
        fields.iter().map(term).collect::<Option<_>>().map(Segment::Select)
    }

    fn count(&self, fields: &[&str]) -> Option<HashMap<u64, usize>> {
        let mut counts = HashMap::default();
        for &element in self.alignment.old.values.iter().chain(&self.alignment.new.values) {
            if self.secrets.has_marks() && fields.iter().any(|field| self.is_marked(element, field)) {
                return None;
            }
            if let Some(key) = combination(fields, element) {
                *counts.entry(key).or_default() += 1;
            }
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

    fn is_printable(&self, fields: &[&str], value: ValueRef<'_>) -> bool {
        let mut at = self.alignment.position(None, None);
        for step in fields.iter().flat_map(|field| field.split('.')) {
            let is_array = matches!(at.shape(), Some(Shape::List | Shape::Set));
            at = if is_array { at.element(None, None, true) } else { at }.member(step);
            if self.secrets.cover(value, &at) {
                return false;
            }
        }
        // A scalar member may be the other side of one that is marked, or that has become unknown.
        let has_secret_sibling = fields.is_empty() && self.has_secret_member;
        let is_secret = value.has(Mark::Sensitive)
            || has_secret_sibling
            || is_withheld(&at)
            || self.secrets.cover(value, &at)
            || self.secrets.recur_in(value) && !at.options.show_sensitive;
        let is_scalar = !is_container(value) && !matches!(value.kind(), Kind::Unknown | Kind::Sealed);
        is_scalar
            && !is_secret
            && value.as_str().is_none_or(|text| text.len() <= MAX_TEXT || fields.is_empty())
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

fn combination(fields: &[&str], element: ValueRef<'_>) -> Option<u64> {
    fields.iter().try_fold(0, |hash, field| Some(mix(hash, scalar(selector_field(element, field)?))))
}

/// Lower for the fields by which people know an element.
fn preference(field: &str) -> usize {
    let is = |word: &str| field.to_ascii_lowercase().contains(word);
    match name_rank(field) {
        Some(rank) => rank,
        None if is("description") => DESCRIPTION,
        None if is_port(field) => DESCRIPTION + 1,
        None if is_positional(field) => DESCRIPTION + 3,
        None => DESCRIPTION + 2,
    }
}
