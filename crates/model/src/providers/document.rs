//! The schemas of the documents that `data/facts.toml` describes, such as an IAM policy.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::facts::FACTS;
use super::graph::{make_plain, push};
use crate::schema::{Dropped, FieldDef, Meaningful, Node, NodeId, Notation, flag};
use crate::{Schema, Shape};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Document {
    sets: Vec<String>,
    lists: Vec<String>,
    keys: BTreeMap<String, Vec<String>>,
    notations: BTreeMap<String, Notation>,
    bare_elements: bool,
    drops_empty: bool,
    is_type: bool,
}

/// The schema of a document that stands alone, if its name is that of a type.
pub(super) fn schema(type_name: &str) -> Option<Schema> {
    let document = FACTS.documents.get(type_name).filter(|document| document.is_type)?;
    let mut nodes = Vec::new();
    let root = document.build(&mut nodes);
    make_plain(&mut nodes, root);
    Some(Schema::new(nodes, root))
}

impl Document {
    /// Adds the document's nodes, and returns its root. Whatever it does not name is dynamic.
    pub(super) fn build(&self, nodes: &mut Vec<Node>) -> NodeId {
        let root = push(nodes, Node::default());
        if self.drops_empty {
            // Every part of it is like the whole.
            nodes[root as usize] =
                Node { dropped: Dropped::Collections, ..Node::new(Shape::Object, Some(root)) };
        }
        let sets = self.sets.iter().map(|path| (path, Shape::Set));
        let mut arrays: Vec<_> = sets.chain(self.lists.iter().map(|path| (path, Shape::List))).collect();
        arrays.sort_by_key(|(path, _)| path.len());
        for (path, shape) in arrays {
            let steps = path.split('.').filter(|step| !step.is_empty());
            let id = steps.fold(root, |at, step| member(nodes, at, step)) as usize;
            let notation = self.notations.get(path).copied();
            let element = push(nodes, Node { notation, ..Node::default() });
            let key = self.keys.get(path).cloned().unwrap_or_default();
            nodes[id] =
                Node { key, notation, bare_element: self.bare_elements, ..Node::new(shape, Some(element)) };
        }
        let fields = nodes[root as usize..].iter().flat_map(|node| &node.fields);
        let required: Vec<_> =
            fields.filter(|field| field.flags & flag::OPTIONAL == 0).map(|field| field.node).collect();
        for id in required {
            nodes[id as usize].meaningful = Meaningful::Everything;
        }
        root
    }
}

fn member(nodes: &mut Vec<Node>, mut at: NodeId, step: &str) -> NodeId {
    if let Node { shape: Shape::List | Shape::Set, element: Some(element), .. } = nodes[at as usize] {
        at = element;
    }
    let at = at as usize;
    if nodes[at].shape == Shape::Dynamic {
        nodes[at] = Node::new(Shape::Object, Some(push(nodes, Node::default())));
    }
    let (name, optional) = step.strip_suffix('?').map_or((step, 0), |name| (name, flag::OPTIONAL));
    let known = nodes[at].fields.iter().find(|field| field.name == name).map(|field| field.node);
    known.or(nodes[at].element.filter(|_| name == "*")).unwrap_or_else(|| {
        let id = push(nodes, Node::default());
        nodes[at].fields.push(FieldDef::new(name.to_owned(), id, optional));
        id
    })
}
