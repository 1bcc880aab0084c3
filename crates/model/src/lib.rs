#![doc = include_str!("../README.md")]

pub mod functions;
mod resource;
mod schema;
mod value;

#[cfg(feature = "providers")]
mod providers;

#[cfg(feature = "providers")]
pub use providers::Schemas;
pub use resource::{Action, Claim, Plan, Record, Resource, ResourceChange, State, Status, Tool};
pub use schema::{
    Field, Form, NewField, PartId, Schema, SchemaBuilder, SchemaError, SchemaErrorKind, SchemaRef, Shape,
};
pub use value::{
    Builder, Children, Kind, Mark, Number, Value, ValueError, ValueErrorKind, ValueRef, pointer_token,
};
