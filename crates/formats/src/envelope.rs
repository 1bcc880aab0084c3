//! The top level of a JSON document, with its members still unread, and what kind of file that makes it.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;
use setwise_model::Value;

use crate::ReadError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileKind {
    TerraformPlan,
    ShownState,
    RawState,
    Encrypted,
    /// One line of `terraform plan -json`.
    TerraformLog,
    /// One line of some other tool's log.
    OtherLog,
    Preview,
    Event,
    /// Many events under `events`.
    Events,
    Export,
    PulumiSavedPlan,
    Other,
}

/// The members of an object in their order. A duplicate key is an error.
#[derive(Default)]
pub(crate) struct Envelope<'t>(pub(crate) Vec<(Cow<'t, str>, &'t RawValue)>);

impl<'t> Envelope<'t> {
    /// The text of a member that is not null.
    pub(crate) fn get(&self, key: &str) -> Option<&'t str> {
        self.0
            .iter()
            .find(|member| member.0 == key)
            .map(|member| member.1.get())
            .filter(|text| *text != "null")
    }

    pub(crate) fn read<T: Deserialize<'t> + Default>(&self, key: &str) -> Result<T, ReadError> {
        self.get(key).map_or_else(|| Ok(T::default()), deserialize)
    }

    pub(crate) fn value(&self, key: &str) -> Result<Option<Value>, ReadError> {
        self.get(key).map(parse).transpose()
    }

    fn has(&self, key: &str) -> bool {
        self.0.iter().any(|member| member.0 == key)
    }

    fn has_any(&self, keys: &[&str]) -> bool {
        keys.iter().any(|key| self.has(key))
    }

    fn has_only(&self, keys: &[&str]) -> bool {
        self.0.iter().all(|member| keys.contains(&&*member.0))
    }

    fn holds(&self, key: &str, word: &str) -> bool {
        self.get(key).is_some_and(|text| text.contains(word))
    }

    fn object(&self, key: &str) -> Option<Self> {
        deserialize(self.get(key)?).ok()
    }

    /// The reader of a kind skips what it does not know, so a plain value must never pass for one.
    pub(crate) fn kind(&self) -> FileKind {
        let is_version = |key: &&str| self.get(key).is_some_and(|version| version.starts_with('"'));
        let is_versioned = ["format_version", "plan_format_version"].iter().any(is_version);
        let plan_parts = [
            "planned_values",
            "resource_changes",
            "resource_drift",
            "output_changes",
            "prior_state",
            "errored",
        ];
        let is_event = |member: &(Cow<'_, str>, &RawValue)| {
            member.0.ends_with("Event") && member.1.get().starts_with('{')
        };
        if is_versioned && self.has_any(&plan_parts) || self.holds("resource_changes", "\"actions\"") {
            FileKind::TerraformPlan
        } else if is_versioned && self.is_shown_state() {
            FileKind::ShownState
        } else if self.has("encrypted_data") && self.has("encryption_version") {
            FileKind::Encrypted
        } else if self.is_raw_state() {
            FileKind::RawState
        } else if self.has("@level") && self.has("@message") {
            FileKind::TerraformLog
        } else if self.has("resourcePlans")
            || self.holds("manifest", "\"magic\"") && self.has_only(&["manifest", "config"])
        {
            FileKind::PulumiSavedPlan
        } else if self.is_preview() {
            FileKind::Preview
        } else if self.has_any(&["sequence", "timestamp"]) && self.0.iter().any(is_event) {
            FileKind::Event
        } else if self.holds("events", "\"preludeEvent\"") || self.holds("events", "\"resourcePreEvent\"") {
            FileKind::Events
        } else if self.is_export() {
            FileKind::Export
        } else if self.has_any(&["level", "msg", "message"]) {
            FileKind::OtherLog
        } else {
            FileKind::Other
        }
    }

    fn is_shown_state(&self) -> bool {
        let is_of_state = |values: Self| {
            values.has("root_module") || values.has_only(&["outputs"]) && self.has("terraform_version")
        };
        self.has_only(&["format_version", "terraform_version", "checks"])
            || self.object("values").is_some_and(is_of_state)
    }

    fn is_raw_state(&self) -> bool {
        let is_marked = self.has("lineage") && self.has("serial")
            || self.holds("resources", "\"instances\"")
            || self.holds("modules", "\"primary\"")
            || self.has_only(&[
                "version",
                "terraform_version",
                "serial",
                "outputs",
                "resources",
                "check_results",
            ]);
        self.has("version")
            && self.has_any(&["terraform_version", "lineage"])
            && self.has_any(&["resources", "modules", "serial"])
            && is_marked
    }

    fn is_preview(&self) -> bool {
        let has_failed = self.holds("diagnostics", "\"severity\"");
        self.holds("steps", "\"urn:pulumi:")
            || (self.has("changeSummary") || has_failed) && self.has_only(&PREVIEW_KEYS)
    }

    fn is_export(&self) -> bool {
        let is_deployment =
            |inner: Self| inner.holds("manifest", "\"magic\"") || inner.holds("resources", "\"urn:pulumi:");
        let is_new_stack = |checkpoint: &Self| {
            checkpoint.has("stack") && checkpoint.has_only(&["stack", "config", "metadata"])
        };
        let checkpoint = self.object("checkpoint");
        checkpoint.as_ref().is_some_and(is_new_stack) && self.has_only(&["version", "features", "checkpoint"])
            || self
                .object("deployment")
                .or_else(|| checkpoint.as_ref().unwrap_or(self).object("latest"))
                .is_some_and(is_deployment)
    }
}

