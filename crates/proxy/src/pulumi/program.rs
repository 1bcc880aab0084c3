//! What the program has asked for, before the engine changed it, and what setwise has learnt of each step since.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;

use super::notices::{EngineLog, Notice};
use super::wire::{RegisterRequest, TransformRequest, TransformResponse};

const STACK: &str = "pulumi:pulumi:Stack";

/// Resources go by the end of their URNs: `parentType$type::name`.
#[derive(Default)]
pub(super) struct Program {
    /// The engine answers a registration after its step, so these are the ones that a provider is asked about.
    pending: HashMap<String, Step>,
}

pub(super) struct Step {
    /// As the transforms have left it.
    pub(super) registration: Arc<RegisterRequest>,
    /// The saved inputs from the first `Check`. That of a replacement has none.
    pub(super) old_inputs: Option<Bytes>,
    /// It is sent when the step is over, since only then is it known whether the resource is replaced.
    pub(super) notice: Notice,
    /// The resource's URN and its provider's log, once that has been asked about it.
    pub(super) audience: Option<(String, Arc<EngineLog>)>,
}

impl Program {
    /// Gives the name by which to end the registration.
    pub(super) fn begin(&mut self, request: RegisterRequest) -> String {
        let name = name_of(&request.parent, &request.token, &request.name);
        let step = Step {
            registration: Arc::new(request),
            old_inputs: None,
            notice: Notice::default(),
            audience: None,
        };
        self.pending.insert(name.clone(), step);
        name
    }

    /// Takes what a transform has made of a registration, and gives the result.
    pub(super) fn transform(
        &mut self,
        asked: &TransformRequest,
        answer: TransformResponse,
    ) -> Option<Arc<RegisterRequest>> {
        let step = self.pending.get_mut(&name_of(&asked.parent, &asked.token, &asked.name))?;
        let registration = Arc::make_mut(&mut step.registration);
        if let Some(inputs) = answer.inputs {
            registration.inputs = inputs;
        }
        if let Some(options) = answer.options {
            registration.ignore_changes = options.ignore_changes;
            registration.replace_on_changes = options.replace_on_changes;
            registration.version = options.version;
            registration.provider = options.provider;
            registration.server = options.server;
        }
        Some(Arc::clone(&step.registration))
    }

    pub(super) fn end(&mut self, name: &str) -> Option<Step> {
        self.pending.remove(name)
    }

    pub(super) fn step(&mut self, urn: &str) -> Option<&mut Step> {
        self.pending.get_mut(end_of(urn))
    }
}

fn name_of(parent: &str, token: &str, name: &str) -> String {
    match end_of(parent).split_once("::") {
        Some((types, _)) if types != STACK => format!("{types}${token}::{name}"),
        _ => format!("{token}::{name}"),
    }
}

fn end_of(urn: &str) -> &str {
    urn.splitn(3, "::").nth(2).unwrap_or_default()
}

pub(super) fn token_of(urn: &str) -> &str {
    end_of(urn).split("::").next().and_then(|types| types.rsplit('$').next()).unwrap_or_default()
}
