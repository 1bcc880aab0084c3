//! One provider of one engine: its schema, and the processes that serve its instances.
//!
//! A provider keeps its settings, such as its region, in its process, so each configured instance has its own. Until
//! they are configured, instances share one spare process.

use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::sync::OnceCell;
use tonic::Request;

use super::plugin::{Launcher, Plugin};
use super::roster::{Bound, Roster};
use super::schema::ProviderSchema;
use super::wire::Protocol;
use crate::RunError;

pub(super) struct Provider {
    pub(super) address: String,
    pub(super) executable: PathBuf,
    pub(super) launcher: Arc<Launcher>,
    pub(super) roster: Mutex<Roster>,
    schema: OnceCell<Arc<ProviderSchema>>,
    spare: tokio::sync::Mutex<Option<Arc<Plugin>>>,
}

impl Provider {
    pub(super) fn new(address: String, executable: PathBuf, launcher: Arc<Launcher>, bound: Bound) -> Self {
        let roster = Mutex::new(Roster::new(bound));
        Self {
            address,
            executable,
            launcher,
            roster,
            schema: OnceCell::new(),
            spare: tokio::sync::Mutex::default(),
        }
    }

    /// Takes over the spare process of `other`, if that is just what this provider would start.
    pub(super) async fn inherit(&self, other: &Self) {
        if self.executable == other.executable && self.launcher.surroundings == other.launcher.surroundings {
            *self.spare.lock().await = other.spare.lock().await.take();
        }
    }

    pub(super) async fn protocol(&self) -> Result<Protocol, RunError> {
        match self.schema.get() {
            Some(schema) => Ok(schema.protocol()),
            None => Ok(self.spare().await?.protocol),
        }
    }

    pub(super) async fn schema(&self) -> Result<&Arc<ProviderSchema>, RunError> {
        self.schema
            .get_or_try_init(async || self.ask_for_schema(&*self.spare().await?).await.map(Arc::new))
            .await
    }

    /// The process for a call that needs no settings.
    pub(super) async fn shared(&self) -> Result<Arc<Plugin>, RunError> {
        self.schema().await?;
        self.spare().await
    }

    /// A process that nobody else uses, to be configured.
    pub(super) async fn exclusive(&self) -> Result<Arc<Plugin>, RunError> {
        self.schema().await?;
        let idle = self.spare.lock().await.take_if(|spare| Arc::strong_count(spare) == 1);
        match idle {
            Some(plugin) => Ok(plugin),
            None => self.launch().await,
        }
    }

    async fn spare(&self) -> Result<Arc<Plugin>, RunError> {
        let mut spare = self.spare.lock().await;
        match &*spare {
            Some(plugin) => Ok(Arc::clone(plugin)),
            None => Ok(Arc::clone(spare.insert(self.launch().await?))),
        }
    }

    async fn launch(&self) -> Result<Arc<Plugin>, RunError> {
        let plugin = self.launcher.launch(&self.executable).await?;
        // Some providers set themselves up in that call, and the engine makes it to each process of those.
        if self.schema.get().is_some_and(|schema| !schema.is_optional()) {
            self.ask_for_schema(&plugin).await?;
        }
        Ok(Arc::new(plugin))
    }

    async fn ask_for_schema(&self, plugin: &Plugin) -> Result<ProviderSchema, RunError> {
        let no_schema = |cause: &str| RunError::provider(format!("{} gave no schema: {cause}", self.address));
        let reply = plugin.upstream.unary(&plugin.protocol.schema_method(), Request::new(Bytes::new())).await;
        let reply = reply.map_err(|status| no_schema(status.message()))?;
        ProviderSchema::new(plugin.protocol, reply.into_inner())
            .map_err(|cause| no_schema(&cause.to_string()))
    }
}
