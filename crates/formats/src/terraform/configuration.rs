//! A plan's `configuration`: what each resource sets, and which variables and outputs are sensitive.

use std::collections::HashMap;

use setwise_model::{Builder, Kind, Value, ValueRef};

use super::address;

/// The resources of all modules, by their address without instance keys.
pub(super) struct Configuration(HashMap<String, Value>);

impl Configuration {
    pub(super) fn new(configuration: Option<&Value>) -> Self {
        let mut resources = HashMap::new();
        let mut modules: Vec<_> =
            root_module(configuration).map(|module| (String::new(), module)).into_iter().collect();
        while let Some((prefix, module)) = modules.pop() {
            for resource in members(module, "resources") {
                let address = resource.get("address").and_then(ValueRef::as_str).unwrap_or_default();
                resources.insert(format!("{prefix}{address}"), resource.to_value());
            }
            let calls = members(module, "module_calls");
            modules.extend(
                calls.filter_map(|call| {
                    Some((format!("{prefix}module.{}.", call.key()), call.get("module")?))
                }),
            );
        }
        Self(resources)
    }

    /// In the form of `ResourceChange::configuration`.
    pub(super) fn of(&self, address: &str) -> Option<Value> {
        let expressions = self.0.get(&address::names(address).join("."))?.view().get("expressions")?;
        let mut builder = Builder::new();
        builder.map(expressions, expression);
        builder.finish().ok()
    }
}

fn expression(builder: &mut Builder, value: ValueRef<'_>) {
    // An expression with neither a constant nor references is `{}`, and so is an empty block.
    let is_opaque = value.kind() == Kind::Object && value.children().len() == 0
        || value.get("references").is_some_and(|references| references.kind() == Kind::Array);
    match value.get("constant_value") {
        _ if is_opaque => builder.unknown(),
        Some(constant) => builder.value(constant),
        None if value.kind() == Kind::Array => {
            builder.map(value, |builder, block| builder.map(block, expression))
        }
        None => builder.map(value, expression),
    }
}

fn root_module(configuration: Option<&Value>) -> Option<ValueRef<'_>> {
    configuration?.view().get("root_module")
}

pub(super) fn members<'v>(parent: ValueRef<'v>, key: &str) -> impl Iterator<Item = ValueRef<'v>> + use<'v> {
    parent.get(key).into_iter().flat_map(ValueRef::children)
}

/// The names of the root module's sensitive `variables` or `outputs`.
pub(super) fn sensitive<'v>(configuration: Option<&'v Value>, section: &str) -> Vec<&'v str> {
    let declared = root_module(configuration).into_iter().flat_map(|module| members(module, section));
    declared.filter(|entry| is_sensitive(*entry)).map(ValueRef::key).collect()
}

pub(super) fn is_sensitive(entry: ValueRef<'_>) -> bool {
    entry.get("sensitive").and_then(ValueRef::as_bool) == Some(true)
}
