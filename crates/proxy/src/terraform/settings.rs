//! The engine's settings: where its providers are, and whatever would take a plan past setwise.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde::Deserialize;

use super::REATTACH;
use crate::RunError;

/// The folder that `init` fills. A relative `TF_DATA_DIR` counts from the folder of the configuration.
pub(super) fn data_folder(directory: &Path) -> PathBuf {
    directory.join(variable("TF_DATA_DIR").unwrap_or_else(|| ".terraform".into()))
}

/// Refuses the settings under which the engine would not use the providers that setwise starts.
pub(super) fn check(data_folder: &Path) -> Result<(), RunError> {
    if variable(REATTACH).is_some() {
        return Err(RunError::unsupported(format!(
            "{REATTACH} is set already, and setwise needs it for itself"
        )));
    }
    if let Some(backend) = backend_type(data_folder)?
        && matches!(backend.as_str(), "remote" | "cloud")
        && variable("TF_FORCE_LOCAL_BACKEND").is_none()
    {
        return Err(RunError::unsupported(format!(
            "the backend \"{backend}\" can run the plan on another machine, where no rule would hold. Set TF_FORCE_LOCAL_BACKEND=1 to run it here"
        )));
    }
    for path in cli_configurations() {
        // The engine warns of a file that it cannot read, and goes on without it.
        if fs::read(&path).is_ok_and(|bytes| overrides_providers(&String::from_utf8_lossy(&bytes))) {
            return Err(RunError::unsupported(format!(
                "{} has dev_overrides, and setwise runs only providers that the lock file vouches for",
                path.display()
            )));
        }
    }
    Ok(())
}

/// To the engine, an empty variable is an unset one.
fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// The backend that `init` has recorded. The engine refuses to plan if the configuration has another.
fn backend_type(data_folder: &Path) -> Result<Option<String>, RunError> {
    #[derive(Deserialize)]
    struct Record {
        backend: Option<Backend>,
    }
    #[derive(Deserialize)]
    struct Backend {
        r#type: String,
    }

    let path = data_folder.join("terraform.tfstate");
    let action = format!("read {}", path.display());
    let bytes = match fs::read(&path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        result => result.map_err(|cause| RunError::system(&action, cause))?,
    };
    if bytes.is_empty() {
        return Ok(None);
    }
    // The file holds the backend's credentials, and serde's message could quote them.
    let record: Record = serde_json::from_slice(&bytes)
        .map_err(|_| RunError::system(&action, "it is damaged; run `init` again"))?;
    Ok(record.backend.map(|backend| backend.r#type))
}

/// The files that either engine may take its own settings from.
fn cli_configurations() -> Vec<PathBuf> {
    if let Some(path) = variable("TF_CLI_CONFIG_FILE").or_else(|| variable("TERRAFORM_CONFIG")) {
        return vec![path.into()];
    }
    let mut files = Vec::new();
    let mut folders = Vec::new();
    if let Some(home) = env::home_dir() {
        files.extend([home.join(".terraformrc"), home.join(".tofurc")]);
        folders.push(home.join(".terraform.d"));
    }
    if let Some(base) = variable("XDG_CONFIG_HOME") {
        files.push(Path::new(&base).join("opentofu/tofurc"));
        folders.push(Path::new(&base).join("opentofu"));
    }
    for entry in folders.iter().flat_map(fs::read_dir).flatten().flatten() {
        let name = entry.file_name();
        if name.to_str().is_some_and(|name| name.ends_with(".tfrc") || name.ends_with(".tfrc.json")) {
            files.push(entry.path());
        }
    }
    files
}

/// These files are in the first version of HCL, which no maintained parser reads. In doubt this says yes.
fn overrides_providers(text: &str) -> bool {
    let is_comment = |line: &str| line.starts_with('#') || line.starts_with("//");
    text.lines().map(str::trim_start).any(|line| !is_comment(line) && line.contains("dev_overrides"))
}
