#![doc = include_str!("../README.md")]

mod bytes;
mod document;
mod envelope;
mod error;
mod input;
mod pulumi;
mod reader;
mod stream;
mod terraform;

#[cfg(feature = "yaml")]
mod yaml;

pub use bytes::{MAX_BYTES, decode_text};
pub use document::{Document, Syntax};
pub use error::{ReadError, ReadErrorKind};
pub use input::Input;
pub use reader::Reader;
#[cfg(feature = "yaml")]
pub use yaml::parse_yaml;
