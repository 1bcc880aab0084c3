//! Finds the rules whose exact selector has a `*`, and matches nothing in a whole run.

use std::collections::BTreeMap;

use setwise_ignore::Ruleset;
use setwise_model::Value;
use setwise_paths::{Path, Segment};

/// By the path of each such rule, the path that was likely meant. It is `None` once the rule has matched.
#[derive(Default)]
pub(crate) struct MeantGlobs(BTreeMap<String, Option<Path>>);

impl MeantGlobs {
    pub(crate) fn look_at(&mut self, rules: &Ruleset, type_name: &str, existing: &Value) {
        for rule in rules.rules().filter(|rule| rule.is_enforced() && rule.matches_type(type_name)) {
            let has_star = |segment: &Segment| segment.with_globs().is_some();
            if rule.path().is_some_and(|path| path.segments().iter().any(has_star)) {
                let meant = rule.glob_meant([existing.view()].into_iter());
                let known = self.0.entry(rule.pattern().to_string()).or_insert_with(|| meant.clone());
                known.take_if(|_| meant.is_none());
            }
        }
    }

    pub(crate) fn warnings(&self) -> Vec<String> {
        let warning = |(path, meant): (&String, &Option<Path>)| {
            let meant = meant.as_ref()?;
            Some(format!(
                "the rule {path} has matched nothing, since its * is no glob; did you mean {meant}?"
            ))
        };
        self.0.iter().filter_map(warning).collect()
    }
}
