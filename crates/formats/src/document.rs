//! A bare JSON or YAML value, and how to write one back in its manner.

use std::fmt;

use setwise_model::{Tool, Value};

use crate::{ReadError, pulumi};

/// How a document is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Syntax {
    /// JSON on one line.
    CompactJson,
    /// Indented JSON.
    Json,
    /// YAML. Comments and anchors are not kept.
    #[cfg(feature = "yaml")]
    Yaml,
}

/// A value that is no plan and no state. Pulumi's secrets, unknowns and internal keys in it are understood.
#[derive(Clone)]
pub struct Document {
    value: Value,
    /// The value as it was written, if it has any of Pulumi's encodings.
    encoded: Option<Value>,
    syntax: Syntax,
    pub(crate) has_comments: bool,
}

impl Document {
    pub(crate) fn new(written: Value, syntax: Syntax) -> Result<Self, ReadError> {
        Ok(match pulumi::is_encoded(written.view()) {
            true => Self {
                value: pulumi::decode(written.view())?,
                encoded: Some(written),
                syntax,
                has_comments: false,
            },
            false => Self { value: written, encoded: None, syntax, has_comments: false },
        })
    }

    pub(crate) fn from_json(written: Value, text: &str) -> Result<Self, ReadError> {
        let is_indented = text.trim().bytes().take(256).any(|byte| byte == b'\n');
        Self::new(written, if is_indented { Syntax::Json } else { Syntax::CompactJson })
    }

    /// The value.
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// How it was written.
    pub fn syntax(&self) -> Syntax {
        self.syntax
    }

    /// Whether it seems to have YAML comments, which [`Document::write`] does not keep.
    pub fn has_comments(&self) -> bool {
        self.has_comments
    }

    /// Whether it is a Pulumi resource's inputs, which have `__defaults` where outputs do not.
    pub fn is_pulumi_inputs(&self) -> bool {
        self.encoded.as_ref().is_some_and(|written| written.view().get(pulumi::DEFAULTS).is_some())
    }

    /// Writes an edited copy of this document's value, with a final line break.
    ///
    /// Secrets stay in the form that their tool gives them: in Pulumi's envelope, or **in clear** for Terraform.
    pub fn write(&self, value: &Value, syntax: Syntax, secrets_of: Tool) -> Result<String, ReadError> {
        let written =
            pulumi::encode(value.view(), self.encoded.as_ref().map(Value::view), secrets_of == Tool::Pulumi)?;
        Ok(match syntax {
            Syntax::CompactJson => written.view().reveal() + "\n",
            Syntax::Json => written.view().reveal_pretty() + "\n",
            #[cfg(feature = "yaml")]
            Syntax::Yaml => crate::yaml::write(written.view()),
        })
    }
}

/// Leaves out the written form, in which secrets are not marked.
impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Document")
            .field("value", &self.value)
            .field("syntax", &self.syntax)
            .finish_non_exhaustive()
    }
}
