//! The schemas that a provider gives of itself.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use prost::Message;
use setwise_model::{Form, NewField, PartId, Resource, Schema, SchemaBuilder, SchemaLookup, Shape, Tool};

use super::wire::{Attribute, Block, Protocol, ResourceSchema, SchemaResponse, nesting};

#[derive(Debug, thiserror::Error)]
pub(super) enum SchemaError {
    #[error("the provider's schema is damaged: {0}")]
    Damaged(String),
    #[error("the provider has no schema for this type")]
    NoSuchType,
}

impl From<prost::DecodeError> for SchemaError {
    fn from(cause: prost::DecodeError) -> Self {
        Self::Damaged(cause.to_string())
    }
}

/// A provider can have thousands of types, so each is decoded when it is first needed.
pub(super) struct ProviderSchema {
    protocol: Protocol,
    message: Bytes,
    is_optional: bool,
    has_diagnostics: bool,
    encoded: BTreeMap<String, Bytes>,
    data_sources: BTreeMap<String, Bytes>,
    decoded: Mutex<HashMap<String, Arc<ResourceType>>>,
}

pub(super) struct ResourceType {
    /// It has no address, since the engine tells a provider none.
    pub(super) resource: Resource,
    /// The same as the resource's: with the keys and documents that the catalogue knows of the type.
    pub(super) schema: Schema,
    /// As the provider declares it. Whatever setwise does in the engine's place goes by this one.
    pub(super) declared: Schema,
    /// It rises when the provider must upgrade the states of the type.
    pub(super) version: i64,
}

impl ProviderSchema {
    pub(super) fn new(protocol: Protocol, message: Bytes) -> Result<Self, SchemaError> {
        let SchemaResponse { resources: encoded, data_sources, diagnostics, capabilities } =
            SchemaResponse::decode(message.clone())?;
        let is_optional = capabilities.is_some_and(|capabilities| capabilities.is_schema_optional);
        Ok(Self {
            protocol,
            message,
            is_optional,
            has_diagnostics: !diagnostics.is_empty(),
            encoded,
            data_sources,
            decoded: Mutex::default(),
        })
    }

    /// Whether a process of the provider works without having been asked for this.
    pub(super) fn is_optional(&self) -> bool {
        self.is_optional
    }

    /// Whether a later run may use this in place of asking.
    pub(super) fn may_be_cached(&self) -> bool {
        self.is_optional && !self.has_diagnostics
    }

    pub(super) fn has_type(&self, type_name: &str) -> bool {
        self.encoded.contains_key(type_name)
    }

    /// Whether the type has more nested blocks than `limit`, at all depths together.
    pub(super) fn has_more_blocks(&self, type_name: &str, limit: usize) -> bool {
        fn count(block: &Block) -> usize {
            block.blocks.iter().map(|nested| 1 + nested.block.as_ref().map_or(0, count)).sum()
        }
        self.declaration(type_name).is_ok_and(|schema| schema.block.as_ref().map_or(0, count) > limit)
    }

    pub(super) fn protocol(&self) -> Protocol {
        self.protocol
    }

    /// The provider's whole answer.
    pub(super) fn message(&self) -> Bytes {
        self.message.clone()
    }

    pub(super) fn type_names(&self) -> impl Iterator<Item = &str> {
        self.encoded.keys().map(String::as_str)
    }

    pub(super) fn resource_type(&self, type_name: &str) -> Result<Arc<ResourceType>, SchemaError> {
        let mut decoded = self.decoded.lock();
        if let Some(known) = decoded.get(type_name) {
            return Ok(Arc::clone(known));
        }
        let mut builder = SchemaBuilder::new();
        let ResourceSchema { version, block } = self.declaration(type_name)?;
        let root = block_part(&mut builder, &block.unwrap_or_default(), self.protocol)?;
        let declared = builder.finish(root);

        let mut builder = SchemaBuilder::new();
        let root = builder.import(declared.view());
        let schema = builder.finish_type(root, type_name, Tool::Terraform);
        let mut resource = Resource::new("", type_name);
        resource.schema = Some(schema.clone());

        let resource_type = Arc::new(ResourceType { resource, schema, declared, version });
        decoded.insert(type_name.to_owned(), Arc::clone(&resource_type));
        Ok(resource_type)
    }

    fn declaration(&self, type_name: &str) -> Result<ResourceSchema, SchemaError> {
        let encoded = match type_name.strip_prefix("data.") {
            Some(name) => self.data_sources.get(name),
            None => self.encoded.get(type_name),
        };
        let encoded = encoded.ok_or(SchemaError::NoSuchType)?;
        Ok(ResourceSchema::decode(encoded.clone())?)
    }
}

/// The types of these providers, for the reader of a saved plan.
pub(super) fn lookup(providers: Vec<Arc<ProviderSchema>>) -> SchemaLookup {
    SchemaLookup::new(move |name| {
        providers.iter().find_map(|provider| Some(provider.resource_type(name).ok()?.schema.clone()))
    })
}

fn block_part(builder: &mut SchemaBuilder, block: &Block, protocol: Protocol) -> Result<PartId, SchemaError> {
    let mut fields = Vec::new();
    for encoded in &block.attributes {
        fields.push(attribute_field(builder, &Attribute::read(encoded.clone(), protocol)?)?);
    }
    for nested in &block.blocks {
        let empty = Block::default();
        let inner = nested.block.as_ref().unwrap_or(&empty);
        let object = block_part(builder, inner, protocol)?;
        let mut part = collected(builder, object, nested.nesting);
        if nested.max_items == 1 && part != object {
            part = builder.single(part);
        }
        // The engine treats a computed block like an attribute that is optional and computed.
        let field = NewField::new(&nested.name, part).form(Form::Block);
        fields.push(field.optional(true).computed(inner.is_computed));
    }
    Ok(builder.object(fields))
}

fn attribute_field(builder: &mut SchemaBuilder, attribute: &Attribute) -> Result<NewField, SchemaError> {
    let field = match &attribute.nested {
        None => {
            let notation = serde_json::from_slice(&attribute.notation)
                .map_err(|cause| SchemaError::Damaged(cause.to_string()))?;
            NewField::new(&attribute.name, builder.cty_type(&notation))
        }
        Some(nested) => {
            let mut fields = Vec::new();
            for inner in &nested.attributes {
                fields.push(attribute_field(builder, inner)?);
            }
            let object = builder.object(fields);
            NewField::new(&attribute.name, collected(builder, object, nested.nesting)).form(Form::Nested)
        }
    };
    Ok(field
        .optional(attribute.is_optional)
        .computed(attribute.is_computed)
        .sensitive(attribute.is_sensitive)
        .write_only(attribute.is_write_only))
}

fn collected(builder: &mut SchemaBuilder, object: PartId, mode: i32) -> PartId {
    match mode {
        nesting::LIST => builder.collection(Shape::List, object),
        nesting::SET => builder.collection(Shape::Set, object),
        nesting::MAP => builder.collection(Shape::Map, object),
        _ => object,
    }
}
