//! What is recognised only to say why it cannot be read, and what to pass instead.

use super::prefixed::without_colours;
use crate::error::{ReadError, ReadErrorKind, SHOW_JSON};
use crate::format::Format;

/// Any of these starts a line of the plan that Terraform and OpenTofu print for people.
const TERRAFORM_PHRASES: [&str; 5] = [
    "Terraform will perform the",
    "OpenTofu will perform the",
    "No changes. Your infrastructure",
    "No changes. Infrastructure",
    "Changes to Outputs:",
];

pub(super) fn empty() -> ReadError {
    let cause = "the input is empty; the command that was to write it may have failed. For a Terraform plan, \
                 pass the file of `terraform plan -out=PLAN` or the output of `terraform show -json PLAN`";
    ReadError::new(ReadErrorKind::Truncated, cause)
}

pub(crate) fn other_format(found: Format, wanted: Format) -> ReadError {
    ReadError::wrong_kind(format!("this is {}, not {}", found.description(), wanted.description()))
}

pub(super) fn encrypted() -> ReadError {
    ReadError::unsupported("this plan or state is encrypted. Pass the output of `tofu show -json FILE`")
}

pub(super) fn pulumi_saved_plan() -> ReadError {
    ReadError::wrong_kind(
        "this is a plan from `pulumi preview --save-plan`, which has no old values. Pass the output of `pulumi preview --json`",
    )
}

pub(super) fn terraform_log() -> ReadError {
    ReadError::wrong_kind(format!(
        "this is the log stream of `terraform plan -json`, which has no values. {SHOW_JSON}"
    ))
}

pub(super) fn quoted_plans() -> ReadError {
    ReadError::wrong_kind(format!("this is a log with plans quoted in its messages. {SHOW_JSON}"))
}

pub(super) fn mixed_files() -> ReadError {
    ReadError::wrong_kind(format!(
        "the documents in this stream are of different kinds, or are several states. {SHOW_JSON}"
    ))
}

/// Refuses what Terraform and Pulumi print for people.
pub(super) fn check_for_text_output(text: &str) -> Result<(), ReadError> {
    let has_summary = said_after(text, "Plan:").any(|rest| rest.contains(" to add, "));
    if has_summary || TERRAFORM_PHRASES.iter().any(|phrase| is_said(text, phrase)) {
        return Err(ReadError::wrong_kind(format!("this is Terraform's text output. {SHOW_JSON}")));
    }
    if is_said(text, "Previewing update (") {
        let cause = "this is Pulumi's text output. Pass the output of `pulumi preview --json`";
        return Err(ReadError::wrong_kind(cause));
    }
    Ok(())
}

fn is_said(text: &str, phrase: &str) -> bool {
    said_after(text, phrase).next().is_some()
}

/// The rest of each line in which a tool printed the phrase. Colours and Terragrunt's prefixes may come
/// before it, whereas in YAML a key or an indentation would.
fn said_after<'t>(text: &'t str, phrase: &'t str) -> impl Iterator<Item = &'t str> {
    // One search of the whole text is far faster than one for each line, and mostly finds nothing.
    let text = if memchr::memmem::find(text.as_bytes(), phrase.as_bytes()).is_some() { text } else { "" };
    let lines = text.lines().filter(|line| !line.starts_with([' ', '-', '#']));
    lines.filter_map(move |line| {
        let (prefix, rest) = line.split_once(phrase)?;
        let prefix = without_colours(prefix);
        let is_in_yaml = prefix.split_once(": ").is_some_and(|(key, _)| !key.contains([' ', '[']));
        if is_in_yaml || prefix.contains('"') { None } else { Some(rest) }
    })
}
