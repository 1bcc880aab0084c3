//! The counts of a report.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use setwise_diff::{Reason, ResourceDiff};
use setwise_model::Action;

use crate::report::{Report, Source, is_shown_drift};

/// Counts over all inputs, or over one. Those of actions are of resources, and leave out outputs. In a verification,
/// `delete` and `replace` count those that were not approved.
#[derive(Default, Serialize, JsonSchema)]
pub(crate) struct Summary {
    pub(crate) create: usize,
    /// Updates with a real change.
    pub(crate) update: usize,
    pub(crate) replace: usize,
    pub(crate) delete: usize,
    pub(crate) read: usize,
    pub(crate) forget: usize,
    pub(crate) import: usize,
    pub(crate) r#move: usize,
    pub(crate) deferred: usize,
    /// Resources with a real change that an `allow` rule exempts from the gate.
    pub(crate) allowed: usize,
    /// Updates of which nothing real is left.
    pub(crate) noise_only: usize,
    /// Outputs that are added, changed or removed.
    pub(crate) outputs: usize,
    /// Real changes, or contradictions. The values of a creation are not counted.
    pub(crate) changes: usize,
    /// Resources with real drift, in ordinary plans.
    pub(crate) drift: usize,
    /// Differences that were set aside, by rule.
    pub(crate) set_aside: BTreeMap<&'static str, usize>,
    /// Changes that an ignore rule covers. They are in `set_aside` too.
    pub(crate) ignored: usize,
    /// Entries that a filter of addresses left out.
    pub(crate) excluded: usize,
    /// The deletions and replacements among them.
    pub(crate) excluded_destructive: usize,
}

impl Summary {
    pub(crate) fn of(report: &Report) -> Self {
        let destructive = report
            .excluded
            .iter()
            .filter(|entry| entry.undergoes(Action::Delete) || entry.undergoes(Action::Replace));
        Self {
            excluded: report.excluded.len() + report.excluded_drift,
            excluded_destructive: destructive.count(),
            ..Self::of_sources(&report.sources)
        }
    }

    /// The counts of some sources, without those of what a filter left out.
    pub(crate) fn of_sources(sources: &[Source]) -> Self {
        let mut summary = Self::default();
        for Source { review, .. } in sources {
            summary.drift += review.drift.iter().filter(|entry| entry.is_real()).count();
            for entry in &review.resources {
                summary.count(entry);
            }
            for entry in
                review.resources.iter().chain(review.drift.iter().filter(|entry| is_shown_drift(entry)))
            {
                for (reason, count) in entry.diff.counts() {
                    *summary.set_aside.entry(reason.name()).or_default() += count;
                }
                summary.ignored += entry.diff.count(Reason::Ignored);
            }
        }
        summary
    }

    /// The counts as the formats for people show them, where each swap of one block for another is one change.
    pub(crate) fn as_shown(report: &Report, swaps: usize) -> Self {
        let summary = Self::of(report);
        Self { changes: summary.changes - swaps, ..summary }
    }

    fn count(&mut self, entry: &ResourceDiff) {
        self.import += usize::from(entry.imported);
        self.r#move += usize::from(entry.previous_address.is_some());
        self.allowed += usize::from(entry.allowed.is_some() && entry.is_real());
        self.deferred += usize::from(entry.deferred);
        if entry.action != Action::Create {
            self.changes += entry.diff.changes().len();
        }
        if entry.is_noise_only() {
            self.noise_only += 1;
        } else if entry.resource.is_output && entry.is_real() {
            self.outputs += 1;
        } else {
            match entry.unapproved.unwrap_or(entry.action) {
                Action::Create => self.create += 1,
                Action::Replace => self.replace += 1,
                Action::Delete => self.delete += 1,
                Action::Read | Action::Invoke => self.read += 1,
                Action::Forget => self.forget += 1,
                _ => self.update += usize::from(!entry.diff.changes().is_empty()),
            }
        }
    }
}
