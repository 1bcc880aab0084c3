//! The side that faces the engine.

use std::convert::Infallible;

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http2;
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_stream::Stream;
use tonic::body::Body;
use tonic::server::Grpc;
use tonic::{Request, Response, Status};

use super::gathered::Gathered;
use super::raw::Raw;
use super::{MAX_HEADERS, MAX_MESSAGE};

/// A call from the engine. The path of its URI is the method.
pub(crate) type Call = hyper::Request<Incoming>;
pub(crate) type Reply = hyper::Response<Body>;

/// Answers the calls of one connection until the engine closes it, or until `dismissed` and the open calls end.
pub(crate) async fn serve<F>(
    stream: impl AsyncRead + AsyncWrite + Unpin + 'static,
    dismissed: impl Future<Output = ()>,
    answer: impl Fn(Call) -> F,
) where
    F: Future<Output = Reply> + Send + 'static,
{
    let service = hyper::service::service_fn(|call| {
        let reply = answer(call);
        async move { Ok::<_, Infallible>(reply.await) }
    });
    let connection = http2::Builder::new(TokioExecutor::new())
        .auto_date_header(false)
        .max_concurrent_streams(None)
        .max_header_list_size(MAX_HEADERS)
        .serve_connection(TokioIo::new(Gathered::new(stream)), service);
    tokio::pin!(connection);
    let outcome = tokio::select! {
        outcome = &mut connection => outcome,
        () = dismissed => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    // An engine may probe a socket, or drop it without a goodbye. Neither is a fault.
    if let Err(cause) = outcome {
        log::trace!("event=connection-ended cause={:?}", cause.to_string());
    }
}

/// The same reply, which keeps `guard` alive until its last message has been sent.
pub(crate) fn holding(reply: Reply, guard: impl Send + 'static) -> Reply {
    reply.map(|body| {
        Body::new(body.map_frame(move |frame| {
            let _held = &guard;
            frame
        }))
    })
}

/// Answers a call that has one message each way.
pub(crate) async fn answer_unary<F>(call: Call, answer: impl FnMut(Request<Bytes>) -> F) -> Reply
where
    F: Future<Output = Result<Response<Bytes>, Status>>,
{
    Grpc::new(Raw).max_decoding_message_size(MAX_MESSAGE).unary(tower::service_fn(answer), call).await
}

/// Answers a call that has one message, and a stream of them in reply.
pub(crate) async fn answer_streaming<F, S>(call: Call, answer: impl FnMut(Request<Bytes>) -> F) -> Reply
where
    F: Future<Output = Result<Response<S>, Status>>,
    S: Stream<Item = Result<Bytes, Status>> + Send + 'static,
{
    let service = tower::service_fn(answer);
    Grpc::new(Raw).max_decoding_message_size(MAX_MESSAGE).server_streaming(service, call).await
}
