//! The walk over two values that judges every difference. Diff and verify are two modes of it.
//!
//! `walker` steps through the values, with `object`, `array` and `text` for those kinds. At each difference
//! it asks `set_aside` whether a rule covers it, and `record` writes it down as a finding. What only one
//! mode or one tool needs is in `verify`, `terraform` and `pulumi`.

mod array;
mod context;
mod finding;
mod label;
mod object;
mod occurrences;
mod order;
mod pulumi;
mod record;
mod set_aside;
mod shifted;
mod terraform;
mod text;
mod twins;
mod verify;
mod walker;
mod yaml;

use setwise_match::{Mode, Stage};
use setwise_model::{Tool, Value, ValueRef};

use crate::secrets::{Secrets, holders};
use crate::{Diff, Options, Position};
use walker::Walker;

pub(crate) use finding::{Finding, Outcome, Verdict};
pub(crate) use pulumi::{Holder, Masks, is_empty_block};
pub(crate) use terraform::Lifetime;

/// The real changes from `old` to `new`.
pub fn diff(old: &Value, new: &Value, options: &Options) -> Diff {
    let secrets = Secrets::of_values(old, new, options);
    Walk::new(&secrets).between(&holders::marked(old), &holders::marked(new), options).into_diff(options)
}

/// Where `later` contradicts `planned`. No change means that it is a valid completion.
///
/// Known values must persist, and an unknown may become anything. A list keeps its length and order.
/// In a set, every later element needs a planned one of its own, and every planned one some later one:
/// elements with unknowns may merge, and a set may not grow. A sealed secret is not checked.
pub fn verify(planned: &Value, later: &Value, options: &Options) -> Diff {
    diff(planned, later, &options.clone().in_mode(Mode::Verify(Stage::Replanned)))
}

/// What a walk knows beyond the user's options.
#[derive(Clone, Copy)]
pub(crate) struct Walk<'w> {
    pub(crate) secrets: &'w Secrets,
    /// What the configuration sets in the new value.
    pub(crate) configuration: Option<ValueRef<'w>>,
    pub(crate) lifetime: Lifetime,
    pub(crate) scrutiny: Scrutiny,
    pub(crate) masks: Masks,
    /// The tool that is to apply the new value; none if that has happened, or no tool will.
    pub(crate) applied_by: Option<Tool>,
}

/// How to treat a difference that is usually noise, and sometimes the reason for an update.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scrutiny {
    /// Set it aside.
    Usual,
    /// Report it. A tool plans an update for a reason, and no other one is in sight.
    SeekingCause,
}

impl<'w> Walk<'w> {
    pub(crate) fn new(secrets: &'w Secrets) -> Self {
        Self {
            secrets,
            configuration: None,
            lifetime: Lifetime::Continues,
            scrutiny: Scrutiny::Usual,
            masks: Masks::TakenAsEqual,
            applied_by: None,
        }
    }

    pub(crate) fn seeking_cause(self) -> Self {
        Self { scrutiny: Scrutiny::SeekingCause, ..self }
    }

    pub(crate) fn between(self, old: &Value, new: &Value, options: &Options) -> Outcome {
        self.run(Some(old.view()), Some(new.view()), options)
    }

    pub(crate) fn run(
        self,
        old: Option<ValueRef<'_>>,
        new: Option<ValueRef<'_>>,
        options: &Options,
    ) -> Outcome {
        self.run_at(old, new, &Position::root(options))
    }

    pub(crate) fn run_at(
        self,
        old: Option<ValueRef<'_>>,
        new: Option<ValueRef<'_>>,
        at: &Position<'_>,
    ) -> Outcome {
        let mut walker = Walker::new(self);
        walker.value(old, new, at);
        walker.outcome
    }
}
