//! Schemas from files: reading, listing and packing them.

use setwise_formats::codec::yaml;
use setwise_formats::{ReadError, decode_text, gunzip};
use setwise_model::Schemas;

use crate::error::{Error, ErrorKind};
use crate::source::{Source, refusal};

/// Lists the sets, keys and embedded documents of a type, one path to a line. [`Schemas`] says how types are named.
///
/// `schemas` win over the built-in ones.
pub fn describe_type<'b>(
    type_name: &str,
    schemas: impl IntoIterator<Item = Source<'b>>,
) -> Result<String, Error> {
    let mut known = Schemas::builtin();
    for source in schemas {
        add(&mut known, &source)?;
    }
    match known.for_value(Some(type_name)) {
        Some(schema) => Ok(setwise_report::describe_schema(schema.view())),
        None => Err(Error::new(ErrorKind::NoSchema, format_args!("there is no schema for {type_name}"))),
    }
}

/// Packs the output of `terraform providers schema -json` into a small form that every later release reads.
pub fn pack_schemas<'b>(sources: impl IntoIterator<Item = Source<'b>>) -> Result<Vec<u8>, Error> {
    let mut schemas = Schemas::new();
    for source in sources {
        add(&mut schemas, &source)?;
        if schemas.for_value(None).is_some() {
            let cause = "this is a JSON Schema, and only provider schemas can be packed; use it as it is";
            return Err(Error::within(&source.name, ErrorKind::WrongInput, cause));
        }
        if schemas.added_kinds().next().is_some() {
            let cause =
                "this describes Kubernetes kinds, and only provider schemas can be packed; use it as it is";
            return Err(Error::within(&source.name, ErrorKind::WrongInput, cause));
        }
    }
    if schemas.types().next().is_none() {
        let cause =
            "there are no provider schemas to pack; pass the output of `terraform providers schema -json`";
        return Err(Error::new(ErrorKind::WrongInput, cause));
    }
    Ok(schemas.pack())
}

pub(crate) fn add(schemas: &mut Schemas, source: &Source<'_>) -> Result<(), Error> {
    let unreadable = |error| refusal(&source.name, &error);
    let packed = source.bytes()?;
    let bytes = gunzip(&packed).map_err(unreadable)?;
    let added = if Schemas::is_packed(&bytes) {
        schemas.add(&bytes)
    } else {
        let text = decode_text(&bytes).map_err(unreadable)?;
        if is_json(&text) {
            schemas.add(text.as_bytes())
        } else {
            schemas.add(yaml_as_json(&text).map_err(unreadable)?.as_bytes())
        }
    };
    added.map_err(|error| Error::within(&source.name, ErrorKind::Unreadable, error))
}

/// A stream of YAML documents may begin with one in JSON.
fn is_json(text: &str) -> bool {
    text.trim_start().starts_with('{') && !text.contains("\n---")
}

/// The documents of a stream become the items of a Kubernetes `List`.
fn yaml_as_json(text: &str) -> Result<String, ReadError> {
    let documents: Vec<_> = yaml::decode_stream(text)?.iter().map(ToString::to_string).collect();
    if let [only] = &documents[..]
        && only.starts_with('{')
    {
        return Ok(only.clone());
    }
    Ok(format!(r#"{{"apiVersion": "v1", "kind": "List", "items": [{}]}}"#, documents.join(",")))
}
