//! Carrying values over: the edges, and the laws on seeded values.

use fastrand::Rng;
use rstest::rstest;
use serde_json::{Value as Json, json};
use setwise_diff::{Options, Rules, diff};
use setwise_ignore::{Carried, Rule, Ruleset, SkipReason, carry_over};
use setwise_model::{Builder, Resource, Schemas, Value};

const CDN: &str = "aws_cloudfront_distribution";

fn options(type_name: &str, paths: &[&str], old: &Value, new: &Value) -> Options {
    static SCHEMAS: std::sync::LazyLock<Schemas> = std::sync::LazyLock::new(Schemas::builtin);
    let (mut resource, mut rules) = (Resource::new("", type_name), Ruleset::default());
    resource.schema = SCHEMAS.get(type_name);
    paths.iter().for_each(|path| rules.add(Rule::ignore(path.parse().unwrap())));
    rules.options(&resource, Some(old.view()), Some(new.view()))
}

fn carry(type_name: &str, path: &str, old: &Json, new: &Json) -> Carried {
    let [old, new] = [old, new].map(|json| Value::try_from(json).unwrap());
    carry_over(&old, &new, &options(type_name, &[path], &old, &new))
}

fn origins(list: &[(&str, &str)]) -> Json {
    json!({"origin": list.iter().map(|(id, path)| json!({"origin_id": id, "origin_path": path})).collect::<Json>()})
}

#[rstest]
#[case::wildcard("origin[*].origin_path", &[("b", "/b1"), ("c", "/c2"), ("a", "/a1")])]
#[case::selector(r#"origin[origin_id="a"].origin_path"#, &[("b", "/b2"), ("c", "/c2"), ("a", "/a1")])]
#[case::index_on_the_new_side("origin.0.origin_path", &[("b", "/b1"), ("c", "/c2"), ("a", "/a2")])]
#[cfg_attr(feature = "jsonpath", case::descent("$..origin_path", &[("b", "/b1"), ("c", "/c2"), ("a", "/a1")]))]
#[cfg_attr(feature = "jsonpath", case::filter("$.origin[?@.origin_id=='a'].origin_path", &[("b", "/b2"), ("c", "/c2"), ("a", "/a1")]))]
#[cfg_attr(feature = "jsonpath", case::query_index("$.origin[0].origin_path", &[("b", "/b1"), ("c", "/c2"), ("a", "/a2")]))]
fn follows_the_element(#[case] path: &str, #[case] expected: &[(&str, &str)]) {
    let carried = carry(
        CDN,
        path,
        &origins(&[("a", "/a1"), ("b", "/b1")]),
        &origins(&[("b", "/b2"), ("c", "/c2"), ("a", "/a2")]),
    );
    assert_eq!(Json::from(carried.value()), origins(expected));
}

#[rstest]
#[case::null_map(CDN, "tags.a", json!({"tags": {"a": "1", "b": "2"}}), json!({"tags": null}), json!({"tags": {"a": "1"}}))]
#[case::null_object("", "tags.a", json!({"tags": {"a": "1"}}), json!({"tags": null}), json!({"tags": null}))]
#[case::wildcard_with_no_old_map("", "tags.*", json!({}), json!({"tags": {"a": 1}}), json!({"tags": {"a": 1}}))]
#[case::creation("", "a", json!(null), json!({"a": 1}), json!({"a": 1}))]
#[case::list_index("", "[0].w", json!([{"name": "a", "w": 1}]), json!([{"name": "z", "w": 7}, {"name": "a", "w": 8}]), json!([{"name": "z", "w": 1}, {"name": "a", "w": 8}]))]
#[case::list_wildcard("", "[*].w", json!([{"name": "a", "w": 1}]), json!([{"name": "z", "w": 7}, {"name": "a", "w": 8}]), json!([{"name": "z", "w": 7}, {"name": "a", "w": 1}]))]
#[case::whole_elements("", "[*]", json!([1, 2]), json!([7, 8, 9]), json!([1, 2, 9]))]
#[case::inside_json("", "s.a", json!({"s": r#"{"a":1,"b":1}"#}), json!({"s": r#"{"b":2,"a":2}"#}), json!({"s": r#"{"b":2,"a":1}"#}))]
fn edge(
    #[case] type_name: &str,
    #[case] path: &str,
    #[case] old: Json,
    #[case] new: Json,
    #[case] expected: Json,
) {
    assert_eq!(Json::from(carry(type_name, path, &old, &new).value()), expected);
}

#[test]
fn says_what_was_carried_where() {
    let carried = carry(
        CDN,
        "origin[*].origin_path",
        &origins(&[("a", "/1"), ("b", "/2")]),
        &origins(&[("b", "/3"), ("a", "/1")]),
    );
    let [only] = carried.carries() else { panic!("{carried:?}") };
    assert_eq!((only.from(), only.to()), (Some("/origin/1/origin_path"), "/origin/0/origin_path"));
}

