//! The engine's settings: where its providers are, and whatever would take a plan past setwise.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;

use crate::RunError;
use crate::process::Surroundings;

/// The two engines read different files, and have different registries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Brand {
    Terraform,
    OpenTofu,
}

impl Brand {
    pub(super) fn of(executable: impl AsRef<Path>) -> Self {
        let name = executable.as_ref().file_name().unwrap_or_default().to_string_lossy();
        if name.contains("tofu") { Self::OpenTofu } else { Self::Terraform }
    }

    /// The first part of a provider's address, where a configuration leaves it out.
    pub(super) fn default_host(self) -> &'static str {
        match self {
            Self::Terraform => "registry.terraform.io",
            Self::OpenTofu => "registry.opentofu.org",
        }
    }
}

/// The engine's workspace, unless that is the default one.
pub(crate) fn workspace(engine: &Surroundings) -> Option<String> {
    let name = match engine.variable("TF_WORKSPACE") {
        Some(name) => name.to_string_lossy().into_owned(),
        None => std::fs::read_to_string(data_folder(engine).join("environment")).ok()?.trim().to_owned(),
    };
    (!name.is_empty() && name != "default").then_some(name)
}

/// The folder that `init` fills. A relative `TF_DATA_DIR` counts from the folder of the configuration.
pub(super) fn data_folder(engine: &Surroundings) -> PathBuf {
    engine.folder.join(engine.variable("TF_DATA_DIR").unwrap_or(OsStr::new(".terraform")))
}

pub(super) fn refuse_remote_backend(engine: &Surroundings) -> Result<(), RunError> {
    if let Some(backend) = backend_type(&data_folder(engine))?
        && matches!(backend.as_str(), "remote" | "cloud")
        && engine.variable("TF_FORCE_LOCAL_BACKEND").is_none()
    {
        return Err(RunError::unsupported(format!(
            "the backend \"{backend}\" can run the plan on another machine, where no rule would hold. Set TF_FORCE_LOCAL_BACKEND=1 to run it here"
        )));
    }
    Ok(())
}

/// Refuses `dev_overrides` for a provider that the stack uses, which `is_used` tells by the last part of an address.
pub(super) fn refuse_overrides(
    brand: Brand,
    engine: &Surroundings,
    is_used: impl Fn(&str) -> bool,
) -> Result<(), RunError> {
    for path in cli_configurations(brand, engine) {
        // The engine warns of a file that it cannot read, and goes on without it.
        let Ok(bytes) = fs::read(&path) else { continue };
        let text = String::from_utf8_lossy(&bytes);
        let is_used = |address: &&str| is_used(&address.rsplit('/').next().unwrap_or(address).to_lowercase());
        if let Some(address) = overridden(&text).into_iter().find(is_used) {
            return Err(RunError::unsupported(format!(
                "{} has dev_overrides for {address}, and setwise runs only providers that the lock file vouches for",
                path.display()
            )));
        }
    }
    Ok(())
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
    let record: Record = serde_json::from_slice(&bytes).map_err(|cause| {
        RunError::system(&action, format!("line {} is damaged; run `init` again", cause.line()))
    })?;
    Ok(record.backend.map(|backend| backend.r#type))
}

/// The files that this engine takes its own settings from.
fn cli_configurations(brand: Brand, engine: &Surroundings) -> Vec<PathBuf> {
    if let Some(path) = engine.variable("TF_CLI_CONFIG_FILE").or_else(|| engine.variable("TERRAFORM_CONFIG"))
    {
        // The engine reads it before `-chdir` takes effect, and a wrapper may have changed folder before that.
        return vec![path.into(), engine.folder.join(path)];
    }
    let home = engine.variable("HOME").map(PathBuf::from).or_else(std::env::home_dir).unwrap_or_default();
    let mut files = vec![home.join(".terraformrc")];
    let mut folders = vec![home.join(".terraform.d")];
    if brand == Brand::OpenTofu {
        files.insert(0, home.join(".tofurc"));
        if let Some(base) = engine.variable("XDG_CONFIG_HOME") {
            files.push(Path::new(base).join("opentofu/tofurc"));
            folders.push(Path::new(base).join("opentofu"));
        }
    }
    // Of each list, the engine takes the first that exists.
    let mut found: Vec<_> = files.into_iter().find(|file| file.exists()).into_iter().collect();
    for entry in folders.iter().find_map(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten() {
        let name = entry.file_name();
        if name.to_str().is_some_and(|name| name.ends_with(".tfrc") || name.ends_with(".tfrc.json")) {
            found.push(entry.path());
        }
    }
    found
}

/// The addresses under `dev_overrides`. These files are in the first version of HCL, which no maintained parser
/// reads, so this takes each quoted text that is followed by `=` or `:`, up to the closing brace.
fn overridden(text: &str) -> Vec<&str> {
    let is_comment = |line: &&str| line.starts_with('#') || line.starts_with("//");
    let mut addresses = Vec::new();
    let mut is_inside = false;
    for line in text.lines().map(str::trim_start).filter(|line| !is_comment(line)) {
        let mut pieces = line.split('"').peekable();
        let mut is_quoted = false;
        while let Some(piece) = pieces.next() {
            if piece.contains("dev_overrides") && (!is_quoted || piece == "dev_overrides") {
                is_inside = true;
            } else if !is_quoted && piece.trim_start().starts_with('}') {
                is_inside = false;
            } else if is_inside
                && is_quoted
                && pieces.peek().is_some_and(|next| next.trim_start().starts_with(['=', ':']))
            {
                addresses.push(piece);
            }
            is_quoted = !is_quoted;
        }
    }
    addresses
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("provider_installation {\n  dev_overrides {\n    \"a/b\" = \"/x\"\n    \"c/d\" = \"/y\"\n  }\n}", &["a/b", "c/d"])]
    #[case("dev_overrides { \"a/b\" = \"/x\" }\ncredentials { \"token\" = \"x\" }", &["a/b"])]
    #[case(r#"{"provider_installation": [{"dev_overrides": {"a/b": "/x"}}]}"#, &["a/b"])]
    #[case("# dev_overrides {\n# \"a/b\" = \"/x\"\n# }", &[])]
    fn the_overridden_addresses_are_found(#[case] text: &str, #[case] expected: &[&str]) {
        assert_eq!(overridden(text), expected);
    }

    #[rstest]
    #[case(Brand::Terraform, ".terraformrc")]
    #[case(Brand::OpenTofu, ".tofurc")]
    fn each_engine_has_its_own_file(#[case] brand: Brand, #[case] name: &str) {
        let home = tempfile::tempdir().unwrap();
        for name in [".terraformrc", ".tofurc"] {
            fs::write(home.path().join(name), "").unwrap();
        }
        let mut engine = Surroundings::own().unwrap();
        engine.environment = [("HOME".into(), home.path().into())].into();
        assert_eq!(cli_configurations(brand, &engine), [home.path().join(name)]);
    }
}
