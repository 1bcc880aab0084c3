//! The source files of a saved plan, in the shape of the `configuration` that `show -json` gives.

use std::collections::BTreeMap;

use hcl_edit::expr::{Expression, FuncCall, Traversal, TraversalOperator};
use hcl_edit::structure::{Block, Body};
use hcl_edit::visit::{Visit, visit_func_call, visit_traversal};
use hcl_edit::{Decorated, Spanned};
use serde_json::{Map, Value as Json, json};
use setwise_model::{Definition, Value};

use super::definition::is_dynamic;
use super::sources::SourceFile;

pub(super) struct Outline {
    pub(super) configuration: Json,
    /// The files that are in JSON, that override others, or that cannot be parsed.
    pub(super) unread: Definition,
    /// By module and a provider's type, the name that the module gives it.
    local_names: BTreeMap<(String, String), String>,
}

impl Outline {
    pub(super) fn of(files: &[SourceFile]) -> Self {
        let mut outline =
            Self { configuration: json!({}), unread: Definition::default(), local_names: BTreeMap::new() };
        let mut files: Vec<_> = files.iter().collect();
        files.sort_by_key(|file| &file.name);
        for file in files {
            match file.parse().filter(|_| !file.name.contains("override.")) {
                Some(body) => body.blocks().for_each(|block| outline.add(&file.module, block)),
                None => outline.unread.absorb(&file.name, &Definition::given(file.text.clone())),
            }
        }
        outline
    }

    /// The root module, as a proof of what is not set. `None` if a file that could set anything is unread.
    pub(super) fn into_root_module(mut self) -> Option<Value> {
        let root = &mut self.configuration["root_module"];
        hide_dynamic_blocks(root);
        root.to_string().parse().ok().filter(|_| self.unread == Definition::default())
    }

    /// The key in `provider_config` for an address such as `module.net.provider["host/owner/aws"].east`.
    pub(super) fn provider_key(&self, address: &str) -> Option<String> {
        let (modules, rest) = address.split_once("provider[\"")?;
        let (source, alias) = rest.split_once("\"]")?;
        let module = modules.split('.').skip(1).step_by(2).collect::<Vec<_>>().join(".");
        let type_name = source.rsplit('/').next()?.to_owned();
        let name = self.local_names.get(&(module.clone(), type_name.clone())).unwrap_or(&type_name);
        Some(format!("{module}:{name}{alias}"))
    }

    fn add(&mut self, module: &str, block: &Block) {
        let labels: Vec<_> = block.labels.iter().map(|label| label.as_str()).collect();
        let mut content = expressions(&block.body);
        match (block.ident.as_str(), &labels[..]) {
            ("provider", [name]) => {
                let alias = content.remove("alias").unwrap_or_default();
                let alias =
                    alias["constant_value"].as_str().map_or_else(String::new, |alias| format!(".{alias}"));
                let calls: Vec<_> =
                    module.split_terminator('.').map(|call| format!("module.{call}")).collect();
                let module_address = (!calls.is_empty()).then(|| calls.join("."));
                self.configuration["provider_config"][format!("{module}:{name}{alias}")] =
                    json!({"module_address": module_address, "expressions": content});
            }
            ("terraform", []) => {
                for required in
                    block.body.get_blocks("required_providers").flat_map(|all| all.body.attributes())
                {
                    let requirement = literal(&required.value).unwrap_or_default();
                    if let Some(type_name) =
                        requirement["source"].as_str().and_then(|source| source.rsplit('/').next())
                    {
                        self.local_names.insert(
                            (module.to_owned(), type_name.to_owned()),
                            required.key.as_str().to_owned(),
                        );
                    }
                }
            }
            ("variable", [name]) => {
                let default = content.remove("default").unwrap_or_default();
                self.module(module)["variables"][name] = json!({"default": default.get("constant_value").unwrap_or(&default), "type": content.remove("type")});
            }
            ("locals", []) => {
                for (name, local) in content {
                    self.module(module)["locals"][name] = local;
                }
            }
            ("output", [name]) => {
                self.module(module)["outputs"][name] = json!({"expression": content.remove("value")})
            }
            ("module", [name]) => {
                let call = &mut self.module(module)["module_calls"][name];
                call["for_each_expression"] = content.remove("for_each").unwrap_or_default();
                call["expressions"] = content.into();
            }
            ("resource", [type_name, name]) => {
                self.add_resource(module, format!("{type_name}.{name}"), block)
            }
            ("data", [type_name, name]) => {
                self.add_resource(module, format!("data.{type_name}.{name}"), block)
            }
            ("removed", []) if block.body.has_blocks("provisioner") => {
                if let Some(address) = content.get("from").and_then(|from| from["references"][0].as_str()) {
                    self.add_resource(module, address.to_owned(), block);
                }
            }
            _ => {}
        }
    }

