//! A bare JSON or YAML value, and how to write one back in its manner.

use std::fmt;
#[cfg(feature = "yaml")]
use std::sync::Arc;

use setwise_model::{Builder, Kind, Tool, Value};

use crate::codec::json::Span;
use crate::codec::pulumi::{self, Secrets};
#[cfg(feature = "yaml")]
use crate::codec::yaml;
use crate::error::ReadError;

/// Indented JSON has a line break within this many bytes.
const FIRST_LINE_LENGTH: usize = 256;

/// How a document is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Syntax {
    /// JSON on one line.
    CompactJson,
    /// Indented JSON.
    Json,
    /// YAML. A document that was read from YAML keeps its comments and layout, outside what is edited.
    #[cfg(feature = "yaml")]
    Yaml,
}

/// A value that is no plan and no state: plain data, or one Pulumi resource's inputs or outputs.
#[derive(Clone)]
pub struct Document {
    value: Value,
    /// The value as it was written, if it is Pulumi's and so was decoded.
    encoded: Option<Value>,
    syntax: Syntax,
    is_stream: bool,
    /// The text, if it is YAML.
    #[cfg(feature = "yaml")]
    yaml: Option<Arc<str>>,
}

impl Document {
    pub(crate) fn from_json(text: &str) -> Result<Self, ReadError> {
        let value = Span::whole(text).parse().map_err(|error| error.located(text))?;
        Ok(Self::of_parsed_json(value, text))
    }

    /// `start` is the text that the value was read from, or the first part of it.
    pub(crate) fn of_parsed_json(value: Value, start: &str) -> Self {
        let is_indented = start.trim().bytes().take(FIRST_LINE_LENGTH).any(|byte| byte == b'\n');
        let syntax = if is_indented { Syntax::Json } else { Syntax::CompactJson };
        Self {
            value,
            encoded: None,
            syntax,
            is_stream: false,
            #[cfg(feature = "yaml")]
            yaml: None,
        }
    }

    #[cfg(feature = "yaml")]
    pub(crate) fn from_yaml(text: &str) -> Result<Self, ReadError> {
        let (value, is_stream) = match yaml::decode_any(text)? {
            yaml::Content::One(value) => (value, false),
            yaml::Content::Stream(documents) => (documents, true),
        };
        Ok(Self { value, encoded: None, syntax: Syntax::Yaml, is_stream, yaml: Some(text.into()) })
    }

    #[cfg(not(feature = "yaml"))]
    pub(crate) fn from_yaml(_: &str) -> Result<Self, ReadError> {
        Err(ReadError::unsupported("this build does not read YAML"))
    }

    /// A [stream](Document::is_stream) of these documents, such as those of several files.
    pub fn stream_of(documents: &[Value]) -> Result<Self, ReadError> {
        let mut builder = Builder::new();
        builder.begin_array();
        for document in documents {
            builder.value(document.view());
        }
        builder.end();
        Ok(Self { is_stream: true, ..Self::of_parsed_json(builder.finish()?, "") })
    }

    /// The same document with Pulumi's secrets, unknowns and internal keys understood.
    ///
    /// The reader does this by itself only where the value has something that none but Pulumi writes. A
    /// caller may know more: the value's type, or that the value it is compared with is Pulumi's.
    pub fn into_pulumi(self) -> Result<Self, ReadError> {
        if self.is_pulumi() {
            return Ok(self);
        }
        Ok(Self { value: pulumi::decode(self.value.view())?, encoded: Some(self.value), ..self })
    }

    /// The value. That of a [stream](Document::is_stream) is the array of its documents.
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// Whether it is YAML with several documents, or with none. Documents that are empty or null do not count.
    ///
    /// An array is written back as a stream in YAML, and as it is in JSON.
    pub fn is_stream(&self) -> bool {
        self.is_stream
    }

    /// How it was written.
    pub fn syntax(&self) -> Syntax {
        self.syntax
    }

    /// Whether `written`, which [`Document::write`] gave, lacks one of this
    /// document's comments. JSON has none, and in YAML those inside a removed part go with it.
    #[cfg_attr(not(feature = "yaml"), expect(unused_variables))]
    pub fn loses_comments_in(&self, written: &str) -> bool {
        #[cfg(feature = "yaml")]
        if let Some(text) = &self.yaml {
            return yaml::loses_comments(text, written);
        }
        false
    }

    /// Whether it was read as a Pulumi resource's inputs or outputs. Otherwise all of it is plain data.
    pub fn is_pulumi(&self) -> bool {
        self.encoded.is_some()
    }

    /// Whether it is a Pulumi resource's inputs, which have `__defaults` where outputs do not.
    pub fn is_pulumi_inputs(&self) -> bool {
        self.encoded.as_ref().is_some_and(|written| written.view().get(pulumi::DEFAULTS).is_some())
    }

    /// Writes an edited copy of this document's value in this document's manner, with a final line break.
    ///
    /// `taken_from` is the tool whose plan or state the copy has values from, if any. Secrets have the form that
    /// their tool gives them: Pulumi's wrapper, or **in clear** for Terraform and in a plain document. That has no
    /// form for an unknown or encrypted value, so one is an error.
    pub fn write(
        &self,
        value: &Value,
        syntax: Syntax,
        taken_from: Option<Tool>,
    ) -> Result<String, ReadError> {
        if let Some(tool) = taken_from.or(self.is_pulumi().then_some(Tool::Pulumi)) {
            let new_secrets = if tool == Tool::Pulumi { Secrets::Wrapped } else { Secrets::Bare };
            let written = pulumi::encode(value.view(), self.encoded.as_ref().map(Value::view), new_secrets)?;
            return Ok(self.print(&written, syntax));
        }
        if value.view().descendants().any(|part| matches!(part.kind(), Kind::Unknown | Kind::Sealed)) {
            let cause = "plain JSON or YAML cannot hold a value that is unknown, masked or encrypted";
            return Err(ReadError::wrong_kind(cause));
        }
        Ok(self.print(value, syntax))
    }

    fn print(&self, written: &Value, syntax: Syntax) -> String {
        match syntax {
            Syntax::CompactJson => written.view().reveal() + "\n",
            Syntax::Json => written.view().reveal_pretty() + "\n",
            #[cfg(feature = "yaml")]
            Syntax::Yaml => self.print_yaml(written.view()),
        }
    }

    /// Edits the document's own text where it can, and else writes a new one.
    #[cfg(feature = "yaml")]
    fn print_yaml(&self, written: setwise_model::ValueRef<'_>) -> String {
        if let Some(text) = &self.yaml
            && let Some(edited) = yaml::edit_lines(&yaml::with_final_break(text), written, None)
        {
            return edited;
        }
        if self.is_stream && written.kind() == Kind::Array {
            yaml::encode_stream(written)
        } else {
            yaml::encode(written)
        }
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
