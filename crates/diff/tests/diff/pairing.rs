//! Which elements are taken for the same one.

use rstest::rstest;
use serde_json::{Value as Json, json};
use setwise_diff::{Hint, Options, Pairing, Position};

use crate::{compare, listed, typed, value, with_sets};

fn origin(id: &str, domain: &str) -> Json {
    json!({"origin_id": id, "domain_name": domain, "connection_attempts": 3, "connection_timeout": 10,
           "custom_origin_config": [{"http_port": 80, "https_port": 443, "origin_protocol_policy": "https-only"}]})
}

#[rstest]
#[case::scalars(json!(["a", "b"]), json!(["c", "a"]), &[r#"remove [="b"]"#, r#"add [="c"]"#])]
#[case::key_and_not_priority(
    json!([{"name": "a", "priority": 1}, {"name": "b", "priority": 2}]),
    json!([{"name": "b", "priority": 1}, {"name": "a", "priority": 2}]),
    &[r#"update [name="a"].priority"#, r#"update [name="b"].priority"#],
)]
#[case::rename(
    json!([{"name": "a", "path": "/login/v2"}, {"name": "b", "path": "/cart/v1"}]),
    json!([{"name": "c", "path": "/login/v2"}, {"name": "b", "path": "/cart/v1"}]),
    &[r#"update [name="c"].name"#],
)]
#[case::only_boilerplate_in_common(
    json!([origin("shop", "shop.example.com")]),
    json!([origin("blog", "blog.example.net")]),
    &[r#"add [domain_name="blog.example.net"]"#, r#"remove [domain_name="shop.example.com"]"#],
)]
#[case::unknown_key(
    json!([{"name": "a", "path": "/login/v2"}, {"name": "b", "path": "/cart/v1"}]),
    json!([{"name": "?", "path": "/cart/v1"}, {"name": "?", "path": "/login/v2"}]),
    &[r#"unknown [path="/cart/v1"].name"#, r#"unknown [path="/login/v2"].name"#],
)]
fn pairs_a_set(#[case] old: Json, #[case] new: Json, #[case] expected: &[&str]) {
    assert_eq!(listed(&compare(&old, &new, &with_sets(&[""]))), expected);
}

/// Each pair of the array in `field`: `0=1` if it is sure, and `0~1` if it is likely.
fn pairs(options: &Options, field: &str, old: &Json, new: &Json) -> String {
    let (old, new) = (value(old), value(new));
    let alignment = Position::root(options).member(field).align(old.view(), new.view());
    let mut listed = Vec::new();
    for pair in alignment.pairs() {
        listed.push(format!(
            "{}{}{}",
            pair.old_index(),
            if pair.is_sure() { '=' } else { '~' },
            pair.new_index()
        ));
    }
    listed.join(" ")
}

fn permission(port: u16, protocol: &str, cidr: &str) -> Json {
    json!({"from_port": port, "to_port": port, "protocol": protocol, "cidr_blocks": [cidr], "self": false, "description": ""})
}

#[rstest]
#[case::the_only_rule_narrowed(json!([permission(0, "-1", "0.0.0.0/0")]), json!([permission(0, "-1", "10.0.0.0/8")]), "0=0")]
#[case::both_ends_of_a_range(json!([permission(80, "tcp", "10.0.0.0/8")]), json!([permission(8080, "tcp", "10.0.0.0/8")]), "0=0")]
#[case::only_the_protocol_in_common(json!([permission(22, "tcp", "10.0.0.0/8")]), json!([permission(443, "tcp", "0.0.0.0/0")]), "")]
#[case::what_tells_them_apart_is_unknown(
    json!([{"protocol": "tcp", "cidr_blocks": ["10.0.0.0/8"]}]),
    json!([{"protocol": "tcp", "cidr_blocks": "?"}]),
    "0~0",
)]
#[case::a_close_pair_is_not_broken_up(
    json!([permission(443, "tcp", "10.1.0.0/16"), permission(3306, "udp", "10.1.0.0/16")]),
    json!([permission(22, "tcp", "10.1.0.0/16"), permission(443, "udp", "10.9.0.0/16")]),
    "0=0",
)]
fn pairs_security_group_rules(#[case] old: Json, #[case] new: Json, #[case] expected: &str) {
    assert_eq!(pairs(&typed("aws_security_group"), "egress", &old, &new), expected);
}

