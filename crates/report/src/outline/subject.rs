//! What an action that compares nothing is done to: a deleted resource, a data source, an invoked action.

use setwise_diff::ResourceDiff;
use setwise_model::{Action, Kind, Tool, Value, ValueRef};

use super::line::{Line, Sign, WIDTH};
use super::{fold, values};
use crate::report::Report;
use crate::wording::count;

/// A deletion has at most this many lines of values.
const MAX_LINES: usize = 3;

pub(super) fn values(result: &ResourceDiff, report: &Report) -> Vec<Line> {
    let Some(value) = result.values.as_ref().map(Value::view) else { return Vec::new() };
    let sign = if result.action == Action::Delete { Sign::Remove } else { Sign::None };
    let template = Line::new(0, sign, "");
    if result.resource.is_output || value.kind() != Kind::Object {
        return vec![template.showing(values::brief(value))];
    }
    let members: Vec<_> = values::shown(value).collect();
    if matches!(result.action, Action::Read | Action::Invoke) {
        return arguments(members);
    }
    if report.whole_elements {
        return values::members(&template, members);
    }
    telling(members, &template, report)
}

fn arguments(members: Vec<ValueRef<'_>>) -> Vec<Line> {
    let (unknown, known): (Vec<_>, Vec<_>) =
        members.into_iter().partition(|member| member.kind() == Kind::Unknown);
    let mut lines = values::members(&Line::new(0, Sign::Add, ""), known);
    let names = values::pack(unknown.into_iter().map(values::name));
    lines.extend(names.into_iter().map(|names| Line::new(0, Sign::Add, "known after apply").showing(names)));
    lines
}

/// The members that say most about which object this is, and how many are left out.
fn telling(mut members: Vec<ValueRef<'_>>, template: &Line, report: &Report) -> Vec<Line> {
    members.sort_by_key(|member| worth(*member));
    let mut texts: Vec<String> = Vec::new();
    for text in members.iter().map(|member| values::member(*member)) {
        if text.len() <= WIDTH + WIDTH / 2
            && values::pack(texts.iter().chain([&text]).cloned()).len() <= MAX_LINES
        {
            texts.push(text);
        }
    }
    let left_out = members.len() - texts.len();
    let mut lines: Vec<_> =
        values::pack(texts).into_iter().map(|text| template.clone().showing(text)).collect();
    if left_out > 0 {
        let how = report.controls.context.as_ref().map(|control| format!(" ({control} shows all)"));
        let remark = format!("{}{}", count(left_out, "more field"), how.unwrap_or_default());
        match lines.last_mut() {
            Some(last) => last.remarks.push(remark),
            None => lines.push(Line::new(0, Sign::None, remark)),
        }
    }
    lines
}

/// Why a member tells which object this is, the best reason first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Worth {
    Names,
    Identifies,
    Labels,
    Text,
    Other,
    Repeats,
}

fn worth(member: ValueRef<'_>) -> Worth {
    let is_text = member.kind() == Kind::String;
    match member.key() {
        "name" | "bucket" | "identifier" | "family" | "metadata" => Worth::Names,
        "id" => Worth::Identifies,
        "tags" | "labels" | "description" => Worth::Labels,
        "tags_all" | "tagsAll" | "arn" | "self_link" => Worth::Repeats,
        key if is_text && (key.ends_with("_name") || key.ends_with("Name")) => Worth::Identifies,
        _ if is_text || member.kind() == Kind::Array => Worth::Text,
        _ => Worth::Other,
    }
}

/// How a created resource differs from this deleted one, and what would keep the object.
pub(super) fn successor(result: &ResourceDiff, tool: Option<Tool>, report: &Report) -> Vec<Line> {
    let Some(successor) = &result.successor else { return Vec::new() };
    let (from, to) = (&result.resource.address, &successor.address);
    let plain = |depth, text: &str| Line::new(depth, Sign::None, text);
    let differences = fold::nested(&successor.diff, result.resource.schema.as_ref(), report);
    let likeness = if differences.is_empty() { "has the same values." } else { "is alike, except for:" };
    let mut lines = vec![plain(0, &format!("The new {to} {likeness}"))];
    let proviso = if differences.is_empty() { "" } else { ", unless a difference forces a replacement" };
    lines.extend(differences);
    if tool == Some(Tool::Pulumi) {
        lines.push(plain(0, &format!("If it is the same object, this option keeps it{proviso}:")));
        lines.push(plain(1, &format!("aliases: [{}]", Value::from(from.as_str()))));
    } else {
        lines.push(plain(0, &format!("If it is the same object, this keeps it{proviso}:")));
        lines.push(plain(1, "moved {"));
        lines.push(plain(2, &format!("from = {from}")));
        lines.push(plain(2, &format!("to   = {to}")));
        lines.push(plain(1, "}"));
    }
    lines
}
