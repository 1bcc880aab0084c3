//! A resource's `ignoreChanges`: which of its paths follow the element, and which go by position.

use setwise_diff::Options;
use setwise_diff::pulumi::{covers, enters_elements};
use setwise_model::Value;
use setwise_paths::{Path, Segment};

pub(super) struct IgnoredPath {
    pub(super) text: String,
    pub(super) path: Path,
}

#[derive(Default)]
pub(super) struct Ignored {
    /// The paths with a wildcard that stands for the elements of an array.
    pub(super) followed: Vec<IgnoredPath>,
    /// The paths that mean what they do without setwise.
    pub(super) positional: Vec<Path>,
}

impl Ignored {
    /// Only the data tells whether a wildcard stands for the elements of an array or the entries of a map.
    pub(super) fn of(texts: &[String], inputs: &Value) -> Self {
        let mut ignored = Self::default();
        for text in texts {
            let Ok(path) = text.parse::<Path>() else { continue };
            let segments = path.segments();
            // Pulumi skips a path that it cannot parse, as one with a selector.
            if !segments
                .iter()
                .all(|step| matches!(step, Segment::Key(_) | Segment::Index(_) | Segment::Wildcard))
            {
                continue;
            }
            if enters_elements(inputs.view(), segments) {
                ignored.followed.push(IgnoredPath { text: text.clone(), path });
            } else {
                ignored.positional.push(path);
            }
        }
        ignored
    }

    /// Whether any path could be followed, whatever the data.
    pub(super) fn may_follow(texts: &[String]) -> bool {
        texts.iter().any(|text| text.contains('*'))
    }

    /// The options with each followed path as an ignore rule, under the program's own spelling.
    pub(super) fn added_to(&self, mut options: Options) -> Options {
        for followed in &self.followed {
            options = options.ignore_as(&followed.path, followed.text.as_str());
        }
        options
    }

    pub(super) fn follows_into(&self, property: &str) -> bool {
        let mut first_steps = self.followed.iter().filter_map(|followed| followed.path.segments().first());
        first_steps.any(|step| covers(step, property))
    }

    pub(super) fn is_followed(&self, text: &str) -> bool {
        self.followed.iter().any(|followed| followed.text == text)
    }
}
