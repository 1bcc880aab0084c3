use setwise_model::{Plan, State, Tool};

use crate::document::Document;
use crate::error::{ReadError, SHOW_JSON};

/// What a file holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Input {
    /// One plan or more: Terraform's, OpenTofu's, or a Pulumi preview or run.
    Plans(Vec<Plan>),
    /// A Terraform state, or a Pulumi stack export or checkpoint.
    State(State),
    /// Terraform 0.11's "diffs didn't match during apply": the diff of the plan, and that of the apply.
    Mismatch(Box<[Plan; 2]>),
    /// Any other JSON or YAML.
    Document(Document),
}

impl Input {
    /// What it is, for a message: "a Terraform state".
    pub fn description(&self) -> &'static str {
        match self {
            Self::Plans(plans) if plans.len() > 1 => "several plans",
            Self::Plans(plans) if plans.iter().any(|plan| plan.tool == Tool::Pulumi) => {
                "a Pulumi preview or run"
            }
            Self::Plans(_) => "a Terraform plan",
            Self::State(state) if state.tool == Tool::Pulumi => "a Pulumi stack export",
            Self::State(_) => "a Terraform state",
            Self::Mismatch(_) => "a Terraform 0.11 error dump",
            Self::Document(_) => "a plain JSON or YAML value",
        }
    }

    /// The plans, or an error that says what this is and which command gives a plan.
    pub fn into_plans(self) -> Result<Vec<Plan>, ReadError> {
        let advice = match self {
            Self::Plans(plans) => return Ok(plans),
            Self::Mismatch(diffs) => return Ok((*diffs).into_iter().take(1).collect()),
            Self::State(ref state) if state.tool == Tool::Pulumi => {
                "Pass the output of `pulumi preview --json`".to_owned()
            }
            Self::State(_) => SHOW_JSON.to_owned(),
            Self::Document(_) => format!("{SHOW_JSON} or of `pulumi preview --json`"),
        };
        Err(ReadError::wrong_kind(format!("this is {}, not a plan. {advice}", self.description())))
    }
}
