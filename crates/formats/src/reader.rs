//! The way in: from a file's bytes to the reader of its format.

use std::io::Read;

use setwise_model::{Plan, Schemas, Stored, Value};

use crate::codec::pieces::Pieces;
use crate::codec::text::{gunzip, to_text};
use crate::context::Context;
use crate::detect::{self, Detected, Detector, FileKind, Found, Log};
use crate::document::Document;
use crate::error::ReadError;
use crate::fields::items;
use crate::format::Format;
use crate::input::Input;
use crate::recognise::describe_objects;
use crate::{pulumi, terraform};

/// Reads files into the model, and gives each resource its schema.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'s> {
    context: Context<'s>,
}

impl<'s> Reader<'s> {
    /// A reader that looks types up in `schemas`.
    pub fn new(schemas: &'s Schemas) -> Self {
        Self { context: Context { schemas, keeps_unchanged: false } }
    }

    /// Also reads the values of the resources that a plan leaves alone. Verifying needs them.
    #[must_use]
    pub fn keep_unchanged(self, keeps_unchanged: bool) -> Self {
        Self { context: Context { keeps_unchanged, ..self.context } }
    }

    /// Reads a whole file, and tells its format from its content. Nothing of a broken one is returned.
    pub fn read(&self, bytes: &[u8]) -> Result<Input, ReadError> {
        let bytes = gunzip(bytes)?;
        if detect::is_archive(&bytes) {
            return self.read_saved_plan(&bytes).map(|input| self.with_objects(input));
        }
        let text = to_text(&bytes)?;
        self.read_detected(Detector::new(&text)?.any_format()?).map(|input| self.with_objects(input))
    }

    /// Gives what [`Reader::read`] gives, if `source` is one sound JSON value that is no plan or state. It never
    /// holds the whole text, and so takes half the memory. `expected_bytes` is the size, or 0 if that is not known.
    ///
    /// `None` for any other input, and at any fault. [`Reader::read`] then reads it, or says what is wrong.
    pub fn try_read_json(&self, source: impl Read, expected_bytes: usize) -> Option<Input> {
        self.read_detected(Detected::of_pieces(Pieces::new(source), expected_bytes)?).ok()
    }

    /// Reads a whole file in the given format. It may still be gzipped or in UTF-16, and a tool's JSON may
    /// stand among the lines of a log. A file that is not what `format` says is refused.
    pub fn read_as(&self, format: Format, bytes: &[u8]) -> Result<Input, ReadError> {
        let bytes = gunzip(bytes)?;
        if detect::is_archive(&bytes) {
            if format != Format::TerraformSavedPlan {
                return Err(detect::other_format(Format::TerraformSavedPlan, format));
            }
            return self.read_saved_plan(&bytes).map(|input| self.with_objects(input));
        }
        let text = to_text(&bytes)?;
        self.read_detected(Detector::new(&text)?.only(format)?).map(|input| self.with_objects(input))
    }

    /// Gives each resource that has a Kubernetes object in it the schema of that object too.
    fn with_objects(&self, mut input: Input) -> Input {
        let mut resources = Vec::new();
        match &mut input {
            Input::Plans(plans) => {
                for change in plans.iter_mut().flat_map(|plan| plan.changes.iter_mut().chain(&mut plan.drift))
                {
                    resources.push((&mut change.resource, [change.before.as_ref(), change.after.as_ref()]));
                }
            }
            Input::State(state) => {
                for Stored { resource, value, .. } in &mut state.resources {
                    resources.push((resource, [None, Some(&*value)]));
                }
            }
            Input::Mismatch(_) | Input::Document(_) => {}
        }
        describe_objects(self.context.schemas, resources, embedded_document);
        input
    }

    #[cfg(feature = "saved-plan")]
    fn read_saved_plan(&self, bytes: &[u8]) -> Result<Input, ReadError> {
        Ok(Input::Plans(vec![terraform::read_saved_plan(bytes, self.context)?]))
    }

    #[cfg(not(feature = "saved-plan"))]
    fn read_saved_plan(&self, _: &[u8]) -> Result<Input, ReadError> {
        Err(ReadError::unsupported("this is a saved plan. Pass the output of `terraform show -json PLAN`"))
    }

    fn read_detected(&self, detected: Detected<'_>) -> Result<Input, ReadError> {
        match detected {
            Detected::Plain(document) => Ok(Input::Document(document)),
            Detected::PulumiProperties(document) => document.into_pulumi().map(Input::Document),
            Detected::EventArray(events) => {
                pulumi::read_events(events.view().children(), self.context).map(Input::Plans)
            }
            Detected::Mismatch(text) => {
                let diffs = terraform::read_dump(text, self.context).map_err(|error| error.located(text))?;
                Ok(Input::Mismatch(Box::new(diffs)))
            }
            Detected::Files { kind, log } => {
                self.read_files(kind, &log).map_err(|error| error.located(log.text))
            }
        }
    }

    fn read_files(&self, kind: FileKind, log: &Log<'_>) -> Result<Input, ReadError> {
        let context = self.context;
        let parse_all = || log.files().map(Found::parse).collect::<Result<Vec<_>, _>>();
        // Detection lets no second state through.
        let parse_only = || parse_all().map(|mut values| values.swap_remove(0));
        Ok(match kind {
            FileKind::TerraformPlan | FileKind::Preview => {
                let mut plans =
                    log.files().map(|file| self.read_plan(file)).collect::<Result<Vec<_>, _>>()?;
                detect::account_for_units(log, &mut plans)?;
                Input::Plans(plans)
            }
            FileKind::Event => {
                Input::Plans(pulumi::read_events(parse_all()?.iter().map(Value::view), context)?)
            }
            FileKind::EventPage => {
                let pages = parse_all()?;
                let events = pages.iter().flat_map(|page| items(page.view(), "events"));
                Input::Plans(pulumi::read_events(events, context)?)
            }
            FileKind::ShownState => Input::State(terraform::read_shown_state(parse_only()?.view(), context)?),
            FileKind::RawState => Input::State(terraform::read_raw_state(parse_only()?.view(), context)?),
            FileKind::Export => Input::State(pulumi::read_export(parse_only()?.view(), context)?),
        })
    }

    fn read_plan(&self, file: &Found<'_>) -> Result<Plan, ReadError> {
        if file.kind() == Some(FileKind::Preview) {
            pulumi::read_preview(file.parse()?.view(), self.context)
        } else {
            terraform::read_plan(&file.object, self.context)
        }
    }
}

/// The JSON or YAML in a string.
fn embedded_document(text: &str) -> Option<Value> {
    let document = Document::from_json(text).or_else(|_| Document::from_yaml(text)).ok()?;
    Some(document.value().clone())
}
