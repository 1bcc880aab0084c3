//! The calls from a program to the engine, and those with which the engine runs the program's transforms.

use std::sync::Arc;

use bytes::Bytes;
use prost::Message;
use tonic::Request;

use super::failure::Failure;
use super::needs::plugin_for;
use super::program::Step;
use super::properties::decode_registered;
use super::provider::{Answer, Route};
use super::session::Session;
use super::wire::{
    Callback, CallbackRequest, CallbackResponse, PROVIDER_TYPE, RegisterRequest, Requirement,
    TransformRequest, read, with_field,
};

impl Session {
    pub(super) async fn register(self: &Arc<Self>, route: Route<'_>, request: Request<Bytes>) -> Answer {
        let mut message = request.get_ref().clone();
        let registration: RegisterRequest = read(&message)?;
        if !registration.transforms.is_empty() {
            let transforms = registration.transforms.iter().map(|callback| self.watched_transform(callback));
            message = with_field(
                &message,
                RegisterRequest::TRANSFORMS,
                &transforms.collect::<Result<Vec<_>, _>>()?,
            )?;
        }
        self.prepare_for(plugin_of(&registration)).await?;

        let name = self.program.lock().begin(registration);
        let response = route.send(request, message).await;
        let step = self.program.lock().end(&name);
        if let Some(Step { notice, audience: Some((urn, log)), .. }) = step {
            self.tell(&notice, &urn, &log).await;
        }
        response
    }

    /// Has the provider installed that a call will need, and the rules held against its package.
    pub(super) async fn prepare_for(&self, plugin: Option<Requirement>) -> Result<(), tonic::Status> {
        let prepared = async {
            self.require(plugin.as_slice()).await?;
            self.check_rules().await
        };
        prepared.await.map_err(|error| self.refuse(error))
    }

    /// The callback of a transform, with a port of setwise's for its address.
    pub(super) fn watched_transform(self: &Arc<Self>, message: &Bytes) -> Result<Bytes, Failure> {
        let Callback { target, token } = read(message)?;
        self.transforms.lock().insert(token.clone());
        Ok(Callback { target: self.address_for(target)?, token }.encode_to_vec().into())
    }

    /// The engine works from what the last transform gives, so that is what the program has asked for.
    pub(super) async fn call_back(&self, route: Route<'_>, request: Request<Bytes>) -> Answer {
        let CallbackRequest { token, content } = read(request.get_ref())?;
        let response = route.upstream.unary(route.method, request).await?;
        if self.transforms.lock().contains(&token) {
            let asked: TransformRequest = read(&content)?;
            let answer = read(&read::<CallbackResponse>(response.get_ref())?.content)?;
            let registration = self.program.lock().transform(&asked, answer);
            self.prepare_for(registration.as_deref().and_then(plugin_of)).await?;
        }
        Ok(response)
    }
}

/// The plugin that the engine will load for a registration, unless an earlier call has named it.
fn plugin_of(registration: &RegisterRequest) -> Option<Requirement> {
    let RegisterRequest { token, version, server, checksums, .. } = registration;
    if !(registration.is_custom || registration.is_remote) || !registration.package.is_empty() {
        return None;
    }
    let mut plugin = plugin_for(token, version.clone(), server.clone(), checksums.clone());
    let Some(package) = token.strip_prefix(PROVIDER_TYPE) else {
        return registration.provider.is_empty().then_some(plugin);
    };
    package.clone_into(&mut plugin.name);
    // A provider resource can also have these among its inputs.
    let inputs = decode_registered(&registration.inputs).ok()?;
    for (field, key) in [(&mut plugin.version, "version"), (&mut plugin.server, "pluginDownloadURL")] {
        if let Some(text) =
            inputs.view().get(key).and_then(|value| value.as_str()).filter(|_| field.is_empty())
        {
            text.clone_into(field);
        }
    }
    Some(plugin)
}
