//! Listens in front of each plugin, of the engine's resource monitor and of a program's callbacks, and sorts their calls.

use std::io;
use std::net::Ipv4Addr;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use tokio::net::{TcpListener, TcpStream};
use tonic::Request;

use super::failure::Failure;
use super::mapping_cache::MappingCache;
use super::needs::{InvokeRequest, LookupRequest, MethodRequest, PackageRequest};
use super::provider::{Answer, Provider, Route};
use super::session::Session;
use super::source_plugin;
use super::wire::{CallRequest, ConstructRequest, Requirements, RunRequest, read, with_field};
use crate::transport::{self, Call, Reply, Upstream, answer_streaming, answer_unary};

/// What `dotnet run` prints for a terminal's progress bar, also where there is no terminal. The engine skips it.
const PROGRESS_CODES: [&str; 2] = ["\x1b]9;4;3;\x1b\\", "\x1b]9;4;0;\x1b\\"];
/// How long to wait after a connection could not be accepted, as when no file descriptor is left.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// The calls with one message each way that setwise looks into.
#[derive(Clone, Copy)]
enum Method {
    Requirements,
    Run,
    Construct,
    Call,
    Register,
    RegisterPackage,
    RegisterTransform,
    Invoke,
    Lookup,
    Invocation,
    Callback,
    Abilities,
    Parameterize,
    Check,
    Diff,
    Update,
    Read,
}

impl Method {
    fn of(path: &str) -> Option<Self> {
        Some(match path.strip_prefix("/pulumirpc.")? {
            "LanguageRuntime/GetRequiredPackages" | "LanguageRuntime/GetRequiredPlugins" => {
                Self::Requirements
            }
            "LanguageRuntime/Run" => Self::Run,
            "ResourceMonitor/RegisterResource" => Self::Register,
            "ResourceMonitor/RegisterPackage" => Self::RegisterPackage,
            "ResourceMonitor/RegisterStackTransform" => Self::RegisterTransform,
            "ResourceMonitor/Invoke" => Self::Invoke,
            "ResourceMonitor/ReadResource" => Self::Lookup,
            "ResourceMonitor/Call" => Self::Invocation,
            "Callbacks/Invoke" => Self::Callback,
            "ResourceProvider/Construct" => Self::Construct,
            "ResourceProvider/Call" => Self::Call,
            "ResourceProvider/Handshake" | "ResourceProvider/Configure" => Self::Abilities,
            "ResourceProvider/Parameterize" => Self::Parameterize,
            "ResourceProvider/Check" => Self::Check,
            "ResourceProvider/Diff" => Self::Diff,
            "ResourceProvider/Update" => Self::Update,
            "ResourceProvider/Read" => Self::Read,
            _ => return None,
        })
    }
}

pub(super) async fn connect(address: &str) -> io::Result<Upstream> {
    let stream = TcpStream::connect(address).await?;
    stream.set_nodelay(true)?;
    Upstream::over(stream).await.map_err(io::Error::other)
}

/// The port in a plugin's first line.
pub(super) fn port_in(line: &str) -> Option<u16> {
    PROGRESS_CODES.iter().fold(line.to_owned(), |line, code| line.replace(code, "")).trim().parse().ok()
}

impl Session {
    /// Gets in front of a plugin that has printed its port, and gives the line that the engine is to read.
    pub(super) fn cover(
        self: &Arc<Self>,
        first_line: &str,
        engine: &str,
        cache: Option<MappingCache>,
    ) -> String {
        // The engine quotes a first line that is no port, and fails.
        let Some(port) = port_in(first_line) else {
            return format!("a plugin has printed no port, but: {}", first_line.trim_end());
        };
        match self.listen(format!("127.0.0.1:{port}"), engine, cache) {
            Ok(port) => port.to_string(),
            Err(cause) => self.stop(Failure::NoPort(cause)).message().to_owned(),
        }
    }

