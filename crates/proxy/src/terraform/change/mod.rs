//! Edits the messages that plan and apply a change. Bytes go in and bytes come out; nothing here waits.

mod subject;

use std::collections::HashSet;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use parking_lot::Mutex;
use prost::Message;
use setwise_diff::Options;
use setwise_formats::ChangeNotes;
use setwise_ignore::Ruleset;
use setwise_model::{Form, Value};

use self::subject::Subject;
use super::census::{Census, digests};
use super::enforce::{Enforced, decode, encode};
use super::failure::{Failure, Need};
use super::notices::{self, Notices};
use super::proposed::propose;
use super::schema::{ProviderSchema, ResourceType};
use super::validity::{self, Planned};
use super::wire::{
    ApplyRequest, ChangeRequest, Diagnostic, Encoded, PlanResponse, ReadRequest, ReadResponse,
};
use crate::logic::{MeantGlobs, Stops, changed_outside, restore};
use crate::transport::replace_fields;

/// The rules for one engine, and what it has been told.
pub(super) struct Editor {
    rules: Ruleset,
    /// Those that hold for a replacement.
    replacing_rules: Ruleset,
    restores: bool,
    purpose: Purpose,
    /// Or why there can be none.
    census: OnceLock<Result<Census, String>>,
    /// The addresses of the replaced resources that have been read once more, and found as the plan has them.
    rechecked: Mutex<HashSet<String>>,
    notices: Mutex<Notices>,
    meant_globs: Mutex<MeantGlobs>,
    needs_seal: AtomicBool,
    stops: Mutex<Stops>,
}

/// What an engine makes its plan for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Deploying,
    /// The plan goes into a file, and with it notes for its review and its apply.
    Saving,
    ApplyingSaved,
    /// The engine first makes an ordinary plan and drops it. A doubt in that one decides nothing.
    Destroying,
    /// `console -plan` never refreshes. So that it shows what an apply would keep, setwise reads the resource itself.
    Asking,
    /// The state of a test is in the engine's memory, so no survey can be made of it.
    Testing,
    /// The plan is setwise's own, and is never applied.
    Surveying,
}

impl Purpose {
    fn decides_nothing(self) -> bool {
        matches!(self, Self::Destroying | Self::Surveying)
    }
}

/// What has been found out for a request to plan, each after a [`Need`].
#[derive(Clone, Default)]
pub(super) struct Answers {
    pub(super) read: Option<ReadOutcome>,
    pub(super) bare_plan: Option<Bytes>,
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
    /// The address, if the resource is being replaced.
    replaced: Option<String>,
}

impl Recheck {
    pub(super) fn request(&self) -> Bytes {
        self.request.encode_to_vec().into()
    }
}

/// A request to plan, on its way to the provider.
pub(super) struct Planning {
    message: Bytes,
    subject: Subject,
}

impl Planning {
    pub(super) fn request(&self) -> Bytes {
        self.message.clone()
    }
}

impl Editor {
    pub(super) fn new(rules: Ruleset, restores: bool) -> Self {
        Self {
            replacing_rules: rules.for_replacements(),
            rules,
            restores,
            purpose: Purpose::Deploying,
            census: OnceLock::new(),
            rechecked: Mutex::default(),
            notices: Mutex::default(),
            meant_globs: Mutex::default(),
            needs_seal: AtomicBool::new(false),
            stops: Mutex::default(),
        }
    }

    pub(super) fn for_purpose(self, purpose: Purpose) -> Self {
        if purpose == Purpose::Testing {
            self.set_census(Err(
                "under `test`, only the engine has the state. Choose the resources with `where` or `like`"
                    .to_owned(),
            ));
        }
        Self { purpose, ..self }
    }

    pub(super) fn set_census(&self, census: Result<Census, String>) {
        _ = self.census.set(census);
    }

