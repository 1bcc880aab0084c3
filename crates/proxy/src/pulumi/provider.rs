//! The calls to one process of a provider that setwise has a reason to change.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use parking_lot::Mutex;
use prost::Message;
use setwise_formats::codec::pulumi::{Secrets, encode_struct};
use setwise_model::{Resource, Value};
use tonic::{Code, Request, Response, Status};

use super::carry::Existing;
use super::failure::Failure;
use super::ignored::Ignored;
use super::mapping::ResourceType;
use super::mapping_cache::MappingCache;
use super::notices::{EngineLog, Notice};
use super::program::token_of;
use super::properties::decode;
use super::resources::{Checked, Editor, decided, has_copied_values, may_name_parts};
use super::secrets::{Place, marked_error, marked_response, with_secrets_of};
use super::session::Session;
use super::state::{Readable, State};
use super::types::Types;
use super::wire::{
    Abilities, CheckRequest, DiffRequest, DiffResponse, ReadRequest, ReadResponse, RegisterRequest,
    UpdateRequest, read,
};
use crate::RunError;
use crate::transport::Upstream;

pub(super) type Answer = Result<Response<Bytes>, Status>;

pub(super) struct Provider {
    session: Arc<Session>,
    log: Arc<EngineLog>,
    /// What `Handshake` has said, or else `Configure`.
    accepts_secrets: OnceLock<bool>,
    types: Types,
    /// By URN, until the resource's `Diff`.
    occasions: Mutex<HashMap<String, Occasion>>,
}

/// Why the engine is about to call `Diff`. The call itself does not tell.
enum Occasion {
    Update(Box<Checked>),
    Refresh { old_outputs: Bytes },
}

/// One call, and the plugin that it is for.
#[derive(Clone, Copy)]
pub(super) struct Route<'c> {
    pub(super) upstream: &'c Upstream,
    pub(super) method: &'c str,
}

impl Route<'_> {
    pub(super) async fn send(self, request: Request<Bytes>, message: Bytes) -> Answer {
        self.upstream.unary(self.method, request.map(|_| message)).await
    }
}

impl Provider {
    pub(super) fn new(session: Arc<Session>, engine: &str, cache: Option<MappingCache>) -> Self {
        Self {
            session,
            log: Arc::new(EngineLog::at(engine)),
            accepts_secrets: OnceLock::new(),
            types: Types::new(cache),
            occasions: Mutex::default(),
        }
    }

    pub(super) async fn learn_abilities(&self, route: Route<'_>, request: Request<Bytes>) -> Answer {
        let response = route.upstream.unary(route.method, request).await?;
        let Abilities { accepts_secrets } = read(response.get_ref())?;
        _ = self.accepts_secrets.set(accepts_secrets);
        Ok(response)
    }

    pub(super) async fn parameterize(&self, route: Route<'_>, request: Request<Bytes>) -> Answer {
        let parameters = request.get_ref().clone();
        let response = route.upstream.unary(route.method, request).await?;
        self.types.add_parameters(&parameters, response.get_ref()).await;
        Ok(response)
    }

    pub(super) async fn check(&self, route: Route<'_>, request: Request<Bytes>) -> Answer {
        let message = request.get_ref().clone();
        let CheckRequest { urn, old_inputs, inputs } = read(&message)?;
        let (mut registration, mut earlier_inputs) = (None, None);
        if let Some(step) = self.session.program.lock().step(&urn) {
            registration = Some(Arc::clone(&step.registration));
            earlier_inputs = step.old_inputs.replace(old_inputs.clone()).filter(|inputs| !inputs.is_empty());
        }
        let paths = registration.as_ref().map_or(&[][..], |registration| &registration.ignore_changes);
        if !self.may_carry(&urn, paths) {
            let checked = Checked::new(registration.as_deref());
            self.occasions.lock().insert(urn, Occasion::Update(Box::new(checked)));
            return route.send(request, message).await;
        }

        let mut replaced = None;
        if old_inputs.is_empty() {
            let found =
                self.replaced_inputs(route, &urn, earlier_inputs, &inputs, registration.as_deref()).await;
            replaced = found.map_err(|failure| self.session.stop(failure))?;
        } else if let Ok(existing) = decode(&old_inputs) {
            self.session.meant_globs.lock().look_at(&self.session.rules, token_of(&urn), &existing);
        }
        // Nothing is paired in a creation.
        let is_creation = old_inputs.is_empty() && replaced.is_none();
        let of_type = if is_creation { ResourceType::default() } else { self.type_of(route, &urn).await? };
        let edited = self.edit(&urn, of_type, |editor| {
            editor.before_check(&message, registration.as_deref(), replaced.as_ref())
        });
        let (message, mut checked) = edited.map_err(|failure| self.session.stop(failure))?;
        let kept_secrets = self.saved_secrets(&urn, Existing::Inputs, &checked.kept_places).await?;
        checked.secret_places.extend(kept_secrets);
        let secret_places = checked.secret_places.clone();
        self.report(&urn, std::mem::take(&mut checked.notice)).await;
        self.occasions.lock().insert(urn, Occasion::Update(Box::new(checked)));

        let response = route.send(request, message).await?;
        let message = marked_response(response.get_ref(), &secret_places)?;
        Ok(response.map(|_| message))
    }

