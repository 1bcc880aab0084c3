//! The files of Pulumi.

mod events;
mod export;
mod preview;
mod program;
mod resource;
mod run;
mod saved;
mod stack_outputs;
mod steps;

pub(crate) use events::read_events;
pub(crate) use export::read_export;
pub(crate) use preview::read_preview;
pub use saved::SavedResource;
