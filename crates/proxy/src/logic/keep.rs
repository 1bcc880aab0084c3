//! Keeps the values that rules cover as the existing resource has them.

use std::collections::BTreeSet;

use setwise_diff::{Options, Position};
use setwise_ignore::{Carry, Skip, SkipReason, SuggestedKey, carry_over};
use setwise_model::{Kind, SchemaRef, Shape, Value, ValueRef};
use setwise_paths::Segment;

use super::undecided::Opener;
use super::{is_empty, is_unset};

/// A configuration with the existing values in it, and what to tell the user. Rules go by their names.
#[derive(Debug)]
pub(crate) struct Kept {
    pub(crate) value: Value,
    /// The rules that kept a value which differs from the configured one.
    pub(crate) kept: BTreeSet<String>,
    /// Whether some covered value is unknown, because its element cannot be recognised yet.
    pub(crate) is_undecided: bool,
    pub(crate) doubts: BTreeSet<Doubt>,
}

impl Kept {
    /// The configuration as it is.
    pub(crate) fn nothing(value: Value) -> Self {
        Self { value, kept: BTreeSet::new(), is_undecided: false, doubts: BTreeSet::new() }
    }
}

/// A rule that could not keep a value.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Doubt {
    pub(crate) rule: String,
    /// Whether the doubt is about which element is which. If not, the path leads into something unreadable.
    pub(crate) needs_key: bool,
    /// The path of an array and the fields that would identify its elements, if any would.
    pub(crate) suggested_key: Option<(String, Vec<String>)>,
}

#[derive(Debug, thiserror::Error)]
#[error("the resource is too large or too deeply nested")]
pub(crate) struct TooLarge;

/// Carries what the ignore rules of `options` cover from `existing` into `wanted`.
///
/// Where unknowns leave open which existing element a wanted one is, and the answer matters, the covered
/// value becomes unknown too.
pub(crate) fn keep(existing: &Value, wanted: &Value, options: &Options) -> Result<Kept, TooLarge> {
    let carried = carry_over(existing, wanted, options);
    let root = Position::root(options);
    let schema = root.schema();
    let is_legacy = schema.is_some_and(|schema| schema.is_legacy());

    let mut opener = Opener::default();
    let value = opener.open(existing, wanted, carried.value(), root).map_err(|_| TooLarge)?;

    let mut kept = BTreeSet::new();
    for carry in carried.carries() {
        if makes_a_difference(carry, existing.view(), wanted.view(), is_legacy) {
            kept.insert(carry.rule().to_owned());
        }
    }
    let mut doubts = BTreeSet::new();
    for skip in carried.skips() {
        let here = value.view().pointer(skip.at());
        let waits_for_apply = match skip.reason() {
            SkipReason::TooLarge => return Err(TooLarge),
            // The configuration removes the element or the block, and the plan shows that.
            SkipReason::NoPartner | SkipReason::NoPlace => continue,
            SkipReason::Opaque => here.is_some_and(|here| here.kind() == Kind::Unknown),
            _ => opener.has_opened && here.is_some_and(ValueRef::contains_unknown),
        };
        if waits_for_apply {
            opener.has_opened = true;
        } else {
            doubts.insert(Doubt::of(skip, schema));
        }
    }
    Ok(Kept { value, kept, is_undecided: opener.has_opened, doubts })
}

fn makes_a_difference(carry: &Carry, existing: ValueRef<'_>, wanted: ValueRef<'_>, is_legacy: bool) -> bool {
    let from = carry.from().and_then(|pointer| existing.pointer(pointer));
    let to = wanted.pointer(carry.to());
    let is_nothing =
        |value: Option<ValueRef<'_>>| is_unset(value) || is_legacy && value.is_some_and(is_empty);
    from != to && !(is_nothing(from) && is_nothing(to))
}

