//! The output of `terraform providers schema -json`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value as Json;

use super::{Tree, extract};
use crate::schema::{Node, NodeId};
use crate::{Form, NewField, PartId, SchemaBuilder, SchemaError, SchemaErrorKind, Shape};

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
    write_only: bool,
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
        let (mut builder, mut roots) = (SchemaBuilder::new(), BTreeMap::new());
        for provider in providers.values() {
            for (prefix, types) in
                [("", &provider.resource_schemas), ("data.", &provider.data_source_schemas)]
            {
                for (name, schema) in types {
                    roots.insert(format!("{prefix}{name}"), nested(&mut builder, schema).0);
                }
            }
        }
        Ok(Some(Self { nodes: builder.nodes, roots }))
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.roots.keys().map(String::as_str)
    }

    pub(super) fn tree(&self, name: &str) -> Option<Tree> {
        Some(extract(&self.nodes, *self.roots.get(name)?))
    }
}

fn nested(builder: &mut SchemaBuilder, schema: &Nested) -> PartId {
    let mut fields = Vec::new();
    for (name, attribute) in schema.block.attributes.iter().chain(&schema.attributes) {
        let field = match &attribute.nested_type {
            Some(inner) => NewField::new(name, nested(builder, inner)).form(Form::Nested),
            None => NewField::new(name, builder.cty_type(&attribute.r#type)),
        };
        let &Attribute { optional, computed, sensitive, write_only, .. } = attribute;
        fields.push(field.optional(optional).computed(computed).sensitive(sensitive).write_only(write_only));
    }
    for (name, block) in &schema.block.block_types {
        fields.push(NewField::new(name, nested(builder, block)).form(Form::Block).optional(true));
    }
    let object = builder.object(fields);
    let collection = match schema.nesting_mode.as_str() {
        "list" => builder.collection(Shape::List, object),
        "set" => builder.collection(Shape::Set, object),
        "map" => builder.collection(Shape::Map, object),
        _ => return object,
    };
    if schema.max_items == 1 { builder.single(collection) } else { collection }
}