    pub(super) fn has_rule_for(&self, type_name: &str) -> bool {
        self.rules.rules().any(|rule| rule.is_enforced() && rule.matches_type(type_name))
    }

    /// Whether the bare engine would apply the plan wrongly.
    pub(super) fn needs_seal(&self) -> bool {
        self.needs_seal.load(Ordering::Relaxed)
    }

    /// What there is to say of the rules once all resources have been seen.
    pub(super) fn warnings(&self) -> Vec<String> {
        let mut warnings = self.meant_globs.lock().warnings();
        let Some(Ok(census)) = self.census.get() else { return warnings };
        for rule in self.rules.rules() {
            if let Some((glob, address)) = rule.address_glob().zip(census.near_miss(rule)) {
                warnings.push(format!("the address {glob} does not match {address}, whose instance keys it lacks; put * in their place"));
            }
        }
        warnings
    }

    pub(super) fn note_stop(&self, failure: &Failure) {
        let doubts = match failure {
            Failure::Needs(_) => return,
            Failure::Doubt(doubts) => Some(doubts),
            _ => None,
        };
        log::debug!("event=stop cause={:?}", failure.to_string());
        self.stops.lock().add(failure.to_string(), doubts);
    }

    /// Why resources were kept from changing, if any was.
    pub(super) fn stops(&self) -> Option<Stops> {
        Some(self.stops.lock().clone()).filter(|stops| !stops.is_empty())
    }

