//! Hands a command to the adapter for its engine.

use std::path::PathBuf;
use std::process::ExitStatus;

use crate::{Run, RunError, pulumi, terraform};

pub(crate) fn directory(run: &Run) -> Option<PathBuf> {
    if run.is_pulumi() { pulumi::directory(&run.args) } else { terraform::directory(&run.args) }
}

pub(crate) fn status(run: Run, warn: &mut dyn FnMut(&str)) -> Result<ExitStatus, RunError> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|cause| RunError::system("start the runtime", cause))?;
    let status = if run.is_pulumi() {
        runtime.block_on(pulumi::run(run, warn))
    } else {
        runtime.block_on(terraform::run(run, warn))
    };
    // After an interruption a checksum may still be running, and nobody wants it any more.
    runtime.shutdown_background();
    status
}
