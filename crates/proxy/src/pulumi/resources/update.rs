//! `Diff` and `Update`: carries once more, from the outputs, and has the diff of a set go by element.

use bytes::Bytes;
use setwise_diff::Position;
use setwise_model::Value;
use setwise_paths::Segment;

use super::{Checked, Editor, with_entries};
use crate::logic::Kept;
use crate::pulumi::carry::{Existing, carry};
use crate::pulumi::ignored::{Ignored, keeps_positions};
use crate::pulumi::properties::{Secrets, decode};
use crate::pulumi::secrets::{Place, changed_places};
use crate::pulumi::set_diff::{Findings, Update, is_named};
use crate::pulumi::wire::{DiffRequest, DiffResponse, Failure, UpdateRequest, read, with_field};

/// The new inputs of a call, and what is kept in them from the outputs.
struct Carried {
    from_engine: Value,
    ignored: Ignored,
    kept: Kept,
}

impl Editor<'_> {
    /// `checked` is none in a refresh, which compares the saved inputs and applies nothing.
    pub(in crate::pulumi) fn before_diff(
        &self,
        message: &Bytes,
        checked: Option<&mut Checked>,
    ) -> Result<Bytes, Failure> {
        let request: DiffRequest = read(message)?;
        let Carried { from_engine, ignored, kept } =
            self.carry_from_outputs(&request.outputs, &request.inputs, &request.ignore_changes)?;
        let message = self.with_inputs(message, DiffRequest::INPUTS, &kept.value, &from_engine)?;
        if let Some(checked) = checked {
            self.refuse_hidden(&request, &from_engine, &ignored, checked)?;
            checked.notice.record(kept);
        }
        without_followed(message, DiffRequest::IGNORE_CHANGES, &request.ignore_changes, &ignored)
    }

    /// Also gives the places where a value was kept of which only the saved state tells whether it is a secret.
    pub(in crate::pulumi) fn before_update(&self, message: &Bytes) -> Result<(Bytes, Vec<Place>), Failure> {
        let request: UpdateRequest = read(message)?;
        let Carried { from_engine, ignored, kept } =
            self.carry_from_outputs(&request.outputs, &request.inputs, &request.ignore_changes)?;
        let mut kept_places = Vec::new();
        if self.secrets == Secrets::Bare && !kept.kept.is_empty() {
            kept_places = changed_places(&kept.value, &from_engine);
        }
        let message = self.with_inputs(message, UpdateRequest::INPUTS, &kept.value, &from_engine)?;
        let message =
            without_followed(message, UpdateRequest::IGNORE_CHANGES, &request.ignore_changes, &ignored)?;
        Ok((message, kept_places))
    }

    fn carry_from_outputs(
        &self,
        outputs: &Bytes,
        inputs: &Bytes,
        paths: &[String],
    ) -> Result<Carried, Failure> {
        let (outputs, from_engine) = (decode(outputs)?, decode(inputs)?);
        let ignored = Ignored::of(paths, &from_engine);
        // A native provider compares inputs with inputs, so a value from the outputs would be a change for ever.
        let kept = if self.is_bridged(&outputs) {
            let options = self.ignoring(&outputs, &from_engine);
            carry(&outputs, Existing::Outputs, &from_engine, &from_engine, &ignored, &options)?
        } else {
            Kept::nothing(from_engine.clone())
        };
        Ok(Carried { from_engine, ignored, kept })
    }

    /// Where the engine's copy could not be undone, it must have been right.
    fn refuse_hidden(
        &self,
        request: &DiffRequest,
        inputs: &Value,
        ignored: &Ignored,
        checked: &Checked,
    ) -> Result<(), Failure> {
        for hidden in ignored.followed.iter().filter(|followed| !checked.undone.contains(&followed.text)) {
            let old = decode(&request.old_inputs)?;
            let options = ignored.added_to(self.ignoring(&old, inputs));
            if !keeps_positions(old.view(), inputs.view(), hidden.path.segments(), &Position::root(&options))
            {
                return Err(Failure::Hidden(hidden.text.clone()));
            }
        }
        Ok(())
    }

    /// `original` is the engine's request, `sent` what the provider got, and `message` its answer.
    pub(in crate::pulumi) fn after_diff(
        &self,
        original: &Bytes,
        sent: &Bytes,
        message: &Bytes,
        checked: &mut Checked,
        restores: bool,
    ) -> Result<Bytes, Failure> {
        let (request, response): (DiffRequest, DiffResponse) = (read(original)?, read(message)?);
        let inputs = &decode(&request.inputs)?;
        let ignored = Ignored::of(&request.ignore_changes, inputs);
        checked.notice.is_replacement = response.is_replacement();
        for followed in &ignored.followed {
            let is_changed = match followed.path.segments().first() {
                Some(Segment::Key(property)) => is_named(&response, property),
                _ => true,
            };
            if is_changed {
                checked.notice.followed.insert(followed.text.clone());
            }
        }
        if !restores {
            return Ok(message.clone());
        }

        let (old_inputs, outputs) = (&decode(&request.old_inputs)?, &decode(&request.outputs)?);
        let is_bridged = self.is_bridged(outputs);
        let update = Update {
            old_inputs,
            // The outputs of a native provider need not have the form of its inputs.
            outputs: if is_bridged { outputs } else { old_inputs },
            inputs,
            sent: &decode(&read::<DiffRequest>(sent)?.inputs)?,
        };
        let ignoring = ignored.added_to(self.ignoring(outputs, inputs));
        let rewritten = Findings::of_update(&response, &update, &self.plain(outputs, inputs), &ignoring)
            .rewrite(|property| is_bridged && !checked.may_replace_for_part_of(property));
        with_entries(message, rewritten, &mut checked.notice)
    }
}

/// The bridge would ignore these paths once more, by index.
fn without_followed(
    message: Bytes,
    field: u32,
    paths: &[String],
    ignored: &Ignored,
) -> Result<Bytes, Failure> {
    if ignored.followed.is_empty() {
        return Ok(message);
    }
    let rest: Vec<_> = paths.iter().filter(|path| !ignored.is_followed(path)).collect();
    with_field(&message, field, &rest)
}
