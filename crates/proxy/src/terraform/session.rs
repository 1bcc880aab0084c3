//! The sockets of a run, and the engines that come to them.
//!
//! Any process that inherits the engine's environment can connect, so each connection is served for the process at
//! its other end: with that one's folder, lock file and environment.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;
use tonic::Status;

use super::attachment::{Attachments, REATTACH};
use super::change::{Editor, Purpose};
use super::connection::{Connection, Service};
use super::installed::Verifier;
use super::plugin::Processes;
use super::provider::Provider;
use super::schema::ProviderSchema;
use super::shortcuts::{Hollowing, Shortcuts};
use super::stack::{Invocation, Stack};
use super::survey::Survey;
use super::{rules, settings};
use crate::process::{Janitor, Surroundings, system};
use crate::{Run, RunError, transport};

/// How long to wait after a connection could not be accepted, as when no file descriptor is left.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

pub(super) struct Session {
    run: Run,
    pub(super) processes: Arc<Processes>,
    verifier: Arc<Verifier>,
    /// By the addresses of providers.
    sockets: Mutex<HashMap<String, PathBuf>>,
    /// By the ids of their processes, for as long as those run.
    peers: Mutex<HashMap<u32, Place>>,
    /// The ids of the engines for which the rules hold.
    ruled: Mutex<HashSet<u32>>,
    pub(super) outcome: Mutex<Outcome>,
    is_over: CancellationToken,
}

/// What is known of one process, once it has been admitted or refused.
type Place = Arc<OnceCell<Result<Peer, RunError>>>;

/// An engine that may use the sockets.
pub(super) struct Peer {
    pub(super) stack: Stack,
    service: Service,
    pub(super) attachments: Attachments,
}

/// What is left to do and to say when the command has ended.
#[derive(Default)]
pub(super) struct Outcome {
    /// One for each engine that was admitted.
    pub(super) admitted: Vec<Admitted>,
    pub(super) refusal: Option<RunError>,
    pub(super) warnings: Vec<String>,
}

pub(super) struct Admitted {
    pub(super) editor: Arc<Editor>,
    pub(super) surroundings: Surroundings,
    pub(super) plan_to_save: Option<PathBuf>,
    pub(super) schemas: Vec<Arc<ProviderSchema>>,
}

impl Session {
    pub(super) fn new(run: Run, janitor: Arc<Janitor>) -> Result<Arc<Self>, RunError> {
        Ok(Arc::new(Self {
            run,
            processes: Processes::new(janitor)?,
            verifier: Arc::default(),
            sockets: Mutex::default(),
            peers: Mutex::default(),
            ruled: Mutex::default(),
            outcome: Mutex::default(),
            is_over: CancellationToken::new(),
        }))
    }

    /// Opens a socket for each provider that an engine needs. `earlier` may have processes to spare.
    pub(super) async fn prepare(
        self: &Arc<Self>,
        engine: &Invocation,
        earlier: Option<Peer>,
    ) -> Result<Peer, RunError> {
        engine.line.refuse_remote()?;
        settings::refuse_remote_backend(&engine.surroundings)?;
        let stack = Stack::open(engine, &self.processes, &self.verifier, self.run.takes_shortcuts).await?;
        for provider in &stack.providers {
            if let Some(earlier) =
                earlier.as_ref().and_then(|earlier| earlier.stack.provider(&provider.address))
            {
                provider.inherit(earlier).await;
            }
        }
        drop(earlier);

        let protocols = stack.for_each(async |provider| provider.protocol().await).await?;
        let mut attachments = Attachments::default();
        for (provider, protocol) in stack.providers.iter().zip(protocols) {
            attachments.add(
                &provider.address,
                protocol,
                &self.socket_for(&provider.address)?,
                &self.processes.janitor,
            );
        }
        Ok(Peer { stack, service: self.service(engine, Shortcuts::default()), attachments })
    }

    fn service(self: &Arc<Self>, engine: &Invocation, shortcuts: Shortcuts) -> Service {
        let editor =
            Editor::new(self.run.rules.clone(), self.run.restores).for_purpose(engine.line.purpose());
        let survey = Survey::new(self, engine, shortcuts.clone());
        Service { editor: Arc::new(editor), survey: Some(Arc::new(survey)), shortcuts }
    }

    /// The same for the survey of an engine. Every rule holds there for any address, so that it replaces little.
    pub(super) async fn prepare_survey(
        self: &Arc<Self>,
        engine: &Invocation,
        shortcuts: Shortcuts,
    ) -> Result<Peer, RunError> {
        let rules = self.run.rules.filter_map(|rule| Some(rule.clone().for_any_address()));
        let editor = Editor::new(rules, self.run.restores).for_purpose(Purpose::Surveying);
        let service = Service { editor: Arc::new(editor), survey: None, shortcuts };
        Ok(Peer { service, ..self.prepare(engine, None).await? })
    }

