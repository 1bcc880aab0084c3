//! One connection from the engine, which is one instance of a provider.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use prost::Message;
use tokio::net::UnixStream;
use tokio::sync::Mutex;
use tonic::metadata::MetadataMap;
use tonic::{Request, Response, Status};

use super::change::{Answers, Editor, ReadOutcome};
use super::failure::{Failure, Need, failed_apply, failed_plan};
use super::plugin::Plugin;
use super::provider::Provider;
use super::roster::Instance;
use super::schema::ProviderSchema;
use super::shortcuts::{Shortcuts, Shrunk, checked_set, is_checked, upgraded};
use super::survey::Survey;
use super::wire::{ConfigureRequest, ConfigureResponse, Diagnostic, Method, TypeName};
use crate::RunError;
use crate::transport::{self, Call, Reply, answer_unary, holding};

type Answer = Result<Response<Bytes>, Status>;

/// What all connections of one engine share.
#[derive(Clone)]
pub(super) struct Service {
    pub(super) editor: Arc<Editor>,
    /// `None` where no rule can need an address.
    pub(super) survey: Option<Arc<Survey>>,
    pub(super) shortcuts: Shortcuts,
}

pub(super) struct Connection {
    provider: Arc<Provider>,
    service: Service,
    instance: Arc<Instance>,
    /// The call that configured the instance, in case a new process needs it too.
    settings: Mutex<Option<Settings>>,
}

struct Settings {
    method: String,
    metadata: MetadataMap,
    message: Bytes,
}

impl From<RunError> for Status {
    fn from(error: RunError) -> Self {
        Self::internal(format!("setwise: {error}"))
    }
}

impl Connection {
    pub(super) async fn serve(provider: Arc<Provider>, service: Service, stream: UnixStream) {
        let instance = Arc::<Instance>::default();
        provider.roster.lock().enrol(&instance);
        let connection = Arc::new(Self { provider, service, instance, settings: Mutex::default() });
        let dismissed = connection.instance.dismissal.cancelled();
        transport::serve(stream, dismissed, |call| Arc::clone(&connection).answer(call)).await;
        connection.provider.roster.lock().remove(&connection.instance);
    }

    async fn answer(self: Arc<Self>, call: Call) -> Reply {
        let path = call.uri().path().to_owned();
        let method = Method::of(&path);
        log::trace!("event=call provider={} method={path}", self.provider.address);
        let has_process = self.instance.plugin.lock().is_some();
        match method {
            Method::Plumbing => return Status::ok("").into_http(),
            Method::Schema => return answer_unary(call, |_| self.schema()).await,
            Method::Identities => return answer_unary(call, |request| self.identities(&path, request)).await,
            Method::Configure => return answer_unary(call, |request| self.configure(&path, request)).await,
            Method::Stop if !has_process => {
                return answer_unary(call, async |_| Ok(Response::new(Bytes::new()))).await;
            }
            _ => {}
        }
        let plugin = match self.plugin_for(method).await {
            Ok(plugin) => plugin,
            Err(status) => return status.into_http(),
        };
        let shortcuts = &self.service.shortcuts;
        if method == Method::ValidateProvider
            && shortcuts.spares_provider
            && is_checked(&self.provider.address, &self.provider.version)
        {
            return answer_unary(call, |request| self.validate_once(&plugin, &path, request)).await;
        }
        let is_read_whole = matches!(method, Method::Plan | Method::Apply)
            || matches!(method, Method::Upgrade | Method::ValidateResource) && shortcuts.spares_provider
            || method.has_resource_values() && shortcuts.hollowing.is_some();
        if is_read_whole {
            return answer_unary(call, |request| self.about_resource(&plugin, method, &path, request)).await;
        }
        match method {
            Method::OpenEphemeral => _ = self.instance.open_ephemerals.fetch_add(1, Ordering::Relaxed),
            Method::CloseEphemeral => {
                _ = self.instance.open_ephemerals.fetch_update(
                    Ordering::Relaxed,
                    Ordering::Relaxed,
                    |open| open.checked_sub(1),
                );
            }
            _ => {}
        }
        holding(plugin.upstream.forward(call).await, plugin)
    }

    /// A large provider takes a second to answer, so it is asked once.
    async fn schema(&self) -> Answer {
        let shown = self.service.shortcuts.schema(self.provider.schema().await?.message());
        shown.map(Response::new).ok_or_else(|| Status::internal("setwise: the provider's schema is damaged"))
    }

    async fn identities(&self, method: &str, request: Request<Bytes>) -> Answer {
        let shown = self.service.shortcuts.identities(self.provider.identities(method, request).await?);
        shown.map(Response::new).ok_or_else(|| Status::internal("setwise: the provider's schema is damaged"))
    }

