use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;

use setwise_ignore::Ruleset;

use crate::{Proposal, RunError, RunErrorKind, engines};

/// One command of Terraform, OpenTofu or Pulumi, to be run with setwise between it and its providers.
#[derive(Clone, Debug)]
#[cfg_attr(not(runs_engines), expect(dead_code))]
pub struct Run {
    pub(crate) program: OsString,
    pub(crate) args: Vec<OsString>,
    pub(crate) rules: Ruleset,
    pub(crate) restores: bool,
    pub(crate) satisfies_guard: bool,
    pub(crate) takes_shortcuts: bool,
    /// How the command's environment differs from this process's. A variable with no value is unset.
    pub(crate) variables: Vec<(&'static str, Option<OsString>)>,
    pub(crate) folders: Folders,
}

/// Tells which folders the rules are for.
#[derive(Clone)]
pub(crate) struct Folders(Arc<dyn Fn(&Path) -> bool + Send + Sync>);

impl fmt::Debug for Folders {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Folders")
    }
}

impl Run {
    /// A command with no rules yet. The file name of `program` says which engine it is.
    pub fn new<A: Into<OsString>>(program: impl Into<OsString>, args: impl IntoIterator<Item = A>) -> Self {
        Self {
            program: program.into(),
            args: args.into_iter().map(Into::into).collect(),
            rules: Ruleset::default(),
            restores: true,
            satisfies_guard: false,
            takes_shortcuts: true,
            variables: Vec::new(),
            folders: Folders(Arc::new(|_| true)),
        }
    }

    /// The rules. Of those that ignore, only the enforced ones have an effect.
    #[must_use]
    pub fn rules(self, rules: &Ruleset) -> Self {
        Self { rules: rules.enforced(), ..self }
    }

    /// Says which folders the rules are for. By default they are for any.
    ///
    /// A wrapper can take the engine to another folder than [`Run::directory`]. `accepts` is asked about the one
    /// in which the engine really works, and if it says no, nothing is planned.
    #[must_use]
    pub fn only_in(self, accepts: impl Fn(&Path) -> bool + Send + Sync + 'static) -> Self {
        Self { folders: Folders(Arc::new(accepts)), ..self }
    }

    /// Whether to take back the nulls that the legacy SDK puts in the place of empty values, and in
    /// Pulumi to quiet a refresh and to diff sets by element. On by default.
    #[must_use]
    pub fn restore(self, restores: bool) -> Self {
        Self { restores, ..self }
    }

    /// Whether to make the plans of Terraform and OpenTofu faster, in ways that change no result. On by default.
    #[must_use]
    pub fn shortcuts(self, takes_shortcuts: bool) -> Self {
        Self { takes_shortcuts, ..self }
    }

    /// Whether to set `TF_VAR_setwise`, which a stack with the [`GUARD`](crate::GUARD) requires. Off by default.
    #[must_use]
    pub fn satisfy_guard(self, satisfies_guard: bool) -> Self {
        Self { satisfies_guard, ..self }
    }

    /// Whether the command is Pulumi's. A Pulumi program has rules of its own, in `ignoreChanges`.
    pub fn is_pulumi(&self) -> bool {
        Path::new(&self.program).file_name().is_some_and(|name| name.to_string_lossy().starts_with("pulumi"))
    }

    /// The folder that the command's own options tell it to work in, if they name one.
    pub fn directory(&self) -> Option<PathBuf> {
        engines::directory(self)
    }

    /// Runs the command on this process's standard streams, and waits for it and for its providers.
    ///
    /// `warn` gets what has no place in the engine's own output, such as the trace of a crashed provider. Calls and
    /// decisions are events of the `log` crate, which have paths and never values.
    ///
    /// This takes over SIGINT and SIGTERM for the rest of the process's life, and starts a runtime of its
    /// own, so it must not be called from an asynchronous task.
    pub fn status(self, mut warn: impl FnMut(&str)) -> Result<ExitStatus, RunError> {
        engines::status(self, None, &mut warn)
    }

    /// Like [`Run::status`], and shows what `report` gives in the place of the engine's listing. A command that applies
    /// then asks on standard input, and applies the very plan that was shown. Any other command just runs.
    ///
    /// While Terraform or OpenTofu plans, this process's standard output is a pipe.
    pub fn review(
        self,
        mut report: impl FnMut(&Proposal) -> Result<String, String>,
        mut warn: impl FnMut(&str),
    ) -> Result<ExitStatus, RunError> {
        engines::status(self, Some(&mut report), &mut warn)
    }

    /// Refuses an engine that works in a folder which the rules are not for.
    #[cfg_attr(not(runs_engines), expect(dead_code))]
    pub(crate) fn check_folder(&self, folder: &Path) -> Result<(), RunError> {
        let Folders(accepts) = &self.folders;
        if accepts(folder) {
            return Ok(());
        }
        let message = format!(
            "a wrapper takes the engine to {}, which has other rules than those that were read. Run the command in that folder, or name the rules with --config",
            folder.display()
        );
        Err(RunError::new(RunErrorKind::Unsupported, message))
    }
}
