//! Finds the JSON objects in what a pipeline wrote: among a wrapper's lines, behind prefixes, or many in a row.
//!
//! Text is skipped only if it cannot be a part of a plan. Anything that might be is an error.

use std::collections::HashSet;

use setwise_model::Value;

use super::prefixed::{is_before_output, is_inside_yaml, unit_name};
use super::refusals;
use super::signatures::{self, Content, FileKind};
use crate::codec::json::{LazyObject, Span};
use crate::document::Document;
use crate::error::ReadError;

/// Commands to a CI runner. They repeat the output of a step, escaped or cut short.
const RUNNER_COMMANDS: [&str; 7] =
    ["::debug::", "::set-output ", "::notice", "::warning", "::error", "##[debug]", "##vso["];
/// Lines of a CI runner that only fold its log.
const FOLDS: [&str; 3] = ["::group::", "::endgroup::", "##["];
/// No wrapper's prefix is longer. Looking further for a brace would make a long line quadratic.
const MAX_PREFIX: usize = 1_024;
/// Each costs a hundred bytes, however small it is.
const MAX_OBJECTS: usize = 1_000_000;

/// One JSON object of a log.
pub(crate) struct Found<'t> {
    pub(crate) object: LazyObject<'t>,
    pub(super) content: Content,
    /// What stands before it on its line.
    pub(super) prefix: &'t str,
    /// The object as a value, if detection had to parse it.
    pub(super) parsed: Option<Value>,
}

impl Found<'_> {
    pub(crate) fn parse(&self) -> Result<Value, ReadError> {
        self.parsed.clone().map_or_else(|| self.object.span.parse(), Ok)
    }

    pub(crate) fn kind(&self) -> Option<FileKind> {
        match self.content {
            Content::File(kind) => Some(kind),
            _ => None,
        }
    }
}

/// A text as JSON objects and the lines between them. A clean file is a log of one object.
pub(crate) struct Log<'t> {
    pub(crate) text: &'t str,
    pub(super) objects: Vec<Found<'t>>,
    /// Whether any text was skipped that is not a known wrapper's.
    has_other_text: bool,
}

impl<'t> Log<'t> {
    pub(super) fn scan(text: &'t str) -> Result<Self, ReadError> {
        let mut log = Self { text, objects: Vec::new(), has_other_text: false };
        let whole = Span::whole(text);
        let mut rest = text;
        let mut follows_object = false;
        while !rest.is_empty() {
            // Concatenated files bring their byte order marks along.
            let content = rest.trim_start_matches(['\u{feff}', '\r', '\n']);
            if rest[..rest.len() - content.len()].contains('\n') {
                follows_object = false;
            }
            let line = LineStart::of(whole.part(content));
            if follows_object && line.continues_json() {
                let cause = "invalid JSON: text follows the end of the document";
                return Err(ReadError::malformed(cause).at(line.rest.offset));
            }
            if let Some(object) = line.object()? {
                rest = &text[object.span.offset + object.span.text.len()..];
                log.objects.push(Found {
                    content: signatures::classify(&object),
                    object,
                    prefix: line.prefix,
                    parsed: None,
                });
                if log.objects.len() > MAX_OBJECTS {
                    return Err(ReadError::limit("the log is past the limit of 1 million JSON objects"));
                }
                follows_object = true;
            } else {
                let (skipped, after) = content.split_once('\n').unwrap_or((content, ""));
                if !line.is_runner_command {
                    log.skip(whole.part(skipped))?;
                }
                rest = after;
                follows_object = false;
            }
        }
        log.drop_echoes();
        log.drop_preview_of_update();
        Ok(log)
    }

    fn skip(&mut self, line: Span<'_>) -> Result<(), ReadError> {
        if line.text.contains("\":") && signatures::remnant_keys().any(|key| has_key(line.text, key)) {
            let cause = "this is a part of a plan whose start is missing or truncated";
            return Err(ReadError::malformed(cause).at(line.offset));
        }
        if !line.text.trim().is_empty() && !FOLDS.iter().any(|fold| line.text.starts_with(fold)) {
            self.has_other_text = true;
        }
        Ok(())
    }

