//! Paths that end at selected elements or keys, which belong to somebody else.

use fastrand::Rng;
use rstest::rstest;
use serde_json::{Value as Json, json};
use setwise_ignore::{Carried, Rule, Ruleset, SkipReason, carry_over, keep_selected};
use setwise_match::Rules;
use setwise_model::{NewField, Resource, SchemaBuilder, Value};

fn resource() -> Resource {
    let element = json!(["object", {"name": "string", "note": "string", "port": "number"}]);
    let mut builder = SchemaBuilder::new();
    let mut fields = Vec::new();
    for (name, notation) in [
        ("set", json!(["set", element])),
        ("list", json!(["list", element])),
        ("map", json!(["map", element])),
        ("blocks", json!(["set", "string"])),
        ("document", json!("string")),
        ("computed", json!(["set", element])),
    ] {
        fields.push(
            NewField::new(name, builder.cty_type(&notation)).optional(true).computed(name == "computed"),
        );
    }
    let root = builder.object(fields);
    let mut resource = Resource::new("", "site");
    resource.schema = Some(builder.finish(root));
    resource
}

/// What a deployment does: first the selected elements, and then the fields.
fn keep(paths: &[&str], existing: &Json, configured: &Json) -> Carried {
    let [existing, configured] = [existing, configured].map(|json| Value::try_from(json).unwrap());
    let mut rules = Ruleset::default();
    paths.iter().for_each(|path| rules.add(Rule::ignore(path.parse().unwrap())));
    let options = rules.options(&resource(), Some(existing.view()), Some(configured.view()));
    carry_over(&existing, keep_selected(&existing, &configured, &options).value(), &options)
}

fn named(names: &str) -> Json {
    names.split_whitespace().map(|name| json!({"name": name, "port": 1})).collect()
}

