//! A key of the service beats content.

use rstest::rstest;
use serde_json::{Value as Json, json};

use crate::{folder, run};

fn changes(type_name: &str, old: Json, new: Json) -> Vec<String> {
    run(folder(&[("a", &old), ("b", &new)]), &format!("diff a b --type {type_name} --format json")).changes()
}

#[rstest]
#[case::destination("aws_route_table", json!({"route": [{"cidr_block": "10.#.0.0/16", "gateway_id": "igw-0a1b2c3d"}]}))]
#[case::principal("azurerm_key_vault", json!({"access_policy": [{"object_id": "user-#", "tenant_id": "tenant-1234"}]}))]
#[case::principal_that_is_no_key("google_bigquery_dataset", json!({"access": [{"user_by_email": "u#@a.test", "role": "READER"}]}))]
#[case::trivial_value("aws_db_parameter_group", json!({"parameter": [{"name": "log_#", "value": "on"}]}))]
fn another_key_is_another_element(#[case] type_name: &str, #[case] value: Json) {
    let version = |number| value.to_string().replace('#', number).parse().unwrap();
    let mut kinds: Vec<_> =
        changes(type_name, version("1"), version("2")).iter().map(|change| change[..3].to_owned()).collect();
    kinds.sort();
    assert_eq!(kinds, ["add", "rem"]);
}

#[test]
fn a_number_holds_unless_an_element_is_only_renumbered() {
    let rule =
        |number, range: &str, name: &str| json!({"rule_number": number, "match": range, "description": name});
    let old = json!({"rules": [rule(1, "10.1.0.0/16", "blue"), rule(2, "10.2.0.0/16", "green")]});
    let new = json!({"rules": [rule(1, "10.2.0.0/16", "teal"), rule(2, "10.3.0.0/16", "blue")]});
    let found = changes("google_compute_router_nat", old, new);
    assert!(found.len() == 4 && !found.iter().any(|change| change.ends_with("rule_number")), "{found:?}");
}

#[test]
fn swapped_tiles_move() {
    let tile = |x, title: &str| json!({"x": x, "width": 4, "widget": {"title": title, "chart": "line"}});
    let (old, new) = (json!([tile(1, "Age"), tile(5, "Size")]), json!([tile(1, "Size"), tile(5, "Age")]));
    let found = run(folder(&[("a", &old), ("b", &new)]), "diff a b --format json").changes();
    assert!(
        found.iter().any(|change| change.starts_with("move")) && !found.concat().contains("title"),
        "{found:?}"
    );
}
