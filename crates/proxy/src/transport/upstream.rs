//! The side that faces a plugin.

use bytes::Bytes;
use hyper::Uri;
use hyper::body::Incoming;
use hyper::client::conn::http2::{self, SendRequest};
use hyper::http::uri::PathAndQuery;
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::io::{AsyncRead, AsyncWrite};
use tonic::body::Body;
use tonic::client::Grpc;
use tonic::{Request, Response, Status, Streaming};
use tower::util::BoxCloneService;

use super::gathered::Gathered;
use super::raw::Raw;
use super::{Call, MAX_HEADERS, MAX_MESSAGE, Reply};
use crate::error::with_causes;

/// One connection to a plugin. It is never made again: a new one could reach a plugin that lacks its settings.
#[derive(Clone)]
pub(crate) struct Upstream {
    sender: SendRequest<Body>,
}

impl Upstream {
    pub(crate) async fn over(
        stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    ) -> hyper::Result<Self> {
        let stream = TokioIo::new(Gathered::new(stream));
        let (sender, connection) = http2::Builder::new(TokioExecutor::new())
            .max_header_list_size(MAX_HEADERS)
            .handshake(stream)
            .await?;
        tokio::spawn(connection);
        Ok(Self { sender })
    }

    /// Passes a call on as it is, with its headers, trailers and cancellation, and streams both ways.
    pub(crate) async fn forward(&self, call: Call) -> Reply {
        match self.clone().send(call.map(Body::new)).await {
            Ok(reply) => reply.map(Body::new),
            Err(status) => status.into_http(),
        }
    }

    /// Makes a call that has one message each way.
    pub(crate) async fn unary(
        &self,
        method: &str,
        request: Request<Bytes>,
    ) -> Result<Response<Bytes>, Status> {
        self.client().unary(request, path_of(method)?, Raw).await
    }

    /// Makes a call that has one message, and a stream of them in reply.
    pub(crate) async fn streaming(
        &self,
        method: &str,
        request: Request<Bytes>,
    ) -> Result<Response<Streaming<Bytes>>, Status> {
        self.client().server_streaming(request, path_of(method)?, Raw).await
    }

    fn client(&self) -> Grpc<BoxCloneService<hyper::Request<Body>, hyper::Response<Incoming>, Status>> {
        let upstream = self.clone();
        let service = BoxCloneService::new(tower::service_fn(move |request| upstream.clone().send(request)));
        Grpc::with_origin(service, Uri::from_static("http://localhost"))
            .max_decoding_message_size(MAX_MESSAGE)
    }

    /// Engines take `Unavailable` to mean that the plugin has died, and say so in their own words.
    async fn send(mut self, request: hyper::Request<Body>) -> Result<hyper::Response<Incoming>, Status> {
        self.sender.send_request(request).await.map_err(|cause| {
            Status::unavailable(format!("the plugin does not answer: {}", with_causes(&cause)))
        })
    }
}

fn path_of(method: &str) -> Result<PathAndQuery, Status> {
    PathAndQuery::try_from(method)
        .map_err(|cause| Status::internal(format!("{method} is no valid method: {cause}")))
}
