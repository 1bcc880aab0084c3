//! Pulumi's secrets, unknowns, assets, references and internal keys, into the model and back.

use std::collections::HashMap;

use setwise_model::{Builder, Kind, Mark, Value, ValueRef};

use super::text;
use crate::ReadError;

const SIGNATURE: &str = "4dabf18193072939515e22adb298388d";
const SECRET: &str = "1b47061264138c4ac30d75fd1eb44270";
const ASSET: &str = "c44067f5952c0a294b673a41bacd8c17";
const ARCHIVE: &str = "0def7320c3a5731c473e5ecbe6d01bc7";
const REFERENCE: &str = "5cf8f73096256a8f31e491e813e4eb8e";
const OUTPUT: &str = "d0e6a833031e9bbcd3f4e8bde6ca49a4";
const UNKNOWN: &str = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
const MASK: &str = "[secret]";
pub(crate) const DEFAULTS: &str = "__defaults";
/// Internal at the top of a resource. Deeper down they could only be keys of a map, and so data.
const TOP_LEVEL: [&str; 3] = ["__meta", "__pulumi_raw_state_delta", "__internal"];
/// A secret's plaintext may hold further secrets, each escaped once more.
const MAX_NESTED_SECRETS: usize = 16;

/// Whether a bare value has anything that only Pulumi writes.
pub(crate) fn is_encoded(value: ValueRef<'_>) -> bool {
    value.children().any(|member| TOP_LEVEL.contains(&member.key()))
        || value.descendants().any(|part| match part.as_str() {
            Some(text) => text == UNKNOWN || text == MASK || part.key() == SIGNATURE,
            None => is_defaults(part),
        })
}

#[inline]
fn is_defaults(member: ValueRef<'_>) -> bool {
    member.kind() == Kind::Array
        && member.key() == DEFAULTS
        && member.children().all(|name| name.kind() == Kind::String)
}

/// Decodes a resource's inputs or outputs.
pub(crate) fn decode(properties: ValueRef<'_>) -> Result<Value, ReadError> {
    let mut decoder = Decoder { builder: Builder::new(), is_damaged: false };
    decoder.value(properties, true, 0);
    match decoder.is_damaged {
        true => Err(ReadError::malformed("a secret has neither a ciphertext nor a plaintext that is JSON")),
        false => Ok(decoder.builder.finish()?),
    }
}

struct Decoder {
    builder: Builder,
    is_damaged: bool,
}

impl Decoder {
    fn value(&mut self, value: ValueRef<'_>, is_top: bool, secrets: usize) {
        let signature = text(value, SIGNATURE);
        match (value.as_str(), signature) {
            _ if self.builder.error().is_some() => {}
            (Some(UNKNOWN), _) => self.builder.unknown(),
            (Some(MASK), _) => self.builder.sealed(""),
            (Some(text), _) if text.contains(MASK) => self.builder.mark(Mark::PartlyMasked).value(value),
            (_, Some(SECRET)) => self.secret(value, is_top, secrets),
            _ if value.children().len() == 0 => self.builder.value(value),
            _ => {
                if signature == Some(OUTPUT) && value.get("secret").and_then(ValueRef::as_bool) == Some(true)
                {
                    self.builder.mark(Mark::Sensitive);
                }
                self.builder.marks_of(value);
                if value.kind() == Kind::Array {
                    self.builder.begin_array()
                } else {
                    self.builder.begin_object()
                }
                // Assets are equal when their hashes are, wherever their content lies.
                let is_hashed = matches!(signature, Some(ASSET | ARCHIVE))
                    && text(value, "hash").is_some_and(|hash| !hash.is_empty());
                for child in value.children() {
                    let key = child.key();
                    if is_defaults(child)
                        || is_top && TOP_LEVEL.contains(&key)
                        || is_hashed && key != "hash"
                        || signature == Some(REFERENCE) && matches!(key, SIGNATURE | "packageVersion")
                    {
                        self.builder.mark(Mark::Incidental);
                    }
                    self.builder.key(key);
                    self.value(child, false, secrets);
                }
                self.builder.end();
            }
        }
    }

