//! Reads the two sides of a diff.

use setwise_formats::Reader;

use crate::error::Error;
use crate::source::{Named, Source};

/// Where a side has fewer bytes than this, starting threads costs more than it saves.
#[cfg(feature = "parallel")]
const MIN_FOR_THREADS: usize = 256 << 10;

/// Reads one after the other where threads are not wanted, or cannot be started. If both are broken, the
/// error is always that of the old one.
pub(crate) fn read(old: Source<'_>, new: Source<'_>, reader: Reader<'_>) -> Result<(Named, Named), Error> {
    #[cfg(feature = "parallel")]
    if old.content.size().min(new.content.size()) >= MIN_FOR_THREADS
        && let Ok(pool) = rayon::ThreadPoolBuilder::new().num_threads(2).build()
    {
        let (old, new) = pool.join(|| old.read(reader), || new.read(reader));
        return Ok((old?, new?));
    }
    Ok((old.read(reader)?, new.read(reader)?))
}
