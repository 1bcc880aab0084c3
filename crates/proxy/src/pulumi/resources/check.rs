//! `Check`: undoes the engine's copying by index, and carries from the saved inputs by element.

use bytes::Bytes;
use setwise_ignore::Ruleset;
use setwise_paths::{Path, Segment};

use super::Editor;
use crate::pulumi::carry::{Existing, carry, with_own_values, with_positional};
use crate::pulumi::ignored::Ignored;
use crate::pulumi::notices::Notice;
use crate::pulumi::properties::{Secrets, decode};
use crate::pulumi::secrets::{Place, changed_places, secret_places};
use crate::pulumi::wire::{CheckRequest, Failure, RegisterRequest, read};

/// What `Check` leaves for its answer, and for the `Diff` that follows it.
#[derive(Default)]
pub(in crate::pulumi) struct Checked {
    /// The paths on which the engine's copying by index was undone.
    pub(super) undone: Vec<String>,
    /// The resource's `replaceOnChanges`. `None` if a transform may have changed it.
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

impl Editor<'_> {
    pub(in crate::pulumi) fn before_check(
        &self,
        message: &Bytes,
        registration: Option<&RegisterRequest>,
    ) -> Result<(Bytes, Checked), Failure> {
        let request: CheckRequest = read(message)?;
        let from_engine = decode(&request.inputs)?;
        let mut checked = Checked::new(registration);
        checked.notice.problems = self.problems();

        let (mut ignored, mut own) = (Ignored::default(), from_engine.clone());
        if let Some(registration) = registration {
            let program = decode(&registration.inputs)?;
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

        // A creation and a replacement have no old inputs, and get the program's values.
        if request.old_inputs.is_empty() {
            let inputs = with_positional(own, &from_engine, &ignored)?;
            return Ok((self.with_inputs(message, CheckRequest::INPUTS, &inputs, &from_engine)?, checked));
        }
        let old = decode(&request.old_inputs)?;
        let kept = carry(&old, Existing::Inputs, &own, &from_engine, &ignored, &self.ignoring(&old, &own))?;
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

    /// What is wrong with the enforced rules that spell this very type.
    fn problems(&self) -> Vec<String> {
        if self.resource.schema.is_none() {
            return Vec::new();
        }
        let mut own = Ruleset::default();
        for rule in self.rules.rules() {
            if rule.is_enforced() && rule.type_glob() == Some(&self.resource.type_name) {
                own.add(rule.clone());
            }
        }
        own.check(&[(&self.resource, Vec::new())]).iter().map(ToString::to_string).collect()
    }
}
