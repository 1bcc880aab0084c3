//! The text of a large input, a piece at a time, so that all of it is never in memory.

use std::io::Read;

use encoding_rs::{Decoder, UTF_8};

use super::text::MAX_BYTES;

/// Small enough to stay in the processor's cache from being read to being parsed.
const PIECE_BYTES: usize = 32 << 10;

/// Yields text in UTF-8, or in whatever a byte order mark says. It ends early at any fault.
pub(crate) struct Pieces<R> {
    source: R,
    decoder: Decoder,
    buffer: Vec<u8>,
    total_bytes: usize,
    state: State,
}

#[derive(PartialEq, Eq)]
enum State {
    Reading,
    Complete,
    Failed,
}

impl<R: Read> Pieces<R> {
    pub(crate) fn new(source: R) -> Self {
        let buffer = Vec::with_capacity(PIECE_BYTES);
        Self { source, decoder: UTF_8.new_decoder(), buffer, total_bytes: 0, state: State::Reading }
    }

    /// Whether the pieces so far are the whole input.
    pub(crate) fn is_complete(&self) -> bool {
        self.state == State::Complete
    }

    fn read_piece(&mut self) -> Option<String> {
        self.buffer.clear();
        let size = self.source.by_ref().take(PIECE_BYTES as u64).read_to_end(&mut self.buffer).ok()?;
        self.total_bytes += size;
        let is_last = size < PIECE_BYTES;
        let mut text = String::with_capacity(self.decoder.max_utf8_buffer_length(size)?);
        let (_, _, had_errors) = self.decoder.decode_to_string(&self.buffer, &mut text, is_last);
        if had_errors || self.total_bytes > MAX_BYTES {
            return None;
        }
        if is_last {
            self.state = State::Complete;
        }
        Some(text)
    }
}

impl<R: Read> Iterator for Pieces<R> {
    type Item = String;

    fn next(&mut self) -> Option<String> {
        if self.state != State::Reading {
            return None;
        }
        let piece = self.read_piece();
        if piece.is_none() {
            self.state = State::Failed;
        }
        piece
    }
}
