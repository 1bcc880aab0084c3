//! Results through serde. They hold no secret unless the options asked for them, and so neither does this.
//!
//! A field has the name and the meaning that it has in setwise's JSON report. Fields are only ever added.

use std::collections::BTreeMap;

use serde::ser::{Serialize, SerializeMap, Serializer};
use setwise_model::Action;

use crate::{Certainty, Change, Diff, Note, ResourceDiff, Review, SetAside};

impl Serialize for Change {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        change_entries(&mut map, self)?;
        map.end()
    }
}

impl Serialize for SetAside {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("reason", self.reason().name())?;
        optional(&mut map, "rule", self.rule())?;
        change_entries(&mut map, self.difference())?;
        map.end()
    }
}

impl Serialize for Diff {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        diff_entries(&mut map, self)?;
        map.end()
    }
}

impl Serialize for Note {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("kind", self.name())?;
        map.serialize_entry("message", &self.to_string())?;
        map.end()
    }
}

impl Serialize for ResourceDiff {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("address", &self.resource.address)?;
        map.serialize_entry("type", &self.resource.type_name)?;
        map.serialize_entry("action", self.action.name())?;
        optional(&mut map, "deposed", self.resource.deposed.as_ref())?;
        optional(&mut map, "previous_address", self.previous_address.as_ref())?;
        flag(&mut map, "imported", self.imported)?;
        flag(&mut map, "deferred", self.deferred)?;
        flag(&mut map, "creates_first", self.creates_first)?;
        flag(&mut map, "forgets_old", self.forgets_old)?;
        optional(&mut map, "unapproved", self.unapproved.map(Action::name))?;
        optional(&mut map, "reason", self.reason.as_ref())?;
        list(&mut map, "forced_by", &self.forced_by)?;
        diff_entries(&mut map, &self.diff)?;
        optional(&mut map, "values", self.values.as_ref())?;
        optional(&mut map, "allowed", self.allowed.as_ref())?;
        list(&mut map, "notes", &self.notes)?;
        map.end()
    }
}

impl Serialize for Review {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("kind", self.kind.name())?;
        map.serialize_entry("status", self.status_name())?;
        map.serialize_entry("resources", &self.resources)?;
        map.serialize_entry("drift", &self.drift)?;
        map.end()
    }
}

fn change_entries<M: SerializeMap>(map: &mut M, change: &Change) -> Result<(), M::Error> {
    map.serialize_entry("kind", change.kind().name())?;
    map.serialize_entry("path", &change.path_text())?;
    optional(map, "old_pointer", change.old_pointer())?;
    optional(map, "new_pointer", change.new_pointer())?;
    optional(map, "old", change.old_value())?;
    optional(map, "new", change.new_value())?;
    flag(map, "embedded", change.is_embedded())?;
    flag(map, "forces_replacement", change.forces_replacement())?;
    optional(map, "certainty", change.certainty().map(Certainty::name))?;
    optional(map, "hint", change.hint().map(|hint| hint.to_string()))
}

fn diff_entries<M: SerializeMap>(map: &mut M, diff: &Diff) -> Result<(), M::Error> {
    let counts: BTreeMap<_, _> = diff.counts().map(|(reason, count)| (reason.name(), count)).collect();
    map.serialize_entry("changes", diff.changes())?;
    map.serialize_entry("set_aside", &counts)?;
    list(map, "explained", diff.set_aside())
}

fn optional<M: SerializeMap>(map: &mut M, key: &str, value: Option<impl Serialize>) -> Result<(), M::Error> {
    match value {
        Some(value) => map.serialize_entry(key, &value),
        None => Ok(()),
    }
}

/// Leaves out a flag that is not set.
fn flag<M: SerializeMap>(map: &mut M, key: &str, is_set: bool) -> Result<(), M::Error> {
    optional(map, key, is_set.then_some(true))
}

/// Leaves out a list that is empty.
fn list<M: SerializeMap>(map: &mut M, key: &str, items: &[impl Serialize]) -> Result<(), M::Error> {
    optional(map, key, (!items.is_empty()).then_some(items))
}
