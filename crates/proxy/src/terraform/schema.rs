//! The schemas that a provider gives of itself.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use prost::Message;
use serde_json::{Value as Json, json};
use setwise_model::{Resource, Schema, Schemas};

use super::layout::{Field, Form, Layout};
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
    encoded: BTreeMap<String, Bytes>,
    decoded: Mutex<HashMap<String, Arc<ResourceType>>>,
}

pub(super) struct ResourceType {
    /// It has no address, since the engine tells a provider none.
    pub(super) resource: Resource,
    /// The same as the resource's.
    pub(super) schema: Schema,
    pub(super) layout: Layout,
}

impl ProviderSchema {
    pub(super) fn new(protocol: Protocol, message: Bytes) -> Result<Self, SchemaError> {
        let SchemaResponse { resources: encoded, capabilities } = SchemaResponse::decode(message.clone())?;
        let is_optional = capabilities.is_some_and(|capabilities| capabilities.is_schema_optional);
        Ok(Self { protocol, message, is_optional, encoded, decoded: Mutex::default() })
    }

    /// Whether a process of the provider works without having been asked for this.
    pub(super) fn is_optional(&self) -> bool {
        self.is_optional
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

    pub(super) fn layout(&self, type_name: &str) -> Result<Layout, SchemaError> {
        block_layout(&self.block(type_name)?, self.protocol)
    }

    pub(super) fn resource_type(&self, type_name: &str) -> Result<Arc<ResourceType>, SchemaError> {
        let mut decoded = self.decoded.lock();
        if let Some(known) = decoded.get(type_name) {
            return Ok(Arc::clone(known));
        }
        let block = self.block(type_name)?;
        let mut resource = Resource::new("", type_name);
        // This is the form of `providers schema -json`. Read from it, the type gains the catalogue's keys.
        let mut file =
            format!(r#"{{"provider_schemas":{{"":{{"resource_schemas":{{{}:{{"block":"#, json!(type_name));
        write_block(&mut file, &block, self.protocol)?;
        file.push_str("}}}}}");
        let mut schemas = Schemas::new();
        schemas.add(file.as_bytes()).map_err(|cause| SchemaError::Damaged(cause.to_string()))?;
        let schema = schemas.get(type_name).ok_or(SchemaError::NoSuchType)?;
        resource.schema = Some(schema.clone());

        let resource_type =
            Arc::new(ResourceType { resource, schema, layout: block_layout(&block, self.protocol)? });
        decoded.insert(type_name.to_owned(), Arc::clone(&resource_type));
        Ok(resource_type)
    }

    fn block(&self, type_name: &str) -> Result<Block, SchemaError> {
        let encoded = self.encoded.get(type_name).ok_or(SchemaError::NoSuchType)?;
        Ok(ResourceSchema::decode(encoded.clone())?.block.unwrap_or_default())
    }
}

fn block_layout(block: &Block, protocol: Protocol) -> Result<Layout, SchemaError> {
    let mut fields = BTreeMap::new();
    for encoded in &block.attributes {
        let attribute = Attribute::read(encoded.clone(), protocol)?;
        fields.insert(attribute.name.clone(), attribute_field(&attribute)?);
    }
    for nested in &block.blocks {
        let object = block_layout(nested.block.as_ref().unwrap_or(&Block::default()), protocol)?;
        // The engine treats a computed block like an attribute that is optional and computed.
        let is_computed = nested.block.as_ref().is_some_and(|block| block.is_computed);
        let field = unflagged(collected(object, nested.nesting), Form::Block);
        fields.insert(nested.name.clone(), Field { is_optional: is_computed, is_computed, ..field });
    }
    Ok(Layout::Object(fields))
}

fn attribute_field(attribute: &Attribute) -> Result<Field, SchemaError> {
    let (layout, form) = match &attribute.nested {
        None => (typed_layout(&notation(attribute)?), Form::Plain),
        Some(nested) => {
            let mut fields = BTreeMap::new();
            for inner in &nested.attributes {
                fields.insert(inner.name.clone(), attribute_field(inner)?);
            }
            (collected(Layout::Object(fields), nested.nesting), Form::Nested)
        }
    };
    let &Attribute { is_optional, is_computed, is_write_only, .. } = attribute;
    Ok(Field { layout, form, is_optional, is_computed, is_write_only })
}

fn notation(attribute: &Attribute) -> Result<Json, SchemaError> {
    serde_json::from_slice(&attribute.notation).map_err(|cause| SchemaError::Damaged(cause.to_string()))
}

fn typed_layout(notation: &Json) -> Layout {
    let inner = &notation[1];
    match (notation.as_str().or(notation[0].as_str()), inner.as_object()) {
        (Some("string"), _) => Layout::String,
        (Some("number"), _) => Layout::Number,
        (Some("bool"), _) => Layout::Bool,
        (Some("list"), _) => Layout::List(Box::new(typed_layout(inner))),
        (Some("set"), _) => Layout::Set(Box::new(typed_layout(inner))),
        (Some("map"), _) => Layout::Map(Box::new(typed_layout(inner))),
        (Some("object"), Some(fields)) => Layout::Object(
            fields
                .iter()
                .map(|(name, field)| (name.clone(), unflagged(typed_layout(field), Form::Plain)))
                .collect(),
        ),
        _ => Layout::Any,
    }
}

fn unflagged(layout: Layout, form: Form) -> Field {
    Field { layout, form, is_optional: false, is_computed: false, is_write_only: false }
}

fn collected(object: Layout, mode: i32) -> Layout {
    match mode {
        nesting::LIST => Layout::List(Box::new(object)),
        nesting::SET => Layout::Set(Box::new(object)),
        nesting::MAP => Layout::Map(Box::new(object)),
        _ => object,
    }
}

/// Writes text straight away: a web ACL has ten thousand blocks, and a tree of them would take 40 MiB.
fn write_block(out: &mut String, block: &Block, protocol: Protocol) -> Result<(), SchemaError> {
    let attributes = block.attributes.iter().map(|encoded| Attribute::read(encoded.clone(), protocol));
    let attributes = attributes_json(&attributes.collect::<Result<Vec<_>, _>>()?)?;
    out.push_str(&format!(r#"{{"attributes":{attributes},"block_types":{{"#));
    for (index, nested) in block.blocks.iter().enumerate() {
        let comma = if index == 0 { "" } else { "," };
        let (name, mode, max_items) =
            (json!(nested.name), mode_name(nested.nesting), nested.max_items.max(0));
        out.push_str(&format!(r#"{comma}{name}:{{"nesting_mode":"{mode}","max_items":{max_items},"block":"#));
        write_block(out, nested.block.as_ref().unwrap_or(&Block::default()), protocol)?;
        out.push('}');
    }
    out.push_str("}}");
    Ok(())
}

fn attributes_json(attributes: &[Attribute]) -> Result<Json, SchemaError> {
    let mut result = json!({});
    for attribute in attributes {
        let mut entry = json!({
            "optional": attribute.is_optional,
            "computed": attribute.is_computed,
            "sensitive": attribute.is_sensitive,
        });
        match &attribute.nested {
            None => entry["type"] = notation(attribute)?,
            Some(nested) => {
                let attributes = attributes_json(&nested.attributes)?;
                entry["nested_type"] =
                    json!({"nesting_mode": mode_name(nested.nesting), "attributes": attributes});
            }
        }
        result[&attribute.name] = entry;
    }
    Ok(result)
}

fn mode_name(mode: i32) -> &'static str {
    match mode {
        nesting::LIST => "list",
        nesting::SET => "set",
        nesting::MAP => "map",
        _ => "single",
    }
}
