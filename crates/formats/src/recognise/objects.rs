//! Kubernetes objects: alone, in streams and lists, and in the fields of other resources.

use std::collections::HashMap;

use setwise_model::{Kind, Resource, Schema, SchemaBuilder, Schemas, Shape, Value, ValueRef};

use super::data::DOCUMENTS;
use super::{Form, Recognised, document, text_of};

/// One document of a stream, or one item of a Kubernetes list. See [`parts`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Part {
    /// The JSON pointer to it in the whole.
    pub pointer: String,
    /// Its value.
    pub value: Value,
    /// If it is a Kubernetes object with a name, its resource. The type is its kind, and the address is like
    /// `Deployment.apps/shop/cart`, with no group or namespace where it has none. A `generateName` ends in `*`.
    pub object: Option<Resource>,
}

/// What an object says that it is.
#[derive(Clone, Copy)]
struct ObjectType<'v> {
    api_version: &'v str,
    kind: &'v str,
}

impl<'v> ObjectType<'v> {
    fn of(value: ValueRef<'v>) -> Option<Self> {
        let stated = Self { api_version: text_of(value, "apiVersion")?, kind: text_of(value, "kind")? };
        let version = stated.api_version.rsplit('/').next()?.strip_prefix('v')?;
        let is_plausible = version.starts_with(|c: char| c.is_ascii_digit())
            && stated.kind.starts_with(|c: char| c.is_ascii_uppercase());
        is_plausible.then_some(stated)
    }

    fn group(self) -> &'v str {
        self.api_version.rsplit_once('/').map_or("", |(group, _)| group)
    }

    fn schema(self, schemas: &Schemas) -> Schema {
        schemas.for_object(self.api_version, self.kind)
    }

    fn address(self, object: ValueRef<'_>) -> Option<String> {
        let metadata = object.get("metadata")?;
        let name = match text_of(metadata, "name") {
            Some(name) => name.to_owned(),
            None => format!("{}*", text_of(metadata, "generateName")?),
        };
        let mut address = self.kind.to_owned();
        if !self.group().is_empty() {
            address.extend([".", self.group()]);
        }
        match metadata.get("namespace").map(|namespace| (namespace.kind(), namespace.as_str())) {
            None | Some((Kind::Null, _) | (_, Some(""))) => {}
            Some((_, namespace)) => address.extend(["/", namespace?]),
        }
        Some(format!("{address}/{name}"))
    }
}

/// The type that all versions of an object have. Their API versions may differ, and then the last counts.
fn shared_type<'v>(versions: &[ValueRef<'v>]) -> Option<ObjectType<'v>> {
    let last = ObjectType::of(*versions.last()?)?;
    let is_same = |other: ObjectType<'_>| other.kind == last.kind && other.group() == last.group();
    versions.iter().all(|value| ObjectType::of(*value).is_some_and(is_same)).then_some(last)
}

