//! Why the proxy stops a resource.

use crate::RunError;
use crate::logic::Doubts;

/// Why a resource is left as it is. It never quotes a value.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("a message between Pulumi and its plugin cannot be read")]
    Unreadable,
    /// The cause names a field, and never its value.
    #[error("a message between Pulumi and its plugin cannot be read: {0}")]
    Undecodable(#[from] prost::DecodeError),
    #[error("it is too large or too deeply nested")]
    TooLarge,
    #[error("setwise cannot listen on loopback: {0}")]
    NoPort(std::io::Error),
    #[error("{0}")]
    Doubt(Doubts),
    #[error(
        "ignoreChanges {0} cannot follow the element: the elements have changed places, Pulumi has copied by index, and setwise has not seen the program's own values. Use an enforced rule in place of this path"
    )]
    Hidden(String),
    #[error("ignoreChanges {0} cannot follow the element: it covers a reference to a resource")]
    Reference(String),
    #[error("setwise needs the saved state for it, and {0}")]
    NoState(RunError),
    #[error("its provider has not said which of its arrays are sets: {0}")]
    NoMapping(String),
    #[error("it could not be read, to see whether a kept value has been changed since the last refresh: {0}")]
    Unread(String),
    #[error(
        "an element that {0} keeps has been removed since the last refresh, and the update would bring it back. Run it again with --refresh"
    )]
    Withdrawn(String),
    #[error(
        "a pattern of --replace, or a taint, may mean it under a new alias, and then setwise cannot find the values that `on_replace` keeps. Rename it in one update, and replace it in the next"
    )]
    RenamedAndReplaced,
    #[error("setwise has a bug")]
    Bug,
}

impl From<Failure> for tonic::Status {
    fn from(failure: Failure) -> Self {
        let mut message = format!("setwise has left the resource as it is, because {failure}.");
        if let Failure::Doubt(doubts) = &failure {
            message.extend(doubts.keys().iter().map(|key| format!("\n\n{key}\n")));
        }
        Self::failed_precondition(message)
    }
}

impl From<setwise_model::ValueError> for Failure {
    fn from(_: setwise_model::ValueError) -> Self {
        Self::TooLarge
    }
}