    async fn about_resource(
        &self,
        plugin: &Plugin,
        method: Method,
        path: &str,
        request: Request<Bytes>,
    ) -> Answer {
        let asked = request.get_ref().clone();
        self.refuse_misses(method, &asked, None).await?;
        let response = match method {
            Method::Plan => self.plan(plugin, path, request).await?,
            Method::Apply => self.apply(plugin, path, request).await?,
            Method::Upgrade => self.upgrade(plugin, path, request).await?,
            Method::ValidateResource if self.spared_set(&asked).is_some() => {
                self.validate_once(plugin, path, request).await?
            }
            _ => plugin.upstream.unary(path, request).await?,
        };
        self.refuse_misses(method, &asked, Some(response.get_ref())).await?;
        Ok(response)
    }

    /// Fails a call that has a value in a block which the engine was shown as hollow.
    async fn refuse_misses(
        &self,
        method: Method,
        request: &Bytes,
        answer: Option<&Bytes>,
    ) -> Result<(), Status> {
        let Some(hollowing) = self.service.shortcuts.hollowing.clone() else { return Ok(()) };
        let (request, answer) = (request.clone(), answer.cloned());
        let admission = self
            .compute(move |schema| hollowing.admits(schema, method, &request, answer.as_ref()).then_some(()));
        admission.await.ok_or_else(|| Status::aborted("setwise has shown a block as hollow that is in use"))
    }

