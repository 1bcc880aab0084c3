//! The archive of `plan -out=FILE`. Its format is internal to Terraform and OpenTofu, so whatever is
//! not understood is refused.

use std::collections::HashMap;

use prost::bytes::Bytes;
use setwise_model::{Action, Plan, Program, Resource, ResourceChange, Schema, SchemaRef, Status, Value};

use super::address::{self, Mode};
use super::archive::Archive;
use super::changes::{self, Invocation, has_after, has_before, keeps_values, schema_of};
use super::configuration::Expressions;
use super::notes::ChangeNotes;
use super::outline::Outline;
use super::places::{Overlay, Places, step_as_key};
use super::sources::SourceFile;
use super::state::read_raw_state;
use super::wire::{
    self, Change, Decoder, Deferred, Encoded, Entry, File, Output, Path, RelevantAttribute, Step, decode,
    refuse,
};
use super::{decimals, prior, program, secrets, sources, variables};
use crate::codec::cty;
use crate::codec::json::Span;
use crate::codec::text::to_text;
use crate::context::Context;
use crate::error::ReadError;

const VERSION: u64 = 3;
const REFRESH_ONLY: i32 = 2;

const CREATE_THEN_DELETE: i32 = 7;
/// Terraform's create-then-forget has two values. OpenTofu 1.11 gives the number to "open", which has none.
const FORGETTING_OR_OPEN: i32 = 9;
/// OpenTofu's replacement that forgets, from 1.12.
const FORGETTING: i32 = 10;

/// By their numbers, from 1, as `show -json` names them. The last three are OpenTofu's.
const REASONS: [&str; 16] = [
    "replace_because_tainted",
    "replace_by_request",
    "replace_because_cannot_update",
    "delete_because_no_resource_config",
    "delete_because_wrong_repetition",
    "delete_because_count_index",
    "delete_because_each_key",
    "delete_because_no_module",
    "replace_by_triggers",
    "read_because_config_unknown",
    "read_because_dependency_pending",
    "delete_because_no_move_target",
    "read_because_check_nested",
    "delete_because_enabled_false",
    "forgot_because_lifecycle_destroy_in_state",
    "forgot_because_lifecycle_destroy_in_config",
];
/// Likewise, why a change is deferred.
const DEFERRAL_REASONS: [&str; 5] = [
    "instance_count_unknown",
    "resource_config_unknown",
    "provider_config_unknown",
    "absent_prereq",
    "deferred_prereq",
];

pub(crate) fn read_saved_plan(bytes: &[u8], context: Context<'_>) -> Result<Plan, ReadError> {
    let mut archive = Archive::open(bytes)?;
    let mut reader = SavedPlanReader {
        decoder: Decoder::default(),
        context,
        plan: Plan::default(),
        providers: HashMap::new(),
    };
    let file: File = reader.decoder.decode(&archive.read("tfplan")?.into())?;
    if file.version != VERSION {
        return Err(refuse(format_args!(
            "its format is version {}, and only {VERSION} is known",
            file.version
        )));
    }
    if !(0..=REFRESH_ONLY).contains(&file.mode) {
        return Err(refuse("it has a mode that is not known"));
    }
    reader.read_changes(&file)?;
    let sources = sources::read(&mut archive)?;
    // A whole plan lists every resource of its state but the data sources.
    let is_partial = file.target.is_some()
        || file.exclusion.is_some()
        || file.errored
        || !file.deferred_resources.is_empty();
    let lists_all = !is_partial && file.mode != REFRESH_ONLY && sources::lack_data_sources(&sources);
    reader.explain_unknowns(&sources);
    let given = given_variables(&file)?;
    if context.keeps_unchanged {
        reader.read_prior_state(&mut archive)?;
        reader.read_program(&sources, &given);
        let workspace = file.backend.map(|backend| (Program::WORKSPACE.to_owned(), backend.workspace));
        reader.plan.program.readings.extend(workspace);
    } else if !lists_all && archive.has("tfstate") {
        reader.read_prior_state(&mut archive)?;
    }
    variables::collect_secrets(&sources::modules(sources, given), &mut reader.plan.secrets)?;
    Ok(reader.plan)
}

