//! One process of a real provider, started as the engine would start it.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::UnixStream;
use tokio::process::{ChildStderr, Command};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::wire::Protocol;
use crate::RunError;
use crate::process::{Janitor, Role, Watched};
use crate::transport::Upstream;

/// A provider refuses to run without it. It is no secret, and only stops people from running one by hand.
const MAGIC_COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
/// The engine waits as long for a provider to start, and to stop.
const START_TIME: Duration = Duration::from_secs(60);
const STOP_TIME: Duration = Duration::from_secs(2);
/// The engine shows as much of a crash.
const MAX_CRASH_LINES: usize = 100;

/// Starts providers, and collects the traces of those that crash.
#[derive(Clone)]
pub(super) struct Launcher {
    janitor: Arc<Janitor>,
    directory: PathBuf,
    crashes: Arc<Mutex<Vec<String>>>,
}

pub(super) struct Plugin {
    pub(super) upstream: Upstream,
    pub(super) protocol: Protocol,
    running: Mutex<Option<Running>>,
}

struct Running {
    process: Watched,
    log_reader: JoinHandle<()>,
}

impl Launcher {
    /// `directory` is where the engine works, which a provider's relative paths count from.
    pub(super) fn new(janitor: Arc<Janitor>, directory: PathBuf) -> Self {
        Self { janitor, directory, crashes: Arc::default() }
    }

    pub(super) fn directory(&self) -> &Path {
        &self.directory
    }

    pub(super) fn private_folder(&self) -> &Path {
        self.janitor.folder()
    }

    pub(super) fn crash_reports(&self) -> Vec<String> {
        self.crashes.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(super) async fn launch(&self, executable: &Path) -> Result<Plugin, RunError> {
        let name = executable.file_name().unwrap_or_default().display().to_string();
        let failed = |cause: String| RunError::provider(format!("cannot start {name}: {cause}"));
        let mut command = Command::new(executable);
        command
            .current_dir(&self.directory)
            .env("TF_PLUGIN_MAGIC_COOKIE", MAGIC_COOKIE)
            .env("PLUGIN_PROTOCOL_VERSIONS", "5,6")
            .env("PLUGIN_UNIX_SOCKET_DIR", self.private_folder())
            .env_remove("PLUGIN_CLIENT_CERT")
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut process =
            self.janitor.spawn(&mut command, Role::Plugin).map_err(|cause| failed(cause.to_string()))?;
        let (Some(stdout), Some(stderr)) = (process.child.stdout.take(), process.child.stderr.take()) else {
            return Err(failed("its output cannot be read".into()));
        };
        let log_reader = tokio::spawn(keep_only_a_crash(stderr, name.clone(), Arc::clone(&self.crashes)));

        let mut stdout = BufReader::new(stdout);
        let mut line = String::new();
        if timeout(START_TIME, stdout.read_line(&mut line)).await.is_err() {
            return Err(failed("it did not answer in time".into()));
        }
        if line.is_empty() {
            _ = timeout(STOP_TIME, log_reader).await;
            return Err(failed("it ended without a word".into()));
        }
        tokio::spawn(async move { tokio::io::copy(&mut stdout, &mut tokio::io::sink()).await });

        let (protocol, socket) = read_handshake(&line).map_err(|cause| failed(cause.into()))?;
        let socket = self.directory.join(socket);
        let stream = UnixStream::connect(&socket).await.map_err(|cause| failed(cause.to_string()))?;
        // One connection is all that is needed, so nobody else gets one. That also covers an older provider,
        // which makes its socket outside the private folder.
        _ = std::fs::remove_file(&socket);
        let upstream = Upstream::over(stream).await.map_err(|cause| failed(cause.to_string()))?;
        Ok(Plugin { upstream, protocol, running: Mutex::new(Some(Running { process, log_reader })) })
    }
}

impl Plugin {
    /// Asks the provider to end, so that it can tidy up, and kills it if it does not.
    pub(super) async fn stop(&self) {
        let running = self.running.lock().unwrap_or_else(PoisonError::into_inner).take();
        let Some(Running { mut process, log_reader }) = running else { return };
        let ask = async {
            _ = self
                .upstream
                .unary("/plugin.GRPCController/Shutdown", tonic::Request::new(Bytes::new()))
                .await;
            process.wait().await
        };
        if timeout(STOP_TIME, ask).await.is_err() {
            _ = process.child.start_kill();
            _ = process.wait().await;
        }
        // A program that the provider has started may hold its log open.
        _ = timeout(STOP_TIME, log_reader).await;
    }
}

/// Reads a provider's first line, such as `1|5|unix|/tmp/plugin1|grpc|`.
fn read_handshake(line: &str) -> Result<(Protocol, &Path), &'static str> {
    let parts: Vec<_> = line.trim_end().split('|').collect();
    let ["1", version, network, socket, "grpc", ref rest @ ..] = parts[..] else {
        return Err("its first line is not that of a gRPC plugin");
    };
    let protocol = match version {
        "5" => Protocol::Five,
        "6" => Protocol::Six,
        _ => return Err("it speaks neither plugin protocol 5 nor 6"),
    };
    if network != "unix" {
        return Err("it listens on a network port, which any user of this machine could reach");
    }
    if rest.first().is_some_and(|certificate| !certificate.is_empty()) {
        return Err("it insists on TLS, which an attached provider cannot use");
    }
    Ok((protocol, Path::new(socket)))
}

/// Drops a provider's log, which holds requests and values, up to the trace of a crash.
async fn keep_only_a_crash(log: ChildStderr, name: String, crashes: Arc<Mutex<Vec<String>>>) {
    let mut lines = BufReader::new(log).split(b'\n');
    let mut trace = Vec::new();
    while let Ok(Some(line)) = lines.next_segment().await {
        let is_trace =
            !trace.is_empty() || line.starts_with(b"panic: ") || line.starts_with(b"fatal error: ");
        let is_log_entry = line.starts_with(b"{");
        if is_trace && !is_log_entry && trace.len() < MAX_CRASH_LINES {
            trace.push(String::from_utf8_lossy(&line).replace('\t', "    "));
        }
    }
    if !trace.is_empty() {
        let report = format!("{name} crashed:\n{}", trace.join("\n"));
        crashes.lock().unwrap_or_else(PoisonError::into_inner).push(report);
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("1|5|unix|/s|grpc|\n", Some(Protocol::Five))]
    #[case("1|6|unix|/s|grpc\n", Some(Protocol::Six))]
    #[case("1|7|unix|/s|grpc|\n", None)]
    #[case("1|4|unix|/s|netrpc|\n", None)]
    #[case("1|6|tcp|127.0.0.1:1234|grpc|\n", None)]
    #[case("1|6|unix|/s|grpc|MIIB\n", None)]
    #[case("This binary is a plugin.\n", None)]
    fn only_a_private_socket_with_a_known_protocol_is_used(
        #[case] line: &str,
        #[case] expected: Option<Protocol>,
    ) {
        assert_eq!(read_handshake(line).ok(), expected.map(|protocol| (protocol, Path::new("/s"))));
    }
}
