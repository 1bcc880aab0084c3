//! The care of processes, for any engine: nothing outlives a run, signals mean what they did without it, and a
//! plugin starts where and how the engine would have started it.

mod engine;
mod gate;
mod janitor;
mod platform;
mod surroundings;
pub(crate) mod system;

pub(crate) use engine::{Follower, Job, Signals};
pub(crate) use gate::{Gate, make_pipe, open_once_read};
pub(crate) use janitor::{FOLDER_PREFIX, Janitor, Role, Watched};
pub(crate) use platform::Platform;
pub(crate) use surroundings::{Process, Surroundings};
