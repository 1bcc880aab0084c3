//! Spares a provider work whose result is known. That rests on its code, so `data/checked.json` lists where it holds.
//!
//! No plan is ever answered in the provider's place, since its settings are an input too. Nor is a read, which finds drift.

use std::collections::HashSet;
use std::sync::LazyLock;

use bytes::Bytes;
use prost::Message;
use serde::Deserialize;
use setwise_formats::codec::cty;
use setwise_model::{Builder, Form, Kind, SchemaRef, Shape, Value, ValueRef};

use super::super::enforce::{decode, encode};
use super::super::schema::ProviderSchema;
use super::super::wire::{ChangeRequest, Deferral, Encoded, FirstValue, PlanResponse, UpgradeRequest};
use crate::logic::build;
use crate::transport::replace_fields;

/// The legacy SDK takes numbers through a double, which holds every integer below this.
const MAX_EXACT: u64 = 1 << 53;

#[derive(Deserialize)]
struct Checked {
    providers: Vec<String>,
    versions: String,
    types: Vec<String>,
    /// The set of blocks that the provider plans one by one.
    set: String,
}

impl Checked {
    fn covers(&self, provider: &str, version: &str) -> bool {
        let (range, version) = (semver::VersionReq::parse(&self.versions), semver::Version::parse(version));
        self.providers.iter().any(|address| address == provider)
            && range.is_ok_and(|range| version.is_ok_and(|version| range.matches(&version)))
    }
}

static CHECKED: LazyLock<Vec<Checked>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../data/checked.json")).expect("a test reads the list")
});

pub(in crate::terraform) fn is_checked(provider: &str, version: &str) -> bool {
    CHECKED.iter().any(|checked| checked.covers(provider, version))
}

/// The name of the set whose unchanged elements this provider need not see, if the type has been checked.
pub(in crate::terraform) fn checked_set(
    provider: &str,
    version: &str,
    type_name: &str,
) -> Option<&'static str> {
    let mut for_type =
        CHECKED.iter().filter(|checked| checked.types.iter().any(|name| name == type_name)).peekable();
    for_type.peek()?;
    let found = for_type.find(|checked| checked.covers(provider, version));
    if found.is_none() {
        log::debug!(
            "event=shortcut name=spare type={type_name} taken=false reason=\"this version has not been checked\""
        );
    }
    found.map(|checked| checked.set.as_str())
}

/// The provider's answer to a request to upgrade a state, if there is nothing to upgrade.
pub(in crate::terraform) fn upgraded(schema: &ProviderSchema, request: &Bytes) -> Option<Bytes> {
    let UpgradeRequest { type_name, version, state } = UpgradeRequest::decode(request.clone()).ok()?;
    let of_type = schema.resource_type(&type_name).ok()?;
    let state: Value = state?.json.parse().ok()?;
    let is_current = version == of_type.version && fits(of_type.declared.view(), state.view());
    log::debug!("event=shortcut name=spare-upgrade type={type_name} taken={is_current}");
    is_current.then(|| Some(FirstValue { value: Some(encode(&state).ok()?) }.encode_to_vec().into()))?
}

/// Whether a value has just the form that the schema gives it, so that the provider would neither add nor convert a thing.
fn fits(schema: SchemaRef<'_>, value: ValueRef<'_>) -> bool {
    match (schema.shape(), value.kind(), schema.element()) {
        (Shape::Dynamic, ..) => false,
        (_, Kind::Null, _) | (Shape::String, Kind::String, _) | (Shape::Bool, Kind::Bool, _) => true,
        (Shape::Number, Kind::Number, _) => value
            .as_number()
            .and_then(|number| number.as_str().parse::<i64>().ok())
            .is_some_and(|number| number.unsigned_abs() < MAX_EXACT),
        (Shape::List | Shape::Set, Kind::Array, Some(element))
        | (Shape::Map, Kind::Object, Some(element)) => {
            value.children().all(|child| child.kind() != Kind::Null && fits(element, child))
        }
        (Shape::Object, Kind::Object, _) => {
            let member_fits = |member: ValueRef<'_>| {
                schema.field(member.key()).is_some_and(|field| match member.kind() {
                    Kind::Null => field.form() != Form::Block && field.schema().shape() != Shape::Dynamic,
                    _ => !field.is_write_only() && fits(field.schema(), member),
                })
            };
            schema.fields().count() == value.children().len() && value.children().all(member_fits)
        }
        _ => false,
    }
}

