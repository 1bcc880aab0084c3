//! Whether a report passes a gate.

use setwise_diff::{Change, Note, ResourceDiff, ReviewKind};
use setwise_model::{Action, Status};

use crate::Report;

/// What makes a gate fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FailOn {
    /// Any real change or contradiction.
    Change,
    /// A resource is deleted or replaced; in a verification, without approval.
    Delete,
    /// A resource is replaced.
    Replace,
    /// An element leaves a set or a list, or [`FailOn::Delete`] holds.
    Remove,
    /// A plan or a refresh found real drift.
    Drift,
}

impl FailOn {
    /// The condition's name in messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::Change => "change",
            Self::Delete => "delete",
            Self::Replace => "replace",
            Self::Remove => "remove",
            Self::Drift => "drift",
        }
    }
}

impl Report {
    /// Whether any of the conditions holds for what no rule allows. An [incomplete](Report::is_incomplete) report
    /// fails whatever the conditions, since it may lack the very change that they look for.
    pub fn fails(&self, conditions: &[FailOn]) -> bool {
        if self.is_incomplete() {
            return true;
        }
        let destroys = || self.has_action(Action::Delete) || self.has_action(Action::Replace);
        conditions.iter().any(|condition| match condition {
            FailOn::Change => {
                self.resources().any(|entry| entry.is_real() && entry.allowed.is_none()) || destroys()
            }
            FailOn::Delete => destroys(),
            FailOn::Replace => self.has_action(Action::Replace),
            FailOn::Remove => self.removes_elements() || destroys(),
            FailOn::Drift => self.drift().chain(self.refreshed()).any(ResourceDiff::is_real),
        })
    }

    /// Whether a plan errored, or a run failed or was interrupted.
    pub fn is_incomplete(&self) -> bool {
        self.sources.iter().any(|source| source.review.status != Status::Complete)
    }

    /// Whether a verification met something that it could not check.
    pub fn has_unchecked(&self) -> bool {
        self.resources().any(|entry| entry.notes.iter().any(Note::is_unchecked))
    }

    /// The resources of refreshes. Whatever changes in one is drift.
    fn refreshed(&self) -> impl Iterator<Item = &ResourceDiff> {
        let refreshes = self.sources.iter().filter(|source| source.review.kind == ReviewKind::Refresh);
        refreshes.flat_map(|source| &source.review.resources).filter(|entry| !entry.resource.is_output)
    }

    fn removes_elements(&self) -> bool {
        let mut gated = self.resources().filter(|entry| entry.allowed.is_none() && !entry.resource.is_output);
        gated.any(|entry| {
            let foreseen = entry.forecasts.iter().flat_map(|forecast| forecast.diff.changes());
            entry.diff.changes().iter().chain(foreseen).any(Change::may_remove_elements)
        })
    }

    /// Whether this happens to any resource, even to one that a filter left out.
    fn has_action(&self, wanted: Action) -> bool {
        let mut entries = self.resources().chain(&self.excluded);
        entries.any(|entry| entry.undergoes(wanted) && entry.allowed.is_none())
    }
}
