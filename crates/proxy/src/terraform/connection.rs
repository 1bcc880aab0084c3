//! One connection from the engine, which is one instance of a provider.
//!
//! A provider keeps its settings, such as its region, in its process. So no process serves two connections.

use std::sync::Arc;

use bytes::Bytes;
use tokio::net::UnixStream;
use tokio::sync::{OnceCell, watch};
use tonic::{Request, Response, Status};

use super::change::{self, Editor, Failure};
use super::plugin::Plugin;
use super::provider::Supply;
use super::schema::ProviderSchema;
use super::wire::Method;
use crate::RunError;
use crate::transport::{self, Call, Reply, Upstream, answer_unary};

pub(super) struct Connection {
    supply: Arc<Supply>,
    editor: Arc<Editor>,
    /// Started on the first call, since the engine also connects only to see that somebody listens.
    instance: OnceCell<Result<Instance, RunError>>,
}

struct Instance {
    plugin: Plugin,
    /// Whether this very process gave the schema. Any other must be asked, as some set themselves up then.
    gave_schema: bool,
}

impl Connection {
    pub(super) fn new(supply: Arc<Supply>, editor: Arc<Editor>) -> Arc<Self> {
        Arc::new(Self { supply, editor, instance: OnceCell::new() })
    }

    pub(super) async fn serve(self: Arc<Self>, stream: UnixStream, mut is_over: watch::Receiver<()>) {
        tokio::select! {
            _ = is_over.changed() => {}
            () = transport::serve(stream, |call| Arc::clone(&self).answer(call)) => {}
        }
        if let Some(Ok(instance)) = self.instance.get() {
            instance.plugin.stop().await;
        }
    }

    async fn answer(self: Arc<Self>, call: Call) -> Reply {
        let instance = match self.instance.get_or_init(|| self.start()).await {
            Ok(instance) => instance,
            Err(error) => return Status::internal(format!("setwise {error}")).into_http(),
        };
        let upstream = &instance.plugin.upstream;
        let path = call.uri().path().to_owned();
        match Method::of(&path) {
            Some(Method::Schema) if instance.gave_schema => {
                answer_unary(call, |request| self.schema(upstream, &path, request)).await
            }
            Some(Method::Plan) => answer_unary(call, |request| self.plan(upstream, &path, request)).await,
            Some(Method::Apply) => answer_unary(call, |request| self.apply(upstream, &path, request)).await,
            _ => upstream.forward(call).await,
        }
    }

    async fn start(&self) -> Result<Instance, RunError> {
        match self.supply.take_first() {
            Some(plugin) => Ok(Instance { plugin, gave_schema: true }),
            None => Ok(Instance { plugin: self.supply.launch().await?, gave_schema: false }),
        }
    }

    /// setwise has asked this process the same already, and a large provider takes a second to answer.
    async fn schema(
        &self,
        upstream: &Upstream,
        path: &str,
        request: Request<Bytes>,
    ) -> Result<Response<Bytes>, Status> {
        if request.get_ref().is_empty() {
            return Ok(Response::new(self.supply.schema.message()));
        }
        upstream.unary(path, request).await
    }

    async fn plan(
        &self,
        upstream: &Upstream,
        path: &str,
        request: Request<Bytes>,
    ) -> Result<Response<Bytes>, Status> {
        let message = request.get_ref().clone();
        let planning = match self.edit(move |editor, schema| editor.before_plan(schema, message)).await {
            Ok(planning) => planning,
            Err(failure) => return Ok(Response::new(change::failed_plan(&failure))),
        };
        let response = upstream.unary(path, request.map(|_| planning.request())).await?;
        let message = response.get_ref().clone();
        let edited = self.edit(move |editor, schema| editor.after_plan(schema, &planning, message)).await;
        Ok(response.map(|_| edited.unwrap_or_else(|failure| change::failed_plan(&failure))))
    }

    async fn apply(
        &self,
        upstream: &Upstream,
        path: &str,
        request: Request<Bytes>,
    ) -> Result<Response<Bytes>, Status> {
        let message = request.get_ref().clone();
        match self.edit(move |editor, schema| editor.before_apply(schema, message)).await {
            Ok(edited) => upstream.unary(path, request.map(|_| edited)).await,
            Err(failure) => Ok(Response::new(change::failed_apply(request.into_inner(), &failure))),
        }
    }

    /// Works on another thread, so that other calls go on, and so that a panic fails only this resource.
    async fn edit<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Editor, &ProviderSchema) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let (editor, supply) = (Arc::clone(&self.editor), Arc::clone(&self.supply));
        tokio::task::spawn_blocking(move || work(&editor, &supply.schema)).await.unwrap_or(Err(Failure::Bug))
    }
}
