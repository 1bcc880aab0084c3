//! The files of Terraform and OpenTofu.

mod address;
mod changes;
mod configuration;
mod dump;
mod entries;
mod flat;
mod notes;
mod places;
mod plan;
mod program;
mod secrets;
mod state;
mod variables;
mod version;

#[cfg(feature = "saved-plan")]
mod archive;
#[cfg(feature = "saved-plan")]
mod decimals;
mod definition;
#[cfg(feature = "saved-plan")]
mod outline;
#[cfg(feature = "saved-plan")]
mod prior;
#[cfg(feature = "saved-plan")]
mod saved;
#[cfg(feature = "saved-plan")]
mod sources;
#[cfg(feature = "saved-plan")]
mod wire;

pub use address::terraform_type_of;
pub use notes::ChangeNotes;

pub(crate) use dump::{DUMP_START, read_dump};
pub(crate) use plan::read_plan;
#[cfg(feature = "saved-plan")]
pub(crate) use saved::read_saved_plan;
pub(crate) use state::{read_raw_state, read_shown_state};
