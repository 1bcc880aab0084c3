//! One resource of an outline, with what there is to say beside its action.

use std::collections::{BTreeMap, HashSet};

use setwise_diff::{Reason, ResourceDiff, Review, ReviewKind};
use setwise_model::Action;

use super::line::Line;
use super::{fold, item, subject};
use crate::escape::printable;
use crate::report::Report;

/// One resource, or several to which the same happens.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Entry {
    pub(crate) addresses: Vec<String>,
    /// If several plans share the entry, the plan of each address.
    pub(crate) plans: Vec<String>,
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

/// What the entries of one source have in common.
pub(super) struct Setting<'r> {
    pub(super) report: &'r Report,
    pub(super) review: &'r Review,
    pub(super) lists_aside: bool,
    /// The data sources whose arguments are shown as changes of the resources that use them.
    pub(super) compared_reads: HashSet<&'r str>,
}

impl Entry {
    pub(super) fn new(result: &ResourceDiff, setting: &Setting<'_>) -> Self {
        let Setting { report, review, lists_aside, .. } = *setting;
        let address = match &result.resource.deposed {
            Some(key) => format!("{} (deposed {key})", result.resource.address),
            None => result.resource.address.clone(),
        };
        let set_aside = if lists_aside { result.diff.set_aside() } else { &[] };
        let mut folded = fold::fold(result, report);
        let mut remarks = remarks(result, review.kind);
        if setting.compared_reads.contains(result.resource.address.as_str()) && !report.whole_elements {
            remarks.push("its result is compared where it is used".to_owned());
        } else {
            folded.lines.extend(subject::values(result, report));
        }
        folded.lines.extend(subject::successor(result, review.tool, report));
        Self {
            addresses: vec![printable(&address).into_owned()],
            plans: Vec::new(),
            action: result.unapproved.unwrap_or(result.action),
            is_real: result.is_real(),
            is_destructive: result.destruction().is_some(),
            remarks: remarks.iter().map(|remark| printable(remark).into_owned()).collect(),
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

    /// Whether it may stand for other resources too. Each deletion keeps a line of its own.
    pub(super) fn may_merge(&self) -> bool {
        !self.lines.is_empty() && self.action != Action::Delete
    }

    /// Each address once, with the plans that have it if several share the entry.
    pub(crate) fn subjects(&self) -> Vec<String> {
        if self.plans.is_empty() {
            return self.addresses.clone();
        }
        let mut plans_by_address: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for (address, plan) in self.addresses.iter().zip(&self.plans) {
            plans_by_address.entry(address).or_default().push(plan);
        }
        plans_by_address.iter().map(|(address, plans)| format!("{address} in {}", plans.join(", "))).collect()
    }
}

fn remarks(result: &ResourceDiff, kind: ReviewKind) -> Vec<String> {
    let mut remarks = Vec::new();
    if result.action == Action::Forget {
        remarks.push("forgotten, not destroyed".to_owned());
    } else if result.action == Action::Read {
        remarks.push("read".to_owned());
    } else if result.action == Action::Invoke {
        remarks.push("invoked".to_owned());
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
    if let Some(reason) = result.allowed.as_ref().filter(|_| result.is_real()) {
        remarks.push(format!("allowed: {reason}"));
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
