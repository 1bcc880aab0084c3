//! The fields that a package's resources have, from Pulumi's own schema of the package.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value as Json, json};
use setwise_model::Schema;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Inputs,
    /// With the inputs, which a condition can also name.
    Outputs,
}

/// A large package has tens of thousands of types, so each stays text until it is needed.
#[derive(Deserialize)]
pub(super) struct Package {
    #[serde(default)]
    resources: BTreeMap<String, Box<RawValue>>,
    #[serde(default)]
    types: BTreeMap<String, Box<RawValue>>,
}

impl Package {
    pub(super) fn read(json: &[u8]) -> Result<Self, String> {
        let package: Self = serde_json::from_slice(json).map_err(|cause| cause.to_string())?;
        if package.resources.is_empty() {
            Err("the provider describes no resource".to_owned())
        } else {
            Ok(package)
        }
    }

    pub(super) fn tokens(&self) -> impl Iterator<Item = &str> {
        self.resources.keys().map(String::as_str)
    }

    /// The token that a shorter spelling stands for, as `edge:Site` and `aws:s3:Bucket` do in a YAML program.
    pub(super) fn token_meant_by(&self, spelling: &str) -> Option<&str> {
        fn module_and_name(token: &str) -> (String, String) {
            let parts: Vec<_> = token.split(':').collect();
            let module =
                if parts.len() > 2 { parts[1].split('/').next().unwrap_or_default() } else { "index" };
            (module.to_lowercase(), parts[parts.len() - 1].to_lowercase())
        }
        let (module, name) = module_and_name(spelling);
        let mut namesakes = self.tokens().filter(|token| module_and_name(token).1 == name);
        namesakes.find(|token| module_and_name(token).0 == module || spelling.matches(':').count() == 1)
    }

    /// `None` if the package's description of the type cannot be read.
    pub(super) fn schema(&self, token: &str, side: Side) -> Option<Schema> {
        let resource: Json = serde_json::from_str(self.resources.get(token)?.get()).ok()?;
        let mut properties = resource["inputProperties"].as_object().cloned().unwrap_or_default();
        if side == Side::Outputs {
            properties.extend(resource["properties"].as_object().cloned().unwrap_or_default());
            properties.insert("id".to_owned(), json!({}));
        }
        let mut definitions = Map::new();
        let mut root = self.object(&properties, &mut definitions);
        root["$defs"] = definitions.into();
        Schema::from_json_schema(&root).ok()
    }

    fn object(&self, properties: &Map<String, Json>, definitions: &mut Map<String, Json>) -> Json {
        let properties: Map<_, _> =
            properties.iter().map(|(name, kind)| (name.clone(), self.convert(kind, definitions))).collect();
        json!({"type": "object", "properties": properties, "additionalProperties": false})
    }

    /// A type as JSON Schema. What can hold anything, as a string can hold a document, has no constraint.
    fn convert(&self, kind: &Json, definitions: &mut Map<String, Json>) -> Json {
        if let Some(token) = kind["$ref"].as_str().and_then(|reference| reference.strip_prefix("#/types/")) {
            let token = token.replace("%2F", "/");
            let name = token.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
            if !definitions.contains_key(&name) {
                // A type can refer to itself.
                definitions.insert(name.clone(), json!({}));
                let named =
                    self.types.get(&token).and_then(|text| serde_json::from_str::<Json>(text.get()).ok());
                if let Some(properties) = named.as_ref().and_then(|named| named["properties"].as_object()) {
                    definitions[&name] = self.object(properties, definitions);
                }
            }
            return json!({"$ref": format!("#/$defs/{name}")});
        }
        match kind["type"].as_str() {
            Some("array") => json!({"type": "array", "items": self.convert(&kind["items"], definitions)}),
            Some("object") => {
                json!({"type": "object", "additionalProperties": self.convert(&kind["additionalProperties"], definitions)})
            }
            Some(scalar @ ("boolean" | "integer" | "number")) => json!({"type": scalar}),
            _ => json!({}),
        }
    }
}