    /// The saved inputs of the resource that a `Check` without old inputs is to replace, if it replaces one.
    ///
    /// They are those of its first `Check`. With `--replace` there is none, and the state has them.
    async fn replaced_inputs(
        &self,
        route: Route<'_>,
        urn: &str,
        earlier_inputs: Option<Bytes>,
        inputs: &Bytes,
        registration: Option<&RegisterRequest>,
    ) -> Result<Option<Value>, Failure> {
        let keeps = self
            .session
            .rules
            .rules()
            .any(|rule| rule.keeps_on_replace() && rule.applies_to(&Resource::new(urn, token_of(urn))));
        if keeps
            && let Some(saved) =
                self.session.exporter.readable(urn, Existing::Outputs).await.map_err(Failure::NoState)?
        {
            return self.refreshed_inputs(route, urn, saved).await.map(Some);
        }
        if let Some(earlier_inputs) = earlier_inputs {
            return decode(&earlier_inputs).map(Some);
        }
        if keeps && self.session.exporter.may_replace_under_alias(urn).await.map_err(Failure::NoState)? {
            return Err(Failure::RenamedAndReplaced);
        }
        match registration {
            Some(registration) if has_copied_values(inputs, registration)? => {
                let saved =
                    self.session.exporter.readable(urn, Existing::Inputs).await.map_err(Failure::NoState)?;
                let missing = || {
                    RunError::system(
                        "find the resource's inputs",
                        "the state does not have them under its URN",
                    )
                };
                saved.map(|saved| Some(saved.inputs)).ok_or_else(|| Failure::NoState(missing()))
            }
            _ => Ok(None),
        }
    }

    /// The inputs that a refresh would save now. A value that a replacement does not get is lost for good.
    async fn refreshed_inputs(&self, route: Route<'_>, urn: &str, saved: Readable) -> Result<Value, Failure> {
        let request = ReadRequest {
            id: saved.id,
            urn: urn.to_owned(),
            outputs: encode_struct(saved.outputs.view(), self.secrets()).into(),
            inputs: encode_struct(saved.inputs.view(), self.secrets()).into(),
            name: urn.splitn(4, "::").last().unwrap_or_default().to_owned(),
            token: token_of(urn).to_owned(),
        };
        let Some(answer) = read_now(route.upstream, &request).await? else { return Ok(saved.inputs) };
        let of_type = self.types.get(token_of(urn), route.upstream, &self.session.catalogue).await?;
        let inputs = self.edit(urn, of_type, |editor| editor.inputs_to_replace(&request, &answer))?;
        with_secrets_of(&inputs, &saved.inputs)
    }

