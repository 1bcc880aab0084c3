//! What marks each tool's file. A new kind of JSON file gets one row in [`SIGNATURES`].
//!
//! The reader of a kind skips what it does not know, so a plain value must never pass for one.

use setwise_model::{Kind, ValueRef};

use crate::codec::json::LazyObject;
use crate::codec::pulumi;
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
        fits: |object| object.has("encryption_version"),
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
        marking_keys: &["resourcePlans", "manifest"],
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

pub(super) fn is_event_array(value: ValueRef<'_>) -> bool {
    value.kind() == Kind::Array
        && value.children().flat_map(ValueRef::children).any(|member| OPENING_EVENTS.contains(&member.key()))
}

/// Whether a bare value has anything that only Pulumi writes.
pub(super) fn is_pulumi_value(value: ValueRef<'_>) -> bool {
    value.children().any(|member| pulumi::TOP_LEVEL_KEYS.contains(&member.key()))
        || value.descendants().any(|part| match part.as_str() {
            Some(text) => text == pulumi::UNKNOWN || text == pulumi::MASK || part.key() == pulumi::SIGNATURE,
            None => pulumi::is_defaults(part),
        })
}

fn is_terraform_plan(object: &LazyObject<'_>) -> bool {
    let parts =
        ["planned_values", "resource_changes", "resource_drift", "output_changes", "prior_state", "errored"];
    has_format_version(object) && has_any(object, &parts) || holds(object, "resource_changes", "\"actions\"")
}

fn is_shown_state(object: &LazyObject<'_>) -> bool {
    let is_empty = has_only(object, &["format_version", "terraform_version", "checks"]);
    let has_values = || {
        inner(object, "values").is_some_and(|values| {
            values.has("root_module") || has_only(&values, &["outputs"]) && object.has("terraform_version")
        })
    };
    has_format_version(object) && (is_empty || has_values())
}

fn is_raw_state(object: &LazyObject<'_>) -> bool {
    let own_keys = ["version", "terraform_version", "serial", "outputs", "resources", "check_results"];
    let is_marked = object.has("lineage") && object.has("serial")
        || holds(object, "resources", "\"instances\"")
        || holds(object, "modules", "\"primary\"")
        || has_only(object, &own_keys);
    object.has("version") && has_any(object, &["resources", "modules", "serial"]) && is_marked
}

fn is_pulumi_saved_plan(object: &LazyObject<'_>) -> bool {
    object.has("resourcePlans")
        || holds(object, "manifest", "\"magic\"") && has_only(object, &["manifest", "config"])
}

fn is_preview(object: &LazyObject<'_>) -> bool {
    let own_keys = ["config", "steps", "diagnostics", "duration", "changeSummary", "maybeCorrupt"];
    let has_failed = holds(object, "diagnostics", "\"severity\"");
    holds(object, "steps", "\"urn:pulumi:")
        || (object.has("changeSummary") || has_failed) && has_only(object, &own_keys)
}

fn is_event(object: &LazyObject<'_>) -> bool {
    object.members().any(|(key, value)| key.ends_with("Event") && value.text.starts_with('{'))
}

fn is_event_page(object: &LazyObject<'_>) -> bool {
    OPENING_EVENTS.iter().any(|event| holds(object, "events", &format!("\"{event}\"")))
}

fn is_export(object: &LazyObject<'_>) -> bool {
    let checkpoint = inner(object, "checkpoint");
    if let Some(checkpoint) = &checkpoint {
        let is_new_stack = checkpoint.has("stack") && has_only(checkpoint, &["stack", "config", "metadata"]);
        if is_new_stack && has_only(object, &["version", "features", "checkpoint"]) {
            return true;
        }
    }
    let deployment =
        inner(object, "deployment").or_else(|| inner(checkpoint.as_ref().unwrap_or(object), "latest"));
    deployment.is_some_and(|deployment| {
        holds(&deployment, "manifest", "\"magic\"") || holds(&deployment, "resources", "\"urn:pulumi:")
    })
}

fn has_format_version(object: &LazyObject<'_>) -> bool {
    let is_text = |key| object.get(key).is_some_and(|version| version.text.starts_with('"'));
    is_text("format_version") || is_text("plan_format_version")
}

fn has_any(object: &LazyObject<'_>, keys: &[&str]) -> bool {
    keys.iter().any(|key| object.has(key))
}

fn has_only(object: &LazyObject<'_>, keys: &[&str]) -> bool {
    object.members().all(|(key, _)| keys.contains(&key))
}

fn holds(object: &LazyObject<'_>, key: &str, word: &str) -> bool {
    object.get(key).is_some_and(|member| member.text.contains(word))
}

fn inner<'t>(object: &LazyObject<'t>, key: &str) -> Option<LazyObject<'t>> {
    object.get(key)?.object().ok()
}
