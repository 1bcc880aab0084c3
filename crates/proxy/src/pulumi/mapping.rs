//! The Terraform schema that a bridged provider gives of itself. Pulumi's own cannot tell a set from a list.

use std::collections::{BTreeMap, HashMap};

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use setwise_model::{Form, NewField, PartId, Schema, SchemaBuilder, Shape, Tool};

/// This provider is not bridged. Its mapping is for converting programs, and describes another provider's values.
const NATIVE_WITH_MAPPING: &str = "kubernetes:";

#[derive(Clone, Default)]
pub(super) struct ResourceType {
    pub(super) schema: Option<Schema>,
    /// Whether the provider says that a Terraform resource stands behind the type.
    pub(super) is_mapped: bool,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct File<'j> {
    #[serde(borrow)]
    provider: Shapes<'j>,
    #[serde(borrow)]
    resources: HashMap<String, &'j RawValue>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Shapes<'j> {
    #[serde(borrow)]
    resources: HashMap<String, &'j RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Attribute {
    r#type: u8,
    optional: bool,
    computed: bool,
    sensitive: bool,
    max_items: u64,
    element: Option<Box<Element>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Element {
    schema: Option<Attribute>,
    resource: Option<BTreeMap<String, Attribute>>,
}

/// What Pulumi calls a resource or an attribute, where the provider says.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Names {
    tok: String,
    name: String,
    fields: Option<BTreeMap<String, Option<Names>>>,
    element: Option<Box<Names>>,
}

/// One type, unread until it is needed: a large provider has over a thousand.
struct Type {
    name: String,
    attributes: Bytes,
    names: Names,
    /// What `names` was read from.
    names_json: Bytes,
}

#[derive(Default)]
pub(super) struct Mapping {
    by_token: HashMap<String, Type>,
}

impl Mapping {
    /// A provider that is not bridged gives nothing, and so has no types here.
    pub(super) fn read(json: &Bytes) -> Result<Self, serde_json::Error> {
        let mut mapping = Self::default();
        if json.is_empty() {
            return Ok(mapping);
        }
        let file: File<'_> = serde_json::from_slice(json)?;
        for (name, raw_names) in file.resources {
            if let Some(attributes) = file.provider.resources.get(&name) {
                let names: Names = serde_json::from_str(raw_names.get())?;
                let attributes = json.slice_ref(attributes.get().as_bytes());
                let names_json = json.slice_ref(raw_names.get().as_bytes());
                mapping.by_token.insert(names.tok.clone(), Type { name, attributes, names, names_json });
            }
        }
        Ok(mapping)
    }

    pub(super) fn has(&self, token: &str) -> bool {
        self.by_token.contains_key(token)
    }

    /// The text of a mapping that has only this type.
    pub(super) fn excerpt(&self, token: &str) -> Option<String> {
        let of_type = self.by_token.get(token)?;
        let alone = |json| Some(HashMap::from([(of_type.name.clone(), serde_json::from_slice(json).ok()?)]));
        let provider = Shapes { resources: alone(&of_type.attributes)? };
        serde_json::to_string(&File { provider, resources: alone(&of_type.names_json)? }).ok()
    }

    /// What is known of a type, given what the catalogue has for it.
    pub(super) fn resource_type(&self, token: &str, catalogue: Option<Schema>) -> ResourceType {
        match self.by_token.get(token) {
            Some(of_type) if !token.starts_with(NATIVE_WITH_MAPPING) => {
                ResourceType { schema: of_type.best_schema(catalogue), is_mapped: true }
            }
            _ => ResourceType { schema: catalogue, is_mapped: false },
        }
    }
}

impl Type {
    fn best_schema(&self, catalogue: Option<Schema>) -> Option<Schema> {
        let attributes = match serde_json::from_slice(&self.attributes) {
            Ok(attributes) => attributes,
            Err(cause) => {
                log::debug!("event=mapping-skipped type={} cause={:?}", self.name, cause.to_string());
                return catalogue;
            }
        };
        // The bridge's dynamic provider calls every block a list, so only a set among them shows that it tells.
        if catalogue.is_some() && !has_set_of_blocks(&attributes) {
            return catalogue;
        }
        let mut builder = SchemaBuilder::new();
        let root = object_part(&mut builder, &attributes, Some(&self.names));
        Some(builder.finish_type(root, &self.name, Tool::Pulumi))
    }
}

impl Attribute {
    /// The fields of the attribute's blocks, if it has blocks.
    fn fields(&self) -> Option<&BTreeMap<String, Attribute>> {
        static NO_FIELDS: BTreeMap<String, Attribute> = BTreeMap::new();
        let element = self.element.as_deref()?;
        match (&element.resource, &element.schema) {
            (Some(fields), _) => Some(fields),
            // A block such as `allow {}` has an element of which nothing is written.
            (None, None) => Some(&NO_FIELDS),
            // The bridge writes an object as a map of its fields, and may put one inside a collection.
            (None, Some(inner)) if inner.is_object() => inner.fields(),
            (None, Some(_)) => None,
        }
    }