    pub(super) async fn diff(&self, route: Route<'_>, request: Request<Bytes>) -> Answer {
        let original = request.get_ref().clone();
        let DiffRequest { urn, ignore_changes, .. } = read(&original)?;
        let mut occasion = self.occasions.lock().remove(&urn);
        let mut sent = original.clone();
        let may_carry = self.may_carry(&urn, &ignore_changes);
        if may_carry {
            let checked = if let Some(Occasion::Update(checked)) = &mut occasion {
                Some(checked.as_mut())
            } else {
                None
            };
            let of_type = self.type_of(route, &urn).await?;
            let edited = self.edit(&urn, of_type, |editor| editor.before_diff(&original, checked));
            sent = edited.map_err(|failure| self.session.stop(failure))?;
        }
        let mut response = route.send(request, sent.clone()).await?;
        let Some(mut occasion) = occasion else { return Ok(response) };
        if may_carry && let Occasion::Update(checked) = &mut occasion {
            if self.secrets() == Secrets::Bare && may_name_parts(response.get_ref(), checked)? {
                checked.untold_secrets.extend(self.saved_state().await?.secret_inputs(&urn));
            }
            *response.get_mut() = decided(&original, response.get_ref(), checked)?;
        }

        let (message, restores) = (response.get_ref().clone(), self.session.restores);
        let has_changes = read::<DiffResponse>(&message)?.changes == DiffResponse::SOME_CHANGES;
        let mut refresh_notice = Notice::default();
        if has_changes && (restores || may_carry) {
            let edited = self.tidy(route, &urn, |editor| match &mut occasion {
                Occasion::Update(checked) => editor.after_diff(&original, &sent, &message, checked, restores),
                Occasion::Refresh { old_outputs } => {
                    editor.after_refresh_diff(old_outputs, &original, &message, &mut refresh_notice)
                }
            });
            *response.get_mut() = edited.await.unwrap_or(message);
        }
        match occasion {
            Occasion::Update(checked) => self.report(&urn, checked.notice).await,
            Occasion::Refresh { .. } => self.session.tell(&refresh_notice, &urn, &self.log).await,
        }
        Ok(response)
    }

    pub(super) async fn update(&self, route: Route<'_>, request: Request<Bytes>) -> Answer {
        let message = request.get_ref().clone();
        let asked: UpdateRequest = read(&message)?;
        let urn = &asked.urn;
        if !self.may_carry(urn, &asked.ignore_changes) {
            return route.send(request, message).await;
        }
        let stop = |failure| self.session.stop(failure);
        let of_type = self.type_of(route, urn).await?;
        let mut present = None;
        if !asked.is_preview
            && self.edit(urn, of_type.clone(), |editor| editor.keeps_anything(&asked)).map_err(stop)?
        {
            present = read_present(route.upstream, &asked).await.map_err(stop)?;
        }
        let updating = self
            .edit(urn, of_type, |editor| editor.before_update(&message, present.as_ref()))
            .map_err(stop)?;
        let secret_places = self.saved_secrets(urn, Existing::Outputs, &updating.kept_places).await?;
        self.report(urn, updating.notice).await;
        match route.send(request, updating.message).await {
            Ok(response) => {
                let message = marked_response(response.get_ref(), &secret_places)?;
                Ok(response.map(|_| message))
            }
            Err(error) => Err(marked_error(error, &secret_places)?),
        }
    }

    pub(super) async fn read(&self, route: Route<'_>, request: Request<Bytes>) -> Answer {
        let asked: ReadRequest = read(request.get_ref())?;
        self.occasions.lock().remove(&asked.urn);
        let response = route.upstream.unary(route.method, request).await?;
        // An import and a lookup have no saved inputs.
        if asked.inputs.is_empty() || asked.outputs.is_empty() {
            return Ok(response);
        }
        let (message, restores) = (response.get_ref().clone(), self.session.restores);
        if restores {
            self.occasions
                .lock()
                .insert(asked.urn.clone(), Occasion::Refresh { old_outputs: asked.outputs.clone() });
        }
        let edited =
            self.tidy(route, &asked.urn, |editor| editor.after_read(&asked, &message, restores)).await;
        Ok(response.map(|_| edited.unwrap_or(message)))
    }

    /// Adds to what is said of a resource when its step is over.
    async fn report(&self, urn: &str, notice: Notice) {
        self.session.has_left_undecided.fetch_or(notice.is_undecided, Ordering::Relaxed);
        if let Some(step) = self.session.program.lock().step(urn) {
            step.audience = Some((urn.to_owned(), Arc::clone(&self.log)));
            return step.notice.add(notice);
        }
        self.session.tell(&notice, urn, &self.log).await;
    }

