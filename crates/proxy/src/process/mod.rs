//! The care of processes, for any engine: nothing outlives a run, and signals mean what they did without it.

mod engine;
mod janitor;

pub(crate) use engine::{Signals, run_engine};
pub(crate) use janitor::{Janitor, Role, Watched};
