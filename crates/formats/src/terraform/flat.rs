//! The flat form of Terraform 0.11, such as `origin.408149110.origin_id`, rebuilt into values.

use std::collections::BTreeMap;

use setwise_model::{Builder, Kind, Mark, Number, SchemaRef, Shape, Value, ValueRef};

use super::places::child_schema;
use crate::error::ReadError;

/// A number in a key is an index below this, and a hash from it on. A count is believed up to it.
const MAX_INDEX: usize = 10_000;

#[derive(Clone, Debug)]
pub(super) struct Attribute {
    /// `None` if it is unknown.
    pub(super) text: Option<String>,
    pub(super) is_sensitive: bool,
}

pub(super) type Attributes = BTreeMap<String, Attribute>;

/// An attribute under what is left of its key.
#[derive(Clone, Copy)]
struct Entry<'a> {
    key: &'a str,
    attribute: &'a Attribute,
}

/// The attributes that make up one value.
type Part<'a> = Vec<Entry<'a>>;

pub(super) fn from_state(
    attributes: ValueRef<'_>,
    schema: Option<SchemaRef<'_>>,
) -> Result<Value, ReadError> {
    let attribute = |member: ValueRef<'_>| {
        let text = member.as_str().map_or_else(|| member.reveal(), str::to_owned);
        (member.key().to_owned(), Attribute { text: Some(text), is_sensitive: false })
    };
    match attributes.kind() {
        Kind::Object => rebuild(&attributes.children().map(attribute).collect(), schema),
        _ => Err(ReadError::malformed("the attributes are no object")),
    }
}

pub(super) fn rebuild(attributes: &Attributes, schema: Option<SchemaRef<'_>>) -> Result<Value, ReadError> {
    let mut builder = Builder::new();
    object(
        &mut builder,
        attributes.iter().map(|(key, attribute)| Entry { key, attribute }).collect(),
        schema,
    );
    Ok(builder.finish()?)
}

pub(super) fn is_count(key: &str) -> bool {
    key.ends_with(".#") || key.ends_with(".%")
}

fn by_first_step(part: Part<'_>) -> BTreeMap<&str, Part<'_>> {
    let mut groups: BTreeMap<_, Part<'_>> = BTreeMap::new();
    for Entry { key, attribute } in part {
        let (first, rest) = key.split_once('.').unwrap_or((key, ""));
        groups.entry(first).or_default().push(Entry { key: rest, attribute });
    }
    groups
}

fn object(builder: &mut Builder, part: Part<'_>, schema: Option<SchemaRef<'_>>) {
    builder.begin_object();
    for (name, inner) in by_first_step(part) {
        value(builder.key(name), inner, child_schema(schema, name));
    }
    builder.end();
}

fn value(builder: &mut Builder, mut part: Part<'_>, schema: Option<SchemaRef<'_>>) {
    let shape = schema.map(SchemaRef::shape);
    if builder.error().is_some() {
        return;
    }
    if let [Entry { key: "", attribute }] = part[..] {
        return scalar(builder, attribute, shape);
    }
    let count = part.iter().position(|entry| matches!(entry.key, "#" | "%")).map(|at| part.remove(at));
    if count.is_some_and(|count| count.attribute.is_sensitive) {
        builder.mark(Mark::Sensitive);
    }
    let is_numbered = |entry: &Entry<'_>| number(entry.key.split('.').next().unwrap_or_default()).is_some();
    let may_be_array = shape != Some(Shape::Map) && part.iter().all(is_numbered);
    match count.map(|count| (count.key, &count.attribute.text)) {
        Some((_, None)) => builder.unknown(),
        Some(("#", Some(length))) if may_be_array => {
            array(builder, part, length.parse().unwrap_or(0), schema)
        }
        None if may_be_array => array(builder, part, 0, schema),
        None if shape != Some(Shape::Map) => object(builder, part, schema),
        _ => map(builder, part, schema),
    }
}

/// The keys of a map may hold dots.
fn map(builder: &mut Builder, part: Part<'_>, schema: Option<SchemaRef<'_>>) {
    let shape = schema.and_then(SchemaRef::element).map(SchemaRef::shape);
    builder.begin_object();
    for Entry { key, attribute } in part {
        scalar(builder.key(key), attribute, shape);
    }
    builder.end();
}

/// An index or a hash. `~` says that the hash is not final, because the element holds an unknown.
fn number(step: &str) -> Option<i64> {
    step.trim_start_matches('~').parse().ok()
}

/// A diff lists only the elements that change, and no file lists an empty block. Blanks stand for those.
fn array(builder: &mut Builder, part: Part<'_>, length: usize, schema: Option<SchemaRef<'_>>) {
    let element = schema.and_then(SchemaRef::element);
    let mut groups: Vec<_> = by_first_step(part).into_iter().collect();
    groups.sort_by_key(|(step, _)| number(step));
    let index = |step: &str| step.parse().ok().filter(|&index: &usize| index < MAX_INDEX);
    let is_beyond = |index| length > 0 && index >= length;
    let is_hashed = schema.is_some_and(|schema| schema.shape() == Shape::Set)
        || groups.iter().any(|(step, _)| index(step).is_none_or(is_beyond));
    let holds_blocks = match element {
        Some(element) => element.shape() == Shape::Object,
        None => groups.iter().all(|(_, inner)| !inner[0].key.is_empty()),
    };
    let blank =
        |builder: &mut Builder| if holds_blocks { object(builder, Vec::new(), None) } else { builder.null() };
    if is_hashed {
        builder.mark(Mark::Unordered);
    }
    builder.begin_array();
    let mut written = 0;
    for (step, inner) in groups {
        let place = if is_hashed { written } else { index(step).unwrap_or(0).max(written) };
        for _ in written..place {
            blank(builder);
        }
        value(builder, inner, element);
        written = place + 1;
    }
    for _ in written..length.min(MAX_INDEX) {
        blank(builder);
    }
    builder.end();
}

/// Everything is a string in the flat form. It gets the schema's type where it fits that.
fn scalar(builder: &mut Builder, attribute: &Attribute, shape: Option<Shape>) {
    if attribute.is_sensitive {
        builder.mark(Mark::Sensitive);
    }
    match (attribute.text.as_deref(), shape) {
        (None, _) => builder.unknown(),
        (Some(""), Some(Shape::Number | Shape::Bool)) => builder.null(),
        (Some(text), Some(Shape::Number)) if Number::parse(text).is_some() => builder.number(text),
        (Some(text @ ("true" | "1" | "false" | "0")), Some(Shape::Bool)) => {
            builder.bool(matches!(text, "true" | "1"))
        }
        (Some(text), _) => builder.string(text),
    }
}
