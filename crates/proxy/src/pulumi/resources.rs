//! Edits the messages about one resource. Nothing here touches a socket.

use bytes::Bytes;
use setwise_diff::{Options, Position, Rules};
use setwise_ignore::Ruleset;
use setwise_model::{Mark, Resource, Value};

use super::carry::{Existing, carry, with_own_values, with_positional};
use super::ignored::{Ignored, keeps_positions};
use super::notices::Notice;
use super::properties::{DEFAULTS, Secrets, decode, encode};
use super::refresh::{Outputs, is_noise, rebuilt_inputs};
use super::set_diff::{self, Sides};
use super::wire::{
    CheckRequest, CheckResponse, DiffRequest, DiffResponse, Failure, ReadRequest, ReadResponse,
    RegisterRequest, UpdateRequest, read, with_field,
};
use crate::logic::build;
use crate::transport::replace_fields;

pub(super) struct Editor<'r> {
    pub(super) rules: &'r Ruleset,
    pub(super) resource: Resource,
    pub(super) secrets: Secrets,
}

/// What `Check` leaves for the `Diff` that follows it.
#[derive(Default)]
pub(super) struct Checked {
    /// The paths on which the engine's copying by index was undone.
    undone: Vec<String>,
    /// The properties with a secret of which the provider was not told.
    secret_properties: Vec<String>,
    pub(super) notice: Notice,
}

