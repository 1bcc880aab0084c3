//! The plugins for which a project gives a folder. The engine looks for no shim then.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use setwise_formats::codec::yaml;
use setwise_model::{Value, ValueRef};

use crate::RunError;

/// The names of the project's own providers, which are all source code. A language host starts those, so
/// setwise can get in front of them. It refuses a project that names an executable.
pub(super) fn local_providers(directory: &Path) -> Result<BTreeSet<String>, RunError> {
    let directory = fs::canonicalize(directory)
        .map_err(|cause| RunError::system(format_args!("open {}", directory.display()), cause))?;
    // With no project, the engine has nothing to deploy.
    let Some(file) = nearest("Pulumi", &directory) else { return Ok(BTreeSet::new()) };
    let project = read(&file)?;
    let mut search =
        Search { root: file.parent().unwrap_or(&directory), file: &file, names: BTreeSet::new() };

    if project.view().pointer("/plugins/languages").is_some_and(|list| list.children().len() > 0) {
        return Err(search.refusal("a language host"));
    }
    for provider in project.view().pointer("/plugins/providers").into_iter().flat_map(ValueRef::children) {
        let text = |key| provider.get(key).and_then(ValueRef::as_str).unwrap_or_default();
        search.add(text("name"), &search.root.join(text("path")))?;
    }
    search.add_packages(project.view(), search.root)?;
    Ok(search.names)
}

struct Search<'p> {
    file: &'p Path,
    root: &'p Path,
    names: BTreeSet<String>,
}

impl Search<'_> {
    /// Adds the `packages` of a project, or of the plugin in `folder`.
    fn add_packages(&mut self, project: ValueRef<'_>, folder: &Path) -> Result<(), RunError> {
        for package in project.get("packages").into_iter().flat_map(ValueRef::children) {
            let source = package.get("source").unwrap_or(package).as_str().unwrap_or_default();
            // In the short form, a version can follow the source.
            let without_version = source.split('@').next().unwrap_or(source);
            // The engine takes a plugin's own paths from the project's folder, and its installer from the plugin's.
            for path in [self.root.join(source), self.root.join(without_version), folder.join(source)] {
                if path.is_dir() {
                    self.add(package.key(), &path)?;
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, name: &str, folder: &Path) -> Result<(), RunError> {
        if folder.join(format!("pulumi-resource-{name}")).exists() {
            return Err(self.refusal(&format!("the executable of the provider {name}")));
        }
        if self.names.insert(name.to_owned())
            && let Some(file) = nearest("PulumiPlugin", folder)
        {
            self.add_packages(read(&file)?.view(), folder)?;
        }
        Ok(())
    }

    fn refusal(&self, what: &str) -> RunError {
        RunError::unsupported(format!(
            "{} leads to {what} by its path, and setwise cannot get in front of it. Install it with `pulumi plugin install --file`, or put it on PATH",
            self.file.display()
        ))
    }
}

/// The file that the engine takes: the nearest of that name at or above the folder.
fn nearest(stem: &str, folder: &Path) -> Option<PathBuf> {
    let in_folder =
        |folder: &Path| ["json", "yaml", "yml"].map(|ending| folder.join(format!("{stem}.{ending}")));
    folder.ancestors().flat_map(in_folder).find(|path| path.is_file())
}

fn read(file: &Path) -> Result<Value, RunError> {
    let action = format!("read {}", file.display());
    let bytes = fs::read(file).map_err(|cause| RunError::system(&action, cause))?;
    let text = setwise_formats::decode_text(&bytes).map_err(|cause| RunError::system(&action, cause))?;
    yaml::decode(&text).map_err(|cause| RunError::system(&action, cause))
}
