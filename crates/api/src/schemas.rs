//! Schemas from files: reading, listing and packing them.

use setwise_formats::{decode_text, gunzip};
use setwise_model::Schemas;

use crate::error::{Error, ErrorKind};
use crate::source::{Source, refusal};

/// Lists the sets, keys and embedded documents of a Terraform type or a Pulumi token, one path to a line.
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
    let bytes = gunzip(&source.bytes).map_err(unreadable)?;
    let added = if Schemas::is_packed(&bytes) {
        schemas.add(&bytes)
    } else {
        schemas.add(decode_text(&bytes).map_err(unreadable)?.as_bytes())
    };
    added.map_err(|error| Error::within(&source.name, ErrorKind::Unreadable, error))
}
