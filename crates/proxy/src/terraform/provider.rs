//! The stand-in for one provider: a socket at which each connection gets a process of its own.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use serde_json::json;
use tokio::net::UnixListener;
use tokio::sync::watch;
use tokio::task::{JoinSet, spawn_blocking};

use super::change::Editor;
use super::connection::Connection;
use super::installed::verified_executable;
use super::lock_file::Lock;
use super::plugin::{Launcher, Plugin};
use super::schema::ProviderSchema;
use crate::RunError;

/// How long to wait after a connection could not be accepted, as when no file descriptor is left.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

pub(super) struct Provider {
    address: String,
    socket: String,
    listener: UnixListener,
    supply: Arc<Supply>,
}

/// What the connections to one provider share.
pub(super) struct Supply {
    pub(super) schema: ProviderSchema,
    executable: PathBuf,
    launcher: Launcher,
    /// The process that gave the schema. The first connection gets it, so that it has cost nothing extra.
    first: Mutex<Option<Plugin>>,
}

impl Supply {
    pub(super) fn take_first(&self) -> Option<Plugin> {
        self.first.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    pub(super) async fn launch(&self) -> Result<Plugin, RunError> {
        self.launcher.launch(&self.executable).await
    }
}

impl Provider {
    /// Verifies the provider, starts it and asks for its schema. `number` tells its socket from the others.
    pub(super) async fn start(
        lock: Lock,
        number: usize,
        data_folder: PathBuf,
        launcher: Launcher,
    ) -> Result<Self, RunError> {
        let address = lock.address.clone();
        let socket = launcher.private_folder().join(format!("provider{number}"));
        let cannot_listen = |cause: String| {
            RunError::system(
                format_args!("listen at {}", socket.display()),
                format_args!("{cause}; try another TMPDIR"),
            )
        };
        let listener = UnixListener::bind(&socket).map_err(|cause| cannot_listen(cause.to_string()))?;
        let socket = socket.to_str().ok_or_else(|| cannot_listen("the path is not UTF-8".into()))?.to_owned();

        let executable = spawn_blocking(move || verified_executable(&lock, &data_folder))
            .await
            .map_err(|cause| RunError::system(format_args!("verify {address}"), cause))??;
        let first = launcher.launch(&executable).await?;
        let no_schema = |cause: &str| RunError::provider(format!("{address} gave no schema: {cause}"));
        let reply =
            first.upstream.unary(first.protocol.schema_method(), tonic::Request::new(Bytes::new())).await;
        let reply = reply.map_err(|status| no_schema(status.message()))?;
        let schema = ProviderSchema::new(first.protocol, reply.into_inner())
            .map_err(|cause| no_schema(&cause.to_string()))?;
        let supply = Supply { schema, executable, launcher, first: Mutex::new(Some(first)) };
        Ok(Self { address, socket, listener, supply: Arc::new(supply) })
    }

    pub(super) fn schema(&self) -> &ProviderSchema {
        &self.supply.schema
    }

    /// This provider's entry in `TF_REATTACH_PROVIDERS`.
    pub(super) fn attachment(&self) -> (&str, serde_json::Value) {
        let entry = json!({
            "Protocol": "grpc",
            "ProtocolVersion": self.schema().protocol() as u8,
            "Pid": std::process::id(),
            // Without this, the engine would kill that process when it is done with a connection.
            "Test": true,
            "Addr": { "Network": "unix", "String": self.socket },
        });
        (&self.address, entry)
    }

    /// Serves connections until the sender of `is_over` is dropped, and then stops every process.
    pub(super) async fn serve(self, editor: Arc<Editor>, mut is_over: watch::Receiver<()>) {
        let mut connections = JoinSet::new();
        loop {
            let accepted = tokio::select! {
                _ = is_over.changed() => break,
                accepted = self.listener.accept() => accepted,
            };
            let Ok((stream, _)) = accepted else {
                tokio::time::sleep(ACCEPT_PAUSE).await;
                continue;
            };
            let connection = Connection::new(Arc::clone(&self.supply), Arc::clone(&editor));
            connections.spawn(connection.serve(stream, is_over.clone()));
        }
        if let Some(unused) = self.supply.take_first() {
            unused.stop().await;
        }
        connections.join_all().await;
    }
}
