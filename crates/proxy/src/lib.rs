#![doc = include_str!("../README.md")]

mod error;
mod run;

#[cfg(all(target_os = "linux", target_arch = "x86_64", any(test, fuzzing)))]
pub mod fuzzing;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod logic;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod process;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod pulumi;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod terraform;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod transport;

pub use error::{RunError, RunErrorKind};
pub use run::Run;
