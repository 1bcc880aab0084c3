//! Which element of an old array is which element of a new one. Diff, ignore and verify all ask here.
//!
//! The stages run cheapest first, each on the leftovers of the ones before:
//!
//! 1. equal fingerprints (`equal`);
//! 2. a key that names the elements (`keys`);
//! 3. their content (`content`, which weighs `evidence`);
//! 4. a key that is weaker than content, such as a rule number (`keys`);
//! 5. the kind of block that they hold (`kinds`);
//! 6. in a list, the place between paired neighbours (`list`).
//!
//! Which of these pairs may carry a value is in `tie`. Verify pairs sets in another way, which is in `matching`.

mod assign;
mod candidates;
mod census;
mod content;
mod equal;
mod evidence;
mod grade;
mod keys;
mod kinds;
mod layout;
mod leaves;
mod list;
mod matching;
pub mod names;
mod pair;
mod settle;
mod stale_ids;
mod tie;

use std::sync::OnceLock;

use setwise_model::{Kind, Mark, Origin, Shape, Value, ValueRef};

use self::keys::Key;
use crate::side::{Both, Side};
use crate::{Options, Position};

pub use list::unmoved;
pub(crate) use names::noun_hash;
pub use pair::{Pair, Pairing};
pub use tie::Tie;

/// An element's index with its fingerprint, by which these sort.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Hashed {
    fingerprint: u64,
    index: usize,
}

/// The elements of one array.
#[derive(Debug)]
struct Elements<'v> {
    values: Vec<ValueRef<'v>>,
    /// The value was no array, and stands for its only element.
    is_bare: bool,
    fingerprints: Vec<u64>,
    is_paired: Vec<bool>,
}

impl<'v> Elements<'v> {
    fn of(array: Option<ValueRef<'v>>) -> Self {
        let is_bare = array.is_some_and(|value| value.kind() != Kind::Array);
        let values = match array {
            Some(element) if is_bare => vec![element],
            Some(array) => array.children().collect(),
            None => Vec::new(),
        };
        Self { is_paired: vec![false; values.len()], values, is_bare, fingerprints: Vec::new() }
    }

    fn unpaired(&self) -> impl Iterator<Item = usize> {
        (0..self.values.len()).filter(|&index| !self.is_paired[index])
    }
}

/// The pairing of the elements of two arrays.
///
/// Time is close to linear in their size. Where the work limits of the similarity search give up,
/// elements stay unpaired, and so show as removed and added.
#[derive(Debug)]
pub struct Alignment<'a, 'v> {
    at: Position<'a>,
    old: Elements<'v>,
    new: Elements<'v>,
    pairs: Vec<Pair>,
    is_set: bool,
    /// Whether every element has a declared name that no other on its side has.
    has_distinct_names: bool,
    /// For each element, its index on the other side. It is made when the first is asked for.
    partners: OnceLock<Both<Vec<Option<usize>>>>,
}

