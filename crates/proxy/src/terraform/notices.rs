//! What setwise says in the engine's own output. The engine adds the resource's address and its place in
//! the configuration. Nothing here comes from a value, since a provider is not told which ones are secret.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use super::wire::Diagnostic;
use crate::logic::Kept;

pub(crate) const KEPT: &str = "setwise keeps existing values";
const NOT_KEPT: &str = "setwise does not keep a value";
/// The engine shows only the first of the warnings that have one summary, so they are numbered. Past this
/// many, it is better that the engine only counts them.
const MAX_NUMBERED: usize = 20;

/// What a replacement does to the kept values. A provider is not told that `-replace` or a trigger will cause one.
#[derive(Clone, Copy)]
pub(super) enum Fate {
    LostIfReplaced,
    PartlyLostIfReplaced,
    KeptIfReplaced,
    /// The call is about the replacement itself.
    Replaced,
}

/// The notices of one run.
#[derive(Default)]
pub(super) struct Notices {
    hasher: RandomState,
    /// An apply plans each resource a second time, and the user has read its notice by then.
    given: HashSet<u64>,
    counts: HashMap<&'static str, usize>,
}

impl Notices {
    /// The new notices for the resource that has this type and this encoded prior value.
    pub(super) fn about(&mut self, resource: (&str, &[u8]), kept: &Kept, fate: Fate) -> Vec<Diagnostic> {
        let mut diagnostics = Vec::new();
        for (summary, detail) in [(KEPT, kept_detail(kept, fate)), (NOT_KEPT, kept.remarks().join("\n\n"))] {
            if detail.is_empty() || !self.given.insert(self.hasher.hash_one((resource, &detail))) {
                continue;
            }
            let count = self.counts.entry(summary).or_default();
            *count += 1;
            let summary = match *count {
                1 => summary.to_owned(),
                2..=MAX_NUMBERED => format!("{summary} ({count})"),
                _ => format!("{summary} in further resources"),
            };
            diagnostics.push(Diagnostic { severity: Diagnostic::WARNING, summary, detail });
        }
        diagnostics
    }
}

fn kept_detail(kept: &Kept, fate: Fate) -> String {
    let mut paragraphs = Vec::new();
    if !kept.kept.is_empty() {
        let rules: Vec<_> = kept.kept.iter().map(|rule| format!("  {rule}")).collect();
        paragraphs.push(format!(
            "Here the resource keeps what it has, whatever is configured:\n{}",
            rules.join("\n")
        ));
    }
    if kept.is_undecided {
        paragraphs.push(
            "Some elements cannot be recognised until their values are known, so what they keep is decided during the apply. Only setwise can apply this plan.".to_owned(),
        );
    }
    if !paragraphs.is_empty() {
        let sentence = match fate {
            Fate::LostIfReplaced => {
                "If it is replaced, those values are lost: a new one gets the configured values."
            }
            Fate::PartlyLostIfReplaced => {
                "If it is replaced, those of rules without on_replace = \"keep\" are lost."
            }
            Fate::KeptIfReplaced => "If it is replaced, the new one gets those values too.",
            Fate::Replaced => {
                "It is replaced, and the new one gets those values. Only setwise can apply this plan."
            }
        };
        paragraphs.push(sentence.to_owned());
    }
    paragraphs.join("\n\n")
}

pub(super) fn error(summary: &str, detail: String) -> Diagnostic {
    Diagnostic { severity: Diagnostic::ERROR, summary: summary.to_owned(), detail }
}
