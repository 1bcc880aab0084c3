//! Kubernetes objects whose names end in a generated suffix, as kustomize's ConfigMaps do. With another suffix, an
//! object is made anew, and what a reviewer wants to see is how it differs from the one before.

use std::collections::{HashMap, HashSet};

use crate::documents::Object;

/// Kubernetes makes suffixes of these, and kustomize of some of them. With no vowels they spell no word.
const WORDLESS: &str = "bcdfghjklmnpqrstvwxz2456789";
const MIN_LENGTH: usize = 5;
/// A suffix of this length is as unlikely to be an abbreviation as one with a digit.
const MIN_WITHOUT_DIGIT: usize = 8;
/// The length of a short commit hash.
const MIN_HEXADECIMAL: usize = 7;

/// Gives an old object the address of its successor, where only one on each side has lost or gained that name.
pub(crate) fn follow_successors(old: &mut [Object], new: &[Object]) {
    let successors = only_in(new, old);
    let mut renames = Vec::new();
    for (stem, places) in only_in(old, new) {
        if let (&[before], Some(&[after])) = (&places[..], successors.get(stem).map(Vec::as_slice))
            && are_generated(suffix_of(&old[before]), suffix_of(&new[after]))
        {
            renames.push((before, after));
        }
    }
    for (before, after) in renames {
        old[before].resource.address.clone_from(&new[after].resource.address);
    }
}

/// Objects that share a `generateName` are all created, so their order means nothing. An old one gets the address
/// of a new one that equals it, and the others keep their order.
pub(crate) fn follow_equals(old: &mut [Object], new: &[Object]) {
    let is_unnamed = |object: &Object| object.unnumbered_address().ends_with('*');
    let mut unpaired: HashMap<_, Vec<&Object>> = HashMap::new();
    for object in new.iter().rev().filter(|object| is_unnamed(object)) {
        unpaired.entry(&object.value).or_default().push(object);
    }
    let mut taken = HashSet::new();
    let mut others = Vec::new();
    for object in old.iter_mut().filter(|object| is_unnamed(object)) {
        match unpaired.get_mut(&object.value).and_then(Vec::pop) {
            Some(equal) => {
                taken.insert(equal.resource.address.as_str());
                object.resource.address.clone_from(&equal.resource.address);
            }
            None => others.push(object),
        }
    }
    let mut numbers: HashMap<String, usize> = HashMap::new();
    for object in others {
        let address = object.unnumbered_address().to_owned();
        let number = numbers.entry(address.clone()).or_default();
        loop {
            *number += 1;
            object.resource.address = Object::numbered(&address, *number);
            if !taken.contains(object.resource.address.as_str()) {
                break;
            }
        }
    }
}

/// The places of the objects that `others` lack and whose suffix may be generated, by their address without it.
fn only_in<'o>(objects: &'o [Object], others: &[Object]) -> HashMap<&'o str, Vec<usize>> {
    let mut by_stem: HashMap<&str, Vec<usize>> = HashMap::new();
    let others: HashSet<_> = others.iter().map(|object| object.resource.address.as_str()).collect();
    for (place, object) in objects.iter().enumerate() {
        let address = object.resource.address.as_str();
        if let Some((stem, suffix)) = address.rsplit_once('-')
            && may_be_generated(suffix)
            && !others.contains(address)
        {
            // The pod of a Deployment has its ReplicaSet's suffix before its own.
            let inner = stem.rsplit_once('-').filter(|(_, inner)| is_generated(inner));
            by_stem.entry(inner.map_or(stem, |(stem, _)| stem)).or_default().push(place);
        }
    }
    by_stem
}

fn suffix_of(object: &Object) -> &str {
    object.resource.address.rsplit('-').next().unwrap_or_default()
}

/// Whether one generator made both. A short suffix can look like an abbreviation, and then the other one must tell.
fn are_generated(old: &str, new: &str) -> bool {
    let shared = old.bytes().zip(new.bytes()).filter(|(old, new)| old == new).count();
    let are_unrelated = old.len() == new.len() && shared <= 1;
    is_generated(old) && is_generated(new)
        || are_unrelated && (is_generated(old) || is_generated(new) || is_mixed(old) && is_mixed(new))
}

fn may_be_generated(suffix: &str) -> bool {
    suffix.len() >= MIN_LENGTH && (is_wordless(suffix) || is_hexadecimal(suffix) || is_mixed(suffix))
}

fn is_generated(suffix: &str) -> bool {
    if suffix.contains(|c: char| c.is_ascii_digit()) {
        is_wordless(suffix) && suffix.len() >= MIN_LENGTH
            || is_hexadecimal(suffix) && suffix.len() >= MIN_HEXADECIMAL
    } else {
        is_wordless(suffix) && suffix.len() >= MIN_WITHOUT_DIGIT
    }
}

fn is_wordless(suffix: &str) -> bool {
    suffix.contains(|c: char| c.is_ascii_lowercase()) && suffix.chars().all(|c| WORDLESS.contains(c))
}

fn is_hexadecimal(suffix: &str) -> bool {
    suffix.chars().all(|c| c.is_ascii_hexdigit())
}

/// Whether a letter follows a digit, as it does not in `shard1`.
fn is_mixed(suffix: &str) -> bool {
    let bytes = suffix.as_bytes();
    bytes.iter().all(u8::is_ascii_alphanumeric)
        && bytes.windows(2).any(|pair| pair[0].is_ascii_digit() && pair[1].is_ascii_lowercase())
}
