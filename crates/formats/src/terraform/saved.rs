//! The archive of `plan -out=FILE`. Its format is internal to Terraform and OpenTofu, so whatever is
//! not understood is refused.

use std::io::Cursor;

use prost::Message;
use prost::bytes::Bytes;
use setwise_model::{Action, Plan, Resource, ResourceChange, Schema, Status, Value};
use zip::ZipArchive;

use super::places::{Overlay, Places};
use super::plan::step;
use super::wire::{Change, Encoded, Entry, FILE, File, MAX_FIELDS, Output, Path, Step, count_fields};
use super::{address, finish, msgpack, read_raw_state, resource, with_schema};
use crate::codec::json::Span;
use crate::codec::text::{to_text, unpack};
use crate::context::Context;
use crate::error::{ReadError, ReadErrorKind};

const VERSION: u64 = 3;
const REFRESH_ONLY: i32 = 2;
const CREATE_THEN_DELETE: i32 = 7;
/// By their numbers, from 1, as `show -json` names them.
const REASONS: [&str; 13] = [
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
];

fn refuse(cause: impl std::fmt::Display) -> ReadError {
    ReadError::unsupported(format!(
        "cannot read this saved plan: {cause}. Pass the output of `terraform show -json PLAN`"
    ))
}

fn decode<T: Message + Default>(bytes: Bytes) -> Result<T, ReadError> {
    T::decode(bytes).map_err(|_| refuse("it is damaged, or of a form that is not known"))
}

pub(crate) fn read_saved_plan(bytes: &[u8], context: Context<'_>) -> Result<Plan, ReadError> {
    let mut archive =
        ZipArchive::new(Cursor::new(bytes)).map_err(|_| refuse("the zip archive is damaged or truncated"))?;
    let mut member = |name: &str| {
        unpack(
            archive
                .by_name(name)
                .map_err(|_| refuse(format_args!("the archive has no readable `{name}`")))?,
        )
    };
    let encoded = member("tfplan")?;
    if count_fields(&encoded, &FILE) > MAX_FIELDS {
        return Err(ReadError::new(
            ReadErrorKind::Limit,
            "the saved plan is past the limit of 4 million entries",
        ));
    }
    let file: File = decode(encoded.into())?;
    if file.version != VERSION {
        return Err(refuse(format_args!(
            "its format is version {}, and only {VERSION} is known",
            file.version
        )));
    }
    if !file.deferred.is_empty() || !(0..=REFRESH_ONLY).contains(&file.mode) {
        return Err(refuse("it has deferred changes, or a mode that is not known"));
    }
    let mut outputs = file.outputs.into_iter().map(decode).collect::<Result<Vec<Output>, _>>()?;
    outputs.sort_by(|a, b| a.name.cmp(&b.name));
    // An output may repeat the secret of any resource, changed or not.
    let keeps_unchanged = context.keeps_unchanged || outputs.iter().any(|output| output.change.action != 0);
    let context = Context { keeps_unchanged, ..context };

    let mut plan = Plan::default();
    plan.status = if file.errored { Status::Failed } else { Status::Complete };
    plan.omits_unchanged = !keeps_unchanged;
    plan.is_refresh = file.mode == REFRESH_ONLY;
    (plan.changes, plan.drift) = (entries(file.resources, context)?, entries(file.drift, context)?);
    // A move is recorded as drift too, and `show -json` leaves that out.
    plan.drift.retain(|change| plan.is_refresh || change.action != Action::NoOp);
    for Output { name, change, is_sensitive } in outputs.iter().filter(|_| context.keeps_unchanged) {
        let (before, after) = change.values(None, *is_sensitive)?;
        plan.changes.push(ResourceChange::new(Resource::output(name), change.action()?, before, after));
    }
    let prior = || read_raw_state(Span::whole(&to_text(&member("tfstate")?)?).parse()?.view(), context);
    Ok(finish(plan, context.keeps_unchanged.then(prior).transpose()?))
}

