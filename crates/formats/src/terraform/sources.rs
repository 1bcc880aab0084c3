//! The configuration files in a saved plan. Only they say which variables are sensitive.

use std::collections::HashMap;

use encoding_rs::UTF_8;
use hcl_edit::expr::{Expression, ObjectKey, Traversal, TraversalOperator};
use hcl_edit::structure::{Block, Body};
use hcl_edit::template::Element;
use setwise_model::{Builder, Kind, Value, ValueRef};

use super::archive::Archive;
use super::variables::{Argument, Modules, Variable, child_key};
use crate::error::ReadError;

/// A file of the module `net.vpc` is `tfconfig/m-net.vpc/NAME`.
const FOLDER: &str = "tfconfig/m-";
/// A syntax tree is many times the size of its text. No file that people write comes near this.
const MAX_PARSED_BYTES: usize = 4 << 20;

pub(super) struct SourceFile {
    pub(super) name: String,
    pub(super) module: String,
    is_json: bool,
    pub(super) text: String,
}

impl SourceFile {
    /// `None` if it is in JSON or cannot be parsed, as with syntax that is newer than the parser.
    pub(super) fn parse(&self) -> Option<Body> {
        if self.is_json || self.text.len() > MAX_PARSED_BYTES {
            return None;
        }
        hcl_edit::parser::parse_body(&self.text).ok()
    }
}

pub(super) fn read(archive: &mut Archive<'_>) -> Result<Vec<SourceFile>, ReadError> {
    let mut files = Vec::new();
    for name in archive.names() {
        let Some((module, _)) = name.strip_prefix(FOLDER).and_then(|rest| rest.split_once('/')) else {
            continue;
        };
        // Terraform lets a comment be in any encoding.
        let bytes = archive.read(&name)?;
        let (text, _) = UTF_8.decode_with_bom_removal(&bytes);
        let text = text.into_owned();
        files.push(SourceFile {
            name: name.clone(),
            module: module.to_owned(),
            is_json: name.ends_with(".json"),
            text,
        });
    }
    Ok(files)
}

/// Whether the configuration is at hand, and has no data source. The test errs towards finding one.
pub(super) fn lack_data_sources(files: &[SourceFile]) -> bool {
    let has_keyword = |text: &str| {
        text.match_indices("data").any(|(offset, word)| {
            let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
            !text[..offset].ends_with(is_in_name) && !text[offset + word.len()..].starts_with(is_in_name)
        })
    };
    !files.is_empty() && !files.iter().any(|file| has_keyword(&file.text))
}

/// The variables of all modules. `given` has the values that the plan was made with.
pub(super) fn modules(mut files: Vec<SourceFile>, given: HashMap<String, Value>) -> Modules {
    files.retain(|file| file.text.contains("variable") || file.text.contains("module"));
    // A secret of a called module may be handed down through any other file.
    let may_declare_secret =
        |file: &SourceFile| file.text.contains("variable") && file.text.contains("sensitive");
    if !files.iter().any(|file| !file.module.is_empty() && may_declare_secret(file)) {
        files.retain(may_declare_secret);
    }

    let mut modules = Modules::new();
    let mut root_is_in_doubt = false;
    for file in &files {
        let is_read = read_file(file, &mut modules).is_some();
        root_is_in_doubt |= !is_read && file.module.is_empty() && may_declare_secret(file);
    }
    let root = modules.entry(String::new()).or_default();
    for (name, value) in given {
        // If a file that may declare secrets cannot be read, any variable may be one.
        root.variables.entry(name.clone()).or_default().is_sensitive |= root_is_in_doubt;
        root.arguments.insert(name, Argument::Constant(value));
    }
    modules
}

/// `None` if the file cannot be parsed, as with syntax that is newer than the parser.
fn read_file(file: &SourceFile, modules: &mut Modules) -> Option<()> {
    let text = &file.text;
    if file.is_json {
        read_json(&file.module, text.parse::<Value>().ok()?.view(), modules);
        return Some(());
    }
    for block in file.parse()?.blocks() {
        read_block(&file.module, block, modules);
    }
    Some(())
}

/// An override file declares a variable a second time, so what is known of it already stays.
fn variable<'m>(modules: &'m mut Modules, module: &str, name: &str) -> &'m mut Variable {
    modules.entry(module.to_owned()).or_default().variables.entry(name.to_owned()).or_default()
}

fn pass(modules: &mut Modules, called: &str, name: &str, argument: Argument) {
    modules.entry(called.to_owned()).or_default().arguments.insert(name.to_owned(), argument);
}

