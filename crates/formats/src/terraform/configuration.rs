//! A plan's `configuration`: what each resource sets, and which variables and outputs are sensitive.

use std::collections::HashMap;

use setwise_model::{Builder, Kind, Value, ValueRef};

use super::address;
use super::variables::{Argument, Module, Modules, Variable, child_key};
use crate::fields::{is_true, items, text};

/// What each resource sets, by its address without instance keys.
#[derive(Default)]
pub(super) struct Expressions<'v> {
    by_address: HashMap<String, ValueRef<'v>>,
}

impl<'v> Expressions<'v> {
    pub(super) fn new(root: ValueRef<'v>) -> Self {
        let mut by_address = HashMap::new();
        let mut pending = vec![(String::new(), root)];
        while let Some((prefix, module)) = pending.pop() {
            for resource in items(module, "resources") {
                if let Some(expressions) = resource.get("expressions") {
                    let address = text(resource, "address").unwrap_or_default();
                    by_address.insert(format!("{prefix}{address}"), expressions);
                }
            }
            for call in items(module, "module_calls") {
                if let Some(called) = call.get("module") {
                    pending.push((format!("{prefix}module.{}.", call.key()), called));
                }
            }
        }
        Self { by_address }
    }

    /// In the form of `ResourceChange::configuration`.
    pub(super) fn of(&self, address: &str) -> Option<Value> {
        let expressions = self.by_address.get(&address::names(address).join("."))?;
        let mut builder = Builder::new();
        builder.map(*expressions, write_expression);
        builder.finish().ok()
    }

    /// In the form of `ResourceChange::sources`. The file lists `data.t.n.json` as that and then as `data.t.n`.
    pub(super) fn sources_of(&self, address: &str) -> Vec<(String, String)> {
        let Some(expressions) = self.by_address.get(&address::names(address).join(".")) else {
            return Vec::new();
        };
        let mut sources = Vec::new();
        for expression in expressions.children() {
            let references: Vec<_> = items(expression, "references").filter_map(ValueRef::as_str).collect();
            if let [attribute, source, ..] = references[..]
                && source.starts_with("data.")
                && references.iter().all(|reference| attribute.starts_with(reference))
            {
                sources.push((
                    expression.key().to_owned(),
                    format!("{}{source}", address::module_prefix(address)),
                ));
            }
        }
        sources
    }
}

fn write_expression(builder: &mut Builder, value: ValueRef<'_>) {
    // An expression with neither a constant nor references is `{}`, and so is an empty block.
    let is_opaque = value.kind() == Kind::Object && value.children().len() == 0
        || value.get("references").is_some_and(|references| references.kind() == Kind::Array);
    if is_opaque {
        builder.unknown();
    } else if let Some(constant) = value.get("constant_value") {
        builder.value(constant);
    } else if value.kind() == Kind::Array {
        builder.map(value, |builder, block| builder.map(block, write_expression));
    } else {
        builder.map(value, write_expression);
    }
}

/// The names of the sensitive ones among the `outputs` of a module's declaration, or of a state's values.
pub(super) fn sensitive_names(outputs: ValueRef<'_>) -> impl Iterator<Item = String> {
    outputs.children().filter(|output| is_true(*output, "sensitive")).map(|output| output.key().to_owned())
}

/// The variables of all modules. `given` is the plan's `variables`.
pub(super) fn modules(root: ValueRef<'_>, given: Option<ValueRef<'_>>) -> Modules {
    let mut root_arguments = HashMap::new();
    for variable in given.into_iter().flat_map(ValueRef::children) {
        if let Some(value) = variable.get("value") {
            root_arguments.insert(variable.key().to_owned(), Argument::Constant(value.to_value()));
        }
    }
    let mut modules = Modules::new();
    let mut pending = vec![(String::new(), root, root_arguments)];
    while let Some((key, module, arguments)) = pending.pop() {
        for call in items(module, "module_calls") {
            let Some(called) = call.get("module") else { continue };
            let passed = items(call, "expressions").map(|passed| (passed.key().to_owned(), argument(passed)));
            pending.push((child_key(&key, call.key()), called, passed.collect()));
        }
        let variables = items(module, "variables").map(|declared| {
            let default = declared.get("default").map(ValueRef::to_value);
            (declared.key().to_owned(), Variable { is_sensitive: is_true(declared, "sensitive"), default })
        });
        modules.insert(key, Module { variables: variables.collect(), arguments });
    }
    modules
}

/// The file lists `var.db.password` as that reference and then `var.db`. It does not say what is done with
/// the variable, so an expression that refers to nothing else is taken to pass it on.
fn argument(expression: ValueRef<'_>) -> Argument {
    if let Some(constant) = expression.get("constant_value") {
        return Argument::Constant(constant.to_value());
    }
    let mut references = items(expression, "references").filter_map(ValueRef::as_str);
    if let Some(longest) = references.next()
        && let Some(path) = longest.strip_prefix("var.")
        && references.all(|other| longest.starts_with(other))
    {
        return Argument::Variable(path.split('.').map(str::to_owned).collect());
    }
    Argument::Other
}
