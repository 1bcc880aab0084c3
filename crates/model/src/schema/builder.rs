//! Makes a schema from its parts, innermost first.

use std::collections::BTreeSet;
use std::fmt;

use serde_json::Value as Json;

use super::{FieldDef, Form, Meaningful, Node, NodeId, Schema, SchemaRef, Shape, flag};
use crate::functions;

/// A part that a [`SchemaBuilder`] has made. It means nothing to another builder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PartId(pub(crate) NodeId);

/// A field for [`SchemaBuilder::object`]. [`Field`](crate::Field) says what each flag means.
#[derive(Clone, Debug)]
#[must_use]
pub struct NewField(FieldDef);

impl NewField {
    /// A plain attribute that a configuration must set.
    pub fn new(name: impl Into<String>, part: PartId) -> Self {
        Self(FieldDef::new(name, part.0, 0))
    }

    /// Says how a configuration writes it.
    pub fn form(self, form: Form) -> Self {
        self.with(flag::BLOCK, form == Form::Block).with(flag::NESTED, form == Form::Nested)
    }

    /// Says whether a configuration may leave it out.
    pub fn optional(self, is_optional: bool) -> Self {
        self.with(flag::OPTIONAL, is_optional)
    }

    /// Says whether the provider may choose its value. A block can be computed too.
    pub fn computed(self, is_computed: bool) -> Self {
        self.with(flag::COMPUTED, is_computed)
    }

    /// Says whether its value is secret.
    pub fn sensitive(self, is_sensitive: bool) -> Self {
        self.with(flag::SENSITIVE, is_sensitive)
    }

    /// Says whether no plan or state keeps its value.
    pub fn write_only(self, is_write_only: bool) -> Self {
        self.with(flag::WRITE_ONLY, is_write_only)
    }

    /// Says that only the provider sets it, and that it changes with every write.
    pub fn volatile(self) -> Self {
        self.optional(false).computed(true).with(flag::VOLATILE, true)
    }

    fn with(mut self, bit: u8, is_set: bool) -> Self {
        self.0.flags = if is_set { self.0.flags | bit } else { self.0.flags & !bit };
        self
    }
}

/// Makes a [`Schema`]. Equal parts are kept once, so a web ACL's ten thousand blocks take little room.
///
/// ```
/// use setwise_model::{Form, NewField, SchemaBuilder, Shape};
///
/// let mut builder = SchemaBuilder::new();
/// let text = builder.scalar(Shape::String);
/// let rule = builder.object([NewField::new("name", text)]);
/// let rules = builder.collection(Shape::Set, rule);
/// let root = builder.object([NewField::new("rule", rules).form(Form::Block).optional(true)]);
///
/// let schema = builder.finish(root);
/// assert_eq!(schema.view().field("rule").unwrap().schema().shape(), Shape::Set);
/// ```
#[derive(Default)]
pub struct SchemaBuilder {
    pub(crate) nodes: Vec<Node>,
    ids: foldhash::HashMap<Node, NodeId>,
}

impl SchemaBuilder {
    /// A builder with no parts.
    pub fn new() -> Self {
        Self::default()
    }

    /// A string, a number, a boolean, or with [`Shape::Dynamic`] any value.
    pub fn scalar(&mut self, shape: Shape) -> PartId {
        self.add(Node::new(shape, None))
    }

    /// Any value, which is secret wherever it stands.
    pub fn secret(&mut self) -> PartId {
        self.add(Node { is_secret: true, ..Node::default() })
    }

    /// A string that holds a JSON or YAML document.
    pub fn string_holding(&mut self, document: PartId) -> PartId {
        self.add(Node { document: Some(document.0), ..Node::new(Shape::String, None) })
    }

    /// A list, a set or a map.
    pub fn collection(&mut self, shape: Shape, element: PartId) -> PartId {
        self.add(Node::new(shape, Some(element.0)))
    }

    /// The same collection with at most one element.
    pub fn single(&mut self, collection: PartId) -> PartId {
        self.add(Node { single: true, ..self.copy_of(collection) })
    }

    /// The same array, for which one element may stand.
    pub fn with_bare_element(&mut self, array: PartId) -> PartId {
        self.add(Node { bare_element: true, ..self.copy_of(array) })
    }

    /// An object that has these fields and no other members. They are listed by name.
    pub fn object(&mut self, fields: impl IntoIterator<Item = NewField>) -> PartId {
        let mut fields: Vec<_> = fields.into_iter().map(|field| field.0).collect();
        fields.sort_by(|one, other| one.name.cmp(&other.name));
        self.add(Node { fields, ..Node::new(Shape::Object, None) })
    }

    /// The same object, which may have members of any kind beside its fields.
    pub fn opened(&mut self, object: PartId) -> PartId {
        let dynamic = self.scalar(Shape::Dynamic);
        let node = self.copy_of(object);
        self.add(Node { element: node.element.or(Some(dynamic.0)), ..node })
    }

