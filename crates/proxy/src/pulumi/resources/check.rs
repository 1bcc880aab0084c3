//! `Check`: undoes the engine's copying by index, and carries from the saved inputs by element.

use bytes::Bytes;
use setwise_formats::codec::pulumi::Secrets;
use setwise_model::Value;
use setwise_paths::{Path, Segment};

use super::Editor;
use crate::pulumi::carry::{Existing, carry, with_own_values, with_positional};
use crate::pulumi::failure::Failure;
use crate::pulumi::ignored::Ignored;
use crate::pulumi::notices::Notice;
use crate::pulumi::properties::{decode, decode_registered};
use crate::pulumi::secrets::{Place, changed_places, secret_places};
use crate::pulumi::wire::{CheckRequest, RegisterRequest, read};

/// What `Check` leaves for its answer, and for the `Diff` that follows it.
#[derive(Default)]
pub(in crate::pulumi) struct Checked {
    /// The paths on which the engine's copying by index was undone.
    pub(super) undone: Vec<String>,
    /// The resource's `replaceOnChanges`. `None` if setwise has not seen its registration.
    replace_on_changes: Option<Vec<String>>,
    /// Where setwise has put a secret into the inputs, of which neither the provider nor the engine is told.
    pub(in crate::pulumi) secret_places: Vec<Place>,
    /// Where the program or the saved inputs have a secret of which the provider is not told.
    pub(in crate::pulumi) untold_secrets: Vec<Place>,
    /// Where a value was kept of which only the saved state tells whether it is a secret.
    pub(in crate::pulumi) kept_places: Vec<Place>,
    pub(in crate::pulumi) notice: Notice,
}

impl Checked {
    /// For a resource that has nothing to carry.
    pub(in crate::pulumi) fn new(registration: Option<&RegisterRequest>) -> Self {
        let replace_on_changes = registration.map(|registration| registration.replace_on_changes.clone());
        Self { replace_on_changes, ..Self::default() }
    }

    /// Whether the entries of the provider's diff inside a property can decide that the resource is replaced.
    ///
    /// The engine holds their paths against `replaceOnChanges`, so other paths could drop or cause a replacement.
    pub(super) fn may_replace_for_part_of(&self, property: &str) -> bool {
        self.may_replace_for_a_part(|other| other == property)
    }

    /// The same for all the properties that `is_meant` accepts.
    pub(super) fn may_replace_for_a_part(&self, is_meant: impl Fn(&str) -> bool) -> bool {
        let Some(paths) = &self.replace_on_changes else { return true };
        paths.iter().any(|text| match text.parse::<Path>().as_ref().map(Path::segments) {
            Ok([Segment::Key(first), _, ..]) => is_meant(first),
            Ok([_]) => false,
            _ => true,
        })
    }
}

/// Whether the engine has copied a value into these inputs on a path that follows the element.
pub(in crate::pulumi) fn has_copied_values(
    inputs: &Bytes,
    registration: &RegisterRequest,
) -> Result<bool, Failure> {
    let (from_engine, program) = (decode(inputs)?, decode_registered(&registration.inputs)?);
    let ignored = Ignored::of(&registration.ignore_changes, &program);
    Ok(with_own_values(&from_engine, &program, &ignored)? != from_engine)
}

impl Editor<'_> {
    /// `replaced` is the saved inputs of the resource that this one is to replace.
    pub(in crate::pulumi) fn before_check(
        &self,
        message: &Bytes,
        registration: Option<&RegisterRequest>,
        replaced: Option<&Value>,
    ) -> Result<(Bytes, Checked), Failure> {
        let request: CheckRequest = read(message)?;
        let from_engine = decode(&request.inputs)?;
        let mut checked = Checked::new(registration);

        let (mut ignored, mut own) = (Ignored::default(), from_engine.clone());
        if let Some(registration) = registration {
            let program = decode_registered(&registration.inputs)?;
            ignored = Ignored::of(&registration.ignore_changes, &program);
            own = with_own_values(&from_engine, &program, &ignored)?;
            if self.secrets == Secrets::Bare {
                checked.untold_secrets = secret_places(&program);
            }
            checked.undone = ignored.followed.iter().map(|followed| followed.text.clone()).collect();
        }
        if self.secrets == Secrets::Bare {
            checked.secret_places = secret_places(&own);
        }

        checked.notice.is_replacement = request.old_inputs.is_empty();
        let (old, options) = match replaced {
            // Pulumi keeps its own ignored values through a replacement. An enforced rule does only if it says so.
            Some(old) => (old.clone(), self.replacing(old, &own)),
            None if request.old_inputs.is_empty() => {
                let inputs = with_positional(own, &from_engine, &ignored)?;
                return Ok((
                    self.with_inputs(message, CheckRequest::INPUTS, &inputs, &from_engine)?,
                    checked,
                ));
            }
            None => {
                let old = decode(&request.old_inputs)?;
                let options = self.ignoring(&old, &own);
                (old, options)
            }
        };
        let kept = self.certain(carry(&old, Existing::Inputs, &own, &from_engine, &ignored, &options)?)?;
        if self.secrets == Secrets::Bare && !kept.kept.is_empty() {
            checked.kept_places = changed_places(&kept.value, &own);
            checked.kept_places.retain(|place| !checked.secret_places.contains(place));
        }
        let inputs = checked.notice.record(kept);
        for followed in &ignored.followed {
            if followed.path.select(inputs.view()) != followed.path.select(from_engine.view()) {
                checked.notice.followed.insert(followed.text.clone());
            }
        }
        Ok((self.with_inputs(message, CheckRequest::INPUTS, &inputs, &from_engine)?, checked))
    }
}
