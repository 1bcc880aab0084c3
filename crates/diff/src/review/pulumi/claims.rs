//! A provider's diff, indexed by the keys of its paths. Its indexes mean little in a set.

use std::collections::BTreeSet;

use setwise_model::Claim;
use setwise_paths::{Path, Segment};

use crate::Change;
use crate::review::places::Places;

pub(in crate::review) struct Claims<'c> {
    all: &'c [Claim],
    by_place: Places<Claimed<'c>>,
}

/// The claims whose paths have the same keys.
#[derive(Default)]
struct Claimed<'c> {
    paths: BTreeSet<&'c str>,
    deletes: bool,
    replaces: bool,
}

impl<'c> Claims<'c> {
    pub(in crate::review) fn new(all: &'c [Claim]) -> Self {
        let mut by_place: Places<Claimed<'c>> = Places::default();
        for claim in all {
            let claimed = by_place.entry(place_of_path(&claim.path));
            claimed.paths.insert(&claim.path);
            claimed.deletes |= claim.deletes;
            claimed.replaces |= claim.replaces;
        }
        Self { all, by_place }
    }

    pub(super) fn all(&self) -> &'c [Claim] {
        self.all
    }

    pub(super) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Whether a claim lies at, above or below the change.
    pub(in crate::review) fn name(&self, change: &Change) -> bool {
        self.by_place.touch(&place_of(change))
    }

    /// Whether a claim lies at, above or below the first `count` keys of the change.
    pub(super) fn name_outer_keys(&self, change: &Change, count: usize) -> bool {
        self.by_place.touch(&place(change.keys().take(count)))
    }

    /// Whether a claim has the very indexes of the change's new place, too.
    pub(super) fn name_with_indexes(&self, change: &Change) -> bool {
        let location = change.new_location().map(|location| location.to_string()).unwrap_or_default();
        self.by_place.touching(&place_of(change)).any(|claimed| {
            let next = claimed.paths.range::<&str, _>(location.as_str()..).next();
            next.is_some_and(|path| path.starts_with(&location))
        })
    }

    /// Whether a claim at, above or below the change is a deletion.
    pub(super) fn delete(&self, change: &Change) -> bool {
        self.by_place.touching(&place_of(change)).any(|claimed| claimed.deletes)
    }

    /// Whether a claim deletes the very property of the change.
    pub(super) fn delete_exactly(&self, change: &Change) -> bool {
        self.by_place.at(&place_of(change)).is_some_and(|claimed| claimed.deletes)
    }

    /// Whether a claim at, above or below the change forces a replacement.
    pub(in crate::review) fn replace_for(&self, change: &Change) -> bool {
        self.by_place.touching(&place_of(change)).any(|claimed| claimed.replaces)
    }

    /// The top-level properties in which a claim forces a replacement.
    pub(in crate::review) fn replacing_properties(&self) -> impl Iterator<Item = String> {
        self.all
            .iter()
            .filter(|claim| claim.replaces)
            .filter_map(|claim| keys(&claim.path).into_iter().next())
    }
}

/// The keys of a provider's path. One that cannot be parsed is a single key.
pub(super) fn keys(path: &str) -> Vec<String> {
    let Ok(parsed) = path.parse::<Path>() else { return vec![path.to_owned()] };
    let key = |segment: &Segment| if let Segment::Key(key) = segment { Some(key.clone()) } else { None };
    parsed.segments().iter().filter_map(key).collect()
}

pub(super) fn place_of_path(path: &str) -> Vec<String> {
    place(keys(path).iter().map(String::as_str))
}

pub(super) fn place_of(change: &Change) -> Vec<String> {
    place(change.keys())
}

/// Some providers leave a key with dots unquoted, so every key is split at its dots.
fn place<'k>(keys: impl Iterator<Item = &'k str>) -> Vec<String> {
    keys.flat_map(|key| key.split('.')).map(str::to_owned).collect()
}
