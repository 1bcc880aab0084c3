//! Doubts that stop a resource, and the keys that would settle them. Nothing here comes from a value.

use std::collections::BTreeSet;
use std::fmt;

use setwise_ignore::{Skip, SkipReason, SuggestedKey};
use setwise_model::{SchemaRef, Shape};
use setwise_paths::Segment;

/// A rule that can neither keep a value nor let it go.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Doubt {
    pub(super) rule: String,
    /// Whether the doubt is about which element is which. If not, the path leads into something unreadable.
    needs_key: bool,
    key: Option<Key>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    path: String,
    fields: Vec<String>,
    /// Whether the alike elements are one under this key. If not, they are two.
    confirms: bool,
}

impl Doubt {
    pub(super) fn of(skip: &Skip, schema: Option<SchemaRef<'_>>) -> Self {
        let key = skip.key().or(skip.separating_key()).filter(|key| has_only_schema_names(key, schema));
        Self {
            rule: skip.rule().unwrap_or("a rule").to_owned(),
            needs_key: matches!(skip.reason(), SkipReason::Ambiguous | SkipReason::Unsure),
            key: key.map(|key| Key {
                path: key.path().to_string(),
                fields: key.fields().to_vec(),
                confirms: skip.key().is_some(),
            }),
        }
    }
}

/// A provider is not told which values are secret, so any key of a map or of a document may be.
fn has_only_schema_names(key: &SuggestedKey, schema: Option<SchemaRef<'_>>) -> bool {
    fn field_in<'s>(schema: SchemaRef<'s>, name: &str) -> Option<SchemaRef<'s>> {
        Some(schema.element().unwrap_or(schema).field(name)?.schema())
    }
    let array = key.path().segments().iter().fold(schema, |schema, segment| match segment {
        Segment::Wildcard => schema,
        Segment::Key(name) if schema?.shape() != Shape::Map => field_in(schema?, name),
        _ => None,
    });
    array.is_some_and(|array| {
        key.fields().iter().all(|field| field.split('.').try_fold(array, field_in).is_some())
    })
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rule = &self.rule;
        if !self.needs_key {
            return write!(f, "the existing value of {rule} cannot be put into the configured one");
        }
        write!(f, "a configured element only looks like an existing one, and they differ in {rule}. ")?;
        f.write_str(match &self.key {
            Some(Key { confirms: true, .. }) => {
                "Under the key below they are one element, which keeps its value. Under a key in which they differ, the configured one is new"
            }
            Some(Key { confirms: false, .. }) => {
                "Under the key below the configured one is new, and gets the configured value. To keep the existing value, configure it for this once"
            }
            None => "Declare a [[key]] that tells the elements apart, or configure the existing value for this once",
        })
    }
}

/// The doubts about one resource.
#[derive(Debug)]
pub(crate) struct Doubts {
    type_name: String,
    doubts: BTreeSet<Doubt>,
}

impl Doubts {
    pub(super) fn new(type_name: &str, doubts: BTreeSet<Doubt>) -> Self {
        Self { type_name: type_name.to_owned(), doubts }
    }

    /// Tables for `setwise.toml`.
    pub(crate) fn keys(&self) -> Vec<String> {
        let table = |Key { path, fields, .. }: &Key| {
            format!("[[key]]\npath = {path:?}\nfields = {fields:?}\ntype = {:?}", self.type_name)
        };
        let tables: BTreeSet<_> =
            self.doubts.iter().filter_map(|doubt| doubt.key.as_ref()).map(table).collect();
        tables.into_iter().collect()
    }
}

impl fmt::Display for Doubts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let doubts: Vec<_> = self.doubts.iter().map(Doubt::to_string).collect();
        write!(f, "in this {}, {}", self.type_name, doubts.join(". Also, "))
    }
}

/// Why resources were kept from changing in one run.
#[derive(Clone, Default)]
pub(crate) struct Stops {
    reasons: BTreeSet<String>,
    keys: BTreeSet<String>,
}

impl Stops {
    pub(crate) fn add(&mut self, reason: String, doubts: Option<&Doubts>) {
        self.reasons.insert(reason);
        self.keys.extend(doubts.into_iter().flat_map(Doubts::keys));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.reasons.is_empty()
    }

    pub(crate) fn message(&self) -> String {
        let lines =
            self.reasons.iter().map(|reason| format!("a resource was left as it is, because {reason}"));
        lines.collect::<Vec<_>>().join("\n")
    }

    pub(crate) fn keys(&self) -> Vec<String> {
        self.keys.iter().cloned().collect()
    }
}