pub(super) fn recognise(
    schemas: &Schemas,
    versions: &[ValueRef<'_>],
    type_name: Option<&str>,
) -> Option<Recognised> {
    let stated = shared_type(versions)?;
    let is_meant =
        |name: &str| name == stated.kind || name == format!("{}/{}", stated.api_version, stated.kind);
    if !type_name.is_none_or(is_meant) || versions.iter().any(|value| value.get("metadata").is_none()) {
        return None;
    }
    let resource = document(String::new(), type_name.unwrap_or(stated.kind), stated.schema(schemas));
    Some(Recognised { resource, description: None, form: Form::AsWritten })
}

/// The items of a `List`, with the type of those that do not state one. An object that has more is no mere list.
fn list_items(value: ValueRef<'_>) -> Option<(ValueRef<'_>, Option<ObjectType<'_>>)> {
    let list = ObjectType::of(value)?;
    let kind = list.kind.strip_suffix("List")?;
    let items = value.get("items").filter(|items| items.kind() == Kind::Array)?;
    let is_only_list =
        value.children().all(|member| ["apiVersion", "kind", "metadata", "items"].contains(&member.key()));
    let has_name = value.get("metadata").is_some_and(|metadata| metadata.get("name").is_some());
    if !is_only_list || has_name {
        return None;
    }
    Some((items, if kind.is_empty() { None } else { Some(ObjectType { kind, ..list }) }))
}

/// The documents in a value, in order. A Kubernetes list stands for its items, and so does an array that
/// `is_stream` or that has nothing but Kubernetes objects. Anything else is its own one part.
pub fn parts(schemas: &Schemas, value: ValueRef<'_>, is_stream: bool) -> Vec<Part> {
    let is_object =
        |item: ValueRef<'_>| ObjectType::of(item).is_some_and(|stated| stated.address(item).is_some());
    let has_only_objects = value.children().len() > 0 && value.children().all(is_object);
    let mut parts = Vec::new();
    if value.kind() == Kind::Array && (is_stream || has_only_objects) {
        for (index, document) in value.children().enumerate() {
            add_parts(schemas, document, format!("/{index}"), None, &mut parts);
        }
    } else {
        add_parts(schemas, value, String::new(), None, &mut parts);
    }
    parts
}

fn add_parts(
    schemas: &Schemas,
    value: ValueRef<'_>,
    pointer: String,
    implied: Option<ObjectType<'_>>,
    parts: &mut Vec<Part>,
) {
    if let Some((items, implied)) = list_items(value) {
        for (index, item) in items.children().enumerate() {
            add_parts(schemas, item, format!("{pointer}/items/{index}"), implied, parts);
        }
        return;
    }
    let object = ObjectType::of(value)
        .or(implied)
        .and_then(|stated| Some(document(stated.address(value)?, stated.kind, stated.schema(schemas))));
    parts.push(Part { pointer, value: value.to_value(), object });
}

/// Adds to the schemas of resources such as `kubernetes_manifest` that of the Kubernetes object in their values.
///
/// Each resource comes with its versions, the newest last. `read` gives the document in a string.
pub(crate) fn describe_objects<'r>(
    schemas: &Schemas,
    resources: impl IntoIterator<Item = (&'r mut Resource, [Option<&'r Value>; 2])>,
    read: impl Fn(&str) -> Option<Value>,
) {
    let mut made = HashMap::new();
    for (resource, versions) in resources {
        let name =
            if resource.is_data { &format!("data.{}", resource.type_name) } else { &resource.type_name };
        let (Some(fields), Some(schema)) = (DOCUMENTS.objects.get(name), &resource.schema) else {
            continue;
        };
        let members = versions.iter().flatten().flat_map(|value| value.view().children());
        let objects: Vec<_> = members
            .filter(|member| fields.iter().any(|field| field == member.key()))
            .filter(|member| !matches!(member.kind(), Kind::Null | Kind::Unknown))
            .map(|member| member.as_str().and_then(&read).unwrap_or_else(|| member.to_value()))
            .collect();
        let objects: Vec<_> = objects.iter().map(Value::view).collect();
        let Some(stated) = shared_type(&objects) else { continue };
        let key = format!("{name} {} {}", stated.api_version, stated.kind);
        let described =
            made.entry(key).or_insert_with(|| with_object(schema, fields, &stated.schema(schemas)));
        resource.schema = Some(described.clone());
    }
}

fn with_object(schema: &Schema, fields: &[String], object: &Schema) -> Schema {
    let mut builder = SchemaBuilder::new();
    let mut root = builder.import(schema.view());
    let object = builder.import_as_data(object.view());
    let in_string = builder.string_holding(object);
    for name in fields {
        match schema.view().field(name).map(|field| field.schema().shape()) {
            Some(Shape::Dynamic) => root = builder.with_field(root, name, object),
            Some(Shape::String) => root = builder.with_field(root, name, in_string),
            _ => {}
        }
    }
    builder.finish(root)
}
