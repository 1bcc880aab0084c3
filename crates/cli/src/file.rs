//! Writes a file whole or not at all.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

/// A longer chain of symbolic links is taken for a loop.
const MAX_LINKS: usize = 40;

/// Puts a finished copy in the file's place. It keeps the file's owner and permissions, and a symbolic link
/// to it. On Linux the copy has no name until then, so an interruption leaves nothing behind.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if let Ok(existing) = fs::metadata(path) {
        if !existing.is_file() {
            return fs::write(path, bytes);
        }
        if existing.permissions().readonly() {
            return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
        }
    }
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut options = AtomicWriteFile::options();
    #[cfg(unix)]
    {
        use atomic_write_file::unix::OpenOptionsExt as _;
        use std::os::unix::fs::OpenOptionsExt as _;
        // A new file is for its owner alone, since it may hold secrets.
        options.mode(0o600).preserve_mode(true).preserve_owner(true);
    }
    let mut copy = options.open(link_target(path)?)?;
    copy.write_all(bytes)?;
    copy.commit()
}

/// The path that symbolic links lead to, which need not exist yet.
fn link_target(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if !path.is_symlink() {
            return Ok(path);
        }
        path = path.parent().unwrap_or(Path::new("")).join(fs::read_link(&path)?);
    }
    Err(io::Error::other("its symbolic links form a loop"))
}
