//! Takes back the nulls that Terraform's legacy SDK puts in the place of empty values.
//!
//! Once one element of a set changes, the SDK builds the whole set anew, and an untouched `""`, `0`,
//! `false` or empty collection comes out as null. Outside a set it does no such thing, so there a null is
//! somebody's edit, and stays.
//!
//! This does not use the general pairing. That weighs all elements together, so it can pair two in one plan
//! and not in the other, which would cause the very rejection that this cures.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use setwise_model::{Builder, Kind, SchemaRef, Shape, Value, ValueError, ValueRef};
use setwise_paths::selector_field;

use super::{build, is_empty};

/// Gives each null field in a set of `planned` the empty value that the same element has in `existing`.
///
/// Nothing but a null is ever replaced. `is_provisional` says that the configuration has unknowns. An
/// element that they may yet turn into an existing one then gets an unknown, which fits either spelling.
pub(crate) fn restore(
    existing: &Value,
    planned: &Value,
    schema: SchemaRef<'_>,
    is_provisional: bool,
) -> Result<Value, ValueError> {
    let sources = [Source { value: existing.view(), is_open: false }];
    build(|out| Restorer { is_provisional, is_in_set: false }.write(out, planned.view(), schema, &sources))
}

/// A part of the existing resource that faces a part of the planned one.
#[derive(Clone, Copy)]
struct Source<'v> {
    value: ValueRef<'v>,
    /// Whether only the second plan can tell if the two really belong together.
    is_open: bool,
}

#[derive(Clone, Copy)]
struct Restorer {
    is_provisional: bool,
    is_in_set: bool,
}

impl Restorer {
    fn write(self, out: &mut Builder, planned: ValueRef<'_>, schema: SchemaRef<'_>, sources: &[Source<'_>]) {
        let element = schema.element().filter(|element| element.shape() == Shape::Object);
        match (planned.kind(), schema.shape(), element) {
            (Kind::Null, shape, _) if self.is_in_set && shape != Shape::Dynamic => {
                write_null(out, planned, sources)
            }
            (Kind::Object, Shape::Object, _) => out.map(planned, |out, member| {
                let Some(field) = schema.field(member.key()) else { return out.value(member) };
                let inner = sources
                    .iter()
                    .filter_map(|source| Some(Source { value: source.value.get(member.key())?, ..*source }));
                self.write(out, member, field.schema(), &inner.collect::<Vec<_>>());
            }),
            (Kind::Array, Shape::List | Shape::Set, Some(element)) => {
                let mut inner = vec![Vec::new(); planned.children().len()];
                for &source in sources {
                    self.add_elements(source, planned, schema, &mut inner);
                }
                let mut inner = inner.iter();
                let is_in_set = self.is_in_set || schema.shape() == Shape::Set;
                out.map(planned, |out, child| {
                    Self { is_in_set, ..self }.write(
                        out,
                        child,
                        element,
                        inner.next().map_or(&[], Vec::as_slice),
                    );
                });
            }
            _ => out.value(planned),
        }
    }

    /// Adds the elements of an existing array to the sources of the planned elements that they stand for.
    fn add_elements<'v>(
        self,
        array: Source<'v>,
        planned: ValueRef<'_>,
        schema: SchemaRef<'_>,
        sources: &mut [Vec<Source<'v>>],
    ) {
        // The SDK knows the elements of a list by their index.
        if schema.shape() == Shape::List || schema.is_single() {
            for (value, sources) in array.value.children().zip(sources) {
                sources.push(Source { value, ..array });
            }
            return;
        }
        let existing: Vec<_> = array.value.children().collect();
        let by_identity: HashMap<_, _> =
            existing.iter().enumerate().map(|(index, &element)| (identity(element, schema), index)).collect();
        let partners: Vec<_> =
            planned.children().map(|element| by_identity.get(&identity(element, schema))).collect();
        let mut is_taken = vec![false; existing.len()];
        for &&index in partners.iter().flatten() {
            is_taken[index] = true;
        }
        for ((element, partner), sources) in planned.children().zip(partners).zip(sources) {
            if let Some(&index) = partner {
                sources.push(Source { value: existing[index], ..array });
            } else if self.is_provisional && element.contains_unknown() {
                for (&value, &is_taken) in existing.iter().zip(&is_taken) {
                    if !is_taken && !are_distinct(value, element, schema.key()) {
                        sources.push(Source { value, is_open: true });
                    }
                }
            }
        }
    }
}

fn write_null(out: &mut Builder, null: ValueRef<'_>, sources: &[Source<'_>]) {
    match sources.iter().find(|source| is_empty(source.value)) {
        Some(source) if source.is_open => out.unknown(),
        Some(source) => out.value(source.value),
        None => out.value(null),
    }
}

/// A hash of the key of an element of `set`, or of all its content if it has no key.
///
/// A collision could only give a null the empty value of another element, which means the same to the SDK.
fn identity(element: ValueRef<'_>, set: SchemaRef<'_>) -> u64 {
    let key = set.key().iter().filter_map(|name| Some((name, selector_field(element, name)?)));
    let key: Vec<_> = key.filter(|&(_, part)| says_something(part)).collect();
    if key.is_empty() { content_hash(element, set.element()) } else { hash(key) }
}