fn read_block(module: &str, block: &Block, modules: &mut Modules) {
    let Some(label) = block.labels.first() else { return };
    for attribute in block.body.attributes() {
        match (block.ident.as_str(), attribute.key.as_str()) {
            ("variable", "sensitive") => {
                variable(modules, module, label).is_sensitive |= attribute.value.as_bool() != Some(false);
            }
            ("variable", "default") => variable(modules, module, label).default = constant(&attribute.value),
            ("module", name) => pass(modules, &child_key(module, label), name, argument(&attribute.value)),
            _ => {}
        }
    }
    if block.ident.as_str() == "variable" {
        variable(modules, module, label);
    }
}

fn argument(expression: &Expression) -> Argument {
    if let Some(path) = expression.as_traversal().and_then(variable_path) {
        return Argument::Variable(path);
    }
    constant(expression).map_or(Argument::Other, Argument::Constant)
}

/// `db` and `password`, for `var.db.password`.
fn variable_path(traversal: &Traversal) -> Option<Vec<String>> {
    if traversal.expr.as_variable()?.as_str() != "var" {
        return None;
    }
    let key = |operator: &TraversalOperator| match operator {
        TraversalOperator::GetAttr(name) => Some(name.as_str().to_owned()),
        TraversalOperator::Index(key) => key.as_str().map(str::to_owned),
        _ => None,
    };
    traversal.operators.iter().map(|operator| key(operator)).collect()
}

/// The literals in an expression. A choice gives both of its results, and any other part is null.
fn constant(expression: &Expression) -> Option<Value> {
    let mut builder = Builder::new();
    write_constant(&mut builder, expression);
    builder.finish().ok()
}

fn write_constant(builder: &mut Builder, expression: &Expression) {
    match expression {
        Expression::String(text) => builder.string(text),
        Expression::Number(number) => builder.number(&number.value().to_string()),
        Expression::Parenthesis(inner) => write_constant(builder, inner.inner()),
        Expression::StringTemplate(template) => write_text(builder, template.iter()),
        Expression::HeredocTemplate(heredoc) => write_text(builder, heredoc.template.iter()),
        Expression::Conditional(choice) => {
            builder.begin_array();
            write_constant(builder, &choice.true_expr);
            write_constant(builder, &choice.false_expr);
            builder.end();
        }
        Expression::Array(elements) => {
            builder.begin_array();
            for element in elements.iter() {
                write_constant(builder, element);
            }
            builder.end();
        }
        Expression::Object(members) => {
            builder.begin_object();
            for (index, (key, member)) in members.iter().enumerate() {
                let name = match key {
                    ObjectKey::Ident(name) => Some(name.as_str()),
                    ObjectKey::Expression(name) => name.as_str(),
                };
                builder.key(&name.map_or_else(|| index.to_string(), str::to_owned));
                write_constant(builder, member.expr());
            }
            builder.end();
        }
        _ => builder.null(),
    }
}

/// Writes a template as far as its parts are literals.
fn write_text<'t>(builder: &mut Builder, elements: impl Iterator<Item = &'t Element>) {
    let text_of = |element: &Element| match element {
        Element::Literal(text) => Some(text.as_str().to_owned()),
        Element::Interpolation(inner) => {
            let value = constant(&inner.expr)?;
            let number = value.view().as_number().map(|number| number.as_str());
            value.view().as_str().or(number).map(str::to_owned)
        }
        Element::Directive(_) => None,
    };
    match elements.map(text_of).collect::<Option<String>>() {
        Some(text) => builder.string(&text),
        None => builder.null(),
    }
}

fn read_json(module: &str, file: ValueRef<'_>, modules: &mut Modules) {
    for section in members(file) {
        for block in members(section) {
            for attribute in members(block) {
                match (section.key(), attribute.key()) {
                    ("variable", "sensitive") => {
                        variable(modules, module, block.key()).is_sensitive |=
                            attribute.as_bool() != Some(false);
                    }
                    ("variable", "default") => {
                        variable(modules, module, block.key()).default = Some(attribute.to_value());
                    }
                    ("module", name) => {
                        pass(modules, &child_key(module, block.key()), name, json_argument(attribute));
                    }
                    _ => {}
                }
            }
            if section.key() == "variable" {
                variable(modules, module, block.key());
            }
        }
    }
}

/// In HCL's JSON syntax, an array of objects may stand wherever one object does.
fn members(value: ValueRef<'_>) -> Vec<ValueRef<'_>> {
    if value.kind() == Kind::Array {
        value.children().flat_map(ValueRef::children).collect()
    } else {
        value.children().collect()
    }
}

fn json_argument(value: ValueRef<'_>) -> Argument {
    match value.as_str().and_then(|text| text.strip_prefix("${var.")?.strip_suffix('}')) {
        Some(path) => Argument::Variable(path.split('.').map(str::to_owned).collect()),
        None => Argument::Constant(value.to_value()),
    }
}
