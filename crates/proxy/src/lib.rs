#![doc = include_str!("../README.md")]

mod error;
mod guard;
mod proposal;
mod run;

#[cfg_attr(not(runs_engines), path = "no_engines.rs")]
mod engines;

#[cfg(all(runs_engines, any(test, fuzzing)))]
pub mod fuzzing;
#[cfg(runs_engines)]
mod logic;
#[cfg(runs_engines)]
mod process;
#[cfg(runs_engines)]
mod pulumi;
#[cfg(runs_engines)]
mod review;
#[cfg(runs_engines)]
mod terraform;
#[cfg(runs_engines)]
mod transport;

pub use error::{RunError, RunErrorKind};
pub use guard::GUARD;
pub use proposal::{Proposal, Reporter};
pub use run::Run;
