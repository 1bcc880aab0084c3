//! A planned change that an enforced rule should have prevented. It will be applied, so it is shown.

use std::collections::BTreeSet;
use std::sync::Arc;

use setwise_match::Rules;
use setwise_model::{ResourceChange, Value};

use super::note::Note;
use crate::change::Step;
use crate::walk::{Outcome, Verdict};
use crate::{Certainty, Change, ChangeKind, Options};

pub(super) fn options_without(rules: &dyn Rules, change: &ResourceChange) -> Option<Options> {
    let (before, after) = (change.before.as_ref().map(Value::view), change.after.as_ref().map(Value::view));
    rules.options_without_enforced(&change.resource, before, after)
}

/// A note for each rule that sets a change aside `with` the enforced rules, and not `without` them.
pub(super) fn notes(
    with: Options,
    without: Options,
    judge: impl Fn(&Options) -> (Outcome, Vec<Note>),
) -> Vec<Note> {
    let rules_at_work = |options: Options| {
        let (outcome, _) = judge(&options.explain(true));
        let mut names = BTreeSet::<Arc<str>>::new();
        for finding in outcome.findings {
            if let Verdict::Ignored(name) = finding.verdict
                && would_be_kept(&finding.change)
            {
                names.insert(name);
            }
        }
        names
    };
    let (with, without) = (rules_at_work(with), rules_at_work(without));
    with.difference(&without).map(|name| Note::NotEnforced(name.to_string())).collect()
}

/// Whether a rule that held would have prevented the change. It keeps nothing in an element that is new or only
/// looks like an old one, and a value stays unknown until it is clear which element is which.
fn would_be_kept(change: &Change) -> bool {
    let is_new_element =
        change.kind == ChangeKind::Add && matches!(change.steps.first(), Some(Step::Element(_)));
    !is_new_element && change.kind != ChangeKind::Unknown && change.certainty() != Some(Certainty::Likely)
}
