//! The words that all formats share.

use setwise_diff::{Hint, Note, Review};
use setwise_model::{Status, Tool};

/// What a front end calls its own controls, so that a report can tell its reader what to do next.
///
/// With the default, a report names none.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Controls {
    /// What lists the differences that were set aside.
    pub explain: Option<String>,
    /// What gives the JSON report, which folds nothing.
    pub json: Option<String>,
    /// What declares an array to be a set.
    pub set: Option<String>,
    /// What takes further schemas.
    pub schema: Option<String>,
    /// What names a configuration file.
    pub config: Option<String>,
    /// What shows all drift.
    pub drift: Option<String>,
    /// What shows elements and deleted resources whole.
    pub context: Option<String>,
    /// What runs an engine so that enforced rules hold.
    pub run: Option<String>,
}

impl Controls {
    pub(crate) fn hint(&self, hint: Hint) -> String {
        match (hint, &self.set) {
            (Hint::OnlyOrder, Some(control)) => {
                format!("only the order changed; if this is a set, name it with {control}")
            }
            _ => hint.to_string(),
        }
    }

    pub(crate) fn overruled_config(&self) -> String {
        let way_out = match &self.config {
            Some(control) => format!(" Name the file with {control} to make it count."),
            None => String::new(),
        };
        format!("The gate fails: rules that were only found cannot make it pass.{way_out}")
    }

    pub(crate) fn note(&self, note: &Note) -> String {
        match (note, &self.schema) {
            (Note::ValuesWithheld, Some(control)) => format!("{note} Pass it as {control}."),
            (Note::NotEnforced(_), _) => {
                let control = self.run.as_deref().unwrap_or("setwise");
                format!("{note} The plan was probably made without {control}.")
            }
            _ => note.to_string(),
        }
    }
}

/// The name of the tool that wrote the input.
pub(crate) fn tool(review: &Review) -> &'static str {
    match review.tool {
        Some(Tool::Terraform) => "Terraform",
        Some(Tool::Pulumi) => "Pulumi",
        _ => "the tool",
    }
}

/// What is wrong with the run that wrote the input, if anything.
pub(crate) fn status(review: &Review) -> Option<&'static str> {
    match (review.status, review.tool) {
        (Status::Complete, _) => None,
        (Status::Interrupted, _) => {
            Some("The run was interrupted, or its log is truncated. Changes may be missing.")
        }
        (_, Some(Tool::Terraform)) => Some("The plan errored. It is incomplete, and cannot be applied."),
        _ => Some("The run failed. Changes may be missing."),
    }
}

/// "1 change", "5,000 changes".
pub(crate) fn count(number: usize, noun: &str) -> String {
    count_of(number, noun, &format!("{noun}s"))
}

pub(crate) fn count_of(number: usize, one: &str, many: &str) -> String {
    format!("{} {}", grouped(number), if number == 1 { one } else { many })
}

pub(crate) fn grouped(number: usize) -> String {
    if number < 1_000 {
        number.to_string()
    } else {
        format!("{},{:03}", grouped(number / 1_000), number % 1_000)
    }
}
