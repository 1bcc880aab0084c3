//! A plan's configuration as a [`Program`].
//!
//! It is read in the shape that `show -json` gives it. `outline` brings the files of a saved plan into that shape,
//! and adds what the summary lacks: `locals`, and the `source` of each expression.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;
use setwise_model::{Action, Definition, Kind, Plan, Program, ResourceChange, Value, ValueRef};

use super::address;
use super::definition::{READING, expression, is_dynamic, is_expression, is_summed_up, members};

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
    for change in &plan.changes {
        reader.add_provider_of_orphan(change);
    }
    let mut program = reader.program;
    add_readings(&mut program, plan);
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
            let mut variable = passed.unwrap_or_else(|| default_of(declared));
            // A type can have defaults of its own.
            variable.text += declared["type"]["source"].as_str().unwrap_or_default();
            self.define(format!("{prefix}var.{name}"), variable);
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
            let named = argument.uses.iter().filter(|name| !name.starts_with(READING));
            let mut references = format!("{:?}", named.collect::<BTreeSet<_>>());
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
            // A summary lacks the command around a reference.
            provisioners.is_partial |= is_summed_up(&provisioner["expressions"], |_| true);
        }
        self.define(Program::provisioners(&block), provisioners);
        let key = resource["provider_config_key"].as_str().or(self.providers.get(&block).map(String::as_str));
        // An older Terraform puts the module into the key of a provider that is only inherited.
        let (all, key) = (&self.configuration["provider_config"], key.unwrap_or_default());
        let mut provider = settings_of(all.get(key).unwrap_or(&all[key.rsplit(':').next().unwrap_or(key)]));
        // With OpenTofu, the block can choose one instance of it.
        let choice = expression(prefix, &resource["expressions"]["provider"]);
        if choice.text.contains("]\"") {
            provider.text += &choice.text;
            provider.uses.extend(choice.uses);
        }
        self.define(Program::provider(&block), provider);
    }

    /// A resource whose block is gone is deleted by the provider that its state names. That may be any for its type.
    fn add_provider_of_orphan(&mut self, change: &ResourceChange) {
        let name = Program::provider(&block_of(&change.resource.address));
        if change.action != Action::Delete || self.program.definitions.contains_key(&name) {
            return;
        }
        let service = change.resource.type_name.split('_').next().unwrap_or_default();
        let is_its_own = |key: &str| key.rsplit(':').next().is_some_and(|name| name.starts_with(service));
        let all = &self.configuration["provider_config"];
        let has_own = members(all).any(|(key, _)| is_its_own(key));
        let candidates = members(all).filter(|(key, _)| !has_own || is_its_own(key));
        let mut candidates: Vec<_> = candidates.map(|(_, provider)| settings_of(provider)).collect();
        candidates.sort_by(|one, other| one.outline.cmp(&other.outline));
        let mut provider = Definition::default();
        for candidate in candidates.iter().filter(|candidate| !candidate.outline.is_empty()) {
            provider.absorb("", candidate);
        }
        self.define(name, provider);
    }

    fn define(&mut self, name: String, definition: Definition) {
        self.program.definitions.insert(name, definition);
    }
}

/// A summary has a collection as its type makes it, sorted or with defaults filled in, and the source as it is written.
fn default_of(variable: &Json) -> Definition {
    let Ok(default) = variable["default"].to_string().parse::<Value>() else { return Definition::default() };
    let mut definition = Definition::given(canonical(default.view()));
    definition.is_given = !default.view().is_container();
    definition
}

fn settings_of(provider: &Json) -> Definition {
    let prefix = provider["module_address"].as_str().map_or_else(String::new, |module| format!("{module}."));
    let settings = without_access_settings(&provider["expressions"]);
    let mut definition = expression(&prefix, &settings);
    // A summary has neither local values, nor a provider's `for_each`, nor the workspace.
    definition.is_partial |= is_summed_up(&settings, |first| matches!(first, "local" | "each" | "terraform"));
    definition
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
        let instances = expression(prefix, &block["for_each_expression"]);
        definition.text += &(instances.outline + &instances.text);
        definition.uses.extend(instances.uses);
        definition.is_partial |= instances.is_partial;
    }
    definition
}

/// Whether all these blocks are `dynamic` ones, which a summary leaves out.
fn is_only_dynamic(blocks: &Json) -> bool {
    blocks.as_array().is_some_and(|blocks| blocks.iter().all(is_dynamic))
}

/// Adds the value of each part of a data source that the configuration uses, unless that is still to be read.
fn add_readings(program: &mut Program, plan: &Plan) {
    let mut by_block: BTreeMap<String, Vec<&ResourceChange>> = BTreeMap::new();
    for change in plan.changes.iter().filter(|change| change.resource.is_data) {
        by_block.entry(block_of(&change.resource.address)).or_default().push(change);
    }
    let used: BTreeSet<_> = program.definitions.values().flat_map(|definition| &definition.uses).collect();
    for name in used {
        let Some(reference) = name.strip_prefix(READING) else { continue };
        let names: Vec<_> = reference.split('.').collect();
        let blocks =
            (1..=names.len()).find_map(|length| Some((by_block.get(&names[..length].join("."))?, length)));
        let Some((instances, length)) = blocks else { continue };
        let value_of = |instance: &&ResourceChange| {
            let whole = instance.after.as_ref().filter(|_| instance.action == Action::NoOp)?.view();
            Some(canonical(follow(whole, &names[length..])))
        };
        if let Some(mut values) = instances.iter().map(value_of).collect::<Option<Vec<_>>>() {
            values.sort();
            program.readings.insert(name.clone(), values.concat());
        }
    }
}

/// The value as far along the keys as it has them.
fn follow<'v>(value: ValueRef<'v>, keys: &[&str]) -> ValueRef<'v> {
    match keys.split_first() {
        Some((key, rest)) => value.get(key).map_or(value, |member| follow(member, rest)),
        None => value,
    }
}
