//! The files of Pulumi.

mod encoding;
mod events;
mod export;
mod preview;
mod steps;

use setwise_model::{Resource, ValueRef};

use crate::{ReadError, Reader};

pub(crate) use encoding::{DEFAULTS, decode, encode, is_encoded};
pub(crate) use events::read_events;
pub(crate) use export::read_export;
pub(crate) use preview::read_preview;

fn text<'v>(parent: ValueRef<'v>, key: &str) -> Option<&'v str> {
    parent.get(key)?.as_str()
}

fn required<'v>(parent: ValueRef<'v>, key: &str) -> Result<&'v str, ReadError> {
    text(parent, key).ok_or_else(|| ReadError::malformed(format!("a step or resource has no `{key}`")))
}

/// A URN reads `urn:pulumi:stack::project::parentType$type::name`.
fn resource(urn: &str, reader: Reader<'_>) -> Resource {
    let token = urn.split("::").nth(2).and_then(|types| types.rsplit('$').next()).unwrap_or(urn);
    let mut resource = Resource::new(urn, token);
    resource.schema = reader.schemas.get(token);
    resource
}
