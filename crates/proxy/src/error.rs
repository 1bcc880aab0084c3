/// Why a command was not run. The message never quotes a resource's values.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct RunError {
    kind: RunErrorKind,
    message: String,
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
    /// A file could not be read, or a process or a socket could not be made.
    System,
}

impl RunError {
    pub(crate) fn new(kind: RunErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// The cause.
    pub fn kind(&self) -> RunErrorKind {
        self.kind
    }
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
impl RunError {
    pub(crate) fn unsupported(message: impl Into<String>) -> Self {
        Self::new(RunErrorKind::Unsupported, message)
    }

    pub(crate) fn provider(message: impl Into<String>) -> Self {
        Self::new(RunErrorKind::Provider, message)
    }

    /// `action` completes "cannot".
    pub(crate) fn system(action: impl std::fmt::Display, cause: impl std::fmt::Display) -> Self {
        Self::new(RunErrorKind::System, format!("cannot {action}: {cause}"))
    }
}
