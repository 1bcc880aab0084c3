//! Pairing by content: the evidence on each candidate, the best choice among them, and how sure it is.

use foldhash::HashMap;
use setwise_model::{Kind, ValueRef};

use super::assign::{Edge, assign};
use super::candidates::{ALL_PAIRS, Proposal, Round, Standing};
use super::census::Census;
use super::evidence::{Evidence, Surroundings};
use super::grade::Grade;
use super::keys::Key;
use super::leaves::{Bag, Collector, has_unreadable_parts};
use super::list::Gaps;
use super::names::is_principal;
use super::{Alignment, Hashed, Pairing};
use crate::rearrange::rearrange;
use crate::side::{Both, Side};

/// How many of the elements that are paired already go into the census of what is common.
const SAMPLE: usize = 256;
/// A candidate that differs in no more fields than the chosen one is its rival, unless it scores this
/// many thousandths less.
const RIVAL_RANGE: u32 = 150;

/// The unpaired arrays and objects of both sides, ready to be weighed. Edges count these, not all elements.
struct Leftovers<'k> {
    /// For each bag, the index of its element.
    indexes: Both<Vec<usize>>,
    bags: Both<Vec<Bag>>,
    surroundings: Surroundings<'k>,
    /// In a list, for an old index, the new one that stands between the same neighbours.
    facing: HashMap<usize, usize>,
    /// Verify asks for the nearest element, to name the field in which it fails.
    wants_nearest: bool,
    position_decides: bool,
}

impl Alignment<'_, '_> {
    pub(super) fn pair_by_content(&mut self, key: Option<&Key>) {
        let Some(leftovers) = self.weighed_leftovers(key) else { return };
        let name = key.filter(|key| key.is_name());
        let indexes = &leftovers.indexes;
        let mut edges = leftovers.edges();
        if let Some(key) = key {
            self.drop_edges_against(key, &leftovers, &mut edges);
        }
        if !leftovers.wants_nearest {
            let are_strangers =
                |edge: &Edge| self.has_other_principal(indexes.old[edge.old], indexes.new[edge.new]);
            edges.retain(|edge| edge.shares_enough_for_rename || !are_strangers(edge));
        }
        let distance =
            |edge: &Edge| if self.is_set { 0 } else { indexes.old[edge.old].abs_diff(indexes.new[edge.new]) };
        let chosen = assign(&mut edges, distance);

        let first = self.pairs.len();
        self.pairs.reserve(chosen.len());
        for edge in &chosen {
            let (old, new) = (indexes.old[edge.old], indexes.new[edge.new]);
            // Where all have a name of their own, those that kept it are paired already.
            let is_renamed = |key| self.has_distinct_names || self.is_renamed(key, old, new);
            let is_sure = edge.is_convincing && !name.is_some_and(is_renamed);
            self.link(old, new, Pairing::Similarity((edge.score / 10) as u8)).is_sure = is_sure;
        }
        self.note_rivals(&leftovers, &edges, &chosen, first);
    }

    /// Leaves out the candidates that their keys tell apart, however alike they look.
    fn drop_edges_against(&self, key: &Key, leftovers: &Leftovers<'_>, edges: &mut Vec<Edge>) {
        let indexes = &leftovers.indexes;
        let differ = |edge: &Edge| self.is_renamed(key, indexes.old[edge.old], indexes.new[edge.new]);
        if key.is_number() {
            // Only an element that is the same under another number shows that numbers have passed on.
            if !edges.iter().any(|edge| edge.differing_fields == 0 && differ(edge)) {
                let numbers =
                    Both::from_fn(|side| self.holders(&key.fields, side, self.side(side).unpaired()));
                let has_namesake = |side: Side, index| {
                    self.key_of(&key.fields, side, index)
                        .is_some_and(|number| numbers[side.other()].contains_key(&number))
                };
                edges.retain(|edge| {
                    !differ(edge)
                        || !has_namesake(Side::Old, indexes.old[edge.old])
                            && !has_namesake(Side::New, indexes.new[edge.new])
                });
            }
        } else if key.is_name() && !leftovers.wants_nearest {
            let can_be_renamed = self.can_be_renamed(key);
            // A Service's port is keyed by its number, and is still the same port if it keeps its name.
            let keeps_name = |edge: &Edge| {
                let name = self.old.values[indexes.old[edge.old]].get("name").and_then(ValueRef::as_str);
                name.is_some_and(|name| !name.is_empty())
                    && name == self.new.values[indexes.new[edge.new]].get("name").and_then(ValueRef::as_str)
            };
            let is_keyed_by_name = key.fields.iter().any(|field| field == "name");
            edges.retain(|edge| {
                !differ(edge)
                    || can_be_renamed && edge.shares_enough_for_rename
                    || !is_keyed_by_name && keeps_name(edge)
            });
        }
    }

