//! Sends the frames of one message in one write.
//!
//! HTTP/2 flushes the headers, the data and the end of a message one by one, and each write wakes the peer. An
//! engine waits for one call before it makes the next, so those wakings add to its wall time.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, BufWriter, ReadBuf};

/// A stream whose flush first lets the other tasks run, for as long as they add to what is written.
pub(super) struct Gathered<S> {
    stream: BufWriter<S>,
    has_grown: bool,
}

impl<S: AsyncWrite> Gathered<S> {
    pub(super) fn new(stream: S) -> Self {
        Self { stream: BufWriter::new(stream), has_grown: false }
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Gathered<S> {
    fn poll_write(mut self: Pin<&mut Self>, task: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.has_grown = true;
        Pin::new(&mut self.stream).poll_write(task, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<io::Result<()>> {
        if std::mem::take(&mut self.has_grown) {
            task.waker().wake_by_ref();
            return Poll::Pending;
        }
        Pin::new(&mut self.stream).poll_flush(task)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(task)
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin> AsyncRead for Gathered<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        task: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(task, buffer)
    }
}

#[cfg(test)]
mod tests {
    use std::task::Waker;

    use super::*;

    #[test]
    fn a_flush_sends_everything_once_nothing_more_comes() {
        let mut task = Context::from_waker(Waker::noop());
        let mut gathered = Gathered::new(Vec::new());
        for frame in ["headers ", "data"] {
            assert!(Pin::new(&mut gathered).poll_write(&mut task, frame.as_bytes()).is_ready());
            assert!(Pin::new(&mut gathered).poll_flush(&mut task).is_pending());
        }
        assert_eq!(gathered.stream.get_ref(), b"");
        assert!(Pin::new(&mut gathered).poll_flush(&mut task).is_ready());
        assert_eq!(gathered.stream.get_ref(), b"headers data");
    }
}
