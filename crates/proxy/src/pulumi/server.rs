//! Listens in front of each plugin and of the engine's resource monitor, and sorts their calls.

use std::collections::HashMap;
use std::io;
use std::net::Ipv4Addr;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use setwise_ignore::Ruleset;
use setwise_model::Schemas;
use tokio::net::{TcpListener, TcpStream};
use tonic::{Request, Response, Status};

use super::program::Program;
use super::provider::{Provider, Route};
use super::shims::Announcements;
use super::wire::{CallRequest, ConstructRequest, Failure, RunRequest, read, with_field};
use crate::transport::{self, Call, Reply, Upstream, answer_unary};

/// What all connections of a run share.
pub(super) struct Session {
    pub(super) rules: Ruleset,
    pub(super) restores: bool,
    pub(super) catalogue: Schemas,
    pub(super) program: Mutex<Program>,
    /// setwise's port for each address of a resource monitor.
    monitors: Mutex<HashMap<String, u16>>,
}

#[derive(Clone, Copy)]
enum Method {
    Run,
    Construct,
    Call,
    Register,
    Abilities,
    Check,
    Diff,
    Update,
    Read,
}

impl Method {
    fn of(path: &str) -> Option<Self> {
        Some(match path.strip_prefix("/pulumirpc.")? {
            "LanguageRuntime/Run" => Self::Run,
            "ResourceMonitor/RegisterResource" => Self::Register,
            "ResourceProvider/Construct" => Self::Construct,
            "ResourceProvider/Call" => Self::Call,
            "ResourceProvider/Handshake" | "ResourceProvider/Configure" => Self::Abilities,
            "ResourceProvider/Check" => Self::Check,
            "ResourceProvider/Diff" => Self::Diff,
            "ResourceProvider/Update" => Self::Update,
            "ResourceProvider/Read" => Self::Read,
            _ => return None,
        })
    }
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) async fn connect(address: &str) -> Option<Upstream> {
    let stream = TcpStream::connect(address).await.ok()?;
    stream.set_nodelay(true).ok()?;
    Upstream::over(stream).await.ok()
}

impl Session {
    pub(super) fn new(rules: Ruleset, restores: bool) -> Arc<Self> {
        let catalogue = Schemas::builtin();
        Arc::new(Self { rules, restores, catalogue, program: Mutex::default(), monitors: Mutex::default() })
    }

    pub(super) async fn serve(self: Arc<Self>, mut announcements: Announcements) {
        while let Some(announcement) = announcements.next().await {
            // The engine quotes a first line that is no port, and fails.
            let line = match self.listen(announcement.plugin.clone(), announcement.engine.clone()) {
                Ok(port) => port.to_string(),
                Err(cause) => format!("{}: {cause}", Failure::NoPort),
            };
            announcement.answer(line);
        }
    }

    /// Opens a port that stands for `target`. Each method names its service, so one server suits all three.
    fn listen(self: &Arc<Self>, target: String, engine: String) -> io::Result<u16> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let port = listener.local_addr()?.port();
        let listener = TcpListener::from_std(listener)?;
        let provider = Arc::new(Provider::new(Arc::clone(self), engine));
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
        let Some(method) = Method::of(&path) else { return upstream.forward(call).await };
        let route = Route { upstream: &upstream, method: &path };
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
            Method::Run => (9, read::<RunRequest>(&message)?.monitor),
            Method::Construct => (6, read::<ConstructRequest>(&message)?.monitor),
            Method::Call => (12, read::<CallRequest>(&message)?.monitor),
            Method::Register => {
                let registration = read(&message)?;
                let name = lock(&self.program).begin(registration);
                let response = route.send(request, message).await;
                lock(&self.program).end(&name);
                return response;
            }
            Method::Abilities => return provider.learn_abilities(route, request).await,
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
        let port = self.listen(address.clone(), String::new()).map_err(|_| Failure::NoPort)?;
        monitors.insert(address, port);
        Ok(port)
    }
}
