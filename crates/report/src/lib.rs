#![doc = include_str!("../README.md")]

mod detailed_diff;
mod escape;
mod gate;
mod html;
mod indented;
mod json;
mod markdown;
mod outline;
mod report;
mod schema_listing;
mod sentences;
mod summary;
mod text;
mod wording;

pub use escape::printable;
pub use gate::FailOn;
pub use json::report_schema;
pub use report::{Drift, Report};
pub use schema_listing::describe_schema;
pub use setwise_diff::pulumi::{PropertyDiff, detailed_diff};
pub use wording::Controls;
