//! The counts of a report, and the sentences that say them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use setwise_diff::{Reason, ResourceDiff, Review, ReviewKind};
use setwise_model::{Action, Status, Tool};

use crate::outline::Section;
use crate::{Report, printable};

/// Counts over all inputs. Those of actions are of resources, and leave out outputs.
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
    /// Entries that --include and --exclude left out.
    pub(crate) excluded: usize,
    /// The deletions and replacements among them.
    pub(crate) excluded_destructive: usize,
}

impl Summary {
    pub(crate) fn of(report: &Report) -> Self {
        let mut summary = Self { excluded: report.excluded.len(), ..Self::default() };
        summary.excluded_destructive = report.excluded.iter().filter(|entry| is_destructive(entry)).count();
        summary.drift = report.drift().filter(|entry| entry.is_real()).count();
        report.resources().for_each(|entry| summary.count(entry));
        for (reason, count) in report
            .resources()
            .chain(report.drift().filter(|entry| is_shown_drift(entry)))
            .flat_map(|entry| entry.diff.counts())
        {
            *summary.set_aside.entry(reason.name()).or_default() += count;
        }
        summary.ignored = summary.set_aside.get(Reason::Ignored.name()).copied().unwrap_or(0);
        summary
    }

    /// The counts as the formats for people show them, where swapping one block for another is one change.
    pub(crate) fn as_shown(report: &Report, sections: &[Section]) -> Self {
        let entries = sections.iter().flat_map(|section| &section.entries);
        let summary = Self::of(report);
        Self {
            changes: summary.changes
                - entries.map(|entry| entry.swaps * entry.addresses.len()).sum::<usize>(),
            ..summary
        }
    }

    fn count(&mut self, entry: &ResourceDiff) {
        self.import += usize::from(entry.imported);
        self.r#move += usize::from(entry.previous_address.is_some());
        self.deferred += usize::from(entry.deferred);
        self.changes += if entry.action == Action::Create { 0 } else { entry.diff.changes().len() };
        *match entry.action {
            _ if entry.is_noise_only() => &mut self.noise_only,
            _ if entry.resource.is_output && entry.is_real() => &mut self.outputs,
            Action::Create => &mut self.create,
            Action::Replace => &mut self.replace,
            Action::Delete => &mut self.delete,
            Action::Read => &mut self.read,
            Action::Forget => &mut self.forget,
            _ if entry.diff.changes().is_empty() => return,
            _ => &mut self.update,
        } += 1;
    }

    /// The summary for people. Only the name of the configuration is users' text, and `quote` gets it.
    pub(crate) fn sentences(&self, report: &Report, quote: fn(&str) -> String) -> String {
        let mut sentences = vec![self.verdict(report)];
        let mut say = |count: usize, sentence: String| sentences.extend((count > 0).then_some(sentence));
        say(
            self.noise_only,
            format!("{} noise only.", count_of(self.noise_only, "update is", "updates are")),
        );
        say(self.deferred, format!("{} deferred.", count_of(self.deferred, "change is", "changes are")));
        say(self.drift, format!("{} drifted.", count(self.drift, "resource")));
        let them = if self.ignored == 1 { "it" } else { "them" };
        let applied = report
            .sources
            .iter()
            .find(|source| source.review.kind == ReviewKind::Plan)
            .map(|source| tool(&source.review));
        let applied = applied
            .map(|tool| format!(" in this report only: {tool} will still apply {them}"))
            .unwrap_or_default();
        say(self.ignored, format!("{} ignored{applied}.", count(self.ignored, "change")));
        let destructive = (self.excluded_destructive > 0)
            .then(|| format!(", {} of them to delete or replace", self.excluded_destructive));
        say(
            self.excluded,
            format!("{} excluded{}.", count(self.excluded, "resource"), destructive.unwrap_or_default()),
        );
        let aside = self.set_aside.values().sum::<usize>() - self.ignored;
        let how = match (report.explain, aside) {
            (true, _) => "",
            (_, 1) => " (--explain lists it)",
            _ => " (--explain lists them)",
        };
        say(aside, format!("{} set aside{how}.", count(aside, "difference")));
        sentences.extend(report.config.iter().map(|name| format!("Rules from {}.", quote(&printable(name)))));
        sentences.join(" ")
    }

