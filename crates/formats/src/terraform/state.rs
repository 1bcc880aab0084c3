//! States: the output of `show -json`, and the raw file in versions 3 and 4.

use std::collections::HashSet;

use setwise_model::{Kind, Resource, Schema, State, Value, ValueRef};

use super::places::{Overlay, Places};
use super::plan::step;
use super::{address, check_format, flat, predates_marks, resource, with_schema};
use crate::context::Context;
use crate::error::ReadError;
use crate::fields::{integer, is_true, items, required_text, section, text};

type Entries = Vec<(Resource, Value)>;

pub(crate) fn read_shown_state(file: ValueRef<'_>, context: Context<'_>) -> Result<State, ReadError> {
    check_format(text(file, "format_version"))?;
    let is_old =
        predates_marks(text(file, "terraform_version")) || text(file, "format_version") == Some("0.1");
    let mut entries = Entries::new();
    let mut modules: Vec<_> =
        section(file, "values", Kind::Object)?.filter(|part| part.key() == "root_module").collect();
    while let Some(module) = modules.pop() {
        for entry in section(module, "resources", Kind::Array)? {
            // Terraform 0.12 leaves the module and the index out of the address.
            let mut address = required_text(entry, "address")?.to_owned();
            if let Some(prefix) = text(module, "address").filter(|_| !address.starts_with("module.")) {
                address = format!("{prefix}.{address}");
            }
            address.extend(entry.get("index").filter(|_| !address.ends_with(']')).and_then(index));
            let marks = entry.get("sensitive_values");
            let mut resource = resource(
                address,
                required_text(entry, "type")?,
                text(entry, "mode") == Some("data"),
                is_old && marks.is_none(),
            );
            resource.deposed = text(entry, "deposed_key").map(str::to_owned);
            resource.is_tainted = is_tainted(entry);
            let (places, none) = (marks.map(Places::of_value).unwrap_or_default(), Value::null());
            entries.push((
                with_schema(resource, context),
                Overlay::sensitive(&places).apply(entry.get("values").unwrap_or(none.view()))?,
            ));
        }
        let start = modules.len();
        modules.extend(section(module, "child_modules", Kind::Array)?);
        modules[start..].reverse();
    }
    state(entries, file.get("values"))
}

pub(crate) fn read_raw_state(file: ValueRef<'_>, context: Context<'_>) -> Result<State, ReadError> {
    match integer(file, "version") {
        Some(3) => version_3(file, context),
        Some(4) => version_4(file, context),
        _ => Err(ReadError::unsupported(
            "this state's version is neither 3 nor 4. Pass the output of `terraform show -json`",
        )),
    }
}

fn version_4(file: ValueRef<'_>, context: Context<'_>) -> Result<State, ReadError> {
    let mut entries = Entries::new();
    for entry in section(file, "resources", Kind::Array)? {
        let (type_name, is_data) = (required_text(entry, "type")?, text(entry, "mode") == Some("data"));
        let name = address::join(text(entry, "module"), is_data, type_name, required_text(entry, "name")?);
        for instance in section(entry, "instances", Kind::Array)? {
            let address = name.clone() + &instance.get("index_key").and_then(index).unwrap_or_default();
            let mut resource = with_schema(resource(address, type_name, is_data, true), context);
            resource.deposed = text(instance, "deposed").map(str::to_owned);
            resource.is_tainted = is_tainted(instance);
            let schema = resource.schema.as_ref().map(Schema::view);
            let mut places = Places::default();
            for path in items(instance, "sensitive_attributes") {
                let keys =
                    path.children().map(|step| step.get("value").map(|key| key.get("value").unwrap_or(key)));
                places.add_path(keys.map_while(|key| step(key?)));
            }
            let value = match (instance.get("attributes"), instance.get("attributes_flat")) {
                (Some(attributes), _) => {
                    Overlay { schema, is_raw: true, ..Overlay::sensitive(&places) }.apply(attributes)
                }
                (None, Some(attributes)) => flat::from_state(attributes, schema),
                (None, None) => Err(ReadError::malformed("the instance has no attributes")),
            };
            let value = value.map_err(|error| error.within(&resource.address))?;
            entries.push((resource, value));
        }
    }
    state(entries, Some(file))
}

fn version_3(file: ValueRef<'_>, context: Context<'_>) -> Result<State, ReadError> {
    let (mut entries, mut root) = (Entries::new(), None);
    for module in section(file, "modules", Kind::Array)? {
        let names = items(module, "path").skip(1).filter_map(ValueRef::as_str);
        let prefix: String = names.flat_map(|name| ["module.", name, "."]).collect();
        root = root.or(prefix.is_empty().then_some(module));
        for entry in section(module, "resources", Kind::Object)? {
            let address = prefix.clone() + &address::from_legacy(entry.key());
            let primary = with_schema(
                resource(address, required_text(entry, "type")?, entry.key().starts_with("data."), true),
                context,
            );
            let deposed = items(entry, "deposed")
                .enumerate()
                .map(|(number, instance)| (Some(number.to_string()), instance));
            for (deposed, instance) in
                entry.get("primary").map(|instance| (None, instance)).into_iter().chain(deposed)
            {
                let Some(attributes) = instance.get("attributes") else { continue };
                let value = flat::from_state(attributes, primary.schema.as_ref().map(Schema::view));
                let mut resource = primary.clone();
                (resource.deposed, resource.is_tainted) = (deposed, is_tainted(instance));
                entries.push((resource, value.map_err(|error| error.within(&primary.address))?));
            }
        }
    }
    state(entries, root)
}

fn is_tainted(instance: ValueRef<'_>) -> bool {
    text(instance, "status") == Some("tainted")
        || instance.get("tainted").and_then(ValueRef::as_bool) == Some(true)
}

/// `["a"]` or `[0]`.
fn index(key: ValueRef<'_>) -> Option<String> {
    (key.kind() != Kind::Null).then(|| format!("[{key}]"))
}

/// Adds the `outputs` of `holder`.
fn state(mut entries: Entries, holder: Option<ValueRef<'_>>) -> Result<State, ReadError> {
    let none = Value::null();
    for output in section(holder.unwrap_or(none.view()), "outputs", Kind::Object)? {
        let value = Overlay::sensitive(&Places::whole(is_true(output, "sensitive")))
            .apply(output.get("value").unwrap_or(none.view()))?;
        entries.push((Resource::output(output.key()), value));
    }
    let mut seen = HashSet::new();
    if let Some((twice, _)) =
        entries.iter().find(|(resource, _)| !seen.insert((&resource.address, &resource.deposed)))
    {
        return Err(ReadError::malformed("the state lists this resource twice").within(&twice.address));
    }
    let mut state = State::default();
    state.resources = entries;
    Ok(state)
}
