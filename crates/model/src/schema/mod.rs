//! Schemas: a graph of nodes, in which equal blocks are shared and a type may contain itself.

mod builder;
mod error;
mod json_schema;
mod keywords;
mod lookup;
mod notation;
mod template;
mod write_only;

use std::fmt;
use std::sync::Arc;

#[cfg(feature = "providers")]
pub(crate) use json_schema::{Dialect, convert_all};
pub(crate) use template::Template;

use crate::{Kind, Value, ValueRef};
pub use builder::{NewField, PartId, SchemaBuilder};
pub use error::{SchemaError, SchemaErrorKind};
pub use lookup::SchemaLookup;
pub use notation::Notation;

/// What a schema says about a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Shape {
    /// Any value, in which null, empty and absent all mean different things.
    #[default]
    Dynamic,
    /// A string.
    String,
    /// A number.
    Number,
    /// A boolean.
    Bool,
    /// Named fields.
    Object,
    /// Keys that are data.
    Map,
    /// Elements whose order matters.
    List,
    /// Elements whose order means nothing.
    Set,
}

/// How a Terraform configuration writes a field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// An attribute that the engine takes as a whole, or a part of one.
    #[default]
    Plain,
    /// An attribute whose own attributes can each be optional or computed.
    Nested,
    /// A block.
    Block,
}

pub(crate) type NodeId = u32;

/// Bits of `FieldDef::flags`. Packed schemas store the first three, so those never change.
pub(crate) mod flag {
    pub(crate) const OPTIONAL: u8 = 1;
    pub(crate) const COMPUTED: u8 = 2;
    pub(crate) const SENSITIVE: u8 = 4;
    pub(crate) const VOLATILE: u8 = 8;
    pub(crate) const ALIAS: u8 = 16;
    pub(crate) const WRITE_ONLY: u8 = 32;
    pub(crate) const BLOCK: u8 = 64;
    pub(crate) const NESTED: u8 = 128;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FieldDef {
    pub(crate) name: String,
    pub(crate) node: NodeId,
    pub(crate) flags: u8,
}

impl FieldDef {
    pub(crate) fn new(name: impl Into<String>, node: NodeId, flags: u8) -> Self {
        Self { name: name.into(), node, flags }
    }
}

/// Which empty values of a field are values of their own, and no way to leave it unset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(not(feature = "providers"), expect(dead_code))]
pub(crate) enum Meaningful {
    /// None, as in a Terraform provider.
    #[default]
    Nothing,
    EmptyString,
    /// The empty string, an empty collection and null.
    Everything,
}

/// Which values of a member the service does not store, so that they mean the same as its absence, even in plain data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Dropped {
    #[default]
    Nothing,
    /// Null, and a list, a set or a map with nothing in it.
    Collections,
    /// Those, and a block with nothing in it.
    Blocks,
    /// Null, and a string with nothing in it.
    Text,
}

/// Two maps of an object that the service stores as one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Twins {
    /// The name of the one whose entries are text.
    pub plain: String,
    /// The name of the one whose entries are in base64.
    pub base64: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub(crate) shape: Shape,
    /// Of a collection, its element. Of an object, the schema of the members that are no field.
    pub(crate) element: Option<NodeId>,
    pub(crate) fields: Vec<FieldDef>,
    pub(crate) single: bool,
    pub(crate) bare_element: bool,
    pub(crate) key: Vec<String>,
    pub(crate) document: Option<NodeId>,
    /// Pairs of a spelling and the canonical spelling.
    pub(crate) spellings: Vec<(String, String)>,
    pub(crate) notation: Option<Notation>,
    pub(crate) twins: Option<Arc<Twins>>,
    pub(crate) source: Option<String>,
    /// The number that the provider gives the field if it is not set, where the catalogue knows it.
    pub(crate) default: Option<i64>,
    /// At the root of a data source, how it makes a document.
    pub(crate) template: Option<Arc<Template>>,
    /// Whether the value is secret wherever it stands, and not only as some field.
    pub(crate) is_secret: bool,
    /// At the root, whether the values are plain data, and no provider's.
    pub(crate) is_plain: bool,
    /// Whether a server or a tool maintains the value for itself.
    pub(crate) is_internal: bool,
    pub(crate) meaningful: Meaningful,
    pub(crate) dropped: Dropped,
}

