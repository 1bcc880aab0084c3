//! Places in Pulumi's own grammar of paths, which cannot spell every key.

use setwise_paths::{Path, Segment};

use super::Verb;

/// The key and the verb of an entry of a detailed diff, for something that happens at a place of keys and indexes.
///
/// Where Pulumi cannot spell a key, such as `*`, the entry is an update of the object that has it.
pub fn property_path(place: &Path, verb: Verb) -> (String, Verb) {
    let steps = steps(place);
    let is_exact = steps.len() == place.segments().len();
    (joined(&steps), if is_exact { verb } else { Verb::Update })
}

pub(super) fn joined(steps: &[String]) -> String {
    steps.concat().trim_start_matches('.').to_owned()
}

/// The steps in Pulumi's own grammar, as far as it can spell them.
pub(super) fn steps(place: &Path) -> Vec<String> {
    let step = |segment: &Segment| match (segment, segment.to_string()) {
        (Segment::Exact(key), _) => odd_key(key.view().as_str()?),
        (Segment::Key(key), text) if text.starts_with("[=") => odd_key(key),
        (_, text) if text.starts_with('[') => Some(text),
        (_, text) => Some(format!(".{text}")),
    };
    place.segments().iter().map_while(step).collect()
}

/// To Pulumi `*` is always a wildcard, and a backslash before the closing quote escapes it. A bare key may
/// end in one, and runs to the next dot or bracket.
fn odd_key(key: &str) -> Option<String> {
    if key == "*" {
        None
    } else if !key.ends_with('\\') {
        Some(format!("[\"{}\"]", key.replace('"', "\\\"")))
    } else if key.contains(['.', '[']) {
        None
    } else {
        Some(format!(".{key}"))
    }
}
