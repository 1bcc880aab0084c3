//! The documents that `data/documents.toml` describes by their signs, such as a WAF web ACL.

use setwise_model::{Kind, NewField, Schema, SchemaBuilder, Schemas, Shape, ValueRef};

use super::data::{DOCUMENTS, DocumentKind, Signs};
use super::{Form, Recognised, document, field, open_object};

pub(super) fn recognise(
    schemas: &Schemas,
    versions: &[ValueRef<'_>],
    type_name: Option<&str>,
) -> Option<Recognised> {
    let fits_all = |kind: &&DocumentKind| versions.iter().all(|value| fits_kind(kind, content(kind, *value)));
    let kind = match type_name {
        None => DOCUMENTS.kinds.iter().find(fits_all)?,
        Some(name) => {
            let mut named = DOCUMENTS.kinds.iter().filter(|kind| kind.type_name == name);
            named.clone().find(fits_all).or(named.next())?
        }
    };
    let envelope_of_first = envelope(kind, versions[0]);
    let is_alike = versions.iter().all(|value| envelope(kind, *value) == envelope_of_first);
    let (form, envelope, description) = if is_alike {
        (Form::Known, envelope_of_first, kind.description.clone())
    } else {
        (Form::Unwrapped(kind), None, format!("{}, without the response around it", kind.description))
    };
    let resource = document(String::new(), &kind.type_name, schema(schemas, kind, envelope)?);
    Some(Recognised { resource, description: Some(description), form })
}

/// The path of the envelope that the value has.
fn envelope<'k>(kind: &'k DocumentKind, value: ValueRef<'_>) -> Option<&'k str> {
    // To unwrap a value that has a sign of its own would drop a part of the document.
    if DOCUMENTS.signs[&kind.signs].has.iter().any(|key| value.get(key).is_some()) {
        return None;
    }
    kind.envelopes.iter().map(String::as_str).find(|path| object_at(value, path).is_some())
}

fn object_at<'v>(value: ValueRef<'v>, path: &str) -> Option<ValueRef<'v>> {
    path.split('.').try_fold(value, ValueRef::get).filter(|inner| inner.kind() == Kind::Object)
}

/// The value without its envelope.
pub(super) fn content<'v>(kind: &DocumentKind, value: ValueRef<'v>) -> ValueRef<'v> {
    envelope(kind, value).and_then(|path| object_at(value, path)).unwrap_or(value)
}

fn fits_kind(kind: &DocumentKind, value: ValueRef<'_>) -> bool {
    let signs = &DOCUMENTS.signs[&kind.signs];
    if kind.field.is_some() && !kind.is_element {
        return value.kind() == Kind::Array && value.children().all(|element| fits(signs, element));
    }
    fits(signs, value)
}

fn fits(signs: &Signs, object: ValueRef<'_>) -> bool {
    let has = |key: &String| object.get(key).is_some();
    let is_allowed = |member: ValueRef<'_>| {
        let is_listed = signs.only.is_empty() || signs.only.iter().any(|key| key == member.key());
        let has_known_value = signs
            .values
            .get(member.key())
            .is_none_or(|known| known.iter().any(|text| member.as_str() == Some(text)));
        let has_fitting_elements =
            signs.each.get(member.key()).is_none_or(|name| elements_fit(&DOCUMENTS.signs[name], member));
        is_listed && has_known_value && has_fitting_elements
    };
    signs.has.iter().all(has)
        && (signs.has_any.is_empty() || signs.has_any.iter().any(has))
        && object.children().all(is_allowed)
}

/// One object may stand for the array that has only it.
fn elements_fit(signs: &Signs, value: ValueRef<'_>) -> bool {
    match value.kind() {
        Kind::Array | Kind::Null => value.children().all(|element| fits(signs, element)),
        _ => fits(signs, value),
    }
}

fn schema(schemas: &Schemas, kind: &DocumentKind, envelope: Option<&str>) -> Option<Schema> {
    let of_type = schemas.get(&kind.type_name)?;
    let mut meant = of_type.view();
    if let Some(name) = &kind.field {
        meant = meant.field(name)?.schema();
    }
    if kind.is_element {
        meant = meant.element()?;
    }
    let mut builder = SchemaBuilder::new();
    let mut root = builder.import_as_written(meant);
    if kind.field.is_none() {
        root = builder.opened(root);
    }
    let dynamic = builder.scalar(Shape::Dynamic);
    for name in envelope.into_iter().flat_map(|path| path.rsplit('.')) {
        let mut fields = vec![field(name, root)];
        fields.extend(kind.volatile.iter().map(|name| NewField::new(name, dynamic).volatile()));
        root = open_object(&mut builder, fields);
    }
    Some(builder.finish_plain(root))
}
