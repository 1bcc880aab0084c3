//! Which element of an old array is which element of a new one. Diff, ignore and verify all ask here.
//!
//! The stages run cheapest first, each on what the ones before left: equal fingerprints, a key,
//! similarity, and in lists the place between paired neighbours.

mod assign;
mod candidates;
mod equal;
mod keys;
mod leaves;
mod list;
mod matching;
mod score;
mod similar;

use std::fmt;
use std::sync::Arc;

use setwise_model::{Kind, Mark, Shape, ValueRef};

use crate::Position;
use crate::side::{Both, Side};

pub(crate) use keys::{is_positional, name_rank};
pub(crate) use list::unmoved;

/// Why two elements were taken for the same one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pairing {
    /// They are equal, apart from what is set aside or ignored.
    Equal,
    /// They agree in a declared key.
    Key(Arc<[String]>),
    /// They agree in a name-like field that is unique on both sides.
    InferredKey(Arc<str>),
    /// They share this percentage of their content, in which rare values weigh most.
    Similarity(u8),
    /// They stand at the same place in a list.
    Position,
}

impl fmt::Display for Pairing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Equal => f.write_str("equal content"),
            Self::Key(fields) => write!(f, "key {}", fields.join(", ")),
            Self::InferredKey(field) => write!(f, "inferred key {field}"),
            Self::Similarity(percent) => write!(f, "similarity {percent}%"),
            Self::Position => f.write_str("position"),
        }
    }
}

/// An old and a new element that are taken for the same one.
#[derive(Clone, Debug)]
pub struct Pair {
    pub(crate) old: usize,
    pub(crate) new: usize,
    pub(crate) by: Pairing,
    rivals: Option<Arc<[usize]>>,
    contested: bool,
}

impl Pair {
    /// The index in the old array.
    pub fn old_index(&self) -> usize {
        self.old
    }

    /// The index in the new array.
    pub fn new_index(&self) -> usize {
        self.new
    }

    /// Why they are paired.
    pub fn pairing(&self) -> &Pairing {
        &self.by
    }

    /// Old elements that fit the new one just as well, one for each distinct content.
    pub fn rivals(&self) -> &[usize] {
        self.rivals.as_deref().unwrap_or_default()
    }

    /// Whether a new element that was left unpaired fits the old one just as well.
    pub fn is_contested(&self) -> bool {
        self.contested
    }
}

/// The elements of one array.
#[derive(Debug)]
pub(crate) struct Elements<'v> {
    pub(crate) values: Vec<ValueRef<'v>>,
    /// The value was no array, and stands for its only element.
    pub(crate) is_bare: bool,
    fingerprints: Vec<u64>,
    pub(crate) is_paired: Vec<bool>,
}

impl<'v> Elements<'v> {
    fn of(array: Option<ValueRef<'v>>) -> Self {
        let is_bare = array.is_some_and(|value| value.kind() != Kind::Array);
        let values: Vec<_> = array.iter().flat_map(|array| array.children()).collect();
        let values = if is_bare { array.into_iter().collect() } else { values };
        Self { is_paired: vec![false; values.len()], values, is_bare, fingerprints: Vec::new() }
    }

    pub(crate) fn unpaired(&self) -> impl Iterator<Item = usize> {
        (0..self.values.len()).filter(|&index| !self.is_paired[index])
    }
}

/// The pairing of the elements of two arrays.
///
/// Time is close to linear in their size. Where the work limits of the similarity search give up,
/// elements stay unpaired, and so show as removed and added.
#[derive(Debug)]
pub struct Alignment<'a, 'v> {
    pub(crate) at: Position<'a>,
    pub(crate) old: Elements<'v>,
    pub(crate) new: Elements<'v>,
    pub(crate) pairs: Vec<Pair>,
    pub(crate) is_set: bool,
}

impl<'a> Position<'a> {
    /// Pairs the elements of two arrays here. A value that is no array counts as its own only element.
    pub fn align<'v>(&self, old: ValueRef<'v>, new: ValueRef<'v>) -> Alignment<'a, 'v> {
        let mut alignment = Alignment::unpaired(self, Some(old), Some(new));
        alignment.pair();
        alignment
    }
}

impl<'a, 'v> Alignment<'a, 'v> {
    /// The pairs, in the order of the new array.
    pub fn pairs(&self) -> &[Pair] {
        &self.pairs
    }

