//! One process of a real provider, started as the engine would start it.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use bytes::Bytes;
use parking_lot::Mutex;
use prost::Message;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, BufReader};
use tokio::net::{TcpStream, UnixStream};
use tokio::process::{ChildStderr, Command};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_util::task::TaskTracker;
use tonic::Request;

use super::logs::{Entry, Level, Log};
use super::tls::Identity;
use super::wire::{PrintedOutput, Protocol};
use crate::RunError;
use crate::process::{Janitor, Role, Surroundings, Watched};
use crate::transport::Upstream;

/// What the engine adds to a provider's environment. The cookie is no secret, and only stops people from running a
/// provider by hand.
const VARIABLES: [(&str, &str); 4] = [
    ("TF_PLUGIN_MAGIC_COOKIE", "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2"),
    ("PLUGIN_PROTOCOL_VERSIONS", "5,6"),
    ("PLUGIN_MIN_PORT", "10000"),
    ("PLUGIN_MAX_PORT", "25000"),
];
/// The engine waits as long for a provider to start, and to stop.
const START_TIME: Duration = Duration::from_secs(60);
const STOP_TIME: Duration = Duration::from_secs(2);
/// The engine shows as much of a crash.
const MAX_CRASH_LINES: usize = 100;

/// What all provider processes of a run share.
pub(super) struct Processes {
    pub(super) janitor: Arc<Janitor>,
    identity: Identity,
    /// One task for each process, which ends with it.
    tasks: TaskTracker,
    crashes: Mutex<Vec<String>>,
}

/// Starts providers for one engine.
pub(super) struct Launcher {
    pub(super) processes: Arc<Processes>,
    pub(super) surroundings: Surroundings,
    pub(super) log: Log,
}

/// The process is asked to end when this is dropped, so each call holds on to it.
pub(super) struct Plugin {
    pub(super) upstream: Upstream,
    pub(super) protocol: Protocol,
    in_use: oneshot::Sender<()>,
    /// Closes when the process has ended.
    running: oneshot::Receiver<()>,
}

/// A provider's first line, such as `1|5|unix|/tmp/plugin1|grpc|CERTIFICATE`.
#[derive(Debug, PartialEq)]
struct Handshake {
    protocol: Protocol,
    endpoint: Endpoint,
    /// Empty if the provider speaks no TLS.
    certificate: Vec<u8>,
}

#[derive(Debug, PartialEq)]
enum Endpoint {
    Unix(PathBuf),
    Tcp(String),
}

impl Processes {
    pub(super) fn new(janitor: Arc<Janitor>) -> Result<Arc<Self>, RunError> {
        let identity = Identity::new().map_err(|cause| RunError::system("make a certificate", cause))?;
        Ok(Arc::new(Self { janitor, identity, tasks: TaskTracker::new(), crashes: Mutex::default() }))
    }

    /// Waits for the processes that are no longer in use to end, and gives the traces of all that have crashed.
    pub(super) async fn finish(&self) -> Vec<String> {
        self.tasks.close();
        // One that a call still holds is killed with the runtime.
        _ = timeout(3 * STOP_TIME, self.tasks.wait()).await;
        std::mem::take(&mut self.crashes.lock())
    }
}

impl Plugin {
    /// Releases the process, and waits until it has ended or has been killed.
    pub(super) async fn end(self) {
        drop(self.in_use);
        _ = self.running.await;
    }
}

