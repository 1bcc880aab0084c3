//! Edits the messages about one resource. Nothing here touches a socket.

mod check;
mod read;
mod undecided;
mod update;

use bytes::Bytes;
use setwise_diff::pulumi::lists_defaults;
use setwise_diff::{Options, Rules};
use setwise_formats::codec::pulumi::{Secrets, encode_struct, has_bridge_notes};
use setwise_ignore::Ruleset;
use setwise_model::{Resource, Value};

pub(super) use self::check::{Checked, has_copied_values};
pub(super) use self::undecided::{decided, may_name_parts};
use super::failure::Failure;
use super::notices::Notice;
use super::set_diff::Rewritten;
use super::wire::{DiffResponse, with_field};
use crate::logic::Kept;
use crate::transport::replace_fields;

pub(super) struct Editor<'r> {
    pub(super) rules: &'r Ruleset,
    pub(super) resource: Resource,
    pub(super) secrets: Secrets,
    /// Whether the provider's Terraform mapping has the type.
    pub(super) is_mapped: bool,
}

impl Editor<'_> {
    /// Whether a Terraform provider is behind the resource.
    ///
    /// Only then is it known that the provider compares inputs with outputs, and what is noise to it. A native
    /// one has its own ways, of which a schema from the catalogue says nothing, so its answers stay as they are.
    fn is_bridged(&self, outputs: &Value) -> bool {
        self.is_mapped || has_bridge_notes(outputs.view())
    }

    fn is_legacy(&self, inputs: &Value) -> bool {
        lists_defaults(inputs)
            || self.resource.schema.as_ref().is_some_and(|schema| schema.view().is_legacy())
    }

    fn ignoring(&self, old: &Value, new: &Value) -> Options {
        self.rules.options(&self.resource, Some(old.view()), Some(new.view()))
    }

    /// With the rules that hold for a replacement.
    fn replacing(&self, old: &Value, new: &Value) -> Options {
        self.rules.for_replacements().options(&self.resource, Some(old.view()), Some(new.view()))
    }

    /// With sets and keys, and nothing ignored.
    fn plain(&self, old: &Value, new: &Value) -> Options {
        let without = self.rules.options_without_enforced(&self.resource, Some(old.view()), Some(new.view()));
        without.unwrap_or_else(|| self.ignoring(old, new))
    }

    /// The carry, unless a doubt would decide a value in it.
    fn certain(&self, kept: Kept) -> Result<Kept, Failure> {
        kept.trace(&self.resource.type_name);
        kept.refuse_doubts(&self.resource.type_name).map_err(Failure::Doubt)?;
        Ok(kept)
    }

    /// The message with these inputs in a field, or its very bytes if they are what it had.
    fn with_inputs(
        &self,
        message: &Bytes,
        field: u32,
        inputs: &Value,
        was: &Value,
    ) -> Result<Bytes, Failure> {
        let encoded = encode_struct(inputs.view(), self.secrets);
        if encoded == encode_struct(was.view(), self.secrets) {
            return Ok(message.clone());
        }
        with_field(message, field, &[encoded])
    }
}

/// The answer to `Diff` with the rewritten entries. What they cannot show goes into the notice.
fn with_entries(message: &Bytes, rewritten: Rewritten, notice: &mut Notice) -> Result<Bytes, Failure> {
    notice.real_changes = rewritten.real_changes;
    let Some(entries) = rewritten.entries else { return Ok(message.clone()) };
    let edit = DiffResponse { entries, has_entries: true, ..DiffResponse::default() };
    replace_fields(message, &DiffResponse::ENTRY_FIELDS, &edit).ok_or(Failure::Unreadable)
}
