//! Tells which resource a call is about, as far as the rules need to know.

use bytes::Bytes;
use prost::Message;
use setwise_ignore::Ruleset;
use setwise_model::Value;

use super::super::census::{Census, Sighting, digests};
use super::super::enforce::{Enforced, decode, options_in_force};
use super::super::failure::{Failure, Need};
use super::super::notices::Fate;
use super::super::schema::{ProviderSchema, ResourceType};
use super::super::wire::{ChangeRequest, Encoded};
use super::{Editor, Purpose, Recheck, read_request};

/// The resource of a request to plan or to apply.
pub(super) struct Subject {
    pub(super) type_name: String,
    /// Null in a creation, and so in the second half of a replacement.
    pub(super) prior: Encoded,
    /// Null in a deletion.
    pub(super) config: Encoded,
    /// `None` if no rule is in force for it.
    pub(super) enforced: Option<Enforced>,
    /// The resource that a creation replaces. It is known only for a type with a rule that holds for replacements.
    pub(super) replaced: Option<Replaced>,
    pub(super) fate: Fate,
}

pub(super) struct Replaced {
    pub(super) address: String,
    pub(super) existing: Encoded,
}

impl Editor {
    pub(super) fn subject(&self, schema: &ProviderSchema, message: &Bytes) -> Result<Subject, Failure> {
        let request = ChangeRequest::decode(message.clone())?;
        let is_deletion = request.proposed.is_none_or(|proposed| proposed.is_null());
        let mut subject = Subject {
            type_name: request.type_name,
            prior: request.prior.unwrap_or_default(),
            config: request.config.filter(|_| !is_deletion).unwrap_or_default(),
            enforced: None,
            replaced: None,
            fate: Fate::LostIfReplaced,
        };
        if subject.config.is_null() || !self.has_rule_for(&subject.type_name) {
            return Ok(subject);
        }
        if !subject.prior.is_null() {
            self.enforce_in_update(&*schema.resource_type(&subject.type_name)?, &mut subject)?;
        } else if self.keeps_on_replace(&subject.type_name) && !self.purpose.decides_nothing() {
            self.enforce_in_creation(&*schema.resource_type(&subject.type_name)?, &mut subject)?;
        }
        Ok(subject)
    }

    /// In a test, nothing tells a replacement from a creation.
    pub(super) fn keeps_on_replace(&self, type_name: &str) -> bool {
        self.purpose != Purpose::Testing
            && self.rules.rules().any(|rule| rule.keeps_on_replace() && rule.matches_type(type_name))
    }

    fn enforce_in_update(&self, of_type: &ResourceType, subject: &mut Subject) -> Result<(), Failure> {
        let prior = decode(of_type, &subject.prior, "state")?;
        let config = decode(of_type, &subject.config, "configuration")?;
        self.meant_globs.lock().look_at(&self.rules, &subject.type_name, &prior);

        let mut address = "";
        let needs_address = self
            .rules
            .rules()
            .any(|rule| rule.address_glob().is_some() && rule.matches_type(&subject.type_name));
        if needs_address && !self.purpose.decides_nothing() {
            let candidates = self.existing_as(&subject.type_name, &subject.prior)?;
            let (sighting, enforced) =
                agreed(&self.rules, of_type, &candidates, |_| Ok(Some(prior.clone())), &config)?;
            (address, subject.enforced) = (&sighting.address, enforced);
        } else {
            subject.enforced = Enforced::of(&self.rules, of_type, address, prior.clone(), &config)?;
        }
        if let Some(enforced) =
            subject.enforced.as_ref().filter(|_| self.keeps_on_replace(&subject.type_name))
        {
            let in_replacement = Enforced::of(&self.replacing_rules, of_type, address, prior, &config)?;
            subject.fate = match in_replacement {
                Some(other) if other.kept.places == enforced.kept.places => Fate::KeptIfReplaced,
                Some(other) if !other.kept.places.is_empty() => Fate::PartlyLostIfReplaced,
                _ => Fate::LostIfReplaced,
            };
        }
        Ok(())
    }

    fn enforce_in_creation(&self, of_type: &ResourceType, subject: &mut Subject) -> Result<(), Failure> {
        let census = self.census()?;
        let config = decode(of_type, &subject.config, "configuration")?;
        let mut candidates =
            census.configured_as(&subject.type_name, &digests(of_type.declared.view(), &config));
        let all = census.of_type(&subject.type_name);
        if self.purpose == Purpose::ApplyingSaved && candidates.is_empty() {
            for sighting in all.iter().filter(|sighting| sighting.is_replaced) {
                self.refuse_bare_replacement(of_type, sighting)?;
            }
            return Ok(());
        }
        if candidates.is_empty() {
            let may_replace =
                census.error.is_some() || all.iter().any(|sighting| sighting.existing.is_some());
            return if may_replace { Err(not_found(census)) } else { Ok(()) };
        }
        let is_created = |sighting: &&Sighting| sighting.is_replaced || sighting.existing.is_none();
        if !self.may_replace_more() && candidates.iter().any(is_created) {
            candidates.retain(is_created);
        }
        let existing_of = |sighting: &Sighting| {
            sighting.existing.as_ref().map(|existing| decode(of_type, existing, "state")).transpose()
        };
        let (sighting, enforced) = agreed(&self.replacing_rules, of_type, &candidates, existing_of, &config)?;
        let replaced = [sighting].into_iter().chain(candidates.iter().copied()).find_map(|sighting| {
            Some(Replaced { address: sighting.address.clone(), existing: sighting.existing.clone()? })
        });
        (subject.enforced, subject.replaced, subject.fate) = (enforced, replaced, Fate::Replaced);
        Ok(())
    }

