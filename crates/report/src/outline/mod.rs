//! What the formats for people show: folded, in order, and with every piece of users' text made printable.

mod fold;
mod item;
mod strings;
mod values;

use std::collections::HashMap;

use setwise_diff::{Reason, ResourceDiff, ReviewKind};
use setwise_model::Action;

use crate::report::Source;
use crate::summary::{self, is_destructive, is_shown_drift};
use crate::{Report, printable};

/// Lines are packed up to about this many characters.
const WIDTH: usize = 100;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Sign {
    Add,
    Remove,
    Change,
    /// A heading inside a resource, or an unchanged line of a text.
    #[default]
    None,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Line {
    pub(crate) depth: usize,
    pub(crate) sign: Sign,
    pub(crate) label: String,
    pub(crate) old: Option<String>,
    pub(crate) new: Option<String>,
    pub(crate) remarks: Vec<String>,
}

impl Line {
    fn new(depth: usize, sign: Sign, label: impl Into<String>) -> Self {
        Self { depth, sign, label: label.into(), ..Self::default() }
    }

    /// Puts the text on the side that the sign says, and on both if it is unchanged.
    fn showing(self, text: String) -> Self {
        match self.sign {
            Sign::Add => Self { new: Some(text), ..self },
            Sign::Remove => Self { old: Some(text), ..self },
            _ => Self { old: Some(text.clone()), new: Some(text), ..self },
        }
    }

    /// The label and the values, without the sign and the remarks.
    pub(crate) fn body(&self) -> String {
        let values = match (&self.old, &self.new) {
            (Some(old), Some(new)) if self.sign != Sign::None => format!("{old} → {new}"),
            (_, Some(only)) | (Some(only), None) => only.clone(),
            (None, None) => return self.label.clone(),
        };
        if self.label.is_empty() { values } else { format!("{}: {values}", self.label) }
    }

    /// The remarks, to follow the body.
    pub(crate) fn comment(&self) -> String {
        if self.remarks.is_empty() { String::new() } else { format!("  # {}", self.remarks.join("; ")) }
    }

    fn made_printable(mut self) -> Self {
        let texts =
            [&mut self.label].into_iter().chain(&mut self.old).chain(&mut self.new).chain(&mut self.remarks);
        texts.for_each(|text| *text = printable(text).into_owned());
        self
    }
}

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

pub(crate) struct Section {
    /// Given if there are several.
    pub(crate) name: Option<String>,
    pub(crate) status: Option<&'static str>,
    pub(crate) entries: Vec<Entry>,
    pub(crate) drift_heading: String,
    pub(crate) drift: Vec<Entry>,
}

/// `with_set_aside` lists what was set aside even if the report does not explain.
pub(crate) fn sections(report: &Report, with_set_aside: bool) -> Vec<Section> {
    let section = |source: &Source| {
        let (review, lists_aside) = (&source.review, with_set_aside || report.explain);
        let entry = |result| entry(result, review.kind, report.explain, lists_aside);
        // Between two states, a resource that differs only in noise is not worth a line.
        let is_listed = |result: &&ResourceDiff| {
            let is_event = result.previous_address.is_some() || result.imported || !result.notes.is_empty();
            let is_noise =
                result.action == Action::NoOp || result.is_noise_only() && review.kind == ReviewKind::Refresh;
            result.is_real() || is_event || !is_noise || lists_aside && !result.diff.set_aside().is_empty()
        };
        Section {
            name: report.name_of(source).map(|name| printable(name).into_owned()),
            status: summary::status(review),
            entries: merge(review.resources.iter().filter(is_listed).map(entry)),
            drift_heading: format!("Changed outside {}", summary::tool(review)),
            drift: merge(review.drift.iter().filter(|result| is_shown_drift(result)).map(entry)),
        }
    };
    report.sources.iter().map(section).collect()
}

fn entry(result: &ResourceDiff, kind: ReviewKind, explains: bool, lists_aside: bool) -> Entry {
    let deposed = result.resource.deposed.iter().map(|key| format!(" (deposed {key})"));
    let address: String = [result.resource.address.clone()].into_iter().chain(deposed).collect();
    let set_aside = result.diff.set_aside().iter().filter(|_| lists_aside).map(item::set_aside);
    let (lines, swaps) = fold::lines(result, explains);
    Entry {
        swaps,
        addresses: vec![printable(&address).into_owned()],
        action: result.action,
        is_real: result.is_real(),
        is_destructive: is_destructive(result),
        remarks: remarks(result, kind).iter().map(|remark| printable(remark).into_owned()).collect(),
        notes: result.notes.iter().map(|note| printable(&note.to_string()).into_owned()).collect(),
        lines: lines.into_iter().map(Line::made_printable).collect(),
        set_aside: set_aside.map(Line::made_printable).collect(),
    }
}

fn remarks(result: &ResourceDiff, kind: ReviewKind) -> Vec<String> {
    let mut remarks = Vec::new();
    match result.action {
        Action::Forget => remarks.push("forgotten, not destroyed".to_owned()),
        Action::Read => remarks.push(
            if result.reason.as_deref() == Some("action_invoked") { "invoked" } else { "read" }.to_owned(),
        ),
        _ if !result.is_real() && (result.action == Action::Update || kind != ReviewKind::Plan) => {
            let counts: Vec<_> =
                result.diff.counts().map(|(reason, count)| format!("{count} {}", reason.name())).collect();
            let what = if result.diff.count(Reason::Ignored) > 0 { "no other change" } else { "noise only" };
            remarks.push(if counts.is_empty() {
                "no difference in the values".to_owned()
            } else {
                format!("{what}: {}", counts.join(", "))
            });
        }
        _ => {}
    }
    remarks
        .extend((!result.forced_by.is_empty()).then(|| format!("forced by {}", result.forced_by.join(", "))));
    let reason = result
        .reason
        .as_deref()
        .filter(|_| result.deferred || matches!(result.action, Action::Delete | Action::Replace));
    remarks.extend(
        reason
            .filter(|reason| *reason != "replace_because_cannot_update" || result.forced_by.is_empty())
            .map(cause),
    );
    remarks.extend(result.creates_first.then(|| "create before destroy".to_owned()));
    remarks.extend(result.previous_address.iter().map(|previous| format!("moved from {previous}")));
    remarks.extend(result.imported.then(|| "imported".to_owned()));
    remarks.extend(result.deferred.then(|| "deferred".to_owned()));
    remarks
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

/// Shows the same change in many resources once. Each deletion keeps a line of its own.
fn merge(entries: impl Iterator<Item = Entry>) -> Vec<Entry> {
    let (mut merged, mut places): (Vec<Entry>, HashMap<Entry, usize>) = Default::default();
    for mut entry in entries {
        let mut addresses = std::mem::take(&mut entry.addresses);
        let place = match entry.lines.is_empty() {
            true => merged.len(),
            false => *places.entry(entry.clone()).or_insert(merged.len()),
        };
        merged.extend((place == merged.len()).then_some(entry));
        merged[place].addresses.append(&mut addresses);
    }
    merged
}