    /// Gives the peer the shortcuts that any run may take, and tells which blocks a rehearsal could hollow.
    pub(super) async fn take_shortcuts(
        self: &Arc<Self>,
        engine: &Invocation,
        peer: &mut Peer,
    ) -> Result<Option<Arc<Hollowing>>, RunError> {
        if !self.run.takes_shortcuts {
            log::debug!("event=shortcut name=all taken=false reason=\"they are turned off\"");
            return Ok(None);
        }
        let schemas = peer.stack.for_each(async |provider| provider.schema().await.cloned()).await?;
        let mut shortcuts = Shortcuts::choose(engine, peer, &schemas, &self.processes.janitor).await;
        let hollowing = shortcuts.hollowing.take();
        peer.service = self.service(engine, shortcuts);
        Ok(hollowing)
    }

    /// The same peer for one rehearsal.
    pub(super) fn with_hollowing(
        self: &Arc<Self>,
        engine: &Invocation,
        peer: &Peer,
        hollowing: Arc<Hollowing>,
    ) -> Peer {
        let mut shortcuts = peer.service.shortcuts.clone();
        shortcuts.hollowing = Some(hollowing);
        Peer {
            stack: peer.stack.clone(),
            service: self.service(engine, shortcuts),
            attachments: peer.attachments.clone(),
        }
    }

    /// Drops all that there is to say of a rehearsal that has failed.
    pub(super) fn forget_last_engine(&self) {
        self.outcome.lock().admitted.pop();
    }

    pub(super) fn with_guard(&self, surroundings: Surroundings) -> Surroundings {
        surroundings.with_guard(self.run.satisfies_guard)
    }

    /// Refuses an engine for which the rules are not meant, or cannot hold.
    /// Otherwise it gives the warnings about them.
    pub(super) async fn check_rules(
        &self,
        engine: &Invocation,
        peer: &Peer,
    ) -> Result<Vec<String>, RunError> {
        self.run.check_folder(&engine.surroundings.folder)?;
        let schemas = peer.stack.for_each(async |provider| provider.schema().await.cloned()).await?;
        let schemas: Vec<_> = schemas.iter().map(Arc::as_ref).collect();
        let mut warnings = Vec::new();
        rules::check_paths(&self.run.rules, &schemas, &mut |warning| warnings.push(warning.to_owned()))?;
        Ok(warnings)
    }

    /// From now on, this process gets its providers with the rules.
    pub(super) fn admit(self: &Arc<Self>, id: u32, engine: &Invocation, peer: Peer) {
        self.note_admission(id, engine, &peer);
        self.serve_as(id, peer);
    }

    pub(super) fn serve_as(self: &Arc<Self>, id: u32, peer: Peer) {
        _ = self.place_for(id).set(Ok(peer));
    }

    fn note_admission(&self, id: u32, engine: &Invocation, peer: &Peer) {
        log::debug!("event=engine-admitted pid={id} folder={:?}", engine.surroundings.folder);
        self.ruled.lock().insert(id);
        let plan_to_save = engine.line.plan_to_save().map(|path| engine.surroundings.folder.join(path));
        let schemas =
            peer.stack.providers.iter().filter_map(|provider| provider.known_schema().cloned()).collect();
        self.outcome.lock().admitted.push(Admitted {
            editor: Arc::clone(&peer.service.editor),
            surroundings: engine.surroundings.clone(),
            plan_to_save,
            schemas,
        });
    }

    /// Whether any engine has come through setwise.
    pub(super) fn has_admitted(&self) -> bool {
        !self.outcome.lock().admitted.is_empty()
    }

    /// Ends every provider.
    pub(super) async fn finish(&self) -> Outcome {
        self.is_over.cancel();
        self.peers.lock().clear();
        let crashes = self.processes.finish().await;
        let mut outcome = std::mem::take(&mut *self.outcome.lock());
        outcome.warnings.extend(crashes);
        outcome
    }

    fn socket_for(self: &Arc<Self>, address: &str) -> Result<PathBuf, RunError> {
        let mut sockets = self.sockets.lock();
        if let Some(path) = sockets.get(address) {
            return Ok(path.clone());
        }
        let path = self.processes.janitor.folder().join(format!("provider{}", sockets.len()));
        let listener = UnixListener::bind(&path)
            .map_err(|cause| RunError::system(format_args!("listen at {}", path.display()), cause))?;
        self.spawn(Arc::clone(self).accept(listener, address.to_owned()));
        sockets.insert(address.to_owned(), path.clone());
        Ok(path)
    }

