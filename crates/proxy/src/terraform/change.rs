//! Edits the messages that plan and apply a change. Bytes go in and bytes come out; nothing here waits.

use std::sync::{Mutex, PoisonError};

use bytes::Bytes;
use prost::Message;
use setwise_diff::Rules;
use setwise_formats::codec::cty;
use setwise_ignore::Ruleset;
use setwise_model::Value;

use super::conform::conform;
use super::layout::Form;
use super::notices::{self, Notices};
use super::proposed::propose;
use super::schema::{ProviderSchema, ResourceType, SchemaError};
use super::validity::{self, Planned};
use super::wire::{ApplyResponse, ChangeRequest, Diagnostic, Encoded, PlanResponse};
use crate::logic::{Kept, keep, restore};
use crate::transport::replace_fields;

/// Why a call could not be edited. It is then not passed on either, since that would be without the rules.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("a message of the plugin protocol is damaged")]
    Message,
    #[error("one of its values cannot be read")]
    Value,
    #[error("it is too large or too deeply nested")]
    TooLarge,
    #[error(transparent)]
    Schema(#[from] SchemaError),
    #[error("setwise has a bug")]
    Bug,
}

/// The rules of a run, and what it has told the user.
pub(super) struct Editor {
    rules: Ruleset,
    restores: bool,
    notices: Mutex<Notices>,
}

/// A request to plan, on its way to the provider.
pub(super) struct Planning {
    message: Bytes,
    /// `None` for a creation or a deletion, which setwise leaves alone.
    update: Option<Update>,
}

impl Planning {
    pub(super) fn request(&self) -> Bytes {
        self.message.clone()
    }
}

/// A resource that exists and stays configured.
struct Update {
    type_name: String,
    prior: Encoded,
    config: Encoded,
    /// `None` if no rule is for its type.
    enforced: Option<Enforced>,
}

struct Enforced {
    prior: Value,
    config: Value,
    kept: Kept,
    /// The configuration for the provider, if it is not the user's.
    rewritten: Option<Value>,
}

impl Editor {
    pub(super) fn new(rules: Ruleset, restores: bool) -> Self {
        Self { rules, restores, notices: Mutex::default() }
    }

    /// Puts the kept values into the configuration and into the proposal. A provider looks at both.
    pub(super) fn before_plan(
        &self,
        schema: &ProviderSchema,
        mut message: Bytes,
    ) -> Result<Planning, Failure> {
        let update = self.read_update(schema, &message)?;
        if let Some(Update {
            type_name,
            enforced: Some(Enforced { prior, rewritten: Some(config), .. }),
            ..
        }) = &update
        {
            let layout = &schema.resource_type(type_name)?.layout;
            let proposed = propose(layout, prior.view(), config.view()).map_err(|_| Failure::TooLarge)?;
            let edit = ChangeRequest {
                proposed: Some(encode(&proposed)?),
                config: Some(encode(config)?),
                ..Default::default()
            };
            let replaced = [ChangeRequest::PROPOSED, ChangeRequest::CONFIG];
            message = replace_fields(&message, &replaced, &edit).ok_or(Failure::Message)?;
        }
        Ok(Planning { message, update })
    }

    /// Restores empty values or answers for the plan's validity, as the provider's SDK needs, and adds notices.
    pub(super) fn after_plan(
        &self,
        schema: &ProviderSchema,
        planning: &Planning,
        message: Bytes,
    ) -> Result<Bytes, Failure> {
        let Some(update) = &planning.update else { return Ok(message) };
        let response = PlanResponse::decode(message.clone()).map_err(|_| Failure::Message)?;
        let has_failed =
            response.diagnostics.iter().any(|diagnostic| diagnostic.severity == Diagnostic::ERROR);
        let planned = response.planned.unwrap_or_default();
        if has_failed || planned.is_null() {
            return Ok(message);
        }

        let is_replaced = !response.replace_paths.is_empty();
        let mut edit = PlanResponse::default();
        if response.is_legacy && self.restores && !is_replaced && planned != update.prior {
            edit.planned = restored(&*schema.resource_type(&update.type_name)?, update, &planned)?;
        }
        if let Some(enforced) = &update.enforced {
            if !response.is_legacy {
                answer_for_validity(
                    &*schema.resource_type(&update.type_name)?,
                    enforced,
                    &planned,
                    &mut edit,
                )?;
            }
            let mut notices = self.notices.lock().unwrap_or_else(PoisonError::into_inner);
            let resource = (update.type_name.as_str(), &update.prior.msgpack[..]);
            edit.diagnostics.extend(notices.about(resource, &enforced.kept, is_replaced));
        }
        let replaced: &[u64] = if edit.planned.is_some() { &[PlanResponse::PLANNED] } else { &[] };
        replace_fields(&message, replaced, &edit).ok_or(Failure::Message)
    }

