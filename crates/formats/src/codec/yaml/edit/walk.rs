//! Walks the text's value beside the wanted one, and finds the smallest parts that must change.
//!
//! It also walks what is equal, since an alias there may lead to an anchor that has changed.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;

use setwise_model::{Kind, Mark, Value, ValueRef};
use similar::{Algorithm, capture_diff_slices};

use super::{Editor, Step, by_key, is_same};
use crate::codec::yaml::layout::{Entry, Form, Node};
use crate::codec::yaml::lines::column;
use crate::codec::yaml::read::decode;

/// What an entry is a part of.
#[derive(Clone, Copy)]
pub(super) enum Parent {
    Stream,
    Block,
    Flow,
}

impl Editor<'_> {
    fn entry(&mut self, entry: &Entry<'_>, parent: Parent, current: ValueRef<'_>, wanted: ValueRef<'_>) {
        // A list that gets another length has come whole from the other text.
        let is_resized = wanted.kind() == Kind::Array && wanted.children().len() != current.children().len();
        let is_borrowed = is_resized && self.borrowed(entry.name(), wanted).is_some();
        if is_borrowed || !self.node(&entry.node, current, wanted) {
            match parent {
                Parent::Stream => self.replace_document(entry, wanted),
                Parent::Block => self.replace_in_block(entry, wanted),
                Parent::Flow => self.replace_in_flow(entry, wanted),
            }
        }
        if let Some(anchor) = &entry.node.anchor {
            self.anchors.insert(anchor.id, wanted.to_value());
        }
    }

    /// Edits inside the node. Returns false, having done nothing, if it must be replaced whole.
    fn node(&mut self, node: &Node<'_>, current: ValueRef<'_>, wanted: ValueRef<'_>) -> bool {
        match node.form {
            Form::Alias(id) => self.anchors.get(&id).is_some_and(|value| is_same(value.view(), wanted)),
            _ if node.entries.is_empty() => is_same(current, wanted),
            _ if current.has(Mark::Tagged) => {
                let Some(content) = current.children().next() else { return false };
                let Some(wanted_content) = wanted.get(content.key()) else { return false };
                wanted.children().len() == 1 && self.collection(node, content, wanted_content)
            }
            _ => !wanted.has(Mark::Tagged) && self.collection(node, current, wanted),
        }
    }

    fn collection(&mut self, node: &Node<'_>, current: ValueRef<'_>, wanted: ValueRef<'_>) -> bool {
        if current.kind() != wanted.kind() || node.form == Form::Pair && wanted.children().len() != 1 {
            return false;
        }
        let parent = if node.form == Form::Block { Parent::Block } else { Parent::Flow };
        let steps = if current.kind() == Kind::Object {
            self.members(&node.entries, parent, current, wanted)
        } else {
            let [current, wanted] = [current, wanted].map(|array| array.children().collect::<Vec<_>>());
            self.elements(&node.entries, parent, &current, &wanted)
        };
        let Some(first_kept) = steps.iter().find_map(Step::kept) else { return false };
        if node.form == Form::Block {
            self.rearrange_block(&steps, first_kept);
        } else {
            self.rearrange_flow(&steps, first_kept);
        }
        true
    }

    /// Edits the members that stay, and tells which go and come. New ones come last.
    fn members<'s>(
        &mut self,
        entries: &'s [Entry<'s>],
        parent: Parent,
        current: ValueRef<'_>,
        wanted: ValueRef<'s>,
    ) -> Vec<Step<'s>> {
        let (current_members, wanted_members) = (by_key(current), by_key(wanted));
        let mut own_keys = HashSet::new();
        let mut inherited = HashMap::new();
        let mut steps = Vec::new();
        for entry in entries {
            let name = entry.name().unwrap_or_default();
            if entry.is_merge() {
                let merged = self.merge(entry, parent, &wanted_members);
                steps.push(if merged.is_some() { Step::Keep(entry) } else { Step::Remove(entry) });
                inherited = merged.unwrap_or_default();
            } else if let (Some(current), Some(wanted)) =
                (current_members.get(name), wanted_members.get(name))
            {
                self.entry(entry, parent, *current, *wanted);
                own_keys.insert(name);
                steps.push(Step::Keep(entry));
            } else {
                steps.push(Step::Remove(entry));
            }
        }
        for member in wanted.children() {
            let is_inherited = inherited.get(member.key()).is_some_and(|value| is_same(value.view(), member));
            if !own_keys.contains(member.key()) && !is_inherited {
                steps.push(Step::Add(member));
            }
        }
        steps
    }

    /// The members that a `<<` brings after the edits so far. `None` if it cannot stay: it brings a key that
    /// is not wanted, or its anchor is gone.
    fn merge(
        &mut self,
        entry: &Entry<'_>,
        parent: Parent,
        wanted: &HashMap<&str, ValueRef<'_>>,
    ) -> Option<HashMap<String, Value>> {
        let is_list = entry.node.entries.first().is_some_and(|first| first.key.is_none());
        let sources = if is_list { &entry.node.entries[..] } else { std::slice::from_ref(entry) };
        let values: Vec<_> = sources.iter().map(|source| self.merged(&source.node)).collect::<Option<_>>()?;
        let mut inherited = HashMap::new();
        for value in &values {
            if value.view().kind() != Kind::Object {
                return None;
            }
            for member in value.view().children() {
                if !wanted.contains_key(member.key()) {
                    return None;
                }
                inherited.entry(member.key().to_owned()).or_insert_with(|| member.to_value());
            }
        }
        // This changes nothing, and notes the anchors in a mapping that is written in place.
        for (source, value) in sources.iter().zip(&values) {
            self.entry(source, parent, value.view(), value.view());
        }
        Some(inherited)
    }

    fn merged(&self, source: &Node<'_>) -> Option<Value> {
        if let Form::Alias(id) = source.form {
            return self.anchors.get(&id).cloned();
        }
        // A block mapping that starts with its anchor has its keys further left.
        let start = match source.entries.first() {
            Some(first) if source.form == Form::Block => first.start,
            _ => source.range.start,
        };
        let margin = " ".repeat(column(self.text, start));
        decode(&format!("{margin}{}\n", &self.text[start..source.range.end])).ok()
    }

    /// Edits the elements or documents that stay, and tells which go and come.
    pub(super) fn elements<'s>(
        &mut self,
        entries: &'s [Entry<'s>],
        parent: Parent,
        current: &[ValueRef<'_>],
        wanted: &[ValueRef<'s>],
    ) -> Vec<Step<'s>> {
        let mut steps = Vec::new();
        if entries.len() != current.len() {
            return steps;
        }
        for Stretch { mut in_text, mut in_wanted } in stretches(current, wanted) {
            loop {
                match (in_text.next(), in_wanted.next()) {
                    (Some(index), Some(partner)) => {
                        self.entry(&entries[index], parent, current[index], wanted[partner]);
                        steps.push(Step::Keep(&entries[index]));
                    }
                    (Some(index), None) => steps.push(Step::Remove(&entries[index])),
                    (None, Some(index)) => steps.push(Step::Add(wanted[index])),
                    (None, None) => break,
                }
            }
        }
        steps
    }
}

/// Elements of the text, and the wanted ones that take their places in order.
struct Stretch {
    in_text: Range<usize>,
    in_wanted: Range<usize>,
}

/// Lists of one length face each other by index. In others, the equal elements find each other.
fn stretches(current: &[ValueRef<'_>], wanted: &[ValueRef<'_>]) -> Vec<Stretch> {
    if current.len() == wanted.len() {
        return vec![Stretch { in_text: 0..current.len(), in_wanted: 0..wanted.len() }];
    }
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    let hashes =
        |values: &[ValueRef<'_>]| values.iter().map(|value| hasher.hash_one(value)).collect::<Vec<_>>();
    capture_diff_slices(Algorithm::Myers, &hashes(current), &hashes(wanted))
        .iter()
        .map(|operation| Stretch { in_text: operation.old_range(), in_wanted: operation.new_range() })
        .collect()
}
