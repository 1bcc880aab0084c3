//! The one way in: recognises a file by its content, and hands it to its reader.

use setwise_model::{Kind, Plan, Schemas, Value};

use crate::envelope::{self, FileKind};
use crate::error::SHOW_JSON;
use crate::stream::{self, Found, Stream};
use crate::{Document, Input, ReadError, ReadErrorKind, bytes, pulumi, terraform};

/// Reads files into the model, and gives each resource its schema.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'s> {
    pub(crate) schemas: &'s Schemas,
    pub(crate) keeps_unchanged: bool,
}

impl<'s> Reader<'s> {
    /// A reader that looks types up in `schemas`.
    pub fn new(schemas: &'s Schemas) -> Self {
        Self { schemas, keeps_unchanged: false }
    }

    /// Also reads the values of the resources that a plan leaves alone. Verifying needs them.
    #[must_use]
    pub fn keep_unchanged(self, keeps_unchanged: bool) -> Self {
        Self { keeps_unchanged, ..self }
    }

    /// Reads a whole file. Nothing of a broken one is returned.
    pub fn read(&self, bytes: &[u8]) -> Result<Input, ReadError> {
        let bytes = bytes::gunzip(bytes)?;
        if bytes.starts_with(b"PK\x03\x04") {
            #[cfg(feature = "saved-plan")]
            return Ok(Input::Plans(vec![terraform::read_saved_plan(&bytes, *self)?]));
            #[cfg(not(feature = "saved-plan"))]
            return Err(ReadError::unsupported(
                "this is a saved plan. Pass the output of `terraform show -json PLAN`",
            ));
        }
        let text = bytes::to_text(&bytes)?;
        if text.trim().is_empty() {
            let cause =
                format!("the input is empty; the command that was to write it may have failed. {SHOW_JSON}");
            return Err(ReadError::new(ReadErrorKind::Truncated, cause));
        }
        // A plan is mostly skipped, so it is not parsed whole. Anything else is plain JSON more often than not.
        let is_plan = text.as_bytes().windows(15).take(64).any(|window| window == b"format_version\"");
        let whole = (!is_plan).then(|| envelope::parse(&text));
        if let Some(Ok(value)) = &whole
            && !is_telling(value)
        {
            return Document::from_json(value.clone(), &text).map(Input::Document);
        }
        if let Some(Err(error)) = &whole
            && error.kind() == ReadErrorKind::Limit
            && !text.contains("\"resource_changes\"")
        {
            return Err(error.clone().located(&text));
        }
        let joined = if text.starts_with('{') && !matches!(whole, Some(Err(_))) {
            text.as_ref().into()
        } else {
            stream::join_prefixed(&text)
        };
        self.read_text(&text, &joined, whole).map_err(|error| error.located(&text).located(&joined))
    }

    fn read_text(
        &self,
        text: &str,
        joined: &str,
        whole: Option<Result<Value, ReadError>>,
    ) -> Result<Input, ReadError> {
        if let Some(Ok(events)) = &whole
            && events.view().kind() == Kind::Array
        {
            return Ok(Input::Plans(pulumi::read_events(events.view().children(), *self)?));
        }
        let scanned = stream::scan(joined);
        if let Ok(stream) = &scanned
            && let Some(input) = self.read_known(stream)?
        {
            return Ok(input);
        }
        let json_error = match whole.unwrap_or_else(|| envelope::parse(text)) {
            Ok(value) => return Document::from_json(value, text).map(Input::Document),
            Err(error) => error,
        };
        if let Some(diffs) = terraform::read_dump(text, *self)? {
            return Ok(Input::Mismatch(Box::new(diffs)));
        }
        if let Some(cause) = rendered_output(text) {
            return Err(ReadError::wrong_kind(cause));
        }
        match scanned {
            Ok(Stream { documents, has_other_text: false, .. }) if !documents.is_empty() => {
                match &documents[..] {
                    [only] if only.prefix.trim().is_empty() => {
                        Document::from_json(envelope::parse(only.text)?, only.text).map(Input::Document)
                    }
                    [first, second, ..] if first.prefix.is_empty() => {
                        Err(ReadError::wrong_kind("a second JSON value starts here; pass one at a time")
                            .at(second.text, 0))
                    }
                    _ => read_yaml(text, json_error),
                }
            }
            Err(error)
                if is_json(text) || text.contains("format_version\"") || text.contains("urn:pulumi:") =>
            {
                Err(error)
            }
            _ => read_yaml(text, json_error),
        }
    }