struct SavedPlanReader<'s> {
    decoder: Decoder,
    context: Context<'s>,
    plan: Plan,
    /// For the address of a block, that of its provider. It is filled only for verifying.
    providers: HashMap<String, String>,
}

impl SavedPlanReader<'_> {
    fn read_changes(&mut self, file: &File) -> Result<(), ReadError> {
        self.plan.status = if file.errored { Status::Failed } else { Status::Complete };
        self.plan.is_refresh = file.mode == REFRESH_ONLY;
        self.plan.omits_unchanged = !self.context.keeps_unchanged;
        self.plan.changes = self.read_entries(&file.resources)?;
        self.plan.drift = self.read_entries(&file.drift)?;
        for bytes in &file.relevant_attributes {
            self.plan.referenced.push(decode::<RelevantAttribute>(bytes)?.resource);
        }
        for bytes in &file.deferred_resources {
            let Deferred { cause, content } = decode(bytes)?;
            let Some(mut change) = self.read_entry(&content)? else { continue };
            change.deferred = true;
            change.reason = name_of(cause.reason, &DEFERRAL_REASONS);
            self.plan.changes.push(change);
        }
        self.read_invocations(file)?;
        self.read_outputs(file)?;
        if self.plan.is_refresh {
            changes::take_drift_as_changes(&mut self.plan);
        }
        // A move is recorded as drift too, and `show -json` leaves that out.
        self.plan.drift.retain(|change| change.action != Action::NoOp);
        Ok(())
    }

    fn read_entries(&mut self, entries: &[Bytes]) -> Result<Vec<ResourceChange>, ReadError> {
        let mut changes = Vec::new();
        for bytes in entries {
            changes.extend(self.read_entry(bytes)?);
        }
        changes.sort_by_cached_key(|change| {
            (address::order(&change.resource.address), change.resource.deposed.clone())
        });
        Ok(changes)
    }

    /// `None` for an entry that changes nothing: an ephemeral resource is opened, or a data source dropped.
    fn read_entry(&mut self, bytes: &Bytes) -> Result<Option<ResourceChange>, ReadError> {
        let entry: Entry = self.decoder.decode(bytes)?;
        let given: Change = self.decoder.decode(&entry.change)?;
        let (type_name, mode) = address::type_and_mode(&entry.address);
        if mode == Mode::Ephemeral && given.action == FORGETTING_OR_OPEN && given.values.is_empty() {
            return Ok(None);
        }
        let action = action_of(&given)?;
        if type_name.is_empty() {
            return Err(refuse("it has no addresses, as before Terraform 1.0"));
        }
        let mut change = ResourceChange::new(
            changes::resource(entry.address.clone(), type_name, mode),
            action,
            None,
            None,
        );
        change.resource.semantics.may_lack_marks = true;
        if self.context.keeps_unchanged {
            self.providers.insert(program::block_of(&entry.address), entry.provider.clone());
        }
        let schema = schema_of(&change.resource, self.context);
        let is_dropped = mode == Mode::Data && action == Action::Delete;
        let (_, notes) = ChangeNotes::split(&entry.private);
        change.kept_places = notes.unwrap_or_default().kept;
        let is_kept = keeps_values(action, self.context) && !is_dropped || !change.kept_places.is_empty();
        if is_kept || has_marks(&given) || secrets::has_sensitive_fields(schema.as_ref()) {
            let schema = schema.as_ref().map(Schema::view);
            self.read_values(&mut change, &given, schema, &Places::default())
                .map_err(|error| error.within(&entry.address))?;
        }
        if is_kept {
            change.resource.schema = schema;
        } else {
            self.keep_only_secrets(&mut change)?;
        }
        if is_dropped {
            return Ok(None);
        }
        change.resource.deposed = Some(entry.deposed).filter(|key| !key.is_empty());
        change.previous_address = Some(entry.previous_address)
            .filter(|previous| !previous.is_empty() && *previous != entry.address);
        for path in &entry.replace_paths {
            change.replace_paths.push(self.keys_of(path)?);
        }
        change.reason = name_of(entry.reason, &REASONS);
        change.imported = given.importing.is_some();
        change.creates_first = given.action == CREATE_THEN_DELETE;
        change.forgets_old = matches!(given.action, FORGETTING_OR_OPEN | FORGETTING);
        Ok(Some(change))
    }

    fn keep_only_secrets(&mut self, change: &mut ResourceChange) -> Result<(), ReadError> {
        for value in [change.before.take(), change.after.take()].into_iter().flatten() {
            secrets::collect(value.view(), None, &mut self.plan.secrets)?;
        }
        Ok(())
    }

    fn read_invocations(&mut self, file: &File) -> Result<(), ReadError> {
        let mut invocations = Vec::new();
        for bytes in &file.invocations {
            invocations.push(self.read_invocation(bytes)?);
        }
        for bytes in &file.deferred_invocations {
            let mut invocation = self.read_invocation(&decode::<Deferred>(bytes)?.content)?;
            invocation.change.deferred = true;
            invocations.push(invocation);
        }
        changes::add_invocations(&mut self.plan, invocations);
        Ok(())
    }

    fn read_invocation(&mut self, bytes: &Bytes) -> Result<Invocation, ReadError> {
        let given: wire::Invocation = self.decoder.decode(bytes)?;
        let (type_name, mode) = address::type_and_mode(&given.address);
        if mode != Mode::Action {
            return Err(refuse("it invokes something that is no action"));
        }
        let mut resource = Resource::new(&given.address, type_name);
        resource.semantics.may_lack_marks = true;
        let mut configured = None;
        if let Some(values) = &given.configuration {
            configured = Some(self.read_value(values, &given.sensitive, None, Places::default())?);
        }
        Ok(Invocation::new(resource, configured, given.trigger.resource_address))
    }

    fn read_outputs(&mut self, file: &File) -> Result<(), ReadError> {
        let mut outputs = file.outputs.iter().map(decode).collect::<Result<Vec<Output>, _>>()?;
        outputs.sort_by(|a, b| a.name.cmp(&b.name));
        for output in outputs {
            let given: Change = self.decoder.decode(&output.change)?;
            let mut change =
                ResourceChange::new(Resource::output(&output.name), action_of(&given)?, None, None);
            let is_kept = change.action != Action::NoOp || self.context.keeps_unchanged;
            if !is_kept && !output.is_sensitive && !has_marks(&given) {
                continue;
            }
            let schema = change.resource.schema.clone();
            let sensitive = if output.is_sensitive { Places::everywhere() } else { Places::default() };
            self.read_values(&mut change, &given, schema.as_ref().map(Schema::view), &sensitive)?;
            if is_kept {
                self.plan.changes.push(change);
            } else {
                self.keep_only_secrets(&mut change)?;
            }
        }
        Ok(())
    }

    /// Gives each resource that has unknowns what its configuration sets. As in JSON, only an existing one makes that
    /// worth reading.
    fn explain_unknowns(&mut self, sources: &[SourceFile]) {
        let has_unknowns = |change: &ResourceChange| {
            change.after.as_ref().is_some_and(|after| after.view().contains_unknown())
        };
        if !self.plan.changes.iter().any(|change| change.before.is_some() && has_unknowns(change)) {
            return;
        }
        let Some(root) = Outline::of(sources).into_root_module() else { return };
        let expressions = Expressions::new(root.view());
        for change in self.plan.changes.iter_mut().filter(|change| has_unknowns(change)) {
            change.configuration = expressions.of(&change.resource.address);
        }
    }

    fn read_program(&mut self, sources: &[SourceFile], given: &HashMap<String, Value>) {
        let outline = Outline::of(sources);
        let keys = self
            .providers
            .iter()
            .filter_map(|(block, address)| Some((block.clone(), outline.provider_key(address)?)));
        let variables = given.iter().map(|(name, value)| (name.clone(), program::canonical(value.view())));
        self.plan.program =
            program::read(&outline.configuration, variables.collect(), &keys.collect(), &self.plan);
        self.plan.program.is_from_sources = true;
        self.plan.program.unread = outline.unread;
    }

    fn read_prior_state(&mut self, archive: &mut Archive<'_>) -> Result<(), ReadError> {
        let bytes = archive.read("tfstate")?;
        let text = to_text(&bytes)?;
        if self.context.keeps_unchanged {
            let state = read_raw_state(Span::whole(&text).parse()?.view(), self.context)?;
            changes::add_unlisted(&mut self.plan, state);
            return Ok(());
        }
        let listed = changes::listed_addresses(&self.plan.changes);
        let mut found = prior::secrets_of_unlisted(Span::whole(&text), &listed, self.context)?;
        self.plan.secrets.append(&mut found);
        Ok(())
    }

    /// `sensitive` has the places that are sensitive on both sides, whatever the change's own paths say.
    fn read_values(
        &mut self,
        change: &mut ResourceChange,
        given: &Change,
        schema: Option<SchemaRef<'_>>,
        sensitive: &Places,
    ) -> Result<(), ReadError> {
        if has_before(change.action)
            && let Some(before) = given.values.first()
        {
            change.before =
                Some(self.read_value(before, &given.sensitive_before, schema, sensitive.clone())?);
        }
        if change.action == Action::NoOp && given.sensitive_after.is_empty() {
            change.after = change.before.clone();
        } else if has_after(change.action)
            && let Some(after) = given.values.last()
        {
            change.after = Some(self.read_value(after, &given.sensitive_after, schema, sensitive.clone())?);
        }
        Ok(())
    }

    fn read_value(
        &mut self,
        encoded: &Encoded,
        sensitive_paths: &[Bytes],
        schema: Option<SchemaRef<'_>>,
        mut sensitive: Places,
    ) -> Result<Value, ReadError> {
        let value = decimals::mark_untyped(cty::decode(&encoded.msgpack, schema).map_err(refuse)?, schema)?;
        for path in sensitive_paths {
            sensitive.add_path(self.keys_of(path)?);
        }
        // The paths can omit what the schema calls sensitive. `show -json` adds that from the provider.
        if let Some(schema) = schema {
            sensitive.add_schema(value.view(), schema);
        }
        Overlay { schema, ..Overlay::sensitive(&sensitive) }.apply(value.view())
    }

    fn keys_of(&mut self, path: &Bytes) -> Result<Vec<String>, ReadError> {
        let key = |step: Step| match step.attribute {
            Some(name) => Some(name),
            None => step_as_key(cty::decode(&step.key?.msgpack, None).ok()?.view()),
        };
        Ok(self.decoder.decode::<Path>(path)?.steps.into_iter().map_while(key).collect())
    }
}

