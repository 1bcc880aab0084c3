#![doc = include_str!("../README.md")]

// Each layer uses only those above it in this list.
pub mod codec;
mod context;
mod error;
mod fields;

mod pulumi;
mod terraform;

mod document;
mod format;
mod input;

mod detect;
mod recognise;

mod reader;

pub use codec::text::{MAX_BYTES, decode_text, gunzip};
pub use detect::may_hold_plan;
pub use document::{Document, Syntax};
pub use error::{ReadError, ReadErrorKind};
pub use format::Format;
pub use input::Input;
pub use pulumi::SavedResource;
pub use reader::Reader;
pub use recognise::{Part, Recognised, parts, recognise};
pub use terraform::{ChangeNotes, terraform_type_of};
