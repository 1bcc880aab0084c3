#![doc = include_str!("../README.md")]

mod change;
mod diff;
mod embedded;
mod encoded;
mod equivalence;
mod fingerprint;
mod hint;
mod options;
mod pairing;
mod position;
pub mod pulumi;
mod rearrange;
mod reason;
mod review;
mod secrets;
mod side;
mod walk;

pub use change::{Certainty, Change, ChangeKind, Enclosing, Passed};
pub use diff::{Diff, SetAside};
pub use encoded::decode_embedded_text;
pub use hint::Hint;
pub use options::Options;
pub use pairing::{Alignment, Pair, Pairing, Tie};
pub use position::Position;
pub use reason::Reason;
pub use review::{Forecast, Note, ResourceDiff, Review, ReviewKind, Rules, Successor};
pub use walk::{diff, verify};

// What a first comparison needs, so that this crate alone is enough for it.
pub use setwise_model::{Schema, Value};
pub use setwise_paths::Path;
