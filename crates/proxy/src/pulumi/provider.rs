//! The calls to one process of a provider that setwise has a reason to change.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use prost::Message;
use setwise_model::{Resource, Schema, Schemas};
use tokio::sync::OnceCell;
use tonic::{Request, Response, Status};

use super::ignored::Ignored;
use super::mapping::Mapping;
use super::program::token_of;
use super::properties::Secrets;
use super::resources::{Checked, Editor};
use super::server::{Session, connect, lock};
use super::set_diff::is_update;
use super::wire::{
    Abilities, CheckRequest, DiffRequest, Failure, LogRequest, MappingRequest, MappingResponse, ReadRequest,
    UpdateRequest, read,
};
use crate::transport::Upstream;

type Answer = Result<Response<Bytes>, Status>;

pub(super) struct Provider {
    session: Arc<Session>,
    engine_address: String,
    engine: OnceCell<Option<Upstream>>,
    accepts_secrets: AtomicBool,
    /// Asked for when the first resource needs it, since a large provider takes seconds to answer.
    mapping: OnceCell<Arc<Mapping>>,
    schemas: tokio::sync::Mutex<HashMap<String, Option<Schema>>>,
    /// By URN, from a resource's `Check` to its `Diff`.
    checked: Mutex<HashMap<String, Checked>>,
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
    pub(super) fn new(session: Arc<Session>, engine_address: String) -> Self {
        Self {
            session,
            engine_address,
            engine: OnceCell::new(),
            accepts_secrets: AtomicBool::new(false),
            mapping: OnceCell::new(),
            schemas: tokio::sync::Mutex::default(),
            checked: Mutex::default(),
        }
    }

    pub(super) async fn learn_abilities(&self, route: Route<'_>, request: Request<Bytes>) -> Answer {
        let response = route.upstream.unary(route.method, request).await?;
        let abilities: Abilities = read(response.get_ref())?;
        self.accepts_secrets.fetch_or(abilities.accepts_secrets, Ordering::Relaxed);
        Ok(response)
    }

    pub(super) async fn check(&self, route: Route<'_>, request: Request<Bytes>) -> Answer {
        let message = request.get_ref().clone();
        let CheckRequest { urn, old_inputs, .. } = read(&message)?;
        let registration = lock(&self.session.program).registration(&urn);
        let paths = registration.as_ref().map_or(&[][..], |registration| &registration.ignore_changes);
        if !self.may_carry(&urn, paths) {
            lock(&self.checked).insert(urn, Checked::default());
            return route.send(request, message).await;
        }
        // Nothing is paired in a creation.
        let schema = if old_inputs.is_empty() { None } else { self.schema(route, &urn).await };
        let (message, checked) = self
            .edit(&urn, schema, move |editor| editor.before_check(&message, registration.as_deref()))
            .await?;
        let response = route.send(request, message).await?;
        let message = checked.after_check(response.get_ref())?;
        lock(&self.checked).insert(urn, checked);
        Ok(response.map(|_| message))
    }

