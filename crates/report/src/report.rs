use setwise_diff::{Note, ResourceDiff, Review};
use setwise_model::{Action, Status};
use wildmatch::WildMatch;

/// What makes a gate fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FailOn {
    /// Any real change or contradiction.
    Change,
    /// A resource is deleted or replaced.
    Delete,
    /// A resource is replaced.
    Replace,
    /// An ordinary plan found real drift.
    Drift,
}

#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) review: Review,
}

/// One or more reviews, to be rendered with one summary.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub(crate) sources: Vec<Source>,
    pub(crate) excluded: Vec<ResourceDiff>,
    pub(crate) config: Option<String>,
    pub(crate) explain: bool,
}

impl Report {
    /// An empty report.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a review. Its name shows only if there are several.
    pub fn add(&mut self, name: impl Into<String>, review: Review) {
        self.sources.push(Source { name: name.into(), review });
    }

    /// Names the configuration file in use, so that a reader knows where its rules came from.
    pub fn set_config(&mut self, name: impl Into<String>) {
        self.config = Some(name.into());
    }

    /// Shows why elements were paired, and what was set aside. The reviews must have been made with `explain`.
    pub fn set_explain(&mut self, explain: bool) {
        self.explain = explain;
    }

    /// Keeps the addresses that match a glob of `include`, or all if it is empty, and none of `exclude`.
    ///
    /// What is left out is counted, and a deletion or replacement in it still fails a gate.
    pub fn filter(&mut self, include: &[impl AsRef<str>], exclude: &[impl AsRef<str>]) {
        let include: Vec<_> = include.iter().map(|glob| WildMatch::new(glob.as_ref())).collect();
        let exclude: Vec<_> = exclude.iter().map(|glob| WildMatch::new(glob.as_ref())).collect();
        let is_kept = |entry: &ResourceDiff| {
            let matches = |glob: &WildMatch| glob.matches(&entry.resource.address);
            (include.is_empty() || include.iter().any(matches)) && !exclude.iter().any(matches)
        };
        for Source { review, .. } in &mut self.sources {
            self.excluded.extend(review.resources.extract_if(.., |entry| !is_kept(entry)));
            // Drift is no action of the plan, so even a deletion there is only counted.
            let drift = review.drift.extract_if(.., |entry| !is_kept(entry)).filter(ResourceDiff::is_real);
            self.excluded.extend(drift.map(|mut entry| {
                entry.action = Action::Update;
                entry
            }));
        }
    }

    /// Whether any of the conditions holds.
    pub fn fails(&self, conditions: &[FailOn]) -> bool {
        let does = |wanted: Action| {
            let is_unapproved =
                |note: &Note| matches!(note, Note::ActionChanged { later, .. } if *later == wanted);
            let does = |entry: &ResourceDiff| entry.action == wanted || entry.notes.iter().any(is_unapproved);
            self.resources().chain(&self.excluded).any(|entry| does(entry) && !entry.resource.is_output)
        };
        conditions.iter().any(|condition| match condition {
            FailOn::Change => {
                self.resources().any(ResourceDiff::is_real) || does(Action::Delete) || does(Action::Replace)
            }
            FailOn::Delete => does(Action::Delete) || does(Action::Replace),
            FailOn::Replace => does(Action::Replace),
            FailOn::Drift => self.drift().any(ResourceDiff::is_real),
        })
    }

    /// Whether a plan errored, or a run failed or was interrupted. Then no gate should pass.
    pub fn is_incomplete(&self) -> bool {
        self.sources.iter().any(|source| source.review.status != Status::Complete)
    }

    /// What to repeat on standard error: incomplete runs, and the notes that ask for action.
    pub fn warnings(&self) -> Vec<String> {
        let incomplete = self
            .sources
            .iter()
            .filter_map(|s| Some(format!("{}: {}", s.name, crate::summary::status(&s.review)?)));
        let mut warnings: Vec<_> = incomplete.collect();
        let mut seen = std::collections::HashSet::new();
        for entry in self.resources().chain(self.drift()) {
            for note in entry.notes.iter().filter(|note| note.is_warning()) {
                // One line for each type says enough about missing schemas.
                let subject = if *note == Note::ValuesWithheld {
                    &entry.resource.type_name
                } else {
                    &entry.resource.address
                };
                let warning = format!("{subject}: {note}");
                warnings.extend(seen.insert(warning.clone()).then_some(warning));
            }
        }
        warnings
    }

    pub(crate) fn resources(&self) -> impl Iterator<Item = &ResourceDiff> {
        self.sources.iter().flat_map(|source| &source.review.resources)
    }

    pub(crate) fn drift(&self) -> impl Iterator<Item = &ResourceDiff> {
        self.sources.iter().flat_map(|source| &source.review.drift)
    }
}
