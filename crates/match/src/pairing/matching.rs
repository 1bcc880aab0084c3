//! The pairing of a planned set with a later one, where an unknown may have become anything.
//!
//! Compatibility is no equivalence, so taking the first fit can strand an element. This finds a maximum
//! matching, as a flow between classes of interchangeable elements.

use foldhash::HashMap;
use petgraph::algo::dinics;
use petgraph::graph::{DiGraph, NodeIndex};
use setwise_model::{Mark, ValueRef};

use super::assign::{Edge, components, ends, rank};
use super::candidates::ALL_PAIRS;
use super::leaves::{Bag, Collector, has_unreadable_parts};
use super::{Alignment, Hashed, Pairing};
use crate::Position;
use crate::options::{Mode, Stage};
use crate::side::Side;

/// The indexes of elements that are interchangeable.
type Class = Vec<usize>;

/// Says whether a later value completes a planned one, at a position.
type Fits<'f> = &'f dyn Fn(ValueRef<'_>, ValueRef<'_>, &Position<'_>) -> bool;

impl Alignment<'_, '_> {
    /// Pairs as many later elements as possible with planned ones that they `fit`.
    ///
    /// A planned element that fits any later one counts as paired: elements with unknowns may merge.
    /// Returns the later elements that fit the plan but are one too many.
    pub fn pair_compatible(&mut self, fits: Fits<'_>) -> Vec<usize> {
        if self.has_one_item() {
            // There is nothing to order or look up, and sets nested deep would hash their content again and again.
            (self.old.fingerprints, self.new.fingerprints) = (vec![0], vec![0]);
        } else {
            self.take_fingerprints();
        }
        let mut planned = self.classes(Side::Old, fits);
        let mut later = self.classes(Side::New, fits);
        let mut edges = self.candidates(&planned, &later);
        edges.retain(|edge| {
            let (old, new) = (planned[edge.old][0], later[edge.new][0]);
            fits(self.old.values[old], self.new.values[new], &self.position(Some(old), Some(new)))
        });

        for class in ends(&edges, |edge| edge.old) {
            for &index in &planned[class] {
                self.old.is_paired[index] = true;
            }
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
    pub fn pair_nearest(&mut self, surplus: &[usize]) {
        for &index in surplus {
            self.new.is_paired[index] = true;
        }
        self.pair_different();
        for &index in surplus {
            self.new.is_paired[index] = false;
        }
        self.pairs.sort_unstable_by_key(|pair| pair.new);
    }

    /// Two elements are interchangeable if each fits the other, and the same rules reach them. A rule may name
    /// one of them by its index.
    fn classes(&self, side: Side, fits: Fits<'_>) -> Vec<Class> {
        let values = &self.side(side).values;
        let position = |index| match side {
            Side::Old => self.position(Some(index), None),
            Side::New => self.position(None, Some(index)),
        };
        let are_interchangeable = |first: &Hashed, second: &Hashed| {
            if first.fingerprint != second.fingerprint {
                return false;
            }
            let (at, one, other) = (position(first.index), values[first.index], values[second.index]);
            // A sealed secret fits anything, so fitting each other does not make such elements alike.
            let fit_each_other =
                || !one.contains(Mark::Sensitive) && fits(one, other, &at) && fits(other, one, &at);
            at.cursor == position(second.index).cursor && (one == other || fit_each_other())
        };
        let order = self.by_content(side);
        let classes = order.chunk_by(are_interchangeable);
        classes.map(|class| class.iter().map(|element| element.index).collect()).collect()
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
        let is_unreadable = |side, class: &Class| has_unreadable_parts(self.side(side).values[class[0]]);
        // Whether elements with other fingerprints can fit, although all of the planned one is known.
        let may_differ = self.at.has_rules()
            || self.at.options.is_inputs_to_outputs()
            || self.at.options.mode != Mode::Verify(Stage::Replanned)
            || later.iter().any(|class| is_unreadable(Side::New, class));

        let (mut edges, mut index) = (Vec::new(), None);
        for (old, class) in planned.iter().enumerate() {
            let twins = equal.get(&self.old.fingerprints[class[0]]);
            if !is_unreadable(Side::Old, class) && (twins.is_some() || !may_differ) {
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
            for leaf in &bag.leaves {
                postings.entry(leaf.id).or_default().push(number);
            }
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
    let (old, new) = (ends(edges, |edge| edge.old), ends(edges, |edge| edge.new));
    // Taking the first fit mostly uses up one side, and then no flow can pair more.
    let mut supply: Vec<_> = old.iter().map(|&class| size(&planned[class])).collect();
    let mut demand: Vec<_> = new.iter().map(|&class| size(&later[class])).collect();
    let mut first_fit = Vec::with_capacity(edges.len());
    for edge in edges {
        let (left, wanted) = (&mut supply[rank(&old, edge.old)], &mut demand[rank(&new, edge.new)]);
        let units = (*left).min(*wanted);
        *left -= units;
        *wanted -= units;
        first_fit.push(units);
    }
    if supply.iter().all(|&left| left == 0) || demand.iter().all(|&wanted| wanted == 0) {
        return first_fit;
    }

    let [source, sink] = [0, 1].map(|offset| (old.len() + new.len() + offset) as u32);
    let (from, to) = (|class| rank(&old, class) as u32, |class| (old.len() + rank(&new, class)) as u32);
    let middle = edges.iter().map(|edge| (from(edge.old), to(edge.new), size(&planned[edge.old])));
    let supply = old.iter().map(|&class| (source, from(class), size(&planned[class])));
    let demand = new.iter().map(|&class| (to(class), sink, size(&later[class])));
    let network = DiGraph::<(), u32>::from_edges(middle.chain(supply).chain(demand));
    let (_, flow_by_edge) = dinics(&network, NodeIndex::from(source), NodeIndex::from(sink));
    flow_by_edge
}
