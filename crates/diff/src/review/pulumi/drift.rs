//! Drift that an update will undo: where the old outputs differ from the new inputs, and no edit says why.

use foldhash::HashSet;
use setwise_match::Side;
use setwise_model::{Field, Kind, Sides, Value, ValueRef};

use super::Step;
use crate::change::Step as PathStep;
use crate::pulumi::lists_defaults;
use crate::review::places::Places;
use crate::review::rules::options_for;
use crate::walk::{Finding, Holder, Outcome, Verdict, is_empty_block};
use crate::{Change, ChangeKind, Position, Reason};

#[derive(Default)]
pub(super) struct Drift {
    pub(super) findings: Vec<Finding>,
    /// Whether the outputs lack empty blocks that both inputs have. Old providers drop those, so it is no drift.
    pub(super) has_lost_blocks: bool,
}

/// `edits` is what the old and the new inputs differ in.
pub(super) fn to_be_undone(step: &Step<'_>, edits: &Outcome) -> Drift {
    let Some(outputs) = &step.change.pulumi.old_outputs else { return Drift::default() };
    // Mostly the outputs are as the old inputs asked, and then only the edits differ from them.
    let drifted = compare(step, outputs, step.inputs.old);
    let is_in_question =
        |finding: &Finding| step.claims.is_empty() || step.claims.name_outer_keys(&finding.change, 1);
    if !drifted.iter().any(|finding| is_difference(finding) && is_in_question(finding)) {
        return Drift::default();
    }
    let changed = edits.findings.iter().filter(|edit| edit.is_change());
    let edited_properties: HashSet<_> = changed.filter_map(|edit| edit.change.keys().next()).collect();
    let mut findings = compare(step, outputs, step.inputs.new);
    findings.retain(|finding| is_claimed(step, finding, &edited_properties));
    if !findings.is_empty() {
        drop_edits(&drifted, edits, &mut findings);
        set_aside_providers_own(step, &edited_properties, &mut findings);
    }

    // A block that the outputs have in its place shows that an empty block was swapped, and not lost.
    let removals = findings.iter().filter(|finding| !finding.change.has_new);
    let parents_of_removals: HashSet<_> = removals.map(|finding| parent(&finding.change)).collect();
    let mut drift = Drift::default();
    for finding in findings {
        if matches!(finding.verdict, Verdict::Aside(_)) {
            drift.findings.push(finding);
        } else if adds_empty_block(&finding.change) && !parents_of_removals.contains(&parent(&finding.change))
        {
            drift.has_lost_blocks = true;
        } else {
            drift.findings.push(as_reported(step, finding));
        }
    }
    drift
}

fn compare(step: &Step<'_>, outputs: &Value, inputs: &Value) -> Vec<Finding> {
    let options = options_for(step.rules, &step.change.resource, Some(outputs), Some(inputs))
        .sides(Sides::OutputsToInputs);
    // A zero that the provider deletes by name was no filler, so the walk must not set it aside.
    step.walk.seeking_cause().between(outputs, inputs, &options).findings
}

/// Whether the provider says that it will undo this difference. With no claims at all, it may undo any.
fn is_claimed(step: &Step<'_>, finding: &Finding, edited_properties: &HashSet<&str>) -> bool {
    let (claims, change) = (&step.claims, &finding.change);
    if is_filled_by_server(step, change) {
        return false;
    }
    if finding.verdict == Verdict::Omitted {
        // `tagsAll` that changes while `tags` stays is the provider's default tags changing.
        let changes_by_itself =
            source_of(step, change).is_some_and(|source| !edited_properties.contains(source));
        return claims.delete(change) || claims.name(change) && (is_secret(change) || changes_by_itself);
    }
    if !finding.is_change() {
        return false;
    }
    if change.kind == ChangeKind::Incomparable {
        return claims.name(change);
    }
    let is_lost_member =
        change.kind == ChangeKind::Remove && matches!(change.steps.first(), Some(PathStep::Key(_)));
    if is_lost_member && finding.holder != Holder::Entry && is_filler(change) {
        return claims.delete_exactly(change);
    }
    if is_lost_member && finding.holder == Holder::Untyped {
        // With no schema, a property that no input has may be a computed output.
        if change.steps.len() == 1 {
            return claims.delete(change) || claims.name(change) && is_secret(change);
        }
        return claims.is_empty() || claims.name(change);
    }
    // One edit in a set makes the provider list any of the element's fields, so the whole set is in question.
    let outer_keys = change.steps.iter().rev().take_while(|step| matches!(step, PathStep::Key(_))).count();
    let is_in_named_array = outer_keys < change.steps.len() && claims.name_outer_keys(change, outer_keys);
    claims.is_empty() || claims.name(change) || is_in_named_array
}

/// Whether the change removes a block in which the provider chose every value that there is.
fn is_filled_by_server(step: &Step<'_>, change: &Change) -> bool {
    let Some(block) = change.old.as_ref().map(Value::view).filter(|old| old.kind() == Kind::Object) else {
        return false;
    };
    if change.has_new || !matches!(change.steps.first(), Some(PathStep::Key(_))) {
        return false;
    }
    let at = change.keys().fold(Position::root(step.options), |at, key| at.member(key));
    let is_computed = |member: ValueRef<'_>| {
        // The bridge calls `terraform_labels` and its like by Pulumi's name.
        let renamed = member.key().strip_prefix("pulumi").map(|rest| format!("terraform{rest}"));
        let field = at.member(member.key()).field().or_else(|| at.member(&renamed?).field());
        field.is_some_and(|field| field.is_computed())
    };
    let is_vacant = |member: ValueRef<'_>| {
        member.kind() == Kind::Null || member.as_str() == Some("") || is_empty_block(member)
    };
    block.children().any(|member| at.member(member.key()).is_computed_only())
        && block.children().all(|member| is_computed(member) || is_vacant(member))
}

