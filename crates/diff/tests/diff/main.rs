//! Tests of comparing and verifying. In their JSON, `"?"` is an unknown and `{"!": x}` is x, marked sensitive.

mod generator;
mod hints;
mod notes;
mod pairing;
mod properties;
mod pulumi;
mod rules;
mod secrets;
mod verify;

use std::sync::LazyLock;

use serde_json::Value as Json;
use setwise_diff::{Diff, Options};
use setwise_model::{Builder, Mark, Resource, Schemas, Value, ValueRef};

static SCHEMAS: LazyLock<Schemas> = LazyLock::new(Schemas::builtin);

fn value(json: &Json) -> Value {
    fn write(builder: &mut Builder, value: ValueRef<'_>) {
        match value.get("!") {
            Some(secret) => write(builder.mark(Mark::Sensitive), secret),
            None if value.as_str() == Some("?") => builder.unknown(),
            None => builder.map(value, write),
        }
    }
    let mut builder = Builder::new();
    write(&mut builder, Value::try_from(json).unwrap().view());
    builder.finish().unwrap()
}

/// A type that the catalogue lacks has no schema, and an empty one makes the values bare.
fn resource(type_name: &str) -> Resource {
    let mut resource = Resource::new("test", type_name);
    resource.schema = SCHEMAS.get(type_name);
    resource
}

fn typed(type_name: &str) -> Options {
    Options::new().resource(&resource(type_name))
}

fn with_sets(paths: &[&str]) -> Options {
    paths.iter().fold(Options::new(), |options, path| options.set(&path.parse().unwrap()))
}

fn compare(old: &Json, new: &Json, options: &Options) -> Diff {
    setwise_diff::diff(&value(old), &value(new), options)
}

/// Each change as its kind and path.
fn listed(diff: &Diff) -> Vec<String> {
    assert!(diff.changes().iter().all(|change| change.path_text() == change.path().to_string()));
    diff.changes().iter().map(|change| format!("{} {}", change.kind().name(), change.path())).collect()
}