    /// `None` if the stream has nothing that a tool wrote.
    fn read_known(&self, stream: &Stream<'_>) -> Result<Option<Input>, ReadError> {
        use FileKind::*;
        let is_noise = |found: &&Found<'_>| match found.kind {
            TerraformLog => true,
            OtherLog => !found.text.contains("format_version"),
            Other => !found.prefix.is_empty(),
            ShownState | RawState | Export => stream.has_other_text && is_inside_yaml(found.prefix),
            _ => false,
        };
        let documents: Vec<_> = stream.documents.iter().filter(|found| !is_noise(found)).collect();
        let Some(first) = documents.iter().find(|found| found.kind != Other) else {
            let log = stream.documents.iter().find(|found| found.kind == TerraformLog);
            let cause =
                format!("this is the log stream of `terraform plan -json`, which has no values. {SHOW_JSON}");
            return log.map_or(Ok(None), |_| Err(ReadError::wrong_kind(cause)));
        };
        let is_plan = |kind| matches!(kind, TerraformPlan | Preview);
        let mixes =
            |found: &&&Found<'_>| found.kind != first.kind && !(is_plan(found.kind) && is_plan(first.kind));
        let extra = documents.get(1).filter(|_| matches!(first.kind, ShownState | RawState | Export));
        if let Some(other) = documents.iter().find(mixes).or(extra) {
            let cause = format!(
                "the documents in this stream are of different kinds, or are several states. {SHOW_JSON}"
            );
            return Err(ReadError::wrong_kind(cause).at(other.text, 0));
        }
        let values =
            || documents.iter().map(|found| envelope::parse(found.text)).collect::<Result<Vec<_>, _>>();
        Ok(Some(match first.kind {
            TerraformPlan | Preview => {
                let plans =
                    documents.iter().map(|found| self.read_plan(found)).collect::<Result<Vec<_>, _>>()?;
                stream.check_for_lost_plans(&plans)?;
                Input::Plans(plans)
            }
            Event => Input::Plans(pulumi::read_events(values()?.iter().map(Value::view), *self)?),
            Events => {
                let pages = values()?;
                let events = pages
                    .iter()
                    .filter_map(|page| page.view().get("events"))
                    .flat_map(|events| events.children());
                Input::Plans(pulumi::read_events(events, *self)?)
            }
            ShownState => Input::State(terraform::read_shown_state(values()?[0].view(), *self)?),
            RawState => Input::State(terraform::read_raw_state(values()?[0].view(), *self)?),
            Export => Input::State(pulumi::read_export(values()?[0].view(), *self)?),
            PulumiSavedPlan => {
                return Err(ReadError::wrong_kind(
                    "this is a plan from `pulumi preview --save-plan`, which has no old values. Pass the output of `pulumi preview --json`",
                ));
            }
            OtherLog => {
                return Err(ReadError::wrong_kind(format!(
                    "this is a log with plans quoted in its messages. {SHOW_JSON}"
                )));
            }
            _ => {
                return Err(ReadError::unsupported(
                    "this plan or state is encrypted. Pass the output of `tofu show -json FILE`",
                ));
            }
        }))
    }

    fn read_plan(&self, found: &Found<'_>) -> Result<Plan, ReadError> {
        let mut plan = match found.kind {
            FileKind::Preview => pulumi::read_preview(envelope::parse(found.text)?.view(), *self)?,
            _ => terraform::read_plan(&found.envelope, *self)?,
        };
        plan.label = stream::label(found.prefix);
        Ok(plan)
    }
}

/// Whether a JSON value may be a tool's file: by its keys, or as an array of Pulumi's events.
fn is_telling(value: &Value) -> bool {
    let is_event = |key: &str| matches!(key, "preludeEvent" | "resourcePreEvent");
    value.view().children().any(|child| match value.view().kind() {
        Kind::Array => child.children().any(|member| is_event(member.key())),
        _ => envelope::is_telling(child.key()),
    })
}

/// Whether what stands before a document makes it a value in YAML: indentation, a dash, or a key.
fn is_inside_yaml(prefix: &str) -> bool {
    let key = prefix.trim_start_matches([' ', '-']);
    !prefix.is_empty()
        && (key.is_empty() || key.strip_suffix(": ").is_some_and(|key| !key.contains([' ', '['])))
}

/// Whether the text starts as JSON does, and YAML as people write it does not.
fn is_json(text: &str) -> bool {
    let inside = text.trim_start().strip_prefix(['{', '[']).map(str::trim_start);
    inside.is_some_and(|inside| inside.is_empty() || inside.starts_with(['"', '{', '[']))
}

#[cfg(feature = "yaml")]
fn read_yaml(text: &str, json_error: ReadError) -> Result<Input, ReadError> {
    if is_json(text) || json_error.kind() == ReadErrorKind::Limit {
        return Err(json_error);
    }
    let value = crate::yaml::read(text)?;
    if !matches!(value.view().kind(), Kind::Array | Kind::Object) {
        return Err(ReadError::wrong_kind(format!(
            "this is text, and neither JSON nor a YAML map or list. {SHOW_JSON}"
        )));
    }
    let mut document = Document::new(value, crate::Syntax::Yaml)?;
    document.has_comments = text.lines().any(|line| line.starts_with('#') || line.contains(" #"));
    Ok(Input::Document(document))
}

#[cfg(not(feature = "yaml"))]
fn read_yaml(_: &str, json_error: ReadError) -> Result<Input, ReadError> {
    Err(json_error)
}

/// Recognises what Terraform and Pulumi print for people.
fn rendered_output(text: &str) -> Option<String> {
    let starts = [
        "Terraform will perform the",
        "OpenTofu will perform the",
        "No changes. Your infrastructure",
        "No changes. Infrastructure",
        "Changes to Outputs:",
    ];
    // Colours and Terragrunt's prefixes may come first, and in YAML a key or an indentation would.
    let lines = text.lines().filter(|line| !line.starts_with([' ', '-', '#']));
    let is_said = |phrase: &str| {
        let mut prefixes = lines.clone().filter_map(|line| line.split_once(phrase)).map(|parts| parts.0);
        text.contains(phrase) && prefixes.any(|prefix| !is_inside_yaml(prefix) && !prefix.contains('"'))
    };
    if starts.into_iter().any(is_said)
        || is_said("Plan: ") && text.contains(" to add, ")
        || text.contains("\x1b[1mPlan:")
    {
        return Some(format!("this is Terraform's text output. {SHOW_JSON}"));
    }
    is_said("Previewing update (")
        .then(|| "this is Pulumi's text output. Pass the output of `pulumi preview --json`".to_owned())
}