impl Node {
    pub(crate) fn new(shape: Shape, element: Option<NodeId>) -> Self {
        Self { shape, element, ..Self::default() }
    }

    /// The nodes of its element and of its fields.
    pub(crate) fn children(&self) -> impl Iterator<Item = NodeId> {
        self.element.into_iter().chain(self.fields.iter().map(|field| field.node))
    }
}

struct Graph {
    nodes: Vec<Node>,
    /// For each node, its fields' positions by name.
    fields: Vec<foldhash::HashMap<Box<str>, usize>>,
    holds_secrets: Vec<bool>,
    holds_internal: Vec<bool>,
}

/// For each node, whether it or anything inside it is wanted. `users` are the nodes that have it as a child.
fn holders(nodes: &[Node], users: &[Vec<usize>], is_wanted: impl Fn(&Node) -> bool) -> Vec<bool> {
    let mut holds = vec![false; nodes.len()];
    let mut pending: Vec<_> = (0..nodes.len()).filter(|&id| is_wanted(&nodes[id])).collect();
    while let Some(id) = pending.pop() {
        if !holds[id] {
            holds[id] = true;
            pending.extend(&users[id]);
        }
    }
    holds
}

/// The schema of one type. Cloning is cheap, and [`Schema::view`] looks inside.
#[derive(Clone)]
pub struct Schema {
    graph: Arc<Graph>,
    root: NodeId,
}

impl Schema {
    pub(crate) fn new(nodes: Vec<Node>, root: NodeId) -> Self {
        let mut users = vec![Vec::new(); nodes.len()];
        for (id, node) in nodes.iter().enumerate() {
            for inner in node.children() {
                users[inner as usize].push(id);
            }
        }
        let holds_secrets = holders(&nodes, &users, |node| {
            node.is_secret || node.fields.iter().any(|field| field.flags & flag::SENSITIVE != 0)
        });
        let holds_internal = holders(&nodes, &users, |node| node.is_internal);
        let positions =
            |node: &Node| node.fields.iter().zip(0..).map(|(f, at)| (f.name.as_str().into(), at)).collect();
        let fields = nodes.iter().map(positions).collect();
        Self { graph: Arc::new(Graph { nodes, fields, holds_secrets, holds_internal }), root }
    }

    /// The schema of a value in which every difference counts. See [`Shape::Dynamic`].
    pub fn dynamic() -> Self {
        Self::new(vec![Node::default()], 0)
    }

    /// Borrows the schema for reading.
    pub fn view(&self) -> SchemaRef<'_> {
        SchemaRef { graph: &self.graph, id: self.root }
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}

/// A borrowed [`Schema`], or a part of one. Two are equal if they are the same part of the same schema.
#[derive(Clone, Copy)]
pub struct SchemaRef<'a> {
    graph: &'a Graph,
    id: NodeId,
}

