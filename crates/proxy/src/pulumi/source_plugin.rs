//! A provider that is source code, as most shared components are.
//!
//! It has no executable for a shim to stand in for. The engine asks a language host to run it, and gets its
//! output as a stream of messages, so that is where its port is swapped.

use std::sync::Arc;

use bytes::Bytes;
use prost::Message;
use tokio_stream::{Stream, StreamExt};
use tonic::{Request, Response, Status};

use super::failure::Failure;
use super::home::Home;
use super::provider::Route;
use super::session::Session;
use super::wire::{Folders, PROVIDER_KIND, PluginOutput, RunPluginRequest, read, with_field};
use crate::transport::replace_fields;

pub(super) async fn run(
    session: &Arc<Session>,
    route: Route<'_>,
    request: Request<Bytes>,
) -> Result<Response<impl Stream<Item = Result<Bytes, Status>> + use<>>, Status> {
    let asked: RunPluginRequest = read(request.get_ref())?;
    let message = in_real_home(request.get_ref(), &asked, &session.home)?;
    let response = route.upstream.streaming(route.method, request.map(|_| message)).await?;

    // An older engine does not say what kind the plugin is.
    let is_provider = asked.kind == PROVIDER_KIND || asked.kind.is_empty();
    let mut first_line = if is_provider { FirstLine::Open(Vec::new()) } else { FirstLine::Passed };
    let engine = asked.args.last().cloned().unwrap_or_default();
    let session = Arc::clone(session);
    let edit = move |message: Result<Bytes, Status>| match message {
        Ok(message) => first_line.swap(message, |line| session.cover(line, &engine, None)).map(Ok),
        Err(status) => Some(Err(status)),
    };
    Ok(response.map(|messages| messages.filter_map(edit)))
}

/// The plugin runs in its own folder and with the user's settings, as an executable does.
fn in_real_home(message: &Bytes, request: &RunPluginRequest, home: &Home) -> Result<Bytes, Failure> {
    let Folders { root, program } = read(&request.folders)?;
    let real = Folders { root: home.real_folder(&root), program: home.real_folder(&program) };
    let folders = replace_fields(&request.folders, &Folders::FIELDS, &real).ok_or(Failure::Unreadable)?;

    // The host adds these variables to its own, which are the user's already.
    let mut plugin = home.surroundings().clone();
    let variables = request.environment.iter().filter_map(|entry| entry.split_once('='));
    plugin.environment = variables.map(|(name, value)| (name.into(), value.into())).collect();
    home.restore(&mut plugin);
    let environment: Vec<_> = plugin
        .environment
        .iter()
        .map(|(name, value)| format!("{}={}", name.display(), value.display()))
        .collect();

    let message = with_field(message, RunPluginRequest::FOLDERS, &[folders])?;
    with_field(&message, RunPluginRequest::ENVIRONMENT, &environment)
}

/// The first line of a plugin's output, which can come in pieces.
pub(super) enum FirstLine {
    Open(Vec<u8>),
    Passed,
}

impl FirstLine {
    /// The message for the engine, with what `cover` makes of the first line. `None` until that line is whole.
    pub(super) fn swap(&mut self, message: Bytes, cover: impl FnOnce(&str) -> String) -> Option<Bytes> {
        let Self::Open(output) = self else { return Some(message) };
        let PluginOutput { stdout } = read(&message).unwrap_or_default();
        if stdout.is_empty() {
            return Some(message);
        }
        output.extend(stdout);
        let end = output.iter().position(|&byte| byte == b'\n')?;
        let line = cover(&String::from_utf8_lossy(&output[..end]));
        let stdout = [line.as_bytes(), &output[end..]].concat();
        *self = Self::Passed;
        Some(PluginOutput { stdout }.encode_to_vec().into())
    }
}
