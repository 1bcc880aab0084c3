//! The calls to one process of a provider that setwise has a reason to change.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use prost::Message;
use setwise_model::Resource;
use tokio::sync::OnceCell;
use tonic::{Request, Response, Status};

use super::carry::Existing;
use super::ignored::Ignored;
use super::mapping::ResourceType;
use super::mapping_cache::MappingCache;
use super::notices::Notice;
use super::program::token_of;
use super::properties::Secrets;
use super::resources::{Checked, Editor, decided, may_name_parts};
use super::secrets::{Place, marked_error, marked_response};
use super::server::connect;
use super::session::{Session, lock};
use super::types::Types;
use super::wire::{
    Abilities, CheckRequest, DiffRequest, DiffResponse, Failure, LogRequest, ReadRequest, UpdateRequest, read,
};
use crate::transport::Upstream;

type Answer = Result<Response<Bytes>, Status>;

pub(super) struct Provider {
    session: Arc<Session>,
    engine_address: String,
    engine: OnceCell<Option<Upstream>>,
    accepts_secrets: AtomicBool,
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
    pub(super) fn new(session: Arc<Session>, engine_address: String, cache: Option<MappingCache>) -> Self {
        Self {
            session,
            engine_address,
            engine: OnceCell::new(),
            accepts_secrets: AtomicBool::new(false),
            types: Types::new(cache),
            occasions: Mutex::default(),
        }
    }

    pub(super) async fn learn_abilities(&self, route: Route<'_>, request: Request<Bytes>) -> Answer {
        let response = route.upstream.unary(route.method, request).await?;
        let abilities: Abilities = read(response.get_ref())?;
        self.accepts_secrets.fetch_or(abilities.accepts_secrets, Ordering::Relaxed);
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
        let CheckRequest { urn, old_inputs, .. } = read(&message)?;
        let registration = lock(&self.session.program).registration(&urn);
        let paths = registration.as_ref().map_or(&[][..], |registration| &registration.ignore_changes);
        if !self.may_carry(&urn, paths) {
            let checked = Checked::new(registration.as_deref());
            lock(&self.occasions).insert(urn, Occasion::Update(Box::new(checked)));
            return route.send(request, message).await;
        }
        // Nothing is paired in a creation.
        let of_type =
            if old_inputs.is_empty() { ResourceType::default() } else { self.type_of(route, &urn).await };
        let (message, mut checked) =
            self.edit(&urn, of_type, |editor| editor.before_check(&message, registration.as_deref()))?;
        let kept_secrets = self.saved_secrets(&urn, Existing::Inputs, &checked.kept_places).await?;
        checked.secret_places.extend(kept_secrets);
        let secret_places = checked.secret_places.clone();
        lock(&self.occasions).insert(urn, Occasion::Update(Box::new(checked)));

        let response = route.send(request, message).await?;
        let message = marked_response(response.get_ref(), &secret_places)?;
        Ok(response.map(|_| message))
    }

    pub(super) async fn diff(&self, route: Route<'_>, request: Request<Bytes>) -> Answer {
        let original = request.get_ref().clone();
        let DiffRequest { urn, ignore_changes, .. } = read(&original)?;
        let mut occasion = lock(&self.occasions).remove(&urn);
        let mut sent = original.clone();
        let may_carry = self.may_carry(&urn, &ignore_changes);
        if may_carry {
            let checked = if let Some(Occasion::Update(checked)) = &mut occasion {
                Some(checked.as_mut())
            } else {
                None
            };
            let of_type = self.type_of(route, &urn).await;
            sent = self.edit(&urn, of_type, |editor| editor.before_diff(&original, checked))?;
        }
        let mut response = route.send(request, sent.clone()).await?;
        let Some(mut occasion) = occasion else { return Ok(response) };
        if may_carry && let Occasion::Update(checked) = &mut occasion {
            if !self.accepts_secrets.load(Ordering::Relaxed) && may_name_parts(response.get_ref(), checked)? {
                let state = self.session.exporter.state().await.ok_or(Failure::UnknownSecrecy)?;
                checked.untold_secrets.extend(state.secret_inputs(&urn));
            }
            *response.get_mut() = decided(&original, response.get_ref(), checked)?;
        }

        let (message, restores) = (response.get_ref().clone(), self.session.restores);
        let has_changes = read::<DiffResponse>(&message)?.changes == DiffResponse::SOME_CHANGES;
        let notice = if has_changes && (restores || may_carry) {
            let of_type = self.type_of(route, &urn).await;
            let (edited, notice) = self.edit(&urn, of_type, |editor| {
                Ok(occasion.after_diff(editor, &original, &sent, message, restores))
            })?;
            *response.get_mut() = edited;
            notice
        } else if let Occasion::Update(checked) = occasion {
            checked.notice
        } else {
            Notice::default()
        };
        if let Some(message) = notice.message(&urn) {
            self.log(&message).await;
        }
        Ok(response)
    }

