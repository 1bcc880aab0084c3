//! What marks each tool's file. A new kind of JSON file gets one row in [`SIGNATURES`].
//!
//! The reader of a kind skips what it does not know, so a plain value must never pass for one.

use setwise_model::{Kind, ValueRef};

use super::probes::{first_item, has_any, has_only, holds, inner, is_empty, string};
use crate::codec::json::LazyObject;
use crate::codec::pulumi;
use crate::fields::text;
use crate::format::Format;

/// A tool's file that can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileKind {
    TerraformPlan,
    ShownState,
    RawState,
    Preview,
    Event,
    /// Many events under `events`, as Pulumi Cloud gives them.
    EventPage,
    Export,
}

impl FileKind {
    pub(super) fn format(self) -> Format {
        match self {
            Self::TerraformPlan => Format::TerraformPlan,
            Self::ShownState | Self::RawState => Format::TerraformState,
            Self::Preview => Format::PulumiPreview,
            Self::Event | Self::EventPage => Format::PulumiEvents,
            Self::Export => Format::PulumiExport,
        }
    }

    pub(super) fn is_plan(self) -> bool {
        matches!(self, Self::TerraformPlan | Self::Preview)
    }

    pub(super) fn is_state(self) -> bool {
        matches!(self, Self::ShownState | Self::RawState | Self::Export)
    }
}

/// What a JSON object is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Content {
    File(FileKind),
    Encrypted,
    PulumiSavedPlan,
    /// One line of `terraform plan -json`.
    TerraformLogLine,
    /// One line of some other tool's log.
    OtherLogLine,
    Data,
}

struct Signature {
    content: Content,
    /// Such a file has at least one of these keys at its top.
    marking_keys: &'static [&'static str],
    /// The whole test, for an object that has a marking key.
    fits: fn(&LazyObject<'_>) -> bool,
    /// The keys that such a file may start with. They tell one that is cut short from other text in a log.
    first_keys: &'static [&'static str],
    /// Outside any object, these keys are what is left of such a file whose start was lost.
    remnant_keys: &'static [&'static str],
}

/// The first that fits decides.
const SIGNATURES: [Signature; 10] = [
    Signature {
        content: Content::File(FileKind::TerraformPlan),
        marking_keys: &["format_version", "plan_format_version", "resource_changes"],
        fits: is_terraform_plan,
        first_keys: &[
            "format_version",
            "plan_format_version",
            "terraform_version",
            "resource_changes",
            "planned_values",
            "applyable",
            "checks",
            "complete",
            "configuration",
        ],
        remnant_keys: &["resource_changes", "after_unknown", "prior_state", "errored"],
    },
    Signature {
        content: Content::File(FileKind::ShownState),
        marking_keys: &["format_version", "plan_format_version"],
        fits: is_shown_state,
        first_keys: &["format_version"],
        remnant_keys: &[],
    },
    Signature {
        content: Content::Encrypted,
        marking_keys: &["encrypted_data"],
        fits: is_encrypted,
        first_keys: &[],
        remnant_keys: &[],
    },
    Signature {
        content: Content::File(FileKind::RawState),
        marking_keys: &["terraform_version", "lineage"],
        fits: is_raw_state,
        first_keys: &["version"],
        remnant_keys: &[],
    },
    Signature {
        content: Content::TerraformLogLine,
        marking_keys: &["@level"],
        fits: |object| object.has("@message"),
        first_keys: &[],
        remnant_keys: &[],
    },
    Signature {
        content: Content::PulumiSavedPlan,
        marking_keys: &["manifest"],
        fits: is_pulumi_saved_plan,
        first_keys: &[],
        remnant_keys: &[],
    },
    Signature {
        content: Content::File(FileKind::Preview),
        marking_keys: &["steps", "changeSummary", "diagnostics"],
        fits: is_preview,
        first_keys: &["config", "steps"],
        remnant_keys: &[],
    },
    Signature {
        content: Content::File(FileKind::Event),
        marking_keys: &["sequence", "timestamp"],
        fits: is_event,
        first_keys: &["sequence"],
        remnant_keys: &["resourcePreEvent"],
    },
    Signature {
        content: Content::File(FileKind::EventPage),
        marking_keys: &["events"],
        fits: is_event_page,
        first_keys: &[],
        remnant_keys: &[],
    },
    Signature {
        content: Content::File(FileKind::Export),
        marking_keys: &["deployment", "checkpoint", "latest"],
        fits: is_export,
        first_keys: &["version"],
        remnant_keys: &[],
    },
];

/// What Pulumi counts in the summary of a preview.
const COUNTED_OPS: [&str; 8] = ["same", "create", "update", "delete", "replace", "read", "import", "discard"];
/// Any log of a run has one of these events.
const OPENING_EVENTS: [&str; 2] = ["preludeEvent", "resourcePreEvent"];