    /// Gives the provider the configuration that it planned with, since it may read it again.
    pub(super) fn before_apply(&self, schema: &ProviderSchema, message: Bytes) -> Result<Bytes, Failure> {
        let enforced = self.read_update(schema, &message)?.and_then(|update| update.enforced);
        let Some(config) = enforced.and_then(|enforced| enforced.rewritten) else { return Ok(message) };
        let edit = ChangeRequest { config: Some(encode(&config)?), ..Default::default() };
        replace_fields(&message, &[ChangeRequest::CONFIG], &edit).ok_or(Failure::Message)
    }

    fn read_update(&self, schema: &ProviderSchema, message: &Bytes) -> Result<Option<Update>, Failure> {
        let request = ChangeRequest::decode(message.clone()).map_err(|_| Failure::Message)?;
        let (prior, config) = (request.prior.unwrap_or_default(), request.config.unwrap_or_default());
        if prior.is_null() || config.is_null() || request.proposed.is_none_or(|proposed| proposed.is_null()) {
            return Ok(None);
        }
        let type_name = request.type_name;
        let mut enforced = None;
        if self.rules.rules().any(|rule| rule.is_enforced() && rule.matches_type(&type_name)) {
            enforced = Some(self.enforce(&*schema.resource_type(&type_name)?, &prior, &config)?);
        }
        Ok(Some(Update { type_name, prior, config, enforced }))
    }

    fn enforce(
        &self,
        of_type: &ResourceType,
        prior: &Encoded,
        config: &Encoded,
    ) -> Result<Enforced, Failure> {
        let (prior, config) = (decode(of_type, prior)?, decode(of_type, config)?);
        let resource = &of_type.resource;
        let options =
            self.rules.options(resource, Some(prior.view()), Some(config.view())).resource(resource);
        let kept = keep(&prior, &config, &options).map_err(|_| Failure::TooLarge)?;
        let mut rewritten = None;
        if !kept.value.view().is_identical(config.view()) {
            rewritten = Some(conform(&of_type.layout, kept.value.view()).map_err(|_| Failure::TooLarge)?);
        }
        Ok(Enforced { prior, config, kept, rewritten })
    }
}

/// The plan with its empty values restored, if it has lost any.
fn restored(of_type: &ResourceType, update: &Update, planned: &Encoded) -> Result<Option<Encoded>, Failure> {
    let (prior, planned) = (decode(of_type, &update.prior)?, decode(of_type, planned)?);
    let is_provisional = decode(of_type, &update.config)?.view().contains_unknown();
    let restored =
        restore(&prior, &planned, of_type.schema.view(), is_provisional).map_err(|_| Failure::TooLarge)?;
    if restored.view().is_identical(planned.view()) { Ok(None) } else { encode(&restored).map(Some) }
}

/// Waives the engine's check of the plan, but only if the kept values are the sole reason for it to fail.
fn answer_for_validity(
    of_type: &ResourceType,
    enforced: &Enforced,
    planned: &Encoded,
    edit: &mut PlanResponse,
) -> Result<(), Failure> {
    let Some(rewritten) = &enforced.rewritten else { return Ok(()) };
    let planned = decode(of_type, planned)?;
    let check_against = |config: &Value| {
        let values =
            Planned { prior: Some(enforced.prior.view()), config: config.view(), planned: planned.view() };
        validity::check(&of_type.layout, Form::Block, values)
    };
    if check_against(&enforced.config).is_ok() {
        return Ok(());
    }
    match check_against(rewritten) {
        Ok(()) => edit.is_legacy = true,
        Err(fault) => edit.diagnostics.push(notices::error(
            "Provider produced invalid plan",
            format!(
                "What the provider planned for {} agrees neither with the configuration nor with the values that setwise keeps. This is a bug in the provider.",
                fault.path()
            ),
        )),
    }
    Ok(())
}

fn decode(of_type: &ResourceType, value: &Encoded) -> Result<Value, Failure> {
    if value.msgpack.is_empty() {
        return value.json.parse().map_err(|_| Failure::Value);
    }
    cty::decode(&value.msgpack, Some(of_type.schema.view())).map_err(|_| Failure::Value)
}

fn encode(value: &Value) -> Result<Encoded, Failure> {
    let msgpack = cty::encode(value.view()).map_err(|_| Failure::Bug)?;
    Ok(Encoded { msgpack: msgpack.into(), json: String::new() })
}

/// The answer to a request to plan that could not be edited.
pub(super) fn failed_plan(failure: &Failure) -> Bytes {
    PlanResponse { diagnostics: vec![diagnostic(failure)], ..Default::default() }.encode_to_vec().into()
}

/// The answer to a request to apply that could not be edited. The resource stays in the state as it was.
pub(super) fn failed_apply(request: Bytes, failure: &Failure) -> Bytes {
    let ChangeRequest { prior, private, .. } = ChangeRequest::decode(request).unwrap_or_default();
    ApplyResponse { state: prior, private, diagnostics: vec![diagnostic(failure)] }.encode_to_vec().into()
}

fn diagnostic(failure: &Failure) -> Diagnostic {
    notices::error(
        "setwise cannot handle this resource",
        format!("The resource was left as it is, because {failure}."),
    )
}
