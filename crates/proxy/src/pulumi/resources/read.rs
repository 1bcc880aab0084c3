//! A refresh: `Read`, and the `Diff` that tells the engine what to print of it.

use bytes::Bytes;
use setwise_diff::pulumi::{Outputs, rebuilt_inputs};
use setwise_formats::codec::pulumi::{Secrets, encode_struct};
use setwise_model::Value;

use super::{Editor, with_entries};
use crate::pulumi::carry::{Existing, carry};
use crate::pulumi::failure::Failure;
use crate::pulumi::ignored::Ignored;
use crate::pulumi::notices::Notice;
use crate::pulumi::properties::decode;
use crate::pulumi::refresh::is_noise;
use crate::pulumi::secrets::{marked, secret_places};
use crate::pulumi::set_diff::Findings;
use crate::pulumi::wire::{DiffRequest, ReadRequest, ReadResponse, read, with_field};

impl Editor<'_> {
    pub(in crate::pulumi) fn after_read(
        &self,
        request: &ReadRequest,
        message: &Bytes,
        restores: bool,
    ) -> Result<Bytes, Failure> {
        let response: ReadResponse = read(message)?;
        if response.id.is_empty() || response.outputs.is_empty() {
            return Ok(message.clone());
        }
        let (old, new) = (decode(&request.outputs)?, decode(&response.outputs)?);
        if !self.is_bridged(&new) {
            return Ok(message.clone());
        }
        let (saved, returned) = (decode(&request.inputs)?, decode(&response.inputs)?);
        let (options, is_legacy) = (self.plain(&old, &new), self.is_legacy(&saved));

        // The request may have come without its secrets' marks, and the provider may know of new ones.
        let secret_inputs = secret_places(&returned);
        // With no schema, nothing says that an empty value and a missing one are the same to the provider.
        if restores && self.resource.schema.is_some() && is_noise(&old, &new, &options, is_legacy)? {
            let outputs = marked(&request.outputs, &secret_places(&new))?;
            let message = with_field(message, ReadResponse::OUTPUTS, &[outputs])?;
            return with_field(&message, ReadResponse::INPUTS, &[marked(&request.inputs, &secret_inputs)?]);
        }
        if response.inputs.is_empty() {
            return Ok(message.clone());
        }
        let outputs = Outputs { old: Some(old.view()), new: Some(new.view()) };
        let inputs = rebuilt_inputs(&saved, &returned, outputs, &options, is_legacy)?;
        if inputs == returned {
            return Ok(message.clone());
        }
        let inputs = marked(&encode_struct(inputs.view(), Secrets::Wrapped).into(), &secret_inputs)?;
        with_field(message, ReadResponse::INPUTS, &[inputs])
    }

    /// The inputs of a resource that has just been read, with the present values wherever a replacement keeps them.
    pub(in crate::pulumi) fn inputs_to_replace(
        &self,
        request: &ReadRequest,
        answer: &Bytes,
    ) -> Result<Value, Failure> {
        let response: ReadResponse = read(&self.after_read(request, answer, false)?)?;
        let inputs = decode(if response.inputs.is_empty() { &request.inputs } else { &response.inputs })?;
        let outputs = decode(&response.outputs)?;
        if !self.is_bridged(&outputs) {
            return Ok(inputs);
        }
        // An update that had no refresh has kept values in the outputs alone, where no later refresh sees drift.
        let options = self.replacing(&outputs, &inputs);
        Ok(self
            .certain(carry(&outputs, Existing::Outputs, &inputs, &inputs, &Ignored::default(), &options)?)?
            .value)
    }

    /// `old_outputs` are those from before the `Read`. The engine's request has the new ones.
    pub(in crate::pulumi) fn after_refresh_diff(
        &self,
        old_outputs: &Bytes,
        request: &Bytes,
        message: &Bytes,
        notice: &mut Notice,
    ) -> Result<Bytes, Failure> {
        let request: DiffRequest = read(request)?;
        let (old, new) = (decode(old_outputs)?, decode(&request.outputs)?);
        if !self.is_bridged(&new) {
            return Ok(message.clone());
        }
        let (response, is_legacy) = (read(message)?, self.is_legacy(&decode(&request.inputs)?));
        let findings = Findings::of_refresh(&response, &old, &new, &self.plain(&old, &new), is_legacy);
        with_entries(message, findings.rewrite(|_| true), notice)
    }
}
