//! Encodings of one value. A codec guesses nothing, and knows no plan or state.
//!
//! A codec is public only if decoding what it has encoded gives the same value again.

#[cfg(feature = "cty")]
pub mod cty;
pub(crate) mod json;
pub(crate) mod pieces;
#[cfg(feature = "protobuf")]
pub mod protobuf;
pub mod pulumi;
pub(crate) mod text;
#[cfg(feature = "yaml")]
pub mod yaml;
