//! States: the output of `show -json`, and the raw file in versions 3 and 4.

use std::collections::HashSet;

use setwise_model::{Kind, Resource, Schema, SchemaRef, State, Stored, Value, ValueRef};

use super::address::{self, Mode};
use super::changes::{self, schema_of};
use super::places::{Overlay, Places, step_as_key};
use super::{flat, secrets, version};
use crate::context::Context;
use crate::error::ReadError;
use crate::fields::{integer, is_true, items, required_text, section, text};

type Entries = Vec<Stored>;

pub(crate) fn read_shown_state(file: ValueRef<'_>, context: Context<'_>) -> Result<State, ReadError> {
    let format = text(file, "format_version");
    version::check_format(format)?;
    let predates_marks = version::predates_marks(text(file, "terraform_version")) || format == Some("0.1");
    let mut entries = Entries::new();
    let mut modules: Vec<_> =
        section(file, "values", Kind::Object)?.filter(|part| part.key() == "root_module").collect();
    while let Some(module) = modules.pop() {
        for entry in section(module, "resources", Kind::Array)? {
            let mode = Mode::named(text(entry, "mode"));
            if mode == Mode::Ephemeral {
                continue;
            }
            let marks = entry.get("sensitive_values");
            let mut resource =
                changes::resource(shown_address(module, entry)?, required_text(entry, "type")?, mode);
            resource.schema = schema_of(&resource, context);
            resource.semantics.may_lack_marks = predates_marks && marks.is_none();
            resource.deposed = text(entry, "deposed_key").map(str::to_owned);
            resource.is_tainted = is_tainted(entry);
            let sensitive = marks.map(Places::of_value).unwrap_or_default();
            let value =
                Overlay::sensitive(&sensitive).apply(entry.get("values").unwrap_or(Value::null().view()))?;
            entries.push(Stored::new(resource, value));
        }
        let children: Vec<_> = section(module, "child_modules", Kind::Array)?.collect();
        modules.extend(children.into_iter().rev());
    }
    finish(entries, file.get("values"))
}

/// Terraform 0.12 leaves the module and the instance key out of the address.
fn shown_address(module: ValueRef<'_>, entry: ValueRef<'_>) -> Result<String, ReadError> {
    let mut address = required_text(entry, "address")?.to_owned();
    if let Some(prefix) = text(module, "address")
        && !address.starts_with("module.")
    {
        address = format!("{prefix}.{address}");
    }
    if !address.ends_with(']') {
        address += &address::instance(entry.get("index"));
    }
    Ok(address)
}

pub(crate) fn read_raw_state(file: ValueRef<'_>, context: Context<'_>) -> Result<State, ReadError> {
    match integer(file, "version") {
        Some(3) => read_version_3(file, context),
        Some(4) => read_version_4(file, context),
        _ => Err(ReadError::unsupported(
            "this state's version is neither 3 nor 4. Pass the output of `terraform show -json`",
        )),
    }
}

/// A raw state does not always mark what the provider's schema calls sensitive.
fn raw_resource(address: String, type_name: &str, mode: Mode, context: Context<'_>) -> Resource {
    let mut resource = changes::resource(address, type_name, mode);
    resource.schema = schema_of(&resource, context);
    resource.semantics.may_lack_marks = true;
    resource
}

fn read_version_4(file: ValueRef<'_>, context: Context<'_>) -> Result<State, ReadError> {
    let mut entries = Entries::new();
    for entry in section(file, "resources", Kind::Array)? {
        let mode = Mode::named(text(entry, "mode"));
        if mode == Mode::Ephemeral {
            continue;
        }
        let type_name = required_text(entry, "type")?;
        let name = address::join(text(entry, "module"), mode, type_name, required_text(entry, "name")?);
        for instance in section(entry, "instances", Kind::Array)? {
            let address = name.clone() + &address::instance(instance.get("index_key"));
            let mut resource = raw_resource(address, type_name, mode, context);
            resource.deposed = text(instance, "deposed").map(str::to_owned);
            resource.is_tainted = is_tainted(instance);
            let value = raw_attributes(instance, resource.schema.as_ref().map(Schema::view))
                .map_err(|error| error.within(&resource.address))?;
            entries.push(Stored::new(resource, value));
        }
    }
    finish(entries, Some(file))
}

/// The value of one instance in a raw state of version 4.
pub(super) fn raw_attributes(
    instance: ValueRef<'_>,
    schema: Option<SchemaRef<'_>>,
) -> Result<Value, ReadError> {
    let mut sensitive = Places::default();
    for path in items(instance, "sensitive_attributes") {
        // An attribute's name is the step's value. An element's key is wrapped once more, with its type.
        sensitive.add_path(path.children().map_while(|step| {
            let key = step.get("value")?;
            step_as_key(key.get("value").unwrap_or(key))
        }));
    }
    if let Some(attributes) = instance.get("attributes") {
        Overlay { schema, is_raw: true, ..Overlay::sensitive(&sensitive) }.apply(attributes)
    } else if let Some(attributes) = instance.get("attributes_flat") {
        flat::from_state(attributes, schema)
    } else {
        Err(ReadError::malformed("the instance has no attributes"))
    }
}

fn read_version_3(file: ValueRef<'_>, context: Context<'_>) -> Result<State, ReadError> {
    let mut entries = Entries::new();
    let mut root = None;
    for module in section(file, "modules", Kind::Array)? {
        let names = items(module, "path").skip(1).filter_map(ValueRef::as_str);
        let prefix: String = names.flat_map(|name| ["module.", name, "."]).collect();
        if prefix.is_empty() && root.is_none() {
            root = Some(module);
        }
        for entry in section(module, "resources", Kind::Object)? {
            let address = prefix.clone() + &address::from_flat_id(entry.key());
            let mode = if entry.key().starts_with("data.") { Mode::Data } else { Mode::Managed };
            let primary = raw_resource(address, required_text(entry, "type")?, mode, context);
            let mut instances = Vec::from_iter(entry.get("primary").map(|instance| (None, instance)));
            for (number, instance) in items(entry, "deposed").enumerate() {
                instances.push((Some(number.to_string()), instance));
            }
            for (deposed, instance) in instances {
                let Some(attributes) = instance.get("attributes") else { continue };
                let value = flat::from_state(attributes, primary.schema.as_ref().map(Schema::view))
                    .map_err(|error| error.within(&primary.address))?;
                let mut resource = primary.clone();
                resource.deposed = deposed;
                resource.is_tainted = is_tainted(instance);
                entries.push(Stored::new(resource, value));
            }
        }
    }
    finish(entries, root)
}

fn is_tainted(instance: ValueRef<'_>) -> bool {
    text(instance, "status") == Some("tainted") || is_true(instance, "tainted")
}

/// Adds the `outputs` of `holder`, and checks that no address occurs twice.
fn finish(mut entries: Entries, holder: Option<ValueRef<'_>>) -> Result<State, ReadError> {
    let null = Value::null();
    for output in section(holder.unwrap_or(null.view()), "outputs", Kind::Object)? {
        let value = output.get("value").unwrap_or(null.view());
        let value = if is_true(output, "sensitive") { secrets::marked(value)? } else { value.to_value() };
        entries.push(Stored::new(Resource::output(output.key()), value));
    }
    let mut seen = HashSet::new();
    for Stored { resource, .. } in &entries {
        if !seen.insert((&resource.address, &resource.deposed)) {
            return Err(ReadError::malformed("the state lists this resource twice").within(&resource.address));
        }
    }
    let mut state = State::default();
    state.resources = entries;
    Ok(state)
}
