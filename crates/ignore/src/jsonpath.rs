//! JSONPath finds only what exists, so a query runs on both sides and its locations become paths.

use std::collections::HashSet;

use jsonpath_rust::parser::{model::JpQuery, parse_json_path};
use jsonpath_rust::query::js_path_process;
use serde_json::Value as Json;
use setwise_model::ValueRef;
use setwise_paths::{Path, Segment};

const MAX_LENGTH: usize = 1_024;
/// The parser backtracks, so its time is exponential in the nesting of brackets.
const MAX_NESTING: usize = 6;
/// Each `..` multiplies the nodes that a query visits by the depth of the value.
const MAX_DESCENTS: usize = 3;

#[derive(Clone, Debug)]
pub(crate) struct Query(JpQuery);

impl Query {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        if text.len() > MAX_LENGTH || nesting(text) > MAX_NESTING || text.matches("..").count() > MAX_DESCENTS
        {
            return Err(format!(
                "the query is past the limit of {MAX_LENGTH} bytes, {MAX_NESTING} nested brackets or {MAX_DESCENTS} descents"
            ));
        }
        parse_json_path(text).map(Self).map_err(|error| error.to_string())
    }

    pub(crate) fn locate(&self, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>) -> Vec<Path> {
        let sides = [(old, Segment::OldIndex as fn(usize) -> Segment), (new, Segment::NewIndex)];
        let mut paths = Vec::new();
        for (json, index) in sides.into_iter().filter_map(|(value, index)| Some((Json::from(value?), index)))
        {
            // Matches are known by their addresses, since the library's own paths are text to parse again.
            let found = js_path_process(&self.0, &json).unwrap_or_default();
            let found: HashSet<*const Json> =
                found.into_iter().map(|found| std::ptr::from_ref(found.val())).collect();
            collect(&json, &found, index, &mut Vec::new(), &mut paths);
        }
        paths
    }
}

/// A valid query of nothing but names, indexes and wildcards, as a property path. So an index names one
/// element, and not one on each side.
pub(crate) fn as_path(query: &str) -> Option<Path> {
    let is_simple = !query.contains(['?', ':', ',', '\\', '"', '-', ' ', '\t', '\n'])
        && !query.contains("..")
        && !query.contains("'*'");
    is_simple.then(|| query[1..].trim_start_matches('.').replace('\'', "\"").parse().ok())?
}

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
    for (segment, child) in elements.chain(members).filter(|_| !found.is_empty()) {
        trail.push(segment);
        collect(child, found, index, trail, paths);
        trail.pop();
    }
}

/// How deep brackets nest outside string literals.
fn nesting(text: &str) -> usize {
    let (mut depth, mut deepest, mut quote, mut is_escaped) = (0_usize, 0, None, false);
    for c in text.chars() {
        match (c, quote) {
            _ if std::mem::take(&mut is_escaped) => {}
            ('\\', Some(_)) => is_escaped = true,
            (_, Some(open)) => quote = quote.filter(|_| c != open),
            ('\'' | '"', None) => quote = Some(c),
            ('(' | '[', None) => depth += 1,
            (')' | ']', None) => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}
