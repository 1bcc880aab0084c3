//! What a review hands to the code that makes its report.

use std::path::{Path, PathBuf};

use setwise_model::SchemaLookup;

/// Gives the text of the report, or says why there is none.
pub type Reporter<'r> = dyn FnMut(&Proposal) -> Result<String, String> + 'r;

/// What the engine has planned. See [`Run::review`](crate::Run::review).
#[derive(Clone, Debug)]
pub struct Proposal {
    pub(crate) file: PathBuf,
    pub(crate) is_plain: bool,
    pub(crate) hides_outputs: bool,
    pub(crate) schemas: Option<SchemaLookup>,
}

impl Proposal {
    /// A saved plan, or Pulumi's event log. It can hold secrets, and a private one is removed when the run ends.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// Whether the command has asked for no colours.
    pub fn is_plain(&self) -> bool {
        self.is_plain
    }

    /// Whether the command has asked that the stack's outputs are not shown.
    pub fn hides_outputs(&self) -> bool {
        self.hides_outputs
    }

    /// The schemas that the providers have given of their own types, which a saved plan lacks.
    pub fn schemas(&self) -> Option<&SchemaLookup> {
        self.schemas.as_ref()
    }
}
