//! The files of Terraform and OpenTofu.

mod address;
mod configuration;
mod dump;
mod flat;
mod places;
mod plan;
mod state;

#[cfg(feature = "saved-plan")]
mod msgpack;
#[cfg(feature = "saved-plan")]
mod saved;
#[cfg(feature = "saved-plan")]
mod wire;

use std::collections::HashSet;

use setwise_model::{Action, Plan, Resource, ResourceChange, State};

use crate::context::Context;
use crate::error::ReadError;
use crate::error::plain;

pub(crate) use dump::{DUMP_START, read_dump};
pub(crate) use plan::read_plan;
#[cfg(feature = "saved-plan")]
pub(crate) use saved::read_saved_plan;
pub(crate) use state::{read_raw_state, read_shown_state};

/// A resource that has no schema yet: looking one up is only worth it for those whose values are read.
fn resource(address: String, type_name: &str, is_data: bool, may_lack_marks: bool) -> Resource {
    let mut resource = Resource::new(address, type_name);
    (resource.is_data, resource.may_lack_marks) = (is_data, may_lack_marks);
    resource
}

fn with_schema(mut resource: Resource, context: Context<'_>) -> Resource {
    resource.schema = match resource.is_data {
        true => context.schemas.get(&format!("data.{}", resource.type_name)),
        false => context.schemas.get(&resource.type_name),
    };
    resource
}

/// Refuses a JSON format of a later major version. A later minor one only adds fields.
fn check_format(version: Option<&str>) -> Result<(), ReadError> {
    match version.filter(|version| !matches!(version.split('.').next(), Some("0" | "1"))) {
        Some(version) => Err(ReadError::unsupported(format!(
            "format_version {} is of a later major version than this release reads (0.x and 1.x); upgrade setwise",
            plain(version)
        ))),
        None => Ok(()),
    }
}

/// Whether this version of Terraform is older than the marks on sensitive values.
fn predates_marks(version: Option<&str>) -> bool {
    let minor =
        version.and_then(|version| version.strip_prefix("0.")?.split('.').next()?.parse::<u32>().ok());
    minor.is_some_and(|minor| minor < 15)
}

/// Makes the drift of a refresh its changes, and adds as unchanged what only the prior state lists.
fn finish(mut plan: Plan, prior: Option<State>) -> Plan {
    if plan.is_refresh {
        let drifted: HashSet<_> = plan.drift.iter().map(|change| change.resource.address.clone()).collect();
        plan.changes
            .retain(|change| change.action != Action::NoOp || !drifted.contains(&change.resource.address));
        plan.changes.splice(0..0, std::mem::take(&mut plan.drift));
    }
    let addresses = plan
        .changes
        .iter()
        .flat_map(|change| [&change.resource.address].into_iter().chain(&change.previous_address));
    let listed: HashSet<_> = addresses.cloned().collect();
    let unlisted = prior
        .into_iter()
        .flat_map(|state| state.resources)
        .filter(|entry| !listed.contains(&entry.0.address));
    plan.changes.extend(unlisted.map(|(resource, value)| {
        ResourceChange::new(resource, Action::NoOp, Some(value.clone()), Some(value))
    }));
    plan
}
