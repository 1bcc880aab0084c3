//! A Pulumi step, judged from its old inputs, its old outputs and its new inputs.
//!
//! The inputs give the edits. The provider's diff only says where else to look: it pairs by index,
//! lists fields that did not change, and may be missing.

use setwise_model::{Action, Claim, Kind, ResourceChange, Value};
use setwise_paths::{Path, Segment};

use super::{Note, Rules, options_for};
use crate::change::Step;
use crate::equivalence::is_zero;
use crate::secrets::unknown;
use crate::walk::{Finding, Holder, Outcome, Verdict, Walk, is_empty_block};
use crate::{Change, ChangeKind, Options, Position, Reason};

pub(super) fn judge(
    step: &ResourceChange,
    walk: Walk<'_>,
    options: &Options,
    rules: &dyn Rules,
) -> (Outcome, Vec<Note>) {
    let (Some(before), Some(after)) = (&step.before, &step.after) else { return Default::default() };
    let claims: Vec<_> = step.claims.iter().map(|claim| (keys(&claim.path), claim)).collect();
    let mut outcome =
        Walk { wants_masks: true, ..walk }.run(Some(before.view()), Some(after.view()), options);
    let mut notes: Vec<_> = step.ignore_changes.iter().filter_map(|path| moved_by(path, &outcome)).collect();

    // With no word from the provider and no edit, anything that cannot be read may be the cause.
    let is_blind = claims.is_empty()
        && !outcome.has_changes()
        && step.action == Action::Update
        && !step.compares_outputs;
    for Finding { verdict, change, .. } in
        outcome.findings.iter_mut().filter(|f| f.verdict == Verdict::Unreadable)
    {
        let mut naming = claims.iter().filter(|claim| overlaps(&claim.0, change)).peekable();
        if is_blind || naming.peek().is_some() {
            *verdict = Verdict::Real;
            // Among several elements, only the provider's index says which one's secret it means.
            let place = change.new_location().map(|place| place.to_string()).unwrap_or_default();
            let is_exact = naming.any(|claim| claim.1.path.starts_with(&place));
            change.kind = if is_exact { ChangeKind::Update } else { ChangeKind::Incomparable };
        }
    }

    let mut has_lost_blocks = false;
    if let Some(outputs) = step.old_outputs.as_ref().filter(|_| !claims.is_empty() || is_blind) {
        // A zero that the provider deletes by name was no filler, so the walk must not set it aside.
        let walk = Walk { wants_causes: true, ..walk };
        let against = |inputs: &Value| {
            let options =
                options_for(rules, &step.resource, Some(outputs), Some(inputs)).outputs_against_inputs(true);
            walk.run(Some(outputs.view()), Some(inputs.view()), &options).findings
        };
        let mut drift = against(after);
        drift.retain(|finding| is_claimed_drift(finding, &claims, &outcome, options));
        if !drift.is_empty() {
            let edits = Places::of(&outcome.findings, Change::new_pointer);
            let drifted = Places::of(&against(before), Change::old_pointer);
            drift.retain(|Finding { change, .. }| match change.has_new {
                true => !edits.touch(change.new_pointer()),
                false => {
                    drifted.touch(change.old_pointer())
                        && !outcome.findings.iter().any(|edit| is_same_removal(edit, change))
                }
            });
        }
        // A block that the outputs have in its place shows that an empty block was swapped, and not lost.
        let parent = |change: &Change| change.path().segments().split_last().map(|path| path.1.to_vec());
        let swapped: Vec<_> = drift
            .iter()
            .filter(|finding| !finding.change.has_new)
            .map(|finding| parent(&finding.change))
            .collect();
        for Finding { verdict, mut change, holder } in drift {
            let added = change.new.as_ref().filter(|_| change.kind == ChangeKind::Add).map(Value::view);
            if added.is_some_and(is_empty_block) && !swapped.contains(&parent(&change)) {
                has_lost_blocks = true;
                continue;
            }
            // What the inputs omit and the provider changes without deleting it has no new value yet.
            let is_deleted = claims.is_empty()
                || claims.iter().any(|claim| claim.1.deletes && overlaps(&claim.0, &change));
            if !change.has_new
                && change.steps.len() == 1
                && !is_deleted
                && (verdict == Verdict::Omitted || is_secret(&change))
            {
                (change.kind, change.new) = (ChangeKind::Unknown, Some(unknown()));
            }
            change.from_outputs = true;
            let verdict = if verdict == Verdict::Omitted { Verdict::Real } else { verdict };
            outcome.findings.push(Finding { verdict, change, holder });
        }
    }

    if !outcome.has_changes() && step.action == Action::Update && !step.compares_outputs {
        let causes =
            Walk { wants_causes: true, ..walk }.run(Some(before.view()), Some(after.view()), options);
        if causes.has_changes() {
            outcome = causes;
        } else if !claims.is_empty() || has_lost_blocks {
            notes.push(Note::PerpetualDiff);
        }
    }
    notes.extend(has_lost_blocks.then_some(Note::LostEmptyBlocks));
    let unconfirmed = claims
        .iter()
        .filter(|claim| !outcome.findings.iter().any(|f| is_change(f) && overlaps(&claim.0, &f.change)));
    let unconfirmed: Vec<_> =
        unconfirmed.map(|claim| unconfirmed_finding(&claim.0, before, after, walk, options)).collect();
    outcome.findings.extend(unconfirmed);
    (outcome, notes)
}