pub(super) fn classify(object: &LazyObject<'_>) -> Content {
    for signature in &SIGNATURES {
        if has_any(object, signature.marking_keys) && (signature.fits)(object) {
            return signature.content;
        }
    }
    if has_any(object, &["level", "msg", "message"]) { Content::OtherLogLine } else { Content::Data }
}

/// Whether a value may be a tool's file. One that cannot be is spared a second reading.
pub(super) fn has_marking_key(value: ValueRef<'_>) -> bool {
    let is_marking = |key| SIGNATURES.iter().any(|signature| signature.marking_keys.contains(&key));
    value.kind() == Kind::Object && value.children().any(|member| is_marking(member.key()))
}

pub(super) fn first_keys() -> impl Iterator<Item = &'static str> {
    SIGNATURES.iter().flat_map(|signature| signature.first_keys).copied()
}

pub(super) fn remnant_keys() -> impl Iterator<Item = &'static str> {
    SIGNATURES.iter().flat_map(|signature| signature.remnant_keys).copied()
}

pub(crate) fn is_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

/// `show -json` writes its format's version first.
pub(super) fn starts_like_terraform_json(text: &str) -> bool {
    let start = &text.as_bytes()[..text.len().min(78)];
    memchr::memmem::find(start, b"format_version\"").is_some()
}

pub(super) fn may_hold_plan(text: &str) -> bool {
    text.contains("\"resource_changes\"")
}

pub(super) fn mentions_a_tool(text: &str) -> bool {
    text.contains("format_version\"") || text.contains("urn:pulumi:")
}

/// Whether an object is known for what it is when nothing stands beside it. Many programs write a record
/// with a level and a message, or with a time and an event.
pub(super) fn is_telling_alone(content: Content, object: &LazyObject<'_>) -> bool {
    match content {
        Content::TerraformLogLine => matches!(&*string(object, "@module"), "terraform.ui" | "tofu.ui"),
        Content::File(FileKind::Event) => {
            has_any(object, &OPENING_EVENTS) || holds(object, "summaryEvent", "\"resourceChanges\"")
        }
        Content::OtherLogLine => false,
        _ => true,
    }
}

pub(super) fn is_event_array(value: ValueRef<'_>) -> bool {
    let is_opening = |event: ValueRef<'_>| {
        let payload = OPENING_EVENTS.iter().find_map(|name| event.get(name));
        payload.is_some_and(|payload| payload.kind() == Kind::Object)
            && (event.children().len() == 1 || event.get("sequence").or(event.get("timestamp")).is_some())
    };
    value.kind() == Kind::Array && value.children().any(is_opening)
}

/// Whether a bare value has anything that only Pulumi writes. The text `[secret]`, or a key such as `__meta`
/// with any content, could be anyone's.
pub(super) fn is_pulumi_value(value: ValueRef<'_>) -> bool {
    // A bridged provider keeps its schema's version there, and its timeouts under a fixed UUID.
    let is_providers =
        |meta: &str| meta.starts_with("{\"schema_version\"") || meta.starts_with("{\"e2bfb730-");
    if text(value, pulumi::PRIVATE_STATE).is_some_and(is_providers)
        || value.get(pulumi::RAW_STATE_DELTA).is_some()
    {
        return true;
    }
    if !value.may_contain_key(pulumi::SIGNATURE) && !value.may_contain_key(pulumi::DEFAULTS) {
        return value.may_contain_text(pulumi::UNKNOWN)
            && value.descendants().any(|part| part.as_str() == Some(pulumi::UNKNOWN));
    }
    let mut may_have_defaults = false;
    for part in value.descendants() {
        match part.as_str() {
            Some(text) if text == pulumi::UNKNOWN || part.key() == pulumi::SIGNATURE => return true,
            Some(_) => {}
            None => may_have_defaults |= pulumi::is_defaults(part),
        }
    }
    may_have_defaults && value.descendants().any(has_defaults)
}

/// Pulumi's `__defaults` names members of its own object.
fn has_defaults(object: ValueRef<'_>) -> bool {
    let Some(defaults) = object.get(pulumi::DEFAULTS).filter(|list| pulumi::is_defaults(*list)) else {
        return false;
    };
    defaults.at(0).and_then(ValueRef::as_str).is_none_or(|name| object.get(name).is_some())
}

