use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitStatus;

use setwise_ignore::Ruleset;

use crate::RunError;

/// One command of Terraform, OpenTofu or Pulumi, to be run with setwise between it and its providers.
#[derive(Clone, Debug)]
#[cfg_attr(not(all(target_os = "linux", target_arch = "x86_64")), expect(dead_code))]
pub struct Run {
    pub(crate) program: OsString,
    pub(crate) args: Vec<OsString>,
    pub(crate) rules: Ruleset,
    pub(crate) restores: bool,
}

impl Run {
    /// A command with no rules yet. The file name of `program` says which engine it is.
    pub fn new<A: Into<OsString>>(program: impl Into<OsString>, args: impl IntoIterator<Item = A>) -> Self {
        let args = args.into_iter().map(Into::into).collect();
        Self { program: program.into(), args, rules: Ruleset::default(), restores: true }
    }

    /// The rules. Of those that ignore, only the enforced ones have an effect.
    #[must_use]
    pub fn rules(self, rules: &Ruleset) -> Self {
        Self { rules: rules.enforced(), ..self }
    }

    /// Whether to take back the nulls that the legacy SDK puts in the place of empty values, and in
    /// Pulumi to quiet a refresh and to diff sets by element. On by default.
    #[must_use]
    pub fn restore(self, restores: bool) -> Self {
        Self { restores, ..self }
    }

    /// The folder that the command's own arguments tell it to work in, if they name one.
    pub fn directory(&self) -> Option<PathBuf> {
        #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
        return if crate::pulumi::is_engine(self) {
            crate::pulumi::directory(&self.args)
        } else {
            crate::terraform::directory(&self.args)
        };
        #[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
        return None;
    }

    /// Runs the command on this process's standard streams, and waits for it and for its providers.
    ///
    /// `warn` gets what has no place in the engine's own output, such as the trace of a crashed provider.
    /// This takes over SIGINT and SIGTERM for the rest of the process's life, and starts a runtime of its
    /// own, so it must not be called from an asynchronous task.
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    pub fn status(self, mut warn: impl FnMut(&str)) -> Result<ExitStatus, RunError> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(|cause| RunError::system("start the runtime", cause))?;
        let status = if crate::pulumi::is_engine(&self) {
            runtime.block_on(crate::pulumi::run(self, &mut warn))
        } else {
            runtime.block_on(crate::terraform::run(self, &mut warn))
        };
        // After an interruption a checksum may still be running, and nobody wants it any more.
        runtime.shutdown_background();
        status
    }

    /// Refuses, since nothing was tested on this platform.
    #[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
    pub fn status(self, _warn: impl FnMut(&str)) -> Result<ExitStatus, RunError> {
        let message = "standing between an engine and its providers is tested only on Linux on x86-64";
        Err(RunError::new(crate::RunErrorKind::Unsupported, message))
    }
}