#[test]
fn a_pair_with_a_rival_is_only_likely() {
    let one = json!([permission(80, "tcp", "10.0.0.0/8")]);
    let two = json!([permission(81, "tcp", "10.0.0.0/8"), permission(80, "tcp", "10.1.0.0/16")]);
    for (old, new) in [(&one, &two), (&two, &one)] {
        let found = pairs(&typed("aws_security_group"), "egress", old, new);
        assert!(found.len() == 3 && found.contains('~'), "{found}");
    }
}

fn entry(number: u16, port: u16, cidr: &str) -> Json {
    json!({"rule_no": number, "from_port": port, "to_port": port, "protocol": "tcp", "cidr_block": cidr, "action": "allow"})
}

#[rstest]
#[case::insertion(json!([entry(100, 25, "10.0.0.0/8"), entry(110, 22, "10.0.0.0/8"), entry(120, 443, "0.0.0.0/0")]), "0=1 1=2")]
#[case::exchanged(json!([entry(100, 443, "0.0.0.0/0"), entry(110, 22, "10.0.0.0/8")]), "1=0 0=1")]
#[case::renumbered_and_edited(json!([entry(110, 22, "10.2.0.0/16"), entry(120, 443, "0.0.0.0/0")]), "0=0 1=1")]
#[case::edited_in_place(json!([entry(100, 2222, "10.0.0.0/8"), entry(110, 8443, "0.0.0.0/0")]), "0=0 1=1")]
#[case::nothing_but_the_number(json!([entry(100, 25, "192.0.2.0/24"), entry(110, 443, "0.0.0.0/0")]), "0~0 1=1")]
fn a_rule_number_yields_to_content(#[case] new: Json, #[case] expected: &str) {
    let old = json!([entry(100, 22, "10.0.0.0/8"), entry(110, 443, "0.0.0.0/0")]);
    assert_eq!(pairs(&typed("aws_network_acl"), "ingress", &old, &new), expected);
}

#[test]
fn a_number_that_the_user_declares_as_the_key_is_sure() {
    let options = typed("aws_network_acl").key(&"ingress".parse().unwrap(), ["rule_no"]);
    let (old, new) = (json!([entry(100, 22, "10.0.0.0/8")]), json!([entry(100, 25, "192.0.2.0/24")]));
    assert_eq!(pairs(&options, "ingress", &old, &new), "0=0");
}

fn header(name: &str, wanted: &str) -> Json {
    json!({"http_header": [{"http_header_name": name, "values": [wanted]}], "path_pattern": []})
}

fn path_pattern(wanted: &str) -> Json {
    json!({"http_header": [], "path_pattern": [{"values": [wanted]}]})
}

#[rstest]
#[case::each_kind(json!([path_pattern("/a/*"), header("X-Env", "blue")]), json!([header("X-Team", "web"), path_pattern("/*")]), "1~0 0~1")]
#[case::another_kind(json!([path_pattern("/a/*")]), json!([header("X-Path", "/a/*")]), "")]
#[case::two_of_a_kind(json!([header("X-Env", "blue"), header("X-Team", "web")]), json!([header("X-Team", "api"), header("X-Env", "green")]), "1=0 0=1")]
fn blocks_pair_by_their_kind(#[case] old: Json, #[case] new: Json, #[case] expected: &str) {
    assert_eq!(pairs(&typed("aws_lb_listener_rule"), "condition", &old, &new), expected);
}