fn given_variables(file: &File) -> Result<HashMap<String, Value>, ReadError> {
    let mut given = HashMap::new();
    for bytes in &file.variables {
        let wire::Variable { name, value } = decode(bytes)?;
        // An ephemeral variable is listed with no value.
        if !value.msgpack.is_empty() {
            given.insert(name, cty::decode(&value.msgpack, None).map_err(refuse)?);
        }
    }
    Ok(given)
}

fn action_of(change: &Change) -> Result<Action, ReadError> {
    match (change.action, change.values.len()) {
        (0, 1) => Ok(Action::NoOp),
        (1, 1) => Ok(Action::Create),
        (2, 2) => Ok(Action::Read),
        (3, 2) => Ok(Action::Update),
        (5, 1) => Ok(Action::Delete),
        (6 | CREATE_THEN_DELETE | FORGETTING_OR_OPEN | FORGETTING, 2) => Ok(Action::Replace),
        (8, 1) => Ok(Action::Forget),
        (action, values) => {
            Err(refuse(format_args!("the action {action} with {values} values is not known")))
        }
    }
}

fn has_marks(change: &Change) -> bool {
    !change.sensitive_before.is_empty() || !change.sensitive_after.is_empty()
}

/// A reason is only a hint, so one that is not known is left out.
fn name_of(reason: u32, names: &[&str]) -> Option<String> {
    names.get((reason as usize).checked_sub(1)?).map(|&name| name.to_owned())
}
