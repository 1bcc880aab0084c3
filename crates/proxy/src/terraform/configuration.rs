//! What the `.tf` files of a stack and of its modules say about providers.
//!
//! The engine holds the lock file against these files only for the providers that it starts itself.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;
use serde_json::Value as Json;
use walkdir::WalkDir;

use super::constraint;
use super::lock_file::Lock;
use super::outline::{self, members, objects};
use super::settings::Brand;
use crate::RunError;

pub(super) struct Configuration {
    brand: Brand,
    modules: Vec<Module>,
    /// The `provider` blocks of test files. `None` if tests may run at the same time.
    test_providers: Option<usize>,
}

#[derive(Default)]
struct Module {
    files: Vec<PathBuf>,
    /// By the module's own name for the provider.
    requirements: BTreeMap<String, Requirement>,
    provider_blocks: Vec<ProviderBlock>,
    /// The names of providers that resource types begin with.
    implied: BTreeSet<String>,
    calls: BTreeSet<String>,
    has_provisioner: bool,
    /// Whether a file could not be read, so that the module may have more than is listed here.
    is_incomplete: bool,
}

#[derive(Default)]
struct Requirement {
    source: Option<String>,
    version: Option<String>,
}

struct ProviderBlock {
    name: String,
    version: Option<String>,
    has_for_each: bool,
}

/// One entry of the `modules.json` that `init` writes.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Installed {
    /// The names of the calls that lead to the module, with dots between them.
    key: String,
    dir: PathBuf,
}

impl Configuration {
    pub(super) fn read(brand: Brand, folder: &Path, data_folder: &Path) -> Result<Self, RunError> {
        let mut modules = BTreeMap::from([(String::new(), Module::read(brand, folder)?)]);
        for Installed { key, dir } in installed_modules(data_folder)? {
            // The list keeps modules that are no longer called.
            let (parent, name) = key.rsplit_once('.').unwrap_or(("", &key));
            let is_called =
                modules.get(parent).is_some_and(|parent| parent.is_incomplete || parent.calls.contains(name));
            if is_called && !key.is_empty() && folder.join(&dir).is_dir() {
                let module = Module::read(brand, &folder.join(dir))?;
                modules.insert(key, module);
            }
        }
        Ok(Self { brand, modules: modules.into_values().collect(), test_providers: Some(0) })
    }

    /// Adds what the tests in and below this folder configure, and the modules that only they call.
    pub(super) fn add_tests(&mut self, folder: &Path, data_folder: &Path) -> Result<(), RunError> {
        for Installed { dir, .. } in
            installed_modules(data_folder)?.iter().filter(|module| module.key.starts_with("test."))
        {
            if folder.join(dir).is_dir() {
                self.modules.push(Module::read(self.brand, &folder.join(dir))?);
            }
        }
        let is_hidden = |entry: &walkdir::DirEntry| {
            entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        for entry in WalkDir::new(folder).into_iter().filter_entry(|entry| !is_hidden(entry)).flatten() {
            let name = entry.file_name().to_string_lossy();
            if entry.path().is_file() && (name.contains(".tftest.") || name.contains(".tofutest.")) {
                let tests = outline::parse(entry.path(), &outline::text_of(entry.path())?);
                let count = tests.ok().as_ref().and_then(providers_in_tests);
                self.test_providers = self.test_providers.zip(count).map(|(so_far, count)| so_far + count);
            }
        }
        Ok(())
    }

    /// Refuses a locked version that the configuration rules out.
    pub(super) fn check_version(&self, lock: &Lock) -> Result<(), RunError> {
        let mut constraints = Vec::new();
        for module in &self.modules {
            let of_requirements = module.requirements.iter().map(|(name, wanted)| (name, &wanted.version));
            let of_blocks = module.provider_blocks.iter().map(|block| (&block.name, &block.version));
            for (name, version) in of_requirements.chain(of_blocks) {
                if module.address_of(name, self.brand) == lock.address {
                    constraints.extend(version.as_deref());
                }
            }
        }
        if constraints.is_empty() {
            return Ok(());
        }
        let Lock { address, version, .. } = lock;
        let wanted = constraints.join(", ");
        match constraint::are_met(&constraints, version) {
            Some(true) => Ok(()),
            Some(false) => Err(RunError::provider(format!(
                "the lock file has {address} {version}, and the configuration needs {wanted}; run `init -upgrade`"
            ))),
            None => Err(RunError::provider(format!(
                "cannot hold {address} {version} against the constraints {wanted}"
            ))),
        }
    }

    /// Whether the stack may use a provider whose address ends with this name.
    pub(super) fn uses(&self, name: &str) -> bool {
        self.modules.iter().any(|module| {
            let blocks = module.provider_blocks.iter().map(|block| &block.name);
            let mut names = module.requirements.keys().chain(&module.implied).chain(blocks);
            module.is_incomplete
                || names.any(|own| module.address_of(own, self.brand).rsplit('/').next() == Some(name))
        })
    }

    /// The most instances of a provider that the engine can have configured at one time, if the files tell.
    pub(super) fn most_instances(&self, address: &str) -> Option<usize> {
        // A provider with no block gets an empty configuration.
        let mut count = 1 + self.test_providers?;
        for module in &self.modules {
            let is_for_it = |block: &&ProviderBlock| module.address_of(&block.name, self.brand) == address;
            let blocks: Vec<_> = module.provider_blocks.iter().filter(is_for_it).collect();
            if module.is_incomplete || blocks.iter().any(|block| block.has_for_each) {
                return None;
            }
            count += blocks.len();
        }
        Some(count)
    }

    /// Each file once, though several calls may lead to its module.
    pub(super) fn files(&self) -> Vec<PathBuf> {
        let files: BTreeSet<_> = self.modules.iter().flat_map(|module| &module.files).collect();
        files.into_iter().cloned().collect()
    }

    pub(super) fn has_provisioner(&self) -> bool {
        self.modules.iter().any(|module| module.has_provisioner)
    }
}

fn providers_in_tests(tests: &Json) -> Option<usize> {
    let settings =
        objects(&tests["test"]).into_iter().chain(members(&tests["run"]).flat_map(|(_, run)| objects(run)));
    let is_parallel = settings.into_iter().any(|block| block.contains_key("parallel"));
    let blocks = members(&tests["provider"]).chain(members(&tests["mock_provider"]));
    let blocks: Vec<_> = blocks.flat_map(|(_, blocks)| objects(blocks)).collect();
    (!is_parallel && !blocks.iter().any(|block| block.contains_key("for_each"))).then_some(blocks.len())
}

/// Parents come before their children.
fn installed_modules(data_folder: &Path) -> Result<Vec<Installed>, RunError> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct List {
        modules: Option<Vec<Installed>>,
    }