/// A request to plan, without the elements that are the same in the state, the proposal and the configuration.
pub(in crate::terraform) struct Shrunk {
    pub(in crate::terraform) request: Bytes,
    type_name: String,
    set: &'static str,
    left_out: Vec<Value>,
}

impl Shrunk {
    pub(in crate::terraform) fn of(
        schema: &ProviderSchema,
        message: &Bytes,
        set: &'static str,
    ) -> Option<Self> {
        let ChangeRequest { type_name, prior, proposed, config, .. } =
            ChangeRequest::decode(message.clone()).ok()?;
        let of_type = schema.resource_type(&type_name).ok()?;
        let read = |value: Option<Encoded>| decode(&of_type, &value?, "value").ok();
        let (prior, proposed, config) = (read(prior)?, read(proposed)?, read(config)?);
        let (in_proposal, in_config) = (elements(&proposed, set)?, elements(&config, set)?);
        let is_everywhere = |element: &ValueRef<'_>| {
            !element.contains_unknown()
                && bytes_of(*element)
                    .is_some_and(|bytes| in_proposal.contains(&bytes) && in_config.contains(&bytes))
        };
        // One stays, since to the provider a set with no element is another case.
        let left_out: Vec<_> =
            prior.view().get(set)?.children().filter(is_everywhere).skip(1).map(ValueRef::to_value).collect();
        log::debug!("event=shortcut name=spare-plan type={type_name} elements={}", left_out.len());
        let left_out_bytes: HashSet<_> =
            left_out.iter().filter_map(|element| bytes_of(element.view())).collect();
        let without = |resource: &Value| {
            let is_sent = |element: &ValueRef<'_>| {
                !bytes_of(*element).is_some_and(|bytes| left_out_bytes.contains(&bytes))
            };
            with_elements(resource, set, resource.view().get(set)?.children().filter(is_sent))
        };
        if left_out.is_empty() {
            return None;
        }
        let edit = ChangeRequest {
            prior: Some(without(&prior)?),
            proposed: Some(without(&proposed)?),
            config: Some(without(&config)?),
            ..Default::default()
        };
        let request = replace_fields(
            message,
            &[ChangeRequest::PRIOR, ChangeRequest::PROPOSED, ChangeRequest::CONFIG],
            &edit,
        )?;
        Some(Self { request, type_name, set, left_out })
    }

    /// The answer to the whole request. `None` if the provider has said more than a plan, and must be asked in full.
    pub(in crate::terraform) fn whole_answer(
        &self,
        schema: &ProviderSchema,
        message: &Bytes,
    ) -> Option<Bytes> {
        let response = PlanResponse::decode(message.clone()).ok()?;
        let is_deferred = Deferral::decode(message.clone()).ok()?.reason.is_some();
        if is_deferred || !response.diagnostics.is_empty() || !response.replace_paths.is_empty() {
            return None;
        }
        let of_type = schema.resource_type(&self.type_name).ok()?;
        let planned = decode(&of_type, &response.planned?, "plan").ok()?;
        let sent = planned.view().get(self.set).filter(|set| set.kind() == Kind::Array)?;
        let all = sent.children().chain(self.left_out.iter().map(Value::view));
        let edit =
            PlanResponse { planned: Some(with_elements(&planned, self.set, all)?), ..Default::default() };
        replace_fields(message, &[PlanResponse::PLANNED], &edit)
    }
}

fn bytes_of(element: ValueRef<'_>) -> Option<Vec<u8>> {
    cty::encode(element).ok()
}

fn elements(resource: &Value, set: &str) -> Option<HashSet<Vec<u8>>> {
    resource.view().get(set).filter(|set| set.kind() == Kind::Array)?.children().map(bytes_of).collect()
}

