#![doc = include_str!("../README.md")]

mod change;
mod diff;
mod encoded;
mod hint;
pub mod pulumi;
mod review;
mod secrets;
mod tally;
mod walk;

pub use change::{Certainty, Change, ChangeKind, Enclosing, Passed};
pub use diff::{Diff, SetAside};
pub use encoded::decode_embedded_text;
pub use hint::Hint;
pub use review::{Forecast, Note, ResourceDiff, Review, ReviewKind, Successor};
pub use walk::{diff, verify};

// What a first comparison needs, so that this crate alone is enough for it.
pub use setwise_match::{Alignment, Options, Pair, Pairing, Position, Reason, Rules, Tie};
pub use setwise_model::{Schema, Value};
pub use setwise_paths::Path;
