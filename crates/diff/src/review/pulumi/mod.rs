//! A Pulumi step, judged from its old inputs, its old outputs and its new inputs.
//!
//! The inputs give the edits. The provider's diff, its claims, only says where else to look: it pairs by
//! index, lists fields that did not change, and may be missing.

mod claims;
mod drift;
pub(super) mod exports;
mod ignore_changes;
pub(super) mod record;
mod unconfirmed;
pub(super) mod verify;

use foldhash::HashMap;
use setwise_match::{Both, Rules};
use setwise_model::{Action, ResourceChange, Sides, Value};

use super::note::Note;
use crate::pulumi::mended;
use crate::walk::{Finding, Masks, Outcome, Verdict, Walk};
use crate::{Change, ChangeKind, Options};

pub(super) use claims::Claims;

/// A step that has both sides, with what is needed to walk it.
struct Step<'s> {
    change: &'s ResourceChange,
    inputs: Both<&'s Value>,
    claims: Claims<'s>,
    walk: Walk<'s>,
    options: &'s Options,
    rules: &'s dyn Rules,
}

pub(super) fn judge(
    change: &ResourceChange,
    walk: Walk<'_>,
    options: &Options,
    rules: &dyn Rules,
) -> (Outcome, Vec<Note>) {
    let (Some(old), Some(new)) = (&change.before, &change.after) else { return Default::default() };
    let as_given = Both { old, new };
    let (mut old, mut new, mut moving) = (old.clone(), new.clone(), Vec::new());
    if let Some(outputs) = &change.pulumi.old_outputs {
        if change.action == Action::Update {
            (new, moving) = ignore_changes::after_second_pass(change, &new, options);
        }
        old = mended(&old, outputs, &new, &options.clone().sides(Sides::OutputsToInputs));
    }
    let (old, new) = (&old, &new);
    let step = Step {
        change,
        inputs: Both { old, new },
        claims: Claims::new(&change.pulumi.claims),
        walk,
        options,
        rules,
    };

    let mut outcome = Walk { masks: Masks::Listed, ..walk }.between(old, new, options);
    let mut notes = ignore_changes::warnings(&change.pulumi.ignore_changes, &moving, &outcome, as_given);

    // With no word from the provider and no edit, anything that cannot be read may be the cause.
    let is_blind = step.claims.is_empty() && step.lacks_cause(&outcome);
    step.report_masked_secrets(&mut outcome, is_blind);

    let mut has_lost_blocks = false;
    if is_blind || !step.claims.is_empty() {
        let drift = drift::to_be_undone(&step, &outcome);
        has_lost_blocks = drift.has_lost_blocks;
        if !drift.findings.is_empty() {
            outcome.findings.extend(drift.findings);
            group_by_path(&mut outcome.findings);
        }
    }
    if step.lacks_cause(&outcome) {
        let causes = walk.seeking_cause().between(old, new, options);
        if causes.has_changes() {
            outcome = causes;
        } else if !step.claims.is_empty() || has_lost_blocks {
            notes.push(Note::PerpetualDiff);
        }
    }
    if has_lost_blocks {
        notes.push(Note::LostEmptyBlocks);
    }
    let unconfirmed = unconfirmed::findings(&step, &outcome);
    outcome.findings.extend(unconfirmed);

    let mut of_whole = record::of_step(change);
    if of_whole.is_empty() && step.is_unshown_drift(&outcome) {
        of_whole.push(Note::UnshownDrift);
    }
    if !of_whole.is_empty() {
        outcome.findings.push(Finding::new(Verdict::Real, Change::without_values(ChangeKind::Update)));
        notes.extend(of_whole);
    }
    (outcome, notes)
}

/// Brings together the findings of each element, which keeps the place of its first one.
fn group_by_path(findings: &mut Vec<Finding>) {
    let mut ranks: HashMap<(Option<usize>, String), usize> = HashMap::default();
    let mut ranked = Vec::new();
    for finding in findings.drain(..) {
        let mut rank: Vec<usize> = Vec::new();
        for segment in finding.change.path().segments() {
            let next = ranks.len();
            rank.push(*ranks.entry((rank.last().copied(), segment.to_string())).or_insert(next));
        }
        ranked.push((rank, finding));
    }
    ranked.sort_by(|(left, _), (right, _)| left.cmp(right));
    findings.extend(ranked.into_iter().map(|(_, finding)| finding));
}

impl Step<'_> {
    /// Whether an update is planned, and nothing that was found explains it.
    fn lacks_cause(&self, outcome: &Outcome) -> bool {
        let is_retry = self.change.pulumi.old_record.as_ref().is_some_and(|old| old.has_init_errors);
        self.change.action == Action::Update
            && !self.change.pulumi.compares_outputs
            && !is_retry
            && !outcome.has_changes()
    }

    /// Whether a refresh found a change of which the file has no trace, as in a masked secret.
    fn is_unshown_drift(&self, outcome: &Outcome) -> bool {
        self.change.action == Action::Update
            && self.change.pulumi.compares_outputs
            && self.claims.is_empty()
            && self.inputs.old == self.inputs.new
            && !outcome.has_changes()
    }

    /// Makes changes of the secrets that are masked on both sides, where the provider says that they differ.
    fn report_masked_secrets(&self, outcome: &mut Outcome, is_blind: bool) {
        for finding in &mut outcome.findings {
            if finding.verdict == Verdict::Unreadable && (is_blind || self.claims.name(&finding.change)) {
                finding.verdict = Verdict::Real;
                // Among several elements, only the provider's index says which one's secret it means.
                let is_meant = self.claims.name_with_indexes(&finding.change);
                finding.change.kind = if is_meant { ChangeKind::Update } else { ChangeKind::Incomparable };
            }
        }
    }
}
