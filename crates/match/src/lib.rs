#![doc = include_str!("../README.md")]

mod detail;
mod embedded;
mod equivalence;
pub mod fingerprint;
mod options;
mod pairing;
mod position;
mod rearrange;
mod reason;
mod rules;
mod side;

pub use detail::Detail;
pub use options::{Mode, Options, Selection, Stage};
pub use pairing::{Alignment, Pair, Pairing, Tie, align, names, unmoved};
pub use position::{Position, Slot};
pub use rearrange::rearrange;
pub use reason::Reason;
pub use rules::Rules;
pub use side::{Both, Side};

// What a first alignment needs, so that this crate alone is enough for it.
pub use setwise_model::{Schema, Value};
pub use setwise_paths::Path;
