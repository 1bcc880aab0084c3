//! A plan's configuration as a [`Program`].
//!
//! It is read in the shape that `show -json` gives it. `outline` brings the files of a saved plan into that shape,
//! and adds what the summary lacks: `locals`, and the `source` of each expression.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;
use setwise_model::{Definition, Kind, Plan, Program, ValueRef};

use super::address;
use super::outline::is_dynamic;

/// The settings of a provider that say how to reach a place, and not which place it is.
const ACCESS_SETTINGS: &str = include_str!("../../data/access-settings.txt");

/// `variables` has the values that the plan was given, in [`canonical`] form. `providers` has, by the address of a block, its key
/// in `provider_config`, where the configuration does not say.
pub(super) fn read(
    configuration: &Json,
    variables: BTreeMap<String, String>,
    providers: &BTreeMap<String, String>,
    plan: &Plan,
) -> Program {
    let mut reader = ProgramReader { configuration, providers, program: Program::default() };
    reader.module("", &configuration["root_module"], None);
    let mut program = reader.program;
    for (name, value) in variables {
        program.definitions.insert(format!("var.{name}"), Definition::given(value));
    }
    for change in &plan.changes {
        let block = block_of(&change.resource.address);
        if block != change.resource.address {
            program.blocks.insert(change.resource.address.clone(), block);
        }
    }
    if configuration.is_null() {
        program.unread.outline = "the whole configuration".to_owned();
    }
    program
}

/// A variable's value as text. A saved plan writes some numbers as strings, so every scalar is quoted.
pub(super) fn canonical(value: ValueRef<'_>) -> String {
    let mut parts: Vec<_> =
        value.children().map(|part| format!("{:?}:{}", part.key(), canonical(part))).collect();
    match value.kind() {
        Kind::Object => {
            parts.sort();
            format!("{{{}}}", parts.join(","))
        }
        Kind::Array => format!("[{}]", parts.join(",")),
        Kind::Number | Kind::Bool => format!("{:?}", value.reveal()),
        _ => value.reveal(),
    }
}

pub(super) fn block_of(address: &str) -> String {
    address::names(address).join(".")
}

struct ProgramReader<'c> {
    configuration: &'c Json,
    providers: &'c BTreeMap<String, String>,
    program: Program,
}

/// The call of a module, with the prefix of the module that makes it.
#[derive(Clone, Copy)]
struct Call<'c> {
    caller: &'c str,
    block: &'c Json,
}

impl ProgramReader<'_> {
    /// `prefix` is like `module.net.`.
    fn module(&mut self, prefix: &str, module: &Json, call: Option<Call<'_>>) {
        let mut inputs = Definition::default();
        for (name, declared) in members(&module["variables"]) {
            let passed = call.and_then(|call| {
                Some(repeated(call.caller, call.block["expressions"].get(name)?, call.block))
            });
            let default = || Definition::given(declared["default"].to_string());
            self.define(format!("{prefix}var.{name}"), passed.unwrap_or_else(default));
            inputs.uses.push(format!("{prefix}var.{name}"));
        }
        if module.get("locals").is_none() {
            // A summary does not say what a local value is made of, so it may be made of any variable.
            self.define(format!("{prefix}local"), inputs);
        }
        for (name, local) in members(&module["locals"]) {
            let mut definition = expression(prefix, local);
            // A summary has no local values, so all of one is text.
            definition.text += &std::mem::take(&mut definition.outline);
            self.define(format!("{prefix}local.{name}"), definition);
        }
        for (name, output) in members(&module["outputs"]) {
            self.define(format!("{prefix}output.{name}"), expression(prefix, &output["expression"]));
            let all = self.program.definitions.entry(format!("{prefix}output")).or_default();
            all.uses.push(format!("{prefix}output.{name}"));
        }
        for resource in module["resources"].as_array().into_iter().flatten() {
            self.resource(prefix, resource);
        }
        for (name, block) in members(&module["module_calls"]) {
            self.module(
                &format!("{prefix}module.{name}."),
                &block["module"],
                Some(Call { caller: prefix, block }),
            );
        }
    }

    fn resource(&mut self, prefix: &str, resource: &Json) {
        let block = format!("{prefix}{}", resource["address"].as_str().unwrap_or_default());
        for (field, value) in members(&resource["expressions"]) {
            let mut argument = repeated(prefix, value, resource);
            // A summary leaves out the constants of some blocks, so only the references are common ground.
            let mut references = format!("{:?}", argument.uses.iter().collect::<BTreeSet<_>>());
            if is_only_dynamic(value) {
                references.clear();
            }
            argument.text += &std::mem::replace(&mut argument.outline, references);
            self.define(Program::argument(&block, field), argument);
        }
        let mut provisioners = Definition::default();
        for provisioner in resource["provisioners"].as_array().into_iter().flatten() {
            let kind = provisioner["type"].as_str().unwrap_or_default();
            provisioners.absorb(kind, &repeated(prefix, &provisioner["expressions"], resource));
        }
        self.define(Program::provisioners(&block), provisioners);
        let key = resource["provider_config_key"].as_str().or(self.providers.get(&block).map(String::as_str));
        self.define(Program::provider(&block), self.provider(key.unwrap_or_default()));
    }

    fn provider(&self, key: &str) -> Definition {
        let all = &self.configuration["provider_config"];
        // An older Terraform puts the module into the key of a provider that is only inherited.
        let provider = all.get(key).unwrap_or(&all[key.rsplit(':').next().unwrap_or(key)]);
        let prefix =
            provider["module_address"].as_str().map_or_else(String::new, |module| format!("{module}."));
        expression(&prefix, &without_access_settings(&provider["expressions"]))
    }

    fn define(&mut self, name: String, definition: Definition) {
        self.program.definitions.insert(name, definition);
    }
}

