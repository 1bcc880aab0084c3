//! Members that repeat a key of their object. With the same value that leaves no doubt, and charts often do it.

use std::ops::Range;

use foldhash::HashMap;

use super::{Arena, Mark};

/// `80` and `"80"` are one key.
const KEY_MARK: u16 = Mark::UnquotedKey.bit();

/// Two members of one object that have the same key and different values, by their positions in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeyConflict {
    /// The first member with that key.
    pub first: usize,
    /// The one that contradicts it.
    pub later: usize,
}

impl Arena {
    /// Removes the members that repeat an earlier one from `object`, whose nodes are the last.
    #[cold]
    pub(super) fn drop_repeats(&mut self, object: u32) -> Result<(), KeyConflict> {
        let mut firsts: HashMap<u32, (usize, Range<usize>)> = HashMap::default();
        let mut kept = Vec::new();
        let mut start = object as usize + 1;
        for position in 0..self.nodes[object as usize].len as usize {
            let member = start..start + 1 + self.nodes[start].descendants();
            let (first, earlier) = firsts.entry(self.nodes[start].key).or_insert((position, member.clone()));
            start = member.end;
            if *first == position {
                kept.push(member);
            } else if !self.are_same(earlier.start, member.start) || !self.annotations.is_empty() {
                // Annotations name their nodes by place, so with those no node can move.
                return Err(KeyConflict { first: *first, later: position });
            }
        }
        let mut end = object as usize + 1;
        for nodes in &kept {
            self.nodes.copy_within(nodes.clone(), end);
            end += nodes.len();
        }
        self.nodes.truncate(end);
        let node = &mut self.nodes[object as usize];
        node.len = kept.len() as u32;
        node.extent = end as u32 - object - 1;
        Ok(())
    }

    /// Whether the values that start at two nodes are written alike, apart from the order of members.
    fn are_same(&self, one: usize, other: usize) -> bool {
        let (ours, theirs) = (&self.nodes[one], &self.nodes[other]);
        if !self.is_alike(ours, self, theirs) || ours.marks & !KEY_MARK != theirs.marks & !KEY_MARK {
            return false;
        }
        let [ours, theirs] = [one, other].map(|parent| self.children_by_key(parent));
        ours.len() == theirs.len()
            && ours
                .into_iter()
                .zip(theirs)
                .all(|(one, other)| self.nodes[one].key == self.nodes[other].key && self.are_same(one, other))
    }

    /// The elements of an array all have the same key, and so keep their order.
    fn children_by_key(&self, parent: usize) -> Vec<usize> {
        let end = parent + 1 + self.nodes[parent].descendants();
        let mut children = Vec::new();
        let mut child = parent + 1;
        while child < end {
            children.push(child);
            child += 1 + self.nodes[child].descendants();
        }
        children.sort_by_key(|&child| self.nodes[child].key);
        children
    }
}