    /// Whether this plan can replace a resource that the survey does not, since it keeps fewer values.
    fn may_replace_more(&self) -> bool {
        self.rules.rules().any(|rule| rule.address_glob().is_some())
    }

    /// A replacement that deletes first must be stopped before that, if its values are no longer the plan's.
    pub(super) fn recheck_of_deletion(
        &self,
        schema: &ProviderSchema,
        type_name: &str,
        prior: &Encoded,
        message: &Bytes,
    ) -> Result<Option<Recheck>, Failure> {
        // To plan a replacement, this run would have taken a census.
        let may_be_replaced =
            self.purpose == Purpose::ApplyingSaved || self.census.get().is_some_and(Result::is_ok);
        if !may_be_replaced || !self.keeps_on_replace(type_name) {
            return Ok(None);
        }
        let of_type = schema.resource_type(type_name)?;
        for sighting in self.census()?.existing_as(type_name, prior) {
            if self.purpose == Purpose::ApplyingSaved && sighting.is_replaced {
                self.refuse_bare_replacement(&of_type, sighting)?;
            }
            if sighting.configured.is_none() || self.rechecked.lock().contains(&sighting.address) {
                continue;
            }
            let existing = decode(&of_type, sighting.existing.as_ref().unwrap_or(prior), "state")?;
            if let Some(options) =
                options_in_force(&self.replacing_rules, &of_type, &sighting.address, &existing)
            {
                let (request, replaced) = (read_request(message, prior)?, Some(sighting.address.clone()));
                return Ok(Some(Recheck { request, prior: existing, options, replaced }));
            }
        }
        Ok(None)
    }

    fn refuse_bare_replacement(&self, of_type: &ResourceType, sighting: &Sighting) -> Result<(), Failure> {
        let (Some(existing), None) = (&sighting.existing, &sighting.configured) else { return Ok(()) };
        let existing = decode(of_type, existing, "state")?;
        match options_in_force(&self.replacing_rules, of_type, &sighting.address, &existing) {
            Some(_) => Err(Failure::PlannedBare),
            None => Ok(()),
        }
    }

    /// Only the engine knows which values are secret, and a census has its marks.
    pub(super) fn refuse_shifted_secrets(
        &self,
        of_type: &ResourceType,
        subject: &Subject,
    ) -> Result<(), Failure> {
        let Some(enforced) = &subject.enforced else { return Ok(()) };
        // A saved plan has been checked, and its apply prints no values.
        if enforced.kept.shifts().next().is_none()
            || self.purpose.decides_nothing()
            || self.purpose == Purpose::ApplyingSaved
        {
            return Ok(());
        }
        let existing = subject.replaced.as_ref().map_or(&subject.prior, |replaced| &replaced.existing);
        let candidates = self.existing_as(&subject.type_name, existing)?;
        candidates
            .into_iter()
            .try_for_each(|sighting| enforced.refuse_shifted_secrets(of_type.declared.view(), sighting))
    }

    fn census(&self) -> Result<&Census, Failure> {
        let census = self.census.get().ok_or(Failure::Needs(Need::Census))?;
        census.as_ref().map_err(|cause| Failure::NoAddress(cause.clone()))
    }

    /// At least one instance.
    fn existing_as(&self, type_name: &str, value: &Encoded) -> Result<Vec<&Sighting>, Failure> {
        let census = self.census()?;
        let candidates = census.existing_as(type_name, value);
        if candidates.is_empty() { Err(not_found(census)) } else { Ok(candidates) }
    }
}

fn not_found(census: &Census) -> Failure {
    Failure::NoAddress(match &census.error {
        Some(error) => format!("its own plan has failed: {error}"),
        None => "the resource was another in a plan that it made a moment ago. Try again".to_owned(),
    })
}

/// What the rules make of a configuration, if that is the same whichever of the candidates it belongs to.
fn agreed<'c>(
    rules: &Ruleset,
    of_type: &ResourceType,
    candidates: &[&'c Sighting],
    existing_of: impl Fn(&Sighting) -> Result<Option<Value>, Failure>,
    config: &Value,
) -> Result<(&'c Sighting, Option<Enforced>), Failure> {
    let mut chosen: Option<(&Sighting, Option<Enforced>)> = None;
    for &sighting in candidates {
        let enforced = match existing_of(sighting)? {
            Some(existing) => Enforced::of(rules, of_type, &sighting.address, existing, config)?,
            None => None,
        };
        if let Some((first, other)) = &chosen
            && outcome(other) != outcome(&enforced)
        {
            return Err(Failure::Twins(first.address.clone(), sighting.address.clone()));
        }
        if chosen.as_ref().is_none_or(|(_, other)| other.is_none() && enforced.is_some()) {
            chosen = Some((sighting, enforced));
        }
    }
    chosen.ok_or(Failure::Bug)
}

/// The configuration for the provider if it is not the user's, and whether it is in doubt.
fn outcome(enforced: &Option<Enforced>) -> (Option<&Value>, bool) {
    match enforced {
        Some(enforced) => (enforced.rewritten.as_ref(), !enforced.kept.doubts.is_empty()),
        None => (None, false),
    }
}
