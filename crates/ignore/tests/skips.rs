//! What is not carried, and how the result says so.

use rstest::rstest;
use serde_json::{Value as Json, json};
use setwise_diff::Options;
use setwise_ignore::{Carried, SkipReason, carry_over};
use setwise_model::{Builder, Mark, Resource, Schemas, Value, ValueRef};

/// `"?"` is an unknown, `"#…"` a ciphertext, `"#"` a mask, a text with `***` partly masked, and `{"!": x}` a secret.
fn value(json: &Json) -> Value {
    fn write(builder: &mut Builder, value: ValueRef<'_>) {
        match (value.get("!"), value.as_str()) {
            (Some(secret), _) => write(builder.mark(Mark::Sensitive), secret),
            (_, Some("?")) => builder.unknown(),
            (_, Some(text)) if text.starts_with('#') => builder.sealed(&text[1..]),
            (_, Some(text)) if text.contains("***") => builder.mark(Mark::PartlyMasked).string(text),
            _ => builder.map(value, write),
        }
    }
    let mut builder = Builder::new();
    write(&mut builder, Value::try_from(json).unwrap().view());
    builder.finish().unwrap()
}

fn ignoring(path: &str) -> Options {
    Options::new().ignore(&path.parse().unwrap())
}

fn typed(type_name: &str, path: &str) -> Options {
    let mut resource = Resource::new("", type_name);
    resource.schema = Schemas::builtin().get(type_name);
    ignoring(path).resource(&resource)
}

fn carry(old: &Json, new: &Json, options: &Options) -> Carried {
    carry_over(&value(old), &value(new), options)
}

#[rstest]
#[case::mask("a", json!({"a": "#"}), json!({"a": "real"}))]
#[case::mask_onto_nothing("a", json!({"a": "#"}), json!({}))]
#[case::mask_onto_a_ciphertext("a", json!({"a": "#"}), json!({"a": "#v1:B"}))]
#[case::mask_further_down("a", json!({"a": {"user": "u", "password": "#"}}), json!({"a": {"password": "real"}}))]
#[case::mask_in_a_list("a[*]", json!({"a": ["#"]}), json!({"a": ["real"]}))]
#[case::partly_masked("a", json!({"a": "db://u:***@h"}), json!({"a": "db://u:real@h"}))]
#[case::masked_inside_json("a.p", json!({"a": r#"{"p":"***"}"#}), json!({"a": r#"{"p":"real"}"#}))]
#[case::ciphertext_onto_plain_text("a", json!({"a": "#v1:A"}), json!({"a": "real"}))]
#[case::ciphertext_onto_a_readable_secret("a", json!({"a": "#v1:A"}), json!({"a": {"!": "real"}}))]
#[case::unknown("a", json!({"a": "?"}), json!({"a": "real"}))]
fn what_only_stands_for_a_value_is_not_carried(#[case] path: &str, #[case] old: Json, #[case] new: Json) {
    let carried = carry(&old, &new, &ignoring(path));
    assert_eq!(carried.value(), &value(&new));
    assert_eq!(carried.carries(), []);
    let [skip] = carried.skips() else { panic!("{carried:?}") };
    assert_eq!((skip.reason(), skip.rule()), (SkipReason::Masked, Some(path)));
}

#[test]
fn a_ciphertext_replaces_a_ciphertext() {
    let carried = carry(&json!({"a": "#v1:A"}), &json!({"a": "#v1:B"}), &ignoring("a"));
    assert_eq!(carried.value(), &value(&json!({"a": "#v1:A"})));
}

