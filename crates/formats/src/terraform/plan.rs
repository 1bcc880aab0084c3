//! The output of `terraform show -json PLAN`. Only the values of what changes are parsed.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use setwise_model::{Action, Plan, Resource, ResourceChange, Status, Value, ValueRef};

use super::configuration::{self, Configuration};
use super::places::{Overlay, Places};
use super::{address, check_format, finish, predates_marks, read_shown_state, resource, with_schema};
use crate::codec::json::{LazyObject, Span};
use crate::context::Context;
use crate::error::ReadError;
use crate::error::plain;

#[derive(Deserialize)]
struct Entry<'t> {
    /// Terraform 1.0.0 gives drift only the parts of an address.
    address: Option<String>,
    module_address: Option<String>,
    mode: Option<String>,
    name: Option<String>,
    #[serde(borrow)]
    index: Option<&'t RawValue>,
    previous_address: Option<String>,
    r#type: Option<String>,
    deposed: Option<String>,
    action_reason: Option<String>,
    #[serde(borrow)]
    change: Change<'t>,
}

#[derive(Deserialize)]
struct Change<'t> {
    actions: Vec<String>,
    #[serde(borrow)]
    before: Option<&'t RawValue>,
    after: Option<&'t RawValue>,
    after_unknown: Option<&'t RawValue>,
    before_sensitive: Option<&'t RawValue>,
    after_sensitive: Option<&'t RawValue>,
    replace_paths: Option<&'t RawValue>,
    importing: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Deferred<'t> {
    reason: Option<String>,
    #[serde(borrow)]
    resource_change: Entry<'t>,
}

