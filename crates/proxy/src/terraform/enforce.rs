//! Which rules hold for the resource of a call, and what they make of its configuration.

use setwise_diff::{Options, Rules};
use setwise_formats::codec::cty;
use setwise_ignore::{Carry, Ruleset};
use setwise_model::{Builder, Form, Kind, Resource, SchemaRef, Value, ValueRef, pointer_token};

use super::census::Sighting;
use super::conform::conform;
use super::failure::Failure;
use super::schema::ResourceType;
use super::wire::Encoded;
use crate::logic::{Kept, build, keep};

/// The rules in force for one resource, and their result.
pub(super) struct Enforced {
    /// The resource that values are kept from.
    pub(super) existing: Value,
    pub(super) config: Value,
    pub(super) options: Options,
    pub(super) kept: Kept,
    /// The configuration for the provider, if it is not the user's.
    pub(super) rewritten: Option<Value>,
}

impl Enforced {
    /// `None` if no rule is in force.
    pub(super) fn of(
        rules: &Ruleset,
        of_type: &ResourceType,
        address: &str,
        existing: Value,
        config: &Value,
    ) -> Result<Option<Self>, Failure> {
        let Some(options) = options_in_force(rules, of_type, address, &existing) else {
            log::debug!("event=rules type={} decision=no-rule-in-force", of_type.resource.type_name);
            return Ok(None);
        };
        let kept = Kept::nothing(config.clone());
        let mut enforced = Self { existing, config: config.clone(), options, kept, rewritten: None };
        enforced.keep_from(&enforced.existing.clone(), of_type)?;
        Ok(Some(enforced))
    }

    pub(super) fn keep_from(&mut self, source: &Value, of_type: &ResourceType) -> Result<(), Failure> {
        self.kept = keep(source, &self.config, &self.options).map_err(|_| Failure::TooLarge)?;
        self.rewritten = None;
        if !self.kept.value.view().is_identical(self.config.view()) {
            let conformed = conform(of_type.declared.view(), self.kept.value.view());
            self.rewritten = Some(conformed.map_err(|_| Failure::TooLarge)?);
        }
        Ok(())
    }

    /// The top-level blocks that the configuration leaves out, where some existing ones are kept and others are not.
    ///
    /// The legacy SDK does not say whether such blocks are computed. If they are, they belong to others, and to
    /// configure the kept ones would remove the rest. Only a plan without the rules tells.
    pub(super) fn blocks_in_doubt(&self, schema: SchemaRef<'_>) -> Result<Vec<String>, Failure> {
        let mut names = Vec::new();
        for addition in self.kept.additions.iter().filter(|_| schema.is_legacy()) {
            let (configured, existing) = (array_of(addition.to()), array_of(addition.old_place()));
            let is_left_out = self.config.view().pointer(configured).is_some_and(is_empty_array);
            let kept =
                self.kept.additions.iter().filter(|other| array_of(other.old_place()) == existing).count();
            let all = self.existing.view().pointer(existing).map_or(0, |array| array.children().len());
            let steps: Vec<_> = configured.split('/').skip(1).collect();
            if !is_left_out || kept == all || !leads_to_blocks(schema, &steps) {
                continue;
            }
            match steps[..] {
                [name] => names.push(name.to_owned()),
                _ => return Err(Failure::UnsureOfBlocks(addition.rule().to_owned())),
            }
        }
        Ok(names)
    }

