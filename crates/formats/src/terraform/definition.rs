//! One expression of a configuration as a [`Definition`].

use std::collections::BTreeSet;

use serde_json::Value as Json;
use setwise_model::{Definition, Program};

use super::address;

/// What a part of a data source is called among [`Program::readings`] starts so.
pub(super) const READING: &str = "the value of ";

pub(super) fn is_expression(value: &Json) -> bool {
    value.get("constant_value").is_some() || value["references"].is_array()
}

/// Whether a block is a `dynamic` one, which only the files of a saved plan show.
pub(super) fn is_dynamic(block: &Json) -> bool {
    block.get("for_each").is_some() && block.get("content").is_some()
}

/// One expression, a block of them, or an array of blocks. `prefix` is like `module.net.`.
pub(super) fn expression(prefix: &str, value: &Json) -> Definition {
    let mut definition = Definition::default();
    // An expression of a `.tf.json` file has both references and, as a constant, its text.
    if let Some(references) = value["references"].as_array() {
        let references: Vec<_> = references.iter().filter_map(Json::as_str).map(address::names).collect();
        let names: BTreeSet<_> = references.iter().flat_map(|names| referents(names)).collect();
        definition.outline = names.iter().map(|name| format!("{name} ")).collect();
        definition.uses = names.iter().map(|name| format!("{prefix}{name}")).collect();
        definition.uses.extend(readings(prefix, &references));
        definition.text = value.to_string();
        definition.is_partial = value["reads_files"] == true;
    } else if let Some(constant) = value.get("constant_value") {
        definition.outline = constant.to_string();
    } else if let Some(blocks) = value.as_array() {
        for block in blocks {
            definition.absorb("", &expression(prefix, block));
        }
    } else {
        for (name, inner) in members(value) {
            definition.absorb(name, &expression(prefix, inner));
        }
    }
    definition
}

/// Whether `show -json` has summed up one of these expressions so, that `lacks` holds for the first name of one of its
/// references, or that nothing at all is left of it.
pub(super) fn is_summed_up(value: &Json, lacks: fn(&str) -> bool) -> bool {
    if let Some(references) = value["references"].as_array() {
        let mut firsts =
            references.iter().filter_map(|reference| reference.as_str()?.split(['.', '[']).next());
        return value.get("source").is_none() && firsts.any(lacks);
    }
    let is_blank = |inner: &Json| inner.as_object().is_some_and(|members| members.is_empty());
    match value {
        Json::Array(blocks) => blocks.iter().any(|block| is_summed_up(block, lacks)),
        _ if is_expression(value) => false,
        _ => members(value).any(|(_, inner)| is_blank(inner) || is_summed_up(inner, lacks)),
    }
}

/// The names of what a reference such as `var.db.name` or `module.net["a"].id` may lead to.
fn referents(reference: &[&str]) -> Vec<String> {
    match reference {
        ["local", name, ..] => vec![format!("local.{name}"), "local".to_owned()],
        ["module", call, ..] => vec![format!("module.{call}.output")],
        ["data", type_name, name, ..] => vec![format!("data.{type_name}.{name}")],
        [first, second, ..] => vec![format!("{first}.{second}")],
        _ => Vec::new(),
    }
}

/// What the references read from outside the configuration. A summary lists each with all its beginnings, and the
/// rest of a data source, such as a token, may be new in every plan.
fn readings(prefix: &str, references: &[Vec<&str>]) -> Vec<String> {
    let outside: BTreeSet<_> =
        references.iter().filter(|names| matches!(names[..], ["data" | "terraform", ..])).collect();
    let mut outside = outside.into_iter().peekable();
    let mut readings = Vec::new();
    while let Some(names) = outside.next() {
        if names[..] == ["terraform", "workspace"] {
            readings.push(Program::WORKSPACE.to_owned());
        } else if outside.peek().is_none_or(|next| !next.starts_with(names)) {
            readings.push(format!("{READING}{prefix}{}", names.join(".")));
        }
    }
    readings
}

pub(super) fn members(object: &Json) -> impl Iterator<Item = (&String, &Json)> {
    object.as_object().into_iter().flatten()
}
