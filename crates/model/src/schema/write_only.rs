//! Finds what a JSON Schema calls `writeOnly` where its graph has no place for it: in a branch of a choice,
//! under a pattern, in a tuple. A secret that cannot be followed to its place hides the nearest value that holds it.

use regex_lite::Regex;
use serde_json::Value as Json;

use super::keywords::{ELEMENTS, MEMBERS, References, SAME_VALUE};
use super::{FieldDef, Node, NodeId, Shape, flag};

/// The ids that [`mark`] may give a node's parts.
pub(super) struct Stock {
    /// Any value.
    pub(super) dynamic: NodeId,
    /// Any value, and a secret.
    pub(super) secret: NodeId,
}

/// Whether the word occurs at all. Most schemas lack it, and are spared the search.
pub(super) fn occurs_in(json: &Json) -> bool {
    match json {
        Json::Object(members) => members.contains_key("writeOnly") || members.values().any(occurs_in),
        Json::Array(items) => items.iter().any(occurs_in),
        _ => false,
    }
}

/// Whether the value that `json` describes is write-only as a whole.
pub(super) fn is_secret(references: References<'_>, json: &Json) -> bool {
    references.reach(json, &SAME_VALUE).iter().any(|part| part["writeOnly"] == true)
}

/// Adds to `node` the secrets of `json` that its fields and its element do not stand for. `placed` are the
/// schemas that those were made from.
pub(super) fn mark(
    node: &mut Node,
    json: &Json,
    placed: &[&Json],
    references: References<'_>,
    stock: &Stock,
) {
    let everything = [&SAME_VALUE[..], &MEMBERS, &ELEMENTS].concat();
    let is_unplaced_secret = |part: &Json| {
        !placed.iter().any(|known| std::ptr::eq(*known, part))
            && references.reach(part, &everything).iter().any(|inner| inner["writeOnly"] == true)
    };
    node.is_secret = is_secret(references, json);
    for branch in references.reach(json, &SAME_VALUE) {
        for (name, property) in branch["properties"].as_object().into_iter().flatten() {
            if is_unplaced_secret(property) {
                hide_field(node, name, stock);
            }
        }
        for (pattern, property) in branch["patternProperties"].as_object().into_iter().flatten() {
            if is_unplaced_secret(property) {
                hide_matching_fields(node, pattern);
                hide_other_members(node, stock);
            }
        }
        if ["additionalProperties", "unevaluatedProperties"]
            .iter()
            .any(|word| is_unplaced_secret(&branch[word]))
        {
            hide_other_members(node, stock);
        }
        for word in ELEMENTS {
            let schemas = branch[word].as_array().map_or(std::slice::from_ref(&branch[word]), Vec::as_slice);
            node.is_secret |= schemas.iter().any(is_unplaced_secret);
        }
    }
}

fn hide_field(node: &mut Node, name: &str, stock: &Stock) {
    make_object(node, stock);
    match node.fields.iter_mut().find(|field| field.name == name) {
        Some(field) => field.flags |= flag::SENSITIVE,
        None => node.fields.push(FieldDef::new(name, stock.dynamic, flag::OPTIONAL | flag::SENSITIVE)),
    }
}

/// A pattern that cannot be read may match any name.
fn hide_matching_fields(node: &mut Node, pattern: &str) {
    let pattern = Regex::new(pattern).ok();
    for field in &mut node.fields {
        if pattern.as_ref().is_none_or(|pattern| pattern.is_match(&field.name)) {
            field.flags |= flag::SENSITIVE;
        }
    }
}

fn hide_other_members(node: &mut Node, stock: &Stock) {
    make_object(node, stock);
    node.element = Some(stock.secret);
}

/// Gives a node the shape in which it can have fields. A map's entries become the members that are no field.
fn make_object(node: &mut Node, stock: &Stock) {
    match node.shape {
        Shape::Object => {}
        Shape::Map => node.shape = Shape::Object,
        Shape::List | Shape::Set => node.is_secret = true,
        _ => {
            node.shape = Shape::Object;
            node.element = Some(stock.dynamic);
        }
    }
}
