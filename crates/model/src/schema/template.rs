//! How a data source turns its arguments into a document. `data/facts.toml` describes the notation.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::{Builder, Kind, Mark, Value, ValueRef};

/// The members of an object of the document, by their keys.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Template {
    members: BTreeMap<String, Member>,
    /// Arguments that bring in further documents. If one is set, the result cannot be foreseen.
    unless: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Member {
    from: String,
    default: Option<String>,
    each: Option<Template>,
    group_by: Vec<String>,
    take: String,
    whole: Option<String>,
}

impl Template {
    pub(super) fn render(&self, arguments: ValueRef<'_>) -> Option<Value> {
        if arguments.kind() != Kind::Object
            || self.unless.iter().any(|name| argument(arguments, name).is_some())
        {
            return None;
        }
        let mut builder = Builder::new();
        self.write(&mut builder, arguments);
        builder.finish().ok()
    }

    fn write(&self, builder: &mut Builder, block: ValueRef<'_>) {
        if block.kind() != Kind::Object {
            return copy(builder, block);
        }
        builder.begin_object();
        for (key, member) in &self.members {
            match (argument(block, &member.from), &member.default) {
                (Some(value), _) => member.write(builder.key(key), value),
                (None, Some(default)) => builder.key(key).string(default),
                (None, None) => {}
            }
        }
        builder.end();
    }
}

impl Member {
    fn write(&self, builder: &mut Builder, value: ValueRef<'_>) {
        if value.kind() != Kind::Array {
            return copy(builder, value);
        }
        if value.is_secret() {
            builder.mark(Mark::Sensitive);
        }
        if let Some(template) = &self.each {
            builder.begin_array();
            for block in value.children() {
                template.write(builder, block);
            }
            builder.end();
        } else if self.group_by.is_empty() {
            copy(builder, value);
        } else {
            self.write_groups(builder, value.children().collect(), &self.group_by);
        }
    }

    /// Writes an object for each field of `levels`, with that field's values as its keys.
    fn write_groups(&self, builder: &mut Builder, blocks: Vec<ValueRef<'_>>, levels: &[String]) {
        let Some((level, inner_levels)) = levels.split_first() else {
            let taken: Vec<_> = blocks.iter().filter_map(|block| block.get(&self.take)).collect();
            if taken.iter().any(|list| list.kind() != Kind::Array) {
                return builder.unknown();
            }
            builder.begin_array();
            for item in taken.into_iter().flat_map(ValueRef::children) {
                copy(builder, item);
            }
            return builder.end();
        };
        let mut groups: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for block in blocks {
            let Some(key) = block.get(level).and_then(ValueRef::as_str) else { return builder.unknown() };
            groups.entry(key).or_default().push(block);
        }
        if let Some(whole) = &self.whole
            && groups.keys().eq([whole])
        {
            return builder.string(whole);
        }
        builder.begin_object();
        for (key, blocks) in groups {
            self.write_groups(builder.key(key), blocks, inner_levels);
        }
        builder.end();
    }
}

/// An argument that is set.
fn argument<'v>(block: ValueRef<'v>, name: &str) -> Option<ValueRef<'v>> {
    block.get(name).filter(|value| match value.kind() {
        Kind::Null => false,
        Kind::Array => value.children().len() > 0,
        _ => value.as_str() != Some(""),
    })
}

/// A part that is taken out of a secret is a secret of its own.
fn copy(builder: &mut Builder, value: ValueRef<'_>) {
    if value.is_secret() {
        builder.mark(Mark::Sensitive);
    }
    builder.value(value);
}
