//! The adapter's messages, with no socket. `e2e/run pulumi` has the real engine.

mod carry;
mod diff;
mod reading;
mod refresh;
mod undecided;
mod whole;

use bytes::Bytes;
use serde_json::{Value as Json, json};
use setwise_formats::codec::pulumi::{Secrets, encode_struct};
use setwise_ignore::Ruleset;
use setwise_model::{Resource, Schemas, Value};

use crate::pulumi::resources::Editor;

const TOKEN: &str = "aws:cloudfront/distribution:Distribution";
const PATH: &str = "origins[*].originPath";

fn editor(rules: &Ruleset, secrets: Secrets) -> Editor<'_> {
    let mut resource = Resource::new("", TOKEN);
    resource.schema = Schemas::builtin().get(TOKEN);
    Editor { rules, resource, secrets, is_mapped: true }
}

fn message(json: &Json) -> Bytes {
    encode_struct(Value::try_from(json).unwrap().view(), Secrets::Bare).into()
}

fn secret(value: &str) -> Json {
    json!({"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", "value": value})
}

fn origins(origins: &[(&str, Json)]) -> Bytes {
    let origin = |(id, path): &(&str, Json)| json!({"originId": id, "domainName": id, "originPath": path});
    message(&json!({"origins": origins.iter().map(origin).collect::<Json>()}))
}

fn plain(pairs: &[[&str; 2]]) -> Bytes {
    origins(&pairs.iter().map(|&[id, path]| (id, json!(path))).collect::<Vec<_>>())
}

fn deployment(containers: &[[&str; 2]], replicas: u32) -> Bytes {
    let containers: Json =
        containers.iter().map(|[name, image]| json!({"name": name, "image": image})).collect();
    message(
        &json!({"spec": {"template": {"spec": {"containers": containers}}}, "status": {"replicas": replicas}}),
    )
}

fn deployment_editor(rules: &Ruleset, is_mapped: bool) -> Editor<'_> {
    let mut editor = Editor { is_mapped, ..editor(rules, Secrets::Wrapped) };
    editor.resource.schema = Some(Schemas::builtin().get("kubernetes:apps/v1:Deployment").unwrap());
    editor
}