/// The keys of a provider's path, without its indexes, which mean little in a set.
pub(super) fn keys(path: &str) -> Vec<String> {
    let Ok(parsed) = path.parse::<Path>() else { return vec![path.to_owned()] };
    let key = |segment: &Segment| if let Segment::Key(key) = segment { Some(key.clone()) } else { None };
    parsed.segments().iter().filter_map(key).collect()
}

/// Whether one of the two lies at or below the other.
pub(super) fn overlaps(keys: &[String], change: &Change) -> bool {
    // Some providers leave a key with dots unquoted.
    let claimed = keys.iter().flat_map(|key| key.split('.'));
    claimed.zip(change.keys().flat_map(|key| key.split('.'))).all(|(claimed, found)| claimed == found)
}

fn is_change(finding: &Finding) -> bool {
    matches!(finding.verdict, Verdict::Real | Verdict::Ignored(_))
}

fn is_secret(change: &Change) -> bool {
    change.old.as_ref().is_some_and(|old| old.view().kind() == Kind::Sealed)
}

/// Whether a difference between the old outputs and the new inputs is one that the provider will undo.
/// With no claims at all, any may be.
fn is_claimed_drift(
    finding: &Finding,
    claims: &[(Vec<String>, &Claim)],
    edits: &Outcome,
    options: &Options,
) -> bool {
    let change = &finding.change;
    let naming = || claims.iter().filter(|claim| overlaps(&claim.0, change));
    let (is_named, is_deleted) = (naming().next().is_some(), naming().any(|claim| claim.1.deletes));
    // One edit in a set makes the provider list any of the element's fields, so the whole set is in question.
    let outer_keys = change.steps.iter().rev().take_while(|step| matches!(step, Step::Key(_))).count();
    let is_in_named_array = outer_keys < change.steps.len()
        && claims.iter().any(|claim| claim.0.iter().zip(change.keys().take(outer_keys)).all(|(a, b)| a == b));
    let is_lost_member =
        change.kind == ChangeKind::Remove && matches!(change.steps.first(), Some(Step::Key(_)));
    match finding.holder {
        // `tagsAll` that changes while `tags` stays is the provider's default tags changing.
        _ if finding.verdict == Verdict::Omitted => {
            let source = options
                .schema
                .as_ref()
                .zip(change.keys().next())
                .and_then(|(schema, key)| schema.view().field(key)?.source());
            let stays = |source| {
                !edits
                    .findings
                    .iter()
                    .any(|edit| is_change(edit) && edit.change.keys().next() == Some(source))
            };
            is_deleted || is_named && (is_secret(change) || source.is_some_and(stays))
        }
        _ if !is_change(finding) => false,
        _ if change.kind == ChangeKind::Incomparable => is_named,
        // Outputs fill unset fields with zero values.
        Holder::Field | Holder::Untyped
            if is_lost_member
                && change
                    .old
                    .as_ref()
                    .map(Value::view)
                    .is_some_and(|old| is_zero(old) || old.as_str() == Some("")) =>
        {
            naming().any(|claim| claim.1.deletes && claim.0.len() == change.keys().count())
        }
        // With no schema, what no input has may be a computed output.
        Holder::Untyped if is_lost_member && change.steps.len() == 1 => {
            is_deleted || is_named && is_secret(change)
        }
        Holder::Untyped if is_lost_member => is_named || claims.is_empty(),
        _ => is_named || is_in_named_array || claims.is_empty(),
    }
}

