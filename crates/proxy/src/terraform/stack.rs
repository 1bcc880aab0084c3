//! The providers of one engine's process, after the checks that the engine skips for a provider that it attaches to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::task::JoinSet;

use super::arguments::CommandLine;
use super::attachment::{self, REATTACH};
use super::configuration::Configuration;
use super::installed::Verifier;
use super::lock_file;
use super::logs::Log;
use super::plugin::{Launcher, Processes};
use super::provider::Provider;
use super::roster::Bound;
use super::settings::{self, Brand};
use super::shortcuts::SchemaCache;
use crate::RunError;
use crate::process::{Platform, Process, Surroundings};

/// How an engine runs, or is expected to, as it would without setwise.
#[derive(Clone)]
pub(super) struct Invocation {
    brand: Brand,
    pub(super) executable: PathBuf,
    /// With what `TF_CLI_ARGS` adds.
    pub(super) line: CommandLine,
    /// Its folder is the one that `-chdir` has led to.
    pub(super) surroundings: Surroundings,
    /// The folder before `-chdir`, if that can be told.
    pub(super) started_in: Option<PathBuf>,
}

#[derive(Clone)]
pub(super) struct Stack {
    /// Those of the root module and of all that it calls.
    pub(super) files: Vec<PathBuf>,
    pub(super) providers: Vec<Arc<Provider>>,
    pub(super) has_provisioner: bool,
}

impl Invocation {
    /// What a command line will do, if no wrapper gets in the way.
    pub(super) fn expected(
        program: &Path,
        line: &CommandLine,
        start: &Surroundings,
    ) -> Result<Self, RunError> {
        let surroundings = start.in_folder(&line.directory().unwrap_or_default())?;
        Ok(Self {
            brand: Brand::of(program),
            executable: program.to_owned(),
            line: line.with_variables(start),
            surroundings,
            started_in: Some(start.folder.clone()),
        })
    }

    pub(super) fn of(process: &Process) -> Self {
        let surroundings = attachment::without_run(process.surroundings.clone());
        let line = CommandLine::read(&process.arguments).with_variables(&surroundings);
        let started_in = match line.directory() {
            None => Some(surroundings.folder.clone()),
            Some(directory) => {
                let candidates =
                    [surroundings.variable("PWD").map(PathBuf::from), std::env::current_dir().ok()];
                let leads_there = |start: &PathBuf| {
                    start.join(&directory).canonicalize().is_ok_and(|end| end == surroundings.folder)
                };
                candidates.into_iter().flatten().find(leads_there)
            }
        };
        Self {
            brand: Brand::of(&process.executable),
            executable: process.executable.clone(),
            line,
            surroundings,
            started_in,
        }
    }

    pub(super) fn with_line(&self, line: CommandLine) -> Self {
        Self { line, ..self.clone() }
    }

    /// Whether a run that fails uses up no input, and leaves no file that would be in the way of the next.
    pub(super) fn can_run_twice(&self, gate: &Path) -> bool {
        let mut files = self.line.variable_files().filter(|file| *file != gate);
        files.all(|file| is_rereadable(&self.surroundings.folder.join(file)))
            && !self.line.has("generate-config-out")
            && !self.line.has("json-into")
    }

    /// The refusal of an engine that would start providers by itself.
    pub(super) fn has_other_providers(&self) -> RunError {
        RunError::unsupported(format!(
            "the engine in {} would not get its providers through setwise, since a wrapper has changed its folder, its environment or its lock file. Let the wrapper start the engine with `exec`, or put `setwise run --` inside it, right before the engine",
            self.surroundings.folder.display()
        ))
    }
}

impl Stack {
    /// Verifies each locked provider. No process is started yet.
    pub(super) async fn open(
        engine: &Invocation,
        processes: &Arc<Processes>,
        verifier: &Arc<Verifier>,
        may_cache: bool,
    ) -> Result<Self, RunError> {
        let Invocation { brand, line, surroundings, started_in, .. } = engine;
        if surroundings.variable(REATTACH).is_some() {
            return Err(RunError::unsupported(format!(
                "{REATTACH} is set already, and setwise needs it for itself"
            )));
        }
        let (folder, data_folder) = (&surroundings.folder, settings::data_folder(surroundings));
        let locks = lock_file::read(folder)?;
        let mut configuration = Configuration::read(*brand, folder, &data_folder)?;
        // A saved plan has its own copy of the files, which was checked when it was made.
        let applies_saved_plan = line.plan_to_apply().is_some();
        if line.is("test") {
            configuration.add_tests(folder, &data_folder)?;
        }
        if !applies_saved_plan {
            locks.iter().try_for_each(|lock| configuration.check_version(lock))?;
        }
        let is_locked = |name: &str| locks.iter().any(|lock| lock.name() == name);
        settings::refuse_overrides(*brand, surroundings, |name| is_locked(name) || configuration.uses(name))?;

        let log = Log::of(surroundings, started_in.as_ref().unwrap_or(folder))?;
        let launcher =
            Arc::new(Launcher { processes: Arc::clone(processes), surroundings: surroundings.clone(), log });
        let executable = which::which_in(&engine.executable, surroundings.variable("PATH"), folder);
        let platform = executable.ok().and_then(|executable| Platform::of_executable(&executable));
        let mut verifying = JoinSet::new();
        for lock in locks {
            let (verifier, data_folder) = (Arc::clone(verifier), data_folder.clone());
            verifying.spawn_blocking(move || {
                verifier.executable(&lock, &data_folder, platform).map(|executable| (lock, executable))
            });
        }
        let mut providers = Vec::new();
        for verified in verifying.join_all().await {
            let (lock, executable) = verified?;
            let address = &lock.address;
            let bound = match configuration.most_instances(address) {
                _ if applies_saved_plan => Bound::All,
                Some(most) => Bound::AtMost(most),
                None => Bound::Unknown,
            };
            log::debug!("event=provider-verified provider={address} instances={bound:?}");
            let checksum = verifier.verified_as(&executable).filter(|_| may_cache);
            let cache = checksum.and_then(|checksum| SchemaCache::of(&checksum, surroundings));
            providers.push(Arc::new(Provider::new(lock, executable, Arc::clone(&launcher), bound, cache)));
        }
        Ok(Self { files: configuration.files(), providers, has_provisioner: configuration.has_provisioner() })
    }

    pub(super) fn provider(&self, address: &str) -> Option<&Arc<Provider>> {
        self.providers.iter().find(|provider| provider.address == address)
    }

    /// Does something that takes a process for all providers at once. The results are in their order.
    pub(super) async fn for_each<T, F>(&self, work: impl Fn(Arc<Provider>) -> F) -> Result<Vec<T>, RunError>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, RunError>> + Send + 'static,
    {
        let tasks: Vec<_> =
            self.providers.iter().map(|provider| tokio::spawn(work(Arc::clone(provider)))).collect();
        let mut results = Vec::new();
        // Waiting for all leaves no process half started.
        for task in tasks {
            results.push(task.await.unwrap_or_else(|cause| Err(RunError::system("start a provider", cause))));
        }
        results.into_iter().collect()
    }
}

/// A name for one of the engine's own descriptors would lead elsewhere in another process.
pub(crate) fn is_rereadable(file: &Path) -> bool {
    file.is_file()
        && !file.starts_with("/dev/fd")
        && !file.starts_with("/proc")
        && file != Path::new("/dev/stdin")
}