    fn verdict(&self, report: &Report) -> String {
        let all = |kind| report.sources.iter().all(|source| source.review.kind == kind);
        let unsure = match self.excluded {
            _ if report.is_incomplete() => " so far",
            0 => "",
            _ => " in what is included",
        };
        if all(ReviewKind::Verification) {
            return match self.changes {
                0 => format!("No contradictions{unsure}."),
                _ => format!(
                    "{} in {}.",
                    count(self.changes, "contradiction"),
                    count(self.update + self.outputs, "resource")
                ),
            };
        }
        let is_past = all(ReviewKind::Comparison) || all(ReviewKind::Refresh);
        let is_bare = report.sources.iter().all(|source| source.review.tool.is_none());
        let actions = [
            (self.create, "to create", "created"),
            (if is_bare { 0 } else { self.update }, "to update", "changed"),
            (self.replace, "to replace", "replaced"),
            (self.delete, "to delete", "deleted"),
            (self.import, "to import", "imported"),
            (self.r#move, "to move", "moved"),
            (self.forget, "to forget", "forgotten"),
            (self.read, "to read", "read"),
        ];
        let mut parts = Vec::new();
        for (number, planned, past) in actions.into_iter().filter(|action| action.0 > 0) {
            let subject = if parts.is_empty() { count(number, "resource") } else { grouped(number) };
            parts.push(format!("{subject} {}", if is_past { past } else { planned }));
        }
        parts.extend((self.outputs > 0).then(|| {
            format!("{} {}", count(self.outputs, "output"), if is_past { "changed" } else { "to change" })
        }));
        parts.extend((self.changes > 0).then(|| count(self.changes, "change")));
        match (report.resources().any(ResourceDiff::is_real), parts.is_empty()) {
            (true, true) => "No changes yet.".to_owned(),
            (true, false) => parts.join(", ") + ".",
            (false, true) => format!("No real changes{unsure}."),
            (false, false) => format!("No real changes{unsure}: {}.", parts.join(", ")),
        }
    }
}

pub(crate) fn is_destructive(entry: &ResourceDiff) -> bool {
    matches!(entry.action, Action::Delete | Action::Replace) && !entry.resource.is_output
}

/// Nearly every plan has drift from null to empty, which nobody needs to hear of.
pub(crate) fn is_shown_drift(entry: &ResourceDiff) -> bool {
    entry.is_real() || entry.diff.count(Reason::Ignored) > 0
}

pub(crate) fn tool(review: &Review) -> &'static str {
    if review.tool == Some(Tool::Pulumi) { "Pulumi" } else { "Terraform" }
}

pub(crate) fn status(review: &Review) -> Option<&'static str> {
    match (review.status, review.tool) {
        (Status::Complete, _) => None,
        (Status::Interrupted, _) => {
            Some("The run was interrupted, or its log is truncated. Changes may be missing.")
        }
        (_, Some(Tool::Pulumi)) => Some("The run failed. Changes may be missing."),
        _ => Some("The plan errored. It is incomplete, and cannot be applied."),
    }
}

/// "1 change", "5,000 changes".
pub(crate) fn count(number: usize, noun: &str) -> String {
    count_of(number, noun, &format!("{noun}s"))
}

pub(crate) fn count_of(number: usize, one: &str, many: &str) -> String {
    format!("{} {}", grouped(number), if number == 1 { one } else { many })
}

pub(crate) fn grouped(number: usize) -> String {
    if number < 1_000 {
        number.to_string()
    } else {
        format!("{},{:03}", grouped(number / 1_000), number % 1_000)
    }
}
