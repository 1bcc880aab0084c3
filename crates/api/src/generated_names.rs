//! Kubernetes objects whose names end in a generated suffix, as kustomize's ConfigMaps do. With another suffix, an
//! object is made anew, and what a reviewer wants to see is how it differs from the one before.

use std::collections::{HashMap, HashSet};

use crate::documents::Object;

/// Kubernetes makes suffixes of these, and kustomize of some of them. With no vowels they spell no word.
const WORDLESS: &str = "bcdfghjklmnpqrstvwxz2456789";
const MIN_WORDLESS: usize = 5;
/// A suffix of this length is as unlikely to be an abbreviation as one with a digit.
const MIN_WITHOUT_DIGIT: usize = 8;
/// The length of a short commit hash.
const MIN_HEXADECIMAL: usize = 7;

/// Gives an old object the address of its successor, where only one on each side has lost or gained that name.
pub(crate) fn follow_successors(old: &mut [Object], new: &[Object]) {
    let successors = only_in(new, old);
    let renames: Vec<_> = only_in(old, new)
        .into_iter()
        .filter_map(|(stem, places)| match (&places[..], &successors.get(&stem)?[..]) {
            (&[old], &[new]) => Some((old, new)),
            _ => None,
        })
        .collect();
    for (before, after) in renames {
        old[before].resource.address.clone_from(&new[after].resource.address);
    }
}

/// The places of the objects with a generated suffix that `others` lack, by their address without it.
fn only_in(objects: &[Object], others: &[Object]) -> HashMap<String, Vec<usize>> {
    let mut by_stem: HashMap<String, Vec<usize>> = HashMap::new();
    let others: HashSet<_> = others.iter().map(|object| object.resource.address.as_str()).collect();
    for (place, object) in objects.iter().enumerate() {
        let address = object.resource.address.as_str();
        if let Some((stem, suffix)) = address.rsplit_once('-')
            && is_generated(suffix)
            && !others.contains(address)
        {
            by_stem.entry(stem.to_owned()).or_default().push(place);
        }
    }
    by_stem
}

fn is_generated(suffix: &str) -> bool {
    let has_digit = suffix.contains(|c: char| c.is_ascii_digit());
    let is_wordless = suffix.contains(|c: char| c.is_ascii_lowercase())
        && suffix.chars().all(|c| WORDLESS.contains(c))
        && suffix.len() >= if has_digit { MIN_WORDLESS } else { MIN_WITHOUT_DIGIT };
    is_wordless
        || has_digit && suffix.len() >= MIN_HEXADECIMAL && suffix.chars().all(|c| c.is_ascii_hexdigit())
}
