//! Edits the messages that plan and apply a change. Bytes go in and bytes come out; nothing here waits.

use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use parking_lot::Mutex;
use prost::Message;
use setwise_diff::{Options, Rules};
use setwise_formats::codec::cty;
use setwise_ignore::Ruleset;
use setwise_model::{Form, Value};

use super::conform::conform;
use super::notices::{self, Notices};
use super::proposed::propose;
use super::schema::{ProviderSchema, ResourceType, SchemaError};
use super::validity::{self, Planned};
use super::wire::{
    ApplyRequest, ApplyResponse, ChangeRequest, Diagnostic, Encoded, PlanResponse, ReadRequest, ReadResponse,
};
use crate::logic::{Doubts, Kept, Stops, changed_outside, keep, restore};
use crate::transport::replace_fields;

/// Why a call could not be edited. It is then not passed on either, since that would be without the rules.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("a message of the plugin protocol is damaged")]
    Message,
    /// The cause could quote the value, so it is left out.
    #[error("its {0} cannot be read")]
    Value(&'static str),
    #[error("it is too large or too deeply nested")]
    TooLarge,
    #[error(transparent)]
    Schema(#[from] SchemaError),
    #[error("{0}")]
    Doubt(Doubts),
    #[error(
        "a value that the plan kept has been changed outside since it was read, and the apply could undo that. Plan again, with a refresh. The value is under {0}"
    )]
    ChangedOutside(String),
    #[error("it could not be read, to see whether a kept value has been changed outside: {0}")]
    Unread(String),
    #[error("setwise has a bug")]
    Bug,
}

/// The rules for one engine, and what it has been told.
pub(super) struct Editor {
    rules: Ruleset,
    restores: bool,
    purpose: Purpose,
    notices: Mutex<Notices>,
    has_left_undecided: AtomicBool,
    stops: Mutex<Stops>,
}

/// What an engine makes its plan for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Deploying,
    /// The engine first makes an ordinary plan and drops it. A doubt in that one decides nothing.
    Destroying,
    /// `console -plan` never refreshes. So that it shows what an apply would keep, setwise reads the resource itself.
    Asking,
}

/// A request to apply, on its way to the provider.
pub(super) struct Applying {
    pub(super) message: Bytes,
    /// What must be read first, if a rule is in force.
    pub(super) recheck: Option<Recheck>,
}

/// A look at the resource as it is now. The plan has the kept values as they were when it was made.
pub(super) struct Recheck {
    request: ReadRequest,
    prior: Value,
    options: Options,
}

impl Recheck {
    pub(super) fn request(&self) -> Bytes {
        self.request.encode_to_vec().into()
    }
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
    /// `None` if no rule is in force for it.
    enforced: Option<Enforced>,
}

struct Enforced {
    prior: Value,
    config: Value,
    options: Options,
    kept: Kept,
    /// The configuration for the provider, if it is not the user's.
    rewritten: Option<Value>,
}

impl Editor {
    pub(super) fn new(rules: Ruleset, restores: bool) -> Self {
        Self {
            rules,
            restores,
            purpose: Purpose::Deploying,
            notices: Mutex::default(),
            has_left_undecided: AtomicBool::new(false),
            stops: Mutex::default(),
        }
    }

    pub(super) fn for_purpose(self, purpose: Purpose) -> Self {
        Self { purpose, ..self }
    }

    /// The request to read a resource that must be made before this request to plan it, if any.
    pub(super) fn read_before_plan(&self, message: &Bytes) -> Option<Bytes> {
        if self.purpose != Purpose::Asking {
            return None;
        }
        let ChangeRequest { type_name, prior, private, .. } = ChangeRequest::decode(message.clone()).ok()?;
        let state = Some(prior.filter(|prior| !prior.is_null() && self.has_rule_for(&type_name))?);
        Some(ReadRequest { type_name, state, private, ..Default::default() }.encode_to_vec().into())
    }

    fn has_rule_for(&self, type_name: &str) -> bool {
        self.rules.rules().any(|rule| rule.is_enforced() && rule.matches_type(type_name))
    }

    /// Whether a plan has an unknown where a value is to be kept.
    pub(super) fn has_left_undecided(&self) -> bool {
        self.has_left_undecided.load(Ordering::Relaxed)
    }

