//! Stands in for `engines.rs` on the systems whose processes setwise cannot inspect.

use std::path::PathBuf;
use std::process::ExitStatus;

use crate::{Reporter, Run, RunError, RunErrorKind};

pub(crate) fn directory(_run: &Run) -> Option<PathBuf> {
    None
}

pub(crate) fn status(
    _run: Run,
    _report: Option<&mut Reporter<'_>>,
    _warn: &mut dyn FnMut(&str),
) -> Result<ExitStatus, RunError> {
    let message =
        "standing between an engine and its providers works only on Linux and macOS. On Windows, use WSL";
    Err(RunError::new(RunErrorKind::Unsupported, message))
}
