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

    pub(crate) fn kind(&self) -> FileKind {
        let has = |key: &str| self.0.iter().any(|member| member.0 == key);
        let any = |keys: &[&str]| keys.iter().any(|key| has(key));
        let holds = |key: &str, word: &str| self.get(key).is_some_and(|text| text.contains(word));
        let only = |keys: &[&str]| self.0.iter().all(|member| keys.contains(&&*member.0));
        let is_versioned = ["format_version", "plan_format_version"]
            .iter()
            .any(|key| self.get(key).is_some_and(|v| v.starts_with('"')));
        let plan_parts = [
            "planned_values",
            "resource_changes",
            "resource_drift",
            "output_changes",
            "prior_state",
            "errored",
        ];
        if is_versioned && any(&plan_parts) || holds("resource_changes", "\"actions\"") {
            FileKind::TerraformPlan
        } else if is_versioned && (has("values") || only(&["format_version", "terraform_version", "checks"]))
        {
            FileKind::ShownState
        } else if has("encrypted_data") && has("encryption_version") {
            FileKind::Encrypted
        } else if has("version")
            && any(&["terraform_version", "lineage"])
            && any(&["resources", "modules", "serial"])
        {
            FileKind::RawState
        } else if has("@level") && has("@message") {
            FileKind::TerraformLog
        } else if has("resourcePlans") || holds("manifest", "\"magic\"") && only(&["manifest", "config"]) {
            FileKind::PulumiSavedPlan
        } else if holds("steps", "\"urn:pulumi:")
            || any(&["changeSummary", "diagnostics"]) && only(&PREVIEW_KEYS)
        {
            FileKind::Preview
        } else if any(&["sequence", "timestamp"])
            && self.0.iter().any(|member| member.0.ends_with("Event") && member.1.get().starts_with('{'))
        {
            FileKind::Event
        } else if holds("events", "\"preludeEvent\"") || holds("events", "\"resourcePreEvent\"") {
            FileKind::Events
        } else if ["deployment", "checkpoint", "latest"]
            .iter()
            .any(|key| holds(key, "\"manifest\"") || holds(key, "\"urn:pulumi:"))
            || holds("checkpoint", "\"stack\"") && has("version")
        {
            FileKind::Export
        } else if any(&["level", "msg", "message"]) {
            FileKind::OtherLog
        } else {
            FileKind::Other
        }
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
