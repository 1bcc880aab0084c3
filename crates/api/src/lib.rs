#![doc = include_str!("../README.md")]

mod content;
mod diff;
mod documents;
mod error;
mod gate;
mod generated_names;
mod ignore;
mod ignore_each;
mod lifecycle;
mod other_readings;
mod outcome;
mod plan;
mod schemas;
mod settings;
mod sides;
mod source;
mod subjects;
mod suggest;
mod trees;
mod verify;
mod warning;

pub use diff::{diff, diff_versions};
pub use error::{Error, ErrorKind};
pub use ignore::{Rewritten, ignore};
pub use outcome::{Outcome, Verdict};
pub use plan::plan;
pub use schemas::{describe_type, pack_schemas};
pub use settings::{ReportFormat, Settings};
pub use source::Source;
pub use suggest::suggest;
pub use trees::{Tree, diff_trees};
pub use verify::verify;
pub use warning::{Warning, WarningKind};

// What the calls take, so that this crate alone is enough for them.
pub use setwise_formats::{Format, MAX_BYTES, Syntax, may_hold_plan};
pub use setwise_ignore::{Carry, Skip, SkipReason, SuggestedKey};
pub use setwise_report::{Controls, Drift, FailOn};
