//! The output of `terraform show -json PLAN`. Only the values that change, or that hold secrets, are parsed.

use std::collections::{BTreeMap, HashSet};

use serde::Deserialize;
use serde_json::value::RawValue;
use setwise_model::{Action, Plan, Resource, ResourceChange, Schema, Status, Value};

use super::address::{self, Mode};
use super::changes::{self, Invocation, has_after, has_before, keeps_values, schema_of};
use super::configuration::{self, Expressions};
use super::entries::{
    Change, DeferredEntry, DeferredInvocation, Entry, InvocationEntry, PriorState, Raw, RelevantAttribute,
    StateValues, marks_any, text_of,
};
use super::places::{Overlay, Places, step_as_key};
use super::state::read_shown_state;
use super::{program, secrets, variables, version};
use crate::codec::json::{LazyObject, Span};
use crate::context::Context;
use crate::error::ReadError;

pub(crate) fn read_plan(file: &LazyObject<'_>, context: Context<'_>) -> Result<Plan, ReadError> {
    let format = file.read::<Option<String>>("format_version")?.or(file.read("plan_format_version")?);
    version::check_format(format.as_deref())?;
    let version: Option<String> = file.read("terraform_version")?;
    let predates_marks =
        version::predates_marks(version.as_deref()) || version.is_none() && format.as_deref() == Some("0.1");
    PlanReader { file, context, predates_marks, plan: Plan::default() }.read()
}

struct PlanReader<'r, 't> {
    file: &'r LazyObject<'t>,
    context: Context<'r>,
    predates_marks: bool,
    plan: Plan,
}

