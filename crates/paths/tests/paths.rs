//! Parsing, printing and matching. `paths.json` lists what Pulumi's grammar gives.

use rstest::rstest;
use serde_json::{Value as Json, json};
use setwise_model::Value;
use setwise_paths::{Path, Segment};

#[test]
fn agrees_with_pulumi() {
    for case in serde_json::from_str::<Vec<Json>>(include_str!("paths.json")).unwrap() {
        let parsed = case["text"].as_str().unwrap().parse::<Path>().ok();
        let segments = parsed.iter().flat_map(Path::segments).map(|segment| match segment {
            Segment::Key(key) => json!(key),
            Segment::Index(index) => json!(index),
            Segment::Wildcard => json!({"wildcard": true}),
            other => panic!("{other} is not Pulumi's"),
        });
        assert_eq!(
            parsed.is_some().then(|| segments.collect::<Json>()).as_ref(),
            case.get("segments"),
            "{case}"
        );
        assert!(
            parsed
                .iter()
                .all(|path| path.to_string().parse::<Path>().unwrap().to_string() == path.to_string()),
            "{case}"
        );
    }
}

#[rstest]
fn any_key_reads_back(
    #[values("*", "", "a.b", "ends\\", "a\\\"b", "two\nlines", "$", "é]", "0", "=")] key: &str,
) {
    let path: Path = [Segment::key(key)].into_iter().collect();
    let value = Value::try_from(json!({key: 1, "other": 2})).unwrap();
    assert_eq!(path.to_string().parse::<Path>().unwrap().select(value.view()), [Value::from(1).view()]);
}

#[rstest]
#[case("rule[*].port", "[80, 443, 80]")]
#[case(r#"rule[zone="a"].port"#, "[80, 443]")]
#[case(r#"rule[zone="a", port=80.0].zone"#, r#"["a"]"#)]
#[case(r#"rule[port="80"]"#, "[]")]
#[case("rule[meta.id=7].zone", r#"["b"]"#)]
#[case("rule.1.port", "[443]")]
#[case("rule[-1]", "[]")]
#[case("rule.port", "[]")]
#[case("block.inner.x", "[1]")]
#[case("block[0].inner.x", "[1]")]
#[case("block[*].x", "[]")]
#[case(r#"names[="b"]"#, r#"["b"]"#)]
fn selects(#[case] path: &str, #[case] expected: &str) {
    let value = Value::try_from(json!({
        "rule": [{"zone": "a", "port": 80}, {"zone": "a", "port": 443}, {"zone": "b", "port": 80, "meta": [{"id": 7}]}],
        "block": [{"inner": {"x": 1}}],
        "names": ["a", "b"],
    }))
    .unwrap();
    assert_eq!(format!("{:?}", path.parse::<Path>().unwrap().select(value.view())), expected);
}

#[rstest]
#[case("rule[name=rate]", 11)]
#[case("é[0", 4)]
#[case(r#"a["b"#, 3)]
#[case("a.", 2)]
#[case("$..note", 1)]
#[case("$[0]", 1)]
fn an_error_points_at_the_character(#[case] text: &str, #[case] column: usize) {
    let error = text.parse::<Path>().unwrap_err();
    assert_eq!(error.column(), column);
    assert!(error.to_string().ends_with(&format!("\n  {text}\n  {}^", " ".repeat(column - 1))), "{error}");
}

#[rstest]
#[case(r#"rule[name~"bot-?"].port"#, json!([1]))]
#[case(r#"rule[name~"bot-*",port=2].port"#, json!([2]))]
#[case(r#"rule[name~"BOT*"].port"#, json!([]))]
#[case(r#"rule[name~"bot"].port"#, json!([]))]
#[case(r#"rule[name~"*"].port"#, json!([1, 2, 3]))]
#[case(r#"rule[port~"1"].port"#, json!([]))]
#[case(r#"rule[name="bot-*"].port"#, json!([]))]
#[case(r#"tags[~"scan.*"]"#, json!(["a"]))]
#[case(r#"blocks[~"10.*"]"#, json!(["10.0"]))]
fn a_glob_covers_a_whole_string(#[case] text: &str, #[case] expected: Json) {
    let rules = json!([{"name": "bot-1", "port": 1}, {"name": "bot-22", "port": 2}, {"name": "robot-1", "port": 3}, {"port": 4}]);
    let value = json!({"rule": rules, "tags": {"scan.x": "a", "scanXx": "b"}, "blocks": ["10.0", "110.0"]});
    let value = Value::try_from(value).unwrap();
    let path: Path = text.parse().unwrap();
    let found: Json =
        path.select(value.view()).into_iter().map(|part| Json::from(&part.to_value())).collect();
    assert_eq!((path.to_string(), found), (text.to_owned(), expected));
}
