//! Refuses whatever would take a deployment past setwise, before the engine starts.

use std::path::Path;
use std::{env, fs};

use setwise_formats::codec::yaml;
use setwise_ignore::Ruleset;
use setwise_model::ValueRef;

use crate::{RunError, RunErrorKind};

const PROJECT_FILES: [&str; 3] = ["Pulumi.json", "Pulumi.yaml", "Pulumi.yml"];

pub(super) fn check(rules: &Ruleset, directory: &Path) -> Result<(), RunError> {
    for rule in rules.rules() {
        if rule.is_enforced() && rule.type_glob().is_none() {
            let message = format!("cannot enforce {}: it needs a type", rule.pattern());
            return Err(RunError::new(RunErrorKind::Rule, message));
        }
    }
    for name in ["PULUMI_DEBUG_PROVIDERS", "PULUMI_DEBUG_LANGUAGES"] {
        if env::var_os(name).is_some_and(|value| !value.is_empty()) {
            return Err(RunError::unsupported(format!(
                "{name} attaches a plugin that is running already, and setwise cannot get in front of it"
            )));
        }
    }
    check_project(directory)
}

/// The engine takes the nearest project at or above its folder. With none, it has nothing to deploy.
fn check_project(directory: &Path) -> Result<(), RunError> {
    let directory = fs::canonicalize(directory)
        .map_err(|cause| RunError::system(format_args!("open {}", directory.display()), cause))?;
    let mut candidates = directory.ancestors().flat_map(|folder| PROJECT_FILES.map(|name| folder.join(name)));
    let Some(path) = candidates.find(|path| path.is_file()) else { return Ok(()) };
    let action = format!("read {}", path.display());
    let bytes = fs::read(&path).map_err(|cause| RunError::system(&action, cause))?;
    let text = setwise_formats::decode_text(&bytes).map_err(|cause| RunError::system(&action, cause))?;
    let project = yaml::decode(&text).map_err(|cause| RunError::system(&action, cause))?;
    match local_plugins(project.view()) {
        Some(section) => Err(RunError::unsupported(format!(
            "{} gives the path of a plugin in `{section}`, and setwise cannot get in front of it. Install it with `pulumi plugin install --file`, or put it on PATH",
            path.display()
        ))),
        None => Ok(()),
    }
}

/// The section of a project that names a provider or a language host by its path.
pub(super) fn local_plugins(project: ValueRef<'_>) -> Option<&'static str> {
    for pointer in ["/plugins/providers", "/plugins/languages"] {
        if project.pointer(pointer).is_some_and(|list| list.children().len() > 0) {
            return Some("plugins");
        }
    }
    for package in project.get("packages").into_iter().flat_map(ValueRef::children) {
        let source = package.get("source").unwrap_or(package).as_str().unwrap_or_default();
        if source.starts_with(['.', '/']) {
            return Some("packages");
        }
    }
    None
}
