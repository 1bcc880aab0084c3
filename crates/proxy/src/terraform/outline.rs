//! A configuration file in the shape of the engine's JSON syntax, so that one reader serves both syntaxes.
//!
//! Only literal strings and objects keep their values. Any other expression is null.

use std::fs;
use std::path::Path;

use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::structure::{Body, Structure};
use serde_json::{Map, Value as Json, json};

use crate::RunError;

pub(super) fn text_of(path: &Path) -> Result<String, RunError> {
    let action = format!("read {}", path.display());
    let bytes = fs::read(path).map_err(|cause| RunError::system(&action, cause))?;
    setwise_formats::decode_text(&bytes).map_err(|cause| RunError::system(&action, cause))
}

/// The error names a line and never quotes it, since a configuration can hold secrets.
pub(super) fn parse(path: &Path, text: &str) -> Result<Json, RunError> {
    let parsed = if path.extension().is_some_and(|extension| extension == "json") {
        serde_json::from_str(text).map_err(|cause| cause.line())
    } else {
        hcl_edit::parser::parse_body(text).map(|body| of_body(&body)).map_err(|cause| cause.location().line())
    };
    parsed.map_err(|line| {
        RunError::system(format_args!("read {}", path.display()), format!("line {line} is not understood"))
    })
}

fn of_body(body: &Body) -> Json {
    let mut members = Map::new();
    for structure in body {
        match structure {
            Structure::Attribute(attribute) => {
                members.insert(attribute.key.as_str().to_owned(), of_expression(&attribute.value));
            }
            Structure::Block(block) => {
                let labelled = block
                    .labels
                    .iter()
                    .rev()
                    .fold(of_body(&block.body), |inner, label| json!({label.as_str(): inner}));
                if let Json::Array(blocks) = members.entry(block.ident.as_str()).or_insert_with(|| json!([]))
                {
                    blocks.push(labelled);
                }
            }
        }
    }
    members.into()
}

fn of_expression(expression: &Expression) -> Json {
    match expression {
        Expression::String(text) => text.as_str().into(),
        Expression::Object(object) => {
            let members = object.iter().filter_map(|(key, value)| {
                let key = match key {
                    ObjectKey::Ident(name) => name.as_str(),
                    ObjectKey::Expression(key) => key.as_str()?,
                };
                Some((key.to_owned(), of_expression(value.expr())))
            });
            Json::Object(members.collect())
        }
        _ => Json::Null,
    }
}

/// The objects that a value is or lists. The JSON syntax allows an array at each level of a block.
pub(super) fn objects(value: &Json) -> Vec<&Map<String, Json>> {
    match value {
        Json::Object(members) => vec![members],
        Json::Array(elements) => elements.iter().flat_map(objects).collect(),
        _ => Vec::new(),
    }
}

/// The members of all those objects. For blocks, these are their first labels.
pub(super) fn members(value: &Json) -> impl Iterator<Item = (&String, &Json)> {
    objects(value).into_iter().flatten().filter(|(name, _)| *name != "//")
}
