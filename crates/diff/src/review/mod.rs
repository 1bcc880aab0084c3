//! Whole plans and states: each resource compared, with its action and what else a reviewer should know.
//!
//! `plan`, `states` and `contradictions` each make a [`Review`] of one kind of input. `terraform` and `pulumi`
//! judge one planned change of that tool.

mod contradictions;
mod enforced;
mod forecast;
mod kept;
mod note;
mod places;
mod plan;
mod pulumi;
mod renames;
mod resource;
mod rules;
mod secrets;
mod states;
mod terraform;

use setwise_match::Detail;
use setwise_model::{Status, Tool};

pub use forecast::Forecast;
pub use note::Note;
pub use renames::Successor;
pub use resource::ResourceDiff;

/// What a [`Review`] is of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReviewKind {
    /// A plan or a preview.
    Plan,
    /// A refresh, whose changes have already happened.
    Refresh,
    /// Two values or two states.
    #[default]
    Comparison,
    /// A plan against a later plan or state. Its changes are contradictions.
    Verification,
}

impl ReviewKind {
    /// The kind's name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Plan => "plan",
            Self::Refresh => "refresh",
            Self::Comparison => "comparison",
            Self::Verification => "verification",
        }
    }
}

/// The result for a whole plan, or for two states or values. It holds no secret, unless the options asked.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Review {
    /// What was reviewed.
    pub kind: ReviewKind,
    /// The tool that wrote the input; none for bare values.
    pub tool: Option<Tool>,
    /// What bare values were taken for by their content, such as "a WAF web ACL".
    pub read_as: Option<String>,
    /// How the run that wrote the input ended.
    pub status: Status,
    /// What the rules asked it to hold, and so what a report can show.
    pub detail: Detail,
    /// Every resource and output that has anything to report.
    pub resources: Vec<ResourceDiff>,
    /// What an ordinary plan found changed outside the tool.
    pub drift: Vec<ResourceDiff>,
}
