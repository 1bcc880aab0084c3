//! Places in a value, to look up those that lie above or below another.

use std::collections::BTreeMap;
use std::ops::Bound;

/// A place is the keys and indexes that lead to it, as text.
pub(super) struct Places<T = ()>(BTreeMap<Vec<String>, T>);

impl<T> Default for Places<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T: Default> Places<T> {
    pub(super) fn entry(&mut self, place: Vec<String>) -> &mut T {
        self.0.entry(place).or_default()
    }
}

impl<T> Places<T> {
    pub(super) fn at(&self, place: &[String]) -> Option<&T> {
        self.0.get(place)
    }

    /// What lies at, above or below `place`.
    pub(super) fn touching<'s>(&'s self, place: &'s [String]) -> impl Iterator<Item = &'s T> {
        let above = (0..place.len()).filter_map(|length| self.0.get(&place[..length]));
        let from_here = self.0.range::<[String], _>((Bound::Included(place), Bound::Unbounded));
        let below = from_here.take_while(|(other, _)| other.starts_with(place));
        above.chain(below.map(|(_, value)| value))
    }

    pub(super) fn touch(&self, place: &[String]) -> bool {
        self.touching(place).next().is_some()
    }
}

impl FromIterator<Vec<String>> for Places {
    fn from_iter<I: IntoIterator<Item = Vec<String>>>(places: I) -> Self {
        Self(places.into_iter().map(|place| (place, ())).collect())
    }
}
