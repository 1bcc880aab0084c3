#![doc = include_str!("../README.md")]

mod glob;
mod matcher;
mod parse;
mod path;

pub use glob::{Glob, Wanted};
pub use matcher::{Cursor, Matcher, selector_field};
pub use parse::PathError;
pub use path::{Path, Segment};
