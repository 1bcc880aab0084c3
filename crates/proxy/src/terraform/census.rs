//! Which resource a call is about. The engine tells a provider no address, but a saved plan has each one.
//!
//! An existing resource is recognised by its value, and one that is to be created by its configuration.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine as _};
use bytes::Bytes;
use prost::Message;
use setwise_formats::codec::cty;
use setwise_formats::{ChangeNotes, terraform_type_of};
use setwise_ignore::Rule;
use setwise_model::{Resource, SchemaRef, Value};
use sha2::{Digest, Sha256};

use super::wire::Encoded;

/// The resources of one plan, by their types.
#[derive(Default)]
pub(super) struct Census {
    by_type: BTreeMap<String, Vec<Sighting>>,
    /// The engine's first error, if the plan is not whole.
    pub(super) error: Option<String>,
}

/// One instance of a resource.
pub(super) struct Sighting {
    pub(super) address: String,
    /// `None` if it does not exist yet.
    pub(super) existing: Option<Encoded>,
    id: Option<String>,
    pub(super) is_replaced: bool,
    /// `None` if the plan was not made through setwise.
    pub(super) configured: Option<Digests>,
    /// The keys and indexes that lead to each value which the engine marks as secret in the planned resource.
    pub(super) secrets: Vec<Vec<String>>,
}

/// By the names of top-level fields.
pub(super) type Digests = BTreeMap<String, String>;

impl Census {
    /// Reads the member `tfplan` of a saved plan, for the types that `is_wanted` accepts.
    pub(super) fn read(plan: Bytes, is_wanted: impl Fn(&str) -> bool) -> Result<Self, prost::DecodeError> {
        let mut census = Self::default();
        for entry in Plan::decode(plan)?.entries {
            let Some(type_name) = terraform_type_of(&entry.address).filter(|&name| is_wanted(name)) else {
                continue;
            };
            let type_name = type_name.to_owned();
            if entry.deposed.is_empty() {
                census.by_type.entry(type_name).or_default().push(Sighting::of(entry));
            }
        }
        Ok(census)
    }

    pub(super) fn of_type(&self, type_name: &str) -> &[Sighting] {
        self.by_type.get(type_name).map_or(&[], Vec::as_slice)
    }

    /// An address that the rule would hold for but for its instance keys, if it holds for none.
    pub(super) fn near_miss(&self, rule: &Rule) -> Option<&str> {
        let all = || {
            self.by_type
                .iter()
                .flat_map(|(name, all)| all.iter().map(move |one| (name, one.address.as_str())))
        };
        if all().any(|(name, address)| rule.applies_to(&Resource::new(address, name))) {
            return None;
        }
        let without_keys = |address: &str| {
            let parts = address.split('[').map(|part| part.split_once(']').map_or(part, |(_, rest)| rest));
            parts.collect::<String>()
        };
        let (_, address) =
            all().find(|(name, address)| rule.applies_to(&Resource::new(without_keys(address), *name)))?;
        Some(address)
    }

    /// The instances that may be the one which has this value.
    pub(super) fn existing_as(&self, type_name: &str, value: &Encoded) -> Vec<&Sighting> {
        let all = self.of_type(type_name).iter();
        let equal: Vec<_> =
            all.clone().filter(|sighting| sighting.existing.as_ref() == Some(value)).collect();
        if !equal.is_empty() {
            return equal;
        }
        // Some value has changed between two reads, as a counter does.
        let Some(id) = id_of(value) else { return Vec::new() };
        all.filter(|sighting| sighting.id.as_ref() == Some(&id)).collect()
    }

    /// The instances that may be the one which has this configuration. A field that either side lacks agrees.
    pub(super) fn configured_as(&self, type_name: &str, digests: &Digests) -> Vec<&Sighting> {
        let agrees = |theirs: &Digests| {
            digests.iter().all(|(name, digest)| theirs.get(name).is_none_or(|other| other == digest))
        };
        self.of_type(type_name)
            .iter()
            .filter(|sighting| sighting.configured.as_ref().is_some_and(agrees))
            .collect()
    }
}

/// A write-only field has none, since no trace of it may be saved, and since it may differ in the apply.
pub(super) fn digests(schema: SchemaRef<'_>, config: &Value) -> Digests {
    let mut digests = Digests::new();
    for field in schema.fields() {
        let is_write_only = field.is_write_only() || field.schema().write_only_field().is_some();
        let known =
            config.view().get(field.name()).filter(|value| !is_write_only && !value.contains_unknown());
        if let Some(bytes) = known.and_then(|value| cty::encode(value).ok()) {
            digests
                .insert(field.name().to_owned(), BASE64_STANDARD_NO_PAD.encode(&Sha256::digest(bytes)[..12]));
        }
    }
    digests
}

fn id_of(value: &Encoded) -> Option<String> {
    let value = cty::decode(&value.msgpack, None).ok()?;
    value.view().get("id")?.as_str().filter(|id| !id.is_empty()).map(str::to_owned)
}

impl Sighting {
    fn of(entry: Entry) -> Self {
        let Change { action, values, secrets } = entry.change.unwrap_or_default();
        let existing = values
            .first()
            .filter(|_| action != CREATE)
            .map(|value| Encoded { msgpack: value.msgpack.clone(), json: String::new() });
        let existing = existing.filter(|value| !value.is_null());
        let (_, notes) = ChangeNotes::split(&entry.private);
        Self {
            address: entry.address,
            id: existing.as_ref().and_then(id_of),
            existing,
            is_replaced: values.len() == 2 && action != UPDATE,
            configured: notes.and_then(|notes| notes.configured),
            secrets: secrets.iter().map(|path| path.steps.iter().map_while(Step::key).collect()).collect(),
        }
    }
}

// The actions that have no value from before, and two values but no replacement.
const CREATE: i32 = 1;
const UPDATE: i32 = 3;

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct Plan {
    #[prost(message, repeated, tag = "3")]
    pub(super) entries: Vec<Entry>,
}

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct Entry {
    #[prost(string, tag = "7")]
    pub(super) deposed: String,
    #[prost(message, optional, tag = "9")]
    pub(super) change: Option<Change>,
    #[prost(bytes = "bytes", tag = "10")]
    pub(super) private: Bytes,
    #[prost(string, tag = "13")]
    pub(super) address: String,
}

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct Change {
    #[prost(int32, tag = "1")]
    pub(super) action: i32,
    #[prost(message, repeated, tag = "2")]
    pub(super) values: Vec<Packed>,
    #[prost(message, repeated, tag = "4")]
    pub(super) secrets: Vec<Place>,
}

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct Packed {
    #[prost(bytes = "bytes", tag = "1")]
    pub(super) msgpack: Bytes,
}

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct Place {
    #[prost(message, repeated, tag = "1")]
    pub(super) steps: Vec<Step>,
}

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct Step {
    #[prost(string, optional, tag = "1")]
    pub(super) field: Option<String>,
    #[prost(message, optional, tag = "2")]
    pub(super) element: Option<Packed>,
}

impl Step {
    /// `None` for an element of a set, which has no name.
    fn key(&self) -> Option<String> {
        if self.field.is_some() {
            return self.field.clone();
        }
        let mut key = cty::decode(&self.element.as_ref()?.msgpack, None).ok()?;
        // A key comes with its type, as any dynamic value does.
        if let Some(inner) = key.view().children().last() {
            key = inner.to_value();
        }
        let key = key.view();
        key.as_str().map(str::to_owned).or_else(|| Some(key.as_number()?.as_str().to_owned()))
    }
}
