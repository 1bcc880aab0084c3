//! Edits to the nodes of a type before they become a schema. The nodes may lead to one another in circles.

use super::Tree;
use crate::Shape;
use crate::schema::{Dropped, FieldDef, Meaningful, Node, NodeId, flag};

pub(super) fn push(nodes: &mut Vec<Node>, node: Node) -> NodeId {
    nodes.push(node);
    nodes.len() as NodeId - 1
}

/// Adds a copy of a node, which can be changed without changing the other users of the original.
pub(super) fn push_copy(nodes: &mut Vec<Node>, id: NodeId) -> NodeId {
    push(nodes, nodes[id as usize].clone())
}

/// Copies `root` and all that it leads to from `source` to the end of `nodes`. Returns the copy of `root`.
pub(super) fn import(nodes: &mut Vec<Node>, source: &[Node], root: NodeId) -> NodeId {
    let first = push(nodes, source[root as usize].clone());
    let mut copies = foldhash::HashMap::from_iter([(root, first)]);
    let mut next = first as usize;
    while next < nodes.len() {
        let mut node = std::mem::take(&mut nodes[next]);
        for inner in node.element.iter_mut().chain(node.fields.iter_mut().map(|field| &mut field.node)) {
            *inner = *copies.entry(*inner).or_insert_with(|| push(nodes, source[*inner as usize].clone()));
        }
        nodes[next] = node;
        next += 1;
    }
    first
}

/// A copy of `root` and all that it leads to.
pub(super) fn extract(source: &[Node], root: NodeId) -> Tree {
    let mut nodes = Vec::new();
    let root = import(&mut nodes, source, root);
    (nodes, root)
}

/// Gives an object a field, in the place of any that it has of that name.
pub(super) fn set_field(object: &mut Node, name: &str, node: NodeId, flags: u8) {
    object.fields.retain(|field| field.name != name);
    object.fields.push(FieldDef::new(name, node, flags));
}

pub(super) fn set_meaningful(nodes: &mut [Node], meaningful: Meaningful) {
    for node in nodes {
        node.meaningful = meaningful;
    }
}

/// Says that the server stores no null in the place of a block or a collection, and no empty collection.
pub(super) fn drop_empty_collections(nodes: &mut [Node]) {
    for node in nodes {
        if matches!(node.shape, Shape::Object | Shape::Map | Shape::List | Shape::Set) {
            node.dropped = Dropped::Collections;
        }
    }
}

/// Makes the type one of documents that people write: nothing is computed, and an unknown member is data.
pub(super) fn make_plain(nodes: &mut Vec<Node>, root: NodeId) {
    let dynamic = push(nodes, Node::default());
    for node in nodes.iter_mut() {
        if node.shape == Shape::Object && node.element.is_none() {
            node.element = Some(dynamic);
        }
        for field in &mut node.fields {
            if field.flags & flag::COMPUTED != 0 {
                field.flags = field.flags & !flag::COMPUTED | flag::OPTIONAL;
            }
        }
    }
    nodes[root as usize].is_plain = true;
}

/// Says that the service may give a value to any field that is not set, and that the provider reads it back.
pub(super) fn allow_defaults(nodes: &mut [Node]) {
    for field in nodes.iter_mut().flat_map(|node| &mut node.fields) {
        field.flags |= flag::COMPUTED;
    }
}