impl Launcher {
    pub(super) async fn launch(self: &Arc<Self>, executable: &Path) -> Result<Plugin, RunError> {
        let name = executable.file_name().unwrap_or_default().display().to_string();
        let failed = |cause: String| RunError::provider(format!("cannot start {name}: {cause}"));
        let mut command = Command::new(executable);
        command.envs(VARIABLES).stdout(Stdio::piped()).stderr(Stdio::piped());
        if self.surroundings.variable("TF_DISABLE_PLUGIN_TLS").is_none() {
            command.env("PLUGIN_CLIENT_CERT", self.processes.identity.pem());
        }
        let spawned = self.surroundings.spawn(&mut command, &self.processes.janitor, Role::Plugin);
        let mut process = spawned.map_err(|cause| failed(cause.to_string()))?;
        log::debug!("event=provider-started file={name} pid={}", process.id());
        let (Some(stdout), Some(stderr)) = (process.child.stdout.take(), process.child.stderr.take()) else {
            return Err(failed("its output cannot be read".into()));
        };
        let log_reader = tokio::spawn(Arc::clone(self).read_log(stderr, name.clone()));

        let mut stdout = BufReader::new(stdout);
        let mut line = String::new();
        match timeout(START_TIME, stdout.read_line(&mut line)).await {
            Err(_) => return Err(failed("it did not answer in time".into())),
            Ok(Err(cause)) => return Err(failed(format!("its first line cannot be read: {cause}"))),
            Ok(Ok(0)) => {
                _ = timeout(STOP_TIME, log_reader).await;
                let status = timeout(STOP_TIME, process.wait()).await.ok().and_then(Result::ok);
                let status = status.map(|status| format!(" ({status})")).unwrap_or_default();
                return Err(failed(format!(
                    "it ended before it listened{status}. TF_LOG=debug shows what it printed"
                )));
            }
            Ok(Ok(_)) => {}
        }
        tokio::spawn(async move { tokio::io::copy(&mut stdout, &mut tokio::io::sink()).await });

        let Handshake { protocol, endpoint, certificate } =
            Handshake::read(&line).map_err(|cause| failed(cause.into()))?;
        let upstream =
            self.connect(endpoint, certificate).await.map_err(|cause| failed(cause.to_string()))?;
        tokio::spawn(Arc::clone(self).read_printed_output(upstream.clone(), name));
        let (in_use, released) = oneshot::channel();
        let (runs, running) = oneshot::channel();
        self.processes.tasks.spawn(supervise(process, upstream.clone(), released, runs, log_reader));
        Ok(Plugin { upstream, protocol, in_use, running })
    }

    async fn connect(&self, endpoint: Endpoint, certificate: Vec<u8>) -> io::Result<Upstream> {
        match endpoint {
            Endpoint::Unix(path) => {
                let path = self.surroundings.folder.join(path);
                let stream = UnixStream::connect(&path).await?;
                // One connection is all that is needed, so nobody else gets one, and a kill leaves no file.
                _ = fs::remove_file(&path);
                self.speak_over(stream, certificate).await
            }
            Endpoint::Tcp(address) => {
                let stream = TcpStream::connect(address).await?;
                stream.set_nodelay(true)?;
                self.speak_over(stream, certificate).await
            }
        }
    }

    async fn speak_over(
        &self,
        stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
        certificate: Vec<u8>,
    ) -> io::Result<Upstream> {
        let upstream = if certificate.is_empty() {
            Upstream::over(stream).await
        } else {
            Upstream::over(self.processes.identity.connect(stream, certificate).await?).await
        };
        upstream.map_err(io::Error::other)
    }

    /// Passes a provider's standard error on to the log, and keeps the trace of a crash.
    async fn read_log(self: Arc<Self>, stderr: ChildStderr, name: String) {
        let mut lines = BufReader::new(stderr).split(b'\n');
        let mut trace = Vec::new();
        while let Ok(Some(line)) = lines.next_segment().await {
            let is_trace =
                !trace.is_empty() || line.starts_with(b"panic: ") || line.starts_with(b"fatal error: ");
            let is_log_entry = line.starts_with(b"{");
            if is_trace && !is_log_entry && trace.len() < MAX_CRASH_LINES {
                trace.push(String::from_utf8_lossy(&line).replace('\t', "    "));
            }
            if self.log.is_on() {
                self.log.write(&name, Entry::read(&String::from_utf8_lossy(&line)));
            }
        }
        if !trace.is_empty() {
            self.processes.crashes.lock().push(format!("{name} crashed:\n{}", trace.join("\n")));
        }
    }