#[rstest]
#[case::after_its_predecessor("a x-1 b", "a b c", "a x-1 b c")]
#[case::first("x-1 a", "c a", "x-1 c a")]
#[case::its_predecessor_is_gone("a b x-1 c", "a c", "a x-1 c")]
#[case::two_in_a_row("a x-2 x-1", "a b", "a x-2 x-1 b")]
#[case::a_stranger_goes("a y x-1", "a", "a x-1")]
#[case::only_configured("a", "a x-1", "a x-1")]
#[case::another_is_configured("x-1", "x-2", "x-1 x-2")]
#[case::nothing_is_configured("x-1 a", "", "x-1")]
fn an_element_keeps_its_place_in_a_list(
    #[case] existing: &str,
    #[case] configured: &str,
    #[case] expected: &str,
) {
    let kept = keep(
        &[r#"list[name~"x-*"]"#],
        &json!({"list": named(existing)}),
        &json!({"list": named(configured)}),
    );
    assert_eq!(Json::from(kept.value()), json!({"list": named(expected)}));
}

#[rstest]
#[case::null_set(r#"set[name~"x*"]"#, json!({"set": named("x a")}), json!({"set": null}), json!({"set": named("x")}))]
#[case::computed(r#"computed[name~"x*"]"#, json!({"computed": named("x a")}), json!({"computed": null}), json!({"computed": null}))]
#[case::scalars(r#"blocks[~"100.*"]"#, json!({"blocks": ["100.1", "10.1"]}), json!({"blocks": ["10.2"]}), json!({"blocks": ["100.1", "10.2"]}))]
#[case::null_map(r#"map[~"x*"]"#, json!({"map": {"x": {"port": 1}, "a": {}}}), json!({"map": null}), json!({"map": {"x": {"port": 1}}}))]
#[case::configured_key(r#"map[~"x*"]"#, json!({"map": {}}), json!({"map": {"x": {"port": 1}}}), json!({"map": {"x": {"port": 1}}}))]
#[case::exact_star(r#"set[name="x*"]"#, json!({"set": named("x1")}), json!({"set": []}), json!({"set": []}))]
fn other_collections(
    #[case] path: &str,
    #[case] existing: Json,
    #[case] configured: Json,
    #[case] expected: Json,
) {
    assert_eq!(Json::from(keep(&[path], &existing, &configured).value()), expected);
}

#[test]
fn an_element_is_not_made_somebody_elses_by_the_configuration() {
    let site = |note, port| json!({"set": [{"name": "a", "note": note, "port": port}]});
    let kept = keep(&[r#"set[note~"bot*"]"#], &site("own", 1), &site("bot", 2));
    assert_eq!(Json::from(kept.value()), site("bot", 2));
}

#[derive(Clone, Debug, PartialEq, PartialOrd)]
struct Element {
    name: String,
    note: String,
    port: u32,
}

fn random_elements(rng: &mut Rng) -> Vec<Element> {
    let mut names = vec!["a", "b", "c", "d", "x-1", "x-2", "x-3"];
    rng.shuffle(&mut names);
    names.truncate(rng.usize(..=names.len()));
    let element = |name: &str| Element {
        name: name.to_owned(),
        note: format!("n{}", rng.u32(..2)),
        port: rng.u32(..3),
    };
    names.into_iter().map(element).collect()
}

fn site_of(collection: &str, elements: &[Element]) -> Json {
    let json = |one: &Element| json!({"name": one.name, "note": one.note, "port": one.port});
    match collection {
        "map" => {
            json!({"map": elements.iter().map(|one| (one.name.clone(), json(one))).collect::<serde_json::Map<_, _>>()})
        }
        "document" => json!({"document": elements.iter().map(json).collect::<Json>().to_string()}),
        _ => json!({collection: elements.iter().map(json).collect::<Json>()}),
    }
}

fn elements_of(collection: &str, site: &Json) -> Vec<Element> {
    let all: Vec<Json> = match &site[collection] {
        Json::String(text) => serde_json::from_str(text).unwrap(),
        Json::Object(entries) => entries.values().cloned().collect(),
        array => array.as_array().unwrap().clone(),
    };
    let text = |json: &Json| json.as_str().unwrap().to_owned();
    let element = |one: &Json| Element {
        name: text(&one["name"]),
        note: text(&one["note"]),
        port: one["port"].as_u64().unwrap() as u32,
    };
    all.iter().map(element).collect()
}

#[rstest]
fn the_selected_end_as_they_were_and_all_others_as_configured(
    #[values("set", "list", "map", "document")] collection: &str,
    #[values("x-*", "x-1", "?")] glob: &str,
    #[values(false, true)] keeps_ports: bool,
) {
    let is_selected = |one: &Element| match glob {
        "x-*" => one.name.starts_with("x-"),
        "?" => one.name.len() == 1,
        name => one.name == name,
    };
    let selector = match (collection, glob) {
        ("map", _) => format!("map[~\"{glob}\"]"),
        (_, "x-1") => format!("{collection}[name=\"x-1\"]"),
        _ => format!("{collection}[name~\"{glob}\"]"),
    };
    let ports = format!("{collection}[*].port");
    let paths = if keeps_ports { vec![&selector[..], &ports] } else { vec![&selector[..]] };
    let mut rng = Rng::with_seed(28);
    for _ in 0..150 {
        let (existing, configured) = (random_elements(&mut rng), random_elements(&mut rng));
        let namesake =
            |all: &[Element], one: &Element| all.iter().find(|other| other.name == one.name).cloned();
        let mut expected = Vec::new();
        for one in &configured {
            expected.push(match namesake(&existing, one) {
                Some(was) if is_selected(one) => was,
                Some(was) if keeps_ports => Element { port: was.port, ..one.clone() },
                _ => one.clone(),
            });
        }
        let in_configured_order = expected.clone();
        expected.extend(
            existing.iter().filter(|one| is_selected(one) && namesake(&configured, one).is_none()).cloned(),
        );

        let kept = keep(&paths, &site_of(collection, &existing), &site_of(collection, &configured));
        let case = format!("{paths:?}\n{existing:?}\n{configured:?}");
        let is_doubt = |reason| matches!(reason, SkipReason::Unsure | SkipReason::Ambiguous);
        assert!(!kept.skips().iter().any(|skip| is_doubt(skip.reason())), "{case}\n{:?}", kept.skips());
        let mut found = elements_of(collection, &Json::from(kept.value()));
        if collection != "map" {
            let own: Vec<_> =
                found.iter().filter(|one| namesake(&configured, one).is_some()).cloned().collect();
            assert_eq!(own, in_configured_order, "{case}");
        }
        found.sort_by_key(|one| one.name.clone());
        expected.sort_by_key(|one| one.name.clone());
        assert_eq!(found, expected, "{case}");
    }
}
