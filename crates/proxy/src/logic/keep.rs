//! Keeps the values that rules cover as the existing resource has them.

use std::collections::BTreeSet;

use setwise_diff::{Options, Position};
use setwise_ignore::{Addition, Carry, SkipReason, carry_over, keep_selected};
use setwise_model::{Kind, Value, ValueRef, is_unset};

use super::doubt::{Doubt, Doubts};
use super::is_empty;
use super::undecided::Opener;

/// A configuration with the existing values in it, and what to tell the user. Rules go by their names.
#[derive(Debug)]
pub(crate) struct Kept {
    pub(crate) value: Value,
    /// The rules that kept a value which differs from the configured one.
    pub(crate) kept: BTreeSet<String>,
    /// Where they did so, as JSON pointers into the existing resource.
    pub(crate) places: BTreeSet<String>,
    /// The elements that only the existing resource has, and that stay.
    pub(crate) additions: Vec<Carry>,
    /// Whether some covered value is unknown, because its element cannot be recognised yet.
    pub(crate) is_undecided: bool,
    /// With any of these, `value` must not be deployed.
    pub(crate) doubts: BTreeSet<Doubt>,
    /// The rules that keep nothing for an element which looks like an existing one, since it has another key.
    renamed: BTreeSet<String>,
    /// Whether the path of some rule leads into a text that is no document.
    enters_plain_text: bool,
}

impl Kept {
    /// The configuration as it is.
    pub(crate) fn nothing(value: Value) -> Self {
        Self {
            value,
            kept: BTreeSet::new(),
            places: BTreeSet::new(),
            additions: Vec::new(),
            is_undecided: false,
            doubts: BTreeSet::new(),
            renamed: BTreeSet::new(),
            enters_plain_text: false,
        }
    }

    /// The additions that give an element of a list another index than it has in the configuration.
    pub(crate) fn shifts(&self) -> impl Iterator<Item = &Carry> {
        self.additions.iter().filter(|carry| carry.addition() == Some(Addition::InFront))
    }

    /// Takes note of the carries from `existing` into `wanted` that make a difference.
    fn note(&mut self, carries: &[Carry], existing: &Value, wanted: &Value, is_legacy: bool) {
        for carry in carries {
            if carry.addition().is_some() {
                self.additions.push(carry.clone());
            } else if !makes_a_difference(carry, existing.view(), wanted.view(), is_legacy) {
                continue;
            }
            self.kept.insert(carry.rule().to_owned());
            self.places.insert(carry.old_place().to_owned());
        }
    }

    pub(crate) fn refuse_doubts(&self, type_name: &str) -> Result<(), Doubts> {
        if self.doubts.is_empty() { Ok(()) } else { Err(Doubts::new(type_name, self.doubts.clone())) }
    }

    /// Sentences on where the configured value is deployed, though a user may expect the existing one.
    pub(crate) fn remarks(&self) -> Vec<String> {
        let renamed = self.renamed.iter().map(|rule| {
            format!("An element that looks like an existing one has another key, so it is a new one and gets the configured value of {rule}. If it has only been renamed, declare a [[key]] in which the two agree.")
        });
        let plain_text = self.enters_plain_text.then(|| {
            "The path of a rule leads into a text that is neither JSON nor YAML, so that text gets its configured value.".to_owned()
        });
        renamed.chain(plain_text).collect()
    }

