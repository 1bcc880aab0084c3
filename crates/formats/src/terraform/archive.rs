//! The zip archive around a saved plan.

use std::borrow::Cow;
use std::io::Cursor;

use zip::ZipArchive;

use super::wire::refuse;
use crate::codec::text::{MAX_BYTES, unpack};
use crate::error::ReadError;

pub(super) struct Archive<'b> {
    zip: ZipArchive<Cursor<&'b [u8]>>,
    unpacked_bytes: usize,
}

impl<'b> Archive<'b> {
    pub(super) fn open(bytes: &'b [u8]) -> Result<Self, ReadError> {
        let zip = ZipArchive::new(Cursor::new(bytes))
            .map_err(|_| refuse("the zip archive is damaged or truncated"))?;
        // Terraform takes the first member of a name, and the zip crate the last.
        if zip.has_duplicate_names() {
            return Err(ReadError::malformed("the archive of this saved plan has a member twice"));
        }
        Ok(Self { zip, unpacked_bytes: 0 })
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.zip.file_names().flatten().map(Cow::into_owned).collect()
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.zip.index_for_name(name).is_some()
    }

    pub(super) fn read(&mut self, name: &str) -> Result<Vec<u8>, ReadError> {
        let member = self.zip.by_name(name);
        let bytes =
            unpack(member.map_err(|_| refuse(format_args!("the archive has no readable `{name}`")))?)?;
        // The plan and its state may each reach the limit for one file. Beyond that, the archive is a bomb.
        self.unpacked_bytes += bytes.len();
        if self.unpacked_bytes > 2 * MAX_BYTES {
            let cause = format!("the archive unpacks past the limit of {} MiB", (2 * MAX_BYTES) >> 20);
            return Err(ReadError::limit(cause));
        }
        Ok(bytes)
    }
}
