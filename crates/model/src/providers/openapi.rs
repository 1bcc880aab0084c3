//! The kinds that a Kubernetes cluster's OpenAPI, or a CustomResourceDefinition, describes.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value as Json;

use super::facts::FACTS;
use super::kubernetes::{Kind, Kinds};
use crate::SchemaError;
use crate::Shape;
use crate::schema::{Dialect, Notation, convert_all};

const GROUP_VERSION_KIND: &str = "x-kubernetes-group-version-kind";
/// How the definitions of the API server's own kinds are named. A custom resource's name reverses its group.
const BUILT_IN_PREFIX: &str = "io.k8s.api.";

/// Empty for JSON that describes no kind. Of a `List`, the objects that are no definitions are passed over.
pub(super) fn read(json: &Json) -> Result<Kinds, SchemaError> {
    if json["swagger"].is_string() {
        return of_openapi(json, &json["definitions"]);
    }
    if json["openapi"].is_string() {
        return of_openapi(json, &json["components"]["schemas"]);
    }
    if json["kind"] == "CustomResourceDefinition" {
        return of_definition(&json["spec"]);
    }
    let mut kinds = Kinds::new();
    if json["kind"] == "CustomResourceDefinitionList" {
        // The API server leaves out the kind of a list's items.
        for item in items(&json["items"]) {
            kinds.extend(of_definition(&item["spec"])?);
        }
    } else if json["kind"] == "List" {
        for item in items(&json["items"]) {
            kinds.extend(read(item)?);
        }
    }
    Ok(kinds)
}

fn items(array: &Json) -> &[Json] {
    array.as_array().map_or(&[], Vec::as_slice)
}

/// A name such as `apps/v1/Deployment`, or `v1/Secret` in the group that has no name.
fn name_of(group: &Json, version: &Json, kind: &Json) -> Option<String> {
    let (group, version, kind) = (group.as_str()?, version.as_str()?, kind.as_str()?);
    Some(if group.is_empty() { format!("{version}/{kind}") } else { format!("{group}/{version}/{kind}") })
}

fn name_in(marker: &Json) -> Option<String> {
    name_of(&marker["group"], &marker["version"], &marker["kind"])
}

fn of_openapi(document: &Json, definitions: &Json) -> Result<Kinds, SchemaError> {
    let mut with_status = HashSet::new();
    for (path, operations) in document["paths"].as_object().into_iter().flatten() {
        if path.ends_with("/status")
            && let Some(name) = name_in(&operations["get"][GROUP_VERSION_KIND])
        {
            with_status.insert(name);
        }
    }
    let mut of_kinds = Vec::new();
    for (title, schema) in definitions.as_object().into_iter().flatten() {
        let is_list = title.ends_with("List") && schema["properties"]["items"]["type"] == "array";
        // A list's schema is made from that of its items, so that it has all that is known of them.
        if schema.get(GROUP_VERSION_KIND).is_some() && !is_list {
            of_kinds.push((title, schema));
        }
    }
    let quantity = definitions.get(&FACTS.kubernetes.quantity);
    let schemas: Vec<_> = of_kinds.iter().map(|(_, schema)| *schema).chain(quantity).collect();
    let (mut nodes, roots) = convert_all(document, &schemas, Dialect::Kubernetes)?;
    for node in &mut nodes {
        match node.shape {
            Shape::Bool | Shape::Number => node.notation = Some(Notation::ManifestNumber),
            Shape::String => node.notation = Some(Notation::ManifestText),
            _ => {}
        }
    }
    if let Some(&quantity) = roots.get(of_kinds.len()) {
        nodes[quantity as usize].notation = Some(Notation::Quantity);
    }
    let nodes: Arc<[_]> = nodes.into();
    let mut kinds = Kinds::new();
    for ((title, schema), root) in of_kinds.into_iter().zip(roots) {
        for name in items(&schema[GROUP_VERSION_KIND]).iter().filter_map(name_in) {
            let kind = Kind {
                nodes: Arc::clone(&nodes),
                root,
                is_built_in: title.starts_with(BUILT_IN_PREFIX),
                has_status_subresource: with_status.contains(&name),
            };
            kinds.insert(name, kind);
        }
    }
    Ok(kinds)
}

/// Reads the `spec` of a CustomResourceDefinition. In `v1beta1`, what all versions share stands beside them.
fn of_definition(spec: &Json) -> Result<Kinds, SchemaError> {
    let incomplete =
        || SchemaError::malformed("a CustomResourceDefinition lacks its group, its kind or its versions");
    let only_version = [serde_json::json!({"name": spec["version"]})];
    let versions = match items(&spec["versions"]) {
        [] => &only_version,
        listed => listed,
    };
    let mut kinds = Kinds::new();
    for version in versions {
        let name =
            name_of(&spec["group"], &version["name"], &spec["names"]["kind"]).ok_or_else(incomplete)?;
        let schema = &version.get("schema").unwrap_or(&spec["validation"])["openAPIV3Schema"];
        let subresources = version.get("subresources").unwrap_or(&spec["subresources"]);
        let (nodes, roots) = convert_all(schema, &[schema], Dialect::Kubernetes)?;
        let kind = Kind {
            nodes: nodes.into(),
            root: roots[0],
            is_built_in: false,
            has_status_subresource: subresources["status"].is_object(),
        };
        kinds.insert(name, kind);
    }
    Ok(kinds)
}
