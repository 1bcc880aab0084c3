//! Finds the JSON documents in what a pipeline wrote: among a wrapper's lines, behind prefixes, or many in a row.
//!
//! Text is skipped only if it cannot be a part of a plan. Anything that might be is an error.

use std::borrow::Cow;

use serde_json::Deserializer;
use setwise_model::{Action, Plan, ResourceChange};

use crate::ReadError;
use crate::envelope::{Envelope, FileKind};
use crate::error::SHOW_JSON;

/// What a plan, a state, a preview or an event starts with, after its brace.
const FIRST_KEYS: [&str; 13] = [
    "\"format_version\"",
    "\"plan_format_version\"",
    "\"terraform_version\"",
    "\"resource_changes\"",
    "\"planned_values\"",
    "\"applyable\"",
    "\"checks\"",
    "\"configuration\"",
    "\"config\"",
    "\"steps\"",
    "\"sequence\"",
    "\"version\"",
    "\"complete\"",
];
/// Outside any document, these are what is left of one whose start was lost.
const REMNANTS: [&str; 5] = [
    "\"resource_changes\":",
    "\"after_unknown\":",
    "\"prior_state\":",
    "\"resourcePreEvent\":",
    "\"errored\":",
];
/// Commands to a CI runner. They repeat the output of a step, escaped or cut short.
const RUNNER_COMMANDS: [&str; 7] =
    ["::debug::", "::set-output ", "::notice", "::warning", "::error", "##[debug]", "##vso["];
/// Lines of a CI runner that only fold its log.
const FOLDS: [&str; 3] = ["::group::", "::endgroup::", "##["];
/// No wrapper's prefix is longer. Looking further for a brace would make a long line quadratic.
const MAX_PREFIX: usize = 1_024;

pub(crate) struct Found<'t> {
    pub(crate) text: &'t str,
    pub(crate) envelope: Envelope<'t>,
    pub(crate) kind: FileKind,
    /// What stands before it on its line.
    pub(crate) prefix: &'t str,
}

/// The unit that Terragrunt names in its prefix.
pub(crate) fn label(prefix: &str) -> Option<String> {
    let mut parts = prefix.split('\x1b');
    let uncoloured =
        parts.next().into_iter().chain(parts.map(|part| part.split_once('m').map_or(part, |code| code.1)));
    let prefix: String = uncoloured.collect();
    let bracketed = prefix.split_once('[').and_then(|rest| rest.1.split_once(']')).map(|inside| inside.0);
    bracketed.or_else(|| prefix.split(' ').find_map(|word| word.strip_prefix("prefix="))).map(str::to_owned)
}

/// Whether a tool's own output starts right after this prefix.
fn is_units(prefix: &str) -> bool {
    prefix.ends_with("] ") || prefix.contains("STDOUT") && prefix.trim_end_matches("\x1b[0m").ends_with(": ")
}

#[derive(Default)]
pub(crate) struct Stream<'t> {
    pub(crate) documents: Vec<Found<'t>>,
    /// Whether any text was skipped that is not a known wrapper's.
    pub(crate) has_other_text: bool,
    /// The prefix of each line in which Terraform sums up changes for people.
    pub(crate) rendered: Vec<&'t str>,
}

impl Stream<'_> {
    /// A log or text beside the plans may be about one of them. If it cannot be, a plan would go missing.
    pub(crate) fn check_for_lost_plans(&self, plans: &[Plan]) -> Result<(), ReadError> {
        let tells_of_change = |found: &&Found<'_>| {
            found.kind == FileKind::TerraformLog && found.text.contains("\"planned_change\"")
        };
        let acts = |change: &ResourceChange| {
            change.action != Action::NoOp || change.previous_address.is_some() || change.imported
        };
        let acting: Vec<_> =
            plans.iter().filter(|plan| plan.changes.iter().any(acts)).map(|plan| &plan.label).collect();
        let has_units = plans.iter().any(|plan| plan.label.is_some());
        let is_lost = |prefix: &&str| match label(prefix).filter(|_| has_units) {
            None => acting.is_empty(),
            unit => !acting.contains(&&unit),
        };
        let logs = self.documents.iter().filter(tells_of_change).map(|found| found.prefix);
        logs.chain(self.rendered.iter().copied()).find(is_lost).map_or(Ok(()), |prefix| {
            let cause =
                format!("this log or text tells of changes that no plan in the stream has. {SHOW_JSON}");
            Err(ReadError::wrong_kind(cause).at(prefix, 0))
        })
    }
}