impl Editor<'_> {
    fn ignoring(&self, old: &Value, new: &Value) -> Options {
        self.rules.options(&self.resource, Some(old.view()), Some(new.view())).resource(&self.resource)
    }

    /// With sets and keys, and nothing ignored.
    fn plain(&self, old: &Value, new: &Value) -> Options {
        match self.rules.options_without_enforced(&self.resource, Some(old.view()), Some(new.view())) {
            Some(options) => options.resource(&self.resource),
            None => self.ignoring(old, new),
        }
    }

    pub(super) fn before_check(
        &self,
        message: &Bytes,
        registration: Option<&RegisterRequest>,
    ) -> Result<(Bytes, Checked), Failure> {
        let request: CheckRequest = read(message)?;
        let from_engine = decode(&request.inputs)?;
        let mut checked = Checked::default();
        let (mut ignored, mut inputs) = (Ignored::default(), from_engine.clone());
        if let Some(registration) = registration {
            let program = decode(&registration.inputs)?;
            ignored = Ignored::of(&registration.ignore_changes, &program);
            inputs = with_own_values(&inputs, &program, &ignored)?;
            checked.undone = ignored.followed.iter().map(|followed| followed.text.clone()).collect();
        }
        let own = inputs.clone();
        // A creation and a replacement have no old inputs, and get the program's values.
        if request.old_inputs.is_empty() {
            inputs = with_positional(inputs, &from_engine, &ignored)?;
        } else {
            let old = decode(&request.old_inputs)?;
            let options = self.ignoring(&old, &inputs);
            inputs = checked.notice.record(carry(
                (&old, Existing::Inputs),
                &own,
                &from_engine,
                &ignored,
                &options,
            )?);
            checked.notice.overrules_engine = ignored.followed.iter().any(|followed| {
                followed.path.select(inputs.view()) != followed.path.select(from_engine.view())
            });
        }
        checked.notice.problems = self.problems();
        for member in own.view().children().chain(inputs.view().children()) {
            if self.secrets == Secrets::Bare && member.contains(Mark::Sensitive) {
                checked.secret_properties.push(member.key().to_owned());
            }
        }
        Ok((self.with_inputs(message, CheckRequest::INPUTS, &inputs, &from_engine)?, checked))
    }

    /// What is wrong with the enforced rules that spell this very type.
    fn problems(&self) -> Vec<String> {
        let mut own = Ruleset::default();
        for rule in self.rules.rules() {
            if rule.is_enforced() && rule.type_glob() == Some(&self.resource.type_name) {
                own.add(rule.clone());
            }
        }
        if self.resource.schema.is_none() {
            return Vec::new();
        }
        own.check(&[(&self.resource, Vec::new())]).iter().map(ToString::to_string).collect()
    }

    fn with_inputs(
        &self,
        message: &Bytes,
        field: u32,
        inputs: &Value,
        was: &Value,
    ) -> Result<Bytes, Failure> {
        let encoded = encode(inputs.view(), self.secrets);
        if encoded == encode(was.view(), self.secrets) {
            return Ok(message.clone());
        }
        with_field(message, field, &[encoded])
    }

    /// `checked` is none in a refresh, which compares the saved inputs and applies nothing.
    pub(super) fn before_diff(
        &self,
        message: &Bytes,
        checked: Option<&mut Checked>,
    ) -> Result<Bytes, Failure> {
        let request: DiffRequest = read(message)?;
        let (outputs, from_engine) = (decode(&request.outputs)?, decode(&request.inputs)?);
        let ignored = Ignored::of(&request.ignore_changes, &from_engine);
        let options = self.ignoring(&outputs, &from_engine);
        let kept = carry((&outputs, Existing::Outputs), &from_engine, &from_engine, &ignored, &options)?;
        let inputs = kept.value.clone();
        if let Some(checked) = checked {
            self.refuse_hidden(&request, &from_engine, &ignored, checked)?;
            checked.notice.record(kept);
        }
        let message = self.with_inputs(message, DiffRequest::INPUTS, &inputs, &from_engine)?;
        without_followed(message, DiffRequest::IGNORE_CHANGES, &request.ignore_changes, &ignored)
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
            let mut options = self.ignoring(&old, inputs);
            for followed in &ignored.followed {
                options = options.ignore(&followed.path);
            }
            if !keeps_positions(old.view(), inputs.view(), hidden.path.segments(), &Position::root(&options))
            {
                return Err(Failure::Hidden(hidden.text.clone()));
            }
        }
        Ok(())
    }

    pub(super) fn after_diff(
        &self,
        request: &Bytes,
        message: &Bytes,
        notice: &mut Notice,
    ) -> Result<Bytes, Failure> {
        let request: DiffRequest = read(request)?;
        let (old_inputs, outputs, inputs) =
            (&decode(&request.old_inputs)?, &decode(&request.outputs)?, &decode(&request.inputs)?);
        let mut ignoring = self.ignoring(outputs, inputs);
        for followed in Ignored::of(&request.ignore_changes, inputs).followed {
            ignoring = ignoring.ignore(&followed.path);
        }
        let sides = Sides { old_inputs, outputs, inputs };
        let Some(rewritten) =
            set_diff::rewrite(&read(message)?, &sides, &self.plain(outputs, inputs), &ignoring)
        else {
            return Ok(message.clone());
        };
        notice.real_changes = rewritten.real_changes;
        let entries =
            DiffResponse { entries: rewritten.entries, has_entries: true, ..DiffResponse::default() };
        replace_fields(message, &DiffResponse::ENTRY_FIELDS, &entries).ok_or(Failure::Unreadable)
    }

    pub(super) fn before_update(&self, message: &Bytes) -> Result<Bytes, Failure> {
        let request: UpdateRequest = read(message)?;
        let (outputs, from_engine) = (decode(&request.outputs)?, decode(&request.inputs)?);
        let ignored = Ignored::of(&request.ignore_changes, &from_engine);
        let options = self.ignoring(&outputs, &from_engine);
        let kept = carry((&outputs, Existing::Outputs), &from_engine, &from_engine, &ignored, &options)?;
        let message = self.with_inputs(message, UpdateRequest::INPUTS, &kept.value, &from_engine)?;
        without_followed(message, UpdateRequest::IGNORE_CHANGES, &request.ignore_changes, &ignored)
    }

    pub(super) fn after_read(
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
        let options = self.plain(&old, &new);
        let saved = decode(&request.inputs)?;
        // The bridge lists defaults only for the legacy SDK.
        let is_legacy = saved.view().get(DEFAULTS).is_some()
            || self.resource.schema.as_ref().is_some_and(|schema| schema.view().is_legacy());
        // With no schema, nothing says that an empty value and a missing one are the same to the provider.
        if restores && self.resource.schema.is_some() && is_noise(&old, &new, &options, is_legacy) {
            let message = with_field(message, ReadResponse::OUTPUTS, &[&request.outputs])?;
            return with_field(&message, ReadResponse::INPUTS, &[&request.inputs]);
        }
        if response.inputs.is_empty() {
            return Ok(message.clone());
        }
        let returned = decode(&response.inputs)?;
        let outputs = Outputs { old: Some(old.view()), new: Some(new.view()) };
        let mut inputs = rebuilt_inputs(&saved, &returned, outputs, &options)?;
        if inputs == returned {
            return Ok(message.clone());
        }
        // The provider may know a secret in a property that was rebuilt.
        let is_secret =
            |key: &str| returned.view().get(key).is_some_and(|value| value.contains(Mark::Sensitive));
        inputs = with_secret_properties(&inputs, is_secret)?;
        with_field(message, ReadResponse::INPUTS, &[encode(inputs.view(), Secrets::Wrapped)])
    }
}

impl Checked {
    /// The engine marks what was secret in the inputs that it sent, and does not know what was put back.
    pub(super) fn after_check(&self, message: &Bytes) -> Result<Bytes, Failure> {
        if self.secret_properties.is_empty() {
            return Ok(message.clone());
        }
        let response: CheckResponse = read(message)?;
        let is_secret = |key: &str| self.secret_properties.iter().any(|name| name == key);
        let inputs = with_secret_properties(&decode(&response.inputs)?, is_secret)?;
        with_field(message, CheckResponse::INPUTS, &[encode(inputs.view(), Secrets::Wrapped)])
    }
}

fn with_secret_properties(inputs: &Value, is_secret: impl Fn(&str) -> bool) -> Result<Value, Failure> {
    Ok(build(|out| {
        out.map(inputs.view(), |out, member| {
            if is_secret(member.key()) {
                out.mark(Mark::Sensitive);
            }
            out.value(member);
        });
    })?)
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