    /// The set whose unchanged elements the provider is spared in this request, if any.
    fn spared_set(&self, request: &Bytes) -> Option<&'static str> {
        let TypeName { type_name } =
            TypeName::decode(request.clone()).ok().filter(|_| self.service.shortcuts.spares_provider)?;
        checked_set(&self.provider.address, &self.provider.version, &type_name)
    }

    async fn upgrade(&self, plugin: &Plugin, method: &str, request: Request<Bytes>) -> Answer {
        let message = request.get_ref().clone();
        if self.spared_set(&message).is_some()
            && let Some(answer) = self.compute(move |schema| upgraded(schema, &message)).await
        {
            return Ok(Response::new(answer));
        }
        plugin.upstream.unary(method, request).await
    }

    /// The engine validates a configuration before it plans, and the same one again as it does.
    async fn validate_once(&self, plugin: &Plugin, method: &str, request: Request<Bytes>) -> Answer {
        let call = (method.to_owned(), request.get_ref().clone());
        if let Some(answer) = self.provider.validations.lock().get(&call) {
            log::debug!("event=shortcut name=spare-validation method={method} taken=true");
            return Ok(Response::new(answer.clone()));
        }
        let response = plugin.upstream.unary(method, request).await?;
        self.provider.validations.lock().insert(call, response.get_ref().clone());
        Ok(response)
    }

    /// Asks the provider for a plan, about as few elements as will do.
    async fn ask_for_plan(&self, plugin: &Plugin, method: &str, request: Request<Bytes>) -> Answer {
        let message = request.get_ref().clone();
        if let Some(set) = self.spared_set(&message)
            && let Some(shrunk) = self.compute(move |schema| Shrunk::of(schema, &message, set)).await
        {
            let smaller =
                Request::from_parts(request.metadata().clone(), Default::default(), shrunk.request.clone());
            let response = plugin.upstream.unary(method, smaller).await?;
            let answer = response.get_ref().clone();
            if let Some(whole) = self.compute(move |schema| shrunk.whole_answer(schema, &answer)).await {
                return Ok(response.map(|_| whole));
            }
        }
        plugin.upstream.unary(method, request).await
    }

    /// Does the work of a shortcut on another thread. `None` if it gives nothing, for whatever reason.
    async fn compute<T: Send + 'static>(
        &self,
        work: impl FnOnce(&ProviderSchema) -> Option<T> + Send + 'static,
    ) -> Option<T> {
        let schema = Arc::clone(self.provider.schema().await.ok()?);
        tokio::task::spawn_blocking(move || work(&schema)).await.ok()?
    }

    async fn configure(&self, method: &str, request: Request<Bytes>) -> Answer {
        let message = request.get_ref().clone();
        let ConfigureRequest { config } = ConfigureRequest::decode(message.clone()).unwrap_or_default();
        let retired = self.provider.roster.lock().configure(&self.instance, config);
        // Under the bare engine too, a process has given up its memory and its locks before the next one starts.
        if let Some(retired) = retired.and_then(Arc::into_inner) {
            retired.end().await;
        }
        let plugin = self.provider.exclusive().await?;
        *self.instance.plugin.lock() = Some(Arc::clone(&plugin));
        let metadata = request.metadata().clone();
        *self.settings.lock().await = Some(Settings { method: method.to_owned(), metadata, message });
        plugin.upstream.unary(method, request).await
    }

    async fn plugin_for(&self, method: Method) -> Result<Arc<Plugin>, Status> {
        let settings = self.settings.lock().await;
        if let Some(plugin) = &*self.instance.plugin.lock() {
            return Ok(Arc::clone(plugin));
        }
        if let Some(settings) = &*settings {
            return self.configure_again(settings).await;
        }
        if method.needs_settings() && self.provider.roster.lock().has_dismissed_configured() {
            return Err(Status::internal(
                "setwise has closed this instance of the provider, and no longer has its settings",
            ));
        }
        Ok(self.provider.shared().await?)
    }

    /// Gives the instance a new process, since the engine was not done with it after all.
    async fn configure_again(&self, settings: &Settings) -> Result<Arc<Plugin>, Status> {
        log::debug!("event=provider-configured-again provider={}", self.provider.address);
        self.provider.roster.lock().remove(&self.instance);
        let plugin = self.provider.exclusive().await?;
        let request =
            Request::from_parts(settings.metadata.clone(), Default::default(), settings.message.clone());
        let response = plugin.upstream.unary(&settings.method, request).await?;
        let response = ConfigureResponse::decode(response.into_inner())
            .map_err(|cause| Status::internal(cause.to_string()))?;
        if let Some(error) = Diagnostic::first_error(&response.diagnostics) {
            return Err(Status::internal(format!(
                "setwise cannot configure the provider again: {}",
                error.summary
            )));
        }
        *self.instance.plugin.lock() = Some(Arc::clone(&plugin));
        Ok(plugin)
    }

    async fn plan(&self, plugin: &Plugin, method: &str, request: Request<Bytes>) -> Answer {
        let mut answers = Answers::default();
        let planning = loop {
            let (message, given) = (request.get_ref().clone(), answers.clone());
            match self.edit(move |editor, schema| editor.before_plan(schema, message, &given)).await? {
                Ok(planning) => break planning,
                Err(Failure::Needs(Need::Census)) => self.take_census().await?,
                Err(Failure::Needs(Need::Read(request))) => {
                    answers.read = Some(read_resource(plugin, request).await)
                }
                Err(Failure::Needs(Need::BarePlan(request))) => {
                    answers.bare_plan =
                        Some(plugin.upstream.unary(method, Request::new(request)).await?.into_inner());
                }
                Err(failure) => return Ok(Response::new(failed_plan(&failure))),
            }
        };
        let response = self.ask_for_plan(plugin, method, request.map(|_| planning.request())).await?;
        let message = response.get_ref().clone();
        let edited = self.edit(move |editor, schema| editor.after_plan(schema, &planning, message)).await?;
        Ok(response.map(|_| edited.unwrap_or_else(|failure| failed_plan(&failure))))
    }

    async fn apply(&self, plugin: &Plugin, method: &str, request: Request<Bytes>) -> Answer {
        let original = request.get_ref().clone();
        let fail = |failure| Ok(Response::new(failed_apply(original.clone(), &failure)));
        let applying = loop {
            let message = original.clone();
            match self.edit(move |editor, schema| editor.before_apply(schema, message)).await? {
                Ok(applying) => break applying,
                Err(Failure::Needs(Need::Census)) => self.take_census().await?,
                Err(failure) => return fail(failure),
            }
        };
        if let Some(recheck) = applying.recheck {
            let read = read_resource(plugin, recheck.request()).await;
            if let Err(failure) =
                self.edit(move |editor, schema| editor.after_read(schema, &recheck, read)).await?
            {
                return fail(failure);
            }
        }
        plugin.upstream.unary(method, request.map(|_| applying.message)).await
    }

    async fn take_census(&self) -> Result<(), Status> {
        let survey = self.service.survey.as_ref().ok_or_else(|| Status::internal("setwise has a bug"))?;
        survey.take_for(&self.service.editor).await;
        Ok(())
    }

    /// Works on another thread, so that other calls go on, and so that a panic fails only this resource.
    async fn edit<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Editor, &ProviderSchema) -> Result<T, Failure> + Send + 'static,
    ) -> Result<Result<T, Failure>, RunError> {
        let (editor, schema) = (Arc::clone(&self.service.editor), Arc::clone(self.provider.schema().await?));
        let outcome =
            tokio::task::spawn_blocking(move || work(&editor, &schema)).await.unwrap_or(Err(Failure::Bug));
        Ok(outcome.inspect_err(|failure| self.service.editor.note_stop(failure)))
    }
}

async fn read_resource(plugin: &Plugin, request: Bytes) -> ReadOutcome {
    let read = plugin.upstream.unary(&plugin.protocol.read_method(), Request::new(request)).await;
    read.map(Response::into_inner).map_err(|status| status.message().to_owned())
}
