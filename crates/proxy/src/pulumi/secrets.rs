//! Marks secrets in the answers of a provider that is not told of them, as no bridged one is.
//!
//! The engine marks an answer after the request that it sent, and knows nothing of what setwise has put into
//! that. Like the engine, this goes into objects, and takes an array as a whole, since its order can change.

use bytes::Bytes;
use setwise_formats::codec::pulumi::{Secrets, encode_struct};
use setwise_model::{Builder, Kind, Mark, Value, ValueRef, is_unset};
use tonic::Status;

use super::failure::Failure;
use super::properties::decode;
use super::wire::{ErrorDetails, PartialFailure, PropertiesResponse, read, with_field};
use crate::logic::build;
use crate::transport::replace_fields;

/// The keys that lead through a resource's objects to a value.
pub(super) type Place = Vec<String>;

/// The places that have a secret at or inside them.
pub(super) fn secret_places(properties: &Value) -> Vec<Place> {
    fn collect(object: ValueRef<'_>, place: &mut Place, found: &mut Vec<Place>) {
        for member in object.children().filter(|member| member.contains(Mark::Sensitive)) {
            place.push(member.key().to_owned());
            if member.kind() == Kind::Object && !member.has(Mark::Sensitive) {
                collect(member, place, found);
            } else {
                found.push(place.clone());
            }
            place.pop();
        }
    }
    let mut found = Vec::new();
    collect(properties.view(), &mut Vec::new(), &mut found);
    found
}

/// The places at which `kept` has a value that `wanted` has not.
pub(super) fn changed_places(kept: &Value, wanted: &Value) -> Vec<Place> {
    fn collect(kept: ValueRef<'_>, wanted: Option<ValueRef<'_>>, place: &mut Place, found: &mut Vec<Place>) {
        if Some(kept) == wanted || is_unset(Some(kept)) {
            return;
        }
        if kept.kind() != Kind::Object {
            return found.push(place.clone());
        }
        for member in kept.children() {
            place.push(member.key().to_owned());
            collect(member, wanted.and_then(|wanted| wanted.get(member.key())), place, found);
            place.pop();
        }
    }
    let mut found = Vec::new();
    collect(kept.view(), Some(wanted.view()), &mut Vec::new(), &mut found);
    found
}

/// Encoded properties with a secret at each of these places.
pub(super) fn marked(properties: &Bytes, places: &[Place]) -> Result<Bytes, Failure> {
    if places.is_empty() {
        return Ok(properties.clone());
    }
    Ok(encode_struct(with_secrets_at(&decode(properties)?, places)?.view(), Secrets::Wrapped).into())
}

/// The properties with a secret wherever `other` has one that they have lost.
pub(super) fn with_secrets_of(properties: &Value, other: &Value) -> Result<Value, Failure> {
    let count = |value: &Value, place: &Place| {
        let part = place.iter().try_fold(value.view(), |value, key| value.get(key));
        part.map_or(0, |part| part.descendants().filter(|part| part.has(Mark::Sensitive)).count())
    };
    let mut places = secret_places(other);
    places.retain(|place| count(properties, place) < count(other, place));
    with_secrets_at(properties, &places)
}

fn with_secrets_at(properties: &Value, places: &[Place]) -> Result<Value, Failure> {
    fn write(out: &mut Builder, value: ValueRef<'_>, places: &[&[String]]) {
        if places.is_empty() {
            return out.value(value);
        }
        if value.kind() != Kind::Object || places.iter().any(|keys| keys.is_empty()) {
            return out.mark(Mark::Sensitive).value(value);
        }
        out.map(value, |out, member| {
            let key = [member.key().to_owned()];
            let inner: Vec<_> = places.iter().filter_map(|keys| keys.strip_prefix(&key)).collect();
            write(out, member, &inner);
        });
    }
    let places: Vec<_> = places.iter().map(Vec::as_slice).collect();
    Ok(build(|out| write(out, properties.view(), &places))?)
}

/// The answer to `Check` or `Update`, with a secret at each of these places.
pub(super) fn marked_response(message: &Bytes, places: &[Place]) -> Result<Bytes, Failure> {
    let PropertiesResponse { properties } = read(message)?;
    if places.is_empty() || properties.is_empty() {
        return Ok(message.clone());
    }
    with_field(message, PropertiesResponse::PROPERTIES, &[marked(&properties, places)?])
}

/// The error of an `Update`, with a secret at each of these places in the outputs that it reports.
pub(super) fn marked_error(error: Status, places: &[Place]) -> Result<Status, Failure> {
    if places.is_empty() || error.details().is_empty() {
        return Ok(error);
    }
    let mut edit: ErrorDetails = read(&Bytes::copy_from_slice(error.details()))?;
    for detail in edit.details.iter_mut().filter(|detail| detail.type_url.ends_with(PartialFailure::TYPE)) {
        let PartialFailure { outputs } = read(&detail.content)?;
        detail.content = with_field(&detail.content, PartialFailure::OUTPUTS, &[marked(&outputs, places)?])?;
    }
    let details =
        replace_fields(error.details(), &[ErrorDetails::DETAILS], &edit).ok_or(Failure::Unreadable)?;
    Ok(Status::with_details_and_metadata(error.code(), error.message(), details, error.metadata().clone()))
}