#[rstest]
#[case::renamed("debug", "/admin", "0~0")]
#[case::another_rule_of_the_same_shape("debug", "/debug", "")]
#[case::the_same_name("admin", "/debug", "0=0")]
fn a_named_rule_is_known_by_its_name_or_its_content(
    #[case] name: &str,
    #[case] path: &str,
    #[case] expected: &str,
) {
    let rule = |name: &str, path: &str| {
        let statement = json!({"search_string": path, "positional_constraint": "STARTS_WITH", "field_to_match": [{"uri_path": [{}]}],
                               "text_transformation": [{"priority": 0, "type": "NONE"}]});
        json!([{"name": name, "priority": 1, "action": [{"block": [{}]}], "statement": [{"byte_match_statement": [statement]}],
                "visibility_config": [{"metric_name": name, "sampled_requests_enabled": true}]}])
    };
    assert_eq!(
        pairs(&typed("aws_wafv2_web_acl"), "rule", &rule("admin", "/admin"), &rule(name, path)),
        expected
    );
}

#[rstest]
#[case::it_tells_several_apart(
    json!([{"zone_id": "z1", "host": "a.example.org", "port": 1}, {"zone_id": "z2"}]),
    json!([{"zone_id": "z1", "host": "b.example.net", "port": 2}, {"zone_id": "z2"}]),
    "0~0 1=1",
)]
#[case::it_may_never_vary(
    json!([{"zone_id": "z1", "host": "a.example.org", "port": 1}]),
    json!([{"zone_id": "z1", "host": "b.example.net", "port": 2}]),
    "",
)]
fn a_reference_is_a_key_only_among_several(#[case] old: Json, #[case] new: Json, #[case] expected: &str) {
    assert_eq!(pairs(&with_sets(&["members"]), "members", &old, &new), expected);
}

#[rstest]
#[case::a_setting_changed(json!([{"host": "a.example.org", "ttl": 2}]), "0=0")]
#[case::what_it_is_known_by_changed(json!([{"host": "b.example.org", "ttl": 1}]), "0~0")]
fn the_only_element_of_a_list_may_be_another(#[case] new: Json, #[case] expected: &str) {
    assert_eq!(pairs(&Options::new(), "list", &json!([{"host": "a.example.org", "ttl": 1}]), &new), expected);
}

#[rstest]
#[case::insertion(json!([1, 2, 3]), json!([0, 1, 2, 3]), &["add [0]"])]
#[case::edit(json!([1, 2, 3]), json!([1, 9, 3]), &["update [1]"])]
#[case::one_move(json!([1, 2, 3, 4]), json!([2, 3, 4, 1]), &["move [new:3]"])]
#[case::ends_swapped(json!([1, 2, 3]), json!([3, 2, 1]), &["move [new:0]", "move [new:2]"])]
#[case::repeats(json!(["-v", "a", "-v", "b"]), json!(["a", "-v", "b"]), &["remove [0]"])]
#[case::edit_behind_an_insertion(
    json!([{"run": "make test", "os": "linux"}]),
    json!([{"run": "lint", "os": "any"}, {"run": "make test", "os": "mac"}]),
    &["add [0]", "update [new:1].os"],
)]
fn aligns_a_list(#[case] old: Json, #[case] new: Json, #[case] expected: &[&str]) {
    assert_eq!(listed(&compare(&old, &new, &Options::new())), expected);
}

#[test]
fn an_untyped_reordering_names_the_flag() {
    assert_eq!(
        compare(&json!([1, 2]), &json!([2, 1]), &Options::new()).changes()[0].hint(),
        Some(Hint::OnlyOrder)
    );
}

