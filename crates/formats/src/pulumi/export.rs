//! Stack exports and checkpoints.

use std::collections::HashSet;

use setwise_model::{Kind, State, Tool, ValueRef};

use super::resource::{properties, with_marks_of, with_schema};
use crate::context::Context;
use crate::error::ReadError;
use crate::fields::{required_text, text};

const NEWEST_VERSION: i64 = 4;

pub(crate) fn read_export(file: ValueRef<'_>, context: Context<'_>) -> Result<State, ReadError> {
    if file.get("version").and_then(ValueRef::as_number).and_then(|version| version.as_i64())
        > Some(NEWEST_VERSION)
    {
        return Err(ReadError::unsupported(
            "this export is of a later version than this release reads; upgrade setwise",
        ));
    }
    let deployment = file.get("deployment").or_else(|| file.get("checkpoint").unwrap_or(file).get("latest"));
    let entries = deployment.and_then(|deployment| deployment.get("resources"));
    if entries.is_some_and(|entries| !matches!(entries.kind(), Kind::Array | Kind::Null)) {
        return Err(ReadError::malformed("`resources` is no array"));
    }
    let (mut state, mut seen) = (State::default(), HashSet::new());
    state.tool = Tool::Pulumi;
    for entry in entries.into_iter().flat_map(ValueRef::children) {
        let mut resource = with_schema(required_text(entry, "urn")?, context);
        let awaits_deletion = entry.get("delete").and_then(ValueRef::as_bool) == Some(true);
        resource.deposed = awaits_deletion.then(|| text(entry, "id").unwrap_or_default().to_owned());
        while !seen.insert((resource.address.clone(), resource.deposed.clone())) {
            let twice =
                || ReadError::malformed("the export lists this resource twice").within(&resource.address);
            resource.deposed = Some(resource.deposed.as_ref().ok_or_else(twice)?.clone() + "+");
        }
        let read = |key| properties(Some(entry), key).map_err(|error| error.within(&resource.address));
        let inputs = read("inputs")?;
        let outputs = with_marks_of(read("outputs")?, &inputs)?;
        let inputs = with_marks_of(inputs, &outputs)?;
        if outputs.view().children().len() == 0 && outputs.view().kind() == Kind::Object {
            state.resources.push((resource, inputs));
        } else {
            state.inputs.push((resource.clone(), inputs));
            state.resources.push((resource, outputs));
        }
    }
    Ok(state)
}