    /// Drops a copy that a wrapper printed behind words of its own. Two plans behind prefixes both stay.
    fn drop_echoes(&mut self) {
        let is_original =
            |found: &Found<'_>| found.prefix.trim().is_empty() || unit_name(found.prefix).is_some();
        if self.objects.iter().all(is_original) {
            return;
        }
        let originals: HashSet<_> = self
            .objects
            .iter()
            .filter(|found| is_original(found))
            .map(|found| found.object.span.text)
            .collect();
        self.objects.retain(|found| is_original(found) || !originals.contains(found.object.span.text));
    }

    /// `pulumi up --yes --json` prints its preview, and then the events of the update, which tell what was done.
    fn drop_preview_of_update(&mut self) {
        let (first, second) = {
            let mut files = self.files();
            (files.next(), files.next())
        };
        let (Some(preview), Some(event)) = (first, second) else { return };
        if preview.kind() != Some(FileKind::Preview) || !event.object.has("preludeEvent") {
            return;
        }
        // The events must be those of the same stack, or a whole plan would go unread.
        let (start, events) = (preview.object.span.offset, &self.text[event.object.span.offset..]);
        if stack_of(preview.object.span.text).is_some_and(|stack| stack_of(events) == Some(stack)) {
            self.objects.retain(|found| found.object.span.offset != start);
        }
    }

    /// The objects that are more than a wrapper's chatter.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Found<'t>> {
        self.objects.iter().filter(|found| !self.is_chatter(found))
    }

    fn is_chatter(&self, found: &Found<'_>) -> bool {
        match found.content {
            Content::TerraformLogLine => true,
            Content::OtherLogLine => !found.object.span.text.contains("format_version"),
            Content::Data => !found.prefix.is_empty(),
            Content::File(kind) if kind.is_state() => self.has_other_text && is_inside_yaml(found.prefix),
            _ => false,
        }
    }

    /// The kind of the log's files, or `None` if it has nothing that a tool wrote.
    pub(super) fn kind(&self) -> Result<Option<FileKind>, ReadError> {
        let Some(first) = self.files().find(|found| found.content != Content::Data) else {
            if self.objects.iter().any(|found| found.content == Content::TerraformLogLine) {
                return Err(refusals::terraform_log());
            }
            return Ok(None);
        };
        let is_plan = |found: &Found<'_>| found.kind().is_some_and(FileKind::is_plan);
        let mut odd_one =
            self.files().find(|found| found.content != first.content && !(is_plan(found) && is_plan(first)));
        if odd_one.is_none() && first.kind().is_some_and(FileKind::is_state) {
            odd_one = self.files().nth(1);
        }
        if let Some(odd_one) = odd_one {
            return Err(refusals::mixed_files().at(odd_one.object.span.offset));
        }
        match first.content {
            Content::File(kind) => Ok(Some(kind)),
            Content::Encrypted => Err(refusals::encrypted()),
            Content::PulumiSavedPlan => Err(refusals::pulumi_saved_plan()),
            Content::OtherLogLine => Err(refusals::quoted_plans()),
            Content::TerraformLogLine | Content::Data => Ok(None),
        }
    }

    /// Whether the log is one object that would pass for a line of a log only among others.
    pub(super) fn is_lone_record(&self) -> bool {
        matches!(&self.objects[..], [only] if !signatures::is_telling_alone(only.content, &only.object))
    }

    /// The one plain object of a log that otherwise has only a CI runner's lines.
    pub(super) fn lone_document(&self) -> Result<Option<Document>, ReadError> {
        if self.has_other_text {
            return Ok(None);
        }
        match &self.objects[..] {
            [only] if only.prefix.trim().is_empty() => {
                // This parse gives a fault its place in the log.
                only.object.span.parse().map_err(|error| error.located(self.text))?;
                Document::from_json(only.object.span.text).map(Some)
            }
            [first, second, ..] if first.prefix.is_empty() => {
                let cause = "a second JSON value starts here; pass one at a time";
                Err(ReadError::wrong_kind(cause).at(second.object.span.offset).located(self.text))
            }
            _ => Ok(None),
        }
    }
}