    /// The same object with another schema for one of its fields. The field's flags and source stay.
    pub fn with_field(&mut self, object: PartId, name: &str, part: PartId) -> PartId {
        let mut node = self.copy_of(object);
        if let Some(field) = node.fields.iter_mut().find(|field| field.name == name) {
            let source = self.nodes[field.node as usize].source.clone();
            field.node = self.add(Node { source, ..self.copy_of(part) }).0;
        }
        self.add(node)
    }

    /// A type in the notation of Terraform's cty, such as `["set", "string"]`.
    ///
    /// One that is not understood is dynamic, so nothing in it is set aside.
    pub fn cty_type(&mut self, notation: &Json) -> PartId {
        let inner = &notation[1];
        let shape = match (notation.as_str(), notation[0].as_str(), inner) {
            (Some("string"), ..) => return self.scalar(Shape::String),
            (Some("number"), ..) => return self.scalar(Shape::Number),
            (Some("bool"), ..) => return self.scalar(Shape::Bool),
            (_, Some("object"), Json::Object(members)) => {
                let fields: Vec<_> =
                    members.iter().map(|(name, member)| NewField::new(name, self.cty_type(member))).collect();
                return self.object(fields);
            }
            (_, Some("list"), _) => Shape::List,
            (_, Some("set"), _) => Shape::Set,
            (_, Some("map"), _) => Shape::Map,
            _ => return self.scalar(Shape::Dynamic),
        };
        let element = self.cty_type(inner);
        self.collection(shape, element)
    }

    /// A copy of another schema, or of a part of one.
    pub fn import(&mut self, schema: SchemaRef<'_>) -> PartId {
        let offset = self.nodes.len() as NodeId;
        for node in &schema.graph.nodes {
            let mut node = node.clone();
            let fields = node.fields.iter_mut().map(|field| &mut field.node);
            for id in fields.chain(&mut node.element).chain(&mut node.document) {
                *id += offset;
            }
            self.nodes.push(node);
        }
        PartId(schema.id + offset)
    }

    /// Imports a schema for a dynamic value of a provider's, in which null, empty and absent all differ.
    pub fn import_as_data(&mut self, schema: SchemaRef<'_>) -> PartId {
        let start = self.nodes.len();
        let root = self.import(schema);
        for node in &mut self.nodes[start..] {
            node.meaningful = Meaningful::Everything;
        }
        root
    }

    /// Imports a schema for what a person wrote: no provider chose any of it, and one of the
    /// [functions](crate::functions) may stand in the place of any value.
    pub fn import_as_written(&mut self, schema: SchemaRef<'_>) -> PartId {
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

    /// The schema of a provider's values, with nothing added.
    pub fn finish(self, root: PartId) -> Schema {
        Schema::new(self.nodes, root.0)
    }

    /// The schema of [plain data](SchemaRef::is_plain).
    pub fn finish_plain(mut self, root: PartId) -> Schema {
        let root = self.add(Node { is_plain: true, ..self.copy_of(root) });
        self.finish(root)
    }

    fn allow_functions(&mut self, id: usize) {
        let alternatives = self.collection(Shape::List, PartId(id as NodeId));
        let dynamic = self.scalar(Shape::Dynamic);
        let entry = self.nodes[id].element.map(|element| self.nodes[element as usize].shape);
        let fields = &mut self.nodes[id].fields;
        fields.extend(functions::CHOICE.map(|name| FieldDef::new(name, alternatives.0, flag::OPTIONAL)));
        // Arguments are ordered, whatever the schema says of a map's entries.
        if matches!(entry, Some(Shape::Set | Shape::Object | Shape::Map)) {
            let names = functions::taking_arrays();
            fields.extend(names.map(|name| FieldDef::new(name, dynamic.0, flag::OPTIONAL)));
        }
    }

    fn copy_of(&self, part: PartId) -> Node {
        self.nodes[part.0 as usize].clone()
    }

    fn add(&mut self, node: Node) -> PartId {
        PartId(*self.ids.entry(node).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            self.nodes.len() as NodeId - 1
        }))
    }

    /// Adds `root` and all that it uses from `nodes`, in which children come before parents.
    #[cfg_attr(not(feature = "providers"), expect(dead_code))]
    pub(crate) fn add_tree(&mut self, nodes: &[Node], root: NodeId) -> NodeId {
        let mut used = BTreeSet::new();
        let mut pending = vec![root];
        while let Some(id) = pending.pop() {
            if used.insert(id) {
                pending.extend(nodes[id as usize].children());
            }
        }
        let mut moved = foldhash::HashMap::default();
        for id in used {
            let mut node = nodes[id as usize].clone();
            for inner in node.element.iter_mut().chain(node.fields.iter_mut().map(|field| &mut field.node)) {
                *inner = moved[inner];
            }
            moved.insert(id, self.add(node).0);
        }
        moved[&root]
    }
}

impl fmt::Debug for SchemaBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SchemaBuilder").field("parts", &self.nodes.len()).finish_non_exhaustive()
    }
}
