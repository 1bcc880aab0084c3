//! Which elements are taken for the same one.

use rstest::rstest;
use serde_json::{Value as Json, json};
use setwise_diff::{Hint, Options, Pairing};

use crate::{compare, listed, typed, with_sets};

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
    assert!(matches!(diff.changes()[0].pairings().next(), Some((_, Pairing::Key(_)))));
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