#[rstest]
#[case([2, 3], Hint::OrderKept)]
#[case([3, 2], Hint::OrderChanged)]
fn a_renumbering_says_whether_the_order_changed(#[case] priorities: [u8; 2], #[case] hint: Hint) {
    let rules =
        |[a, b]: [u8; 2]| json!({"rule": [{"name": "a", "priority": a}, {"name": "b", "priority": b}]});
    assert_eq!(
        compare(&rules([1, 2]), &rules(priorities), &typed("aws_wafv2_web_acl")).changes()[0].hint(),
        Some(hint)
    );
}

#[test]
fn a_declared_key_beats_similarity() {
    let old = json!([{"zone": "a", "port": 1, "to": "x.example.com"}, {"zone": "a", "port": 2, "to": "y.example.com"}]);
    let new = json!([{"zone": "a", "port": 2, "to": "x.example.com"}, {"zone": "a", "port": 1, "to": "y.example.com"}]);
    let diff = compare(&old, &new, &with_sets(&[""]).key(&"".parse().unwrap(), ["zone", "port"]));
    assert_eq!(listed(&diff), [r#"update [zone="a",port=1].to"#, r#"update [zone="a",port=2].to"#]);
    assert!(matches!(
        diff.changes()[0].elements().find_map(|element| element.pairing()),
        Some(Pairing::Key(_))
    ));
    assert_eq!(
        (diff.changes()[0].old_pointer().unwrap(), diff.changes()[0].new_pointer().unwrap()),
        ("/0/to".into(), "/1/to".into())
    );
}

#[test]
fn a_change_in_a_document_has_its_path_and_points_at_the_string() {
    let policy = |actions: Json| json!({"policy": json!({"Statement": [{"Sid": "Read", "Action": actions}]}).to_string()});
    let diff =
        compare(&policy(json!("s3:Get")), &policy(json!(["s3:Put", "s3:Get"])), &typed("aws_iam_policy"));
    assert_eq!(listed(&diff), [r#"add policy.Statement[Sid="Read"].Action[="s3:Put"]"#]);
    assert_eq!(diff.changes()[0].new_pointer().as_deref(), Some("/policy"));
}

#[rstest]
fn the_deepest_value_fits_a_small_stack(
    #[values("[", r#"{"a":"#, r#"{"a":["#)] opening: &'static str,
    #[values(false, true)] as_sets: bool,
) {
    let work = move || {
        let levels = 128 / opening.matches(['[', '{']).count();
        let closing: String = opening
            .chars()
            .rev()
            .filter_map(|c| [('[', ']'), ('{', '}')].iter().find(|p| p.0 == c).map(|p| p.1))
            .collect();
        let [old, new] = [1, 2].map(|leaf| {
            format!("{}{leaf}{}", opening.repeat(levels), closing.repeat(levels)).parse().unwrap()
        });
        let paths: Vec<_> = (0..128).filter(|_| as_sets).map(|depth| "[*]".repeat(depth)).collect();
        let options = with_sets(&paths.iter().map(String::as_str).collect::<Vec<_>>());
        [setwise_diff::diff, setwise_diff::verify]
            .map(|operation| operation(&old, &new, &options).changes().is_empty())
    };
    assert_eq!(
        std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap(),
        [false; 2]
    );
}

/// Each element of the crowd fits all of the other side alike, so no pair in it may be sure.
#[rstest]
fn a_crowd_of_alike_elements_pairs_as_far_as_it_goes(#[values(60, 61, 150)] old_size: usize) {
    let element = |zone: &str, port: usize| json!({"action": "allow", "logged": true, "protocol": "tcp", "team": "edge", "zone": zone, "port": port});
    let old: Json = (0..old_size).map(|port| element("east", port)).collect();
    let new: Json = (0..60).map(|port| element("east", 1_000 + port)).collect();
    for (old, new) in [(&old, &new), (&new, &old)] {
        let (options, old, new) = (with_sets(&[""]), value(old), value(new));
        let alignment = Position::root(&options).align(old.view(), new.view());
        assert_eq!(alignment.pairs().len(), 60);
        assert!(alignment.pairs().iter().all(|pair| !pair.is_sure()));
    }
}
