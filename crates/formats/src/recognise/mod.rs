//! What a value says of itself: that it is a Kubernetes object, a CloudFormation template or an API's response.
//!
//! A schema for such a value is put together from those of the catalogue.

mod data;
mod dates;
mod kinds;
mod objects;
mod template;

use setwise_model::{
    Kind, NewField, Origin, PartId, Resource, Schema, SchemaBuilder, Schemas, Value, ValueRef, functions,
};

use dates::with_plain_dates;

pub(crate) use objects::describe_objects;
pub use objects::{Part, parts};

/// What some values turned out to be. See [`recognise`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recognised {
    /// The resource that they stand for. It has a type and a schema, and no address.
    pub resource: Resource,
    /// What a report may call them, such as "a WAF web ACL". None if the values state their own type.
    pub description: Option<String>,
    form: Form,
}

/// What must be done to the values before they are compared.
#[derive(Clone, Copy, Debug)]
enum Form {
    AsWritten,
    Template,
    /// They are in a form of AWS's own.
    Known,
    /// The values have different envelopes around them.
    Unwrapped(&'static data::DocumentKind),
}

impl Recognised {
    /// The type of a CloudFormation template.
    pub const TEMPLATE: &str = "cloudformation-template";

    /// One of the values in the form in which it is compared. That is not a form to store.
    pub fn comparable(&self, value: &Value) -> Value {
        match self.form {
            Form::AsWritten => value.clone(),
            Form::Template => {
                functions::with_whole_documents(&functions::in_long_form(&with_plain_dates(value)))
            }
            Form::Known => with_plain_dates(value),
            Form::Unwrapped(kind) => with_plain_dates(&kinds::content(kind, value.view()).to_value()),
        }
    }

    /// One of the values as JSON must have it, where YAML may have a short form such as `!Ref`.
    pub fn for_json(&self, value: &Value) -> Value {
        match self.form {
            Form::Template => functions::in_long_form(&with_plain_dates(value)),
            _ => value.clone(),
        }
    }

    /// Whether the values are CloudFormation templates.
    pub fn is_template(&self) -> bool {
        matches!(self.form, Form::Template)
    }

    /// Whether the schema fits the values as they are written, and not only as they are compared.
    pub fn fits_as_written(&self) -> bool {
        !matches!(self.form, Form::Unwrapped(_))
    }
}

/// What the versions of a bare value are, if they all show it by several signs. An empty one shows nothing,
/// and for a template one version is enough.
///
/// With a `type_name`, they are taken for nothing else. A JSON Schema that was added for bare values comes first.
pub fn recognise(
    schemas: &Schemas,
    versions: &[ValueRef<'_>],
    type_name: Option<&str>,
) -> Option<Recognised> {
    let is_empty = |value: &ValueRef<'_>| {
        matches!(value.kind(), Kind::Object | Kind::Array) && value.children().len() == 0
    };
    let versions: Vec<_> = versions.iter().copied().filter(|value| !is_empty(value)).collect();
    if schemas.has_json_schema(type_name) || versions.is_empty() {
        return None;
    }
    objects::recognise(schemas, &versions, type_name)
        .or_else(|| template::recognise(schemas, &versions, type_name))
        .or_else(|| kinds::recognise(schemas, &versions, type_name))
}

/// A resource that is plain data, with the schema that was made for it.
fn document(address: String, type_name: &str, schema: Schema) -> Resource {
    let mut resource = Resource::new(address, type_name);
    resource.schema = Some(schema);
    resource.semantics.origin = Origin::Document;
    resource
}

/// An object that may have other members than these fields.
fn open_object(builder: &mut SchemaBuilder, fields: Vec<NewField>) -> PartId {
    let object = builder.object(fields);
    builder.opened(object)
}

fn field(name: &str, part: PartId) -> NewField {
    NewField::new(name, part).optional(true)
}

fn text_of<'v>(object: ValueRef<'v>, key: &str) -> Option<&'v str> {
    object.get(key)?.as_str()
}