    /// A provider in Go sends what it prints over a call of its own, and would block if nobody made that call.
    async fn read_printed_output(self: Arc<Self>, upstream: Upstream, name: String) {
        let Ok(response) =
            upstream.streaming("/plugin.GRPCStdio/StreamStdio", Request::new(Bytes::new())).await
        else {
            return;
        };
        let mut messages = response.into_inner();
        while let Ok(Some(message)) = messages.message().await {
            let PrintedOutput { data } = PrintedOutput::decode(message).unwrap_or_default();
            let text = format!("unexpected data: {:?}", String::from_utf8_lossy(&data).trim());
            self.log.write(&name, Entry::plain(Level::Warn, text));
        }
    }
}

/// Once a provider is released, asks it to end, so that it can tidy up, and kills it if it does not.
async fn supervise(
    mut process: Watched,
    upstream: Upstream,
    released: oneshot::Receiver<()>,
    runs: oneshot::Sender<()>,
    log_reader: JoinHandle<()>,
) {
    tokio::select! {
        _ = process.wait() => {}
        _ = released => {
            let ask = async {
                _ = upstream.unary("/plugin.GRPCController/Shutdown", Request::new(Bytes::new())).await;
                process.wait().await
            };
            if timeout(STOP_TIME, ask).await.is_err() {
                _ = process.child.start_kill();
                _ = process.wait().await;
            }
        }
    }
    log::debug!("event=provider-ended pid={}", process.id());
    drop(runs);
    // A program that the provider has started may hold its log open.
    _ = timeout(STOP_TIME, log_reader).await;
}

impl Handshake {
    fn read(line: &str) -> Result<Self, &'static str> {
        let parts: Vec<_> = line.trim().split('|').collect();
        let ["1", version, network, address, "grpc", ref rest @ ..] = parts[..] else {
            return Err("its first line is not that of a gRPC plugin");
        };
        let protocol = match version {
            "5" => Protocol::Five,
            "6" => Protocol::Six,
            _ => return Err("it speaks neither plugin protocol 5 nor 6"),
        };
        let endpoint = match network {
            "unix" => Endpoint::Unix(address.into()),
            // To Go, an address with no host is one of this machine.
            "tcp" if address.starts_with(':') => Endpoint::Tcp(format!("localhost{address}")),
            "tcp" => Endpoint::Tcp(address.to_owned()),
            _ => return Err("it listens neither on a Unix socket nor on TCP"),
        };
        let certificate = BASE64_STANDARD_NO_PAD.decode(rest.first().unwrap_or(&"").trim_end_matches('='));
        Ok(Self {
            protocol,
            endpoint,
            certificate: certificate.map_err(|_| "its certificate is not in base64")?,
        })
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("1|5|unix|/s|grpc|\n", Protocol::Five, Endpoint::Unix("/s".into()), b"")]
    #[case("1|6|unix|/s|grpc\n", Protocol::Six, Endpoint::Unix("/s".into()), b"")]
    #[case("1|6|tcp|127.0.0.1:1234|grpc|YWJjZA\n", Protocol::Six, Endpoint::Tcp("127.0.0.1:1234".into()), b"abcd")]
    fn a_handshake_is_read(
        #[case] line: &str,
        #[case] protocol: Protocol,
        #[case] endpoint: Endpoint,
        #[case] certificate: &[u8],
    ) {
        assert_eq!(
            Handshake::read(line),
            Ok(Handshake { protocol, endpoint, certificate: certificate.to_vec() })
        );
    }

    #[rstest]
    #[case("1|7|unix|/s|grpc|\n")]
    #[case("1|4|unix|/s|netrpc|\n")]
    #[case("This binary is a plugin.\n")]
    fn any_other_first_line_is_refused(#[case] line: &str) {
        assert!(Handshake::read(line).is_err());
    }
}
