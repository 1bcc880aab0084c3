//! The stack's saved state, for what no message between the engine and a plugin tells.
//!
//! It comes from `pulumi stack export`, with its secrets still encrypted, and only when it is needed.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value as Json, from_str};
use setwise_model::Value;
use tokio::process::Command;
use tokio::sync::Mutex;

use super::carry::Existing;
use super::properties::{SECRET, SIGNATURE};
use super::secrets::Place;
use super::wire::{PROVIDER_KIND, Requirement, RunRequest};

/// What a backend that has no organizations gives as one. Its oldest layout takes no qualified name.
const NO_ORGANIZATION: &str = "organization";

pub(super) struct Exporter {
    engine: PathBuf,
    directory: PathBuf,
    export: Mutex<Export>,
}

enum Export {
    Due { stack: String },
    Done(Arc<State>),
    Unavailable,
}

impl Exporter {
    pub(super) fn new(engine: PathBuf, directory: PathBuf) -> Self {
        Self { engine, directory, export: Mutex::new(Export::Unavailable) }
    }

    /// Takes the stack that a program is run for, and forgets any earlier export.
    pub(super) async fn choose_stack(&self, run: &RunRequest) {
        let stack = match run.organization.as_str() {
            "" | NO_ORGANIZATION => run.stack.clone(),
            organization => format!("{organization}/{}/{}", run.project, run.stack),
        };
        *self.export.lock().await = Export::Due { stack };
    }

    pub(super) async fn state(&self) -> Option<Arc<State>> {
        let mut export = self.export.lock().await;
        if let Export::Due { stack } = &*export {
            *export = match self.run(stack).await {
                Some(state) => Export::Done(Arc::new(state)),
                None => Export::Unavailable,
            };
        }
        match &*export {
            Export::Done(state) => Some(Arc::clone(state)),
            _ => None,
        }
    }

    async fn run(&self, stack: &str) -> Option<State> {
        let output = Command::new(&self.engine)
            .args(["stack", "export", "--non-interactive", &format!("--stack={stack}")])
            .current_dir(&self.directory)
            .env("PULUMI_SKIP_UPDATE_CHECK", "true")
            .stdin(Stdio::null())
            .kill_on_drop(true)
            .output()
            .await
            .ok()?;
        if output.status.success() { State::read(&output.stdout) } else { None }
    }
}

#[derive(Deserialize)]
struct File {
    deployment: Option<State>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct State {
    resources: Vec<SavedResource>,
}

/// Properties stay text until they are needed, since they can nest deeper than serde_json reads.
#[derive(Deserialize)]
struct SavedResource {
    urn: String,
    r#type: String,
    inputs: Option<Box<RawValue>>,
    outputs: Option<Box<RawValue>>,
}

impl State {
    pub(super) fn read(export: &[u8]) -> Option<Self> {
        let file: File = serde_json::from_slice(export).ok()?;
        Some(file.deployment.unwrap_or_default())
    }

    /// Whether the resource has a secret at, around or inside a place. Outputs echo the inputs' secrets.
    pub(super) fn has_secret(&self, urn: &str, side: Existing, place: &Place) -> bool {
        let has_secret = |properties: &Option<Box<RawValue>>| {
            properties.as_deref().is_some_and(|properties| touches_secret(properties, place))
        };
        self.saved_as(urn).any(|resource| {
            has_secret(&resource.inputs) || side == Existing::Outputs && has_secret(&resource.outputs)
        })
    }

    /// The places in the resource's inputs that have a secret at or inside them.
    pub(super) fn secret_inputs(&self, urn: &str) -> Vec<Place> {
        let mut found = Vec::new();
        for inputs in self.saved_as(urn).filter_map(|resource| resource.inputs.as_deref()) {
            collect_secrets(inputs, &mut Vec::new(), &mut found);
        }
        found
    }

    /// An alias gives a resource a URN that the state lacks, and then it may be any of the saved ones.
    fn saved_as(&self, urn: &str) -> impl Iterator<Item = &SavedResource> {
        let is_known = self.resources.iter().any(|resource| resource.urn == urn);
        self.resources.iter().filter(move |resource| resource.urn == urn || !is_known)
    }

    /// The plugins of the saved providers.
    pub(super) fn providers(&self) -> Vec<Requirement> {
        let mut plugins = Vec::new();
        for resource in &self.resources {
            let Some(package) = resource.r#type.strip_prefix("pulumi:providers:") else { continue };
            let inputs: Json =
                resource.inputs.as_ref().and_then(|inputs| from_str(inputs.get()).ok()).unwrap_or_default();
            let internal = &inputs["__internal"];
            // A package that a plugin makes from parameters has a name and a version of its own.
            let of_plugin = if internal["parameterization"].is_null() { &inputs } else { internal };
            plugins.push(Requirement {
                name: internal["name"].as_str().unwrap_or(package).to_owned(),
                kind: PROVIDER_KIND.to_owned(),
                version: of_plugin["version"].as_str().unwrap_or_default().to_owned(),
                server: internal["pluginDownloadURL"].as_str().unwrap_or_default().to_owned(),
            });
        }
        plugins
    }
}

fn touches_secret(json: &RawValue, keys: &[String]) -> bool {
    if !json.get().contains(SECRET) {
        return false;
    }
    let Some((key, rest)) = keys.split_first() else { return true };
    match plain_members(json) {
        Some(members) => members.get(key).is_some_and(|member| touches_secret(member, rest)),
        None => true,
    }
}

fn collect_secrets(json: &RawValue, place: &mut Place, found: &mut Vec<Place>) {
    if !json.get().contains(SECRET) {
        return;
    }
    let Some(members) = plain_members(json).filter(|_| place.len() < Value::MAX_DEPTH) else {
        return found.push(place.clone());
    };
    for (key, member) in members {
        place.push(key);
        collect_secrets(member, place, found);
        place.pop();
    }
}

/// `None` unless this is an object, and no secret, asset or the like.
fn plain_members(json: &RawValue) -> Option<BTreeMap<String, &RawValue>> {
    let members: BTreeMap<String, &RawValue> = from_str(json.get()).ok()?;
    (!members.contains_key(SIGNATURE)).then_some(members)
}
