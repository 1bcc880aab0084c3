//! `Diff` and `Update`: carries once more, from the outputs, and has the diff of a set go by element.

use bytes::Bytes;
use setwise_diff::pulumi::keeps_positions;
use setwise_diff::{Position, Rules};
use setwise_formats::codec::pulumi::Secrets;
use setwise_model::Value;
use setwise_paths::Segment;

use super::{Checked, Editor, with_entries};
use crate::logic::{Kept, withdrawn};
use crate::pulumi::carry::{Existing, carry};
use crate::pulumi::failure::Failure;
use crate::pulumi::ignored::Ignored;
use crate::pulumi::notices::Notice;
use crate::pulumi::properties::decode;
use crate::pulumi::refresh::without_notes;
use crate::pulumi::secrets::{Place, changed_places};
use crate::pulumi::set_diff::{Findings, Update, is_named};
use crate::pulumi::wire::{DiffRequest, DiffResponse, ReadResponse, UpdateRequest, read, with_field};

/// A request to update, on its way to the provider.
pub(in crate::pulumi) struct Updating {
    pub(in crate::pulumi) message: Bytes,
    /// Where a value was kept of which only the saved state tells whether it is a secret.
    pub(in crate::pulumi) kept_places: Vec<Place>,
    pub(in crate::pulumi) notice: Notice,
}

impl Editor<'_> {
    /// `checked` is none in a refresh, which compares the saved inputs and applies nothing.
    pub(in crate::pulumi) fn before_diff(
        &self,
        message: &Bytes,
        checked: Option<&mut Checked>,
    ) -> Result<Bytes, Failure> {
        let request: DiffRequest = read(message)?;
        let (outputs, from_engine) = (decode(&request.outputs)?, decode(&request.inputs)?);
        let ignored = Ignored::of(&request.ignore_changes, &from_engine);
        let kept = self.carry_from_outputs(&outputs, &from_engine, &ignored)?;
        let message = self.with_inputs(message, DiffRequest::INPUTS, &kept.value, &from_engine)?;
        if let Some(checked) = checked {
            self.refuse_hidden(&request, &from_engine, &ignored, checked)?;
            let kept = self.certain(kept)?;
            self.confirm_by_inputs(&kept, &outputs, &request.old_inputs, &from_engine, &ignored)?;
            checked.notice.record(kept);
        }
        without_followed(message, DiffRequest::IGNORE_CHANGES, &request.ignore_changes, &ignored)
    }

    /// Whether a followed path or an enforced rule is in force for this update.
    pub(in crate::pulumi) fn keeps_anything(&self, request: &UpdateRequest) -> Result<bool, Failure> {
        let (outputs, inputs) = (decode(&request.outputs)?, decode(&request.inputs)?);
        let has_rule = self
            .rules
            .options_without_enforced(&self.resource, Some(outputs.view()), Some(inputs.view()))
            .is_some();
        Ok(has_rule || !Ignored::of(&request.ignore_changes, &inputs).followed.is_empty())
    }

    /// `present` is the resource as it has just been read. Only its covered values are taken, so that the provider
    /// does to all others what it would have done.
    pub(in crate::pulumi) fn before_update(
        &self,
        message: &Bytes,
        present: Option<&ReadResponse>,
    ) -> Result<Updating, Failure> {
        let request: UpdateRequest = read(message)?;
        let (mut outputs, from_engine) = (decode(&request.outputs)?, decode(&request.inputs)?);
        let ignored = Ignored::of(&request.ignore_changes, &from_engine);
        let (mut message, mut inputs, mut notice) = (message.clone(), from_engine.clone(), Notice::default());

        if let Some(present) = present {
            let options = self.ignoring(&outputs, &from_engine);
            let is_bridged = self.is_bridged(&outputs);
            // A native provider compares inputs with inputs, and its outputs need not have their form.
            let (now, side, saved) = if is_bridged {
                (decode(&present.outputs)?, Existing::Inputs, outputs.clone())
            } else {
                (decode(&present.inputs)?, Existing::Outputs, decode(&request.old_inputs)?)
            };
            let gone = withdrawn(&saved, &now, &options);
            if !gone.is_empty() {
                return Err(Failure::Withdrawn(Vec::from_iter(gone).join(", ")));
            }
            let Kept { value: renewed, kept: rules, additions, .. } =
                self.certain(carry(&now, side, &saved, &saved, &ignored, &options)?)?;
            if !additions.is_empty() || !Position::root(&options).is_equivalent(saved.view(), renewed.view())
            {
                notice.unrefreshed = rules;
                if is_bridged {
                    // The bridge's notes say how many elements each array has, and it crashes if they are wrong.
                    let sent = without_notes(&renewed)?;
                    message = self.with_inputs(&message, UpdateRequest::OUTPUTS, &sent, &outputs)?;
                    outputs = renewed;
                } else {
                    inputs = self
                        .certain(carry(
                            &renewed,
                            Existing::Inputs,
                            &inputs,
                            &from_engine,
                            &ignored,
                            &options,
                        )?)?
                        .value;
                }
            }
        }

        let kept = self.certain(self.carry_from_outputs(&outputs, &inputs, &ignored)?)?;
        let mut kept_places = Vec::new();
        if self.secrets == Secrets::Bare && !(kept.kept.is_empty() && notice.unrefreshed.is_empty()) {
            kept_places = changed_places(&kept.value, &from_engine);
        }
        let message = self.with_inputs(&message, UpdateRequest::INPUTS, &kept.value, &from_engine)?;
        let message =
            without_followed(message, UpdateRequest::IGNORE_CHANGES, &request.ignore_changes, &ignored)?;
        Ok(Updating { message, kept_places, notice })
    }

    fn carry_from_outputs(
        &self,
        outputs: &Value,
        inputs: &Value,
        ignored: &Ignored,
    ) -> Result<Kept, Failure> {
        // A native provider compares inputs with inputs, so a value from the outputs would be a change for ever.
        if !self.is_bridged(outputs) {
            return Ok(Kept::nothing(inputs.clone()));
        }
        carry(outputs, Existing::Outputs, inputs, inputs, ignored, &self.ignoring(outputs, inputs))
    }

    /// Outputs have fields that no input states, so against them an element that has dropped a field can pass for
    /// the old one. `Check` has paired the inputs with the saved inputs, and that pairing must allow the carry too.
    fn confirm_by_inputs(
        &self,
        kept: &Kept,
        outputs: &Value,
        old_inputs: &Bytes,
        inputs: &Value,
        ignored: &Ignored,
    ) -> Result<(), Failure> {
        if kept.kept.is_empty() {
            return Ok(());
        }
        let existing = self.carry_from_outputs(outputs, &decode(old_inputs)?, ignored)?.value;
        let options = self.ignoring(outputs, inputs);
        self.certain(carry(&existing, Existing::Inputs, inputs, inputs, ignored, &options)?).map(drop)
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