/// The stack and the project of the first URN in a text.
fn stack_of(text: &str) -> Option<(&str, &str)> {
    let mut parts = text.split_once("\"urn:pulumi:")?.1.split("::");
    parts.next().zip(parts.next())
}

/// The start of a line, or of what follows an object on its line.
struct LineStart<'t> {
    /// From here to the end of the log.
    rest: Span<'t>,
    /// From here to the end of the line, or to [`MAX_PREFIX`].
    head: &'t str,
    /// What stands before the first brace that may open an object. With no such brace, all of `head`.
    prefix: &'t str,
    is_runner_command: bool,
}

impl<'t> LineStart<'t> {
    fn of(rest: Span<'t>) -> Self {
        let mut end = MAX_PREFIX.min(rest.text.len());
        while !rest.text.is_char_boundary(end) {
            end -= 1;
        }
        let head = rest.text[..end].split('\n').next().unwrap_or_default();
        let opens_object = |brace: usize| {
            let inside = rest.text[brace + 1..].trim_start();
            brace == 0
                || inside.is_empty()
                || inside.starts_with('"')
                || head[brace..].trim_end() == "{" && is_before_output(&head[..brace])
        };
        let brace = head.match_indices('{').map(|(brace, _)| brace).find(|&brace| opens_object(brace));
        let prefix = &head[..brace.unwrap_or(head.len())];
        Self { rest, head, prefix, is_runner_command: is_runner_command(prefix) }
    }

    fn continues_json(&self) -> bool {
        !self.is_runner_command && self.prefix.trim_start().starts_with([',', ']', '}', '"', ':'])
    }

    /// The object that starts on this line. A broken one is an error if it may be a tool's, and else text.
    fn object(&self) -> Result<Option<LazyObject<'t>>, ReadError> {
        if self.is_runner_command || self.prefix.len() == self.head.len() {
            return Ok(None);
        }
        let body = self.rest.part(&self.rest.text[self.prefix.len()..]);
        let error = match body.leading_object() {
            Ok(object) => return Ok(Some(object)),
            Err(error) => error,
        };
        let is_cut_output = is_before_output(self.prefix) && !self.head.trim_end().ends_with('}');
        if self.prefix.is_empty() || is_cut_output || starts_like_a_file(body.text) {
            return Err(explain_broken(&error, body));
        }
        Ok(None)
    }
}

pub(super) fn is_runner_command(text: &str) -> bool {
    text.starts_with("[command]") || RUNNER_COMMANDS.iter().any(|command| text.contains(command))
}

pub(super) fn is_runners_line(line: &str) -> bool {
    is_runner_command(line) || FOLDS.iter().any(|fold| line.starts_with(fold))
}

fn explain_broken(error: &serde_json::Error, body: Span<'_>) -> ReadError {
    // A line that was cut inside a string shows as a line break there.
    let first_line = body.text.split('\n').next().unwrap_or_default();
    if error.is_syntax() && error.line() > 1 && !first_line.trim_end().ends_with(['{', '}']) {
        return ReadError::truncated_json().at(body.offset + first_line.len());
    }
    body.explain(error)
}

/// Whether a broken object starts as a tool's file does, as far as it goes.
fn starts_like_a_file(body: &str) -> bool {
    const LONGER_THAN_ANY_KEY: usize = 32;
    let inside = body[1..].trim_start();
    let start = inside.get(..inside.len().min(LONGER_THAN_ANY_KEY)).unwrap_or_default();
    let start = start.lines().next().unwrap_or_default();
    signatures::first_keys().map(|key| format!("\"{key}\"")).any(|key| {
        // Terraform's text output has maps such as `{ "version" = 1 }`.
        key.starts_with(start)
            || inside.strip_prefix(&key).is_some_and(|rest| !rest.trim_start().starts_with('='))
    })
}

pub(super) fn has_key(line: &str, key: &str) -> bool {
    line.contains(&format!("\"{key}\":"))
}
