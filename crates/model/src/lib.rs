#![doc = include_str!("../README.md")]

mod resource;
mod schema;
mod value;

#[cfg(feature = "providers")]
mod providers;
#[cfg(feature = "providers")]
mod recognise;

#[cfg(feature = "providers")]
pub use providers::Schemas;
#[cfg(feature = "providers")]
pub use recognise::{Part, Recognised};
pub use resource::{Action, Claim, Plan, Record, Resource, ResourceChange, State, Status, Tool};
pub use schema::{Field, Schema, SchemaError, SchemaErrorKind, SchemaRef, Shape};
pub use value::{
    Builder, Children, Kind, Mark, Number, Value, ValueError, ValueErrorKind, ValueRef, pointer_token,
};
