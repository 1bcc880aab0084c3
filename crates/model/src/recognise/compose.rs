//! Puts one schema together from others.

use crate::schema::{FieldDef, Meaningful, Node, NodeId, flag};
use crate::{Schema, Shape};

/// The function whose arguments are alternatives for the value in whose place it stands, long and short.
const CHOICE: [&str; 2] = ["Fn::If", "!If"];
/// The other functions that take an array. It is ordered, whatever the schema says of a map's entries.
const WITH_ARGUMENTS: [&str; 8] =
    ["Cidr", "FindInMap", "GetAtt", "Join", "Select", "Split", "Sub", "Transform"];

pub(super) struct Composer {
    nodes: Vec<Node>,
}

impl Composer {
    pub(super) const DYNAMIC: NodeId = 0;
    pub(super) const SECRET: NodeId = 1;

    pub(super) fn new() -> Self {
        Self { nodes: vec![Node::default(), Node { is_secret: true, ..Node::default() }] }
    }

    pub(super) fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    pub(super) fn add(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        self.nodes.len() as NodeId - 1
    }

    /// An object whose other members are dynamic.
    pub(super) fn open_object(&mut self, fields: Vec<FieldDef>) -> NodeId {
        self.add(Node { fields, ..Node::new(Shape::Object, Some(Self::DYNAMIC)) })
    }

    /// A copy of an object that may have other members than its fields.
    pub(super) fn opened(&mut self, id: NodeId) -> NodeId {
        let node = self.node(id).clone();
        self.add(Node { element: node.element.or(Some(Self::DYNAMIC)), ..node })
    }

    /// Copies a whole schema, and returns its root.
    pub(super) fn import(&mut self, schema: &Schema) -> NodeId {
        let offset = self.nodes.len() as NodeId;
        let (nodes, root) = schema.parts();
        for node in nodes {
            let mut node = node.clone();
            let fields = node.fields.iter_mut().map(|field| &mut field.node);
            for id in fields.chain(&mut node.element).chain(&mut node.document) {
                *id += offset;
            }
            self.nodes.push(node);
        }
        root + offset
    }

    /// Like [`Composer::import`], for a dynamic value of a provider's, in which null, empty and absent all differ.
    pub(super) fn import_as_data(&mut self, schema: &Schema) -> NodeId {
        let start = self.nodes.len();
        let root = self.import(schema);
        for node in &mut self.nodes[start..] {
            node.meaningful = Meaningful::Everything;
        }
        root
    }

    /// Like [`Composer::import`], for what a person wrote: no provider chose any of it, and one of CloudFormation's
    /// functions may stand in the place of any value.
    pub(super) fn import_as_written(&mut self, schema: &Schema) -> NodeId {
        let start = self.nodes.len();
        let root = self.import(schema);
        for id in start..self.nodes.len() {
            for field in &mut self.nodes[id].fields {
                field.flags &= !(flag::COMPUTED | flag::VOLATILE);
            }
            if matches!(self.nodes[id].shape, Shape::Object | Shape::Map) {
                self.allow_functions(id);
            }
        }
        root
    }

    fn allow_functions(&mut self, id: usize) {
        let alternatives = self.add(Node::new(Shape::List, Some(id as NodeId)));
        let entry = self.nodes[id].element.map(|element| self.node(element).shape);
        let node = &mut self.nodes[id];
        node.fields.extend(CHOICE.map(|name| FieldDef::new(name, alternatives, flag::OPTIONAL)));
        if matches!(entry, Some(Shape::Set | Shape::Object | Shape::Map)) {
            for function in WITH_ARGUMENTS {
                for name in [format!("Fn::{function}"), format!("!{function}")] {
                    node.fields.push(FieldDef::new(name, Self::DYNAMIC, flag::OPTIONAL));
                }
            }
        }
    }

    /// Gives a field of an object another schema. The sibling that it repeats stays the same.
    pub(super) fn set_field(&mut self, object: NodeId, name: &str, node: NodeId) {
        let Some(position) = self.node(object).fields.iter().position(|field| field.name == name) else {
            return;
        };
        let source = self.node(self.node(object).fields[position].node).source.clone();
        let own = self.add(Node { source, ..self.node(node).clone() });
        self.nodes[object as usize].fields[position].node = own;
    }

    pub(super) fn finish(self, root: NodeId) -> Schema {
        Schema::new(self.nodes, root)
    }

    /// The schema of plain data.
    pub(super) fn finish_plain(mut self, root: NodeId) -> Schema {
        self.nodes[root as usize].is_plain = true;
        self.finish(root)
    }
}
