//! Listens in front of each plugin and of the engine's resource monitor, and sorts their calls.

use std::io;
use std::net::Ipv4Addr;
use std::pin::Pin;
use std::sync::Arc;

use bytes::Bytes;
use tokio::net::{TcpListener, TcpStream};
use tonic::{Request, Response, Status};

use super::mapping_cache::MappingCache;
use super::provider::{Provider, Route};
use super::session::{Session, lock};
use super::shims::Announcements;
use super::source_plugin;
use super::wire::{CallRequest, ConstructRequest, Failure, Requirements, RunRequest, read, with_field};
use crate::transport::{self, Call, Reply, Upstream, answer_streaming, answer_unary};

/// The calls with one message each way that setwise looks into.
#[derive(Clone, Copy)]
enum Method {
    Requirements,
    Run,
    Construct,
    Call,
    Register,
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

pub(super) async fn connect(address: &str) -> Option<Upstream> {
    let stream = TcpStream::connect(address).await.ok()?;
    stream.set_nodelay(true).ok()?;
    Upstream::over(stream).await.ok()
}

impl Session {
    pub(super) async fn serve(self: Arc<Self>, mut announcements: Announcements) {
        while let Some(announcement) = announcements.next().await {
            let line = self.cover(&announcement.first_line, &announcement.engine, announcement.cache.clone());
            announcement.answer(line);
        }
    }

    /// Gets in front of a plugin that has printed its port, and gives the line that the engine is to read.
    pub(super) fn cover(
        self: &Arc<Self>,
        first_line: &str,
        engine: &str,
        cache: Option<MappingCache>,
    ) -> String {
        // The engine quotes a first line that is no port, and fails.
        let Ok(port) = first_line.trim().parse::<u16>() else {
            return format!("a plugin has printed no port, but: {first_line}");
        };
        match self.listen(format!("127.0.0.1:{port}"), engine.to_owned(), cache) {
            Ok(port) => port.to_string(),
            Err(cause) => format!("{}: {cause}", Failure::NoPort),
        }
    }

    /// Opens a port that stands for `target`. Each method names its service, so one server suits all three.
    fn listen(
        self: &Arc<Self>,
        target: String,
        engine: String,
        cache: Option<MappingCache>,
    ) -> io::Result<u16> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let port = listener.local_addr()?.port();
        let listener = TcpListener::from_std(listener)?;
        let provider = Arc::new(Provider::new(Arc::clone(self), engine, cache));
        let session = Arc::clone(self);
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(Arc::clone(&session).relay(stream, target.clone(), Arc::clone(&provider)));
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
            let Some(upstream) = connect(&target).await else { return };
            _ = stream.set_nodelay(true);
            let answer = move |call| Arc::clone(&self).answer(call, upstream.clone(), Arc::clone(&provider));
            transport::serve(stream, answer).await;
        })
    }

    async fn answer(self: Arc<Self>, call: Call, upstream: Upstream, provider: Arc<Provider>) -> Reply {
        let path = call.uri().path().to_owned();
        if path == "/pulumirpc.ResourceMonitor/RegisterStackTransform" {
            lock(&self.program).has_stack_transform = true;
        }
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
    ) -> Result<Response<Bytes>, Status> {
        let message = request.get_ref().clone();
        let (field, monitor) = match method {
            Method::Run => {
                let run: RunRequest = read(&message)?;
                self.begin_program(&run).await?;
                (RunRequest::MONITOR, run.monitor)
            }
            Method::Construct => (ConstructRequest::MONITOR, read::<ConstructRequest>(&message)?.monitor),
            Method::Call => (CallRequest::MONITOR, read::<CallRequest>(&message)?.monitor),
            Method::Requirements => {
                let response = route.send(request, message).await?;
                self.require(&read::<Requirements>(response.get_ref())?.plugins)?;
                return Ok(response);
            }
            Method::Register => {
                let registration = read(&message)?;
                let name = lock(&self.program).begin(registration);
                let response = route.send(request, message).await;
                lock(&self.program).end(&name);
                return response;
            }
            Method::Abilities => return provider.learn_abilities(route, request).await,
            Method::Parameterize => return provider.parameterize(route, request).await,
            Method::Check => return provider.check(route, request).await,
            Method::Diff => return provider.diff(route, request).await,
            Method::Update => return provider.update(route, request).await,
            Method::Read => return provider.read(route, request).await,
        };
        if monitor.is_empty() {
            return route.send(request, message).await;
        }
        let address = format!("127.0.0.1:{}", self.monitor_port(monitor)?);
        route.send(request, with_field(&message, field, &[address])?).await
    }

    fn monitor_port(self: &Arc<Self>, address: String) -> Result<u16, Failure> {
        let mut monitors = lock(&self.monitors);
        if let Some(&port) = monitors.get(&address) {
            return Ok(port);
        }
        let port = self.listen(address.clone(), String::new(), None).map_err(|_| Failure::NoPort)?;
        monitors.insert(address, port);
        Ok(port)
    }
}
