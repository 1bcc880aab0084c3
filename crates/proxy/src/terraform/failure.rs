//! Why a resource is stopped, and the answers that tell the engine so.

use bytes::Bytes;
use prost::Message;
use setwise_formats::ChangeNotes;

use super::notices;
use super::schema::SchemaError;
use super::wire::{ApplyRequest, ApplyResponse, ChangeRequest, Diagnostic, PlanResponse};
use crate::logic::Doubts;

/// Why a call could not be edited. It is then not passed on either, since that would be without the rules.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("a message of the plugin protocol is damaged")]
    Message,
    /// The cause could quote the value, so it is left out.
    #[error("its {0} cannot be read")]
    Value(&'static str),
    #[error("it is too large or too deeply nested")]
    TooLarge,
    #[error(transparent)]
    Schema(#[from] SchemaError),
    #[error("{0}")]
    Doubt(Doubts),
    #[error(
        "a value that the plan kept has been changed outside since it was read, and the apply could undo that. Plan again, with a refresh. The value is under {0}"
    )]
    ChangedOutside(String),
    #[error("it could not be read, to see whether a kept value has been changed outside: {0}")]
    Unread(String),
    #[error("a rule needs its address, and setwise cannot learn that: {0}")]
    NoAddress(String),
    #[error(
        "setwise cannot tell {0} from {1}, since their provider is sent the same values for both, and the rules give them different results. Let the same rules hold for both, or apply one at a time with -target"
    )]
    Twins(String, String),
    #[error(
        "an element that {0} keeps stands in a list before a secret. The engine marks secrets by their index, so it would print that one. Move the element behind it, or configure it too"
    )]
    ShiftsSecret(String),
    #[error(
        "{0} keeps an element among blocks that the configuration leaves out. setwise cannot tell whether the provider would leave the others or remove them. Configure the blocks that are to stay"
    )]
    UnsureOfBlocks(String),
    #[error(
        "its replacement was not planned through setwise, and would lose the values that a rule keeps. Plan again"
    )]
    PlannedBare,
    /// No failure yet: the edit is to be tried again with this.
    #[error("setwise has a bug")]
    Needs(Need),
    #[error("setwise has a bug")]
    Bug,
}

/// What an edit must know, and only another process can tell.
pub(super) enum Need {
    Census,
    /// The provider's answer to this request to read.
    Read(Bytes),
    /// Its answer to this request to plan.
    BarePlan(Bytes),
}

/// Leaves out the requests, which hold values.
impl std::fmt::Debug for Need {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Need")
    }
}

/// The answer to a request to plan that could not be edited.
pub(super) fn failed_plan(failure: &Failure) -> Bytes {
    PlanResponse { diagnostics: vec![diagnostic(failure)], ..Default::default() }.encode_to_vec().into()
}

/// The answer to a request to apply that could not be edited. The resource stays in the state as it was.
pub(super) fn failed_apply(request: Bytes, failure: &Failure) -> Bytes {
    let ChangeRequest { prior, private, .. } = ChangeRequest::decode(request.clone()).unwrap_or_default();
    let ApplyRequest { identity, .. } = ApplyRequest::decode(request).unwrap_or_default();
    let private = private.slice_ref(ChangeNotes::split(&private).0);
    ApplyResponse { state: prior, private, diagnostics: vec![diagnostic(failure)], identity }
        .encode_to_vec()
        .into()
}

fn diagnostic(failure: &Failure) -> Diagnostic {
    let mut detail = format!("The resource was left as it is, because {failure}.");
    if let Failure::Doubt(doubts) = failure {
        // The engine wraps a line unless it is indented.
        detail.extend(doubts.keys().iter().map(|key| format!("\n\n  {}", key.replace('\n', "\n  "))));
    }
    notices::error("setwise has stopped this resource", detail)
}