    fn secret(&mut self, envelope: ValueRef<'_>, is_top: bool, secrets: usize) {
        let plaintext = text(envelope, "plaintext").and_then(|json| json.parse::<Value>().ok());
        let content = plaintext.as_ref().map(Value::view).or(envelope.get("value"));
        match (content.filter(|_| secrets < MAX_NESTED_SECRETS), text(envelope, "ciphertext")) {
            (Some(content), _) => {
                self.builder.mark(Mark::Sensitive);
                self.value(content, is_top, secrets + 1);
            }
            (None, Some(ciphertext)) => self.builder.sealed(if ciphertext == MASK { "" } else { ciphertext }),
            (None, None) => {
                self.is_damaged = true;
                self.builder.null();
            }
        }
    }
}

/// Marks in `value` what is secret under the same keys in `other`. Inputs and outputs do not always agree.
pub(super) fn with_marks_of(value: Value, other: &Value) -> Result<Value, ReadError> {
    fn write(builder: &mut Builder, value: ValueRef<'_>, other: Option<ValueRef<'_>>) {
        let Some(other) = other.filter(|other| other.contains(Mark::Sensitive)) else {
            return builder.value(value);
        };
        if value.kind() == Kind::Object && other.kind() == Kind::Object && !other.has(Mark::Sensitive) {
            return builder.map(value, |builder, member| write(builder, member, other.get(member.key())));
        }
        // Where the value has marks of its own, they are the more exact ones.
        if !value.contains(Mark::Sensitive) {
            builder.mark(Mark::Sensitive);
        }
        builder.value(value);
    }
    if !other.view().contains(Mark::Sensitive) {
        return Ok(value);
    }
    let mut builder = Builder::new();
    write(&mut builder, value.view(), Some(other.view()));
    Ok(builder.finish()?)
}

/// The reverse of [`decode`]. A secret that `original` has is written exactly as it is there.
///
/// Unless `wraps`, a readable secret that `original` lacks is written in clear.
pub(crate) fn encode(
    value: ValueRef<'_>,
    original: Option<ValueRef<'_>>,
    wraps: bool,
) -> Result<Value, ReadError> {
    let mut envelopes = HashMap::new();
    for envelope in original
        .iter()
        .flat_map(|value| value.descendants())
        .filter(|part| text(*part, SIGNATURE) == Some(SECRET))
    {
        envelopes.insert(identity(decode(envelope)?.view()), envelope);
    }
    let mut builder = Builder::new();
    Encoder { envelopes, wraps }.value(&mut builder, value);
    Ok(builder.finish()?)
}

/// Equal for the same secret.
fn identity(secret: ValueRef<'_>) -> (String, Vec<String>) {
    (secret.reveal(), secret.descendants().filter_map(ValueRef::as_sealed).map(str::to_owned).collect())
}

struct Encoder<'v> {
    envelopes: HashMap<(String, Vec<String>), ValueRef<'v>>,
    wraps: bool,
}

impl Encoder<'_> {
    fn value(&self, builder: &mut Builder, value: ValueRef<'_>) {
        if !value.has(Mark::Sensitive) {
            return self.content(builder, value);
        }
        let (field, text) = match (self.envelopes.get(&identity(value)), value.as_sealed()) {
            (Some(&envelope), _) => return builder.value(envelope),
            (None, Some("")) => return builder.string(MASK),
            (None, Some(ciphertext)) => ("ciphertext", ciphertext.to_owned()),
            (None, None) if !self.wraps || text(value, SIGNATURE) == Some(OUTPUT) => {
                return self.content(builder, value);
            }
            (None, None) => {
                let mut inner = Builder::new();
                self.content(&mut inner, value);
                // A fault leaves the outer value incomplete, which is an error too.
                let Ok(content) = inner.finish() else { return builder.begin_array() };
                ("plaintext", content.view().reveal())
            }
        };
        builder.begin_object();
        builder.key(SIGNATURE).string(SECRET);
        builder.key(field).string(&text);
        builder.end();
    }

    fn content(&self, builder: &mut Builder, value: ValueRef<'_>) {
        match value.kind() {
            Kind::Unknown => builder.string(UNKNOWN),
            _ => builder.map(value, |builder, child| self.value(builder, child)),
        }
    }
}