/// Pairs the elements of two arrays. A value that is no array counts as its own only element.
///
/// They are lists unless the options say otherwise. For arrays inside larger values, see [`Position::align`].
pub fn align<'a, 'v>(old: &'v Value, new: &'v Value, options: &'a Options) -> Alignment<'a, 'v> {
    Position::root(options).align(old.view(), new.view())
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

    /// The index of the old element that the new one at this index is paired with.
    pub fn old_partner(&self, new: usize) -> Option<usize> {
        *self.partners().new.get(new)?
    }

    /// The index of the new element that the old one at this index is paired with.
    pub fn new_partner(&self, old: usize) -> Option<usize> {
        *self.partners().old.get(old)?
    }

    /// The indexes of one side's elements that have no partner: the removed ones, or the added ones.
    #[inline]
    pub fn leftovers(&self, side: Side) -> impl Iterator<Item = usize> {
        self.side(side).unpaired()
    }

    /// Whether the element at this index is one of the [leftovers](Self::leftovers).
    pub fn is_leftover(&self, side: Side, index: usize) -> bool {
        self.side(side).is_paired.get(index) == Some(&false)
    }

    /// The elements of one side.
    #[inline]
    pub fn values(&self, side: Side) -> &[ValueRef<'v>] {
        &self.side(side).values
    }

    /// Whether this side's value is no array, and stands for its only element.
    pub fn is_bare(&self, side: Side) -> bool {
        self.side(side).is_bare
    }

    /// Whether the order of the elements means nothing.
    #[inline]
    pub fn is_set(&self) -> bool {
        self.is_set
    }

    /// Whether every element has a declared name that no other on its side has.
    pub fn has_distinct_names(&self) -> bool {
        self.has_distinct_names
    }

    /// The position of the arrays.
    #[inline]
    pub fn at(&self) -> &Position<'a> {
        &self.at
    }

    /// The position of the element that has these indexes. Panics if one is out of range.
    pub fn position(&self, old: Option<usize>, new: Option<usize>) -> Position<'a> {
        let side = |elements: &Elements<'v>, index: Option<usize>| {
            index.map(|index| (index, elements.values[index]))
        };
        self.at.element(side(&self.old, old), side(&self.new, new), self.has_one_item())
    }

    /// Two arrays with no pairs yet, for a caller that chooses how to pair them, as verify does.
    pub fn unpaired(at: &Position<'a>, old: Option<ValueRef<'v>>, new: Option<ValueRef<'v>>) -> Self {
        let is_set = at.is_set()
            || at.schema.is_none() && old.iter().chain(&new).any(|array| array.has(Mark::Unordered));
        let (old, new) = (Elements::of(old), Elements::of(new));
        let mut alignment = Self {
            at: at.clone(),
            old,
            new,
            pairs: Vec::new(),
            is_set,
            has_distinct_names: false,
            partners: OnceLock::new(),
        };
        // Where a document repeats a name, as in an ECS `environment`, the last one wins: order matters.
        alignment.is_set &= !((at.in_document || at.options.semantics.origin == Origin::Document)
            && alignment.repeats_a_key());
        alignment
    }

    /// Takes the arrays for sets, whatever the schema says. Call it before any pairing.
    pub fn disregard_order(&mut self) {
        self.is_set = true;
    }

    /// Pairs the elements of [unpaired](Self::unpaired) arrays that have the same index.
    pub fn pair_by_index(&mut self) {
        for index in 0..self.old.values.len().min(self.new.values.len()) {
            self.link(index, index, Pairing::Position);
        }
    }

    /// Pairs the elements of [unpaired](Self::unpaired) arrays by their identity and content.
    pub fn pair(&mut self) {
        if self.is_one_block() {
            let is_sure = self.at.is_single() || self.one_block_is_sure();
            self.link(0, 0, Pairing::Position).is_sure = is_sure;
        } else if self.has_leftovers() {
            // Equal elements have equal keys. Where keys tell all apart, they can stand in for fingerprints.
            if let Some(key) = self.declared_key()
                && let Some(hashes) = self.distinct_names(&key)
            {
                Both { old: self.old.fingerprints, new: self.new.fingerprints } = hashes;
                self.has_distinct_names = true;
                self.pair_equal(&key.pairing);
                self.pair_leftovers(Some(&key));
            } else {
                self.take_fingerprints();
                self.pair_equal(&Pairing::Equal);
                self.pair_different();
            }
        }
        self.pairs.sort_unstable_by_key(|pair| pair.new);
    }

    /// The stages after the first.
    fn pair_different(&mut self) {
        if !self.has_leftovers() {
            return;
        }
        let mut key = self.declared_key().or_else(|| self.inferred_key());
        let is_id =
            |key: &Key| matches!(&key.pairing, Pairing::InferredKey(field) if &**field == stale_ids::ID);
        if key.as_ref().is_some_and(is_id) && self.pair_past_stale_ids() {
            key = None;
        }
        if let Some(key) = &key
            && key.is_name()
        {
            self.pair_by_name(key);
        }
        self.pair_leftovers(key.as_ref());
    }

    /// The stages after the second.
    fn pair_leftovers(&mut self, key: Option<&Key>) {
        self.pair_by_content(key);
        if let Some(key) = key
            && !key.is_name()
        {
            self.pair_by_weak_key(key);
        }
        if self.has_leftovers() {
            self.pair_by_kind();
        }
        if self.at.depth == 0 && self.at.options.semantics.is_stream && self.has_leftovers() {
            self.pair_by_layout();
        }
        if !self.is_set && self.has_leftovers() {
            self.pair_in_gaps();
        }
    }

    /// Whether each side has one element, and that is simply the block: there is nothing to choose.
    pub fn is_one_block(&self) -> bool {
        let is_keyless_list = !self.is_set && self.at.declared_key().is_empty();
        let (&[old], &[new]) = (&self.old.values[..], &self.new.values[..]) else { return false };
        let are_objects = old.kind() == Kind::Object && new.kind() == Kind::Object;
        are_objects && self.at.is_single() || is_keyless_list && !keys::may_be_unrelated(old, new)
    }

    /// Whether neither array has a second element.
    pub fn has_one_item(&self) -> bool {
        self.old.values.len() <= 1 && self.new.values.len() <= 1
    }

    /// Whether a schema says that this is a list, as opposed to an array of which nothing is known.
    pub fn is_known_list(&self) -> bool {
        !self.is_set && self.at.shape() == Some(Shape::List)
    }

    fn partners(&self) -> &Both<Vec<Option<usize>>> {
        self.partners.get_or_init(|| {
            let mut partners = Both::from_fn(|side| vec![None; self.values(side).len()]);
            for pair in &self.pairs {
                partners.old[pair.old] = Some(pair.new);
                partners.new[pair.new] = Some(pair.old);
            }
            partners
        })
    }

    fn has_leftovers(&self) -> bool {
        self.old.unpaired().next().is_some() && self.new.unpaired().next().is_some()
    }

    fn side(&self, side: Side) -> &Elements<'v> {
        if side == Side::Old { &self.old } else { &self.new }
    }

    /// An element by itself, as it is seen before it has a partner.
    fn alone(&self, side: Side, index: usize) -> (Position<'a>, ValueRef<'v>) {
        let value = self.side(side).values[index];
        (self.at.element_on(side, index, value, self.has_one_item()), value)
    }

    /// The [content hash](Position::content_hash) of one element.
    pub fn content_hash(&self, side: Side, index: usize) -> u64 {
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
    fn by_content(&self, side: Side) -> Vec<Hashed> {
        let elements = self.side(side);
        let mut order: Vec<_> = elements
            .unpaired()
            .map(|index| Hashed { fingerprint: elements.fingerprints[index], index })
            .collect();
        order.sort_unstable();
        if self.is_set {
            for twins in order.chunk_by_mut(|a, b| a.fingerprint == b.fingerprint) {
                twins.sort_by_cached_key(|twin| self.content_hash(side, twin.index));
            }
        }
        order
    }

    /// Whether an equal index settles a doubt. An array with no schema may be a set, so there it does not.
    fn position_decides(&self) -> bool {
        self.is_known_list() && self.old.values.len() == self.new.values.len()
    }

    /// Adds a pair. It is sure unless the caller says otherwise.
    fn link(&mut self, old: usize, new: usize, by: Pairing) -> &mut Pair {
        self.partners.take();
        self.old.is_paired[old] = true;
        self.new.is_paired[new] = true;
        self.pairs.push(Pair {
            old,
            new,
            by,
            is_sure: true,
            has_reliable_number: false,
            rivals: None,
            is_contested: false,
        });
        self.pairs.last_mut().expect("a pair was just added")
    }
}