pub(crate) fn read_plan(file: &LazyObject<'_>, context: Context<'_>) -> Result<Plan, ReadError> {
    let format = file.read::<Option<String>>("format_version")?.or(file.read("plan_format_version")?);
    check_format(format.as_deref())?;
    let version: Option<String> = file.read("terraform_version")?;
    let is_old = predates_marks(version.as_deref()) || version.is_none() && format.as_deref() == Some("0.1");

    let (entries, drift, deferred): (Vec<Entry<'_>>, Vec<Entry<'_>>, Vec<Deferred<'_>>) =
        (file.read("resource_changes")?, file.read("resource_drift")?, file.read("deferred_changes")?);
    let outputs = file.object("output_changes")?;
    let outputs = outputs.members().map(|(name, change)| Ok((name, change.deserialize::<Change<'_>>()?)));
    let outputs = outputs.collect::<Result<Vec<_>, ReadError>>()?;

    // An output may repeat the secret of any resource, changed or not.
    let keeps_unchanged =
        context.keeps_unchanged || outputs.iter().any(|(_, output)| output.actions != ["no-op"]);
    let context = Context { keeps_unchanged, ..context };
    let has_unknowns =
        entries.iter().any(|entry| entry.change.before.is_some() && marks_any(entry.change.after_unknown));
    let is_needed = |span: &Span<'_>| has_unknowns || span.text.contains("\"sensitive\"");
    let configuration = file.get("configuration").filter(is_needed).map(Span::parse).transpose()?;
    let prior = file.get("prior_state").filter(|_| context.keeps_unchanged).map(Span::parse).transpose()?;

    let mut plan = Plan::default();
    plan.status = if file.read("errored")? { Status::Failed } else { Status::Complete };
    plan.omits_unchanged = !keeps_unchanged;
    plan.is_refresh = entries.is_empty() && deferred.is_empty() && !drift.is_empty();
    let resources = Configuration::new(configuration.as_ref().filter(|_| has_unknowns));
    for entry in entries {
        let configured =
            marks_any(entry.change.after_unknown).then(|| resources.of(entry.address.as_ref()?)).flatten();
        let mut change = entry.read(file.span, is_old, context)?;
        change.configuration = configured;
        plan.changes.push(change);
    }
    for Deferred { reason, resource_change } in deferred {
        let mut change = resource_change.read(file.span, is_old, context)?;
        (change.deferred, change.reason) = (true, reason);
        plan.changes.push(change);
    }
    plan.drift =
        drift.into_iter().map(|entry| entry.read(file.span, is_old, context)).collect::<Result<_, _>>()?;
    plan.changes.extend(invocations(file)?);

    // Before 0.15 only the declaration and the two states say that an output is sensitive.
    let planned = file
        .get("planned_values")
        .filter(|_| is_old && context.keeps_unchanged)
        .map(Span::parse)
        .transpose()?;
    let values =
        [planned.as_ref().map(Value::view), prior.as_ref().and_then(|prior| prior.view().get("values"))];
    let stated = values
        .into_iter()
        .flatten()
        .filter(|_| is_old)
        .flat_map(|values| configuration::members(values, "outputs"));
    let mut sensitive = configuration::sensitive(configuration.as_ref(), "outputs");
    sensitive.extend(stated.filter(|output| configuration::is_sensitive(*output)).map(ValueRef::key));
    for (name, change) in outputs.iter().filter(|_| context.keeps_unchanged) {
        let output = Resource::output(name);
        let action = change.action().map_err(|error| error.within(&output.address))?;
        let (before, after) = change.values(file.span, action, sensitive.contains(&&**name))?;
        plan.changes.push(ResourceChange::new(output, action, before, after));
    }

    let names = configuration::sensitive(configuration.as_ref(), "variables");
    let variables = if names.is_empty() { None } else { file.value("variables")? };
    for value in names.iter().filter_map(|name| variables.as_ref()?.view().get(name)?.get("value")) {
        plan.secrets.push(Overlay::sensitive(&Places::whole(true)).apply(value)?);
    }
    Ok(finish(plan, prior.map(|prior| read_shown_state(prior.view(), context)).transpose()?))
}

/// The actions that the plan invokes. They change no resource, so they are listed like reads.
fn invocations(file: &LazyObject<'_>) -> Result<Vec<ResourceChange>, ReadError> {
    let invocations = file.value("action_invocations")?;
    let listed = invocations.iter().flat_map(|list| list.view().children()).filter_map(|invocation| {
        let text = |key| invocation.get(key).and_then(ValueRef::as_str);
        let mut change = ResourceChange::new(
            Resource::new(text("address")?, text("type").unwrap_or_default()),
            Action::Read,
            None,
            None,
        );
        change.reason = Some("action_invoked".to_owned());
        change.is_invocation = true;
        Some(change)
    });
    Ok(listed.collect())
}

impl Entry<'_> {
    fn address(&self) -> Option<String> {
        let parts = || {
            let is_data = self.mode.as_deref() == Some("data");
            let name = address::join(
                self.module_address.as_deref(),
                is_data,
                self.r#type.as_ref()?,
                self.name.as_ref()?,
            );
            Some(name + &self.index.map(|index| format!("[{index}]")).unwrap_or_default())
        };
        self.address.clone().or_else(parts)
    }

    fn read(self, file: Span<'_>, is_old: bool, context: Context<'_>) -> Result<ResourceChange, ReadError> {
        let address = self.address().ok_or_else(|| ReadError::malformed("a change has no address"))?;
        let change = self.change;
        let action = change.action().map_err(|error| error.within(&address))?;
        let (named_type, is_data) = address::type_of(&address);
        let lacks_masks = change.before_sensitive.is_none() && change.after_sensitive.is_none();
        let mut resource = resource(
            address.clone(),
            self.r#type.as_deref().unwrap_or(named_type),
            is_data,
            is_old && lacks_masks,
        );
        resource.deposed = self.deposed;

        let is_compared = matches!(action, Action::Update | Action::Replace);
        if is_compared
            && (change.before.is_none() || change.after.is_none() && !marks_any(change.after_unknown))
        {
            return Err(ReadError::malformed(format!(
                "the action is {action}, but `before` or `after` is missing"
            ))
            .within(&address));
        }
        let mut result = ResourceChange::new(resource, action, None, None);
        if is_compared || action == Action::Create || context.keeps_unchanged {
            result.resource = with_schema(result.resource, context);
            (result.before, result.after) =
                change.values(file, action, false).map_err(|error| error.within(&address))?;
        }
        if let Some(paths) = change.replace_paths.map(|paths| file.part(paths.get()).parse()).transpose()? {
            result.replace_paths =
                paths.view().children().map(|path| path.children().map_while(step).collect()).collect();
        }
        result.previous_address = self.previous_address.filter(|previous| *previous != address);
        (result.imported, result.reason) = (change.importing.is_some(), self.action_reason);
        result.creates_first = change.actions == ["create", "delete"];
        result.forgets_old = action == Action::Replace && change.actions.iter().any(|step| step == "forget");
        Ok(result)
    }
}

/// A step of a path as a key. An element of a set is named by its whole value, which ends the path.
pub(super) fn step(step: ValueRef<'_>) -> Option<String> {
    step.as_str().or(step.as_number().map(|index| index.as_str())).map(str::to_owned)
}

fn marks_any(places: Option<&RawValue>) -> bool {
    places.is_some_and(|places| places.get().contains("true"))
}

fn places(file: Span<'_>, text: Option<&RawValue>) -> Result<Places, ReadError> {
    let marking = text.filter(|_| marks_any(text)).map(|text| file.part(text.get()).parse()).transpose()?;
    Ok(marking.map(|value| Places::of_value(value.view())).unwrap_or_default())
}

impl Change<'_> {
    fn action(&self) -> Result<Action, ReadError> {
        Ok(match self.actions.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["no-op"] => Action::NoOp,
            ["create"] => Action::Create,
            ["read"] => Action::Read,
            ["update"] => Action::Update,
            ["delete"] => Action::Delete,
            ["forget"] => Action::Forget,
            ["delete" | "forget", "create"] | ["create", "delete" | "forget"] => Action::Replace,
            _ => {
                let actions = self.actions.join(", ");
                return Err(ReadError::unsupported(format!(
                    "the action [{}] is not known; upgrade setwise",
                    plain(&actions)
                )));
            }
        })
    }

    fn values(
        &self,
        file: Span<'_>,
        action: Action,
        is_sensitive: bool,
    ) -> Result<(Option<Value>, Option<Value>), ReadError> {
        let [before, after] = [self.before, self.after].map(|value| {
            value.map_or_else(|| Ok(Value::null()), |value| file.part(value.get()).parse_allowing_repeats())
        });
        let (before, after) = (before?, after?);
        let (mut hidden_before, mut hidden_after) = match is_sensitive {
            true => (Places::whole(true), Places::whole(true)),
            false => (places(file, self.before_sensitive)?, places(file, self.after_sensitive)?),
        };
        hidden_before.add_keys_of(&hidden_after, before.view());
        hidden_after.add_keys_of(&hidden_before, after.view());
        let before = Overlay::sensitive(&hidden_before).apply(before.view())?;
        let after =
            Overlay { unknown: &places(file, self.after_unknown)?, ..Overlay::sensitive(&hidden_after) }
                .apply(after.view())?;
        Ok((
            (action != Action::Create).then_some(before),
            (!matches!(action, Action::Delete | Action::Forget)).then_some(after),
        ))
    }
}
