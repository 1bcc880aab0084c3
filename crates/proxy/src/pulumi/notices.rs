//! What setwise says under a resource in the engine's own output. Nothing here comes from a value.

use std::collections::BTreeSet;

use setwise_model::Value;

use super::wire::LogRequest;
use crate::logic::{Doubt, Kept};

/// What there is to say of one resource.
#[derive(Default)]
pub(super) struct Notice {
    kept: BTreeSet<String>,
    doubts: BTreeSet<Doubt>,
    /// The paths of `ignoreChanges` on which the engine or the bridge would have copied by index.
    pub(super) followed: BTreeSet<String>,
    pub(super) is_replacement: bool,
    pub(super) real_changes: Vec<String>,
    /// Enforced rules that do not fit the resource's type.
    pub(super) problems: Vec<String>,
}

impl Notice {
    /// Takes what a carry did, and gives its result.
    pub(super) fn record(&mut self, kept: Kept) -> Value {
        self.kept.extend(kept.kept);
        self.doubts.extend(kept.doubts);
        kept.value
    }

    pub(super) fn message(&self, urn: &str) -> Option<LogRequest> {
        let mut lines = Vec::new();
        if self.is_replacement && !self.kept.is_empty() {
            let rules = listed(&self.kept);
            lines.push(format!(
                "setwise keeps nothing in a replacement, which gets the program's values: {rules}"
            ));
        }
        if !self.is_replacement {
            if !self.kept.is_empty() {
                lines.push(format!("setwise keeps existing values: {}", listed(&self.kept)));
            }
            if !self.followed.is_empty() {
                // The reader of previews knows this line by its beginning.
                lines.push(format!(
                    "setwise has made ignoreChanges follow the element, also where elements are added or removed: {}",
                    listed(&self.followed)
                ));
            }
            lines.extend(self.doubts.iter().map(describe));
        }
        lines.extend(self.problems.iter().map(|problem| format!("setwise: {problem}")));
        if !self.real_changes.is_empty() {
            // With `--diff`, the engine prints a notice apart from its resource.
            let name = urn.rsplit("::").next().unwrap_or(urn);
            lines.push(format!(
                "setwise: Pulumi's diff cannot show these elements as they are. The real changes in {name}:"
            ));
            lines.extend(self.real_changes.iter().map(|change| format!("  {change}")));
        }
        if lines.is_empty() {
            return None;
        }
        let is_warning = !self.doubts.is_empty() || !self.problems.is_empty();
        let severity = if is_warning { LogRequest::WARNING } else { LogRequest::INFO };
        Some(LogRequest { severity, message: lines.join("\n"), urn: urn.to_owned() })
    }
}

fn listed(paths: &BTreeSet<String>) -> String {
    paths.iter().map(String::as_str).collect::<Vec<_>>().join(", ")
}

fn describe(doubt: &Doubt) -> String {
    let opening = format!("setwise cannot keep a value of {}", doubt.rule);
    if !doubt.needs_key {
        return format!("{opening}: its path leads into a value that cannot be read.");
    }
    let advice = match &doubt.suggested_key {
        Some((path, fields)) => format!(", such as [[key]] with path = {path:?} and fields = {fields:?}"),
        None => " for them, with [[key]]".to_owned(),
    };
    format!(
        "{opening}: it is not certain which existing element is which of the program's. Declare a key{advice}."
    )
}