    /// Puts the kept values into the configuration and into the proposal. A provider looks at both.
    pub(super) fn before_plan(
        &self,
        schema: &ProviderSchema,
        message: Bytes,
        answers: &Answers,
    ) -> Result<Planning, Failure> {
        let mut message = without_notes(message)?;
        let mut subject = self.subject(schema, &message)?;
        let Subject { type_name, prior, enforced: Some(enforced), .. } = &mut subject else {
            return Ok(Planning { message, subject });
        };
        let of_type = schema.resource_type(type_name)?;
        let is_update = !prior.is_null();
        if is_update && self.purpose == Purpose::Asking {
            let Some(read) = answers.read.clone() else {
                // In a request to plan, that number belongs to another field.
                let request = ReadRequest { identity: None, ..read_request(&message, prior)? };
                return Err(Failure::Needs(Need::Read(request.encode_to_vec().into())));
            };
            if let Some(present) = present_state(read)? {
                enforced.keep_from(&decode(&of_type, &present, "present state")?, &of_type)?;
            }
        }
        let blocks = enforced.blocks_in_doubt(of_type.declared.view())?;
        if is_update && !blocks.is_empty() {
            let answer =
                answers.bare_plan.clone().ok_or_else(|| Failure::Needs(Need::BarePlan(message.clone())))?;
            let response = PlanResponse::decode(answer).map_err(|_| Failure::Message)?;
            let planned = response.planned.filter(|planned| !planned.is_null());
            let planned = planned.ok_or_else(|| Failure::UnsureOfBlocks(blocks.join(", ")))?;
            enforced.leave_to_provider(&blocks, &decode(&of_type, &planned, "plan")?, &of_type)?;
        }

        enforced.kept.trace(type_name);
        if !self.purpose.decides_nothing() {
            enforced.kept.refuse_doubts(type_name).map_err(Failure::Doubt)?;
        }
        self.needs_seal.fetch_or(enforced.kept.is_undecided, Ordering::Relaxed);
        if let Some(config) = &enforced.rewritten {
            let prior = if is_update {
                enforced.existing.clone()
            } else {
                decode(&of_type, &Encoded::null(), "state")?
            };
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
        self.refuse_shifted_secrets(&of_type, &subject)?;
        Ok(Planning { message, subject })
    }

    /// Restores empty values or answers for the plan's validity, as the provider's SDK needs, and adds notices.
    pub(super) fn after_plan(
        &self,
        schema: &ProviderSchema,
        planning: &Planning,
        message: Bytes,
    ) -> Result<Bytes, Failure> {
        let subject = &planning.subject;
        let is_update = !subject.prior.is_null();
        if subject.config.is_null()
            || !is_update && !self.keeps_on_replace(&subject.type_name) && self.purpose != Purpose::Surveying
        {
            return Ok(message);
        }
        let response = PlanResponse::decode(message.clone()).map_err(|_| Failure::Message)?;
        let has_failed = Diagnostic::first_error(&response.diagnostics).is_some();
        let planned = response.planned.unwrap_or_default();
        if has_failed || planned.is_null() {
            return Ok(message);
        }

        let (mut edit, mut replaced_fields) = (PlanResponse::default(), Vec::new());
        let is_replaced = !response.replace_paths.is_empty();
        if is_update && response.is_legacy && self.restores && !is_replaced && planned != subject.prior {
            edit.planned = restored(&*schema.resource_type(&subject.type_name)?, subject, &planned)?;
            replaced_fields.extend(edit.planned.as_ref().map(|_| PlanResponse::PLANNED));
        }
        if let Some(enforced) = &subject.enforced {
            if !response.is_legacy {
                let prior = is_update.then_some(&enforced.existing);
                answer_for_validity(
                    &*schema.resource_type(&subject.type_name)?,
                    enforced,
                    prior,
                    &planned,
                    &mut edit,
                )?;
            }
            if !self.purpose.decides_nothing() {
                let identity =
                    subject.replaced.as_ref().map_or(&subject.prior, |replaced| &replaced.existing);
                let resource = (subject.type_name.as_str(), &identity.msgpack[..]);
                edit.diagnostics.extend(self.notices.lock().about(resource, &enforced.kept, subject.fate));
            }
        }
        if let Some(notes) = self.notes(schema, subject)? {
            edit.private = notes.after(&response.private).into();
            replaced_fields.push(PlanResponse::PRIVATE);
            // The engine hands a replacement's private bytes to the provider, and only setwise takes the notes out.
            self.needs_seal.fetch_or(subject.replaced.is_some(), Ordering::Relaxed);
        }
        log::trace!(
            "event=planned type={} restored={} check_waived={}",
            subject.type_name,
            edit.planned.is_some(),
            edit.is_legacy
        );
        replace_fields(&message, &replaced_fields, &edit).ok_or(Failure::Message)
    }

    /// What a plan that goes into a file is to hold of this change.
    fn notes(&self, schema: &ProviderSchema, subject: &Subject) -> Result<Option<ChangeNotes>, Failure> {
        let mut notes = ChangeNotes::default();
        let may_be_created = match self.purpose {
            Purpose::Saving => subject.prior.is_null(),
            Purpose::Surveying => self.keeps_on_replace(&subject.type_name),
            _ => return Ok(None),
        };
        if may_be_created {
            let of_type = schema.resource_type(&subject.type_name)?;
            let config = decode(&of_type, &subject.config, "configuration")?;
            notes.configured = Some(digests(of_type.declared.view(), &config));
        }
        notes.kept.extend(subject.enforced.iter().flat_map(|enforced| enforced.kept.places.iter().cloned()));
        Ok(Some(notes).filter(|notes| *notes != ChangeNotes::default()))
    }

    /// Gives the provider the configuration that it planned with, since it may read it again.
    pub(super) fn before_apply(&self, schema: &ProviderSchema, message: Bytes) -> Result<Applying, Failure> {
        let mut message = without_notes(message)?;
        let Subject { type_name, prior, config, enforced, replaced, .. } = self.subject(schema, &message)?;
        if config.is_null() {
            let recheck = self.recheck_of_deletion(schema, &type_name, &prior, &message)?;
            return Ok(Applying { message, recheck });
        }
        let Some(mut enforced) = enforced else { return Ok(Applying { message, recheck: None }) };
        let of_type = schema.resource_type(&type_name)?;
        let blocks = enforced.blocks_in_doubt(of_type.declared.view())?;
        if !prior.is_null() && !blocks.is_empty() {
            let planned = ChangeRequest::decode(message.clone()).map_err(|_| Failure::Message)?.proposed;
            enforced.leave_to_provider(
                &blocks,
                &decode(&of_type, &planned.unwrap_or_default(), "plan")?,
                &of_type,
            )?;
        }
        enforced.kept.refuse_doubts(&type_name).map_err(Failure::Doubt)?;
        let request = match &replaced {
            Some(replaced) => ReadRequest {
                identity: None,
                private: Bytes::new(),
                ..read_request(&message, &replaced.existing)?
            },
            None => read_request(&message, &prior)?,
        };
        if let Some(config) = &enforced.rewritten {
            let edit = ChangeRequest { config: Some(encode(config)?), ..Default::default() };
            message = replace_fields(&message, &[ChangeRequest::CONFIG], &edit).ok_or(Failure::Message)?;
        }
        let replaced = replaced.map(|replaced| replaced.address);
        let is_due = replaced.as_ref().is_none_or(|address| !self.rechecked.lock().contains(address));
        let recheck = Recheck { request, prior: enforced.existing, options: enforced.options, replaced };
        Ok(Applying { message, recheck: is_due.then_some(recheck) })
    }

    /// Fails unless every covered value still is what the plan took it for.
    pub(super) fn after_read(
        &self,
        schema: &ProviderSchema,
        recheck: &Recheck,
        read: ReadOutcome,
    ) -> Result<(), Failure> {
        // Of a resource that is gone, no value can be undone. The provider says what it makes of the update.
        if let Some(state) = present_state(read)? {
            let type_name = &recheck.request.type_name;
            let now = decode(&*schema.resource_type(type_name)?, &state, "present state")?;
            let rules =
                changed_outside(&recheck.prior, &now, &recheck.options).map_err(|_| Failure::TooLarge)?;
            log::debug!("event=read-before-apply type={type_name} changed={rules:?}");
            if !rules.is_empty() {
                return Err(Failure::ChangedOutside(Vec::from_iter(rules).join(", ")));
            }
        }
        self.rechecked.lock().extend(recheck.replaced.clone());
        Ok(())
    }
}

/// A request in which the private bytes are the provider's own again.
fn without_notes(message: Bytes) -> Result<Bytes, Failure> {
    let ChangeRequest { private, .. } =
        ChangeRequest::decode(message.clone()).map_err(|_| Failure::Message)?;
    let (own, _) = ChangeNotes::split(&private);
    if own.len() == private.len() {
        return Ok(message);
    }
    let edit = ChangeRequest { private: private.slice_ref(own), ..Default::default() };
    replace_fields(&message, &[ChangeRequest::PRIVATE], &edit).ok_or(Failure::Message)
}

/// The request to read the resource that a request to plan or to apply is about.
fn read_request(message: &Bytes, state: &Encoded) -> Result<ReadRequest, Failure> {
    let ChangeRequest { type_name, private, .. } =
        ChangeRequest::decode(message.clone()).map_err(|_| Failure::Message)?;
    let ApplyRequest { provider_meta, identity } =
        ApplyRequest::decode(message.clone()).map_err(|_| Failure::Message)?;
    Ok(ReadRequest { type_name, state: Some(state.clone()), private, provider_meta, identity })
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
fn restored(of_type: &ResourceType, update: &Subject, planned: &Encoded) -> Result<Option<Encoded>, Failure> {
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
    prior: Option<&Value>,
    planned: &Encoded,
    edit: &mut PlanResponse,
) -> Result<(), Failure> {
    let Some(rewritten) = &enforced.rewritten else { return Ok(()) };
    let planned = decode(of_type, planned, "plan")?;
    let check_against = |config: &Value| {
        let values =
            Planned { prior: prior.map(Value::view), config: config.view(), planned: planned.view() };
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
