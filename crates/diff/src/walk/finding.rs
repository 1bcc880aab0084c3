//! What a walk finds, before a review has had its say.

use std::sync::Arc;

use super::pulumi::Holder;
use crate::tally::Tally;
use crate::{Change, Diff, Options, Reason, SetAside};

/// What a difference amounts to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Real,
    Aside(Reason),
    /// It is real, and the ignore rule of this name covers it.
    Ignored(Arc<str>),
    /// It is set aside as computed, because the new side leaves the value to the provider. What the
    /// provider says that it will do may overrule that.
    Omitted,
    /// A side is a secret that cannot be read, so there is no telling whether anything differs.
    Unreadable,
}

impl Verdict {
    /// The rule under which the difference is counted, if it is set aside.
    pub(crate) fn reason(&self) -> Option<Reason> {
        match self {
            Self::Aside(reason) => Some(*reason),
            Self::Ignored(_) => Some(Reason::Ignored),
            Self::Omitted => Some(Reason::Computed),
            Self::Real | Self::Unreadable => None,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub(crate) verdict: Verdict,
    pub(crate) change: Change,
    pub(crate) holder: Holder,
}

impl Finding {
    /// A finding that a review adds by itself.
    pub(crate) fn new(verdict: Verdict, change: Change) -> Self {
        Self { verdict, change, holder: Holder::Entry }
    }

    pub(crate) fn is_real(&self) -> bool {
        self.verdict == Verdict::Real
    }

    /// Whether something really changed, ignored or not.
    pub(crate) fn is_change(&self) -> bool {
        matches!(self.verdict, Verdict::Real | Verdict::Ignored(_))
    }
}

#[derive(Default)]
pub(crate) struct Outcome {
    pub(crate) findings: Vec<Finding>,
    /// What was set aside and is not among the findings, because nobody asked to see it.
    pub(crate) unlisted: Tally,
    /// Whether the value of a change was left out for want of a schema.
    pub(crate) has_withheld: bool,
}

impl Outcome {
    /// Whether anything really changed, ignored or not.
    pub(crate) fn has_changes(&self) -> bool {
        self.findings.iter().any(Finding::is_change)
    }

    pub(crate) fn has_real(&self) -> bool {
        self.findings.iter().any(Finding::is_real)
    }

    /// Whether nothing at all was found or set aside.
    pub(crate) fn is_empty(&self) -> bool {
        self.findings.is_empty() && self.unlisted == Tally::default()
    }

    pub(crate) fn extend(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.unlisted.add_all(other.unlisted);
        self.has_withheld |= other.has_withheld;
    }

    pub(crate) fn into_diff(self, options: &Options) -> Diff {
        let mut diff = Diff { tally: self.unlisted, ..Diff::default() };
        let real_change = |Finding { verdict, mut change, .. }| {
            change.forget_secret_keys();
            if verdict == Verdict::Real {
                return Some(change);
            }
            let reason = verdict.reason()?;
            diff.tally.add(reason);
            if options.detail().keeps_set_aside {
                let rule = if let Verdict::Ignored(rule) = verdict { Some(rule) } else { None };
                diff.set_aside.push(SetAside { reason, rule, difference: change });
            }
            None
        };
        // Collecting reuses the memory of the findings.
        diff.changes = self.findings.into_iter().filter_map(real_change).collect();
        diff
    }
}
