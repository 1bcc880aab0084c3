//! What setwise does to a resource's values, as functions from values to values.
//! They know no protocol, and only `restore` is for one kind of provider: those on Terraform's legacy SDK.
//!
//! An engine plans a resource twice: once for review, when some values may be unknown, and again just
//! before it applies. It rejects a second plan that contradicts the first, and tells a provider nothing of
//! the first. So whatever is done here must give the same result both times, or an unknown the first time.

mod doubt;
mod globs;
mod keep;
mod restore;
mod undecided;

pub(crate) use doubt::{Doubts, Stops};
pub(crate) use globs::MeantGlobs;
pub(crate) use keep::{Kept, changed_outside, keep, keep_elements, keep_fields, withdrawn};
pub(crate) use restore::restore;

use setwise_ignore::Rule;
use setwise_model::{Builder, Kind, Value, ValueError, ValueRef};

/// The line that says why a rule cannot be enforced.
pub(crate) fn describe_refusal(rule: &Rule, refusal: &str) -> String {
    let source = rule.source().map(|source| source + ": ").unwrap_or_default();
    format!("{source}cannot enforce {}: {refusal}", rule.pattern())
}

pub(crate) fn build(write: impl FnOnce(&mut Builder)) -> Result<Value, ValueError> {
    let mut builder = Builder::new();
    write(&mut builder);
    builder.finish()
}

/// Whether this is what the legacy SDK cannot tell from null: `""`, `0`, `false`, `[]` or `{}`.
pub(crate) fn is_empty(value: ValueRef<'_>) -> bool {
    match value.kind() {
        Kind::String => value.as_str() == Some(""),
        Kind::Array | Kind::Object => value.children().len() == 0,
        _ => value.is_zero(),
    }
}

#[cfg(test)]
pub(crate) mod testing {
    use setwise_diff::Options;
    use setwise_model::{Builder, Resource, Schema, Schemas, Value, ValueRef};

    /// The string `"?"` stands for an unknown.
    pub(crate) fn value(json: &serde_json::Value) -> Value {
        fn write(out: &mut Builder, value: ValueRef<'_>) {
            if value.as_str() == Some("?") { out.unknown() } else { out.map(value, write) }
        }
        let value: Value = json.to_string().parse().unwrap();
        super::build(|out| write(out, value.view())).unwrap()
    }

    pub(crate) fn schema(type_name: &str) -> Schema {
        Schemas::builtin().get(type_name).unwrap()
    }

    pub(crate) fn options(type_name: &str) -> Options {
        let mut resource = Resource::new("", type_name);
        resource.schema = Some(schema(type_name));
        Options::new().resource(&resource)
    }
}
