//! Tells which instances of a provider the engine is done with.
//!
//! The engine says nothing when it drops a provider that it has attached to, and keeps the connection open. But it
//! works in phases, and in each phase configures every `provider` block at most once. So when more instances have been
//! configured than there are blocks, the oldest belongs to a phase that is over.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytes::Bytes;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::plugin::Plugin;

/// This many connections that have no process stay open. Each costs a descriptor, here and in the engine.
const MAX_DORMANT: usize = 48;

/// How many instances the engine can have configured at one time.
#[derive(Clone, Copy, Debug)]
pub(super) enum Bound {
    AtMost(usize),
    /// The files do not tell, as with `for_each`. An idle instance then gives way to one with the same settings.
    Unknown,
    /// The command has only one phase.
    All,
}

/// What the roster knows of one connection.
#[derive(Default)]
pub(super) struct Instance {
    /// Its own process. Should a call come after that has been taken away, it gets a new one.
    pub(super) plugin: Mutex<Option<Arc<Plugin>>>,
    /// A process that holds an ephemeral resource, such as a lease, is never taken away.
    pub(super) open_ephemerals: AtomicUsize,
    /// Tells the connection to close.
    pub(super) dismissal: CancellationToken,
}

impl Instance {
    fn is_idle(&self) -> bool {
        let is_unused = self.plugin.lock().as_ref().is_some_and(|plugin| Arc::strong_count(plugin) == 1);
        is_unused && self.open_ephemerals.load(Ordering::Relaxed) == 0
    }
}

struct Entry {
    instance: Arc<Instance>,
    /// `None` until it is configured.
    settings: Option<Bytes>,
}

pub(super) struct Roster {
    bound: Bound,
    /// Oldest first, as is the next.
    working: VecDeque<Entry>,
    dormant: VecDeque<Entry>,
    has_dismissed_configured: bool,
}

impl Roster {
    pub(super) fn new(bound: Bound) -> Self {
        Self { bound, working: VecDeque::new(), dormant: VecDeque::new(), has_dismissed_configured: false }
    }

    /// Notes a connection that has no settings yet.
    pub(super) fn enrol(&mut self, instance: &Arc<Instance>) {
        self.put_to_rest(Entry { instance: Arc::clone(instance), settings: None });
    }

    /// Notes that an instance gets these settings. Gives the process of one that the engine must be done with.
    pub(super) fn configure(&mut self, instance: &Arc<Instance>, settings: Bytes) -> Option<Arc<Plugin>> {
        self.remove(instance);
        let mut idle = self.working.iter().enumerate().filter(|(_, entry)| entry.instance.is_idle());
        let finished = match self.bound {
            Bound::AtMost(most) => idle.find(|(index, _)| self.working.len() - index >= most),
            Bound::Unknown => idle.find(|(_, entry)| entry.settings.as_ref() == Some(&settings)),
            Bound::All => None,
        };
        let finished = finished.map(|(index, _)| index).and_then(|index| self.working.remove(index));
        self.working.push_back(Entry { instance: Arc::clone(instance), settings: Some(settings) });
        let finished = finished?;
        let plugin = finished.instance.plugin.lock().take();
        self.put_to_rest(finished);
        plugin
    }

    /// Notes that an instance was still in use after all, and has a process again. It keeps that to the end.
    pub(super) fn remove(&mut self, instance: &Arc<Instance>) {
        self.working.retain(|entry| !Arc::ptr_eq(&entry.instance, instance));
        self.dormant.retain(|entry| !Arc::ptr_eq(&entry.instance, instance));
    }

    /// Whether a new connection could be the engine coming back to an instance whose settings are gone.
    pub(super) fn has_dismissed_configured(&self) -> bool {
        self.has_dismissed_configured
    }

    fn put_to_rest(&mut self, entry: Entry) {
        self.dormant.push_back(entry);
        if self.dormant.len() > MAX_DORMANT
            && let Some(oldest) = self.dormant.pop_front()
        {
            self.has_dismissed_configured |= oldest.settings.is_some();
            oldest.instance.dismissal.cancel();
        }
    }
}
