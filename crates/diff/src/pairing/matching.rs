//! The pairing of a planned set with a later one, where an unknown may have become anything.
//!
//! Compatibility is no equivalence, so taking the first fit can strand an element. This finds a maximum
//! matching, as a flow between classes of identical elements.

use foldhash::HashMap;
use petgraph::algo::dinics;
use petgraph::graph::{DiGraph, NodeIndex};

use super::assign::{Edge, components, ends, rank};
use super::candidates::ALL_PAIRS;
use super::leaves::{Bag, Collector, has_unreadable_parts};
use super::{Alignment, Hashed, Pairing};
use crate::side::Side;

/// The indexes of elements that are interchangeable.
type Class = Vec<usize>;

impl Alignment<'_, '_> {
    /// Pairs as many later elements as possible with planned ones that they `fit`.
    ///
    /// A planned element that fits any later one counts as paired: elements with unknowns may merge.
    /// Returns the later elements that fit the plan but are one too many.
    pub(crate) fn pair_compatible(&mut self, fits: impl Fn(&Self, usize, usize) -> bool) -> Vec<usize> {
        if self.has_one_item() {
            // There is nothing to order or look up, and sets nested deep would hash their content again and again.
            (self.old.fingerprints, self.new.fingerprints) = (vec![0], vec![0]);
        } else {
            self.take_fingerprints();
        }
        let (mut planned, mut later) = (self.classes(Side::Old), self.classes(Side::New));
        let mut edges = self.candidates(&planned, &later);
        edges.retain(|edge| fits(self, planned[edge.old][0], later[edge.new][0]));

        for class in ends(&edges, |edge| edge.old) {
            planned[class].iter().for_each(|&index| self.old.is_paired[index] = true);
        }
        let compatible = ends(&edges, |edge| edge.new);
        components(&mut edges, |edges| {
            for (edge, units) in edges.iter().zip(flow(edges, &planned, &later)) {
                for _ in 0..units {
                    if let (Some(old), Some(new)) = (planned[edge.old].pop(), later[edge.new].pop()) {
                        self.link(old, new, Pairing::Equal);
                    }
                }
            }
        });
        compatible.into_iter().flat_map(|class| &later[class]).copied().collect()
    }

    /// Pairs the nearest among the elements that fit nothing, so that the walk can name the field.
    pub(crate) fn pair_nearest(&mut self, surplus: &[usize]) {
        surplus.iter().for_each(|&index| self.new.is_paired[index] = true);
        self.pair_different();
        surplus.iter().for_each(|&index| self.new.is_paired[index] = false);
        self.pairs.sort_unstable_by_key(|pair| pair.new);
    }

    fn classes(&self, side: Side) -> Vec<Class> {
        let values = &self.side(side).values;
        let order = self.by_content(side);
        // A rule may name an element by its index, and then equal elements are not interchangeable.
        let same = |a: &Hashed, b: &Hashed| {
            !self.at.has_rules() && a.fingerprint == b.fingerprint && values[a.index] == values[b.index]
        };
        order.chunk_by(same).map(|class| class.iter().map(|element| element.index).collect()).collect()
    }

    /// The pairs of classes that may be compatible: they must share every leaf that is known.
    fn candidates(&self, planned: &[Class], later: &[Class]) -> Vec<Edge> {
        let edge = |old, new| Edge { old, new, ..Edge::default() };
        if planned.len() * later.len() <= ALL_PAIRS {
            return (0..planned.len())
                .flat_map(|old| (0..later.len()).map(move |new| edge(old, new)))
                .collect();
        }
        let mut equal: HashMap<u64, Vec<usize>> = HashMap::default();
        for (number, class) in later.iter().enumerate() {
            equal.entry(self.new.fingerprints[class[0]]).or_default().push(number);
        }
        let is_open = |side, class: &Class| has_unreadable_parts(self.side(side).values[class[0]]);
        let open_later: Vec<_> =
            (0..later.len()).filter(|&number| is_open(Side::New, &later[number])).collect();
        let may_differ =
            self.at.has_rules() || self.at.options.is_inputs_to_outputs() || !open_later.is_empty();

        let (mut edges, mut index) = (Vec::new(), None);
        for (old, class) in planned.iter().enumerate() {
            let twins = equal.get(&self.old.fingerprints[class[0]]);
            if !is_open(Side::Old, class) && (twins.is_some() || !may_differ) {
                edges.extend(twins.into_iter().flatten().map(|&new| edge(old, new)));
                continue;
            }
            let index = index.get_or_insert_with(|| {
                LeafIndex::new(later.iter().map(|class| self.bag(Side::New, class[0])))
            });
            edges.extend(index.holding(&self.bag(Side::Old, class[0])).into_iter().map(|new| edge(old, new)));
        }
        edges
    }

    fn bag(&self, side: Side, index: usize) -> Bag {
        let (at, element) = self.alone(side, index);
        let mut bag = Collector::default().bag(&at, element, side);
        // An empty block may have filled up, where the later side has more than the plan states.
        bag.leaves.retain(|leaf| !leaf.is_block);
        bag
    }
}

/// The later elements by their leaves.
struct LeafIndex {
    bags: Vec<Bag>,
    postings: HashMap<u64, Vec<usize>>,
}

impl LeafIndex {
    fn new(bags: impl Iterator<Item = Bag>) -> Self {
        let (bags, mut postings): (Vec<_>, HashMap<u64, Vec<usize>>) = (bags.collect(), HashMap::default());
        for (number, bag) in bags.iter().enumerate() {
            bag.leaves.iter().for_each(|leaf| postings.entry(leaf.id).or_default().push(number));
        }
        Self { bags, postings }
    }

    /// Those that have every leaf of `planned` at the paths that they have at all.
    fn holding(&self, planned: &Bag) -> Vec<usize> {
        let rarest = planned
            .leaves
            .iter()
            .filter_map(|leaf| self.postings.get(&leaf.id))
            .min_by_key(|list| list.len());
        let holds = |&number: &usize| {
            let leaves = &self.bags[number].leaves;
            planned.leaves.iter().all(|leaf| {
                leaves.binary_search_by_key(&(leaf.path, leaf.id), |other| (other.path, other.id)).is_ok()
                    || leaves.binary_search_by_key(&leaf.path, |other| other.path).is_err()
            })
        };
        match rarest {
            Some(list) => list.iter().copied().filter(holds).collect(),
            None => (0..self.bags.len()).filter(holds).collect(),
        }
    }
}

/// How many elements each edge of one component pairs.
fn flow(edges: &[Edge], planned: &[Class], later: &[Class]) -> Vec<u32> {
    let size = |class: &Class| class.len() as u32;
    if let [only] = edges {
        return vec![size(&planned[only.old]).min(size(&later[only.new]))];
    }
    let (old, new) = (ends(edges, |edge| edge.old), ends(edges, |edge| edge.new));
    let [source, sink] = [0, 1].map(|offset| (old.len() + new.len() + offset) as u32);
    let (from, to) = (|class| rank(&old, class) as u32, |class| (old.len() + rank(&new, class)) as u32);
    let middle = edges.iter().map(|edge| (from(edge.old), to(edge.new), size(&planned[edge.old])));
    let supply = old.iter().map(|&class| (source, from(class), size(&planned[class])));
    let demand = new.iter().map(|&class| (to(class), sink, size(&later[class])));
    let network = DiGraph::<(), u32>::from_edges(middle.chain(supply).chain(demand));
    dinics(&network, NodeIndex::from(source), NodeIndex::from(sink)).1
}
