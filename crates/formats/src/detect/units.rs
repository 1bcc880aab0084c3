//! Holds the plans of a log against what the rest of the log tells of them.

use setwise_model::{Action, Plan, ResourceChange};

use super::log::Log;
use super::prefixed::unit_name;
use super::signatures::Content;
use crate::codec::json::Span;
use crate::error::{ReadError, SHOW_JSON};

/// Gives each plan the name of its unit, and refuses a log that tells of changes which no plan has.
pub(crate) fn account_for_units(log: &Log<'_>, plans: &mut [Plan]) -> Result<(), ReadError> {
    for (plan, file) in plans.iter_mut().zip(log.files()) {
        plan.label = unit_name(file.prefix);
    }
    let has_units = plans.iter().any(|plan| plan.label.is_some());
    let acting: Vec<_> = plans.iter().filter(|plan| plan.changes.iter().any(acts)).collect();
    let mut prefixes = Vec::new();
    for found in &log.objects {
        if found.content == Content::TerraformLogLine && found.object.span.text.contains("\"planned_change\"")
        {
            prefixes.push(found.prefix);
        }
    }
    for line in &log.lines {
        if let Some((prefix, counts)) = line.text.split_once("Plan: ")
            && counts.contains(" to destroy")
            && !counts.contains("0 to add, 0 to change, 0 to destroy")
        {
            prefixes.push(prefix);
        }
    }
    for prefix in prefixes {
        let has_plan = match unit_name(prefix) {
            Some(unit) if has_units => acting.iter().any(|plan| plan.label.as_ref() == Some(&unit)),
            _ => !acting.is_empty(),
        };
        if !has_plan {
            let cause =
                format!("this log or text tells of changes that no plan in the stream has. {SHOW_JSON}");
            return Err(ReadError::wrong_kind(cause).at(Span::whole(log.text).part(prefix).offset));
        }
    }
    Ok(())
}

fn acts(change: &ResourceChange) -> bool {
    change.action != Action::NoOp || change.previous_address.is_some() || change.imported
}
