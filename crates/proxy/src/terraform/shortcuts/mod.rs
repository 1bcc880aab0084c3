//! Ways to the same plan with less work. Wherever one is not surely right, it is not taken, and the log says why.
//!
//! The engine is shown only the types in use. For `plan`, it is also shown the unused blocks of a huge type as hollow,
//! and a provider that has been checked is spared the elements that do not change.

mod blocks;
mod cache;
mod hollow;
mod rehearsal;
mod spared;
mod usage;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bytes::Bytes;
use setwise_formats::codec::protobuf::{fields, put};

pub(super) use self::cache::{Answer, SchemaCache};
pub(super) use self::hollow::Hollowing;
pub(super) use self::rehearsal::rehearse;
pub(super) use self::spared::{Shrunk, checked_set, is_checked, upgraded};
use self::usage::Usage;
use super::change::Purpose;
use super::schema::ProviderSchema;
use super::session::Peer;
use super::stack::Invocation;
use super::wire::NamedEntry;
use crate::process::Janitor;

/// With fewer types than this, to ask for the state costs more than to show them all.
const MANY_TYPES: usize = 100;
/// The engine's time grows with the number of a type's nested blocks, and from here on it shows.
const MANY_BLOCKS: usize = 1000;

// The fields of a provider's schema that list types by their names.
const RESOURCES: usize = 2;
const DATA_SOURCES: usize = 3;
const LIST_RESOURCES: usize = 9;
/// The same in the answer that has the schemas of identities.
const IDENTITIES: usize = 1;

/// The shortcuts of one engine. By default there are none.
#[derive(Clone, Default)]
pub(super) struct Shortcuts {
    /// Every name that could be a type in use. `None` if the engine is shown all types.
    names: Option<Arc<BTreeSet<String>>>,
    /// Only a [rehearsal](rehearse) has this, since only that can be made again.
    pub(super) hollowing: Option<Arc<Hollowing>>,
    pub(super) spares_provider: bool,
}

impl Shortcuts {
    pub(super) async fn choose(
        engine: &Invocation,
        peer: &Peer,
        schemas: &[Arc<ProviderSchema>],
        janitor: &Arc<Janitor>,
    ) -> Self {
        let is_plan = engine.line.is("plan");
        let mut shortcuts = Self { spares_provider: is_plan, ..Self::default() };
        let usage = match usage_of(engine, peer, schemas, janitor).await {
            Ok(usage) => usage,
            Err(reason) => {
                log::debug!("event=shortcut name=types-in-use taken=false reason={reason:?}");
                return shortcuts;
            }
        };
        let mut used = BTreeMap::new();
        for schema in schemas {
            for name in schema.type_names().filter(|name| usage.names.contains(*name)) {
                let Some(of_type) = schema
                    .has_more_blocks(name, MANY_BLOCKS)
                    .then(|| schema.resource_type(name).ok())
                    .flatten()
                else {
                    continue;
                };
                match usage.blocks_of(name, of_type.declared.view()) {
                    Ok(blocks) if is_plan => _ = used.insert(name.to_owned(), blocks),
                    Ok(_) => not_hollow(name, "only `plan` can be run again if a block is missed"),
                    Err(reason) => not_hollow(name, reason),
                }
            }
        }
        log::debug!("event=shortcut name=types-in-use taken=true");
        shortcuts.names = Some(Arc::new(usage.names));
        shortcuts.hollowing = (!used.is_empty()).then(|| Arc::new(Hollowing::new(used)));
        shortcuts
    }

    /// A provider's schema as the engine is to see it. `None` if the message is damaged.
    pub(super) fn schema(&self, message: Bytes) -> Option<Bytes> {
        self.reduced(message, &[RESOURCES, DATA_SOURCES, LIST_RESOURCES], |number, entry| {
            self.hollowing.as_ref().filter(|_| number == RESOURCES)?.entry(entry)
        })
    }

    pub(super) fn identities(&self, message: Bytes) -> Option<Bytes> {
        self.reduced(message, &[IDENTITIES], |_, _| None)
    }

    /// The message without the entries of these fields whose types are not in use. `edit` may replace the others.
    fn reduced(
        &self,
        message: Bytes,
        numbers: &[usize],
        edit: impl Fn(usize, &NamedEntry) -> Option<Vec<u8>>,
    ) -> Option<Bytes> {
        let Some(names) = &self.names else { return Some(message) };
        let mut result = Vec::new();
        for field in fields(&message) {
            let field = field.ok()?;
            if !numbers.contains(&field.number) {
                result.extend_from_slice(field.whole);
                continue;
            }
            let entry: NamedEntry = prost::Message::decode(message.slice_ref(field.content)).ok()?;
            if names.contains(&entry.name) {
                put(
                    &mut result,
                    field.number,
                    edit(field.number, &entry).as_deref().unwrap_or(field.content),
                );
            }
        }
        Some(result.into())
    }
}

fn not_hollow(type_name: &str, reason: &str) {
    log::debug!("event=shortcut name=hollow type={type_name} taken=false reason={reason:?}");
}

async fn usage_of(
    engine: &Invocation,
    peer: &Peer,
    schemas: &[Arc<ProviderSchema>],
    janitor: &Arc<Janitor>,
) -> Result<Usage, &'static str> {
    let has_type = |name: &str| schemas.iter().any(|schema| schema.has_type(name));
    if schemas.iter().all(|schema| schema.type_names().count() < MANY_TYPES) {
        return Err("the providers have few types");
    }
    if !matches!(engine.line.purpose(), Purpose::Deploying | Purpose::Saving | Purpose::Destroying)
        || engine.line.has("state")
    {
        return Err("the command does not plan from the stack's own files and state");
    }
    let usage = Usage::read(engine, &peer.stack.files, &peer.attachments, janitor).await?;
    if usage.resource_types().any(|name| !has_type(name) && name != "terraform_data") {
        return Err("a type is unknown, and the engine may suggest another");
    }
    Ok(usage)
}