fn is_same_removal(edit: &Finding, removal: &Change) -> bool {
    is_change(edit) && !edit.change.has_new && edit.change.path() == removal.path()
}

/// The pointers of some findings, sorted.
struct Places(Vec<String>);

impl Places {
    fn of(findings: &[Finding], pointer: fn(&Change) -> Option<String>) -> Self {
        let differences =
            findings.iter().filter(|finding| is_change(finding) || finding.verdict == Verdict::Omitted);
        let mut pointers: Vec<_> =
            differences.filter_map(|finding| Some(pointer(&finding.change)? + "/")).collect();
        pointers.sort_unstable();
        Self(pointers)
    }

    /// Whether any lies at, above or below the pointer.
    fn touch(&self, pointer: Option<String>) -> bool {
        let Some(pointer) = pointer.map(|pointer| pointer + "/") else { return false };
        let is_below = self
            .0
            .get(self.0.partition_point(|other| *other < pointer))
            .is_some_and(|next| next.starts_with(&pointer));
        is_below
            || pointer
                .match_indices('/')
                .any(|(end, _)| self.0.binary_search_by(|other| other.as_str().cmp(&pointer[..=end])).is_ok())
    }
}

/// A claim as a finding. Its path stops where a secret starts, since a provider names keys inside secrets too.
fn unconfirmed_finding(
    keys: &[String],
    before: &Value,
    after: &Value,
    walk: Walk<'_>,
    options: &Options,
) -> Finding {
    let (mut at, mut values, mut steps) =
        (Position::root(options), vec![before.view(), after.view()], Vec::new());
    for key in keys {
        if walk.secrets.recur_as_key(key) || values.iter().any(|value| walk.secrets.cover(*value, &at)) {
            break;
        }
        steps.insert(0, Step::Key(key.as_str().into()));
        at = at.member(key);
        let members = values.iter().filter_map(|value| value.get(key));
        values = members
            .flat_map(|member| {
                member.at(0).map_or(vec![member], |_| member.children().chain([member]).collect())
            })
            .collect();
    }
    let change = Change { steps, ..Change::between(ChangeKind::Update, None, None) };
    Finding { verdict: Verdict::Aside(Reason::Unconfirmed), change, holder: Holder::Untyped }
}

/// The warning for an `ignoreChanges` path on which something changes in an element that has another
/// index now. The engine made each index equal to the old one, so only a reordering can cause that.
fn moved_by(path: &str, edits: &Outcome) -> Option<Note> {
    path.parse::<Path>().ok()?.segments().iter().find(|segment| !matches!(segment, Segment::Key(_)))?;
    let ignored = keys(path);
    let is_reordered =
        |step: &Step| matches!(step, Step::Element(e) if e.old.zip(e.new).is_some_and(|(a, b)| a != b));
    let is_moved = |change: &Change| {
        change.steps.iter().any(is_reordered)
            && overlaps(&ignored, change)
            && change.keys().count() >= ignored.len()
    };
    let found = edits.findings.iter().any(|finding| is_change(finding) && is_moved(&finding.change));
    found.then(|| Note::MovedByIgnoreChanges(path.to_owned()))
}