    pub(super) async fn diff(&self, route: Route<'_>, request: Request<Bytes>) -> Answer {
        let original = request.get_ref().clone();
        let DiffRequest { urn, ignore_changes, .. } = read(&original)?;
        let mut checked = lock(&self.checked).remove(&urn);
        let mut message = original.clone();
        if self.may_carry(&urn, &ignore_changes) {
            let schema = self.schema(route, &urn).await;
            let work =
                move |editor: &Editor<'_>| Ok((editor.before_diff(&message, checked.as_mut())?, checked));
            (message, checked) = self.edit(&urn, schema, work).await?;
        }
        let mut response = route.send(request, message).await?;
        let Some(Checked { mut notice, .. }) = checked else { return Ok(response) };
        if self.session.restores && is_update(&read(response.get_ref())?) {
            let (schema, message) = (self.schema(route, &urn).await, response.get_ref().clone());
            let work = move |editor: &Editor<'_>| {
                // The provider's own diff is true, so it will do for a resource that cannot be read.
                let edited = editor.after_diff(&original, &message, &mut notice).unwrap_or(message);
                Ok((edited, notice))
            };
            (*response.get_mut(), notice) = self.edit(&urn, schema, work).await?;
        }
        if let Some(message) = notice.message(&urn) {
            self.log(&message).await;
        }
        Ok(response)
    }

    pub(super) async fn update(&self, route: Route<'_>, request: Request<Bytes>) -> Answer {
        let mut message = request.get_ref().clone();
        let UpdateRequest { urn, ignore_changes, .. } = read(&message)?;
        if self.may_carry(&urn, &ignore_changes) {
            let schema = self.schema(route, &urn).await;
            message = self.edit(&urn, schema, move |editor| editor.before_update(&message)).await?;
        }
        route.send(request, message).await
    }

    pub(super) async fn read(&self, route: Route<'_>, request: Request<Bytes>) -> Answer {
        let asked: ReadRequest = read(request.get_ref())?;
        lock(&self.checked).remove(&asked.urn);
        let response = route.upstream.unary(route.method, request).await?;
        // An import and a lookup have no saved inputs.
        if asked.inputs.is_empty() || asked.outputs.is_empty() {
            return Ok(response);
        }
        let (urn, message, restores) = (asked.urn.clone(), response.get_ref().clone(), self.session.restores);
        let schema = self.schema(route, &urn).await;
        // The provider's own answer is true, so it will do for a resource that cannot be read.
        match self.edit(&urn, schema, move |editor| editor.after_read(&asked, &message, restores)).await {
            Ok(edited) => Ok(response.map(|_| edited)),
            Err(_) => Ok(response),
        }
    }

    fn may_carry(&self, urn: &str, ignore_changes: &[String]) -> bool {
        Ignored::may_follow(ignore_changes)
            || self.session.rules.rules().any(|rule| rule.is_enforced() && rule.matches_type(token_of(urn)))
    }

    async fn schema(&self, route: Route<'_>, urn: &str) -> Option<Schema> {
        let token = token_of(urn).to_owned();
        let mut schemas = self.schemas.lock().await;
        if let Some(known) = schemas.get(&token) {
            return known.clone();
        }
        let mapping = Arc::clone(self.mapping.get_or_init(|| fetch_mapping(route.upstream)).await);
        let (session, wanted) = (Arc::clone(&self.session), token.clone());
        let find = move || mapping.schema(&wanted, bridged_schema(&session.catalogue, &wanted));
        let schema = tokio::task::spawn_blocking(find).await.ok().flatten();
        schemas.insert(token, schema.clone());
        schema
    }

    /// Works on another thread, so that other calls go on, and so that a panic fails only this resource.
    async fn edit<T: Send + 'static>(
        &self,
        urn: &str,
        schema: Option<Schema>,
        work: impl FnOnce(&Editor<'_>) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let mut resource = Resource::new(urn, token_of(urn));
        resource.schema = schema;
        let secrets =
            if self.accepts_secrets.load(Ordering::Relaxed) { Secrets::Wrapped } else { Secrets::Bare };
        let session = Arc::clone(&self.session);
        let work = move || work(&Editor { rules: &session.rules, resource, secrets });
        tokio::task::spawn_blocking(work).await.unwrap_or(Err(Failure::Bug))
    }

    async fn log(&self, message: &LogRequest) {
        if let Some(engine) = self.engine.get_or_init(|| connect(&self.engine_address)).await {
            _ = engine.unary("/pulumirpc.Engine/Log", Request::new(message.encode_to_vec().into())).await;
        }
    }
}

async fn fetch_mapping(provider: &Upstream) -> Arc<Mapping> {
    let request = Request::new(MappingRequest { key: "terraform".to_owned() }.encode_to_vec().into());
    let Ok(response) = provider.unary("/pulumirpc.ResourceProvider/GetMapping", request).await else {
        return Arc::default();
    };
    let MappingResponse { json } = read(response.get_ref()).unwrap_or_default();
    Arc::new(tokio::task::spawn_blocking(move || Mapping::read(&json)).await.unwrap_or_default())
}

/// The catalogue's schema for a token of the bridge, such as `aws:s3/bucket:Bucket`.
///
/// What is mended by schema is the bridge's doing. A native provider's answer is left whole: in a refresh of a
/// Kubernetes object, for one, a new `status` is set aside in reports, and must still reach the state.
fn bridged_schema(catalogue: &Schemas, token: &str) -> Option<Schema> {
    let (module, name) = token.rsplit_once(':')?;
    let (_, file) = module.rsplit_once('/')?;
    if file.eq_ignore_ascii_case(name) { catalogue.get(token) } else { None }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::{Schemas, bridged_schema};

    #[rstest]
    #[case("aws:s3/bucket:Bucket", true)]
    #[case("aws-native:s3:Bucket", false)]
    #[case("kubernetes:apps/v1:Deployment", false)]
    fn only_a_bridged_resource_is_edited_by_the_catalogue(#[case] token: &str, #[case] has_schema: bool) {
        assert_eq!(bridged_schema(&Schemas::builtin(), token).is_some(), has_schema);
    }
}