/// Sets aside the provider's own order and defaults. They look like drift, so this holds only in a property
/// whose update has another cause.
fn set_aside_providers_own(step: &Step<'_>, edited_properties: &HashSet<&str>, findings: &mut [Finding]) {
    let reason_of = |finding: &Finding| {
        if finding.change.kind == ChangeKind::Move && Position::root(step.options).schema().is_none() {
            return Some(Reason::Order);
        }
        (is_catalogued_default(step, &finding.change) && may_be_default(step, finding))
            .then_some(Reason::Computed)
    };
    let mut explained: HashSet<String> = edited_properties.iter().map(|&name| name.to_owned()).collect();
    for finding in findings.iter().filter(|finding| reason_of(finding).is_none()) {
        explained.extend(finding.change.keys().next().map(str::to_owned));
    }
    for finding in findings {
        if !step.options.is_strict()
            && let Some(reason) = reason_of(finding)
            && finding.change.keys().next().is_some_and(|name| explained.contains(name))
        {
            finding.verdict = Verdict::Aside(reason);
        }
    }
}

/// Whether the catalogue knows the old value as the field's default. Any other may have been set by hand.
fn is_catalogued_default(step: &Step<'_>, change: &Change) -> bool {
    let field = change.keys().fold(Position::root(step.options), |at, key| at.member(key)).field();
    let old = change.old.as_ref().and_then(|old| old.view().as_number()?.as_i64());
    old.is_some() && old == field.and_then(Field::default)
}

/// Whether only the outputs have this number or switch, from a provider that neither puts its defaults into
/// the inputs nor says that it deletes the value. Text and blocks are seldom defaults, and are always shown.
fn may_be_default(step: &Step<'_>, finding: &Finding) -> bool {
    let change = &finding.change;
    change.kind == ChangeKind::Remove
        && finding.holder == Holder::Field
        && change.steps.len() > 1
        && change.old.as_ref().is_some_and(|old| matches!(old.view().kind(), Kind::Number | Kind::Bool))
        && !lists_defaults(step.inputs.new)
        && !step.claims.delete_exactly(change)
}

/// Leaves out the differences that are there because the inputs were edited.
fn drop_edits(drifted: &[Finding], edits: &Outcome, findings: &mut Vec<Finding>) {
    let edited = places(&edits.findings, Side::New);
    let drifted = places(drifted, Side::Old);
    let removals = edits.findings.iter().filter(|edit| edit.is_change() && !edit.change.has_new);
    let removed: HashSet<_> = removals.map(|edit| edit.change.path_text()).collect();
    findings.retain(|Finding { change, .. }| match (change.tokens(Side::Old), change.tokens(Side::New)) {
        (_, Some(in_inputs)) => !edited.touch(&in_inputs),
        (Some(in_outputs), None) => drifted.touch(&in_outputs) && !removed.contains(&change.path_text()),
        (None, None) => false,
    });
}

fn places(findings: &[Finding], side: Side) -> Places {
    findings
        .iter()
        .filter(|finding| is_difference(finding))
        .filter_map(|finding| finding.change.tokens(side))
        .collect()
}

fn is_difference(finding: &Finding) -> bool {
    finding.is_change() || finding.verdict == Verdict::Omitted
}

fn as_reported(step: &Step<'_>, mut finding: Finding) -> Finding {
    let change = &mut finding.change;
    // What the inputs omit and the provider changes without deleting it has no new value yet.
    let is_deleted = step.claims.is_empty() || step.claims.delete(change);
    let is_providers = finding.verdict == Verdict::Omitted || is_secret(change);
    if !change.has_new && change.steps.len() == 1 && is_providers && !is_deleted {
        change.kind = ChangeKind::Unknown;
        change.new = Some(Value::unknown());
    }
    change.from_outputs = true;
    if finding.verdict == Verdict::Omitted {
        finding.verdict = Verdict::Real;
    }
    finding
}

/// The property that the provider merges into the top-level property of the change.
fn source_of<'s>(step: &Step<'s>, change: &Change) -> Option<&'s str> {
    Position::root(step.options).schema()?.field(change.keys().next()?)?.source()
}

fn is_secret(change: &Change) -> bool {
    change.old.as_ref().is_some_and(|old| old.view().kind() == Kind::Sealed)
}

/// Whether the old value is one of those with which outputs fill unset fields.
fn is_filler(change: &Change) -> bool {
    change.old.as_ref().is_some_and(|old| old.view().is_zero() || old.view().as_str() == Some(""))
}

fn adds_empty_block(change: &Change) -> bool {
    change.kind == ChangeKind::Add && change.new.as_ref().is_some_and(|new| is_empty_block(new.view()))
}

fn parent(change: &Change) -> Vec<String> {
    let mut steps: Vec<_> = change.path().segments().iter().map(ToString::to_string).collect();
    steps.pop();
    steps
}
