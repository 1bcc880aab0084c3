//! The keys and strings that have a meaning of their own to Pulumi.

use setwise_model::{Builder, Kind, Mark, Value, ValueError, ValueRef};

use crate::fields::{is_true, text};

/// The key that makes an object special. Its value says in which way.
pub const SIGNATURE: &str = "4dabf18193072939515e22adb298388d";
/// The signature of the object around a secret.
pub const SECRET: &str = "1b47061264138c4ac30d75fd1eb44270";
pub(super) const ASSET: &str = "c44067f5952c0a294b673a41bacd8c17";
pub(super) const ARCHIVE: &str = "0def7320c3a5731c473e5ecbe6d01bc7";
pub(super) const REFERENCE: &str = "5cf8f73096256a8f31e491e813e4eb8e";
const OUTPUT: &str = "d0e6a833031e9bbcd3f4e8bde6ca49a4";
/// The engine takes the unknown string for an unknown of any type.
pub(crate) const UNKNOWN: &str = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
/// The unknowns of the other types.
pub(super) const TYPED_UNKNOWNS: [&str; 6] = [
    "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",
    "3eeb2bf0-c639-47a8-9e75-3b44932eb421",
    "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",
    "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",
    "030794c1-ac77-496b-92df-f27374a8bd58",
    "e48ece36-62e2-4504-bad9-02848725956a",
];
/// What previews and events show in place of a secret.
pub(super) const MASK: &str = "[secret]";
pub(crate) const DEFAULTS: &str = setwise_model::PULUMI_DEFAULTS;
/// The bridge's notes on how to rebuild Terraform's state. They nest far deeper than the values.
pub(crate) const RAW_STATE_DELTA: &str = "__pulumi_raw_state_delta";
/// Where the bridge keeps a Terraform provider's private state.
pub(crate) const PRIVATE_STATE: &str = "__meta";

/// Whether the member is the list of the siblings that a provider gave their defaults.
#[inline]
pub(crate) fn is_defaults(member: ValueRef<'_>) -> bool {
    member.kind() == Kind::Array
        && member.key() == DEFAULTS
        && member.children().all(|name| name.kind() == Kind::String)
}

/// Whether the value is an output that says itself that it is secret, and so needs no wrapper.
pub(super) fn is_secret_output(value: ValueRef<'_>) -> bool {
    text(value, SIGNATURE) == Some(OUTPUT) && is_true(value, "secret")
}

/// The string for an unknown: the one that it was read from, if that named a type.
pub(super) fn unknown_text(unknown: ValueRef<'_>) -> &'static str {
    TYPED_UNKNOWNS.into_iter().find(|text| unknown.annotation() == Some(text.as_bytes())).unwrap_or(UNKNOWN)
}

/// Whether these outputs have the bridge's notes, so that a Terraform provider has written them.
pub fn has_bridge_notes(outputs: ValueRef<'_>) -> bool {
    outputs.get(RAW_STATE_DELTA).is_some() || outputs.get(PRIVATE_STATE).is_some()
}

/// Whether the value holds a reference to a resource, or an output. The engine writes those in a form that suits
/// each provider, so a program's own cannot stand in for them.
pub fn has_reference(value: ValueRef<'_>) -> bool {
    value
        .descendants()
        .any(|part| part.key() == SIGNATURE && matches!(part.as_str(), Some(REFERENCE | OUTPUT)))
}

/// The value with each output replaced by what it holds, or by an unknown. What was secret stays so.
pub fn without_outputs(value: ValueRef<'_>) -> Result<Value, ValueError> {
    fn write(out: &mut Builder, value: ValueRef<'_>) {
        if text(value, SIGNATURE) != Some(OUTPUT) {
            return out.map(value, write);
        }
        if value.has(Mark::Sensitive) {
            out.mark(Mark::Sensitive);
        }
        match value.get("value") {
            Some(content) => write(out, content),
            None => out.unknown(),
        }
    }
    let mut out = Builder::new();
    write(&mut out, value);
    out.finish()
}
