//! What the program has asked for, before the engine changed it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::wire::RegisterRequest;

const STACK: &str = "pulumi:pulumi:Stack";

/// Resources go by the end of their URNs: `parentType$type::name`.
#[derive(Default)]
pub(super) struct Program {
    /// The engine answers a registration after its step, so these are the ones that a provider is asked about.
    pending: HashMap<String, Arc<RegisterRequest>>,
    /// A transform runs after the registration, and holds for all descendants.
    transformed: HashSet<String>,
    pub(super) has_stack_transform: bool,
}

impl Program {
    /// Gives the name by which to end the registration.
    pub(super) fn begin(&mut self, request: RegisterRequest) -> String {
        let parent = end_of(&request.parent);
        let name = match parent.split_once("::") {
            Some((types, _)) if types != STACK => format!("{types}${}::{}", request.token, request.name),
            _ => format!("{}::{}", request.token, request.name),
        };
        if !request.transforms.is_empty() || self.transformed.contains(parent) {
            self.has_stack_transform |= request.token == STACK;
            self.transformed.insert(name.clone());
        }
        self.pending.insert(name.clone(), Arc::new(request));
        name
    }

    pub(super) fn end(&mut self, name: &str) {
        self.pending.remove(name);
    }

    /// The registration of a resource, if it is sure to be what the engine works from.
    pub(super) fn registration(&self, urn: &str) -> Option<Arc<RegisterRequest>> {
        if self.has_stack_transform || self.transformed.contains(end_of(urn)) {
            return None;
        }
        self.pending.get(end_of(urn)).cloned()
    }
}

fn end_of(urn: &str) -> &str {
    urn.splitn(3, "::").nth(2).unwrap_or_default()
}

pub(super) fn token_of(urn: &str) -> &str {
    end_of(urn).split("::").next().and_then(|types| types.rsplit('$').next()).unwrap_or_default()
}
