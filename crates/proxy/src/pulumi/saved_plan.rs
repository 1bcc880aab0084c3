//! Keeps the bare engine from applying a saved plan in which kept values are still to be decided.
//!
//! Such a plan has an unknown in their place, which any value would fit. So setwise seals it with a key in its
//! `config` that is none to the engine. The engine refuses the file then, and quotes the key.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::value::{RawValue, to_raw_value};

use crate::RunError;

const SEAL: &str = "apply this plan through setwise run";

/// Values stay text, so that numbers keep their digits.
type Members = BTreeMap<String, Box<RawValue>>;

/// Gives the plan's text with its `config` edited, unless `edit` says that it has changed nothing.
fn with_config(path: &Path, edit: impl FnOnce(&mut Members) -> bool) -> io::Result<Option<String>> {
    // A plan can hold secrets, and serde's message could quote them.
    let damaged =
        |cause: serde_json::Error| io::Error::other(format!("line {} is not that of a plan", cause.line()));
    let mut plan: Members = serde_json::from_slice(&fs::read(path)?).map_err(damaged)?;
    let mut config =
        serde_json::from_str(plan.get("config").map_or("{}", |config| config.get())).map_err(damaged)?;
    if !edit(&mut config) {
        return Ok(None);
    }
    plan.insert("config".to_owned(), to_raw_value(&config)?);
    Ok(Some(serde_json::to_string_pretty(&plan)?))
}

pub(super) fn seal(path: &Path) -> Result<(), RunError> {
    let sealed =
        with_config(path, |config| config.insert(SEAL.to_owned(), RawValue::TRUE.to_owned()).is_none());
    let written = sealed.and_then(|text| text.map_or(Ok(()), |text| fs::write(path, text)));
    written.map_err(|cause| {
        RunError::system(
            format_args!("keep {} from the bare engine, so do not apply it", path.display()),
            cause,
        )
    })
}

/// A copy in the private folder that the engine will apply, if this is a sealed plan.
pub(super) fn unsealed(path: &Path, private_folder: &Path) -> Result<Option<PathBuf>, RunError> {
    // The engine says what is wrong with a file that is no plan.
    let Ok(Some(text)) = with_config(path, |config| config.remove(SEAL).is_some()) else { return Ok(None) };
    let copy = private_folder.join("unsealed.json");
    fs::write(&copy, text)
        .map_err(|cause| RunError::system(format_args!("copy {}", path.display()), cause))?;
    Ok(Some(copy))
}
