//! The reviews of a report, and which of their entries it shows.

use std::collections::HashSet;

use setwise_diff::{Note, Reason, ResourceDiff, Review};
use wildmatch::WildMatch;

use crate::wording::{self, Controls};

#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) review: Review,
}

/// Which drift the formats for people show. They count the rest, and JSON always has all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Drift {
    /// That of the resources which the plan changes, or on which its changes depend.
    #[default]
    Relevant,
    /// All of it.
    All,
    /// None of it.
    None,
}

impl Drift {
    pub(crate) fn shows(self, entry: &ResourceDiff) -> bool {
        match self {
            Self::Relevant => entry.bears_on_plan && entry.is_real(),
            Self::All => is_shown_drift(entry),
            Self::None => false,
        }
    }
}

/// One or more reviews, to be rendered with one summary. It serializes as its JSON report.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub(crate) sources: Vec<Source>,
    /// The entries that a filter left out.
    pub(crate) excluded: Vec<ResourceDiff>,
    /// How many resources with real drift it left out. Drift is no action of a plan, so it is only counted.
    pub(crate) excluded_drift: usize,
    pub(crate) config: Option<String>,
    /// Whether the gate fails only without the configuration, which nobody named.
    pub(crate) is_config_overruled: bool,
    pub(crate) explain: bool,
    pub(crate) whole_elements: bool,
    pub(crate) shown_drift: Drift,
    pub(crate) controls: Controls,
}

impl Report {
    /// An empty report.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a review. Its name shows only if there are several. Its `detail` says how much of it is shown.
    pub fn add(&mut self, name: impl Into<String>, review: Review) {
        self.explain |= review.detail.explain;
        self.whole_elements |= review.detail.whole_elements;
        self.sources.push(Source { name: name.into(), review });
    }

    /// The reviews with their names, less what a filter left out.
    ///
    /// ```
    /// use setwise_diff::{Options, Review};
    /// use setwise_model::Resource;
    ///
    /// let (old, new) = (r#"{"limit": 100}"#.parse()?, r#"{"limit": 50}"#.parse()?);
    /// let mut report = setwise_report::Report::new();
    /// report.add("example", Review::of_values(&Resource::default(), &old, &new, &Options::new()));
    ///
    /// let resources = report.reviews().flat_map(|(_, review)| &review.resources);
    /// let paths: Vec<_> = resources.flat_map(|entry| entry.diff.changes()).map(|change| change.path_text()).collect();
    /// assert_eq!(paths, ["limit"]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn reviews(&self) -> impl Iterator<Item = (&str, &Review)> {
        self.sources.iter().map(|source| (source.name.as_str(), &source.review))
    }

    /// Names the configuration file in use, so that a reader knows where its rules came from.
    pub fn set_config(&mut self, name: impl Into<String>) {
        self.config = Some(name.into());
    }

    /// Has the report say that the gate fails without its configuration, which nobody named. Gives that sentence.
    pub fn note_overruled_config(&mut self) -> String {
        self.is_config_overruled = true;
        self.controls.overruled_config()
    }

    /// Chooses which drift the formats for people show.
    pub fn set_drift(&mut self, drift: Drift) {
        self.shown_drift = drift;
    }

    /// Lets the report name the front end's controls where it tells its reader what to do next.
    pub fn set_controls(&mut self, controls: Controls) {
        self.controls = controls;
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
            let drift = review.drift.extract_if(.., |entry| !is_kept(entry));
            self.excluded_drift += drift.filter(ResourceDiff::is_real).count();
        }
    }

    /// What to repeat on standard error: incomplete runs, and the notes that ask for action.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for source in &self.sources {
            if let Some(status) = wording::status(&source.review) {
                warnings.push(format!("{}: {status}", source.name));
            }
        }
        let mut seen = HashSet::new();
        for entry in self.resources().chain(self.drift()) {
            for note in entry.notes.iter().filter(|note| note.is_warning()) {
                // One line for each type says enough about missing schemas.
                let subject = if *note == Note::ValuesWithheld {
                    &entry.resource.type_name
                } else {
                    &entry.resource.address
                };
                let warning = format!("{subject}: {}", self.controls.note(note));
                if seen.insert(warning.clone()) {
                    warnings.push(warning);
                }
            }
        }
        warnings
    }

    /// The name of a source, if there are several to tell apart.
    pub(crate) fn name_of<'r>(&self, source: &'r Source) -> Option<&'r str> {
        (self.sources.len() > 1).then_some(&source.name)
    }

    pub(crate) fn resources(&self) -> impl Iterator<Item = &ResourceDiff> {
        self.sources.iter().flat_map(|source| &source.review.resources)
    }

    pub(crate) fn drift(&self) -> impl Iterator<Item = &ResourceDiff> {
        self.sources.iter().flat_map(|source| &source.review.drift)
    }
}

/// Nearly every plan has drift from null to empty, which nobody needs to hear of.
pub(crate) fn is_shown_drift(entry: &ResourceDiff) -> bool {
    entry.is_real() || entry.diff.count(Reason::Ignored) > 0
}