#[rstest]
#[case::two_old(&[("a", "/1"), ("a", "/2")], &[("a", "/3")], true)]
#[case::two_new(&[("a", "/1")], &[("a", "/3"), ("a", "/4")], true)]
#[case::the_choice_does_not_matter(&[("a", "/1"), ("a", "/1")], &[("a", "/3")], false)]
fn never_guesses(#[case] old: &[(&str, &str)], #[case] new: &[(&str, &str)], #[case] is_ambiguous: bool) {
    let carried = carry(CDN, "origin[*].origin_path", &origins(old), &origins(new));
    assert_eq!(Json::from(carried.value()) == origins(new), is_ambiguous);
    assert_eq!(carried.skips().iter().any(|skip| skip.reason() == SkipReason::Ambiguous), is_ambiguous);
}

#[test]
fn a_path_into_an_encrypted_secret_is_skipped() {
    let mut builder = Builder::new();
    builder.begin_object();
    builder.key("login").sealed("v1:AAAA");
    builder.end();
    let old = builder.finish().unwrap();
    let new = Value::try_from(json!({"login": {"user": "new"}})).unwrap();
    let carried = carry_over(&old, &new, &options("", &["login.user"], &old, &new));
    let [skip] = carried.skips() else { panic!("{carried:?}") };
    assert_eq!((skip.reason(), skip.at()), (SkipReason::Opaque, "/login"));
    assert_eq!(carried.value(), &new);
}

#[cfg(feature = "jsonpath")]
#[rstest]
#[case::length(format!("$.{}", "a".repeat(1_022)), format!("$.{}", "a".repeat(1_023)))]
#[case::nesting("$[?(((((@.a)))))]".to_owned(), "$[?((((((@.a))))))]".to_owned())]
#[case::descents("$..a..b..c".to_owned(), "$..a..b..c..d".to_owned())]
fn a_query_past_a_limit_is_refused(#[case] within: String, #[case] past: String) {
    assert!(within.parse::<setwise_ignore::Pattern>().is_ok());
    let error = past.parse::<setwise_ignore::Pattern>().unwrap_err();
    assert!(error.to_string().contains("past the limit"), "{error}");
}

/// Some of eight origins, in any order. Each path tells its origin and its side.
fn distribution(rng: &mut Rng, side: &str) -> Json {
    let mut ids: Vec<_> = (0..8).filter(|_| rng.u8(..4) > 0).collect();
    rng.shuffle(&mut ids);
    let origin = |id: u8| {
        let mut origin = json!({"origin_id": format!("o{id}"), "domain_name": format!("h{id}.example.com"), "connection_timeout": rng.u8(1..3)});
        if rng.u8(..5) > 0 {
            origin["origin_path"] = format!("/{side}/o{id}").into();
        }
        origin
    };
    json!({"comment": side, "origin": ids.into_iter().map(origin).collect::<Json>()})
}

fn without_paths(mut json: Json) -> Json {
    json["origin"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|origin| _ = origin.as_object_mut().unwrap().remove("origin_path"));
    json
}

#[test]
fn the_laws_hold() {
    const PATH: &str = "origin[*].origin_path";
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let (old, new) = (distribution(rng, "old"), distribution(rng, "new"));
        let result = Json::from(carry(CDN, PATH, &old, &new).value());

        assert_eq!(
            Json::from(carry(CDN, PATH, &old, &result).value()),
            result,
            "twice equals once, seed {seed}"
        );
        assert_eq!(
            without_paths(result.clone()),
            without_paths(new.clone()),
            "nothing else changes, seed {seed}"
        );

        let mut shuffled = old.clone();
        rng.shuffle(shuffled["origin"].as_array_mut().unwrap());
        assert_eq!(
            Json::from(carry(CDN, PATH, &shuffled, &new).value()),
            result,
            "order is nothing, seed {seed}"
        );

        for (origin, own) in
            result["origin"].as_array().unwrap().iter().zip(new["origin"].as_array().unwrap())
        {
            let source =
                old["origin"].as_array().unwrap().iter().find(|old| old["origin_id"] == origin["origin_id"]);
            assert_eq!(
                origin["origin_path"],
                source.unwrap_or(own)["origin_path"],
                "no value strays, seed {seed}"
            );
        }

        let changes = |new: &Json, paths: &[&str]| {
            let [old, new] = [&old, new].map(|json| Value::try_from(json).unwrap());
            diff(&old, &new, &options(CDN, paths, &old, &new))
                .changes()
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
        };
        assert_eq!(changes(&result, &[]), changes(&new, &[PATH]), "diff agrees, seed {seed}");
    }
}