    fn has_other_principal(&self, old: usize, new: usize) -> bool {
        let mut principals = self.old.values[old].children().filter(|member| is_principal(member.key()));
        principals.any(|principal| {
            let other = self.new.values[new].get(principal.key()).and_then(ValueRef::as_str);
            principal.as_str().zip(other).is_some_and(|(one, other)| one != other)
        })
    }

    /// Whether the only elements of two lists surely are the same one. Their place says so, unless a
    /// value by which people would know them differs.
    pub(super) fn one_block_is_sure(&self) -> bool {
        let (at, old) = self.alone(Side::Old, 0);
        let new = self.new.values[0];
        if old.kind() != Kind::Object || new.kind() != Kind::Object {
            return true;
        }
        let new_members: HashMap<_, _> = new.children().map(|member| (member.key(), member)).collect();
        let mut telling_differs = false;
        at.identifying_members(old, |_, member| {
            let value = member.at(0).unwrap_or(member);
            telling_differs |= !value.is_container()
                && Grade::in_field(member.key(), value).is_telling()
                && new_members.get(member.key()) != Some(&member);
        });
        if !telling_differs {
            return true;
        }
        self.weighed_leftovers(None).is_some_and(|leftovers| {
            leftovers.edge(0, 0, leftovers.evidence(0, 0)).is_some_and(|edge| edge.is_convincing)
        })
    }

