//! Pulumi's secrets, unknowns, assets, references and internal keys, into the model and back.

use std::collections::HashMap;

use setwise_model::{Builder, Kind, Mark, Value, ValueRef};

use crate::error::ReadError;
use crate::fields::{is_true, text};

/// The key that makes an object special. Its value says in which way.
pub(crate) const SIGNATURE: &str = "4dabf18193072939515e22adb298388d";
const SECRET: &str = "1b47061264138c4ac30d75fd1eb44270";
const ASSET: &str = "c44067f5952c0a294b673a41bacd8c17";
const ARCHIVE: &str = "0def7320c3a5731c473e5ecbe6d01bc7";
const REFERENCE: &str = "5cf8f73096256a8f31e491e813e4eb8e";
const OUTPUT: &str = "d0e6a833031e9bbcd3f4e8bde6ca49a4";
pub(crate) const UNKNOWN: &str = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
/// What previews and events show in place of a secret.
const MASK: &str = "[secret]";
pub(crate) const DEFAULTS: &str = "__defaults";
/// Internal at the top of a resource. Deeper down they could only be keys of a map, and so data.
const TOP_LEVEL_KEYS: [&str; 3] = ["__meta", "__pulumi_raw_state_delta", "__internal"];
/// A secret's plaintext may hold further secrets, each escaped once more.
const MAX_NESTED_SECRETS: usize = 16;

/// Whether the member is the list of the siblings that a provider gave their defaults.
#[inline]
pub(crate) fn is_defaults(member: ValueRef<'_>) -> bool {
    member.kind() == Kind::Array
        && member.key() == DEFAULTS
        && member.children().all(|name| name.kind() == Kind::String)
}

/// Decodes a resource's inputs or outputs.
pub(crate) fn decode(properties: ValueRef<'_>) -> Result<Value, ReadError> {
    let mut builder = Builder::new();
    decode_value(&mut builder, properties, Level { is_top: true, secrets_around: 0 })?;
    Ok(builder.finish()?)
}

#[derive(Clone, Copy)]
struct Level {
    is_top: bool,
    secrets_around: usize,
}

fn decode_value(builder: &mut Builder, value: ValueRef<'_>, level: Level) -> Result<(), ReadError> {
    if let Some(error) = builder.error() {
        return Err(error.clone().into());
    }
    match value.as_str() {
        Some(UNKNOWN) => builder.unknown(),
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
    if signature == Some(OUTPUT) && is_true(value, "secret") {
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
        if is_defaults(child)
            || level.is_top && TOP_LEVEL_KEYS.contains(&key)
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

/// How to write a readable secret that the original value does not have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum NewSecrets {
    Wrapped,
    InClear,
}

/// The reverse of [`decode`]. A secret that `original` has is written exactly as it is there.
pub(crate) fn encode(
    value: ValueRef<'_>,
    original: Option<ValueRef<'_>>,
    new_secrets: NewSecrets,
) -> Result<Value, ReadError> {
    let mut wrappers = HashMap::new();
    let (mut has_inline, mut has_plaintext) = (false, false);
    for part in original.iter().flat_map(|original| original.descendants()) {
        if text(part, SIGNATURE) == Some(SECRET) {
            wrappers.insert(Identity::of(decode(part)?.view()), part);
            has_inline |= part.get("value").is_some();
            has_plaintext |= part.get("plaintext").is_some();
        }
    }
    let mut builder = Builder::new();
    let inlines = if has_inline == has_plaintext { None } else { Some(has_inline) };
    Encoder { wrappers, new_secrets, inlines }.value(&mut builder, value);
    Ok(builder.finish()?)
}

/// Equal for the same secret.
#[derive(PartialEq, Eq, Hash)]
struct Identity {
    content: String,
    ciphertexts: Vec<String>,
}

impl Identity {
    fn of(secret: ValueRef<'_>) -> Self {
        let ciphertexts = secret.descendants().filter_map(ValueRef::as_sealed).map(str::to_owned).collect();
        Self { content: secret.reveal(), ciphertexts }
    }
}

struct Encoder<'v> {
    wrappers: HashMap<Identity, ValueRef<'v>>,
    new_secrets: NewSecrets,
    /// Whether the original has its readable secrets under `value`. If it does not tell, each keeps its own form.
    inlines: Option<bool>,
}

impl Encoder<'_> {
    fn value(&self, builder: &mut Builder, value: ValueRef<'_>) {
        if !value.has(Mark::Sensitive) {
            return self.content(builder, value);
        }
        if let Some(&wrapper) = self.wrappers.get(&Identity::of(value)) {
            return builder.value(wrapper);
        }
        match value.as_sealed() {
            Some("") => builder.string(MASK),
            Some(ciphertext) => wrap(builder, "ciphertext", |builder| builder.string(ciphertext)),
            None if self.new_secrets == NewSecrets::InClear || text(value, SIGNATURE) == Some(OUTPUT) => {
                self.content(builder, value);
            }
            None if self.inlines.unwrap_or(value.has(Mark::InlineSecret)) => {
                wrap(builder, "value", |builder| self.content(builder, value));
            }
            None => self.plaintext(builder, value),
        }
    }

    fn plaintext(&self, builder: &mut Builder, secret: ValueRef<'_>) {
        let mut inner = Builder::new();
        self.content(&mut inner, secret);
        match inner.finish() {
            Ok(content) => wrap(builder, "plaintext", |builder| builder.string(&content.view().reveal())),
            // An array that is never closed makes the outer value fail too.
            Err(_) => builder.begin_array(),
        }
    }

    fn content(&self, builder: &mut Builder, value: ValueRef<'_>) {
        match value.kind() {
            Kind::Unknown => builder.string(UNKNOWN),
            _ => builder.map(value, |builder, child| self.value(builder, child)),
        }
    }
}

fn wrap(builder: &mut Builder, field: &str, write_content: impl FnOnce(&mut Builder)) {
    builder.begin_object();
    builder.key(SIGNATURE).string(SECRET);
    write_content(builder.key(field));
    builder.end();
}
