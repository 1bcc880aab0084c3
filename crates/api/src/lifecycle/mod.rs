//! What a tool must do to get from one version of a document to the next, where it makes no plan that says so.
//!
//! No rule of the user's has a say here, since the tool knows of none.

mod fields;
mod objects;
mod sources;
mod templates;

pub(crate) use objects::{of_object, of_renamed};
pub(crate) use templates::of_template;
