//! Values: exactness, limits, conversions, and what printing hides.

use rstest::rstest;
use serde_json::json;
use setwise_model::{Builder, Mark, Value, ValueErrorKind};

fn parse(text: &str) -> Value {
    text.parse().unwrap()
}

#[rstest]
#[case("1", "1.0", true)]
#[case("100", "1e2", true)]
#[case("-0.0", "0", true)]
#[case("0.10", "1E-1", true)]
#[case("1e400", "10e399", true)]
#[case("9007199254740992", "9007199254740993", false)]
#[case("18446744073709551616", "18446744073709551617", false)]
#[case("0.1", "0.10000000000000000001", false)]
#[case("-1", "1", false)]
#[case("1", "\"1\"", false)]
#[case(r#"{"a":1,"b":[2]}"#, r#"{"b":[2.0],"a":1}"#, true)]
#[case(r#"{"a":null}"#, "{}", false)]
#[case("[1,2]", "[2,1]", false)]
fn equality_is_exact(#[case] left: &str, #[case] right: &str, #[case] equal: bool) {
    assert_eq!(parse(left) == parse(right), equal);
    assert_eq!(parse(right) == parse(left), equal);
}

#[test]
fn digits_and_key_order_survive() {
    let text = r#"{"z":1.50,"a":[1E+2,123456789012345678901234567890],"é":"\"\n"}"#;
    assert_eq!(parse(text).view().reveal(), text);
    assert_eq!(parse(&parse(text).view().reveal_pretty()).view().reveal(), text);
}

#[rstest]
#[case(r#"{"a":1,"b":{"a":2},"a":3}"#.into(), ValueErrorKind::DuplicateKey)]
#[case(r#"{"a":1,"\u0061":3}"#.into(), ValueErrorKind::DuplicateKey)]
#[case(r#"{"a":"hunter2"#.into(), ValueErrorKind::Truncated)]
#[case(r#"{"a":hunter2}"#.into(), ValueErrorKind::Syntax)]
#[case("[1] 2".into(), ValueErrorKind::Syntax)]
#[case("[NaN]".into(), ValueErrorKind::Syntax)]
#[case("1e1000001".into(), ValueErrorKind::Limit)]
#[case(format!("0.{}", "1".repeat(5_000)), ValueErrorKind::Limit)]
#[case("[".repeat(129) + &"]".repeat(129), ValueErrorKind::Limit)]
#[case("[".repeat(1_000_000), ValueErrorKind::Limit)]
#[case(format!("[{}1]", "1,".repeat(500_000)), ValueErrorKind::Limit)]
fn bad_text_is_refused_without_quoting_it(#[case] text: String, #[case] kind: ValueErrorKind) {
    let error = text.parse::<Value>().unwrap_err();
    assert_eq!(error.kind(), kind);
    assert!(error.offset().is_some() && !error.to_string().contains("hunter2"));
}

#[test]
fn the_deepest_value_is_read() {
    assert_eq!(Value::json_length(&("[".repeat(128) + &"]".repeat(128))), Some(256));
    assert_eq!(Value::json_length(&"[".repeat(1_000_000)), None);
    assert_eq!(parse(&("[".repeat(128) + &"]".repeat(128))).view().depth(), Value::MAX_DEPTH);
}

#[test]
fn converts_from_and_to_serde() {
    let json = json!({"a": [1, 2.5, null, true], "b~/": {"c": "d"}});
    let value = Value::try_from(&json).unwrap();
    assert_eq!(serde_json::Value::from(&value), json);
    assert_eq!(value.view().pointer("/b~0~1/c").unwrap().as_str(), Some("d"));
}

