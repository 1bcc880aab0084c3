//! A report as Pulumi's `detailedDiff`.

use std::collections::BTreeMap;

use setwise_diff::pulumi::detailed_diff;
use setwise_model::Action;

use crate::Report;
use crate::json::to_text;

impl Report {
    /// [`detailed_diff`] as JSON, in the form of a Pulumi preview. For anything but two bare values, by address.
    pub fn detailed_diff(&self) -> String {
        match &self.sources[..] {
            [only] if only.review.tool.is_none() => to_text(
                &self.resources().flat_map(|entry| detailed_diff(&entry.diff)).collect::<BTreeMap<_, _>>(),
            ),
            _ => {
                let mut all: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
                for entry in
                    self.resources().filter(|entry| matches!(entry.action, Action::Update | Action::Replace))
                {
                    all.entry(&entry.resource.address).or_default().extend(detailed_diff(&entry.diff));
                }
                to_text(&all)
            }
        }
    }
}
