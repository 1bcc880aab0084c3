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