    let path = data_folder.join("modules/modules.json");
    let action = format!("read {}", path.display());
    let bytes = match fs::read(&path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        result => result.map_err(|cause| RunError::system(&action, cause))?,
    };
    // A module's source can hold a token, and serde's message could quote it.
    let list: List = serde_json::from_slice(&bytes).map_err(|cause| {
        RunError::system(&action, format!("line {} is damaged; run `init` again", cause.line()))
    })?;
    let mut modules = list.modules.unwrap_or_default();
    modules.sort_by(|one, other| one.key.cmp(&other.key));
    Ok(modules)
}

impl Module {
    fn read(brand: Brand, folder: &Path) -> Result<Self, RunError> {
        let files = files_of(brand, folder)
            .map_err(|cause| RunError::system(format_args!("list {}", folder.display()), cause))?;
        let mut module = Self { files: files.clone(), ..Self::default() };
        for path in files {
            let text = outline::text_of(&path)?;
            module.has_provisioner |= text.contains("provisioner");
            match outline::parse(&path, &text) {
                Ok(file) => module.add(&file),
                Err(error) if text.contains("required_providers") => return Err(error),
                // Such a file has no say in versions. If it is really wrong, the engine has the better message.
                Err(error) => {
                    log::debug!("event=file-skipped cause={:?}", error.to_string());
                    module.is_incomplete = true;
                }
            }
        }
        Ok(module)
    }

    fn add(&mut self, file: &Json) {
        let text = |value: Option<&Json>| value.and_then(Json::as_str).map(str::to_owned);
        for settings in objects(&file["terraform"]) {
            for (name, wanted) in settings.get("required_providers").into_iter().flat_map(members) {
                // The oldest form is the constraint alone.
                let version = text(wanted.get("version").or(Some(wanted)));
                self.requirements
                    .insert(name.clone(), Requirement { source: text(wanted.get("source")), version });
            }
        }
        for (name, blocks) in members(&file["provider"]) {
            for block in objects(blocks) {
                let (version, has_for_each) = (text(block.get("version")), block.contains_key("for_each"));
                self.provider_blocks.push(ProviderBlock { name: name.clone(), version, has_for_each });
            }
        }
        for (type_name, _) in ["resource", "data", "ephemeral"].iter().flat_map(|kind| members(&file[kind])) {
            self.implied.extend(type_name.split('_').next().map(str::to_owned));
        }
        self.calls.extend(members(&file["module"]).map(|(name, _)| name.clone()));
    }

    /// The whole address of the provider that has this name in the module.
    fn address_of(&self, name: &str, brand: Brand) -> String {
        let source = self.requirements.get(name).and_then(|wanted| wanted.source.as_deref()).unwrap_or(name);
        let host = brand.default_host();
        let address = match source.split('/').count() {
            1 => format!("{host}/hashicorp/{source}"),
            2 => format!("{host}/{source}"),
            _ => source.to_owned(),
        };
        address.to_lowercase()
    }
}

