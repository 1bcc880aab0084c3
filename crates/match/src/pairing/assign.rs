//! From scored candidates to pairs, one connected component at a time.

use std::cmp::Reverse;

use pathfinding::kuhn_munkres::kuhn_munkres;
use pathfinding::matrix::Matrix;
use petgraph::unionfind::UnionFind;

use crate::side::Both;

/// Optimal assignment is cubic, so a component with more elements on a side is assigned greedily.
const MAX_OPTIMAL: usize = 64;
/// Past so many differing fields, only the score ranks a pair.
const MAX_HALVINGS: u32 = 8;

/// A candidate pair. The numbers follow the elements' content, so ties break by content.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Edge {
    pub(super) old: usize,
    pub(super) new: usize,
    pub(super) score: u32,
    pub(super) differing_fields: u32,
    pub(super) shares_enough_for_rename: bool,
    /// Whether the pair is sure, if it has no rival.
    pub(super) is_convincing: bool,
}

impl Edge {
    /// What choosing the edge is worth. The score is cubed, and halved for each field that differs, so
    /// that one close pair is not broken up to make two poor ones.
    fn worth(&self) -> i64 {
        (i64::from(self.score).pow(3) >> self.differing_fields.min(MAX_HALVINGS)).max(1)
    }
}

/// Groups edges so that no two groups share an element.
pub(super) fn components(edges: &mut [Edge], mut each: impl FnMut(&mut [Edge])) {
    let bound = bound(edges);
    let mut sets = UnionFind::<usize>::new(2 * bound);
    for edge in &*edges {
        sets.union(edge.old, bound + edge.new);
    }
    let labels = sets.into_labeling();
    edges.sort_by_key(|edge| labels[edge.old]);
    for component in edges.chunk_by_mut(|a, b| labels[a.old] == labels[b.old]) {
        each(component);
    }
}

/// A number above those of all elements that the edges name.
fn bound(edges: &[Edge]) -> usize {
    edges.iter().map(|edge| edge.old.max(edge.new) + 1).max().unwrap_or(0)
}

/// The distinct elements that the edges name on one side, sorted.
pub(super) fn ends(edges: &[Edge], end: impl Fn(&Edge) -> usize) -> Vec<usize> {
    let mut ends: Vec<_> = edges.iter().map(end).collect();
    ends.sort_unstable();
    ends.dedup();
    ends
}

pub(super) fn rank(ends: &[usize], end: usize) -> usize {
    ends.partition_point(|&other| other < end)
}

/// Chooses edges that share no element. `tie_break` is lower for the better of two equal scores.
pub(super) fn assign(edges: &mut [Edge], tie_break: impl Fn(&Edge) -> usize) -> Vec<Edge> {
    if edges.len() <= 1 {
        return edges.to_vec();
    }
    let mut chosen = Vec::new();
    let mut is_taken = Both::from_fn(|_| vec![false; bound(edges)]);
    components(edges, |edges| {
        if let [only] = edges {
            return chosen.push(*only);
        }
        let (old, new) = (ends(edges, |edge| edge.old), ends(edges, |edge| edge.new));
        if old.len().max(new.len()) <= MAX_OPTIMAL {
            chosen.extend(optimal(edges, &old, &new, &tie_break));
            return;
        }
        edges.sort_unstable_by_key(|edge| (Reverse(edge.worth()), tie_break(edge), edge.new, edge.old));
        for edge in edges {
            if !is_taken.old[edge.old] && !is_taken.new[edge.new] {
                is_taken.old[edge.old] = true;
                is_taken.new[edge.new] = true;
                chosen.push(*edge);
            }
        }
    });
    chosen
}

fn optimal(edges: &[Edge], old: &[usize], new: &[usize], tie_break: impl Fn(&Edge) -> usize) -> Vec<Edge> {
    const TIE_RANGE: i64 = 1 << 16;
    let size = old.len().max(new.len());
    let (mut weights, mut cells) = (Matrix::new(size, size, 0_i64), Matrix::new(size, size, None));
    for edge in edges {
        let cell = (rank(old, edge.old), rank(new, edge.new));
        weights[cell] = edge.worth() * TIE_RANGE + (TIE_RANGE - 1 - tie_break(edge) as i64).max(0);
        cells[cell] = Some(*edge);
    }
    let (_, columns) = kuhn_munkres(&weights);
    columns.into_iter().enumerate().filter_map(|cell| cells[cell]).collect()
}
