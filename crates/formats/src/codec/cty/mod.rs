//! Values as Terraform and OpenTofu exchange them with providers and store them in saved plans:
//! MessagePack, in the conventions of their type system, cty.
//!
//! The wire says three things that a [`Value`](setwise_model::Value) has no place for: the type that a
//! dynamic value carries along, what is already known of an unknown, and whether a number is binary or
//! decimal. [`decode`] keeps them as annotations, which follow a part of a value wherever it is copied,
//! and [`encode`] writes them again. So what those tools wrote comes back byte for byte.
//!
//! ```
//! use setwise_formats::codec::cty;
//!
//! // An object whose `arn` is unknown, though known not to be null.
//! let bytes = b"\x82\xa3arn\xc7\x03\x0c\x81\x01\xc2\xa4port\x16";
//! let value = cty::decode(bytes, None)?;
//! assert_eq!(value.to_string(), r#"{"arn":"(known after apply)","port":22}"#);
//! assert_eq!(cty::encode(value.view())?, bytes);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod annotation;
mod decode;
mod encode;
mod types;

pub use decode::decode;
pub use encode::{EncodeError, encode};
