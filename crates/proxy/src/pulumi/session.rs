//! What all connections of a run share.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use setwise_ignore::Ruleset;
use setwise_model::Schemas;

use super::home::Home;
use super::installed::Installed;
use super::program::Program;
use super::state::Exporter;
use super::wire::{Failure, Requirement, RunRequest};
use crate::{Run, RunError};

pub(super) struct Session {
    pub(super) rules: Ruleset,
    pub(super) restores: bool,
    pub(super) catalogue: Arc<Schemas>,
    pub(super) home: Home,
    pub(super) exporter: Exporter,
    pub(super) program: Mutex<Program>,
    /// setwise's port for each address of a resource monitor.
    pub(super) monitors: Mutex<HashMap<String, u16>>,
    installed: Installed,
    has_previewed: AtomicBool,
    refusal: OnceLock<RunError>,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Session {
    pub(super) fn new(run: Run, home: Home, installed: Installed, exporter: Exporter) -> Arc<Self> {
        Arc::new(Self {
            rules: run.rules,
            restores: run.restores,
            catalogue: Arc::new(Schemas::builtin()),
            home,
            exporter,
            program: Mutex::default(),
            monitors: Mutex::default(),
            installed,
            has_previewed: AtomicBool::new(false),
            refusal: OnceLock::new(),
        })
    }

    /// Why setwise has made the engine fail before its first step, if it has.
    pub(super) fn refusal(&self) -> Option<RunError> {
        self.refusal.get().cloned()
    }

    /// Refuses the run unless all these plugins are installed. The engine would fail only at their first use.
    pub(super) fn require(&self, plugins: &[Requirement]) -> Result<(), Failure> {
        if let Err(refusal) = self.installed.check(plugins) {
            _ = self.refusal.set(refusal);
            return Err(Failure::MissingPlugin);
        }
        Ok(())
    }

    /// Prepares for one run of the program. An update has two, since it begins with a preview.
    pub(super) async fn begin_program(&self, run: &RunRequest) -> Result<(), Failure> {
        *lock(&self.program) = Program::default();
        self.exporter.choose_stack(run).await;
        if run.is_preview {
            self.has_previewed.store(true, Ordering::Relaxed);
        }
        // A preview fails if it lacks a provider that only the state names, as for a deletion.
        if !self.has_previewed.load(Ordering::Relaxed)
            && let Some(state) = self.exporter.state().await
        {
            self.require(&state.providers())?;
        }
        Ok(())
    }
}
