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

/// Attributes by what is left of their keys.
type Part<'a> = Vec<(&'a str, &'a Attribute)>;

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
        attributes.iter().map(|(key, attribute)| (key.as_str(), attribute)).collect(),
        schema,
    );
    Ok(builder.finish()?)
}

pub(super) fn is_count(key: &str) -> bool {
    key.ends_with(".#") || key.ends_with(".%")
}

fn by_first_step(part: Part<'_>) -> BTreeMap<&str, Part<'_>> {
    let mut groups: BTreeMap<_, Part<'_>> = BTreeMap::new();
    for (key, attribute) in part {
        let (first, rest) = key.split_once('.').unwrap_or((key, ""));
        groups.entry(first).or_default().push((rest, attribute));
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
    match part[..] {
        _ if builder.error().is_some() => return,
        [("", attribute)] => return scalar(builder, attribute, shape),
        _ => {}
    }
    let count = part.iter().position(|entry| matches!(entry.0, "#" | "%")).map(|at| part.remove(at));
    if count.is_some_and(|count| count.1.is_sensitive) {
        builder.mark(Mark::Sensitive);
    }
    let is_numbered = |key: &str| number(key.split('.').next().unwrap_or_default()).is_some();
    let may_be_array = shape != Some(Shape::Map) && part.iter().all(|entry| is_numbered(entry.0));
    match count {
        Some((_, Attribute { text: None, .. })) => builder.unknown(),
        Some(("#", Attribute { text: Some(length), .. })) if may_be_array => {
            array(builder, part, length.parse().unwrap_or(0), schema)
        }
        None if may_be_array => array(builder, part, 0, schema),
        None if shape != Some(Shape::Map) => object(builder, part, schema),
        // The keys of a map may hold dots.
        _ => {
            builder.begin_object();
            let element = schema.and_then(SchemaRef::element).map(SchemaRef::shape);
            part.into_iter().for_each(|(key, attribute)| scalar(builder.key(key), attribute, element));
            builder.end();
        }
    }
}

/// An index or a hash. `~` says that the hash is not final, because the element holds an unknown.
fn number(step: &str) -> Option<i64> {
    step.trim_start_matches('~').parse().ok()
}

/// A diff lists only the elements that change, and no file lists an empty block. Blanks stand for those.
fn array(builder: &mut Builder, part: Part<'_>, length: usize, schema: Option<SchemaRef<'_>>) {
    let element = schema.and_then(SchemaRef::element);
    let mut groups: Vec<_> = by_first_step(part).into_iter().collect();
    groups.sort_by_key(|group| number(group.0));
    let index = |step: &str| step.parse().ok().filter(|&index: &usize| index < MAX_INDEX);
    let is_beyond = |index| length > 0 && index >= length;
    let is_hashed = schema.is_some_and(|schema| schema.shape() == Shape::Set)
        || groups.iter().any(|group| index(group.0).is_none_or(is_beyond));
    let holds_blocks = element.map_or(groups.iter().all(|group| !group.1[0].0.is_empty()), |element| {
        element.shape() == Shape::Object
    });
    let blank =
        |builder: &mut Builder| if holds_blocks { object(builder, Vec::new(), None) } else { builder.null() };
    if is_hashed {
        builder.mark(Mark::Unordered);
    }
    builder.begin_array();
    let mut written = 0;
    for (step, inner) in groups {
        let place = index(step).filter(|_| !is_hashed).unwrap_or(0).max(written);
        (written..place).for_each(|_| blank(builder));
        value(builder, inner, element);
        written = place + 1;
    }
    (written..length.min(MAX_INDEX)).for_each(|_| blank(builder));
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
