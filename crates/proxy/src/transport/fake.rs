//! A plugin for the tests, which records its calls and answers as it is told.

use std::net::Ipv4Addr;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tonic::{Request, Response, Status};

use super::{answer_unary, serve};

/// One call, as the plugin got it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Recorded {
    /// Counts the plugin's connections from 0. The proxy makes one to each process.
    pub(crate) connection: usize,
    /// The last part of the method's path.
    pub(crate) method: String,
    pub(crate) message: Bytes,
    /// The value of the header `x-test`.
    pub(crate) header: Option<String>,
}

pub(crate) struct Fake {
    pub(crate) port: u16,
    calls: Arc<Mutex<Vec<Recorded>>>,
}

impl Fake {
    pub(crate) async fn start(
        answer: impl Fn(&Recorded) -> Result<Bytes, Status> + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        let fake = Self { port: listener.local_addr().unwrap().port(), calls: Arc::default() };
        let calls = Arc::clone(&fake.calls);
        let record_and_answer = Arc::new(move |call: Recorded| {
            calls.lock().push(call.clone());
            answer(&call)
        });
        tokio::spawn(async move {
            for connection in 0.. {
                let (stream, _) = listener.accept().await.unwrap();
                stream.set_nodelay(true).unwrap();
                let record_and_answer = Arc::clone(&record_and_answer);
                tokio::spawn(serve(stream, std::future::pending(), move |call| {
                    let method = call.uri().path().rsplit('/').next().unwrap().to_owned();
                    let record_and_answer = Arc::clone(&record_and_answer);
                    answer_unary(call, move |request: Request<Bytes>| {
                        let header =
                            request.metadata().get("x-test").map(|value| value.to_str().unwrap().to_owned());
                        let call = Recorded {
                            connection,
                            method: method.clone(),
                            message: request.into_inner(),
                            header,
                        };
                        std::future::ready(record_and_answer(call).map(Response::new))
                    })
                }));
            }
        });
        fake
    }

    pub(crate) fn calls(&self) -> Vec<Recorded> {
        self.calls.lock().clone()
    }

    pub(crate) fn calls_of(&self, method: &str) -> Vec<Recorded> {
        self.calls().into_iter().filter(|call| call.method == method).collect()
    }
}

/// A request whose header `x-test` has this value.
pub(crate) fn request_with_header(message: Bytes, header: &str) -> Request<Bytes> {
    let mut request = Request::new(message);
    request.metadata_mut().insert("x-test", header.parse().unwrap());
    request
}

/// Writes a shell script. Another process does it, since a file that this one has had open for writing cannot be run
/// while a child that another thread has just started still holds it.
pub(crate) fn write_script(path: &std::path::Path, lines: &str) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut writer = std::process::Command::new("/bin/sh");
    writer
        .args(["-c", r#"printf '#!/bin/sh\n%s\n' "$2" > "$1" && chmod +x "$1""#, "sh"])
        .arg(path)
        .arg(lines);
    assert!(writer.status().unwrap().success());
}