impl Doubt {
    fn of(skip: &Skip, schema: Option<SchemaRef<'_>>) -> Self {
        let key = skip.key().filter(|key| has_only_schema_names(key, schema));
        Self {
            rule: skip.rule().unwrap_or("a rule").to_owned(),
            needs_key: matches!(
                skip.reason(),
                SkipReason::Ambiguous | SkipReason::Unsure | SkipReason::Renamed
            ),
            suggested_key: key.map(|key| (key.path().to_string(), key.fields().to_vec())),
        }
    }
}

/// A provider is not told which values are secret, so any key of a map or of a document may be.
fn has_only_schema_names(key: &SuggestedKey, schema: Option<SchemaRef<'_>>) -> bool {
    fn field_in<'s>(schema: SchemaRef<'s>, name: &str) -> Option<SchemaRef<'s>> {
        Some(schema.element().unwrap_or(schema).field(name)?.schema())
    }
    let array = key.path().segments().iter().fold(schema, |schema, segment| match segment {
        Segment::Wildcard => schema,
        Segment::Key(name) if schema?.shape() != Shape::Map => field_in(schema?, name),
        _ => None,
    });
    array.is_some_and(|array| {
        key.fields().iter().all(|field| field.split('.').try_fold(array, field_in).is_some())
    })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::{Value as Json, json};
    use setwise_diff::verify;

    use super::*;
    use crate::logic::testing::{options, value};

    fn keep_paths(existing: &Json, wanted: &Json) -> Kept {
        let options =
            options("aws_cloudfront_distribution").ignore(&"origin[*].origin_path".parse().unwrap());
        keep(&value(&json!({"origin": existing})), &value(&json!({"origin": wanted})), &options).unwrap()
    }

    fn origin(id: &str, domain: &str, path: &str) -> Json {
        json!({"origin_id": id, "domain_name": domain, "origin_path": path})
    }

    fn paths(kept: &Kept) -> Vec<&str> {
        let origins = kept.value.view().get("origin").unwrap().children();
        origins.map(|origin| origin.get("origin_path").unwrap().as_str().unwrap_or("?")).collect()
    }

    #[rstest]
    #[case::reordered_and_edited(&[["b", "new.test", "/v1"], ["a", "a.test", "/v1"]], &["/b", "/a"], false)]
    #[case::unknown_in_the_covered_field(&[["a", "a.test", "?"], ["b", "b.test", "?"]], &["/a", "/b"], false)]
    #[case::unknown_beside_a_known_key(&[["a", "?", "/v1"], ["b", "?", "/v1"]], &["/a", "/b"], false)]
    #[case::unknown_keys(&[["?", "?", "/v1"], ["?", "?", "/v1"]], &["?", "?"], true)]
    #[case::one_unknown_key(&[["a", "a.test", "/v1"], ["?", "b.test", "/v1"]], &["/a", "?"], true)]
    #[case::answer_does_not_matter(&[["a", "a.test", "/v1"], ["?", "?", "/b"]], &["/a", "/b"], false)]
    #[case::surely_new(&[["a", "a.test", "/a"], ["b", "b.test", "/v1"], ["?", "?", "/new"]], &["/a", "/b", "/new"], false)]
    fn a_value_stays_with_its_element_or_waits_for_the_apply(
        #[case] wanted: &[[&str; 3]],
        #[case] expected: &[&str],
        #[case] is_undecided: bool,
    ) {
        let existing = json!([origin("a", "a.test", "/a"), origin("b", "b.test", "/b")]);
        let kept = keep_paths(
            &existing,
            &wanted.iter().map(|[id, domain, path]| origin(id, domain, path)).collect(),
        );
        assert_eq!((paths(&kept), kept.is_undecided), (expected.to_vec(), is_undecided));
        assert_eq!(kept.doubts, BTreeSet::new());
    }

    #[test]
    fn an_empty_value_for_a_null_is_not_worth_a_notice() {
        let wanted = json!([{"origin_id": "a", "domain_name": "a.test", "origin_path": null}]);
        assert!(keep_paths(&json!([origin("a", "a.test", "")]), &wanted).kept.is_empty());
        assert_eq!(keep_paths(&json!([origin("a", "a.test", "/a")]), &wanted).kept.len(), 1);
    }

    #[test]
    fn a_renamed_element_is_in_doubt_and_keeps_its_own_value() {
        let kept = keep_paths(
            &json!([origin("a", "a.example.test", "/a")]),
            &json!([origin("z", "a.example.test", "/v1")]),
        );
        assert_eq!(paths(&kept), ["/v1"]);
        let doubt = kept.doubts.first().unwrap();
        assert_eq!((doubt.rule.as_str(), doubt.needs_key), ("origin[*].origin_path", true));
    }

    #[test]
    fn a_suggested_key_takes_no_name_from_the_data() {
        let suggestion = |field: &str, path: &str, wrap: fn(Json) -> Json| {
            let side = |id, path| value(&json!({field: wrap(json!([origin(id, "a.example.test", path)]))}));
            let options = options("aws_cloudfront_distribution").ignore(&path.parse().unwrap());
            let mut kept = keep(
                &side("a", "/a"),
                &side("z", "/v1"),
                &options.key(&"comment.*".parse().unwrap(), ["origin_id"]),
            )
            .unwrap();
            kept.doubts.pop_first().unwrap().suggested_key
        };
        let expected = ("origin".to_owned(), vec!["domain_name".to_owned()]);
        assert_eq!(suggestion("origin", "origin[*].origin_path", |origins| origins), Some(expected));
        let in_document = |origins| json!({"s3cr3t": origins}).to_string().into();
        assert_eq!(suggestion("comment", "comment.*[*].origin_path", in_document), None);
    }

    #[test]
    fn the_second_plan_never_contradicts_the_first() {
        let plain = options("aws_security_group");
        let options = plain.clone().ignore(&"ingress[*].description".parse().unwrap());
        let (mut undecided, mut carried) = (0, 0);
        for seed in 0..800 {
            let rng = &mut fastrand::Rng::with_seed(seed);
            let rule = |rng: &mut fastrand::Rng, description: String| {
                let port = [22, 80, 443, 5432][rng.usize(..4)];
                let (protocol, network) =
                    (["tcp", "udp"][rng.usize(..2)], format!("10.{}.0.0/16", rng.u8(..4)));
                json!({"from_port": port, "to_port": port, "protocol": protocol, "cidr_blocks": [network], "description": description})
            };
            let existing: Vec<_> = (0..rng.usize(1..5)).map(|n| rule(rng, format!("outside {n}"))).collect();
            let mut wanted = existing.clone();
            wanted.push(rule(rng, String::new()));
            rng.shuffle(&mut wanted);
            wanted.truncate(rng.usize(1..=wanted.len()));
            let mut provisional = Vec::new();
            for (n, element) in wanted.iter_mut().enumerate() {
                element["description"] = format!("configured {n}").into();
                let field = ["protocol", "cidr_blocks", "to_port", "description"][rng.usize(..4)];
                if rng.u8(..3) == 0 {
                    element[field] = rule(rng, format!("edited {n}"))[field].clone();
                }
                provisional.push(element.clone());
                if rng.u8(..3) == 0 {
                    provisional[n][field] = "?".into();
                }
            }

            let identity = |rule: &Json| {
                ["protocol", "cidr_blocks", "from_port", "to_port"].map(|at| rule[at].to_string())
            };
            if wanted.iter().map(identity).collect::<BTreeSet<_>>().len() < wanted.len() {
                continue;
            }

            let plan = |wanted| {
                keep(&value(&json!({"ingress": existing})), &value(&json!({"ingress": wanted})), &options)
                    .unwrap()
            };
            let (first, second) = (plan(&provisional), plan(&wanted));
            let contradictions = verify(&first.value, &second.value, &plain);
            assert!(
                contradictions.changes().is_empty(),
                "seed {seed}\n{existing:?}\n{}\n{}",
                first.value,
                second.value
            );
            assert!(!second.value.view().contains_unknown());
            undecided += usize::from(first.is_undecided);
            carried += second.kept.len();
        }
        assert!(undecided > 100 && carried > 400, "{undecided} {carried}");
    }
}
