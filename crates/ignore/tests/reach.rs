//! A rule carries wherever it makes a diff set a change aside: in strings, and by JSONPath.
#![cfg(all(feature = "yaml", feature = "jsonpath"))]

use rstest::rstest;
use serde_json::{Value as Json, json};
use setwise_diff::{Options, Rules, diff};
use setwise_ignore::{Carried, Rule, Ruleset, carry_over};
use setwise_model::{Resource, Value};

fn options(pattern: &str, old: &Value, new: &Value) -> Options {
    let mut rules =
        Ruleset::new(Options::new().yaml_reader(|text| setwise_formats::codec::yaml::decode(text).ok()));
    rules.add(Rule::ignore(pattern.parse().unwrap()));
    rules.options(&Resource::default(), Some(old.view()), Some(new.view()))
}

fn carry_in_string(path: &str, old: &str, new: &str) -> Carried {
    let [old, new] = [old, new].map(|text| Value::try_from(json!({"s": text})).unwrap());
    carry_over(&old, &new, &options(path, &old, &new))
}

#[rstest]
#[case::json_in_json(
    "s.t.v",
    r#"{"t":"{\"v\":1}"}"#,
    r#"{"t":"{\"v\":2,\"w\":2}"}"#,
    r#"{"t":"{\"v\":1,\"w\":2}"}"#
)]
#[case::json_keeps_its_last_line_break("s.v", "{\"v\":1}\n", "{\"v\":2}\n", "{\"v\":1}\n")]
#[case::comments_stay(
    "s.a.v",
    "a:\n  v: 1\n",
    "#cloud-config\na:\n  v: 2 # é\n  w: 2\n",
    "#cloud-config\na:\n  v: 1 # é\n  w: 2\n"
)]
#[case::after_wide_characters("s.v", "é: ü\nv: 1\n", "é: 日本\nv: 2\n", "é: 日本\nv: 1\n")]
#[case::old_quotes("s.v", "v: '1.10' # old\nw: 1\n", "v: \"2\" # new\nw: 2\n", "v: '1.10' # new\nw: 2\n")]
#[case::follows_the_element(
    "s.env[*].value",
    "env:\n- name: a\n  value: one\n- name: b\n  value: two\n",
    "env:\n  - name: b\n    value: x\n  - {name: a, value: y}\n",
    "env:\n  - name: b\n    value: two\n  - {name: a, value: one}\n"
)]
#[case::a_longer_list(
    "s.a.l",
    "a:\n  l:\n  - 1\n  - 2\n",
    "a:\n    l: [3]\n    w: 2\n",
    "a:\n    l:\n    - 1\n    - 2\n    w: 2\n"
)]
#[case::block_scalar(
    "s.t",
    "t: |\n  one\n  two\nw: 1\n",
    "t: |\n  three\nw: 2\n",
    "t: |\n  one\n  two\nw: 2\n"
)]
#[case::left_out_value("s.v", "v: 1\nw: 1\n", "v:\nw: 2\n", "v: 1\nw: 2\n")]
#[case::restored("s.a.v", "a:\n  v: 1\n", "a:\n  w: 2 # w\nb: 2\n", "a:\n  w: 2 # w\n  v: 1\nb: 2\n")]
#[case::removed("s.v", "w: 1\nx: 1\n", "w: 2\nv:\n  - 2\n# x\nx: 2\n", "w: 2\n# x\nx: 2\n")]
#[case::removed_after_a_dash("s[*].v", "- name: a\n", "- v: 2\n  name: a\n", "- name: a\n")]
#[case::crlf("s.v", "w: 1\r\nv: 1\r\n", "w: 2\r\n", "w: 2\r\nv: 1\r\n")]
#[case::tagged("s.v", "v: !Ref A\nw: 1\n", "v: !Ref B\nw: 2\n", "v: !Ref A\nw: 2\n")]
#[case::json_in_yaml("s.j.v", "j: '{\"v\":1}'\n", "j: '{\"v\":2,\"w\":2}'\n", "j: '{\"v\":1,\"w\":2}'\n")]
#[case::yaml_in_json("s.y.v", r#"{"y":"v: 1\n"}"#, r#"{"y":"v: 2\nw: 2\n"}"#, r#"{"y":"v: 1\nw: 2\n"}"#)]
#[case::from_json_into_yaml("s.v", r#"{"v":[1]}"#, "v: 2\nw: 2\n", "v: [1]\nw: 2\n")]
fn carries_into_a_string(#[case] path: &str, #[case] old: &str, #[case] new: &str, #[case] expected: &str) {
    let carried = carry_in_string(path, old, new);
    assert_eq!(Json::from(carried.value()), json!({"s": expected}));
    assert_eq!(carried.skips(), []);
}

#[test]
fn an_alias_does_not_spread_an_edit() {
    let carried = carry_in_string("s.a.v", "a:\n  v: 1\n", "a: &shared\n  v: 2\nb: *shared\n");
    assert_eq!(Json::from(carried.value()), json!({"s": "a: &shared\n  v: 1\nb:\n  v: 2\n"}));
    assert_eq!(carried.skips(), []);
}

#[rstest]
#[case::nested_filter("$[?@[?@>1]].v", [true, false])]
#[case::negated_nested_filter("$[?!@[?@>1]].v", [false, true])]
#[case::twice_nested("$[?@[?@[?@=='x']]].v", [true, false])]
#[case::descent_in_a_filter("$[?@..[?@==5]].v", [true, false])]
#[case::filter_in_a_function("$[?count(@[?@>1])==1].v", [true, false])]
#[case::root_in_a_filter("$[?@.n==$[1].n].v", [false, true])]
#[case::logic("$[?(@.n==5 || @.n==1) && !(@.name=='a')].v", [false, true])]
#[case::regular_expression("$[?match(@.name, 'a|c')].v", [true, false])]
#[case::slice("$[-1:].v", [false, true])]
#[case::several_selectors("$[1,0,1].v", [true, true])]
#[case::descents("$..*..v", [true, true])]
fn a_query_covers_the_same_for_diff_and_carry(#[case] query: &str, #[case] covered: [bool; 2]) {
    let side = |[a, b]: [&str; 2]| {
        let json =
            json!([{"name": "a", "n": 5, "l": ["x"], "v": a}, {"name": "b", "n": 1, "l": ["y"], "v": b}]);
        Value::try_from(json).unwrap()
    };
    let (old, new) = (side(["old"; 2]), side(["new"; 2]));
    let options = options(query, &old, &new);
    let expected = side(covered.map(|is_covered| if is_covered { "old" } else { "new" }));
    assert_eq!(carry_over(&old, &new, &options).value(), &expected);
    assert_eq!(
        diff(&old, &new, &options).changes().len(),
        covered.iter().filter(|is_covered| !**is_covered).count()
    );
}