    pub(crate) fn trace(&self, type_name: &str) {
        let in_doubt: Vec<_> = self.doubts.iter().map(|doubt| &doubt.rule).collect();
        log::debug!(
            "event=rules type={type_name} kept={:?} undecided={} new_elements={:?} in_doubt={in_doubt:?}",
            self.kept,
            self.is_undecided,
            self.renamed
        );
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the resource is too large or too deeply nested")]
pub(crate) struct TooLarge;

/// Carries what the ignore rules of `options` cover from `existing` into `wanted`.
pub(crate) fn keep(existing: &Value, wanted: &Value, options: &Options) -> Result<Kept, TooLarge> {
    keep_fields(existing, keep_elements(existing, wanted, options)?, options)
}

/// The first half of [`keep`]: the elements and keys that rules select as a whole.
pub(crate) fn keep_elements(existing: &Value, wanted: &Value, options: &Options) -> Result<Kept, TooLarge> {
    if !options.has_selections() {
        return Ok(Kept::nothing(wanted.clone()));
    }
    // Whatever else it skips, the second half skips too.
    let carried = keep_selected(existing, wanted, options);
    if carried.skips().iter().any(|skip| skip.reason() == SkipReason::TooLarge) {
        return Err(TooLarge);
    }
    let mut result = Kept::nothing(carried.value().clone());
    result.note(carried.carries(), existing, wanted, is_legacy(options));
    Ok(result)
}

fn is_legacy(options: &Options) -> bool {
    Position::root(options).schema().is_some_and(|schema| schema.is_legacy())
}

/// The second half of [`keep`], in which no array changes its length.
///
/// Where unknowns leave open which existing element a wanted one is, and the answer matters, the covered
/// value becomes unknown too.
pub(crate) fn keep_fields(existing: &Value, mut result: Kept, options: &Options) -> Result<Kept, TooLarge> {
    let wanted = result.value.clone();
    let carried = carry_over(existing, &wanted, options);
    let root = Position::root(options);
    let schema = root.schema();

    let mut opener = Opener::default();
    let value = opener.open(existing, &wanted, carried.value(), root).map_err(|_| TooLarge)?;
    result.note(carried.carries(), existing, &wanted, is_legacy(options));
    for skip in carried.skips() {
        let here = value.view().pointer(skip.at());
        let waits_for_apply = match skip.reason() {
            SkipReason::TooLarge => return Err(TooLarge),
            // The configuration removes the element or the block, and the plan shows that.
            SkipReason::NoPartner | SkipReason::NoPlace => continue,
            SkipReason::Opaque => here.is_some_and(|here| here.kind() == Kind::Unknown),
            _ => opener.has_opened && here.is_some_and(ValueRef::contains_unknown),
        };
        match (skip.reason(), skip.rule()) {
            _ if waits_for_apply => opener.has_opened = true,
            (SkipReason::Renamed, Some(rule)) => _ = result.renamed.insert(rule.to_owned()),
            (SkipReason::Opaque, None) => result.enters_plain_text = true,
            _ => _ = result.doubts.insert(Doubt::of(skip, schema)),
        }
    }
    Ok(Kept { value, is_undecided: opener.has_opened, ..result })
}

/// The rules under which a resource, as it is `now`, differs or may differ from what it was `before`.
pub(crate) fn changed_outside(
    before: &Value,
    now: &Value,
    options: &Options,
) -> Result<BTreeSet<String>, TooLarge> {
    let Kept { value, mut kept, doubts, additions, .. } = keep(now, before, options)?;
    if additions.is_empty() && Position::root(options).is_equivalent(before.view(), value.view()) {
        kept.clear();
    }
    kept.extend(doubts.into_iter().map(|doubt| doubt.rule));
    kept.extend(withdrawn(before, now, options));
    Ok(kept)
}

/// The rules that select an element or key which a resource had `before`, and lacks `now`.
pub(crate) fn withdrawn(before: &Value, now: &Value, options: &Options) -> BTreeSet<String> {
    if !options.has_selections() {
        return BTreeSet::new();
    }
    let carried = keep_selected(before, now, options);
    let is_gone = |carry: &&Carry| carry.addition().is_some() || now.view().pointer(carry.to()).is_none();
    carried.carries().iter().filter(is_gone).map(|carry| carry.rule().to_owned()).collect()
}

fn makes_a_difference(carry: &Carry, existing: ValueRef<'_>, wanted: ValueRef<'_>, is_legacy: bool) -> bool {
    let from = carry.from().and_then(|pointer| existing.pointer(pointer));
    let to = wanted.pointer(carry.to());
    let is_nothing =
        |value: Option<ValueRef<'_>>| is_unset(value) || is_legacy && value.is_some_and(is_empty);
    from != to && !(is_nothing(from) && is_nothing(to))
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
    fn a_renamed_element_is_a_new_one_and_gets_a_remark() {
        let kept = keep_paths(
            &json!([origin("a", "a.example.test", "/a")]),
            &json!([origin("z", "a.example.test", "/v1")]),
        );
        assert_eq!((paths(&kept), kept.doubts.len()), (vec!["/v1"], 0));
        assert!(matches!(&kept.remarks()[..], [only] if only.contains("origin[*].origin_path")));
    }

    fn rule(port: u16, description: &str) -> Json {
        json!({"from_port": port, "to_port": port, "protocol": "tcp", "cidr_blocks": ["10.0.0.0/8"], "description": description})
    }

    #[rstest]
    #[case::values_differ("set outside", true)]
    #[case::values_agree("configured", false)]
    fn likeness_is_a_doubt_where_it_would_decide_a_value(#[case] existing: &str, #[case] is_in_doubt: bool) {
        let options = options("aws_security_group").ignore(&"ingress[*].description".parse().unwrap());
        let side = |rule| value(&json!({"ingress": [rule]}));
        let kept = keep(&side(rule(443, existing)), &side(rule(8443, "configured")), &options).unwrap();
        let keys = kept.refuse_doubts("aws_security_group").err().map(|doubts| doubts.keys());
        let key = "[[key]]\npath = \"ingress\"\nfields = [\"cidr_blocks\"]\ntype = \"aws_security_group\"";
        assert_eq!(keys, is_in_doubt.then(|| vec![key.to_owned()]));
    }

    #[test]
    fn a_suggested_key_takes_no_name_from_the_data() {
        let side = |port, text| value(&json!({"comment": json!({"s3cr3t": [rule(port, text)]}).to_string()}));
        let options =
            options("aws_cloudfront_distribution").ignore(&"comment.*[*].description".parse().unwrap());
        let doubts =
            keep(&side(443, "a"), &side(8443, "b"), &options).unwrap().refuse_doubts("x").unwrap_err();
        assert!(!format!("{doubts} {:?}", doubts.keys()).contains("s3cr3t"));
    }

    #[rstest]
    #[case::covered_value(json!([origin("a", "a.test", "/v0"), origin("b", "b.test", "")]), true)]
    #[case::order_and_spelling(json!([{"origin_id": "b", "domain_name": "b.test", "origin_path": null}, origin("a", "a.test", "/a")]), false)]
    #[case::other_field(json!([origin("a", "new.test", "/a"), origin("b", "b.test", "")]), false)]
    fn only_a_covered_value_counts_as_changed_outside(#[case] now: Json, #[case] is_changed: bool) {
        let options =
            options("aws_cloudfront_distribution").ignore(&"origin[*].origin_path".parse().unwrap());
        let before = value(&json!({"origin": [origin("a", "a.test", "/a"), origin("b", "b.test", "")]}));
        let rules = changed_outside(&before, &value(&json!({"origin": now})), &options).unwrap();
        assert_eq!(rules.len(), usize::from(is_changed));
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
            if !first.doubts.is_empty() || !second.doubts.is_empty() {
                continue;
            }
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
        assert!(undecided > 100 && carried > 300, "{undecided} {carried}");
    }
}