    /// Opens a port that stands for `target`. Each method names its service, so one server suits them all.
    fn listen(
        self: &Arc<Self>,
        target: String,
        engine: &str,
        cache: Option<MappingCache>,
    ) -> io::Result<u16> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let port = listener.local_addr()?.port();
        let listener = TcpListener::from_std(listener)?;
        let provider = Arc::new(Provider::new(Arc::clone(self), engine, cache));
        let session = Arc::clone(self);
        tokio::spawn(async move {
            loop {
                match listener.accept().await {
                    Ok((stream, _)) => {
                        _ = tokio::spawn(Arc::clone(&session).relay(
                            stream,
                            target.clone(),
                            Arc::clone(&provider),
                        ))
                    }
                    Err(cause) => {
                        log::debug!("event=accept-failed cause={:?}", cause.to_string());
                        tokio::time::sleep(ACCEPT_PAUSE).await;
                    }
                }
            }
        });
        Ok(port)
    }

    /// The future is boxed because a call can open a further port, which leads back here.
    fn relay(
        self: Arc<Self>,
        stream: TcpStream,
        target: String,
        provider: Arc<Provider>,
    ) -> Pin<Box<dyn Future<Output = ()> + Send>> {
        Box::pin(async move {
            // The caller then finds its connection closed, as it would find the target's.
            let upstream = match connect(&target).await {
                Ok(upstream) => upstream,
                Err(cause) => {
                    return log::debug!("event=connect-failed target={target} cause={:?}", cause.to_string());
                }
            };
            _ = stream.set_nodelay(true);
            let answer = move |call| Arc::clone(&self).answer(call, upstream.clone(), Arc::clone(&provider));
            transport::serve(stream, std::future::pending(), answer).await;
        })
    }

    async fn answer(self: Arc<Self>, call: Call, upstream: Upstream, provider: Arc<Provider>) -> Reply {
        let path = call.uri().path().to_owned();
        log::trace!("event=call method={path}");
        let route = Route { upstream: &upstream, method: &path };
        if path == "/pulumirpc.LanguageRuntime/RunPlugin" {
            return answer_streaming(call, |request| source_plugin::run(&self, route, request)).await;
        }
        let Some(method) = Method::of(&path) else { return upstream.forward(call).await };
        answer_unary(call, |request| self.edit(method, route, &provider, request)).await
    }

    async fn edit(
        self: &Arc<Self>,
        method: Method,
        route: Route<'_>,
        provider: &Provider,
        request: Request<Bytes>,
    ) -> Answer {
        let mut message = request.get_ref().clone();
        match method {
            Method::Run => {
                let run: RunRequest = read(&message)?;
                self.begin_program(&run).await.map_err(|error| self.refuse(error))?;
                message = self.with_monitor(&message, RunRequest::MONITOR, run.monitor)?;
            }
            Method::Construct => {
                let ConstructRequest { monitor } = read(&message)?;
                message = self.with_monitor(&message, ConstructRequest::MONITOR, monitor)?;
            }
            Method::Call => {
                let CallRequest { monitor } = read(&message)?;
                message = self.with_monitor(&message, CallRequest::MONITOR, monitor)?;
            }
            Method::RegisterTransform => message = self.watched_transform(&message)?,
            Method::RegisterPackage => {
                self.prepare_for(Some(read::<PackageRequest>(&message)?.plugin())).await?
            }
            Method::Invoke => self.prepare_for(read::<InvokeRequest>(&message)?.plugin()).await?,
            Method::Lookup => self.prepare_for(read::<LookupRequest>(&message)?.plugin()).await?,
            Method::Invocation => self.prepare_for(read::<MethodRequest>(&message)?.plugin()).await?,
            Method::Requirements => {
                let response = route.send(request, message).await?;
                let Requirements { plugins } = read(response.get_ref())?;
                self.require(&plugins).await.map_err(|error| self.refuse(error))?;
                self.require_saved().await.map_err(|error| self.refuse(error))?;
                return Ok(response);
            }
            Method::Register => return self.register(route, request).await,
            Method::Callback => return self.call_back(route, request).await,
            Method::Abilities => return provider.learn_abilities(route, request).await,
            Method::Parameterize => return provider.parameterize(route, request).await,
            Method::Check => return provider.check(route, request).await,
            Method::Diff => return provider.diff(route, request).await,
            Method::Update => return provider.update(route, request).await,
            Method::Read => return provider.read(route, request).await,
        }
        route.send(request, message).await
    }

    fn with_monitor(
        self: &Arc<Self>,
        message: &Bytes,
        field: u32,
        monitor: String,
    ) -> Result<Bytes, Failure> {
        if monitor.is_empty() {
            Ok(message.clone())
        } else {
            with_field(message, field, &[self.address_for(monitor)?])
        }
    }

    /// The address at which setwise stands for `target`.
    pub(super) fn address_for(self: &Arc<Self>, target: String) -> Result<String, Failure> {
        let mut ports = self.ports.lock();
        let port = match ports.get(&target) {
            Some(&port) => port,
            None => {
                let port = self.listen(target.clone(), "", None).map_err(Failure::NoPort)?;
                *ports.entry(target).or_insert(port)
            }
        };
        Ok(format!("127.0.0.1:{port}"))
    }
}