    fn is_object(&self) -> bool {
        self.r#type == MAP && self.element.as_ref().is_some_and(|element| element.schema.is_none())
    }
}

fn has_set_of_blocks(attributes: &BTreeMap<String, Attribute>) -> bool {
    attributes.values().any(|attribute| {
        attribute.fields().is_some_and(|fields| attribute.r#type == SET || has_set_of_blocks(fields))
    })
}

fn object_part(
    builder: &mut SchemaBuilder,
    attributes: &BTreeMap<String, Attribute>,
    names: Option<&Names>,
) -> PartId {
    let mut fields = Vec::new();
    for (name, attribute) in attributes {
        let names = names.and_then(|names| names.fields.as_ref()?.get(name)?.as_ref());
        let given = names.map(|names| names.name.as_str()).filter(|given| !follows_the_rule(given, name));
        let name = given.unwrap_or(name);
        let field = match attribute.fields() {
            None => NewField::new(name, plain_part(builder, attribute)),
            Some(inner) => {
                let names = names.map(|names| names.element.as_deref().unwrap_or(names));
                let object = object_part(builder, inner, names);
                NewField::new(name, collected(builder, object, attribute)).form(Form::Nested)
            }
        };
        fields.push(
            field.optional(attribute.optional).computed(attribute.computed).sensitive(attribute.sensitive),
        );
    }
    builder.object(fields)
}

/// Whether Pulumi's name is none, or Terraform's in camel case and perhaps in the plural.
fn follows_the_rule(given: &str, name: &str) -> bool {
    let (given, name) = (given.to_lowercase(), name.replace('_', ""));
    given.is_empty() || given == name || given == format!("{name}s")
}

/// The attribute whose blocks are `object`.
fn collected(builder: &mut SchemaBuilder, object: PartId, attribute: &Attribute) -> PartId {
    let Some(shape) = collection_shape(attribute).filter(|_| !attribute.is_object()) else { return object };
    let collection = builder.collection(shape, object);
    if attribute.max_items == 1 { builder.single(collection) } else { collection }
}

// The bridge's numbers for types.
const BOOL: u8 = 1;
const INTEGER: u8 = 2;
const FLOAT: u8 = 3;
const STRING: u8 = 4;
const LIST: u8 = 5;
const MAP: u8 = 6;
const SET: u8 = 7;

fn collection_shape(attribute: &Attribute) -> Option<Shape> {
    match attribute.r#type {
        LIST => Some(Shape::List),
        MAP => Some(Shape::Map),
        SET => Some(Shape::Set),
        _ => None,
    }
}

/// An attribute that has no blocks.
fn plain_part(builder: &mut SchemaBuilder, attribute: &Attribute) -> PartId {
    if let Some(shape) = collection_shape(attribute) {
        let element = match attribute.element.as_ref().and_then(|element| element.schema.as_ref()) {
            Some(element) => plain_part(builder, element),
            None => builder.scalar(Shape::Dynamic),
        };
        return builder.collection(shape, element);
    }
    builder.scalar(match attribute.r#type {
        BOOL => Shape::Bool,
        INTEGER | FLOAT => Shape::Number,
        STRING => Shape::String,
        _ => Shape::Dynamic,
    })
}