    /// Runs a task until the run is over.
    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.is_over.clone().run_until_cancelled_owned(task));
    }

    /// The future is boxed because an engine that connects may need a further socket, which leads back here.
    fn accept(
        self: Arc<Self>,
        listener: UnixListener,
        address: String,
    ) -> std::pin::Pin<Box<dyn Future<Output = ()> + Send>> {
        Box::pin(async move {
            loop {
                match listener.accept().await {
                    Ok((stream, _)) => self.spawn(Arc::clone(&self).serve(stream, address.clone())),
                    Err(cause) => {
                        log::debug!("event=accept-failed cause={:?}", cause.to_string());
                        tokio::time::sleep(ACCEPT_PAUSE).await;
                    }
                }
            }
        })
    }

    async fn serve(self: Arc<Self>, stream: UnixStream, address: String) {
        match self.provider_for(&stream, &address).await {
            Ok((provider, service)) => Connection::serve(provider, service, stream).await,
            Err(error) => {
                let refuse = |_| std::future::ready(Status::from(error.clone()).into_http());
                transport::serve(stream, std::future::pending(), refuse).await;
            }
        }
    }

    async fn provider_for(
        self: &Arc<Self>,
        stream: &UnixStream,
        address: &str,
    ) -> Result<(Arc<Provider>, Service), RunError> {
        let action = "tell which process has connected";
        let credentials = stream.peer_cred().map_err(|cause| RunError::system(action, cause))?;
        let id = credentials.pid().ok_or_else(|| RunError::system(action, "the system does not say"))? as u32;
        let place = self.place_for(id);
        let peer = place.get_or_init(|| self.meet(id)).await.as_ref().map_err(RunError::clone)?;
        let provider = peer.stack.provider(address).ok_or_else(|| {
            RunError::provider(format!(
                "{address} is not in this stack's lock file; run `init` with {REATTACH} unset"
            ))
        })?;
        if peer.attachments.protocol_of(address) != Some(provider.protocol().await? as u8) {
            return Err(RunError::provider(format!(
                "this stack's {address} speaks another protocol than that of the outer stack; run it with {REATTACH} unset"
            )));
        }
        Ok((Arc::clone(provider), peer.service.clone()))
    }

    /// The entry of a process. It goes when the process ends, and the process's providers with it.
    fn place_for(self: &Arc<Self>, id: u32) -> Place {
        let mut peers = self.peers.lock();
        let place = peers.entry(id).or_insert_with(|| {
            let session = Arc::clone(self);
            self.spawn(async move {
                system::ended(id).await;
                session.peers.lock().remove(&id);
                session.ruled.lock().remove(&id);
            });
            Arc::default()
        });
        Arc::clone(place)
    }

    /// Sets up for an engine that has not come through the gate.
    async fn meet(self: &Arc<Self>, id: u32) -> Result<Peer, RunError> {
        let process = system::inspect(id)?;
        let engine = Invocation::of(&process);
        let attachments = Attachments::of(&process.surroundings).unwrap_or_default();
        if system::ancestors(id).any(|ancestor| self.ruled.lock().contains(&ancestor)) {
            // A provisioner has started it, and the rules are not for its stack.
            log::debug!("event=inner-engine pid={id} folder={:?}", engine.surroundings.folder);
            let stack = Stack::open(&engine, &self.processes, &self.verifier, self.run.takes_shortcuts)
                .await
                .map_err(|error| {
                    RunError::provider(format!(
                        "{error}. Inside `setwise run`, start an engine with {REATTACH} unset"
                    ))
                })?;
            let service = Service {
                editor: Arc::new(Editor::new(Default::default(), false)),
                survey: None,
                shortcuts: Shortcuts::default(),
            };
            return Ok(Peer { stack, service, attachments });
        }
        // A wrapper runs the engine more than once, or the engine is too old for the gate.
        let admission = async {
            let peer = self.prepare(&engine, None).await?;
            let warnings = self.check_rules(&engine, &peer).await?;
            self.outcome.lock().warnings.extend(warnings);
            if peer.attachments != attachments {
                return Err(engine.has_other_providers());
            }
            self.note_admission(id, &engine, &peer);
            Ok(peer)
        };
        admission
            .await
            .inspect_err(|error| _ = self.outcome.lock().refusal.get_or_insert_with(|| error.clone()))
    }
}
