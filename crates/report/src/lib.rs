#![doc = include_str!("../README.md")]

mod detailed_diff;
mod escape;
mod html;
mod json;
mod markdown;
mod outline;
mod report;
mod schema_listing;
mod summary;
mod text;

pub use detailed_diff::{PropertyDiff, detailed_diff};
pub use escape::printable;
pub use json::report_schema;
pub use report::{FailOn, Report};
pub use schema_listing::describe_schema;