    fn add_resource(&mut self, module: &str, address: String, block: &Block) {
        let mut content = expressions(&block.body);
        let mut provisioners = Vec::new();
        for provisioner in block.body.get_blocks("provisioner") {
            let mut settings = expressions(&provisioner.body);
            settings.extend(
                content.get("connection").map(|shared| ("shared connection".to_owned(), shared.clone())),
            );
            let kind = provisioner.labels.first().map(|label| label.as_str());
            provisioners.push(json!({"type": kind, "expressions": settings}));
        }
        content.remove("provisioner");
        let for_each = content.remove("for_each");
        let resource = json!({"address": address, "for_each_expression": for_each, "provisioners": provisioners, "expressions": content});
        push(&mut self.module(module)["resources"], resource);
    }

    /// The module that calls such as `net.vpc` lead to.
    fn module(&mut self, calls: &str) -> &mut Json {
        let mut module = &mut self.configuration["root_module"];
        for call in calls.split_terminator('.') {
            module = &mut module["module_calls"][call]["module"];
        }
        module
    }
}

/// Puts an expression that says nothing in the place of each list of blocks that has a `dynamic` one.
fn hide_dynamic_blocks(part: &mut Json) {
    match part {
        Json::Array(blocks) if blocks.iter().any(is_dynamic) => *part = json!({}),
        Json::Array(items) => items.iter_mut().for_each(hide_dynamic_blocks),
        Json::Object(members) => members.values_mut().for_each(hide_dynamic_blocks),
        _ => {}
    }
}

fn push(array: &mut Json, item: Json) {
    match array.as_array_mut() {
        Some(items) => items.push(item),
        None => *array = json!([item]),
    }
}

/// A `dynamic` block is listed with the blocks that it makes.
fn expressions(body: &Body) -> Map<String, Json> {
    let mut content = Map::new();
    for attribute in body.attributes() {
        content.insert(attribute.key.as_str().to_owned(), expression(&attribute.value));
    }
    for block in body.blocks() {
        let name = match block.labels.first() {
            Some(label) if block.ident.as_str() == "dynamic" => label.as_str(),
            _ => block.ident.as_str(),
        };
        push(content.entry(name).or_insert(Json::Null), expressions(&block.body).into());
    }
    content
}

fn expression(value: &Expression) -> Json {
    if let Some(constant) = literal(value) {
        return json!({"constant_value": constant});
    }
    let mut parts = Parts::default();
    parts.visit_expr(value);
    // White space counts only inside texts, so that `terraform fmt` changes nothing.
    let source: String = value.to_string().split_whitespace().collect();
    json!({"references": parts.references, "source": source, "texts": parts.texts, "reads_files": parts.reads_files})
}

/// `None` unless the expression is nothing but literals.
fn literal(value: &Expression) -> Option<Json> {
    match value {
        Expression::Null(_) => Some(Json::Null),
        Expression::Bool(switch) => Some(json!(switch.value())),
        Expression::Number(number) => number.value().to_string().parse().ok(),
        Expression::String(text) => Some(json!(text.value())),
        Expression::Array(elements) => elements.iter().map(literal).collect(),
        Expression::Object(members) => members
            .iter()
            .map(|(key, member)| {
                let name = key.as_ident().map(|name| name.as_str()).or_else(|| key.as_expr()?.as_str())?;
                Some((name.to_owned(), literal(member.expr())?))
            })
            .collect(),
        _ => None,
    }
}

/// What an expression has in it.
#[derive(Default)]
struct Parts {
    references: Vec<String>,
    texts: Vec<String>,
    /// Whether it calls a function such as `file` or `templatefile`. No plan has those files.
    reads_files: bool,
}

impl Visit for Parts {
    fn visit_traversal(&mut self, traversal: &Traversal) {
        if let Some(root) = traversal.expr.as_variable() {
            let mut names = vec![root.as_str()];
            for operator in &traversal.operators {
                match operator.value() {
                    TraversalOperator::GetAttr(name) => names.push(name.as_str()),
                    TraversalOperator::Index(_) => {}
                    _ => break,
                }
            }
            self.references.push(names.join("."));
        }
        visit_traversal(self, traversal);
    }

    fn visit_func_call(&mut self, call: &FuncCall) {
        let name = call.name.name.as_str();
        self.reads_files |= name.starts_with("file") || name == "templatefile";
        visit_func_call(self, call);
    }

    fn visit_string(&mut self, text: &Decorated<String>) {
        self.texts.push(text.value().clone());
    }

    fn visit_literal(&mut self, text: &Spanned<String>) {
        self.texts.push(text.value().clone());
    }
}
