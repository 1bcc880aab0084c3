use std::borrow::Cow;
use std::fmt;
use std::path::PathBuf;

use setwise_formats::{Format, Input, ReadError, ReadErrorKind, Reader, decode_text};
use setwise_model::{Plan, Tool};

use crate::content::Content;
use crate::error::{Error, ErrorKind};

/// The bytes of one input, with the name that messages and reports call it by.
///
/// Bytes that it owns are freed as soon as they are read.
#[derive(Clone)]
pub struct Source<'b> {
    pub(crate) name: String,
    pub(crate) content: Content<'b>,
    format: Option<Format>,
    pub(crate) may_be_no_plan: bool,
}

/// What a source held.
pub(crate) struct Named {
    pub(crate) name: String,
    pub(crate) input: Input,
    /// Whether nobody said what it is.
    pub(crate) is_guessed: bool,
    /// For a document of a stated format, what its content says that it is. That decides what is secret.
    pub(crate) by_content: Option<Input>,
}

impl<'b> Source<'b> {
    /// An input that is recognised by its content. It may be gzipped.
    pub fn new(name: impl Into<String>, bytes: impl Into<Cow<'b, [u8]>>) -> Self {
        Self { name: name.into(), content: Content::Bytes(bytes.into()), format: None, may_be_no_plan: false }
    }

    /// A file that the call reads by itself. Plain JSON is then parsed as it comes, which takes half the memory.
    pub fn file(name: impl Into<String>, path: impl Into<PathBuf>) -> Self {
        Self { name: name.into(), content: Content::File(path.into()), format: None, may_be_no_plan: false }
    }

    /// Says what the input is, so that nothing is guessed.
    #[must_use]
    pub fn format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// Lets [`plan`](crate::plan()) pass over the input, with a warning, if it is sound and no plan.
    #[must_use]
    pub fn may_be_no_plan(self) -> Self {
        Self { may_be_no_plan: true, ..self }
    }

    pub(crate) fn read(self, reader: Reader<'_>) -> Result<Named, Error> {
        if self.format.is_none()
            && let Some(input) = self.content.try_read_json(reader)
        {
            return Ok(Named { name: self.name, input, is_guessed: true, by_content: None });
        }
        let bytes = self.bytes()?;
        let input = match self.format {
            Some(format) => reader.read_as(format, &bytes),
            None => reader.read(&bytes),
        };
        let input = input.map_err(|error| refusal(&self.name, &error))?;
        let is_stated_document = self.format.is_some() && matches!(input, Input::Document(_));
        let by_content =
            if is_stated_document { reader.keep_unchanged(true).read(&bytes).ok() } else { None };
        Ok(Named { name: self.name.clone(), input, is_guessed: self.format.is_none(), by_content })
    }

    pub(crate) fn bytes(&self) -> Result<Cow<'_, [u8]>, Error> {
        self.content.bytes().map_err(|error| Error::within(&self.name, ErrorKind::Unreadable, error))
    }

    /// The content as text, in whichever common encoding it was saved.
    pub fn text(&self) -> Result<String, Error> {
        decode_text(&self.bytes()?).map_err(|error| refusal(&self.name, &error))
    }
}

/// A bare value shows that it is Pulumi's only if it has something that none but Pulumi writes. Its type, or
/// the input that it is compared with, may show it too.
pub(crate) fn decode_alike(old: &mut Named, new: &mut Named, type_name: Option<&str>) -> Result<(), Error> {
    // A token reads `package:module:Type`. CloudFormation's types have double colons.
    let is_token = type_name.is_some_and(|name| name.matches(':').count() == 2 && !name.contains("::"));
    if !is_token && !old.is_pulumi() && !new.is_pulumi() {
        return Ok(());
    }
    for named in [old, new] {
        if let Input::Document(document) = &mut named.input
            && named.is_guessed
        {
            *document = document.clone().into_pulumi().map_err(|error| refusal(&named.name, &error))?;
        }
    }
    Ok(())
}

impl Named {
    fn is_pulumi(&self) -> bool {
        match &self.input {
            Input::Document(document) => document.is_pulumi(),
            Input::State(state) => state.tool == Tool::Pulumi,
            Input::Plans(plans) => plans.iter().any(|plan| plan.tool == Tool::Pulumi),
            _ => false,
        }
    }

    pub(crate) fn into_plans(self) -> Result<Vec<Plan>, Error> {
        let kind = if matches!(self.input, Input::State(_)) {
            ErrorKind::StateForPlan
        } else {
            ErrorKind::WrongInput
        };
        self.input.into_plans().map_err(|error| Error::within(&self.name, kind, error))
    }
}

/// "plan.json is a Terraform plan".
impl fmt::Display for Named {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is {}", self.name, self.input.description())
    }
}

/// Leaves out the bytes, which may hold secrets.
impl fmt::Debug for Source<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source")
            .field("name", &self.name)
            .field("format", &self.format)
            .finish_non_exhaustive()
    }
}

pub(crate) fn refusal(name: &str, error: &ReadError) -> Error {
    let kind =
        if error.kind() == ReadErrorKind::WrongKind { ErrorKind::WrongInput } else { ErrorKind::Unreadable };
    Error::within(name, kind, error)
}