    pub(super) fn note_stop(&self, failure: &Failure) {
        log::debug!("event=stop cause={:?}", failure.to_string());
        let doubts = if let Failure::Doubt(doubts) = failure { Some(doubts) } else { None };
        self.stops.lock().add(failure.to_string(), doubts);
    }

    /// Why resources were kept from changing, if any was.
    pub(super) fn stops(&self) -> Option<Stops> {
        Some(self.stops.lock().clone()).filter(|stops| !stops.is_empty())
    }

    /// Puts the kept values into the configuration and into the proposal. A provider looks at both.
    ///
    /// `read` is the answer to the request that [`Self::read_before_plan`] has given.
    pub(super) fn before_plan(
        &self,
        schema: &ProviderSchema,
        mut message: Bytes,
        read: Option<ReadOutcome>,
    ) -> Result<Planning, Failure> {
        let present = read.map(present_state).transpose()?.flatten();
        let update = self.read_update(schema, &message, present.as_ref())?;
        if let Some(Update { type_name, enforced: Some(Enforced { kept, .. }), .. }) = &update {
            kept.trace(type_name);
            if self.purpose != Purpose::Destroying {
                kept.refuse_doubts(type_name).map_err(Failure::Doubt)?;
            }
            self.has_left_undecided.fetch_or(kept.is_undecided, Ordering::Relaxed);
        }
        if let Some(Update {
            type_name,
            enforced: Some(Enforced { prior, rewritten: Some(config), .. }),
            ..
        }) = &update
        {
            let of_type = schema.resource_type(type_name)?;
            let proposed = propose(of_type.declared.view(), prior.view(), config.view())
                .map_err(|_| Failure::TooLarge)?;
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
        let has_failed = Diagnostic::first_error(&response.diagnostics).is_some();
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
            if self.purpose != Purpose::Destroying {
                let resource = (update.type_name.as_str(), &update.prior.msgpack[..]);
                edit.diagnostics.extend(self.notices.lock().about(resource, &enforced.kept));
            }
        }
        log::trace!(
            "event=planned type={} restored={} check_waived={}",
            update.type_name,
            edit.planned.is_some(),
            edit.is_legacy
        );
        let replaced: &[u64] = if edit.planned.is_some() { &[PlanResponse::PLANNED] } else { &[] };
        replace_fields(&message, replaced, &edit).ok_or(Failure::Message)
    }

    /// Gives the provider the configuration that it planned with, since it may read it again.
    pub(super) fn before_apply(
        &self,
        schema: &ProviderSchema,
        mut message: Bytes,
    ) -> Result<Applying, Failure> {
        let Some(Update { type_name, prior, enforced: Some(enforced), .. }) =
            self.read_update(schema, &message, None)?
        else {
            return Ok(Applying { message, recheck: None });
        };
        enforced.kept.refuse_doubts(&type_name).map_err(Failure::Doubt)?;
        let ChangeRequest { private, .. } =
            ChangeRequest::decode(message.clone()).map_err(|_| Failure::Message)?;
        let ApplyRequest { provider_meta, identity } =
            ApplyRequest::decode(message.clone()).map_err(|_| Failure::Message)?;
        let request = ReadRequest { type_name, state: Some(prior), private, provider_meta, identity };
        if let Some(config) = &enforced.rewritten {
            let edit = ChangeRequest { config: Some(encode(config)?), ..Default::default() };
            message = replace_fields(&message, &[ChangeRequest::CONFIG], &edit).ok_or(Failure::Message)?;
        }
        Ok(Applying {
            message,
            recheck: Some(Recheck { request, prior: enforced.prior, options: enforced.options }),
        })
    }

    /// Fails unless every covered value still is what the plan took it for.
    pub(super) fn after_read(
        &self,
        schema: &ProviderSchema,
        recheck: &Recheck,
        read: ReadOutcome,
    ) -> Result<(), Failure> {
        // Of a resource that is gone, no value can be undone. The provider says what it makes of the update.
        let Some(state) = present_state(read)? else { return Ok(()) };
        let type_name = &recheck.request.type_name;
        let now = decode(&*schema.resource_type(type_name)?, &state, "present state")?;
        let rules = changed_outside(&recheck.prior, &now, &recheck.options).map_err(|_| Failure::TooLarge)?;
        log::debug!("event=read-before-apply type={type_name} changed={rules:?}");
        if rules.is_empty() { Ok(()) } else { Err(Failure::ChangedOutside(Vec::from_iter(rules).join(", "))) }
    }

