//! What all connections of a run share.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;
use setwise_ignore::Ruleset;
use setwise_model::Schemas;
use tokio_util::task::TaskTracker;
use tonic::Status;

use super::engine::Engine;
use super::failure::Failure;
use super::home::Home;
use super::installed::Installer;
use super::notices::{EngineLog, Notice};
use super::program::Program;
use super::rules::Vetting;
use super::state::Exporter;
use super::wire::{Requirement, RunRequest};
use crate::logic::{MeantGlobs, Stops};
use crate::process::Janitor;
use crate::{Run, RunError};

pub(super) struct Session {
    pub(super) rules: Ruleset,
    pub(super) restores: bool,
    pub(super) satisfies_guard: bool,
    pub(super) meant_globs: Mutex<MeantGlobs>,
    pub(super) catalogue: Arc<Schemas>,
    pub(super) janitor: Arc<Janitor>,
    pub(super) home: Home,
    /// The folder of the cache of providers' mappings.
    pub(super) mappings: PathBuf,
    pub(super) exporter: Exporter,
    pub(super) program: Mutex<Program>,
    /// setwise's port for each address of a resource monitor, or of a program's callbacks.
    pub(super) ports: Mutex<HashMap<String, u16>>,
    /// The tokens of the callbacks that transform resources.
    pub(super) transforms: Mutex<HashSet<String>>,
    /// One task for each plugin's process, which ends with it.
    pub(super) plugins: TaskTracker,
    /// Whether a preview has an unknown where a value is to be kept.
    pub(super) has_left_undecided: AtomicBool,
    engine: Arc<Engine>,
    installer: Installer,
    vetting: Vetting,
    outcome: Mutex<Outcome>,
}

/// What is left to say when the engine has ended.
#[derive(Default)]
pub(super) struct Outcome {
    pub(super) refusal: Option<RunError>,
    pub(super) stops: Stops,
    pub(super) warnings: Vec<String>,
}

impl Session {
    pub(super) fn new(
        run: Run,
        engine: Arc<Engine>,
        home: Home,
        installer: Installer,
        mappings: PathBuf,
        janitor: Arc<Janitor>,
    ) -> Arc<Self> {
        Arc::new(Self {
            rules: run.rules,
            restores: run.restores,
            satisfies_guard: run.satisfies_guard,
            meant_globs: Mutex::default(),
            catalogue: Arc::new(Schemas::builtin()),
            exporter: Exporter::new(Arc::clone(&engine), Arc::clone(&janitor)),
            janitor,
            home,
            mappings,
            program: Mutex::default(),
            ports: Mutex::default(),
            transforms: Mutex::default(),
            plugins: TaskTracker::new(),
            has_left_undecided: AtomicBool::new(false),
            engine,
            installer,
            vetting: Vetting::default(),
            outcome: Mutex::default(),
        })
    }

    pub(super) fn take_outcome(&self) -> Outcome {
        std::mem::take(&mut self.outcome.lock())
    }

    /// Makes this the error of the whole run, and gives the one with which to fail the call at hand.
    pub(super) fn refuse(&self, error: RunError) -> Status {
        log::debug!("event=refusal cause={:?}", error.to_string());
        let status = Status::failed_precondition(format!("setwise has stopped the run: {error}"));
        self.outcome.lock().refusal.get_or_insert(error);
        status
    }

    /// Notes that a resource is kept from changing, and gives the error with which to fail its call.
    pub(super) fn stop(&self, failure: Failure) -> Status {
        log::debug!("event=stop cause={:?}", failure.to_string());
        let doubts = if let Failure::Doubt(doubts) = &failure { Some(doubts) } else { None };
        self.outcome.lock().stops.add(failure.to_string(), doubts);
        failure.into()
    }

    pub(super) fn warn(&self, warning: String) {
        let mut outcome = self.outcome.lock();
        if !outcome.warnings.contains(&warning) {
            outcome.warnings.push(warning);
        }
    }

    /// Installs these plugins if they are missing, and notes their packages for the check of the rules.
    pub(super) async fn require(&self, plugins: &[Requirement]) -> Result<(), RunError> {
        for plugin in plugins {
            self.installer.provide(plugin, &self.engine, &self.home, &self.janitor).await?;
            self.vetting.add(plugin);
        }
        Ok(())
    }

    /// The same for the providers that the state has. A deletion, a refresh or an upgrade needs them.
    pub(super) async fn require_saved(&self) -> Result<(), RunError> {
        match self.exporter.first_state().await {
            Ok(state) => self.require(&state.providers()).await,
            // The stack may be yet to be chosen or made. The engine then asks, or says what is wrong.
            Err(error) => {
                log::debug!("event=no-early-state cause={:?}", error.to_string());
                Ok(())
            }
        }
    }

    /// Prepares for one run of the program. An update has two, since it begins with a preview.
    pub(super) async fn begin_program(&self, run: &RunRequest) -> Result<(), RunError> {
        *self.program.lock() = Program::default();
        self.exporter.choose_stack(run).await;
        self.require_saved().await?;
        self.vetting.use_loader(&run.loader);
        self.check_rules().await
    }

    /// Holds the rules against each package that is new since the last time.
    pub(super) async fn check_rules(&self) -> Result<(), RunError> {
        self.vetting.check(self).await
    }

    /// Puts a notice under its resource in the engine's output, or else among the warnings at the end.
    pub(super) async fn tell(&self, notice: &Notice, urn: &str, log: &EngineLog) {
        let Some(entry) = notice.message(urn) else { return };
        if let Err(cause) = log.send(&entry).await {
            log::debug!("event=notice-not-sent cause={cause:?}");
            self.warn(format!("{urn}: {}", entry.message));
        }
    }
}