#[rstest]
#[case::other_name("a[*].v", json!({"a": [{"v": ""}, {"v": 1}]}), json!({"as": [{"v": 2}]}), SkipReason::NoPlace, "/a/1/v", "")]
#[case::null_parent("a.v", json!({"a": {"v": 1}}), json!({"a": null}), SkipReason::NoPlace, "/a/v", "/a")]
#[case::block_as_object("a.v", json!({"a": [{"v": 1}]}), json!({"a": {"v": 2}}), SkipReason::NoPlace, "/a/0/v", "/a")]
#[case::string_as_object("a.v", json!({"a": r#"{"v":1}"#}), json!({"a": {"v": 2}}), SkipReason::NoPlace, "/a", "/a")]
#[case::shorter_list("a[1]", json!({"a": [1, 2]}), json!({"a": [2]}), SkipReason::NoPlace, "/a/1", "/a")]
#[case::element_gone("[*].v", json!([{"name": "a", "v": 1}]), json!([]), SkipReason::NoPartner, "/0/v", "")]
#[case::no_longer_json("a.v", json!({"a": r#"{"v":1}"#}), json!({"a": "none"}), SkipReason::Opaque, "/a", "/a")]
#[case::unknown_parent("a.v", json!({"a": {"v": 1}}), json!({"a": "?"}), SkipReason::Opaque, "/a/v", "/a")]
#[case::keys_of_a_secret("a[*].v", json!({"a": {"!": {"hush": {"v": 1}}}}), json!({}), SkipReason::NoPlace, "/a", "")]
fn a_value_with_nowhere_to_go_is_reported(
    #[case] path: &str,
    #[case] old: Json,
    #[case] new: Json,
    #[case] reason: SkipReason,
    #[case] from: &str,
    #[case] at: &str,
) {
    let carried = carry(&old, &new, &ignoring(path));
    assert_eq!(carried.value(), &value(&new));
    let [skip] = carried.skips() else { panic!("{carried:?}") };
    assert_eq!((skip.reason(), skip.rule(), skip.from(), skip.at()), (reason, Some(path), Some(from), at));
}

#[rstest]
#[case::nothing_covered("a.w", json!({"a": {"v": 1}}), json!({}))]
#[case::only_a_blank("a[*].v", json!({"a": [{"v": null}]}), json!({}))]
#[case::carried_by_index("[0].v", json!([{"name": "a", "v": 1}, 7]), json!([{"name": "b", "v": 2}, 7]))]
fn nothing_is_reported_where_nothing_is_lost(#[case] path: &str, #[case] old: Json, #[case] new: Json) {
    assert_eq!(carry(&old, &new, &ignoring(path)).skips(), []);
}