const PREVIEW_KEYS: [&str; 6] =
    ["config", "steps", "diagnostics", "duration", "changeSummary", "maybeCorrupt"];

/// Whether a top-level key may make a document one of the kinds above. It spares plain values a second reading.
pub(crate) fn is_telling(key: &str) -> bool {
    let terraform = [
        "format_version",
        "plan_format_version",
        "resource_changes",
        "terraform_version",
        "lineage",
        "encrypted_data",
        "@level",
    ];
    let pulumi = [
        "resourcePlans",
        "manifest",
        "steps",
        "changeSummary",
        "diagnostics",
        "events",
        "deployment",
        "checkpoint",
        "latest",
    ];
    terraform.contains(&key) || pulumi.contains(&key) || key.ends_with("Event")
}

pub(crate) fn parse(text: &str) -> Result<Value, ReadError> {
    text.parse().map_err(|error| ReadError::of_value(&error, text))
}

pub(crate) fn deserialize<'t, T: Deserialize<'t>>(text: &'t str) -> Result<T, ReadError> {
    serde_json::from_str(text).map_err(|error| ReadError::of_serde(&error, text))
}

impl<'de: 't, 't> Deserialize<'de> for Envelope<'t> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members { drops_repeats: false })
    }
}

/// An object's text without the members that repeat an earlier one to the letter.
pub(crate) fn without_repeats(text: &str) -> Option<String> {
    let members =
        serde_json::Deserializer::from_str(text).deserialize_map(Members { drops_repeats: true }).ok()?;
    let members: Vec<_> =
        members.0.iter().map(|(key, value)| format!("{}:{value}", Value::from(&**key))).collect();
    Some(format!("{{{}}}", members.join(",")))
}

struct Members {
    drops_repeats: bool,
}

impl<'de> Visitor<'de> for Members {
    type Value = Envelope<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Envelope<'de>, A::Error> {
        #[derive(Deserialize)]
        struct Key<'k>(#[serde(borrow)] Cow<'k, str>);

        let (mut members, mut seen) = (Vec::new(), HashMap::new());
        while let Some((Key(key), value)) = map.next_entry::<_, &RawValue>()? {
            match seen.insert(key.clone(), value.get()) {
                None => members.push((key, value)),
                Some(earlier) if self.drops_repeats && earlier == value.get() => {}
                Some(_) => return Err(A::Error::custom("duplicate key")),
            }
        }
        Ok(Envelope(members))
    }
}
