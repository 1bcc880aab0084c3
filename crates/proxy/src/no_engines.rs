//! Stands in for `engines.rs` on the systems whose processes setwise cannot inspect.

use std::path::PathBuf;
use std::process::ExitStatus;

use crate::{Run, RunError, RunErrorKind};

pub(crate) fn directory(_run: &Run) -> Option<PathBuf> {
    None
}

pub(crate) fn status(_run: Run, _warn: &mut dyn FnMut(&str)) -> Result<ExitStatus, RunError> {
    let message = "standing between an engine and its providers works only on Linux";
    Err(RunError::new(RunErrorKind::Unsupported, message))
}