    pub(super) async fn update(&self, route: Route<'_>, request: Request<Bytes>) -> Answer {
        let message = request.get_ref().clone();
        let UpdateRequest { urn, ignore_changes, .. } = read(&message)?;
        if !self.may_carry(&urn, &ignore_changes) {
            return route.send(request, message).await;
        }
        let of_type = self.type_of(route, &urn).await;
        let (message, kept_places) = self.edit(&urn, of_type, |editor| editor.before_update(&message))?;
        let secret_places = self.saved_secrets(&urn, Existing::Outputs, &kept_places).await?;
        match route.send(request, message).await {
            Ok(response) => {
                let message = marked_response(response.get_ref(), &secret_places)?;
                Ok(response.map(|_| message))
            }
            Err(error) => Err(marked_error(error, &secret_places)?),
        }
    }

    pub(super) async fn read(&self, route: Route<'_>, request: Request<Bytes>) -> Answer {
        let asked: ReadRequest = read(request.get_ref())?;
        lock(&self.occasions).remove(&asked.urn);
        let response = route.upstream.unary(route.method, request).await?;
        // An import and a lookup have no saved inputs.
        if asked.inputs.is_empty() || asked.outputs.is_empty() {
            return Ok(response);
        }
        let (urn, message, restores) = (asked.urn.clone(), response.get_ref().clone(), self.session.restores);
        if restores {
            lock(&self.occasions)
                .insert(urn.clone(), Occasion::Refresh { old_outputs: asked.outputs.clone() });
        }
        let of_type = self.type_of(route, &urn).await;
        // The provider's own answer is true, so it will do for a resource that cannot be read.
        match self.edit(&urn, of_type, |editor| editor.after_read(&asked, &message, restores)) {
            Ok(edited) => Ok(response.map(|_| edited)),
            Err(_) => Ok(response),
        }
    }

    /// Those of the places at which the saved resource has a secret.
    async fn saved_secrets(
        &self,
        urn: &str,
        side: Existing,
        places: &[Place],
    ) -> Result<Vec<Place>, Failure> {
        if places.is_empty() {
            return Ok(Vec::new());
        }
        let state = self.session.exporter.state().await.ok_or(Failure::UnknownSecrecy)?;
        Ok(places.iter().filter(|place| state.has_secret(urn, side, place)).cloned().collect())
    }

    fn may_carry(&self, urn: &str, ignore_changes: &[String]) -> bool {
        Ignored::may_follow(ignore_changes)
            || self.session.rules.rules().any(|rule| rule.is_enforced() && rule.matches_type(token_of(urn)))
    }

    async fn type_of(&self, route: Route<'_>, urn: &str) -> ResourceType {
        self.types.get(token_of(urn), route.upstream, &self.session.catalogue).await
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
        let secrets =
            if self.accepts_secrets.load(Ordering::Relaxed) { Secrets::Wrapped } else { Secrets::Bare };
        let editor = Editor { rules: &self.session.rules, resource, secrets, is_mapped: of_type.is_mapped };
        catch_unwind(AssertUnwindSafe(|| work(&editor))).unwrap_or(Err(Failure::Bug))
    }

    async fn log(&self, message: &LogRequest) {
        if let Some(engine) = self.engine.get_or_init(|| connect(&self.engine_address)).await {
            _ = engine.unary("/pulumirpc.Engine/Log", Request::new(message.encode_to_vec().into())).await;
        }
    }
}

impl Occasion {
    /// The answer to `Diff` for the engine, and what to say beside it.
    ///
    /// The provider's own answer is true, so it will do for a resource that cannot be read.
    fn after_diff(
        self,
        editor: &Editor<'_>,
        original: &Bytes,
        sent: &Bytes,
        answer: Bytes,
        restores: bool,
    ) -> (Bytes, Notice) {
        match self {
            Self::Update(mut checked) => {
                let edited = editor.after_diff(original, sent, &answer, &mut checked, restores);
                (edited.unwrap_or(answer), checked.notice)
            }
            Self::Refresh { old_outputs } => {
                let mut notice = Notice::default();
                let edited = editor.after_refresh_diff(&old_outputs, original, &answer, &mut notice);
                (edited.unwrap_or(answer), notice)
            }
        }
    }
}
