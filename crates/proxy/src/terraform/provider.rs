//! One provider of one engine: its schema, and the processes that serve its instances.
//!
//! A provider keeps its settings, such as its region, in its process, so each configured instance has its own. Until
//! they are configured, instances share one spare process.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use prost::Message;
use tokio::sync::OnceCell;
use tonic::{Request, Status};

use super::lock_file::Lock;
use super::plugin::{Launcher, Plugin};
use super::roster::{Bound, Roster};
use super::schema::ProviderSchema;
use super::shortcuts::{Answer, SchemaCache};
use super::wire::{IdentitiesResponse, Protocol};
use crate::RunError;

pub(super) struct Provider {
    pub(super) address: String,
    pub(super) version: String,
    pub(super) executable: PathBuf,
    pub(super) launcher: Arc<Launcher>,
    pub(super) roster: Mutex<Roster>,
    /// For a checked provider, its answers to the requests to validate, by method and request.
    pub(super) validations: Mutex<HashMap<(String, Bytes), Bytes>>,
    cache: Option<SchemaCache>,
    schema: OnceCell<Arc<ProviderSchema>>,
    identities: OnceCell<Bytes>,
    spare: tokio::sync::Mutex<Option<Arc<Plugin>>>,
}

impl Provider {
    pub(super) fn new(
        lock: Lock,
        executable: PathBuf,
        launcher: Arc<Launcher>,
        bound: Bound,
        cache: Option<SchemaCache>,
    ) -> Self {
        let roster = Mutex::new(Roster::new(bound));
        Self {
            address: lock.address,
            version: lock.version,
            cache,
            identities: OnceCell::new(),
            executable,
            launcher,
            roster,
            validations: Mutex::default(),
            schema: OnceCell::new(),
            spare: tokio::sync::Mutex::default(),
        }
    }

    /// Takes over the schema and the spare process of `other`, if that is just what this provider would start.
    pub(super) async fn inherit(&self, other: &Self) {
        if self.executable == other.executable && self.launcher.surroundings == other.launcher.surroundings {
            if let Some(schema) = other.schema.get() {
                _ = self.schema.set(Arc::clone(schema));
            }
            *self.spare.lock().await = other.spare.lock().await.take();
        }
    }

    pub(super) async fn protocol(&self) -> Result<Protocol, RunError> {
        match self.known_schema() {
            Some(schema) => Ok(schema.protocol()),
            None => Ok(self.spare().await?.protocol),
        }
    }

    /// The schema, if no process is needed for it.
    pub(super) fn known_schema(&self) -> Option<&Arc<ProviderSchema>> {
        if self.schema.get().is_none() {
            let (protocol, message) = self.cache.as_ref()?.load(Answer::Schema)?;
            log::debug!("event=shortcut name=cached-schema provider={} taken=true", self.address);
            _ = self.schema.set(Arc::new(ProviderSchema::new(protocol, message).ok()?));
        }
        self.schema.get()
    }

    pub(super) async fn schema(&self) -> Result<&Arc<ProviderSchema>, RunError> {
        if let Some(schema) = self.known_schema() {
            return Ok(schema);
        }
        let ask = async || {
            let schema = self.ask_for_schema(&*self.spare().await?).await?;
            let reason = match &self.cache {
                Some(cache) if schema.may_be_cached() => {
                    cache.store(Answer::Schema, schema.protocol(), &schema.message());
                    "it was not in the cache yet"
                }
                Some(_) => "the provider must be asked each time",
                None => "shortcuts are off, or the lock file has no checksum",
            };
            log::debug!(
                "event=shortcut name=cached-schema provider={} taken=false reason={reason:?}",
                self.address
            );
            Ok(Arc::new(schema))
        };
        self.schema.get_or_try_init(ask).await
    }

    /// The answer to the call that asks for the schemas of identities.
    pub(super) async fn identities(&self, method: &str, request: Request<Bytes>) -> Result<Bytes, Status> {
        let schema = self.schema().await?;
        let cache = self.cache.as_ref().filter(|_| schema.may_be_cached());
        let ask = async || {
            if let Some((_, message)) = cache.and_then(|cache| cache.load(Answer::Identities)) {
                return Ok(message);
            }
            let message = self.shared().await?.upstream.unary(method, request).await?.into_inner();
            let is_clean =
                IdentitiesResponse::decode(message.clone()).is_ok_and(|answer| answer.diagnostics.is_empty());
            if let Some(cache) = cache.filter(|_| is_clean) {
                cache.store(Answer::Identities, schema.protocol(), &message);
            }
            Ok(message)
        };
        self.identities.get_or_try_init(ask).await.cloned()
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
