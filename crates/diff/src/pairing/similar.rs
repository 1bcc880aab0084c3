//! The third stage: pairing by content.

use foldhash::HashMap;

use super::assign::{Edge, assign};
use super::candidates::{ALL_PAIRS, Round};
use super::leaves::{Bag, Collector, has_open_parts};
use super::score::{Census, Overlap};
use super::{Alignment, Pairing};
use crate::equivalence::is_container;
use crate::side::Side;

/// How many of the elements that are paired already go into the census of what is common.
const SAMPLE: usize = 256;

/// The unpaired arrays and objects of both sides, ready to be scored.
struct Leftovers<'k> {
    indexes: [Vec<usize>; 2],
    bags: [Vec<Bag>; 2],
    collector: Collector<'k>,
    is_large: bool,
}

impl Leftovers<'_> {
    fn overlap(&self, old: usize, new: usize) -> Overlap {
        Overlap::of([&self.bags[0][old], &self.bags[1][new]], &self.collector, self.is_large)
    }

    /// The pairs that are alike enough. `in_place` holds for a pair whose places suggest it.
    fn edges(&self, in_place: impl Fn(usize, usize) -> bool) -> Vec<Edge> {
        let sizes = [self.bags[0].len(), self.bags[1].len()];
        let mut edges = Vec::new();
        let mut try_pair = |old, new, is_combination: bool| {
            let overlap = self.overlap(old, new);
            let fits =
                overlap.suffices(in_place(old, new)) || is_combination && overlap.suffices_as_combination();
            edges.extend(fits.then(|| Edge { old, new, score: overlap.score() }));
            fits.then_some(overlap)
        };
        if sizes[0] * sizes[1] <= ALL_PAIRS || sizes.contains(&1) {
            (0..sizes[1]).for_each(|new| (0..sizes[0]).for_each(|old| _ = try_pair(old, new, false)));
            return edges;
        }
        let mut open = sizes.map(|size| (0..size).collect::<Vec<_>>());
        for round in Round::ALL {
            let mut settled = sizes.map(|size| vec![false; size]);
            for (old, new, is_alone) in round.propose([&self.bags[0], &self.bags[1]], [&open[0], &open[1]]) {
                let is_combination = is_alone && round == Round::Combination && self.is_large;
                // A unique number may be a priority that passed to another element.
                let is_telling = |overlap: Overlap| overlap.has_evidence || round != Round::UniqueLeaf;
                if try_pair(old, new, is_combination).is_some_and(is_telling) && is_alone {
                    (settled[0][old], settled[1][new]) = (true, true);
                }
            }
            open.iter_mut().zip(&settled).for_each(|(open, settled)| open.retain(|&index| !settled[index]));
        }
        edges.sort_unstable_by_key(|edge| (edge.new, edge.old));
        edges.dedup_by_key(|edge| (edge.new, edge.old));
        edges
    }
}

impl Alignment<'_, '_> {
    pub(super) fn pair_similar(&mut self, key: &[String]) {
        let Some(leftovers) = self.leftovers(key) else { return };
        let [old, new] = &leftovers.indexes;
        let gaps: HashMap<_, _> =
            if self.is_set { HashMap::default() } else { self.facing_in_gaps(false).collect() };
        // A sole leftover that is wholly unknown has nothing to compare, and nothing else to be.
        let is_sole = |i: usize, j: usize| {
            old.len() == 1
                && new.len() == 1
                && [(0, i), (1, j)].iter().any(|&(s, n)| leftovers.bags[s][n].leaves.is_empty())
        };
        let in_place =
            |i, j| self.at.options.is_verifying() || gaps.get(&old[i]) == Some(&new[j]) || is_sole(i, j);
        let mut edges = leftovers.edges(in_place);
        if old.len() * new.len() > ALL_PAIRS {
            edges.extend(self.edges_in_place(&leftovers, &gaps));
        }
        let distance = |edge: &Edge| if self.is_set { 0 } else { old[edge.old].abs_diff(new[edge.new]) };
        let ties = self.at.has_rules().then(|| edges.clone());
        let chosen = assign(edges, distance);
        let first = self.pairs.len();
        for edge in &chosen {
            self.link(old[edge.old], new[edge.new], Pairing::Similarity((edge.score / 10) as u8));
        }
        if let Some(edges) = ties {
            self.note_ties(&leftovers.indexes, &edges, &chosen, first);
        }
    }