/// A hash in which null and empty members play no part, nor the order of a set.
fn content_hash(value: ValueRef<'_>, schema: Option<SchemaRef<'_>>) -> u64 {
    if !matches!(value.kind(), Kind::Array | Kind::Object) {
        return hash(value);
    }
    let shape = schema.map(SchemaRef::shape);
    let mut parts = Vec::new();
    for child in value.children().filter(|&child| shape != Some(Shape::Object) || says_something(child)) {
        let inner = schema
            .and_then(|schema| schema.field(child.key()).map(|field| field.schema()).or(schema.element()));
        parts.push((child.key(), content_hash(child, inner)));
    }
    if shape == Some(Shape::Set) || value.kind() == Kind::Object {
        parts.sort_unstable();
    }
    hash(parts)
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

fn says_something(value: ValueRef<'_>) -> bool {
    value.kind() != Kind::Null && !is_empty(value)
}

/// Whether two elements differ in a known, plain field of their key, or in any such field if there is no key.
fn are_distinct(existing: ValueRef<'_>, planned: ValueRef<'_>, key: &[String]) -> bool {
    planned.children().any(|field| {
        let identifies = key.is_empty() || key.iter().any(|name| name == field.key());
        let is_plain = matches!(field.kind(), Kind::String | Kind::Number | Kind::Bool) && !is_empty(field);
        identifies && is_plain && existing.get(field.key()) != Some(field)
    })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::logic::testing::{schema, value};

    const GROUP: &str = "aws_security_group";
    const CDN: &str = "aws_cloudfront_distribution";

    fn rules(rules: &[(Json, Json)]) -> Json {
        let rule =
            |(port, description): &(Json, Json)| json!({"from_port": port, "description": description});
        json!({"ingress": rules.iter().map(rule).collect::<Json>()})
    }

    #[rstest]
    #[case::untouched(json!(22), json!(null), json!(""))]
    #[case::configured(json!(22), json!("ssh"), json!("ssh"))]
    #[case::unknown(json!(22), json!("?"), json!("?"))]
    #[case::new_or_edited(json!(23), json!(null), json!(null))]
    #[case::may_turn_out_untouched(json!("?"), json!(null), json!("?"))]
    fn only_a_null_of_the_same_element_is_restored(
        #[case] port: Json,
        #[case] planned: Json,
        #[case] expected: Json,
    ) {
        let existing = rules(&[(json!(22), json!("")), (json!(80), json!("web"))]);
        let with = |description| value(&rules(&[(json!(80), json!(null)), (port.clone(), description)]));
        assert_eq!(
            restore(&value(&existing), &with(planned), schema(GROUP).view(), true).unwrap(),
            with(expected)
        );
    }

    #[test]
    fn every_kind_of_empty_value_is_restored_whatever_the_order_of_inner_sets() {
        let group = |groups: [&str; 2], empties: Json| {
            let rule = json!({"security_groups": groups, "from_port": empties[0], "self": empties[1], "cidr_blocks": empties[2]});
            value(&json!({"ingress": [rule]}))
        };
        let existing = group(["a", "b"], json!([0, false, []]));
        let restored =
            restore(&existing, &group(["b", "a"], json!([])), schema(GROUP).view(), false).unwrap();
        assert_eq!(restored, group(["b", "a"], json!([0, false, []])));
    }

    #[test]
    fn the_last_plan_gets_no_unknown() {
        let (existing, planned) =
            (rules(&[(json!(22), json!(""))]), value(&rules(&[(json!("?"), json!(null))])));
        assert_eq!(restore(&value(&existing), &planned, schema(GROUP).view(), false).unwrap(), planned);
    }

    #[rstest]
    #[case::null_over_empty(json!(0), json!(null), json!(0))]
    #[case::empty_over_null(json!(null), json!(0), json!(0))]
    #[case::empty_over_a_value(json!(5), json!(0), json!(0))]
    #[case::null_over_a_value(json!(5), json!(null), json!(null))]
    fn an_edited_element_is_known_by_its_key(
        #[case] existing: Json,
        #[case] planned: Json,
        #[case] expected: Json,
    ) {
        let origin = |domain: &str, timeout: &Json| {
            let block = json!([{"origin_read_timeout": timeout}]);
            value(
                &json!({"origin": [{"origin_id": "a", "domain_name": domain, "custom_origin_config": block}]}),
            )
        };
        let restored =
            restore(&origin("old", &existing), &origin("?", &planned), schema(CDN).view(), true).unwrap();
        assert_eq!(restored, origin("?", &expected));
    }

    #[test]
    fn a_null_outside_a_set_is_an_edit() {
        let planned = value(&json!({"revoke_rules_on_delete": null}));
        let existing = value(&json!({"revoke_rules_on_delete": false}));
        assert_eq!(restore(&existing, &planned, schema(GROUP).view(), false).unwrap(), planned);
    }
}
