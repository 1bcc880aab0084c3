//! Hands a command to the adapter for its engine.

use std::path::PathBuf;
use std::process::ExitStatus;

use crate::{Reporter, Run, RunError, pulumi, review, terraform};

pub(crate) fn directory(run: &Run) -> Option<PathBuf> {
    if run.is_pulumi() { pulumi::directory(&run.args) } else { terraform::directory(&run.args) }
}

pub(crate) fn status<'a>(
    run: Run,
    report: Option<&'a mut Reporter<'a>>,
    warn: &'a mut dyn FnMut(&str),
) -> Result<ExitStatus, RunError> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|cause| RunError::system("start the runtime", cause))?;
    let status = match report {
        Some(report) => runtime.block_on(review::run(run, report, warn)),
        None if run.is_pulumi() => runtime.block_on(pulumi::run(run, warn)),
        None => runtime.block_on(terraform::run(run, warn)).map(|ended| ended.status),
    };
    // After an interruption a checksum or a question may still be waiting, and nobody wants it any more.
    runtime.shutdown_background();
    status
}