    /// Values are kept from `present`, or else from the prior state.
    fn read_update(
        &self,
        schema: &ProviderSchema,
        message: &Bytes,
        present: Option<&Encoded>,
    ) -> Result<Option<Update>, Failure> {
        let request = ChangeRequest::decode(message.clone()).map_err(|_| Failure::Message)?;
        let (prior, config) = (request.prior.unwrap_or_default(), request.config.unwrap_or_default());
        if prior.is_null() || config.is_null() || request.proposed.is_none_or(|proposed| proposed.is_null()) {
            return Ok(None);
        }
        let type_name = request.type_name;
        let mut enforced = None;
        if self.has_rule_for(&type_name) {
            enforced = self.enforce(&*schema.resource_type(&type_name)?, &prior, &config, present)?;
        }
        Ok(Some(Update { type_name, prior, config, enforced }))
    }

    fn enforce(
        &self,
        of_type: &ResourceType,
        prior: &Encoded,
        config: &Encoded,
        present: Option<&Encoded>,
    ) -> Result<Option<Enforced>, Failure> {
        let (prior, config) = (decode(of_type, prior, "state")?, decode(of_type, config, "configuration")?);
        let resource = &of_type.resource;
        if self.rules.options_without_enforced(resource, Some(prior.view()), Some(config.view())).is_none() {
            log::debug!("event=rules type={} decision=no-rule-in-force", resource.type_name);
            return Ok(None);
        }
        let options = self.rules.options(resource, Some(prior.view()), Some(config.view()));
        let present = present.map(|present| decode(of_type, present, "present state")).transpose()?;
        let kept =
            keep(present.as_ref().unwrap_or(&prior), &config, &options).map_err(|_| Failure::TooLarge)?;
        let mut rewritten = None;
        if !kept.value.view().is_identical(config.view()) {
            rewritten =
                Some(conform(of_type.declared.view(), kept.value.view()).map_err(|_| Failure::TooLarge)?);
        }
        Ok(Some(Enforced { prior, config, options, kept, rewritten }))
    }
}

/// The provider's answer to a request to read, or the message of its error.
pub(super) type ReadOutcome = Result<Bytes, String>;

/// `None` if the resource is gone.
fn present_state(read: ReadOutcome) -> Result<Option<Encoded>, Failure> {
    let response = ReadResponse::decode(read.map_err(Failure::Unread)?).map_err(|_| Failure::Message)?;
    match Diagnostic::first_error(&response.diagnostics) {
        Some(error) => Err(Failure::Unread(error.summary.clone())),
        None => Ok(response.state.filter(|state| !state.is_null())),
    }
}

/// The plan with its empty values restored, if it has lost any.
fn restored(of_type: &ResourceType, update: &Update, planned: &Encoded) -> Result<Option<Encoded>, Failure> {
    let (prior, planned) = (decode(of_type, &update.prior, "state")?, decode(of_type, planned, "plan")?);
    let is_provisional = decode(of_type, &update.config, "configuration")?.view().contains_unknown();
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
    let planned = decode(of_type, planned, "plan")?;
    let check_against = |config: &Value| {
        let values =
            Planned { prior: Some(enforced.prior.view()), config: config.view(), planned: planned.view() };
        validity::check(of_type.declared.view(), Form::Block, values)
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

/// `role` names the value in an error.
fn decode(of_type: &ResourceType, value: &Encoded, role: &'static str) -> Result<Value, Failure> {
    if value.msgpack.is_empty() {
        return value.json.parse().map_err(|_| Failure::Value(role));
    }
    cty::decode(&value.msgpack, Some(of_type.schema.view())).map_err(|_| Failure::Value(role))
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
    let ChangeRequest { prior, private, .. } = ChangeRequest::decode(request.clone()).unwrap_or_default();
    let ApplyRequest { identity, .. } = ApplyRequest::decode(request).unwrap_or_default();
    ApplyResponse { state: prior, private, diagnostics: vec![diagnostic(failure)], identity }
        .encode_to_vec()
        .into()
}

fn diagnostic(failure: &Failure) -> Diagnostic {
    let mut detail = format!("The resource was left as it is, because {failure}.");
    if let Failure::Doubt(doubts) = failure {
        // The engine wraps a line unless it is indented.
        detail.extend(doubts.keys().iter().map(|key| format!("\n\n  {}", key.replace('\n', "\n  "))));
    }
    notices::error("setwise has stopped this resource", detail)
}