fn without_access_settings(settings: &Json) -> Json {
    let is_access = |name: &str| ACCESS_SETTINGS.lines().any(|line| line == name);
    match settings {
        Json::Array(blocks) => blocks.iter().map(without_access_settings).collect(),
        Json::Object(_) if !is_expression(settings) => members(settings)
            .filter(|(name, _)| !is_access(name))
            .map(|(name, setting)| (name.clone(), without_access_settings(setting)))
            .collect(),
        _ => settings.clone(),
    }
}

/// An expression of a block, with that block's `for_each` if it refers to `each`.
fn repeated(prefix: &str, value: &Json, block: &Json) -> Definition {
    let mut definition = expression(prefix, value);
    if definition.uses.iter().any(|name| name.strip_prefix(prefix) == Some("each.value")) {
        definition.uses.extend(expression(prefix, &block["for_each_expression"]).uses);
    }
    definition
}

/// Whether all these blocks are `dynamic` ones, which a summary leaves out.
fn is_only_dynamic(blocks: &Json) -> bool {
    blocks.as_array().is_some_and(|blocks| blocks.iter().all(is_dynamic))
}

fn is_expression(value: &Json) -> bool {
    value.get("constant_value").is_some() || value["references"].is_array()
}

/// One expression, a block of them, or an array of blocks.
fn expression(prefix: &str, value: &Json) -> Definition {
    let mut definition = Definition::default();
    if let Some(constant) = value.get("constant_value") {
        definition.outline = constant.to_string();
    } else if let Some(references) = value["references"].as_array() {
        let names: BTreeSet<_> = references.iter().filter_map(Json::as_str).flat_map(referents).collect();
        definition.outline = names.iter().map(|name| format!("{name} ")).collect();
        definition.uses = names.iter().map(|name| format!("{prefix}{name}")).collect();
        definition.text = value.to_string();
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

/// The names of what a reference such as `var.db.name` or `module.net["a"].id` may lead to.
fn referents(reference: &str) -> Vec<String> {
    match address::names(reference)[..] {
        ["local", name, ..] => vec![format!("local.{name}"), "local".to_owned()],
        ["module", call, ..] => vec![format!("module.{call}.output")],
        ["data", type_name, name, ..] => vec![format!("data.{type_name}.{name}")],
        [first, second, ..] => vec![format!("{first}.{second}")],
        _ => Vec::new(),
    }
}

fn members(object: &Json) -> impl Iterator<Item = (&String, &Json)> {
    object.as_object().into_iter().flatten()
}
