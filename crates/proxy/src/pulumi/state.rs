//! The stack's saved state, for what no message between the engine and a plugin tells.
//!
//! It comes from `pulumi stack export`, with its secrets still encrypted.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value as Json, from_str};
use setwise_formats::{ReadError, SavedResource};
use setwise_model::Value;
use tokio::sync::{Mutex, OnceCell};

use super::carry::Existing;
use super::engine::Engine;
use super::program::token_of;
use super::secrets::{Place, secret_places};
use super::wire::{PROVIDER_KIND, PROVIDER_TYPE, Parameters, Requirement, RunRequest};
use crate::RunError;
use crate::process::Janitor;

/// What a backend that has no organizations gives as one. Its oldest layout takes no qualified name.
const NO_ORGANIZATION: &str = "organization";

pub(super) struct Exporter {
    engine: Arc<Engine>,
    janitor: Arc<Janitor>,
    current: Mutex<Current>,
    first: OnceCell<Arc<State>>,
}

struct Current {
    /// With none, Pulumi takes the selected one.
    stack: Option<OsString>,
    export: Option<Result<Arc<State>, RunError>>,
}

impl Exporter {
    pub(super) fn new(engine: Arc<Engine>, janitor: Arc<Janitor>) -> Self {
        let stack = engine.line().value("stack", Some(b's')).map(OsStr::to_owned);
        Self { engine, janitor, current: Mutex::new(Current { stack, export: None }), first: OnceCell::new() }
    }

    /// Takes the stack that a program is run for, and forgets the last export, since a refresh may have come between.
    pub(super) async fn choose_stack(&self, run: &RunRequest) {
        let stack = match run.organization.as_str() {
            "" | NO_ORGANIZATION => run.stack.clone(),
            organization => format!("{organization}/{}/{}", run.project, run.stack),
        };
        *self.current.lock().await = Current { stack: Some(stack.into()), export: None };
    }

    /// The state of this run of the program.
    pub(super) async fn state(&self) -> Result<Arc<State>, RunError> {
        let mut current = self.current.lock().await;
        match &current.export {
            Some(export) => export.clone(),
            None => {
                let export = self.export(current.stack.as_deref(), None).await.map(Arc::new);
                current.export.insert(export).clone()
            }
        }
    }

    /// The first state that could be read. It will do for which providers and fields there are.
    pub(super) async fn first_state(&self) -> Result<Arc<State>, RunError> {
        self.first.get_or_try_init(|| self.state()).await.cloned()
    }

    /// A resource as it is saved, with any secrets on that side decrypted, and marked. `None` if it is new.
    pub(super) async fn readable(&self, urn: &str, side: Existing) -> Result<Option<Readable>, RunError> {
        let mut state = self.state().await?;
        if state.find(urn).is_some() && state.has_secret(urn, side, &Place::new()) {
            let stack = self.current.lock().await.stack.clone();
            state = Arc::new(self.export(stack.as_deref(), Some("--show-secrets")).await?);
        }
        let read = |saved: &SavedResource| {
            Ok(Readable { id: saved.id.clone(), inputs: saved.inputs()?, outputs: saved.outputs()? })
        };
        state
            .find(urn)
            .map(read)
            .transpose()
            .map_err(|cause: ReadError| RunError::system("read the state", cause))
    }

    /// Whether the engine may replace, by this URN, a resource that the state has under another one. It does so for a
    /// pattern and for a taint, and refuses a whole URN that the state lacks.
    pub(super) async fn may_replace_under_alias(&self, urn: &str) -> Result<bool, RunError> {
        let by_pattern = self.engine.line().replaces_by_pattern();
        let state = self.first_state().await?;
        Ok(state
            .resources
            .iter()
            .any(|saved| saved.token == token_of(urn) && (by_pattern || saved.is_tainted)))
    }

    async fn export(&self, stack: Option<&OsStr>, option: Option<&str>) -> Result<State, RunError> {
        let mut args = ["stack", "export"].map(OsStr::new).to_vec();
        args.extend(stack.into_iter().flat_map(|stack| [OsStr::new("--stack"), stack]));
        args.extend(option.map(OsStr::new));
        let export = self.engine.ask(&args, &self.janitor).await?;
        State::read(&export)
            .ok_or_else(|| RunError::system("read the state", "`pulumi stack export` has printed none"))
    }
}

pub(super) struct Readable {
    pub(super) id: String,
    pub(super) inputs: Value,
    pub(super) outputs: Value,
}

pub(super) struct State {
    resources: Vec<SavedResource>,
}

impl State {
    pub(super) fn read(export: &[u8]) -> Option<Self> {
        Some(Self { resources: SavedResource::all_in(export).ok()? })
    }

    /// Whether the resource has a secret at, around or inside a place. Outputs echo the inputs' secrets.
    pub(super) fn has_secret(&self, urn: &str, side: Existing, place: &Place) -> bool {
        let has_secret = |properties| {
            secrets_in(properties).iter().any(|secret| secret.starts_with(place) || place.starts_with(secret))
        };
        self.saved_as(urn).any(|resource| {
            has_secret(resource.inputs()) || side == Existing::Outputs && has_secret(resource.outputs())
        })
    }

    /// The places in the resource's inputs that have a secret at or inside them.
    pub(super) fn secret_inputs(&self, urn: &str) -> Vec<Place> {
        self.saved_as(urn).flat_map(|resource| secrets_in(resource.inputs())).collect()
    }

    /// The inputs and outputs of the resources whose types `is_meant` accepts. Secrets stay encrypted.
    pub(super) fn values_of(&self, is_meant: impl Fn(&str) -> bool) -> Vec<Value> {
        let resources = self.resources.iter().filter(|resource| is_meant(&resource.token));
        resources.flat_map(|resource| [resource.inputs(), resource.outputs()]).flatten().collect()
    }

    fn find(&self, urn: &str) -> Option<&SavedResource> {
        self.resources.iter().rfind(|resource| resource.urn == urn)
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
            let Some(package) = resource.token.strip_prefix(PROVIDER_TYPE) else { continue };
            let text = resource.inputs().map(|inputs| inputs.view().reveal()).unwrap_or_default();
            let inputs: Json = from_str(&text).unwrap_or_default();
            let internal = &inputs["__internal"];
            // A package that a plugin makes from parameters has a name and a version of its own.
            let parameters = internal["parameterization"].as_str().map(|encoded| Parameters {
                name: package.to_owned(),
                version: inputs["version"].as_str().unwrap_or_default().to_owned(),
                value: BASE64_STANDARD.decode(encoded).unwrap_or_default(),
            });
            let of_plugin = if parameters.is_some() { internal } else { &inputs };
            plugins.push(Requirement {
                name: internal["name"].as_str().unwrap_or(package).to_owned(),
                kind: PROVIDER_KIND.to_owned(),
                version: of_plugin["version"].as_str().unwrap_or_default().to_owned(),
                server: internal["pluginDownloadURL"]
                    .as_str()
                    .or(inputs["pluginDownloadURL"].as_str())
                    .unwrap_or_default()
                    .to_owned(),
                checksums: BTreeMap::new(),
                parameters,
            });
        }
        plugins
    }
}

/// Properties that cannot be read are secret as a whole.
fn secrets_in(properties: Result<Value, ReadError>) -> Vec<Place> {
    match properties {
        Ok(properties) => secret_places(&properties),
        Err(_) => vec![Place::new()],
    }
}
