//! One resource of an outline, with what there is to say beside its action.

use setwise_diff::{Reason, ResourceDiff, ReviewKind};
use setwise_model::Action;

use super::line::Line;
use super::{fold, item};
use crate::escape::printable;
use crate::report::Report;

/// One resource, or several to which the same happens.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Entry {
    pub(crate) addresses: Vec<String>,
    pub(crate) action: Action,
    pub(crate) is_real: bool,
    pub(crate) is_destructive: bool,
    /// What there is to say beside the action. It may hold users' text.
    pub(crate) remarks: Vec<String>,
    pub(crate) notes: Vec<String>,
    pub(crate) lines: Vec<Line>,
    pub(crate) set_aside: Vec<Line>,
    /// For each address, how many lines stand for a removal and an addition together.
    pub(crate) swaps: usize,
}

impl Entry {
    pub(super) fn new(result: &ResourceDiff, kind: ReviewKind, report: &Report, lists_aside: bool) -> Self {
        let address = match &result.resource.deposed {
            Some(key) => format!("{} (deposed {key})", result.resource.address),
            None => result.resource.address.clone(),
        };
        let set_aside = if lists_aside { result.diff.set_aside() } else { &[] };
        let folded = fold::fold(result, report);
        Self {
            addresses: vec![printable(&address).into_owned()],
            action: result.unapproved.unwrap_or(result.action),
            is_real: result.is_real(),
            is_destructive: result.destruction().is_some(),
            remarks: remarks(result, kind).iter().map(|remark| printable(remark).into_owned()).collect(),
            notes: result
                .notes
                .iter()
                .map(|note| printable(&report.controls.note(note)).into_owned())
                .collect(),
            lines: folded.lines.into_iter().map(Line::made_printable).collect(),
            set_aside: set_aside.iter().map(|aside| item::set_aside(aside).made_printable()).collect(),
            swaps: folded.swaps,
        }
    }
}

fn remarks(result: &ResourceDiff, kind: ReviewKind) -> Vec<String> {
    let mut remarks = Vec::new();
    if result.action == Action::Forget {
        remarks.push("forgotten, not destroyed".to_owned());
    } else if result.action == Action::Read {
        remarks.push(if result.is_invocation { "invoked" } else { "read" }.to_owned());
    } else if !result.is_real() && (result.action == Action::Update || kind != ReviewKind::Plan) {
        remarks.push(why_not_real(result));
    }
    if result.unapproved.is_some() {
        remarks.push("not approved".to_owned());
    }
    if !result.forced_by.is_empty() {
        remarks.push(format!("forced by {}", result.forced_by.join(", ")));
    }
    if let Some(reason) = &result.reason
        && (result.deferred || matches!(result.action, Action::Delete | Action::Replace))
        && (reason != "replace_because_cannot_update" || result.forced_by.is_empty())
    {
        remarks.push(cause(reason));
    }
    if result.creates_first {
        remarks.push("create before destroy".to_owned());
    }
    if result.forgets_old {
        remarks.push("the old object is forgotten, not destroyed".to_owned());
    }
    if let Some(previous) = &result.previous_address {
        remarks.push(format!("moved from {previous}"));
    }
    if result.imported {
        remarks.push("imported".to_owned());
    }
    if result.deferred {
        remarks.push("deferred".to_owned());
    }
    remarks
}

fn why_not_real(result: &ResourceDiff) -> String {
    let counts: Vec<_> =
        result.diff.counts().map(|(reason, count)| format!("{count} {}", reason.name())).collect();
    if counts.is_empty() {
        return "no difference in the values".to_owned();
    }
    let what = if result.diff.count(Reason::Ignored) > 0 { "no other change" } else { "noise only" };
    format!("{what}: {}", counts.join(", "))
}

/// Terraform's word for why it deletes or replaces, in plain words.
fn cause(reason: &str) -> String {
    let known = match reason {
        "replace_because_tainted" => "tainted",
        "replace_because_cannot_update" => "cannot be updated in place",
        "replace_by_request" => "requested with -replace",
        "replace_by_triggers" => "triggered by replace_triggered_by",
        "delete_because_no_resource_config" => "not in the configuration",
        "delete_because_no_module" => "its module is not in the configuration",
        "delete_because_count_index" => "its index is out of range for count",
        "delete_because_each_key" => "its key is not in for_each",
        "delete_because_wrong_repetition" => "count or for_each was added or removed",
        "delete_because_no_move_target" => "it moved to an address that is not in the configuration",
        other => return other.replace('_', " "),
    };
    known.to_owned()
}
