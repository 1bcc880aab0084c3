//! The claims of a provider that neither the inputs nor the outputs bear out.

use setwise_model::{Kind, ValueRef};

use super::Step;
use super::claims::{keys, place_of, place_of_path};
use crate::change::Step as PathStep;
use crate::review::places::Places;
use crate::walk::{Finding, Outcome, Verdict};
use crate::{Change, ChangeKind, Position, Reason};

pub(super) fn findings(step: &Step<'_>, outcome: &Outcome) -> Vec<Finding> {
    let changes = outcome.findings.iter().filter(|finding| finding.is_change());
    let changed: Places = changes.map(|finding| place_of(&finding.change)).collect();
    let mut findings = Vec::new();
    for claim in step.claims.all() {
        if changed.touch(&place_of_path(&claim.path)) {
            continue;
        }
        let mut change = Change::between(ChangeKind::Update, None, None);
        if step.options.detail().keeps_set_aside {
            change.steps = printable_steps(step, &claim.path);
        }
        findings.push(Finding::new(Verdict::Aside(Reason::Unconfirmed), change));
    }
    findings
}

/// The keys of a path as far as a secret, since a provider names keys inside secrets too.
fn printable_steps(step: &Step<'_>, path: &str) -> Vec<PathStep> {
    let secrets = step.walk.secrets;
    let mut at = Position::root(step.options);
    let mut values = vec![step.inputs.old.view(), step.inputs.new.view()];
    let mut steps = Vec::new();
    for key in keys(path) {
        if secrets.recur_as_key(&key) || values.iter().any(|value| secrets.cover(*value, &at)) {
            break;
        }
        at = at.member(&key);
        values = members_and_their_elements(&values, &key);
        steps.insert(0, PathStep::Key(key.into()));
    }
    steps
}

/// A claim's keys leave out its indexes, so any element may be meant.
fn members_and_their_elements<'v>(values: &[ValueRef<'v>], key: &str) -> Vec<ValueRef<'v>> {
    let mut found = Vec::new();
    for member in values.iter().filter_map(|value| value.get(key)) {
        found.push(member);
        if member.kind() == Kind::Array {
            found.extend(member.children());
        }
    }
    found
}