    /// The position of the element that has these indexes. Panics if one is out of range.
    pub fn position(&self, old: Option<usize>, new: Option<usize>) -> Position<'a> {
        let side = |elements: &Elements<'v>, index: Option<usize>| {
            index.map(|index| (index, elements.values[index]))
        };
        self.at.element(side(&self.old, old), side(&self.new, new), self.has_one_item())
    }

    pub(crate) fn unpaired(at: &Position<'a>, old: Option<ValueRef<'v>>, new: Option<ValueRef<'v>>) -> Self {
        let is_set = at.is_set()
            || at.schema.is_none() && old.iter().chain(&new).any(|array| array.has(Mark::Unordered));
        let (old, new) = (Elements::of(old), Elements::of(new));
        let mut alignment = Self { at: at.clone(), old, new, pairs: Vec::new(), is_set };
        // Where a document repeats a name, as in an ECS `environment`, the last one wins: order matters.
        alignment.is_set &= !(at.in_document && alignment.repeats_a_key());
        alignment
    }

    pub(crate) fn pair(&mut self) {
        if self.is_one_block() {
            self.link(0, 0, Pairing::Position);
        } else if self.has_open_sides() {
            // Equal elements have equal keys. Where keys tell all apart, they can stand in for fingerprints.
            if let Some(keys) = self.distinct_keys() {
                [self.old.fingerprints, self.new.fingerprints] = keys;
                let key = self.at.declared_key();
                self.pair_equal(&Pairing::Key(key.into()));
                self.pair_leftovers(key);
            } else {
                self.take_fingerprints();
                self.pair_equal(&Pairing::Equal);
                self.pair_different();
            }
        }
        self.pairs.sort_unstable_by_key(|pair| pair.new);
    }

    fn pair_different(&mut self) {
        if self.has_open_sides() {
            let key = self.pair_by_key();
            self.pair_leftovers(&key);
        }
    }

    /// `key` names the elements.
    fn pair_leftovers(&mut self, key: &[String]) {
        self.pair_similar(key);
        if !self.is_set && self.has_open_sides() {
            self.pair_in_gaps();
        }
    }

    /// Whether each side has one element, and that is simply the block: there is nothing to choose.
    pub(crate) fn is_one_block(&self) -> bool {
        let is_keyless_list = !self.is_set && self.at.declared_key().is_empty();
        let (&[old], &[new]) = (&self.old.values[..], &self.new.values[..]) else { return false };
        let are_objects = old.kind() == Kind::Object && new.kind() == Kind::Object;
        are_objects && self.at.is_single() || is_keyless_list && !keys::may_be_unrelated(old, new)
    }

    pub(crate) fn has_one_item(&self) -> bool {
        self.old.values.len() <= 1 && self.new.values.len() <= 1
    }

    /// Whether a schema says that this is a list, as opposed to an array of which nothing is known.
    pub(crate) fn is_known_list(&self) -> bool {
        !self.is_set && self.at.shape() == Some(Shape::List)
    }

    fn has_open_sides(&self) -> bool {
        self.old.unpaired().next().is_some() && self.new.unpaired().next().is_some()
    }

    pub(crate) fn side(&self, side: Side) -> &Elements<'v> {
        if side == Side::Old { &self.old } else { &self.new }
    }

    /// An element by itself, as it is seen before it has a partner.
    pub(crate) fn alone(&self, side: Side, index: usize) -> (Position<'a>, ValueRef<'v>) {
        let value = self.side(side).values[index];
        (self.at.element_on(side, index, value, self.has_one_item()), value)
    }

    pub(crate) fn content_hash(&self, side: Side, index: usize) -> u64 {
        let (at, value) = self.alone(side, index);
        at.content_hash(value, side)
    }

    fn take_fingerprints(&mut self) {
        Both { old: self.old.fingerprints, new: self.new.fingerprints } = Both::from_fn(|side| {
            let elements = (0..self.side(side).values.len()).map(|index| self.alone(side, index));
            elements.map(|(at, value)| at.fingerprint(value, side)).collect()
        });
    }

    /// The unpaired elements by fingerprint. In a set, the order depends on their content alone.
    fn by_content(&self, side: Side) -> Vec<(u64, usize)> {
        let elements = self.side(side);
        let mut order: Vec<_> =
            elements.unpaired().map(|index| (elements.fingerprints[index], index)).collect();
        order.sort_unstable();
        for twins in order.chunk_by_mut(|a, b| a.0 == b.0).filter(|twins| self.is_set && twins.len() > 1) {
            twins.sort_by_cached_key(|&(_, index)| self.content_hash(side, index));
        }
        order
    }

    pub(crate) fn link(&mut self, old: usize, new: usize, by: Pairing) -> &mut Pair {
        (self.old.is_paired[old], self.new.is_paired[new]) = (true, true);
        self.pairs.push(Pair { old, new, by, rivals: None, contested: false });
        self.pairs.last_mut().expect("a pair was just added")
    }
}
