//! How the schemas of a JSON Schema document lead to one another.

use std::collections::HashSet;

use percent_encoding::percent_decode_str;
use serde_json::Value as Json;

pub(super) const CHOICES: [&str; 3] = ["allOf", "anyOf", "oneOf"];
/// The keywords whose schemas describe the same value as the one that has them.
pub(super) const SAME_VALUE: [&str; 8] =
    ["allOf", "anyOf", "oneOf", "if", "then", "else", "dependentSchemas", "dependencies"];
/// Those whose schemas describe the members of an object.
pub(super) const MEMBERS: [&str; 4] =
    ["properties", "patternProperties", "additionalProperties", "unevaluatedProperties"];
/// Those whose schemas describe the elements of an array.
pub(super) const ELEMENTS: [&str; 5] =
    ["items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"];
/// Those that hold schemas by name.
const BY_NAME: [&str; 4] = ["properties", "patternProperties", "dependentSchemas", "dependencies"];

/// The document that references point into.
#[derive(Clone, Copy)]
pub(super) struct References<'a> {
    pub(super) root: &'a Json,
}

impl<'a> References<'a> {
    pub(super) fn target(self, reference: &str) -> Option<&'a Json> {
        let pointer = percent_decode_str(reference.strip_prefix('#')?).decode_utf8().ok()?;
        self.root.pointer(&pointer)
    }

    /// `json` and the schemas that it reaches through references and `keywords`.
    pub(super) fn reach(self, json: &'a Json, keywords: &[&str]) -> Vec<&'a Json> {
        let mut found = Vec::new();
        let mut seen = HashSet::new();
        let mut pending = vec![json];
        while let Some(json) = pending.pop() {
            if !seen.insert(std::ptr::from_ref(json)) {
                continue;
            }
            found.push(json);
            pending.extend(json["$ref"].as_str().and_then(|reference| self.target(reference)));
            for keyword in keywords {
                match json.get(keyword) {
                    Some(Json::Array(schemas)) => pending.extend(schemas),
                    Some(Json::Object(schemas)) if BY_NAME.contains(keyword) => {
                        pending.extend(schemas.values())
                    }
                    schema => pending.extend(schema),
                }
            }
        }
        found
    }
}