#[test]
fn only_reveal_shows_a_secret() {
    let mut builder = Builder::new();
    builder.begin_array();
    builder.mark(Mark::Sensitive).value(parse(r#"{"k":"hunter2"}"#).view());
    builder.end();
    let value = builder.finish().unwrap();
    assert_eq!(format!("{value} {value:?}"), r#"["(sensitive)"] ["(sensitive)"]"#);
    assert_eq!(value.view().reveal(), r#"[{"k":"hunter2"}]"#);
}

#[rstest]
#[case::nothing(|_: &mut Builder| {})]
#[case::left_open(|b: &mut Builder| b.begin_array())]
#[case::closed_twice(|b: &mut Builder| { b.begin_array(); b.end(); b.end() })]
#[case::two_roots(|b: &mut Builder| { b.null(); b.null() })]
#[case::no_key(|b: &mut Builder| { b.begin_object(); b.null(); b.end() })]
#[case::no_number(|b: &mut Builder| b.number("01"))]
fn a_misused_builder_gives_an_error(#[case] misuse: fn(&mut Builder)) {
    let mut builder = Builder::new();
    misuse(&mut builder);
    assert!(builder.finish().is_err());
}

#[test]
fn accepts_what_serde_json_accepts_and_reads_it_alike() {
    let sample = r#"[{"a":-1.5e3,"b\"":[true,null,"é\u00e9\ud83d\ude00\n 0123456789"]}, {"a":0,"b\"":{ },"b":[ ]},{"a":false,"b":10}]"#;
    let (pieces, mut accepted) =
        (["\"", "\\", ",", ":", "]", "}", "[", "{", " ", "\n", "0", "-", ".", "e", "a", "é", "\u{1}", ""], 0);
    for seed in 0..20_000 {
        let (mut rng, mut text) =
            (fastrand::Rng::with_seed(seed), sample.chars().map(String::from).collect::<Vec<_>>());
        for _ in 0..rng.usize(1..3) {
            let at = rng.usize(..text.len());
            text.splice(at..at + rng.usize(..2), [rng.choice(pieces).unwrap().to_owned()]);
        }
        let text = text.concat();
        let is_whole = Value::json_length(text.trim_ascii()) == Some(text.trim_ascii().len());
        assert_eq!(is_whole, serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok(), "{text}");
        match (text.parse::<Value>(), serde_json::from_str::<serde_json::Value>(&text)) {
            (Ok(ours), Ok(theirs)) => {
                assert_eq!(serde_json::Value::from(&ours), theirs, "{text}");
                accepted += 1;
            }
            (Ok(_), Err(error)) => assert!(error.to_string().contains("out of range"), "{text}"),
            (Err(error), Ok(_)) => assert_eq!(error.kind(), ValueErrorKind::DuplicateKey, "{text}"),
            (Err(_), Err(_)) => {}
        }
    }
    assert!(accepted > 1_000);
}

#[test]
fn only_a_key_with_two_values_is_refused_however_many_keys_there_are() {
    let members: Vec<String> = (0..200).map(|number| format!(r#""key{number}":0"#)).collect();
    let all = members.join(",");
    for member in &members {
        let text = format!(r#"[{{{all}}},{{"key0":1,{member}}}]"#);
        assert_eq!(text.parse::<Value>().is_err(), *member == members[0], "{member}");

        assert_eq!(
            format!("{{{all},{member}}}").parse::<Value>().unwrap().view().children().len(),
            members.len()
        );
        let repeated = format!("{{{all},{}}}", member.replace(":0", ":1")).parse::<Value>();
        assert_eq!(repeated.unwrap_err().kind(), ValueErrorKind::DuplicateKey);
    }
}

#[test]
fn text_that_is_cut_anywhere_is_truncated() {
    let text = r#"{"key":[-1.5e3,true,"a\"\u00e9"],"b":{"key":null}}"#;
    assert_eq!(Value::json_length(&format!("{text}, 1]")), Some(text.len()));
    for end in 0..text.len() {
        assert_eq!(Value::json_length(&text[..end]), None);
        assert_eq!(
            text[..end].parse::<Value>().unwrap_err().kind(),
            ValueErrorKind::Truncated,
            "{}",
            &text[..end]
        );
    }
}

#[test]
fn a_part_of_a_secret_is_not_printed() {
    let mut builder = Builder::new();
    builder
        .mark(Mark::Sensitive)
        .value(r#"{"users": [{"password": "hunter2"}]}"#.parse::<Value>().unwrap().view());
    let secret = builder.finish().unwrap();
    let part = secret.view().pointer("/users/0/password").unwrap();
    let mut builder = Builder::new();
    builder.value(part);
    let copy = builder.finish().unwrap();

    for shown in [
        part.to_string(),
        format!("{:?}", part.to_value()),
        copy.to_string(),
        serde_json::to_string(&part).unwrap(),
    ] {
        assert_eq!(shown, r#""(sensitive)""#);
    }
    assert_eq!((part.as_str(), part.reveal()), (Some("hunter2"), r#""hunter2""#.to_owned()));
    assert!(part.is_secret() && !part.has(Mark::Sensitive));
}

#[test]
fn serializing_rounds_no_number() {
    let value: Value = r#"{"b": [1.0, 0.1, 18446744073709551615, 0.10000000000000000001, 1e400], "a": null}"#
        .parse()
        .unwrap();
    assert_eq!(
        serde_json::to_string(&value).unwrap(),
        r#"{"b":[1,0.1,18446744073709551615,"0.10000000000000000001","1e400"],"a":null}"#
    );
}

#[test]
fn equal_values_are_one_key_of_a_map() {
    let texts = [r#"{"a": 1, "b": [2.0]}"#, r#"{"b": [2], "a": 1.0}"#, r#"{"a": [2], "b": 1}"#];
    let distinct: std::collections::HashSet<Value> = texts.iter().map(|text| text.parse().unwrap()).collect();
    assert_eq!(distinct.len(), 2);
}

#[test]
fn text_in_pieces_gives_the_value_or_the_error_of_the_whole() {
    let sample =
        r#" [{"key":-1.5e3,"b\"":[true,null,"é\u00e9\n 0123456789"]}, {"key":10,"b\"":{ },"b":[ ]}] "#;
    for seed in 0..5_000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut letters: Vec<_> = sample.chars().collect();
        match seed % 3 {
            0 => {}
            1 => letters.truncate(rng.usize(..letters.len())),
            _ => *rng.choice(&mut letters).unwrap() = char::from(*rng.choice(b"\"\\,:]}[{ 0e\n").unwrap()),
        }
        let mut pieces = vec![String::new()];
        for &letter in &letters {
            while rng.u8(..4) == 0 {
                pieces.push(String::new());
            }
            pieces.last_mut().unwrap().push(letter);
        }
        let [whole, cut] =
            [pieces.concat().parse(), Value::from_json_pieces(pieces.clone(), 0)].map(|read| {
                read.map(|value| value.view().reveal()).map_err(|error| (error.to_string(), error.offset()))
            });
        assert_eq!(whole, cut, "{pieces:?}");
    }
}