fn entries(encoded: Vec<Bytes>, context: Context<'_>) -> Result<Vec<ResourceChange>, ReadError> {
    let mut changes = Vec::new();
    for bytes in encoded {
        let Entry { address, previous_address, deposed, change, replace_paths, reason } = decode(bytes)?;
        let ((type_name, is_data), action) = (address::type_of(&address), change.action()?);
        if type_name.is_empty() {
            return Err(refuse("it has no addresses, as before Terraform 1.0"));
        }
        let mut result =
            ResourceChange::new(resource(address.clone(), type_name, is_data, true), action, None, None);
        if matches!(action, Action::Create | Action::Update | Action::Replace) || context.keeps_unchanged {
            result.resource = with_schema(result.resource, context);
            (result.before, result.after) = change
                .values(result.resource.schema.as_ref(), false)
                .map_err(|error| error.within(&address))?;
        }
        result.resource.deposed = Some(deposed).filter(|key| !key.is_empty());
        result.previous_address =
            Some(previous_address).filter(|previous| !previous.is_empty() && *previous != address);
        result.replace_paths = replace_paths.iter().map(Path::keys).collect();
        result.reason = REASONS.get((reason as usize).wrapping_sub(1)).map(|&reason| reason.to_owned());
        (result.imported, result.creates_first) =
            (change.importing.is_some(), change.action == CREATE_THEN_DELETE);
        // Dropping a data source from the state is no change, and `show -json` leaves it out.
        changes.extend((!is_data || action != Action::Delete).then_some(result));
    }
    changes.sort_by_cached_key(|change| {
        (address::order(&change.resource.address), change.resource.deposed.clone())
    });
    Ok(changes)
}

impl Path {
    fn keys(&self) -> Vec<String> {
        let key = |given: &Step| {
            given
                .attribute
                .clone()
                .or_else(|| step(msgpack::read(&given.key.as_ref()?.msgpack, None).ok()?.view()))
        };
        self.steps.iter().map_while(key).collect()
    }
}

impl Change {
    fn action(&self) -> Result<Action, ReadError> {
        match (self.action, self.values.len()) {
            (0, 1) => Ok(Action::NoOp),
            (1, 1) => Ok(Action::Create),
            (2, 2) => Ok(Action::Read),
            (3, 2) => Ok(Action::Update),
            (5, 1) => Ok(Action::Delete),
            (6 | CREATE_THEN_DELETE, 2) => Ok(Action::Replace),
            (8, 1) => Ok(Action::Forget),
            (action, values) => {
                Err(refuse(format_args!("the action {action} with {values} values is not known")))
            }
        }
    }

    fn values(
        &self,
        schema: Option<&Schema>,
        is_sensitive: bool,
    ) -> Result<(Option<Value>, Option<Value>), ReadError> {
        let (action, schema) = (self.action()?, schema.map(Schema::view));
        let side = |encoded: &Encoded, paths: &[Path]| {
            let (value, mut places) =
                (msgpack::read(&encoded.msgpack, schema).map_err(refuse)?, Places::whole(is_sensitive));
            paths.iter().for_each(|path| places.add_path(path.keys()));
            schema.into_iter().for_each(|schema| places.add_schema(value.view(), schema));
            Overlay { schema, ..Overlay::sensitive(&places) }.apply(value.view())
        };
        let before = self.values.first().filter(|_| action != Action::Create);
        let after = self.values.last().filter(|_| !matches!(action, Action::Delete | Action::Forget));
        let after_paths = if action == Action::NoOp && self.sensitive_after.is_empty() {
            &self.sensitive_before
        } else {
            &self.sensitive_after
        };
        Ok((
            before.map(|value| side(value, &self.sensitive_before)).transpose()?,
            after.map(|value| side(value, after_paths)).transpose()?,
        ))
    }
}