impl<'a> SchemaRef<'a> {
    #[inline]
    fn node(self) -> &'a Node {
        &self.graph.nodes[self.id as usize]
    }

    /// What the value is.
    #[inline]
    pub fn shape(self) -> Shape {
        self.node().shape
    }

    /// The schema of a collection's elements, or of an object's members that are no field.
    #[inline]
    pub fn element(self) -> Option<Self> {
        self.node().element.map(|id| Self { id, ..self })
    }

    /// A field of an object, or an entry of a map that has a schema of its own.
    #[inline]
    pub fn field(self, name: &str) -> Option<Field<'a>> {
        let position = *self.graph.fields[self.id as usize].get(name)?;
        Some(Field { graph: self.graph, def: &self.node().fields[position] })
    }

    /// The fields of an object.
    pub fn fields(self) -> impl Iterator<Item = Field<'a>> {
        self.node().fields.iter().map(move |def| Field { graph: self.graph, def })
    }

    /// Whether the list or set has at most one element.
    #[inline]
    pub fn is_single(self) -> bool {
        self.node().single
    }

    /// Whether one element may stand for the array that holds only it, as in Pulumi and in IAM policies.
    #[inline]
    pub fn allows_bare_element(self) -> bool {
        self.node().bare_element
    }

    /// The fields that together identify an element of the list or set. Empty if none are declared.
    pub fn key(self) -> &'a [String] {
        &self.node().key
    }

    /// The schema of the document that the string holds, if it is known to hold one.
    #[inline]
    pub fn document(self) -> Option<Self> {
        self.node().document.map(|id| Self { id, ..self })
    }

    /// The document that a data source of this schema makes of its arguments, if the catalogue knows how.
    pub fn render(self, arguments: ValueRef<'_>) -> Option<Value> {
        self.node().template.as_ref()?.render(arguments)
    }

    /// The canonical spelling of a string: `tcp` for the protocol `6`, else `text` itself.
    #[inline]
    pub fn canonical(self, text: &'a str) -> &'a str {
        let known = self.node().spellings.iter().find(|(spelling, _)| spelling == text);
        known.map_or(text, |(_, canonical)| canonical)
    }

    /// The kind of scalar that stands here, if it has several spellings.
    #[inline]
    pub fn notation(self) -> Option<Notation> {
        self.node().notation
    }

    /// The two maps of this object between which an entry may move, if it has such.
    #[inline]
    pub fn twins(self) -> Option<&'a Twins> {
        self.node().twins.as_deref()
    }

    /// Whether the service stores neither null nor an empty collection for this member.
    #[inline]
    pub fn is_dropped_if_empty(self) -> bool {
        self.node().dropped != Dropped::Nothing
    }

    /// Whether it does not store a block with nothing in it either.
    #[inline]
    pub fn is_dropped_as_empty_block(self) -> bool {
        self.node().dropped == Dropped::Blocks
    }

    /// Whether it does not store an empty string here.
    #[inline]
    pub fn is_dropped_as_empty_text(self) -> bool {
        self.node().dropped == Dropped::Text
    }

    /// Whether the value is secret as a whole, as a JSON Schema can say of an element or of a map's entries.
    pub fn is_secret(self) -> bool {
        self.node().is_secret
    }

    /// Whether this is a whole schema that describes plain data, and no provider's values: a Kubernetes object,
    /// the properties in a CloudFormation template, or a JSON Schema that names no resource type.
    pub fn is_plain(self) -> bool {
        self.node().is_plain
    }

    /// Whether the value, or anything inside it, is sensitive.
    #[inline]
    pub fn holds_secrets(self) -> bool {
        self.graph.holds_secrets[self.id as usize]
    }

    /// Whether `value`, standing here, is what a server or a tool maintains for itself, such as a Kubernetes
    /// object's `resourceVersion`. So is an object that has such members and no others.
    #[inline]
    pub fn is_internal(self, value: ValueRef<'_>) -> bool {
        self.graph.holds_internal[self.id as usize]
            && (self.node().is_internal || self.has_only_internal(value))
    }

    fn has_only_internal(self, object: ValueRef<'_>) -> bool {
        let is_internal = |member: ValueRef<'_>| {
            self.field(member.key()).is_some_and(|field| field.schema().is_internal(member))
        };
        object.kind() == Kind::Object && object.children().len() > 0 && object.children().all(is_internal)
    }

    /// Whether `""` here means something other than no value, as it does in a claim's `storageClassName`.
    #[inline]
    pub fn tells_empty_string_from_unset(self) -> bool {
        self.node().meaningful != Meaningful::Nothing
    }

    /// Whether null and an empty collection here also mean something other than no value.
    #[inline]
    pub fn tells_empty_from_unset(self) -> bool {
        self.node().meaningful == Meaningful::Everything
    }

    /// The name of a write-only field inside, at any depth.
    pub fn write_only_field(self) -> Option<&'a str> {
        let mut seen = foldhash::HashSet::default();
        let mut pending = vec![self.id];
        while let Some(id) = pending.pop() {
            let node = &self.graph.nodes[id as usize];
            if let Some(field) = node.fields.iter().find(|field| field.flags & flag::WRITE_ONLY != 0) {
                return Some(&field.name);
            }
            pending.extend(node.children().filter(|&inner| seen.insert(inner)));
        }
        None
    }

    /// Whether this is a resource of Terraform's legacy SDK, which cannot tell null from a zero value.
    pub fn is_legacy(self) -> bool {
        self.field("id").is_some_and(|id| id.is_optional() && id.is_computed())
    }
}