fn with_elements<'v>(
    resource: &Value,
    set: &str,
    elements: impl Iterator<Item = ValueRef<'v>>,
) -> Option<Encoded> {
    let elements: Vec<_> = elements.collect();
    let write_member = |out: &mut Builder, member: ValueRef<'_>| {
        if member.key() != set {
            return out.value(member);
        }
        out.begin_array();
        elements.iter().for_each(|&element| out.value(element));
        out.end();
    };
    encode(&build(|out| out.map(resource.view(), write_member)).ok()?).ok()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::{Value as Json, json};

    use super::super::super::sample;
    use super::super::super::tests::editing::encoded;
    use super::super::super::wire::{Diagnostic, RawState};
    use super::*;

    fn site(elements: &[(&str, u32)]) -> Json {
        let set: Json = elements
            .iter()
            .map(|(name, weight)| json!({"name": name, "serial": null, "weight": weight}))
            .collect();
        json!({"list": null, "login": [], "set": set, "tags": null})
    }

    #[rstest]
    #[case("registry.terraform.io/hashicorp/aws", "6.46.0", Some("rule"))]
    #[case("registry.terraform.io/hashicorp/aws", "7.0.0", None)]
    #[case("example.test/hashicorp/aws", "6.46.0", None)]
    fn only_a_listed_provider_is_spared(
        #[case] provider: &str,
        #[case] version: &str,
        #[case] expected: Option<&str>,
    ) {
        assert_eq!(checked_set(provider, version, "aws_wafv2_web_acl"), expected);
    }

    #[rstest]
    #[case(0, "/tags", json!({"a": "b"}), true)]
    #[case(1, "/tags", json!(null), false)]
    #[case(0, "/login", json!(null), false)]
    #[case(0, "/login", json!([{}]), false)]
    #[case(0, "/login", json!([{"token": "written"}]), false)]
    #[case(0, "/set/0/weight", json!(1.5), false)]
    #[case(0, "/set/0/weight", json!("1"), false)]
    fn only_a_state_that_fits_exactly_needs_no_upgrade(
        #[case] version: i64,
        #[case] pointer: &str,
        #[case] value: Json,
        #[case] fits: bool,
    ) {
        let mut state = site(&[("a", 1)]);
        *state.pointer_mut(pointer).unwrap() = value;
        let request = UpgradeRequest {
            type_name: "depot_site".into(),
            version,
            state: Some(RawState { json: state.to_string() }),
        };
        let answer = upgraded(&sample::schema(), &request.encode_to_vec().into());
        assert_eq!(
            answer.map(|answer| FirstValue::decode(answer).unwrap().value) == Some(encoded(&state)),
            fits
        );
    }

    #[test]
    fn the_unchanged_elements_but_one_are_left_out_and_put_back() {
        let wanted = encoded(&site(&[("a", 1), ("b", 1), ("c", 2)]));
        let prior = encoded(&site(&[("a", 1), ("b", 1), ("c", 1)]));
        let request = ChangeRequest {
            type_name: "depot_site".into(),
            prior,
            proposed: wanted.clone(),
            config: wanted,
            ..Default::default()
        };
        let shrunk = Shrunk::of(&sample::schema(), &request.encode_to_vec().into(), "set").unwrap();
        let sent = ChangeRequest::decode(shrunk.request.clone()).unwrap();
        assert!(
            sent.prior == encoded(&site(&[("a", 1), ("c", 1)]))
                && sent.config == encoded(&site(&[("a", 1), ("c", 2)]))
        );

        let mut response = PlanResponse { planned: sent.proposed, ..Default::default() };
        let whole = shrunk.whole_answer(&sample::schema(), &response.encode_to_vec().into()).unwrap();
        assert!(
            PlanResponse::decode(whole).unwrap().planned == encoded(&site(&[("a", 1), ("c", 2), ("b", 1)]))
        );
        response.diagnostics.push(Diagnostic { severity: Diagnostic::WARNING, ..Default::default() });
        assert!(shrunk.whole_answer(&sample::schema(), &response.encode_to_vec().into()).is_none());
    }
}
