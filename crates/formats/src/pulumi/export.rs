//! Stack exports and checkpoints.

use std::collections::HashSet;

use setwise_model::{Kind, State, Stored, Tool, ValueRef};

use super::resource::{Properties, has_members, record, with_schema};
use crate::context::Context;
use crate::error::{ReadError, plain};
use crate::fields::{integer, is_true, required_text, section, text};

const NEWEST_VERSION: i64 = 4;

pub(crate) fn read_export(file: ValueRef<'_>, context: Context<'_>) -> Result<State, ReadError> {
    if integer(file, "version") > Some(NEWEST_VERSION) {
        return Err(ReadError::unsupported(
            "this export is of a later version than this release reads; upgrade setwise",
        ));
    }
    let mut state = State::default();
    state.tool = Tool::Pulumi;
    let deployment = file.get("deployment").or_else(|| file.get("checkpoint").unwrap_or(file).get("latest"));
    let Some(deployment) = deployment else { return Ok(state) };
    let mut seen = HashSet::new();
    let mut entries: Vec<_> =
        section(deployment, "resources", Kind::Array)?.map(|entry| (entry, None)).collect();
    // A step that was cut off may have made an object that no resource stands for.
    for operation in section(deployment, "pending_operations", Kind::Array)? {
        let entry = operation
            .get("resource")
            .ok_or_else(|| ReadError::malformed("a pending operation has no resource"))?;
        entries
            .push((entry, Some(format!("interrupted while {}", plain(required_text(operation, "type")?)))));
    }
    for (entry, pending) in entries {
        let mut resource = with_schema(required_text(entry, "urn")?, context);
        resource.record = Some(record(entry));
        resource.is_tainted = is_true(entry, "taint");
        if pending.is_some() {
            resource.deposed = pending;
        } else if is_true(entry, "delete") {
            resource.deposed = Some(text(entry, "id").unwrap_or_default().to_owned());
        }
        // Only objects that await deletion may share a URN, and they may share an id as well.
        while !seen.insert((resource.address.clone(), resource.deposed.clone())) {
            let Some(key) = &mut resource.deposed else {
                return Err(
                    ReadError::malformed("the export lists this resource twice").within(&resource.address)
                );
            };
            key.push('+');
        }
        let Properties { inputs, outputs } =
            Properties::of(Some(entry)).map_err(|error| error.within(&resource.address))?;
        if outputs.view().kind() == Kind::Object && !has_members(outputs.view()) {
            state.resources.push(Stored::new(resource, inputs));
        } else {
            let mut stored = Stored::new(resource, outputs);
            stored.inputs = Some(inputs);
            state.resources.push(stored);
        }
    }
    Ok(state)
}
