#![doc = include_str!("../README.md")]

mod error;
mod guard;
mod run;

#[cfg_attr(not(target_os = "linux"), path = "no_engines.rs")]
mod engines;

#[cfg(all(target_os = "linux", any(test, fuzzing)))]
pub mod fuzzing;
#[cfg(target_os = "linux")]
mod logic;
#[cfg(target_os = "linux")]
mod process;
#[cfg(target_os = "linux")]
mod pulumi;
#[cfg(target_os = "linux")]
mod terraform;
#[cfg(target_os = "linux")]
mod transport;

pub use error::{RunError, RunErrorKind};
pub use guard::GUARD;
pub use run::Run;
