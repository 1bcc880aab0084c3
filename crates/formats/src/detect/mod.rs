//! All guessing: what a file is, and where in a log its parts lie. Nothing here decodes a resource.
//!
//! A text is tried as one JSON value, then as a YAML document, then as a log with a tool's JSON in it. What is
//! none of these is refused with the most telling of the errors on the way.

#[cfg(feature = "yaml")]
mod flow;
mod log;
mod prefixed;
mod probes;
mod refusals;
mod remarks;
mod signatures;
mod traces;
mod units;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::io::Read;

use setwise_model::{Kind, Value, ValueRef};

use crate::codec::pieces::Pieces;
use crate::document::Document;
use crate::error::{ReadError, ReadErrorKind, SHOW_JSON};
use crate::format::Format;
use crate::terraform::DUMP_START;

pub(crate) use log::{Found, Log};
pub(crate) use refusals::other_format;
pub(crate) use signatures::{FileKind, is_archive};
pub use traces::may_hold_plan;
pub(crate) use units::account_for_units;

/// What a text turned out to be.
pub(crate) enum Detected<'t> {
    Plain(Document),
    /// A document that is still to be decoded as Pulumi's.
    PulumiProperties(Document),
    /// Pulumi's events as one JSON array.
    EventArray(Value),
    /// A text with Terraform 0.11's two diffs in it.
    Mismatch(&'t str),
    /// One file or more that a tool wrote. `kind` is that of the first.
    Files {
        kind: FileKind,
        log: Log<'t>,
    },
}

impl Detected<'_> {
    /// What one JSON value is. `None` if it may be a tool's file, which is read from its text.
    fn of_json(document: Document) -> Option<Self> {
        let value = document.value();
        if signatures::is_event_array(value.view()) {
            Some(Self::EventArray(value.clone()))
        } else if signatures::has_marking_key(value.view()) {
            None
        } else {
            Some(Self::of_document(document))
        }
    }

    /// Like [`Detector::any_format`], without the whole text. `None` wherever that is needed.
    pub(crate) fn of_pieces(mut pieces: Pieces<impl Read>, expected_bytes: usize) -> Option<Self> {
        let start = pieces.next()?;
        if signatures::mentions_a_tool(&start) || start.contains("\"terraform_version\"") {
            return None;
        }
        let all = std::iter::once(start.clone()).chain(&mut pieces);
        let value = Value::from_json_pieces(all, expected_bytes).ok()?;
        if !pieces.is_complete() {
            return None;
        }
        Self::of_json(Document::of_parsed_json(value, &start))
    }

    fn of_document(document: Document) -> Self {
        if signatures::is_pulumi_value(document.value().view()) {
            Self::PulumiProperties(document)
        } else {
            Self::Plain(document)
        }
    }

    fn format(&self) -> Format {
        match self {
            #[cfg(feature = "yaml")]
            Self::Plain(document) if document.syntax() == crate::document::Syntax::Yaml => Format::Yaml,
            Self::Plain(_) => Format::Json,
            Self::PulumiProperties(_) => Format::PulumiProperties,
            Self::EventArray(_) => Format::PulumiEvents,
            Self::Mismatch(_) => Format::TerraformMismatch,
            Self::Files { kind, .. } => kind.format(),
        }
    }
}

/// Looks at one text, and keeps what it has worked out.
pub(crate) struct Detector<'t> {
    text: &'t str,
    as_json: OnceCell<Result<Document, ReadError>>,
    as_yaml: OnceCell<Result<Document, ReadError>>,
    /// The text with each object that has a prefix on every line joined into one line.
    joined: OnceCell<Cow<'t, str>>,
}

impl<'t> Detector<'t> {
    pub(crate) fn new(text: &'t str) -> Result<Self, ReadError> {
        if text.trim().is_empty() {
            return Err(refusals::empty());
        }
        Ok(Self { text, as_json: OnceCell::new(), as_yaml: OnceCell::new(), joined: OnceCell::new() })
    }