/// The module's files in the order in which they take effect, so with the override files last.
fn files_of(brand: Brand, folder: &Path) -> io::Result<Vec<PathBuf>> {
    // By the name that each has for Terraform.
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let (native, is_json) =
            name.strip_suffix(".json").map_or((name.as_str(), false), |native| (native, true));
        let Some((stem, extension)) = native.rsplit_once('.') else { continue };
        if name.starts_with('.') || !path.is_file() {
            continue;
        }
        let place = (stem == "override" || stem.ends_with("_override"), stem.to_owned(), is_json);
        match extension {
            "tf" => _ = files.entry(place).or_insert(path),
            "tofu" if brand == Brand::OpenTofu => _ = files.insert(place, path),
            _ => {}
        }
    }
    Ok(files.into_values().collect())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const ADDRESS: &str = "example.test/acme/depot";
    const MODULES: (&str, &str) = (
        ".terraform/modules/modules.json",
        r#"{"Modules": [{"Key": "web", "Dir": "web"}, {"Key": "", "Dir": "."}]}"#,
    );
    const CALL: (&str, &str) = ("main.tf", "module \"web\" { source = \"./web\" }");

    fn needing(version: &str) -> String {
        format!(
            "terraform {{\n required_providers {{\n  own = {{ source = \"{ADDRESS}\", version = \"{version}\" }}\n }}\n}}\n"
        )
    }

    fn read(brand: Brand, files: &[(&str, &str)]) -> Configuration {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
            fs::write(folder.path().join(name), text).unwrap();
        }
        let data_folder = folder.path().join(".terraform");
        let mut configuration = Configuration::read(brand, folder.path(), &data_folder).unwrap();
        configuration.add_tests(folder.path(), &data_folder).unwrap();
        configuration
    }

    #[rstest]
    #[case::met(Brand::Terraform, &[("main.tf", &*needing("~> 1.0"))], true)]
    #[case::unmet(Brand::Terraform, &[("main.tf", &*needing(">= 2"))], false)]
    #[case::saved_on_windows(Brand::Terraform, &[("main.tf", &*format!("\u{feff}{}", needing(">= 2").replace('\n', "\r\n")))], false)]
    #[case::in_a_module(Brand::Terraform, &[MODULES, CALL, ("web/main.tf", &*needing(">= 2"))], false)]
    #[case::in_a_module_no_longer_called(Brand::Terraform, &[MODULES, ("web/main.tf", &*needing(">= 2"))], true)]
    #[case::overridden(Brand::Terraform, &[("z.tf", &*needing(">= 2")), ("a_override.tf", &*needing("1.0.0"))], true)]
    #[case::only_for_tofu(Brand::Terraform, &[("a.tf", &*needing("1.0.0")), ("a.tofu", &*needing(">= 2"))], true)]
    #[case::by_tofu(Brand::OpenTofu, &[("a.tf", &*needing("1.0.0")), ("a.tofu", &*needing(">= 2"))], false)]
    #[case::in_a_block(Brand::Terraform, &[("a.tf", &*needing(">= 1")), ("b.tf", "provider \"own\" { version = \"2.0.0\" }")], false)]
    #[case::in_json(Brand::Terraform, &[("a.tf.json", &*format!(r#"{{"terraform": {{"required_providers": {{"x": {{"source": "{ADDRESS}", "version": "2"}}}}}}}}"#))], false)]
    fn a_locked_version_must_meet_every_constraint(
        #[case] brand: Brand,
        #[case] files: &[(&str, &str)],
        #[case] is_met: bool,
    ) {
        let lock = Lock { address: ADDRESS.into(), version: "1.0.0".into(), hashes: Vec::new() };
        assert_eq!(read(brand, files).check_version(&lock).is_ok(), is_met);
    }

    #[rstest]
    #[case::aliases(
        "b.tf",
        "provider \"own\" {}\nprovider \"own\" { alias = \"b\" }\nprovider \"other\" {}",
        Some(3)
    )]
    #[case::for_each("b.tf", "provider \"own\" { for_each = var.regions }", None)]
    #[case::unreadable("b.tf", "provider \"own\" {", None)]
    #[case::in_a_test("tests/a.tftest.hcl", "provider \"own\" {}\nrun \"a\" {}", Some(2))]
    #[case::parallel_tests("tests/a.tftest.hcl", "run \"a\" { parallel = true }", None)]
    fn the_files_bound_the_instances_of_a_provider(
        #[case] name: &str,
        #[case] text: &str,
        #[case] most: Option<usize>,
    ) {
        let configuration = read(Brand::OpenTofu, &[("a.tf", &needing("1")), (name, text)]);
        assert_eq!(configuration.most_instances(ADDRESS), most);
    }
}
