//! Where the bytes of a source are.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;

use setwise_formats::{Input, MAX_BYTES, Reader};

#[derive(Clone)]
pub(crate) enum Content<'b> {
    Bytes(Cow<'b, [u8]>),
    File(PathBuf),
}

impl Content<'_> {
    /// 0 for a pipe, and for a file that cannot be read.
    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::File(path) => path.metadata().map_or(0, |file| file.len().try_into().unwrap_or(usize::MAX)),
        }
    }

    /// Of a file past the limit, only enough for the reader to refuse it.
    pub(crate) fn bytes(&self) -> io::Result<Cow<'_, [u8]>> {
        match self {
            Self::Bytes(bytes) => Ok(Cow::Borrowed(bytes)),
            Self::File(path) => {
                let mut bytes = Vec::with_capacity(self.size().min(MAX_BYTES) + 1);
                File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
                Ok(Cow::Owned(bytes))
            }
        }
    }

    /// See [`Reader::try_read_json`]. A pipe is not tried, since it could not be read a second time.
    pub(crate) fn try_read_json(&self, reader: Reader<'_>) -> Option<Input> {
        match self {
            Self::File(path) if path.is_file() => reader.try_read_json(File::open(path).ok()?, self.size()),
            _ => None,
        }
    }
}