    /// Keeps nothing in those of the blocks that the provider's `plan` leaves as they are.
    pub(super) fn leave_to_provider(
        &mut self,
        blocks: &[String],
        plan: &Value,
        of_type: &ResourceType,
    ) -> Result<(), Failure> {
        let count =
            |resource: &Value, name: &str| resource.view().get(name).map(|blocks| blocks.children().len());
        let write_member = |out: &mut Builder, member: ValueRef<'_>| {
            let name = member.key();
            let is_computed =
                blocks.iter().any(|block| block == name) && count(plan, name) == count(&self.existing, name);
            out.value(self.config.view().get(name).filter(|_| is_computed).unwrap_or(member));
        };
        let source =
            build(|out| out.map(self.existing.view(), write_member)).map_err(|_| Failure::TooLarge)?;
        self.keep_from(&source, of_type)
    }

    /// Fails if a kept element would move a secret away from the index at which the engine marks it.
    pub(super) fn refuse_shifted_secrets(
        &self,
        schema: SchemaRef<'_>,
        sighting: &Sighting,
    ) -> Result<(), Failure> {
        // The engine marks a field that the schema calls sensitive wherever it stands.
        let by_index = sighting.secrets.iter().filter(|steps| !is_sensitive_field(schema, steps));
        for secret in by_index {
            if let Some(shift) = self.kept.shifts().find(|shift| moves(shift, secret)) {
                return Err(Failure::ShiftsSecret(shift.rule().to_owned()));
            }
        }
        Ok(())
    }
}

/// `None` if no enforced rule holds for the resource.
pub(super) fn options_in_force(
    rules: &Ruleset,
    of_type: &ResourceType,
    address: &str,
    existing: &Value,
) -> Option<Options> {
    let mut resource = Resource::new(address, &of_type.resource.type_name);
    resource.schema = Some(of_type.schema.clone());
    rules.options_without_enforced(&resource, Some(existing.view()), None)?;
    Some(rules.options(&resource, Some(existing.view()), None))
}

/// The pointer to the array that has the element at `pointer`.
fn array_of(pointer: &str) -> &str {
    pointer.rsplit_once('/').map_or("", |(array, _)| array)
}

fn is_empty_array(value: ValueRef<'_>) -> bool {
    value.kind() == Kind::Array && value.children().len() == 0
}

fn step_into<'s>(schema: SchemaRef<'s>, step: &str) -> Option<SchemaRef<'s>> {
    schema.field(step).map(|field| field.schema()).or(schema.element())
}

fn leads_to_blocks(schema: SchemaRef<'_>, steps: &[&str]) -> bool {
    let Some((name, way)) = steps.split_last() else { return false };
    let parent = way.iter().try_fold(schema, |schema, step| step_into(schema, step));
    parent.and_then(|parent| parent.field(name)).is_some_and(|field| field.form() == Form::Block)
}

fn is_sensitive_field(mut schema: SchemaRef<'_>, steps: &[String]) -> bool {
    for step in steps {
        if schema.field(step).is_some_and(|field| field.is_sensitive()) {
            return true;
        }
        let Some(inner) = step_into(schema, step) else { return false };
        schema = inner;
    }
    false
}

/// Whether the secret lies in an element that stands at or behind the place of the added one.
fn moves(shift: &Carry, secret: &[String]) -> bool {
    let index_in = |text: &str| text.split('/').next().and_then(|index| index.parse::<usize>().ok());
    let list = format!("{}/", array_of(shift.to()));
    let secret: String = secret.iter().map(|step| format!("/{}", pointer_token(step))).collect();
    match (secret.strip_prefix(&list).and_then(index_in), shift.to().strip_prefix(&list).and_then(index_in)) {
        (Some(secret), Some(added)) => secret >= added,
        _ => false,
    }
}

/// `role` names the value in an error.
pub(super) fn decode(of_type: &ResourceType, value: &Encoded, role: &'static str) -> Result<Value, Failure> {
    if value.msgpack.is_empty() {
        return value.json.parse().map_err(|_| Failure::Value(role));
    }
    cty::decode(&value.msgpack, Some(of_type.schema.view())).map_err(|_| Failure::Value(role))
}

pub(super) fn encode(value: &Value) -> Result<Encoded, Failure> {
    let msgpack = cty::encode(value.view()).map_err(|_| Failure::Bug)?;
    Ok(Encoded { msgpack: msgpack.into(), json: String::new() })
}
