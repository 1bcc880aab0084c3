//! Scopes, suggestions and the configuration.
#![cfg(feature = "config")]

use rstest::rstest;
use serde_json::json;
use setwise_diff::{Review, Rules};
use setwise_ignore::{ProblemKind, Rule, Ruleset};
use setwise_model::{Resource, Schemas, Value};

const CDN: &str = "aws_cloudfront_distribution";

fn cdn() -> Resource {
    let mut resource = Resource::new(format!("module.site.{CDN}.main"), CDN);
    resource.schema = Schemas::builtin().get(CDN);
    resource
}

#[rstest]
#[case("origin[*].origin_path", Some(CDN), None, None)]
#[case("default_cache_behavior.compress", Some(CDN), None, None)]
#[case("tags.anything", Some(CDN), None, None)]
#[case("newer_field", Some(CDN), None, None)]
#[case("origin[*].origin_pth", Some(CDN), Some(ProblemKind::Misfit), Some("origin[*].origin_path"))]
#[case("origins[*].originPath", Some(CDN), Some(ProblemKind::Misfit), Some("origin[*].origin_path"))]
#[case("origin.origin_path", Some(CDN), Some(ProblemKind::Misfit), Some("origin[*].origin_path"))]
#[case(r#"origin[originId="a"]"#, None, Some(ProblemKind::Unmatched), Some(r#"origin[origin_id="a"]"#))]
#[case("nothing_like_it", Some("aws_*"), Some(ProblemKind::Unmatched), None)]
#[case("nothing_like_it", Some("aws_vpc"), None, None)]
#[case("origin[0].origin_path", None, Some(ProblemKind::IndexIntoSet), None)]
fn checks_a_path(
    #[case] path: &str,
    #[case] scope: Option<&str>,
    #[case] kind: Option<ProblemKind>,
    #[case] suggestion: Option<&str>,
) {
    let mut rules = Ruleset::default();
    rules.add(scope.into_iter().fold(Rule::ignore(path.parse().unwrap()), Rule::for_type));
    let problems = rules.check(&[(&cdn(), vec![&Value::try_from(json!({"newer_field": 1})).unwrap()])]);
    assert_eq!(problems.first().map(|problem| problem.kind()), kind);
    assert_eq!(
        problems.first().and_then(|problem| problem.suggestion()).map(ToString::to_string).as_deref(),
        suggestion
    );
}

/// Never edit this text: it stands for what users have stored.
const FORMAT_1: &str = r#"
version = 1

[[ignore]]
path = "comment"
type = "aws_cloudfront_*"
address = "module.site.*"
reason = "the release writes it"

[[ignore]]
path = "enabled"
address = "module.other.*"

[[set]]
path = "pools"

[[key]]
path = "pools"
fields = ["zone", "port"]
"#;

