#![doc = include_str!("../README.md")]

pub mod functions;
mod program;
mod pulumi;
mod resource;
mod schema;
mod semantics;
mod value;

#[cfg(feature = "providers")]
mod providers;

pub use program::{Definition, Program};
#[cfg(feature = "providers")]
pub use providers::Schemas;
#[cfg(feature = "catalogue")]
pub use providers::{FixedField, Refusal, fixed_fields};
pub use pulumi::{Claim, PULUMI_DEFAULTS, PulumiStep, Record, is_listed_as_default};
pub use resource::{Action, Plan, Resource, ResourceChange, State, Status, Stored, Tool};
pub use schema::{
    Field, Form, NewField, Notation, PartId, Schema, SchemaBuilder, SchemaError, SchemaErrorKind,
    SchemaLookup, SchemaRef, Shape, Twins,
};
pub use semantics::{Defaults, Origin, Semantics, Sides};
pub use value::{
    Builder, Children, KeyConflict, Kind, Mark, Number, Value, ValueError, ValueErrorKind, ValueRef,
    is_unset, pointer_token,
};
