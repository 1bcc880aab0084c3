//! A stack export for a caller that needs few of its resources, and each exactly as it is saved.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde_json::value::RawValue;
use setwise_model::{Builder, Value};

use crate::codec::pulumi::{RAW_STATE_DELTA, decode};
use crate::error::ReadError;

#[derive(Deserialize)]
struct File {
    deployment: Option<Deployment>,
}

#[derive(Deserialize)]
struct Deployment {
    resources: Option<Vec<SavedResource>>,
}

/// One resource of the output of `pulumi stack export`. Its properties stay text until they are asked for.
///
/// To compare or print an export, use [`Reader`](crate::Reader), which also hides in a resource's inputs what is
/// secret in its outputs, and the reverse.
#[derive(Deserialize)]
pub struct SavedResource {
    /// Its URN.
    pub urn: String,
    /// The token of its type.
    #[serde(rename = "type")]
    pub token: String,
    /// What its provider knows it by. A component has none.
    #[serde(default)]
    pub id: String,
    /// Whether the next update is to replace it.
    #[serde(default, rename = "taint")]
    pub is_tainted: bool,
    inputs: Option<Box<RawValue>>,
    outputs: Option<Box<RawValue>>,
}

impl SavedResource {
    /// The resources of an export.
    pub fn all_in(export: &[u8]) -> Result<Vec<Self>, ReadError> {
        let file: File = serde_json::from_slice(export).map_err(no_export)?;
        Ok(file.deployment.and_then(|deployment| deployment.resources).unwrap_or_default())
    }

    /// Its inputs. A secret in them is marked, and sealed if it is encrypted.
    pub fn inputs(&self) -> Result<Value, ReadError> {
        properties(self.inputs.as_deref()).map_err(|error| error.within(&self.urn))
    }

    /// Its outputs, in the manner of [`SavedResource::inputs`].
    pub fn outputs(&self) -> Result<Value, ReadError> {
        properties(self.outputs.as_deref()).map_err(|error| error.within(&self.urn))
    }
}

/// Leaves out the text, in which secrets are not marked.
impl fmt::Debug for SavedResource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SavedResource").field("urn", &self.urn).finish_non_exhaustive()
    }
}

/// The bridge's notes are never opened, since they can nest deeper than a value may.
fn properties(json: Option<&RawValue>) -> Result<Value, ReadError> {
    let mut members: BTreeMap<String, &RawValue> =
        serde_json::from_str(json.map_or("{}", RawValue::get)).map_err(no_export)?;
    members.remove(RAW_STATE_DELTA);
    let mut builder = Builder::new();
    builder.begin_object();
    for (key, member) in members {
        builder.key(&key).value(member.get().parse::<Value>()?.view());
    }
    builder.end();
    decode(builder.finish()?.view())
}

/// The text of serde's error may quote a value.
fn no_export(error: serde_json::Error) -> ReadError {
    let (line, column) = (error.line(), error.column());
    ReadError::malformed(format!("line {line}, column {column}: this is not the form of a stack export"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codec::pulumi::{SECRET, SIGNATURE};

    #[test]
    fn each_side_has_only_its_own_secrets_and_the_notes_are_never_opened() {
        let secret = format!(r#"{{"{SIGNATURE}": "{SECRET}", "ciphertext": "v1:abc"}}"#);
        let notes = "[".repeat(1000) + &"]".repeat(1000);
        let export = format!(
            r#"{{"deployment": {{"resources": [{{"urn": "u", "type": "t", "inputs": {{"key": "{SECRET}"}},
                "outputs": {{"key": {secret}, "{RAW_STATE_DELTA}": {notes}}}}}]}}}}"#
        );
        let saved = SavedResource::all_in(export.as_bytes()).unwrap();
        assert_eq!(saved[0].inputs().unwrap().to_string(), format!(r#"{{"key":"{SECRET}"}}"#));
        assert_eq!(saved[0].outputs().unwrap().to_string(), r#"{"key":"(sensitive)"}"#);
    }
}
