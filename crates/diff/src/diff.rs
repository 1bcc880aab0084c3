//! The result of comparing two values.

use std::sync::Arc;

use setwise_match::Reason;

use crate::change::Change;
use crate::tally::Tally;

/// A difference that a rule set aside.
#[derive(Clone, Debug)]
pub struct SetAside {
    pub(crate) reason: Reason,
    pub(crate) rule: Option<Arc<str>>,
    pub(crate) difference: Change,
}

impl SetAside {
    /// The rule.
    pub fn reason(&self) -> Reason {
        self.reason
    }

    /// For [`Reason::Ignored`], which ignore rule it was.
    pub fn rule(&self) -> Option<&str> {
        self.rule.as_deref()
    }

    /// The difference.
    pub fn difference(&self) -> &Change {
        &self.difference
    }
}

/// The real changes between two values, and what was set aside.
#[derive(Clone, Debug, Default)]
pub struct Diff {
    pub(crate) changes: Vec<Change>,
    pub(crate) set_aside: Vec<SetAside>,
    pub(crate) tally: Tally,
}

impl Diff {
    /// The real changes. Their order does not depend on the order of any set.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// Each difference that was set aside. Empty unless [`Options::explain`](crate::Options::explain) is on.
    pub fn set_aside(&self) -> &[SetAside] {
        &self.set_aside
    }

    /// How many differences this rule set aside.
    pub fn count(&self, reason: Reason) -> usize {
        self.tally.of(reason)
    }

    /// The rules that set anything aside, with how much.
    pub fn counts(&self) -> impl Iterator<Item = (Reason, usize)> {
        self.tally.entries()
    }
}
