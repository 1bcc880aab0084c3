//! JSONPath finds only what exists, so a query runs on both sides and its locations become paths.

mod select;

use std::collections::HashSet;

use jsonpath_rust::parser::{model::JpQuery, parse_json_path};
use serde_json::Value as Json;
use setwise_model::ValueRef;
use setwise_paths::{Path, Segment};

const MAX_LENGTH: usize = 1_024;
/// The parser backtracks, so its time is exponential in the nesting of brackets.
const MAX_NESTING: usize = 6;
/// Inside a filter, each `..` multiplies the nodes that a query visits by the depth of the value.
const MAX_DESCENTS: usize = 3;

#[derive(Clone, Debug)]
pub(crate) struct Query {
    parsed: JpQuery,
}

impl Query {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        if text.len() > MAX_LENGTH || nesting(text) > MAX_NESTING || text.matches("..").count() > MAX_DESCENTS
        {
            return Err(format!(
                "the query is past the limit of {MAX_LENGTH} bytes, {MAX_NESTING} nested brackets or {MAX_DESCENTS} descents"
            ));
        }
        let parsed = parse_json_path(text).map_err(|error| error.to_string())?;
        Ok(Self { parsed })
    }

    pub(crate) fn locate(&self, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>) -> Vec<Path> {
        let mut paths = Vec::new();
        if let Some(old) = old {
            self.locate_in(old, Segment::OldIndex, &mut paths);
        }
        if let Some(new) = new {
            self.locate_in(new, Segment::NewIndex, &mut paths);
        }
        paths
    }

    fn locate_in(&self, value: ValueRef<'_>, index: fn(usize) -> Segment, paths: &mut Vec<Path>) {
        let json = Json::from(value);
        // Matches are known by their addresses, since the library's own paths are text to parse again.
        let found: HashSet<_> =
            select::run(&self.parsed, &json).into_iter().map(std::ptr::from_ref).collect();
        if !found.is_empty() {
            collect(&json, &found, index, &mut Vec::new(), paths);
        }
    }
}

/// A valid query of nothing but names, indexes and wildcards, as a property path. So an index names one
/// element, and not one on each side.
pub(crate) fn as_path(query: &str) -> Option<Path> {
    let has_more = query.contains(['?', ':', ',', '\\', '"', '-', ' ', '\t', '\n']);
    if has_more || query.contains("..") || query.contains("'*'") {
        return None;
    }
    query[1..].trim_start_matches('.').replace('\'', "\"").parse().ok()
}

/// Adds the path of each node at or below `json` that was found. `trail` leads to `json`.
fn collect(
    json: &Json,
    found: &HashSet<*const Json>,
    index: fn(usize) -> Segment,
    trail: &mut Vec<Segment>,
    paths: &mut Vec<Path>,
) {
    if found.contains(&std::ptr::from_ref(json)) {
        paths.push(trail.iter().cloned().collect());
    }
    let elements =
        json.as_array().into_iter().flatten().enumerate().map(|(number, element)| (index(number), element));
    let members = json.as_object().into_iter().flatten().map(|(key, member)| (Segment::key(key), member));
    for (segment, child) in elements.chain(members) {
        trail.push(segment);
        collect(child, found, index, trail, paths);
        trail.pop();
    }
}

/// How deep brackets nest outside string literals.
fn nesting(text: &str) -> usize {
    let (mut depth, mut deepest) = (0_usize, 0);
    let mut open_quote = None;
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match (character, open_quote) {
            ('\\', Some(_)) => _ = characters.next(),
            (_, Some(quote)) if character == quote => open_quote = None,
            ('\'' | '"', None) => open_quote = Some(character),
            ('(' | '[', None) => depth += 1,
            (')' | ']', None) => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}