#[test]
fn a_configuration_of_format_1_applies_within_its_scopes() {
    let mut rules = Ruleset::new(setwise_diff::Options::new().explain(true));
    rules.add_config(FORMAT_1).unwrap();
    let old = json!({"comment": "1", "enabled": true, "pools": [{"zone": "a", "port": 1, "n": 1}, {"zone": "a", "port": 2, "n": 2}]});
    let new = json!({"comment": "2", "enabled": false, "pools": [{"zone": "a", "port": 2, "n": 1}, {"zone": "a", "port": 1, "n": 1}]});
    let diff = Review::of_values(&cdn(), &old.try_into().unwrap(), &new.try_into().unwrap(), &rules)
        .resources
        .remove(0)
        .diff;
    let paths: Vec<_> = diff.changes().iter().map(|change| change.path().to_string()).collect();
    assert_eq!(paths, ["enabled", r#"pools[zone="a",port=2].n"#]);
    assert_eq!(diff.set_aside()[0].rule(), Some("comment: the release writes it"));
}

#[rstest]
#[case("[[ignore]]\npath = 'a'\ntypes = 'b'", 3, "unknown field `types`")]
#[case("\n[[ignores]]\npath = 'a'", 2, "unknown field `ignores`")]
#[case("[[ignore]]\n\npath = 'a['", 3, "invalid path")]
#[case("[[key]]\npath = 'a'\nfields = []", 2, "at least one field")]
#[case("version = 2", 1, "version 2")]
fn a_bad_configuration_names_its_line(#[case] text: &str, #[case] line: usize, #[case] cause: &str) {
    let error = Ruleset::default().add_config(text).unwrap_err();
    assert_eq!(error.line(), line);
    assert!(error.to_string().contains(cause), "{error}");
}

#[rstest]
#[case::absent_is_null("r[zone=null].v", true)]
#[case::into_json("text.a[0]", true)]
#[case::one_item_block("r.v", true)]
#[case::a_wildcard_is_one_level("r[*][*][*]", false)]
#[case::another_value(r#"r[zone="a"].v"#, false)]
fn a_path_is_unmatched_exactly_if_it_covers_nothing(#[case] path: &str, #[case] matches: bool) {
    let [old, new] = [1, 2]
        .map(|n| Value::try_from(json!({"r": [{"v": n}], "text": format!(r#"{{"a":[{n}]}}"#)})).unwrap());
    let (mut rules, resource) = (Ruleset::default(), Resource::default());
    rules.add(Rule::ignore(path.parse().unwrap()));
    assert_eq!(rules.check(&[(&resource, vec![&old, &new])]).is_empty(), matches);
    let review = Review::of_values(&resource, &old, &new, &rules);
    assert_eq!(review.resources[0].diff.count(setwise_diff::Reason::Ignored) > 0, matches);
}

#[rstest]
#[case::bare_value(Resource::default(), "tokens.abcdef", Some("tokens.abcdeg"))]
#[case::field_of_a_resource(Resource::new("a_b.c", "a_b"), "token.abcdeg", Some("tokens.abcdeg"))]
#[case::key_in_a_resource(Resource::new("a_b.c", "a_b"), "tokens.abcdef", None)]
#[case::output(Resource::output("o"), "tokenz", None)]
fn a_suggestion_has_no_name_that_may_be_a_secret(
    #[case] mut resource: Resource,
    #[case] path: &str,
    #[case] expected: Option<&str>,
) {
    resource.schema = None;
    let mut rules = Ruleset::default();
    rules.add(Rule::ignore(path.parse().unwrap()));
    let problems =
        rules.check(&[(&resource, vec![&Value::try_from(json!({"tokens": {"abcdeg": 1}})).unwrap()])]);
    assert_eq!(problems[0].suggestion().map(ToString::to_string).as_deref(), expected);
    #[cfg(feature = "serde")]
    assert_eq!(serde_json::to_value(&problems[0]).unwrap()["suggestion"], json!(expected));
}

#[test]
fn many_rules_mean_what_few_do() {
    let mut rules = Ruleset::default();
    for number in 0..40 {
        let rule = Rule::ignore(format!(r#"rule[name="r{number}"].limit"#).parse().unwrap());
        rules.add(match number % 4 {
            0 => rule.for_type("other"),
            1 => rule.only_where("name".parse().unwrap(), Value::from("main")),
            2 => rule.enforce(),
            _ => rule,
        });
    }
    let site = |name: &str, limit: u32| {
        let elements: Vec<_> =
            (0..39).map(|number| serde_json::json!({"name": format!("r{number}"), "limit": limit})).collect();
        Value::try_from(serde_json::json!({"name": name, "rule": elements})).unwrap()
    };
    let resource = Resource::new("", "site");
    for (name, with_all, without_enforced) in [("main", 10, 20), ("spare", 20, 30), ("main", 10, 20)] {
        let (old, new) = (site(name, 1), site(name, 2));
        let count = |options| setwise_diff::diff(&old, &new, &options).changes().len();
        assert_eq!(count(rules.options(&resource, Some(old.view()), None)), with_all);
        assert_eq!(
            rules.options_without_enforced(&resource, Some(old.view()), None).map(count),
            Some(without_enforced)
        );
    }
    let problems = rules.check(&[(&resource, vec![&site("main", 1)])]);
    assert!(matches!(&problems[..], [only] if only.to_string().contains("r39")), "{problems:?}");
}