    /// What the text is, when nobody has said.
    pub(crate) fn any_format(&self) -> Result<Detected<'_>, ReadError> {
        // Most of a plan is skipped, so it is not parsed whole. Anything else is plain JSON more often than not.
        if !signatures::starts_like_terraform_json(self.text) {
            match self.as_json() {
                Ok(document) => {
                    if let Some(detected) = Detected::of_json(document) {
                        return Ok(detected);
                    }
                }
                Err(error)
                    if error.kind() == ReadErrorKind::Limit && !signatures::may_hold_plan(self.text) =>
                {
                    return Err(error);
                }
                _ => {}
            }
        }
        if let Some(document) = self.as_undoubted_yaml() {
            refusals::check_for_text_output(self.text)?;
            return Ok(Detected::of_document(document));
        }
        self.in_log()
    }

    /// Looks for a tool's files among the lines of the text.
    fn in_log(&self) -> Result<Detected<'_>, ReadError> {
        let mut log = match self.as_log() {
            Ok(log) => log,
            Err(error) => return self.without_files(Err(error)),
        };
        if let (Some(Ok(document)), [only]) = (self.as_json.get(), &mut log.objects[..])
            && only.object.span.text == self.text.trim_ascii()
        {
            only.parsed = Some(document.value().clone());
        }
        if log.is_lone_record()
            && let Ok(document) = self.as_json()
        {
            return Ok(Detected::of_document(document));
        }
        match log.kind().map_err(|error| error.located(log.text))? {
            Some(kind) => Ok(Detected::Files { kind, log }),
            None => self.without_files(Ok(&log)),
        }
    }

    /// The parts of the text that are in `format`, or an error that says what it is instead.
    pub(crate) fn only(&self, format: Format) -> Result<Detected<'_>, ReadError> {
        let detected = match format {
            Format::Json => Detected::Plain(self.as_json()?),
            Format::Yaml => Detected::Plain(Document::from_yaml(self.text)?),
            Format::PulumiProperties => {
                Detected::PulumiProperties(self.as_json().or_else(|error| self.as_yaml(error))?)
            }
            Format::PulumiEvents if self.text.trim_start().starts_with('[') => self.any_format()?,
            _ => self.in_log()?,
        };
        if matches!(format, Format::Json | Format::Yaml) || detected.format() == format {
            Ok(detected)
        } else {
            Err(other_format(detected.format(), format))
        }
    }

    fn as_json(&self) -> Result<Document, ReadError> {
        self.as_json.get_or_init(|| Document::from_json(self.text)).clone()
    }

    fn as_log(&self) -> Result<Log<'_>, ReadError> {
        let text = self.joined.get_or_init(|| {
            let is_no_json = matches!(self.as_json.get(), Some(Err(_)));
            if self.text.starts_with('{') && !is_no_json {
                Cow::Borrowed(self.text)
            } else {
                prefixed::join(self.text)
            }
        });
        Log::scan(text).map_err(|error| error.located(text))
    }

    /// The text as YAML, if all that looks like a tool's output in it is inside its strings or comments.
    /// A log such as `output: {"format_version": …}` is valid YAML too.
    fn as_undoubted_yaml(&self) -> Option<Document> {
        if may_be_tools_json(self.text) || signatures::mentions_a_tool(self.text) && has_tools_line(self.text)
        {
            return None;
        }
        let document = self.as_yaml(self.as_json().err()?).ok()?;
        let is_tools_key = |key: &str| key == "format_version" || DUMP_START.strip_suffix(": ") == Some(key);
        if document.value().view().may_have_key(is_tools_key) {
            return None;
        }
        Some(document)
    }

    /// `json_error` says why the text is no JSON. It is the better message for what was meant to be JSON.
    fn as_yaml(&self, json_error: ReadError) -> Result<Document, ReadError> {
        if !cfg!(feature = "yaml") || json_error.kind() == ReadErrorKind::Limit {
            return Err(json_error);
        }
        let read = || self.as_yaml.get_or_init(|| Document::from_yaml(self.text)).clone();
        if starts_like_json(self.text) {
            #[cfg(feature = "yaml")]
            if json_error.kind() != ReadErrorKind::Truncated
                && !may_be_tools_json(self.text)
                && let Ok(document) = read()
                && is_data(&document, self.text)
                && flow::is_meant_as_yaml(self.text, &document)
            {
                return Ok(document);
            }
            return Err(json_error);
        }
        let document = read()?;
        if !is_data(&document, self.text) {
            let cause = format!("this is text, and neither JSON nor a YAML map or list. {SHOW_JSON}");
            return Err(ReadError::wrong_kind(cause));
        }
        Ok(document)
    }

    /// What a text is in which no tool's JSON was found. `log` is the outcome of that search.
    fn without_files(&self, log: Result<&Log<'_>, ReadError>) -> Result<Detected<'t>, ReadError> {
        let json_error = match self.as_json() {
            Ok(document) => return Ok(Detected::of_document(document)),
            Err(error) => error,
        };
        if self.text.contains(DUMP_START) {
            return Ok(Detected::Mismatch(self.text));
        }
        refusals::check_for_text_output(self.text)?;
        match log {
            Ok(log) => {
                if let Some(document) = log.lone_document()? {
                    return Ok(Detected::of_document(document));
                }
            }
            Err(error) if starts_like_json(self.text) || signatures::mentions_a_tool(self.text) => {
                return Err(error);
            }
            Err(_) => {}
        }
        self.as_yaml(json_error).map(Detected::of_document)
    }
}

/// Whether YAML is more than prose or a log that happens to be valid: each document is a map or a list.
fn is_data(document: &Document, text: &str) -> bool {
    let is_collection = |value: ValueRef<'_>| matches!(value.kind(), Kind::Array | Kind::Object);
    let value = document.value().view();
    if !document.is_stream() {
        return is_collection(value);
    }
    if value.children().len() == 0 {
        // To YAML, the `##[error]` that a failed step leaves is a comment.
        return !text.lines().any(log::is_runners_line);
    }
    value.children().all(is_collection)
}

/// Whether the text may be a plan or a state, however damaged. That never passes as YAML.
fn may_be_tools_json(text: &str) -> bool {
    let has_key = |key| log::has_key(text, key);
    starts_like_json(text) && (signatures::mentions_a_tool(text) || signatures::remnant_keys().any(has_key))
}

/// Whether the text starts as JSON does, and as YAML seldom does.
fn starts_like_json(text: &str) -> bool {
    let Some(inside) = text.trim_start().strip_prefix(['{', '[']) else { return false };
    let inside = inside.trim_start();
    inside.is_empty() || inside.starts_with(['"', '{', '['])
}

/// Whether a tool's JSON starts on some line, where nothing makes it a part of a YAML string or comment.
fn has_tools_line(text: &str) -> bool {
    let mut has_block_string = false;
    for line in text.lines() {
        let (prefix, rest) = line.split_once('{').unwrap_or((line, ""));
        has_block_string |= prefix.contains(" |") || prefix.contains(" >");
        let may_be_yaml = if prefix.trim().is_empty() {
            has_block_string && !prefix.is_empty()
        } else {
            prefix.starts_with([' ', '-']) || prefix.contains(['"', '\'', '#'])
        };
        if !may_be_yaml && signatures::mentions_a_tool(rest) {
            return true;
        }
    }
    false
}
