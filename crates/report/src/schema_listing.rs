//! A type's sets, keys and documents, as text.

use std::collections::VecDeque;
use std::fmt::Write;

use setwise_model::{SchemaRef, Shape, Value};
use setwise_paths::{Path, Segment};

use crate::escape::printable;

/// Lists a type's sets, keys, embedded documents and internal fields, one path to a line.
///
/// A block that occurs again, as in WAF's nested statements, is described where it is first met.
pub fn describe_schema(schema: SchemaRef<'_>) -> String {
    let mut lines = Vec::new();
    let mut blocks_seen = Vec::new();
    let mut pending = VecDeque::from([(Vec::new(), schema)]);
    while let Some((path, schema)) = pending.pop_front() {
        if let Some(description) = describe(schema) {
            lines.push((path.iter().cloned().collect::<Path>().to_string(), description));
        }
        if schema.document().is_some() || is_internal(schema) {
            continue;
        }
        if schema.fields().next().is_some() {
            if blocks_seen.contains(&schema) {
                continue;
            }
            blocks_seen.push(schema);
        }
        for field in schema.fields().filter(|field| !field.is_alias()) {
            pending.push_back(([&path[..], &[Segment::key(field.name())]].concat(), field.schema()));
        }
        if let Some(element) = schema.element()
            && element != schema
            && schema.shape() != Shape::Object
            && path.len() < Value::MAX_DEPTH
        {
            let mut path = path;
            if !schema.is_single() {
                path.push(Segment::Wildcard);
            }
            pending.push_back((path, element));
        }
    }
    if lines.is_empty() {
        return "No sets and no keys.\n".to_owned();
    }
    lines.sort();
    let mut text = String::new();
    for (path, description) in lines {
        let path = if path.is_empty() { "(root)" } else { &path };
        _ = writeln!(text, "{}: {}", printable(path), printable(&description));
    }
    text
}

/// Whether any value at all is internal here.
fn is_internal(schema: SchemaRef<'_>) -> bool {
    schema.is_internal(Value::null().view())
}

/// `None` for what is not worth a line.
fn describe(schema: SchemaRef<'_>) -> Option<String> {
    let key = schema.key();
    let kind = match schema.shape() {
        _ if is_internal(schema) => "internal",
        Shape::Set if !schema.is_single() => "set",
        Shape::List if !key.is_empty() => "list",
        _ if schema.document().is_some() => "JSON document",
        _ => return None,
    };
    Some(if key.is_empty() || is_internal(schema) {
        kind.to_owned()
    } else {
        format!("{kind}, key {}", key.join(" + "))
    })
}
