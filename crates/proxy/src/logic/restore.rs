//! Takes back the nulls that Terraform's legacy SDK puts in the place of empty values.
//!
//! Once one element of a set changes, the SDK builds the whole set anew, and an untouched `""`, `0`,
//! `false` or empty collection comes out as null. Outside a set it does no such thing, so there a null is
//! somebody's edit, and stays.

use setwise_diff::{Options, Pair, Pairing, Position};
use setwise_model::{Builder, Kind, SchemaRef, Shape, Value, ValueError, ValueRef};

use super::sources::{Source, for_elements};
use super::{build, is_empty};

/// Gives each null field in a set of `planned` the empty value that the same element has in `existing`.
///
/// Nothing but a null is ever replaced. `is_provisional` says that the configuration has unknowns. An
/// element that they may yet turn into an existing one then gets an unknown, which fits either spelling.
pub(crate) fn restore(
    existing: &Value,
    planned: &Value,
    options: &Options,
    is_provisional: bool,
) -> Result<Value, ValueError> {
    let sources = [Source::root(existing.view(), Position::root(options))];
    build(|out| Restorer { is_provisional, is_in_set: false }.write(out, planned.view(), &sources))
}

#[derive(Clone, Copy)]
struct Restorer {
    is_provisional: bool,
    is_in_set: bool,
}

impl Restorer {
    fn write<'a>(self, out: &mut Builder, planned: ValueRef<'a>, sources: &[Source<'a>]) {
        let Some(schema) = sources.first().and_then(|source| source.at.schema()) else {
            return out.value(planned);
        };
        let holds_objects = schema.element().is_some_and(|element| element.shape() == Shape::Object);
        match (planned.kind(), schema.shape()) {
            (Kind::Null, shape) if self.is_in_set && shape != Shape::Dynamic => {
                write_null(out, planned, sources)
            }
            (Kind::Object, Shape::Object) => out.map(planned, |out, member| {
                let inner: Vec<_> = sources.iter().map(|source| source.member(member.key())).collect();
                self.write(out, member, &inner);
            }),
            (Kind::Array, Shape::List | Shape::Set) if holds_objects => {
                let is_in_set = self.is_in_set || schema.shape() == Shape::Set;
                let mut elements = self.element_sources(planned, schema, sources).into_iter();
                out.map(planned, |out, element| {
                    Self { is_in_set, ..self }.write(out, element, &elements.next().unwrap_or_default());
                });
            }
            _ => out.value(planned),
        }
    }

    fn element_sources<'a>(
        self,
        planned: ValueRef<'a>,
        schema: SchemaRef<'a>,
        sources: &[Source<'a>],
    ) -> Vec<Vec<Source<'a>>> {
        let mut result = for_elements(planned);
        for source in sources {
            // The SDK knows the elements of a list by their index.
            if schema.shape() == Shape::List || schema.is_single() {
                let existing = source.value.into_iter().flat_map(ValueRef::children);
                for (index, (element, inner)) in existing.zip(&mut result).enumerate() {
                    inner.push(Source {
                        value: Some(element),
                        at: source.at.index(index),
                        is_open: source.is_open,
                    });
                }
                continue;
            }
            // Similarity is left out: it can pair in one plan and not in the other, and so cause the very
            // rejection that this cures.
            let may_change = |element: ValueRef<'_>| self.is_provisional && element.contains_unknown();
            let is_final = |pair: &Pair, old, new| match pair.pairing() {
                Pairing::Key(_) => !are_distinct(old, new, schema.key()),
                Pairing::Equal => !may_change(new) && !are_distinct(old, new, schema.key()),
                _ => false,
            };
            let may_pair = |old, new| may_change(new) && !are_distinct(old, new, schema.key());
            source.add_elements(planned, is_final, may_pair, &mut result);
        }
        result
    }
}

fn write_null(out: &mut Builder, null: ValueRef<'_>, sources: &[Source<'_>]) {
    for source in sources {
        if let Some(empty) = source.value.filter(|&value| is_empty(value)) {
            return if source.is_open { out.unknown() } else { out.value(empty) };
        }
    }
    out.value(null);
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
    use crate::logic::testing::{options, value};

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
            restore(&value(&existing), &with(planned), &options(GROUP), true).unwrap(),
            with(expected)
        );
    }

    #[test]
    fn the_last_plan_gets_no_unknown() {
        let (existing, planned) =
            (rules(&[(json!(22), json!(""))]), value(&rules(&[(json!("?"), json!(null))])));
        assert_eq!(restore(&value(&existing), &planned, &options(GROUP), false).unwrap(), planned);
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
            restore(&origin("old", &existing), &origin("?", &planned), &options(CDN), true).unwrap();
        assert_eq!(restored, origin("?", &expected));
    }

    #[test]
    fn a_null_outside_a_set_is_an_edit() {
        let planned = value(&json!({"revoke_rules_on_delete": null}));
        let existing = value(&json!({"revoke_rules_on_delete": false}));
        assert_eq!(restore(&existing, &planned, &options(GROUP), false).unwrap(), planned);
    }
}
