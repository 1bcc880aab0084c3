//! Whether a report passes a gate.

use setwise_diff::ResourceDiff;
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
    /// An ordinary plan found real drift.
    Drift,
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
            FailOn::Drift => self.drift().any(ResourceDiff::is_real),
        })
    }

    /// Whether a plan errored, or a run failed or was interrupted.
    pub fn is_incomplete(&self) -> bool {
        self.sources.iter().any(|source| source.review.status != Status::Complete)
    }

    /// Whether this happens to any resource, even to one that a filter left out.
    fn has_action(&self, wanted: Action) -> bool {
        let mut entries = self.resources().chain(&self.excluded);
        entries.any(|entry| entry.destruction() == Some(wanted) && entry.allowed.is_none())
    }
}