impl<'t> PlanReader<'_, 't> {
    fn read(mut self) -> Result<Plan, ReadError> {
        let entries: Vec<Entry<'t>> = self.file.read("resource_changes")?;
        let drift: Vec<Entry<'t>> = self.file.read("resource_drift")?;
        let deferred: Vec<DeferredEntry<'t>> = self.file.read("deferred_changes")?;
        self.plan.status = if self.file.read("errored")? { Status::Failed } else { Status::Complete };
        self.plan.omits_unchanged = !self.context.keeps_unchanged;
        self.plan.is_refresh =
            entries.iter().all(Entry::is_opening) && deferred.is_empty() && !drift.is_empty();

        // The configuration explains unknowns in updates, and says what is sensitive.
        let has_unknowns = entries
            .iter()
            .any(|entry| entry.change.before.is_some() && marks_any(entry.change.after_unknown));
        let configuration = self.file.get("configuration").unwrap_or_default();
        let has_sensitive = configuration.text.contains("\"sensitive\"");
        let configuration =
            if has_unknowns || has_sensitive { self.file.value("configuration")? } else { None };
        let root = configuration.as_ref().and_then(|configuration| configuration.view().get("root_module"));
        let expressions = match root {
            Some(root) if has_unknowns => Expressions::new(root),
            _ => Expressions::default(),
        };

        for entry in entries {
            let is_partly_unknown = marks_any(entry.change.after_unknown);
            let Some(mut change) = self.read_entry(entry)? else { continue };
            if is_partly_unknown {
                change.configuration = expressions.of(&change.resource.address);
                change.sources = expressions.sources_of(&change.resource.address);
            }
            self.plan.changes.push(change);
        }
        for DeferredEntry { reason, resource_change } in deferred {
            let Some(mut change) = self.read_entry(resource_change)? else { continue };
            change.deferred = true;
            change.reason = reason;
            self.plan.changes.push(change);
        }
        for entry in drift {
            let change = self.read_entry(entry)?;
            self.plan.drift.extend(change);
        }
        if !self.plan.drift.is_empty() {
            let relevant: Vec<RelevantAttribute> = self.file.read("relevant_attributes")?;
            self.plan.referenced = relevant.into_iter().map(|attribute| attribute.resource).collect();
        }
        self.read_invocations()?;
        let declared_outputs = root.and_then(|root| root.get("outputs"));
        self.read_outputs(declared_outputs.into_iter().flat_map(configuration::sensitive_names).collect())?;
        if has_sensitive && let Some(root) = root {
            let given = self.file.value("variables")?;
            let modules = configuration::modules(root, given.as_ref().map(Value::view));
            variables::collect_secrets(&modules, &mut self.plan.secrets)?;
        }
        if self.plan.is_refresh {
            changes::take_drift_as_changes(&mut self.plan);
        }
        if !self.context.keeps_unchanged {
            self.collect_secrets_of_prior_state()?;
        } else if let Some(prior) = self.file.value("prior_state")? {
            changes::add_unlisted(&mut self.plan, read_shown_state(prior.view(), self.context)?);
        }
        if self.context.keeps_unchanged {
            self.read_program()?;
        }
        Ok(self.plan)
    }

    fn read_program(&mut self) -> Result<(), ReadError> {
        let given = self.file.value("variables")?;
        let mut variables = BTreeMap::new();
        for variable in given.iter().flat_map(|given| given.view().children()) {
            variables.extend(
                variable.get("value").map(|value| (variable.key().to_owned(), program::canonical(value))),
            );
        }
        self.plan.program =
            program::read(&self.file.read("configuration")?, variables, &BTreeMap::new(), &self.plan);
        Ok(())
    }

    /// `None` for an entry that changes nothing and has no values.
    fn read_entry(&mut self, mut entry: Entry<'t>) -> Result<Option<ResourceChange>, ReadError> {
        if entry.is_opening() {
            return Ok(None);
        }
        let address = match entry.address.take() {
            Some(address) => address,
            None => self.address_from_parts(&entry)?,
        };
        let (named_type, mode) = address::type_and_mode(&address);
        let mut resource =
            changes::resource(address.clone(), entry.r#type.as_deref().unwrap_or(named_type), mode);
        resource.deposed = entry.deposed;
        resource.semantics.may_lack_marks = self.predates_marks
            && entry.change.before_sensitive.is_none()
            && entry.change.after_sensitive.is_none();
        let mut change = self.read_change(resource, &entry.change).map_err(|error| error.within(&address))?;
        change.previous_address = entry.previous_address.filter(|previous| *previous != address);
        change.reason = entry.action_reason;
        Ok(Some(change))
    }

    fn address_from_parts(&self, entry: &Entry<'t>) -> Result<String, ReadError> {
        let (Some(type_name), Some(name)) = (&entry.r#type, &entry.name) else {
            return Err(ReadError::malformed("a change has no address"));
        };
        let mode = Mode::named(entry.mode.as_deref());
        let key = self.parse(entry.index)?;
        Ok(address::join(entry.module_address.as_deref(), mode, type_name, name)
            + &address::instance(Some(key.view())))
    }

    fn read_change(&mut self, resource: Resource, given: &Change<'t>) -> Result<ResourceChange, ReadError> {
        let action = given.action()?;
        let lacks_a_side = given.before.is_none() || given.after.is_none() && !marks_any(given.after_unknown);
        if matches!(action, Action::Update | Action::Replace) && lacks_a_side {
            let cause = format!("the action is {action}, but `before` or `after` is missing");
            return Err(ReadError::malformed(cause));
        }
        let schema = schema_of(&resource, self.context);
        let mut change = ResourceChange::new(resource, action, None, None);
        if keeps_values(action, self.context) {
            change.resource.schema = schema;
            self.read_values(&mut change, given, self.sensitive_places(given)?)?;
        } else {
            self.collect_secrets(given.before, given.before_sensitive, schema.as_ref())?;
            let is_same_again =
                action == Action::NoOp && text_of(given.before_sensitive) == text_of(given.after_sensitive);
            if !is_same_again {
                self.collect_secrets(given.after, given.after_sensitive, schema.as_ref())?;
            }
        }
        if given.replace_paths.is_some() {
            for path in self.parse(given.replace_paths)?.view().children() {
                change.replace_paths.push(path.children().map_while(step_as_key).collect());
            }
        }
        change.imported = given.importing.is_some();
        change.creates_first = given.actions == ["create", "delete"];
        change.forgets_old = action == Action::Replace && given.actions.iter().any(|step| step == "forget");
        Ok(change)
    }

    /// Those before and those after.
    fn sensitive_places(&self, given: &Change<'t>) -> Result<[Places; 2], ReadError> {
        Ok([self.places(given.before_sensitive)?, self.places(given.after_sensitive)?])
    }

    fn read_values(
        &self,
        change: &mut ResourceChange,
        given: &Change<'t>,
        [mut sensitive_before, mut sensitive_after]: [Places; 2],
    ) -> Result<(), ReadError> {
        let before = self.parse(given.before)?;
        let after = self.parse(given.after)?;
        sensitive_before.add_keys_of(&sensitive_after, before.view());
        sensitive_after.add_keys_of(&sensitive_before, after.view());
        if has_before(change.action) {
            change.before = Some(Overlay::sensitive(&sensitive_before).apply(before.view())?);
        }
        if has_after(change.action) {
            let unknown = &self.places(given.after_unknown)?;
            change.after =
                Some(Overlay { unknown, ..Overlay::sensitive(&sensitive_after) }.apply(after.view())?);
        }
        Ok(())
    }

    fn read_invocations(&mut self) -> Result<(), ReadError> {
        let mut invocations = Vec::new();
        for entry in self.file.read::<Vec<InvocationEntry<'t>>>("action_invocations")? {
            invocations.push(self.read_invocation(entry)?);
        }
        for entry in self.file.read::<Vec<DeferredInvocation<'t>>>("deferred_action_invocations")? {
            let mut invocation = self.read_invocation(entry.action_invocation)?;
            invocation.change.deferred = true;
            invocations.push(invocation);
        }
        changes::add_invocations(&mut self.plan, invocations);
        Ok(())
    }

    fn read_invocation(&self, entry: InvocationEntry<'t>) -> Result<Invocation, ReadError> {
        let (named_type, _) = address::type_and_mode(&entry.address);
        let resource = Resource::new(&entry.address, entry.r#type.as_deref().unwrap_or(named_type));
        let mut configured = None;
        if entry.config_values.is_some() || marks_any(entry.config_unknown) {
            let unknown = &self.places(entry.config_unknown)?;
            let sensitive = self.places(entry.config_sensitive)?;
            let values = self.parse(entry.config_values)?;
            configured = Some(Overlay { unknown, ..Overlay::sensitive(&sensitive) }.apply(values.view())?);
        }
        let trigger = entry.lifecycle_action_trigger.and_then(|trigger| trigger.triggering_resource_address);
        Ok(Invocation::new(resource, configured, trigger.unwrap_or_default()))
    }

    /// `sensitive` has the names of those that the configuration declares sensitive.
    fn read_outputs(&mut self, mut sensitive: HashSet<String>) -> Result<(), ReadError> {
        // Before 0.15 only the declaration and the two states say that an output is sensitive.
        if self.predates_marks {
            let planned: StateValues<'t> = self.file.read("planned_values")?;
            let prior = self.file.read::<PriorState<'t>>("prior_state")?.values.unwrap_or_default();
            for outputs in [planned.outputs, prior.outputs] {
                sensitive.extend(configuration::sensitive_names(self.parse(outputs)?.view()));
            }
        }
        for (name, given) in self.file.object("output_changes")?.members() {
            let given: Change<'t> = given.deserialize()?;
            let output = Resource::output(name);
            let action = given.action().map_err(|error| error.within(&output.address))?;
            let places = if sensitive.contains(name) {
                [Places::everywhere(), Places::everywhere()]
            } else {
                self.sensitive_places(&given)?
            };
            let is_kept = action != Action::NoOp || self.context.keeps_unchanged;
            if !is_kept && places.iter().all(Places::is_empty) {
                continue;
            }
            let mut change = ResourceChange::new(output, action, None, None);
            self.read_values(&mut change, &given, places)?;
            if is_kept {
                self.plan.changes.push(change);
            } else if let Some(value) = &change.after {
                secrets::collect(value.view(), None, &mut self.plan.secrets)?;
            }
        }
        Ok(())
    }

    /// Data sources, and resources outside the targets, are in the prior state alone.
    fn collect_secrets_of_prior_state(&mut self) -> Result<(), ReadError> {
        let listed = changes::listed_addresses(&self.plan.changes);
        if !self.predates_marks && names_only(&listed, self.file.get("prior_state").unwrap_or_default().text)
        {
            return Ok(());
        }
        let prior = self.file.read::<PriorState<'t>>("prior_state")?.values.unwrap_or_default();
        let mut unlisted = Vec::new();
        let mut modules = Vec::from_iter(prior.root_module);
        while let Some(module) = modules.pop() {
            let resources = module.resources.into_iter().flatten();
            // Terraform 0.12 leaves the module out of an address, so there one may only seem to be listed.
            unlisted
                .extend(resources.filter(|entry| self.predates_marks || !listed.contains(&*entry.address)));
            modules.extend(module.child_modules.into_iter().flatten());
        }
        for entry in unlisted {
            let (type_name, mode) = address::type_and_mode(&entry.address);
            let schema = schema_of(&changes::resource(String::new(), type_name, mode), self.context);
            self.collect_secrets(entry.values, entry.sensitive_values, schema.as_ref())
                .map_err(|error| error.within(&entry.address))?;
        }
        Ok(())
    }

    /// Keeps the secrets of a value, and parses it only if it can have any.
    fn collect_secrets(
        &mut self,
        value: Raw<'t>,
        marks: Raw<'t>,
        schema: Option<&Schema>,
    ) -> Result<(), ReadError> {
        if value.is_none() || !marks_any(marks) && !secrets::has_sensitive_fields(schema) {
            return Ok(());
        }
        let value = Overlay::sensitive(&self.places(marks)?).apply(self.parse(value)?.view())?;
        secrets::collect(value.view(), schema.map(Schema::view), &mut self.plan.secrets)
    }

    fn span(&self, raw: &'t RawValue) -> Span<'t> {
        self.file.span.part(raw.get())
    }

    fn parse(&self, raw: Raw<'t>) -> Result<Value, ReadError> {
        raw.map_or_else(|| Ok(Value::null()), |raw| self.span(raw).parse())
    }

    fn places(&self, tree: Raw<'t>) -> Result<Places, ReadError> {
        match tree {
            Some(raw) if marks_any(tree) => Ok(Places::of_value(self.span(raw).parse()?.view())),
            _ => Ok(Places::default()),
        }
    }
}

/// Whether every address in a state's text is a module's or is listed. Searching for them is many times
/// faster than reading the state's structure.
fn names_only(listed: &HashSet<&str>, state: &str) -> bool {
    const KEY: &str = "\"address\"";
    memchr::memmem::find_iter(state.as_bytes(), KEY).all(|offset| {
        let value = state[offset + KEY.len()..].trim_start_matches([':', ' ']);
        let Ok(address) = String::deserialize(&mut serde_json::Deserializer::from_str(value)) else {
            return false;
        };
        listed.contains(address.as_str()) || address::is_module(&address)
    })
}
