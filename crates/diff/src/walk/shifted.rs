//! Values that stay at their index while a list shifts, so that each element seems to get its neighbour's.
//!
//! Terraform proposes the old value at the same index for whatever the configuration does not set.

use setwise_match::Side;
use setwise_model::{Kind, ValueRef};

use super::finding::{Finding, Verdict};
use crate::{ChangeKind, Hint, Position, Reason};

/// Judges the findings of a shifted element again. `predecessor` is the old element at its new index.
pub(super) fn judge(
    findings: &mut [Finding],
    element: ValueRef<'_>,
    predecessor: ValueRef<'_>,
    at: &Position<'_>,
) {
    for finding in
        findings.iter_mut().filter(|finding| finding.is_real() && finding.change.kind == ChangeKind::Update)
    {
        let Some(steps) = finding.change.tokens(Side::New) else { continue };
        let (Some(planned), Some(was_there)) = (follow(element, &steps), follow(predecessor, &steps)) else {
            continue;
        };
        if planned != was_there {
            continue;
        }
        let field = finding.change.keys().fold(at.clone(), |at, key| at.member(key));
        if (field.is_computed_only() || field.is_in_computed()) && !at.options().is_strict() {
            finding.verdict = Verdict::Aside(Reason::Computed);
        } else if finding.change.hint.is_none() && !planned.is_container() && is_id(planned.key()) {
            finding.change.hint = Some(Hint::StaysAtIndex);
        }
    }
}

fn follow<'v>(value: ValueRef<'v>, steps: &[String]) -> Option<ValueRef<'v>> {
    steps.iter().try_fold(value, |value, step| match value.kind() {
        Kind::Array => value.at(step.parse().ok()?),
        _ => value.get(step),
    })
}

fn is_id(field: &str) -> bool {
    matches!(field.rsplit('_').next(), Some("id" | "uid" | "uuid" | "arn"))
}
