use std::fmt;
use std::str::FromStr;

use crate::error::{ReadError, plain};

/// What a file is, for [`Reader::read_as`](crate::Reader::read_as).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// One JSON value, taken as it stands. No tool's encodings apply.
    Json,
    /// One YAML document or a stream of them, taken as it stands. No tool's encodings apply.
    Yaml,
    /// The output of `terraform show -json PLAN`, or of OpenTofu's: one plan or several, also in a log.
    TerraformPlan,
    /// The archive of `terraform plan -out=FILE`.
    TerraformSavedPlan,
    /// A state, raw or from `terraform show -json`.
    TerraformState,
    /// Terraform 0.11's error "diffs didn't match during apply".
    TerraformMismatch,
    /// The output of `pulumi preview --json`.
    PulumiPreview,
    /// The events of Pulumi's engine.
    PulumiEvents,
    /// A Pulumi stack export or checkpoint.
    PulumiExport,
    /// One Pulumi resource's inputs or outputs, in JSON or YAML, with its secrets and internal keys.
    PulumiProperties,
}

impl Format {
    /// Every format.
    pub const ALL: &'static [Self] = &[
        Self::Json,
        Self::Yaml,
        Self::TerraformPlan,
        Self::TerraformSavedPlan,
        Self::TerraformState,
        Self::TerraformMismatch,
        Self::PulumiPreview,
        Self::PulumiEvents,
        Self::PulumiExport,
        Self::PulumiProperties,
    ];

    /// The name that [`str::parse`] takes, such as `terraform-plan`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Yaml => "yaml",
            Self::TerraformPlan => "terraform-plan",
            Self::TerraformSavedPlan => "terraform-saved-plan",
            Self::TerraformState => "terraform-state",
            Self::TerraformMismatch => "terraform-mismatch",
            Self::PulumiPreview => "pulumi-preview",
            Self::PulumiEvents => "pulumi-events",
            Self::PulumiExport => "pulumi-export",
            Self::PulumiProperties => "pulumi-properties",
        }
    }

    /// What such a file is, for a message: "a Terraform state".
    pub fn description(self) -> &'static str {
        match self {
            Self::Json => "a plain JSON value",
            Self::Yaml => "a plain YAML document",
            Self::TerraformPlan => "a Terraform plan in JSON",
            Self::TerraformSavedPlan => "a saved Terraform plan",
            Self::TerraformState => "a Terraform state",
            Self::TerraformMismatch => "a Terraform 0.11 error dump",
            Self::PulumiPreview => "a Pulumi preview",
            Self::PulumiEvents => "a Pulumi event log",
            Self::PulumiExport => "a Pulumi stack export",
            Self::PulumiProperties => "a Pulumi resource's inputs or outputs",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Format {
    type Err = ReadError;

    fn from_str(name: &str) -> Result<Self, ReadError> {
        Self::ALL.iter().copied().find(|format| format.name() == name).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|format| format.name()).collect();
            let cause = format!("there is no format `{}`; the formats are {}", plain(name), names.join(", "));
            ReadError::unsupported(cause)
        })
    }
}