    fn leftovers<'k>(&self, key: &'k [String]) -> Option<Leftovers<'k>> {
        let sides = [Side::Old, Side::New];
        // Bags are made in the order of the file, which is far kinder to the cache than that of the content.
        let mut indexes = sides.map(|side| {
            let elements = self.side(side);
            elements.unpaired().filter(|&index| is_container(elements.values[index])).collect::<Vec<_>>()
        });
        if indexes.iter().any(Vec::is_empty) {
            return None;
        }
        let any_open = |(side, order): (&Side, &Vec<usize>)| {
            order.iter().any(|&i| has_open_parts(self.side(*side).values[i]))
        };
        let mut collector =
            Collector { key, parents: sides.iter().zip(&indexes).any(any_open).then(HashMap::default) };
        let mut bag = |side, index| {
            let (at, element) = self.alone(side, index);
            collector.bag(&at, element, side)
        };
        let mut bags =
            [0, 1].map(|side| indexes[side].iter().map(|&index| bag(sides[side], index)).collect::<Vec<_>>());

        let mut census = Census::with_capacity(bags[0].iter().map(|bag| bag.leaves.len()).sum::<usize>() / 2);
        bags[0].iter().for_each(|bag| census.count(bag, [1, 0]));
        bags[1].iter().for_each(|bag| census.count(bag, [0, 1]));
        let mut paired: Vec<_> =
            self.pairs.iter().map(|pair| (self.old.fingerprints[pair.old], pair.old)).collect();
        paired.sort_unstable();
        paired.iter().take(SAMPLE).for_each(|&(_, index)| census.count(&bag(Side::Old, index), [1, 1]));
        bags.iter_mut().flatten().for_each(|bag| census.weigh(bag));
        for side in (0..2).filter(|_| self.is_set) {
            let mut made: Vec<_> = std::mem::take(&mut bags[side]).into_iter().map(Some).collect();
            let ordered = self.by_content(sides[side]).into_iter().filter_map(|(_, index)| {
                Some((index, made[indexes[side].binary_search(&index).ok()?].take()?))
            });
            (indexes[side], bags[side]) = ordered.unzip();
        }
        Some(Leftovers { indexes, bags, collector, is_large: census.is_large() })
    }

    /// In a long list, the index may miss elements that face each other.
    fn edges_in_place(&self, leftovers: &Leftovers<'_>, gaps: &HashMap<usize, usize>) -> Vec<Edge> {
        let facing = leftovers.indexes[0].iter().enumerate().filter_map(|(old, index)| {
            let new = leftovers.indexes[1].binary_search(gaps.get(index)?).ok()?;
            let overlap = leftovers.overlap(old, new);
            overlap.suffices(true).then(|| Edge { old, new, score: overlap.score() })
        });
        facing.collect()
    }

    /// Records, for the pairs from `first` on, which other choices were just as good.
    fn note_ties(&mut self, indexes: &[Vec<usize>; 2], edges: &[Edge], chosen: &[Edge], first: usize) {
        let mut pair_of = [vec![None; indexes[0].len()], vec![None; indexes[1].len()]];
        for (number, edge) in chosen.iter().enumerate() {
            (pair_of[0][edge.old], pair_of[1][edge.new]) = (Some(number), Some(number));
        }
        let (position_decides, mut rivals) = (self.position_decides(), vec![Vec::new(); chosen.len()]);
        for edge in edges {
            let [of_old, of_new] = [pair_of[0][edge.old], pair_of[1][edge.new]];
            let ties = |number: Option<usize>| number.filter(|&number| chosen[number].score == edge.score);
            match (ties(of_old), ties(of_new)) {
                (_, Some(number))
                    if of_old != of_new && of_old.is_none_or(|other| chosen[other].score <= edge.score) =>
                {
                    rivals[number].push(indexes[0][edge.old]);
                }
                (Some(number), _) if of_new.is_none() => self.pairs[first + number].contested = true,
                _ => {}
            }
        }
        for (pair, rivals) in self.pairs[first..].iter_mut().zip(rivals) {
            if position_decides && pair.old == pair.new {
                pair.contested = false;
            } else {
                pair.rivals = Some(rivals.into());
            }
        }
    }
}
