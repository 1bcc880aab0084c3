//! The one decoder. It takes properties as JSON has them, whether they came in a file or in a call.

use setwise_model::{Builder, Kind, Mark, Value, ValueRef};

use super::signatures::{
    self, ARCHIVE, ASSET, MASK, RAW_STATE_DELTA, REFERENCE, SECRET, SIGNATURE, TYPED_UNKNOWNS, UNKNOWN,
};
use crate::error::ReadError;
use crate::fields::text;

/// A secret's plaintext may hold further secrets, each escaped once more.
const MAX_NESTED_SECRETS: usize = 16;

/// Where properties come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Medium {
    /// A preview, an event or an export, in which the engine may have masked secrets.
    File,
    /// A call between the engine and a plugin. Nothing is masked, and a provider's private state is data, since a
    /// change in it must reach the state.
    Call,
}

impl Medium {
    /// Whether a key at the top of a resource is bookkeeping. Deeper down it could only be a key of a map.
    fn is_internal(self, key: &str) -> bool {
        key == RAW_STATE_DELTA
            || self == Self::File && matches!(key, signatures::PRIVATE_STATE | "__internal")
    }
}

/// Decodes a resource's inputs or outputs.
pub(super) fn decode(properties: ValueRef<'_>, medium: Medium) -> Result<Value, ReadError> {
    let mut builder = Builder::new();
    decode_value(&mut builder, properties, Level { medium, is_top: true, secrets_around: 0 })?;
    Ok(builder.finish()?)
}

#[derive(Clone, Copy)]
struct Level {
    medium: Medium,
    is_top: bool,
    secrets_around: usize,
}

fn decode_value(builder: &mut Builder, value: ValueRef<'_>, level: Level) -> Result<(), ReadError> {
    if let Some(error) = builder.error() {
        return Err(error.clone().into());
    }
    match value.as_str() {
        Some(UNKNOWN) => builder.unknown(),
        Some(text) if TYPED_UNKNOWNS.contains(&text) => builder.annotate(text.as_bytes()).unknown(),
        Some(_) if level.medium == Medium::Call => builder.value(value),
        Some(MASK) => builder.sealed(""),
        Some(text) if text.contains(MASK) => builder.mark(Mark::PartlyMasked).value(value),
        _ if value.children().len() == 0 => builder.value(value),
        _ if text(value, SIGNATURE) == Some(SECRET) => decode_secret(builder, value, level)?,
        _ => decode_container(builder, value, level)?,
    }
    Ok(())
}

fn decode_container(builder: &mut Builder, value: ValueRef<'_>, level: Level) -> Result<(), ReadError> {
    let signature = text(value, SIGNATURE);
    if signature.is_some() && signatures::is_secret_output(value) {
        builder.mark(Mark::Sensitive);
    }
    builder.marks_of(value);
    if value.kind() == Kind::Array {
        builder.begin_array();
    } else {
        builder.begin_object();
    }
    // Assets are equal when their hashes are, wherever their content lies.
    let is_hashed = matches!(signature, Some(ASSET | ARCHIVE))
        && text(value, "hash").is_some_and(|hash| !hash.is_empty());
    for child in value.children() {
        let key = child.key();
        if signatures::is_defaults(child)
            || level.is_top && level.medium.is_internal(key)
            || is_hashed && key != "hash"
            || signature == Some(REFERENCE) && matches!(key, SIGNATURE | "packageVersion")
        {
            builder.mark(Mark::Incidental);
        }
        decode_value(builder.key(key), child, Level { is_top: false, ..level })?;
    }
    builder.end();
    Ok(())
}

fn decode_secret(builder: &mut Builder, wrapper: ValueRef<'_>, level: Level) -> Result<(), ReadError> {
    let plaintext = text(wrapper, "plaintext").and_then(|json| json.parse::<Value>().ok());
    if let Some(content) = plaintext.as_ref().map(Value::view).or(wrapper.get("value"))
        && level.secrets_around < MAX_NESTED_SECRETS
    {
        if plaintext.is_none() {
            builder.mark(Mark::InlineSecret);
        }
        let inside = Level { secrets_around: level.secrets_around + 1, ..level };
        return decode_value(builder.mark(Mark::Sensitive), content, inside);
    }
    match text(wrapper, "ciphertext") {
        Some(MASK) => builder.sealed(""),
        Some(ciphertext) => builder.sealed(ciphertext),
        None => {
            return Err(ReadError::malformed(
                "a secret has neither a ciphertext nor a plaintext that is JSON",
            ));
        }
    }
    Ok(())
}