    /// `None` if a side has none.
    fn weighed_leftovers<'k>(&self, key: Option<&'k Key>) -> Option<Leftovers<'k>> {
        // Bags are made in the order of the file, which is far kinder to the cache than that of the content.
        let mut indexes = Both::from_fn(|side| {
            let elements = self.side(side);
            elements.unpaired().filter(|&index| elements.values[index].is_container()).collect::<Vec<_>>()
        });
        if indexes.old.is_empty() || indexes.new.is_empty() {
            return None;
        }
        let has_unreadable = |side: Side| {
            indexes[side].iter().any(|&index| has_unreadable_parts(self.side(side).values[index]))
        };
        let parents = Side::BOTH.into_iter().any(has_unreadable).then(HashMap::default);
        let name = key.filter(|key| key.is_name()).map_or(&[][..], |key| &key.fields);
        let are_wrappers = |side: Side| indexes[side].iter().all(|&index| self.is_wrapper(side, index));
        let unwraps = Side::BOTH.into_iter().all(are_wrappers);
        let mut collector = Collector::new(name, parents, unwraps);
        let mut bags = Both::from_fn(|side| {
            indexes[side].iter().map(|&index| self.bag_of(&mut collector, side, index)).collect::<Vec<_>>()
        });
        let census = self.census(&bags, &mut collector);
        for side in Side::BOTH {
            for bag in &mut bags[side] {
                census.annotate(bag);
            }
            if self.is_set {
                self.sort_by_content(side, &mut indexes[side], &mut bags[side]);
            }
        }

        let mut facing = HashMap::default();
        if !self.is_set {
            facing.extend(self.facing_in(Gaps::Even).into_iter().map(|Both { old, new }| (old, new)));
        }
        let options = self.at.options;
        let outputs = if options.is_outputs_to_inputs() {
            Some(Side::Old)
        } else {
            options.is_inputs_to_outputs().then_some(Side::New)
        };
        Some(Leftovers {
            indexes,
            bags,
            surroundings: Surroundings {
                collector,
                is_large: census.is_large(),
                knows_boilerplate: census.has_several(),
                has_key: key.is_some_and(|key| key.is_name() || key.is_number()),
                fields_in_use: census.fields_in_use(),
                outputs,
            },
            facing,
            wants_nearest: options.is_verifying(),
            position_decides: self.position_decides(),
        })
    }

    fn bag_of(&self, collector: &mut Collector<'_>, side: Side, index: usize) -> Bag {
        let (at, element) = self.alone(side, index);
        collector.bag(&at, element, side)
    }

    /// Counts the leftovers, and a sample of the paired elements that does not depend on their order.
    fn census(&self, bags: &Both<Vec<Bag>>, collector: &mut Collector<'_>) -> Census {
        let mut census =
            Census::with_capacity(bags.old.iter().map(|bag| bag.leaves.len()).sum::<usize>() / 2);
        for bag in &bags.old {
            census.count(bag, Both { old: 1, new: 0 });
        }
        for bag in &bags.new {
            census.count(bag, Both { old: 0, new: 1 });
        }
        let hashed = |index: usize| Hashed { fingerprint: self.old.fingerprints[index], index };
        let mut paired: Vec<_> = self.pairs.iter().map(|pair| hashed(pair.old)).collect();
        paired.sort_unstable();
        for element in paired.iter().take(SAMPLE) {
            census.count(&self.bag_of(collector, Side::Old, element.index), Both { old: 1, new: 1 });
        }
        census
    }

    /// Puts a set's bags, which are in the order of the file, in an order that no shuffle changes.
    fn sort_by_content(&self, side: Side, indexes: &mut [usize], bags: &mut [Bag]) {
        let mut bag_numbers = vec![None; self.side(side).values.len()];
        for (number, &index) in indexes.iter().enumerate() {
            bag_numbers[index] = Some(number);
        }
        let order: Vec<_> =
            self.by_content(side).iter().filter_map(|element| bag_numbers[element.index]).collect();
        rearrange(indexes, order.clone());
        rearrange(bags, order);
    }

    /// Finds the other choices that were about as good as the `chosen`, which are the pairs from `first` on.
    fn note_rivals(&mut self, leftovers: &Leftovers<'_>, edges: &[Edge], chosen: &[Edge], first: usize) {
        let mut choice_of = Both::from_fn(|side| vec![None; leftovers.bags[side].len()]);
        for (number, edge) in chosen.iter().enumerate() {
            choice_of.old[edge.old] = Some(number);
            choice_of.new[edge.new] = Some(number);
        }
        let lists_rivals = self.at.has_rules();
        let mut rivals = vec![Vec::new(); if lists_rivals { chosen.len() } else { 0 }];
        for edge in edges {
            let choices = Both { old: choice_of.old[edge.old], new: choice_of.new[edge.new] };
            // An element that has a clearly better partner of its own is no rival.
            if choices.old == choices.new
                || [choices.old, choices.new]
                    .into_iter()
                    .flatten()
                    .any(|number| !rivals_with(edge, &chosen[number]))
            {
                continue;
            }
            for side in Side::BOTH {
                let Some(number) = choices[side] else { continue };
                let pair = &mut self.pairs[first + number];
                if leftovers.position_decides && pair.old == pair.new {
                    continue;
                }
                pair.is_sure = false;
                if side == Side::Old {
                    pair.is_contested = true;
                } else if lists_rivals {
                    rivals[number].push(leftovers.indexes.old[edge.old]);
                }
            }
        }
        for (pair, rivals) in self.pairs[first..].iter_mut().zip(rivals) {
            pair.rivals = (!rivals.is_empty()).then(|| rivals.into());
        }
    }
}

fn rivals_with(edge: &Edge, chosen: &Edge) -> bool {
    edge.score >= chosen.score
        || edge.differing_fields <= chosen.differing_fields && edge.score + RIVAL_RANGE > chosen.score
}

