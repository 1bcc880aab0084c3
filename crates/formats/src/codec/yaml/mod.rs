//! YAML that keeps the digits of its numbers, its tags, and the quotes of what is ambiguous without them.
//!
//! It is read from the parser's events, because a serde reader would round numbers.
//!
//! ```
//! use setwise_formats::codec::yaml;
//!
//! let text = "countries:\n  - NO\n  - \"no\"\nbucket: !Ref logs\nrate: 1.50\n";
//! assert_eq!(yaml::encode(yaml::decode(text)?.view()), text);
//! # Ok::<(), setwise_formats::ReadError>(())
//! ```

mod comments;
mod edit;
mod layout;
mod lines;
mod lines_only;
mod lookahead;
mod read;
mod repairs;
mod scalar;
mod stream;
mod tag;
mod write;

pub(crate) use comments::loses_comments;
pub use edit::edit;
pub(crate) use edit::edit_lines;
pub(crate) use lines::with_final_break;
pub(crate) use read::Content;
pub use read::decode;
pub(crate) use stream::decode_any;
pub use stream::decode_stream;
pub use write::encode;
pub(crate) use write::encode_stream;
