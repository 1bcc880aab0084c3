//! Properties as Pulumi's files have them.

use std::collections::HashMap;

use setwise_model::{Builder, Kind, Mark, Value, ValueRef};

use super::Secrets;
use super::decode::{self, Medium};
use super::signatures::{MASK, SECRET, SIGNATURE, is_secret_output, unknown_text};
use crate::error::ReadError;
use crate::fields::text;

/// Decodes a resource's inputs or outputs.
pub(crate) fn decode(properties: ValueRef<'_>) -> Result<Value, ReadError> {
    decode::decode(properties, Medium::File)
}

/// The reverse of [`decode`]. A secret that `original` has is written exactly as it is there.
pub(crate) fn encode(
    value: ValueRef<'_>,
    original: Option<ValueRef<'_>>,
    new_secrets: Secrets,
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
    new_secrets: Secrets,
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
            None if self.new_secrets == Secrets::Bare || is_secret_output(value) => {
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
            Kind::Unknown => builder.string(unknown_text(value)),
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