impl Leftovers<'_> {
    /// The candidates that are likely the same element.
    fn edges(&self) -> Vec<Edge> {
        let sizes = Both::from_fn(|side| self.bags[side].len());
        let mut edges = Vec::new();
        if sizes.old * sizes.new <= ALL_PAIRS || sizes.old.min(sizes.new) == 1 {
            for new in 0..sizes.new {
                for old in 0..sizes.old {
                    edges.extend(self.edge(old, new, self.evidence(old, new)));
                }
            }
            return edges;
        }
        self.add_proposed_edges(&mut edges);
        // In a long list, the index may miss elements that face each other.
        for (old, index) in self.indexes.old.iter().enumerate() {
            if let Some(facing) = self.facing.get(index)
                && let Ok(new) = self.indexes.new.binary_search(facing)
            {
                edges.extend(self.edge(old, new, self.evidence(old, new)));
            }
        }
        // Each round's edges are in order already, which the stable sort makes use of.
        edges.sort_by_key(|edge| (edge.new, edge.old, std::cmp::Reverse(edge.score)));
        edges.dedup_by_key(|edge| (edge.new, edge.old));
        edges
    }

    fn add_proposed_edges(&self, edges: &mut Vec<Edge>) {
        let mut unsettled = Both::from_fn(|side| (0..self.bags[side].len()).collect::<Vec<_>>());
        for round in Round::ALL {
            let mut is_settled = Both::from_fn(|side| vec![false; self.bags[side].len()]);
            let proposals = round.propose(&self.bags, &unsettled);
            edges.reserve(proposals.len());
            for Proposal { old, new, standing } in proposals {
                let (old, new) = (old as usize, new as usize);
                let is_alone = standing == Standing::Alone;
                let mut evidence = self.evidence(old, new);
                let is_convincing = evidence.is_convincing();
                let is_unique_combination =
                    is_alone && round == Round::Combination && self.surroundings.is_large;
                if is_unique_combination && !evidence.shares_unique_value {
                    evidence = evidence.with_circumstance();
                }
                let Some(edge) = self.edge(old, new, evidence) else { continue };
                // A combination is enough to find a partner, and not to be sure of it.
                edges.push(Edge { is_convincing, ..edge });
                let settles = match round {
                    // A unique leaf may be a priority that passed to another element.
                    Round::UniqueLeaf => is_alone && evidence.shares_unique_value,
                    // In a crowd that agrees in all that both sides have, later rounds could only propose more of it.
                    Round::Combination => standing != Standing::Other,
                    Round::AllButOne | Round::Broad => is_alone,
                };
                if settles {
                    is_settled.old[old] = true;
                    is_settled.new[new] = true;
                }
            }
            for side in Side::BOTH {
                unsettled[side].retain(|&index| !is_settled[side][index]);
            }
        }
    }

    fn evidence(&self, old: usize, new: usize) -> Evidence {
        Evidence::of(Both { old: &self.bags.old[old], new: &self.bags.new[new] }, &self.surroundings)
    }

    /// `None` if the elements are not likely the same.
    fn edge(&self, old: usize, new: usize, evidence: Evidence) -> Option<Edge> {
        let indexes = Both { old: self.indexes.old[old], new: self.indexes.new[new] };
        // A sole leftover that is wholly unknown has nothing to compare, and nothing else to be.
        let is_sole = self.bags.old.len() == 1
            && self.bags.new.len() == 1
            && (self.bags.old[old].leaves.is_empty() || self.bags.new[new].leaves.is_empty());
        let is_in_place =
            self.wants_nearest || is_sole || self.facing.get(&indexes.old) == Some(&indexes.new);
        let with_place = if is_in_place { evidence.with_circumstance() } else { evidence };
        if !with_place.is_likely() {
            return None;
        }
        let place_counts = self.position_decides && indexes.old == indexes.new;
        Some(Edge {
            old,
            new,
            score: evidence.score(),
            differing_fields: evidence.differing_fields,
            shares_enough_for_rename: evidence.shares_enough_for_rename(),
            is_convincing: if place_counts { with_place.is_convincing() } else { evidence.is_convincing() },
        })
    }
}
