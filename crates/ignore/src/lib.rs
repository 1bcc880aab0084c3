#![doc = include_str!("../README.md")]

mod allowance;
mod carried;
mod carry;
mod check;
mod ends;
mod fit;
mod groups;
mod pattern;
mod refusal;
mod rule;
mod ruleset;
mod scopes;

#[cfg(feature = "config")]
mod config;
#[cfg(feature = "jsonpath")]
mod jsonpath;
#[cfg(feature = "serde")]
mod serialize;

pub use carried::{Addition, Carried, Carry, Skip, SkipReason, SuggestedKey};
pub use carry::{carry_over, keep_selected};
pub use check::{Problem, ProblemKind};
#[cfg(feature = "config")]
pub use config::{ConfigError, config_schema, is_root_config, review_in_config};
pub use pattern::{Pattern, PatternError};
pub use refusal::{Refusal, RefusalKind};
pub use rule::Rule;
pub use ruleset::Ruleset;