fn is_terraform_plan(object: &LazyObject<'_>) -> bool {
    let parts = ["planned_values", "resource_changes", "resource_drift", "output_changes", "prior_state"];
    // A plan that failed early may have none of those.
    let keys_of_failure = [
        "format_version",
        "terraform_version",
        "variables",
        "configuration",
        "timestamp",
        "applyable",
        "complete",
        "errored",
    ];
    if has_format_version(object) {
        return has_any(object, &parts) || object.has("errored") && has_only(object, &keys_of_failure);
    }
    // People cut a plan down to its changes.
    first_item(object, "resource_changes")
        .and_then(|entry| inner(&entry, "change"))
        .is_some_and(|change| change.has("actions"))
}

fn is_shown_state(object: &LazyObject<'_>) -> bool {
    if let Some(values) = inner(object, "values") {
        let has_only_outputs = has_only(&values, &["outputs"]) && object.has("terraform_version");
        return has_format_version(object) && (inner(&values, "root_module").is_some() || has_only_outputs);
    }
    // The state is empty.
    let has_own_checks =
        first_item(object, "checks").is_some_and(|check| check.has("address") && check.has("status"));
    matches!(&*string(object, "format_version"), "0.1" | "0.2" | "1.0")
        && has_only(object, &["format_version", "terraform_version", "checks"])
        && (has_own_checks || !object.has("checks"))
}

fn is_encrypted(object: &LazyObject<'_>) -> bool {
    object.has("encryption_version")
        && (has_any(object, &["meta", "lineage"])
            || has_only(object, &["encrypted_data", "encryption_version"]))
}

fn is_raw_state(object: &LazyObject<'_>) -> bool {
    let own_keys =
        ["version", "terraform_version", "serial", "lineage", "outputs", "resources", "check_results"];
    let has_items = has_any(object, &["resources", "modules"]);
    let is_marked = object.has("lineage") && object.has("serial") && has_items
        || first_item(object, "resources").is_some_and(|resource| resource.has("instances"))
        || first_item(object, "modules").is_some_and(|module| inner(&module, "resources").is_some())
        || has_only(object, &own_keys)
            && (object.has("serial") || has_items && is_empty(object, "resources"));
    object.read::<Option<u64>>("version").is_ok_and(|version| version.is_some()) && is_marked
}

fn is_pulumi_saved_plan(object: &LazyObject<'_>) -> bool {
    inner(object, "manifest").is_some_and(|manifest| {
        object.has("resourcePlans") || manifest.has("magic") && has_only(object, &["manifest", "config"])
    })
}

fn is_preview(object: &LazyObject<'_>) -> bool {
    if let Some(step) = first_item(object, "steps") {
        return step.has("op") && step.has("urn") && holds(object, "steps", "\"urn:pulumi:");
    }
    // With no steps, there is a summary or an error.
    let own_keys = ["config", "steps", "diagnostics", "duration", "changeSummary", "maybeCorrupt"];
    let has_summary = inner(object, "changeSummary").is_some_and(|summary| has_only(&summary, &COUNTED_OPS));
    let has_error = holds(object, "diagnostics", "\"error\"")
        && first_item(object, "diagnostics").is_some_and(|diagnostic| {
            has_only(&diagnostic, &["urn", "prefix", "message", "severity"])
                && (has_any(object, &["config", "duration"]) || holds(object, "diagnostics", "\"error: "))
        });
    has_only(object, &own_keys) && is_empty(object, "steps") && (has_summary || has_error)
}

fn is_event(object: &LazyObject<'_>) -> bool {
    object.members().any(|(key, value)| key.ends_with("Event") && value.text.starts_with('{'))
}

fn is_event_page(object: &LazyObject<'_>) -> bool {
    first_item(object, "events").is_some_and(|event| is_event(&event))
        && OPENING_EVENTS.iter().any(|event| holds(object, "events", &format!("\"{event}\"")))
}

fn is_export(object: &LazyObject<'_>) -> bool {
    let checkpoint = inner(object, "checkpoint");
    if let Some(checkpoint) = &checkpoint {
        let is_new_stack = checkpoint.has("stack") && has_only(checkpoint, &["stack", "config", "metadata"]);
        if is_new_stack && object.has("version") && has_only(object, &["version", "features", "checkpoint"]) {
            return true;
        }
    }
    let deployment =
        inner(object, "deployment").or_else(|| inner(checkpoint.as_ref().unwrap_or(object), "latest"));
    deployment.is_some_and(|deployment| {
        inner(&deployment, "manifest").is_some_and(|manifest| manifest.has("magic"))
            || first_item(&deployment, "resources")
                .is_some_and(|first| string(&first, "urn").starts_with("urn:pulumi:"))
    })
}

fn has_format_version(object: &LazyObject<'_>) -> bool {
    let is_text = |key| object.get(key).is_some_and(|version| version.text.starts_with('"'));
    is_text("format_version") || is_text("plan_format_version")
}
