//! What Pulumi's engine and its bridge to Terraform's providers do to values, as pure functions.
//!
//! The review of a preview and `setwise run` both stand on these. To review a preview, start at
//! [`Review`](crate::Review).

mod by_index;
mod by_position;
mod detailed_diff;
mod element_diff;
mod fillers;
mod property_path;
mod rebuilt_inputs;
mod saved_inputs;

pub(crate) use by_index::as_copied_from_outputs;
pub use by_index::{covers, enters_elements, keeps_positions, overlay};
pub use by_position::diff_by_position;
pub use detailed_diff::{PropertyDiff, Verb, detailed_diff};
pub use element_diff::ElementDiff;
pub use fillers::lists_defaults;
pub use property_path::property_path;
pub use rebuilt_inputs::{Outputs, rebuilt_inputs};
pub(crate) use saved_inputs::mended;

use setwise_model::{Builder, Mark, ValueRef};

/// A part of a secret stays one where it goes.
fn write_with_secrecy(out: &mut Builder, value: ValueRef<'_>) {
    if value.is_secret() {
        out.mark(Mark::Sensitive);
    }
    out.value(value);
}
