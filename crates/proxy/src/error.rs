use std::error::Error;
use std::fmt;
use std::sync::Arc;

/// Why a command was not run, or was stopped. The message has the cause, and never quotes a resource's values.
#[derive(Clone, Debug)]
pub struct RunError {
    kind: RunErrorKind,
    message: String,
    keys: Vec<String>,
    source: Option<Arc<dyn Error + Send + Sync>>,
}

/// The cause of a [`RunError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RunErrorKind {
    /// The platform, the command or its settings would let a plan be made without the rules.
    Unsupported,
    /// A rule cannot be enforced. The message has a line for each such rule.
    Rule,
    /// A provider is missing, differs from the lock file, or does not start.
    Provider,
    /// The engine ran, and setwise kept it from changing a resource for which the rules could not be made to hold.
    Stopped,
    /// A file could not be read, or a process or a socket could not be made.
    System,
}

impl RunError {
    pub(crate) fn new(kind: RunErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), keys: Vec::new(), source: None }
    }

    /// The cause.
    pub fn kind(&self) -> RunErrorKind {
        self.kind
    }

    /// The `[[key]]` tables that would settle the doubts which stopped the run, as text for `setwise.toml`.
    pub fn keys(&self) -> &[String] {
        &self.keys
    }
}

#[cfg(runs_engines)]
impl RunError {
    pub(crate) fn unsupported(message: impl Into<String>) -> Self {
        Self::new(RunErrorKind::Unsupported, message)
    }

    pub(crate) fn provider(message: impl Into<String>) -> Self {
        Self::new(RunErrorKind::Provider, message)
    }

    pub(crate) fn stopped(message: impl Into<String>, keys: Vec<String>) -> Self {
        Self { keys, ..Self::new(RunErrorKind::Stopped, message) }
    }

    /// `action` completes "cannot".
    pub(crate) fn system(action: impl fmt::Display, cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        let source: Arc<dyn Error + Send + Sync> = cause.into().into();
        let message = format!("cannot {action}: {}", with_causes(&*source));
        Self { source: Some(source), ..Self::new(RunErrorKind::System, message) }
    }
}

/// An error's message, followed by those of its causes.
#[cfg(runs_engines)]
pub(crate) fn with_causes(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl Error for RunError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.source.as_deref().map(|source| source as &(dyn Error + 'static))
    }
}
