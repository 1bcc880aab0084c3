//! The output of `pulumi preview --json`.

use setwise_model::{Kind, Plan, Status, ValueRef};

use super::resource::properties;
use super::steps::{Step, lacks_steps, plan};
use crate::context::Context;
use crate::error::ReadError;
use crate::fields::{required_text, text};

pub(crate) fn read_preview(file: ValueRef<'_>, context: Context<'_>) -> Result<Plan, ReadError> {
    if file.get("steps").is_some_and(|steps| !matches!(steps.kind(), Kind::Array | Kind::Null)) {
        return Err(ReadError::malformed("`steps` is no array"));
    }
    let mut steps = Vec::new();
    for entry in file.get("steps").into_iter().flat_map(ValueRef::children) {
        let mut step = Step::new(entry, ["oldState", "newState", "diffReasons", "replaceReasons"])?;
        step.is_refresh =
            required_text(entry, "op")? == "refresh" || step.op == "update" && has_refreshed_outputs(&step)?;
        step.has_final_outputs = step
            .new
            .is_some_and(|state| state.get("outputs").is_some_and(|outputs| outputs.children().len() > 0));
        steps.push(step);
    }
    let mut diagnostics = file.get("diagnostics").into_iter().flat_map(ValueRef::children);
    let has_failed = diagnostics.any(|diagnostic| text(diagnostic, "severity") == Some("error"));
    let status = match lacks_steps(file.get("changeSummary"), &steps, false) {
        _ if has_failed => Status::Failed,
        true => Status::Interrupted,
        false => Status::Complete,
    };
    plan(&steps, status, context)
}

/// A refresh that found a change is listed as an update. Unlike a planned one it has new outputs, and an id.
fn has_refreshed_outputs(step: &Step<'_>) -> Result<bool, ReadError> {
    let has = |key| {
        step.new
            .and_then(|state| state.get(key))
            .is_some_and(|value| value.children().len() > 0 || value.as_str() > Some(""))
    };
    Ok(has("outputs")
        && has("id")
        && properties(step.old, "inputs")? == properties(step.new, "inputs")?
        && properties(step.old, "outputs")? != properties(step.new, "outputs")?)
}
