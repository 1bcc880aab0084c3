//! The output of `terraform providers schema -json`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value as Json;

use super::{Interner, Tree};
use crate::schema::{FieldDef, Node, NodeId, flag};
use crate::{SchemaError, SchemaErrorKind, Shape};

#[derive(Deserialize)]
struct File {
    format_version: Option<Json>,
    provider_schemas: Option<BTreeMap<String, Provider>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Provider {
    resource_schemas: BTreeMap<String, Nested>,
    data_source_schemas: BTreeMap<String, Nested>,
}

/// A resource type, a nested block (which has `block`), or a nested attribute type (which has `attributes`).
#[derive(Default, Deserialize)]
#[serde(default)]
struct Nested {
    nesting_mode: String,
    max_items: u64,
    block: Block,
    attributes: BTreeMap<String, Attribute>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    attributes: BTreeMap<String, Attribute>,
    block_types: BTreeMap<String, Nested>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attribute {
    r#type: Json,
    nested_type: Option<Nested>,
    optional: bool,
    computed: bool,
    sensitive: bool,
}

pub(super) fn invalid(error: serde_json::Error) -> SchemaError {
    let cause = match error.classify() {
        serde_json::error::Category::Eof => "the JSON is truncated",
        serde_json::error::Category::Data => "this is not the form of a schema",
        _ => "invalid JSON",
    };
    SchemaError::malformed(format!("line {}, column {}: {cause}", error.line(), error.column()))
}

pub(super) struct Types {
    nodes: Vec<Node>,
    roots: BTreeMap<String, NodeId>,
}

impl Types {
    /// `None` for JSON that has no provider schemas.
    pub(super) fn read(bytes: &[u8]) -> Result<Option<Self>, SchemaError> {
        let file: File = serde_json::from_slice(bytes).map_err(invalid)?;
        let Some(providers) = file.provider_schemas else { return Ok(None) };
        let version = file.format_version.as_ref().and_then(Json::as_str);
        if version.is_some_and(|version| !matches!(version.split('.').next(), Some("0" | "1"))) {
            let cause = "the schema format is of a later major version; upgrade setwise";
            return Err(SchemaError::new(SchemaErrorKind::Unsupported, cause));
        }
        let (mut interner, mut roots) = (Interner::default(), BTreeMap::new());
        for provider in providers.values() {
            for (prefix, types) in
                [("", &provider.resource_schemas), ("data.", &provider.data_source_schemas)]
            {
                for (name, schema) in types {
                    roots.insert(format!("{prefix}{name}"), nested(&mut interner, schema));
                }
            }
        }
        Ok(Some(Self { nodes: interner.nodes, roots }))
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.roots.keys().map(String::as_str)
    }

    pub(super) fn tree(&self, name: &str) -> Option<Tree> {
        Some(Interner::extract(&self.nodes, *self.roots.get(name)?))
    }
}

fn nested(interner: &mut Interner, schema: &Nested) -> NodeId {
    let mut object = Node::new(Shape::Object, None);
    for (name, attribute) in schema.block.attributes.iter().chain(&schema.attributes) {
        let id = match &attribute.nested_type {
            Some(inner) => nested(interner, inner),
            None => typed(interner, &attribute.r#type),
        };
        let flags = (u8::from(attribute.optional) * flag::OPTIONAL)
            | (u8::from(attribute.computed) * flag::COMPUTED)
            | (u8::from(attribute.sensitive) * flag::SENSITIVE);
        object.fields.push(FieldDef::new(name.clone(), id, flags));
    }
    for (name, block) in &schema.block.block_types {
        object.fields.push(FieldDef::new(name.clone(), nested(interner, block), flag::OPTIONAL));
    }
    object.fields.sort_by(|a, b| a.name.cmp(&b.name));
    let object = interner.add(object);
    match collection(&schema.nesting_mode) {
        Some(shape) => interner.add(Node { single: schema.max_items == 1, ..Node::new(shape, Some(object)) }),
        None => object,
    }
}

fn collection(name: &str) -> Option<Shape> {
    match name {
        "list" => Some(Shape::List),
        "set" => Some(Shape::Set),
        "map" => Some(Shape::Map),
        _ => None,
    }
}

/// A type in the notation of cty. One that is not understood is dynamic, so nothing in it is set aside.
fn typed(interner: &mut Interner, notation: &Json) -> NodeId {
    let node = match (notation.as_str(), notation[0].as_str(), &notation[1]) {
        (Some("string"), ..) => Node::new(Shape::String, None),
        (Some("number"), ..) => Node::new(Shape::Number, None),
        (Some("bool"), ..) => Node::new(Shape::Bool, None),
        (_, Some("object"), Json::Object(fields)) => {
            let mut fields: Vec<_> = fields
                .iter()
                .map(|(name, inner)| FieldDef::new(name.clone(), typed(interner, inner), 0))
                .collect();
            fields.sort_by(|a, b| a.name.cmp(&b.name));
            Node { fields, ..Node::new(Shape::Object, None) }
        }
        (_, kind, element) => match kind.and_then(collection) {
            Some(shape) => Node::new(shape, Some(typed(interner, element))),
            None => Node::default(),
        },
    };
    interner.add(node)
}
