//! The platform that an engine was built for, which names the folders and checksums of its plugins. It need not be
//! that of setwise: a Mac with an ARM processor also runs an engine for x86-64.

use std::fs::File;
use std::io::Read;
use std::path::Path;

/// In Go's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Platform {
    system: &'static str,
    processor: &'static str,
}

const PROCESSORS: [&str; 4] = ["amd64", "arm64", "386", "arm"];
/// An executable's header tells its processor within this many bytes.
const HEADER_LENGTH: usize = 20;

impl Platform {
    pub(crate) const OWN: Self = Self {
        system: if cfg!(target_os = "macos") { "darwin" } else { "linux" },
        processor: if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" },
    };

    /// `None` for a script, and for an executable that is for several processors.
    pub(crate) fn of_executable(path: &Path) -> Option<Self> {
        let mut header = [0; HEADER_LENGTH];
        File::open(path).ok()?.read_exact(&mut header).ok()?;
        let (system, processor) = match header {
            [0x7f, b'E', b'L', b'F', .., 62, 0] => ("linux", "amd64"),
            [0x7f, b'E', b'L', b'F', .., 183, 0] => ("linux", "arm64"),
            [0x7f, b'E', b'L', b'F', .., 3, 0] => ("linux", "386"),
            [0x7f, b'E', b'L', b'F', .., 40, 0] => ("linux", "arm"),
            [0xcf, 0xfa, 0xed, 0xfe, 7, 0, 0, 1, ..] => ("darwin", "amd64"),
            [0xcf, 0xfa, 0xed, 0xfe, 12, 0, 0, 1, ..] => ("darwin", "arm64"),
            _ => return None,
        };
        Some(Self { system, processor })
    }

    /// Those that this machine may be able to run, its own first.
    pub(crate) fn candidates() -> impl Iterator<Item = Self> {
        [Self::OWN].into_iter().chain(PROCESSORS.map(|processor| Self { processor, ..Self::OWN }))
    }

    /// Terraform puts `_` between the two words, and Pulumi `-`.
    pub(crate) fn name(self, separator: char) -> String {
        format!("{}{separator}{}", self.system, self.processor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_tells_the_platform() {
        assert_eq!(Platform::of_executable(&std::env::current_exe().unwrap()), Some(Platform::OWN));
        let file = tempfile::NamedTempFile::new().unwrap();
        let name_for = |start: &[u8]| {
            std::fs::write(&file, [start, &[0; HEADER_LENGTH]].concat()).unwrap();
            Platform::of_executable(file.path()).map(|platform| platform.name('_'))
        };
        assert_eq!(name_for(&[0xcf, 0xfa, 0xed, 0xfe, 7, 0, 0, 1]).as_deref(), Some("darwin_amd64"));
        assert_eq!(name_for(b"#!/bin/sh\n"), None);
    }
}