#[test]
fn past_a_limit_nothing_is_carried_or_listed() {
    let nested =
        |levels: usize, inner: &str| format!("{}{inner}{}", r#"{"a":"#.repeat(levels), "}".repeat(levels));
    // The old block stands bare and the new one in its array, so the deepest value goes one level further down.
    let old: Value =
        format!(r#"{{"name":"old","ingress":{{"description":{}}}}}"#, nested(126, "1")).parse().unwrap();
    let new: Value = r#"{"name":"new","ingress":[{"description":"x"}]}"#.parse().unwrap();
    let options = typed("aws:ec2/securityGroup:SecurityGroup", "ingress[*].description")
        .ignore(&"name".parse().unwrap());
    let carried = carry_over(&old, &new, &options);
    assert_eq!((carried.value(), carried.carries()), (&new, &[][..]));
    assert_eq!(carried.skips()[0].reason(), SkipReason::TooLarge);
}

#[test]
fn a_carry_that_an_index_overrules_is_not_listed() {
    let old = json!([{"name": "a", "v": 1}, {"name": "b", "v": 2}]);
    let new = json!([{"name": "b", "v": 0}, {"name": "a", "v": 0}]);
    let carried = carry(&old, &new, &ignoring("[*].v").ignore(&"[0].v".parse().unwrap()));
    let listed: Vec<_> = carried.carries().iter().map(|carry| (carry.from().unwrap(), carry.to())).collect();
    assert_eq!(listed, [("/0/v", "/0/v"), ("/0/v", "/1/v")]);
}

#[test]
fn a_likely_pair_carries_nothing_and_offers_the_key_that_would_settle_it() {
    let pool = |host: &str, region: &str, weight: u8| json!({"pools": [{"name": "p", "members": [{"host": host, "region": region, "mode": "active", "weight": weight}]}]});
    let (old, new) = (pool("a.example.org", "north", 1), pool("b.example.org", "north", 2));
    let options = ignoring("pools[*].members[*].weight").set(&"pools[*].members".parse().unwrap());
    let carried = carry(&old, &new, &options);
    assert_eq!(carried.value(), &value(&new));
    let [skip] = carried.skips() else { panic!("{carried:?}") };
    assert_eq!((skip.reason(), skip.at()), (SkipReason::Unsure, "/pools/0/members/0"));

    let key = skip.key().unwrap();
    assert_eq!(key.path().to_string(), "pools[*].members");
    let settled = carry(&old, &new, &options.key(key.path(), key.fields()));
    assert_eq!(settled.value(), &value(&pool("b.example.org", "north", 1)));
    assert_eq!(settled.skips(), []);
}

#[test]
fn a_renamed_element_is_a_new_one() {
    let origin = |id: &str, path: &str| json!({"origin": [{"origin_id": id, "domain_name": "shop.example.org", "connection_timeout": 10, "origin_path": path}]});
    let options = typed("aws_cloudfront_distribution", "origin[*].origin_path");
    let carried = carry(&origin("shop", "/v2"), &origin("store", "/v1"), &options);
    assert_eq!(carried.carries(), []);
    assert_eq!(carried.skips()[0].reason(), SkipReason::Renamed);
    assert_eq!(carried.skips()[0].key().unwrap().fields(), ["domain_name"]);
}

#[test]
fn a_rule_number_that_has_passed_on_carries_nothing() {
    let rule = |number: u16, port: u16, action: &str| json!({"rule_no": number, "from_port": port, "to_port": port, "protocol": "tcp", "cidr_block": "10.0.0.0/8", "action": action});
    let old = json!({"ingress": [rule(100, 22, "deny"), rule(110, 443, "allow")]});
    let new = |ssh| json!({"ingress": [rule(100, 80, "allow"), rule(110, 22, ssh), rule(120, 443, "allow")]});
    let carried = carry(&old, &new("allow"), &typed("aws_network_acl", "ingress[*].action"));
    assert_eq!(carried.value(), &value(&new("allow")));
    assert_eq!(carried.skips()[0].key().unwrap().fields(), ["from_port"]);
}

fn firewall(rules: &[(&str, u16, &str)]) -> Json {
    let rule = |&(description, port, network): &(&str, u16, &str)| json!({"description": description, "protocol": "tcp", "from_port": port, "to_port": port, "cidr_blocks": [network]});
    json!({"ingress": rules.iter().map(rule).collect::<Json>()})
}

#[rstest]
#[case::same_port(("internal admin", 443, "10.2.0.0/16"))]
#[case::same_description(("public site", 5432, "10.2.0.0/16"))]
#[case::no_description(("", 443, "10.2.0.0/16"))]
fn a_rule_that_only_looks_like_a_removed_one_inherits_nothing(#[case] added: (&str, u16, &str)) {
    let ssh = ("ssh", 22, "10.1.0.0/16");
    let (old, new) = (firewall(&[("public site", 443, "0.0.0.0/0"), ssh]), firewall(&[added, ssh]));
    let carried = carry(&old, &new, &typed("aws_security_group", "ingress[*].cidr_blocks"));
    assert_eq!(carried.value(), &value(&new));
    assert_eq!(carried.skips()[0].reason(), SkipReason::Unsure);
}

#[test]
fn twins_that_have_their_values_already_raise_no_doubt() {
    let mut old = firewall(&[("web", 443, "10.1.0.0/16"), ("web", 443, "10.2.0.0/16")]);
    let new = firewall(&[("web", 443, "10.2.0.0/16"), ("web", 443, "10.1.0.0/16")]);
    // The state has a zero where the configuration has nothing.
    for rule in old["ingress"].as_array_mut().unwrap() {
        rule["self"] = false.into();
    }
    let carried = carry(&old, &new, &typed("aws_security_group", "ingress[*].cidr_blocks"));
    assert_eq!((carried.value(), carried.skips()), (&value(&new), &[][..]));
}

#[test]
fn a_key_can_say_that_two_alike_elements_are_different() {
    let rules = |port: u16, network: &str| json!([{"zone": "shop", "port": port, "network": network}, {"zone": "shop", "port": 22, "network": "office"}]);
    let (old, new) = (rules(443, "world"), rules(5432, "office"));
    let options = ignoring("[*].network");
    let carried = carry(&old, &new, &options);
    let key = carried.skips()[0].separating_key().unwrap();
    let settled = carry(&old, &new, &options.key(key.path(), key.fields()));
    assert_eq!((key.fields(), settled.value()), (&["port".to_owned()][..], &value(&new)));
    assert!(settled.skips().iter().all(|skip| skip.reason() != SkipReason::Unsure), "{settled:?}");
}

#[rstest]
#[case::named_after_the_element("origin", "origin_id", true)]
#[case::in_the_plural("origins", "originId", true)]
#[case::plural_in_ies("policies", "policy_name", true)]
#[case::name_of_something_else("origins", "bucket_name", false)]
fn a_field_named_after_its_element_is_a_name(
    #[case] array: &str,
    #[case] field: &str,
    #[case] is_carried: bool,
) {
    let side = |host: &str, path: &str| json!({array: [{field: "site", "host": host, "path": path}, {field: "api", "host": "c.test"}]});
    let (old, new) = (side("a.test", "/v42"), side("b.test", "/v1"));
    let carried = carry(&old, &new, &ignoring(&format!("{array}[*].path")));
    assert_eq!(carried.value(), &value(&side("b.test", if is_carried { "/v42" } else { "/v1" })));
}

#[rstest]
#[case::wildcard("block[*].v", 2)]
#[case::index("block[0].v", 1)]
#[case::no_index("block.v", 1)]
fn the_only_element_of_a_list_is_itself_only_if_the_path_says_so(#[case] path: &str, #[case] expected: u8) {
    let side = |mode: &str, v: u8| json!({"block": [{"mode": mode, "v": v}]});
    let carried = carry(&side("fast", 1), &side("safe", 2), &ignoring(path));
    assert_eq!(carried.value(), &value(&side("safe", expected)));
}

#[test]
fn a_default_that_the_bridge_has_filled_in_is_no_difference() {
    let old = json!([{"port": 443, "attempts": 3, "v": 1, "__defaults": ["attempts"]}]);
    let old = Value::try_from(old).unwrap();
    let mut marked = Builder::new();
    marked.map(old.view(), |out, element| {
        out.map(element, |out, member| match member.key() {
            "__defaults" => out.mark(Mark::Incidental).value(member),
            _ => out.value(member),
        })
    });
    let new = value(&json!([{"port": 443, "v": 2}]));
    let carried = carry_over(&marked.finish().unwrap(), &new, &ignoring("[*].v"));
    assert_eq!(carried.value(), &value(&json!([{"port": 443, "v": 1}])));
}

#[cfg(feature = "serde")]
#[test]
fn a_serialized_result_has_no_secret() {
    let old = json!({"password": "hush-old", "tags": {"!": {"hush-key": "hush-value"}}, "port": 1, "gone": {"v": 1}});
    let new = json!({"password": "hush-new", "tags": {"!": {}}, "port": 2});
    let paths = ["tags.*", "port", "gone.v"];
    let options = paths
        .iter()
        .fold(typed("aws_db_instance", "password"), |all, path| all.ignore(&path.parse().unwrap()));
    let json = serde_json::to_value(carry(&old, &new, &options)).unwrap();
    assert_eq!(json["value"], json!({"password": "(sensitive)", "tags": "(sensitive)", "port": 1}));
    assert_eq!(json["carries"].as_array().unwrap().len(), 3);
    assert_eq!(
        (&json["skips"][0]["reason"], &json["skips"][0]["from"]),
        (&json!("no-place"), &json!("/gone/v"))
    );
    assert!(!json.to_string().contains("hush"), "{json}");
}