impl PartialEq for SchemaRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.graph, other.graph) && self.id == other.id
    }
}

impl Eq for SchemaRef<'_> {}

impl fmt::Debug for SchemaRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Schema").field("shape", &self.shape()).finish_non_exhaustive()
    }
}

/// A field of an object.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    graph: &'a Graph,
    def: &'a FieldDef,
}

impl<'a> Field<'a> {
    /// The field's name.
    pub fn name(self) -> &'a str {
        &self.def.name
    }

    /// The schema of its value.
    #[inline]
    pub fn schema(self) -> SchemaRef<'a> {
        SchemaRef { graph: self.graph, id: self.def.node }
    }

    /// Whether a configuration may set it or leave it out.
    #[inline]
    pub fn is_optional(self) -> bool {
        self.def.flags & flag::OPTIONAL != 0
    }

    /// Whether the provider may choose its value. Unless it is optional too, only the provider does.
    #[inline]
    pub fn is_computed(self) -> bool {
        self.def.flags & flag::COMPUTED != 0
    }

    /// Whether its value is secret.
    #[inline]
    pub fn is_sensitive(self) -> bool {
        self.def.flags & flag::SENSITIVE != 0
    }

    /// Whether only the provider sets it.
    #[inline]
    pub fn is_computed_only(self) -> bool {
        self.is_computed() && !self.is_optional()
    }

    /// Whether no plan or state keeps its value. Packed schemas, and so the catalogue, do not say.
    pub fn is_write_only(self) -> bool {
        self.def.flags & flag::WRITE_ONLY != 0
    }

    /// How a configuration writes it. Packed schemas, and so the catalogue, call every field plain.
    pub fn form(self) -> Form {
        if self.def.flags & flag::BLOCK != 0 {
            Form::Block
        } else if self.def.flags & flag::NESTED != 0 {
            Form::Nested
        } else {
            Form::Plain
        }
    }

    /// Whether it is computed-only and changes with every write, like a lock token.
    #[inline]
    pub fn is_volatile(self) -> bool {
        self.def.flags & flag::VOLATILE != 0
    }

    /// Whether this is a second name for a sibling, which is the usual one. Pulumi gives an array a plural
    /// name, or keeps the singular for a one-item block, and providers differ in which they do.
    pub fn is_alias(self) -> bool {
        self.def.flags & flag::ALIAS != 0
    }

    /// The number that the provider gives it if it is not set, where the catalogue knows that.
    pub fn default(self) -> Option<i64> {
        self.schema().node().default
    }

    /// The sibling that the provider merges into this field: `tags`, for `tags_all`.
    pub fn source(self) -> Option<&'a str> {
        self.schema().node().source.as_deref()
    }
}

impl fmt::Debug for Field<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Field").field("name", &self.name()).finish_non_exhaustive()
    }
}