pub(crate) fn scan(text: &str) -> Result<Stream<'_>, ReadError> {
    let (mut stream, mut rest, mut follows_document) = (Stream::default(), text, false);
    while !rest.is_empty() {
        // Concatenated files bring their byte order marks along.
        let content = rest.trim_start_matches(['\u{feff}', '\r', '\n']);
        follows_document &= !rest[..rest.len() - content.len()].contains('\n');
        rest = content;
        let head =
            &rest[..(0..=MAX_PREFIX.min(rest.len())).rfind(|&end| rest.is_char_boundary(end)).unwrap_or(0)];
        let head = head.split('\n').next().unwrap_or_default();
        let start = head.match_indices('{').map(|found| found.0).find(|&start| {
            start == 0
                || opens_object(&rest[start..])
                || is_units(&head[..start]) && head[start..].trim_end() == "{"
        });
        let prefix = &head[..start.unwrap_or(head.len())];
        let is_command =
            prefix.starts_with("[command]") || RUNNER_COMMANDS.iter().any(|command| prefix.contains(command));
        if follows_document && prefix.trim_start().starts_with([',', ']', '}', '"', ':']) && !is_command {
            return Err(
                ReadError::malformed("invalid JSON: text follows the end of the document").at(rest, 0)
            );
        }
        if let Some(body) = start.filter(|_| !is_command).map(|start| &rest[start..]) {
            let mut values = Deserializer::from_str(body).into_iter::<Envelope<'_>>();
            match values.next() {
                Some(Ok(envelope)) => {
                    let (text, after) = body.split_at(values.byte_offset());
                    stream.documents.push(Found { text, kind: envelope.kind(), envelope, prefix });
                    (rest, follows_document) = (after, true);
                    continue;
                }
                Some(Err(error))
                    if prefix.is_empty()
                        || may_be_plan(body)
                        || is_units(prefix) && !head.trim_end().ends_with('}') =>
                {
                    return Err(broken(&error, body));
                }
                _ => {}
            }
        }
        let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
        if !is_command && REMNANTS.iter().any(|remnant| line.contains(remnant)) {
            return Err(ReadError::malformed("this is a part of a plan whose start is missing or truncated")
                .at(line, 0));
        }
        stream.has_other_text |=
            !is_command && !line.trim().is_empty() && !FOLDS.iter().any(|fold| line.starts_with(fold));
        stream.rendered.extend(
            line.split_once("Plan: ")
                .filter(|parts| {
                    parts.1.contains(" to destroy")
                        && !parts.1.contains("0 to add, 0 to change, 0 to destroy")
                })
                .map(|parts| parts.0),
        );
        (rest, follows_document) = (after, false);
    }
    drop_echoes(&mut stream.documents);
    Ok(stream)
}

/// A line that was cut inside a string shows as a line break there.
fn broken(error: &serde_json::Error, body: &str) -> ReadError {
    let refusal = ReadError::of_serde(error, body);
    let is_cut =
        error.is_syntax() && !body.lines().next().unwrap_or_default().trim_end().ends_with(['{', '}']);
    if is_cut && error.line() > 1 {
        ReadError::truncated().at(body, body.find('\n').unwrap_or(0))
    } else {
        refusal
    }
}

fn opens_object(text: &str) -> bool {
    let inside = text[1..].trim_start();
    inside.is_empty() || inside.starts_with('"')
}

/// Whether a broken object starts as a plan does, as far as it goes.
fn may_be_plan(body: &str) -> bool {
    let start = body[1..].trim_start();
    let cut = start.get(..start.len().min(32)).unwrap_or_default().lines().next().unwrap_or_default();
    FIRST_KEYS.iter().any(|key| {
        key.starts_with(cut)
            || start.strip_prefix(key).is_some_and(|rest| !rest.trim_start().starts_with('='))
    })
}

/// Drops a copy that a wrapper printed behind words of its own. Two plans behind prefixes both stay.
fn drop_echoes(documents: &mut Vec<Found<'_>>) {
    let is_original = |found: &Found<'_>| found.prefix.trim().is_empty() || label(found.prefix).is_some();
    if !documents.iter().all(is_original) {
        let originals: std::collections::HashSet<_> =
            documents.iter().filter(|found| is_original(found)).map(|found| found.text).collect();
        documents.retain(|found| is_original(found) || !originals.contains(found.text));
    }
}

/// How many documents may be printed at once. The lines of one that is given up are refused as remnants.
const MAX_OPEN: usize = 64;

/// Joins an indented document that has a prefix on every line into its last line. Other lines stay in place.
pub(crate) fn join_prefixed(text: &str) -> Cow<'_, str> {
    // Prefixes differ in their timestamps.
    let is_behind = |prefix: &str, line: &str| {
        let is_alike = |(a, b): (u8, u8)| a == b || a.is_ascii_digit() && b.is_ascii_digit();
        line.get(..prefix.len()).is_some_and(|own| prefix.bytes().zip(own.bytes()).all(is_alike))
    };
    let is_prefix = |prefix: &&str| {
        prefix.ends_with(' ') && !prefix.starts_with([' ', '\t']) && !prefix.contains(['"', '{', '='])
    };
    if !(text.contains(" {\n") || text.contains(" {\r\n")) {
        return Cow::Borrowed(text);
    }
    // The documents that are open, each with its prefix and its text so far. Parallel runs interleave.
    let (mut joined, mut open) = (String::new(), Vec::<(&str, String)>::new());
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        if let Some(at) = open.iter().position(|document| is_behind(document.0, line)) {
            let content = &line[open[at].0.len()..];
            open[at].1.push_str(content);
            joined.extend(content.starts_with('}').then(|| open.remove(at).1));
        } else {
            // A document that only starts behind a prefix goes on with a key.
            let goes_on_bare = lines.peek().is_some_and(|next| next.trim_start().starts_with('"'));
            match line.strip_suffix('{').filter(is_prefix).filter(|_| open.len() < MAX_OPEN && !goes_on_bare)
            {
                Some(prefix) => open.push((prefix, line.to_owned())),
                None => joined.push_str(line),
            }
        }
        joined.push('\n');
    }
    open.iter().for_each(|document| joined.extend([&document.1, "\n"]));
    Cow::Owned(joined)
}