    /// Those of the places at which the saved resource has a secret.
    async fn saved_secrets(&self, urn: &str, side: Existing, places: &[Place]) -> Result<Vec<Place>, Status> {
        if places.is_empty() {
            return Ok(Vec::new());
        }
        let state = self.saved_state().await?;
        Ok(places.iter().filter(|place| state.has_secret(urn, side, place)).cloned().collect())
    }

    async fn saved_state(&self) -> Result<Arc<State>, Status> {
        self.session.exporter.state().await.map_err(|error| self.session.stop(Failure::NoState(error)))
    }

    fn may_carry(&self, urn: &str, ignore_changes: &[String]) -> bool {
        Ignored::may_follow(ignore_changes)
            || self.session.rules.rules().any(|rule| rule.is_enforced() && rule.matches_type(token_of(urn)))
    }

    /// Without its schema a resource's sets would pass for lists, so this stops it.
    async fn type_of(&self, route: Route<'_>, urn: &str) -> Result<ResourceType, Status> {
        let of_type = self.types.get(token_of(urn), route.upstream, &self.session.catalogue).await;
        of_type.map_err(|failure| self.session.stop(failure))
    }

    fn secrets(&self) -> Secrets {
        if self.accepts_secrets.get() == Some(&true) { Secrets::Wrapped } else { Secrets::Bare }
    }

    /// Edits an answer that is true as it is. If that fails, the engine gets the provider's own, and the user a warning.
    async fn tidy(
        &self,
        route: Route<'_>,
        urn: &str,
        work: impl FnOnce(&Editor<'_>) -> Result<Bytes, Failure>,
    ) -> Option<Bytes> {
        let of_type = self.types.get(token_of(urn), route.upstream, &self.session.catalogue).await;
        let edited = of_type.and_then(|of_type| self.edit(urn, of_type, work));
        let warn = |failure: &Failure| {
            self.session.warn(format!(
                "the refresh or diff of a {} is the provider's own, because {failure}",
                token_of(urn)
            ));
        };
        edited.inspect_err(warn).ok()
    }

    /// Runs an edit so that a panic fails only this resource.
    ///
    /// The engine checks and diffs one resource at a time, so a turn to another thread would only make it wait.
    fn edit<T>(
        &self,
        urn: &str,
        of_type: ResourceType,
        work: impl FnOnce(&Editor<'_>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let mut resource = Resource::new(urn, token_of(urn));
        resource.schema = of_type.schema;
        let editor = Editor {
            rules: &self.session.rules,
            resource,
            secrets: self.secrets(),
            is_mapped: of_type.is_mapped,
        };
        catch_unwind(AssertUnwindSafe(|| work(&editor))).unwrap_or(Err(Failure::Bug))
    }
}

/// The resource as it is now. Pulumi does not refresh by default, so its saved outputs can be of any age.
async fn read_present(provider: &Upstream, update: &UpdateRequest) -> Result<Option<ReadResponse>, Failure> {
    let request = ReadRequest {
        id: update.id.clone(),
        urn: update.urn.clone(),
        outputs: update.outputs.clone(),
        inputs: update.old_inputs.clone(),
        name: update.name.clone(),
        token: update.token.clone(),
    };
    read_now(provider, &request).await?.map(|answer| read(&answer)).transpose()
}

/// The provider's answer. `None` if the resource is gone, since no value of it can then be undone.
async fn read_now(provider: &Upstream, request: &ReadRequest) -> Result<Option<Bytes>, Failure> {
    match provider
        .unary("/pulumirpc.ResourceProvider/Read", Request::new(request.encode_to_vec().into()))
        .await
    {
        Ok(response) => {
            let exists = !read::<ReadResponse>(response.get_ref())?.id.is_empty();
            Ok(exists.then(|| response.into_inner()))
        }
        // Such a provider never learns of a change from outside, not even in a refresh.
        Err(status) if status.code() == Code::Unimplemented => {
            log::debug!("event=read-before-update urn={:?} decision=provider-cannot-read", request.urn);
            Ok(None)
        }
        Err(status) => Err(Failure::Unread(status.message().to_owned())),
    }
}
