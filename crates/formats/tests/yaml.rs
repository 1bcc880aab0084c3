//! YAML's streams, scalars and tags.
#![cfg(feature = "yaml")]

use rstest::rstest;
use setwise_formats::codec::yaml;
use setwise_formats::{Document, Format, Input, ReadError, ReadErrorKind, Reader, Syntax};
use setwise_model::{Mark, Schemas};

fn read(text: &str) -> Result<Input, ReadError> {
    Reader::new(&Schemas::new()).read(text.as_bytes())
}

fn document(text: &str) -> Document {
    match read(text) {
        Ok(Input::Document(document)) => document,
        other => panic!("{text} is read as {other:?}"),
    }
}

#[rstest]
#[case::two("a: 1\n---\n- 2\n", r#"[{"a":1},[2]]"#, true)]
#[case::as_helm_writes(
    "---\n# Source: a\n---\n# Source: b\na: 1\n---\nnull\n---\nb: 2\n---\n",
    r#"[{"a":1},{"b":2}]"#,
    true
)]
#[case::end_markers("a: 1\n...\n%YAML 1.2\n---\nb: 2\n...\n", r#"[{"a":1},{"b":2}]"#, true)]
#[case::crlf("a: 1\r\n---\r\nb: 2\r\n", r#"[{"a":1},{"b":2}]"#, true)]
#[case::one_left("---\n---\na: 1\n---\n", r#"{"a":1}"#, false)]
#[case::a_list("- a: 1\n- b: 2\n", r#"[{"a":1},{"b":2}]"#, false)]
#[case::marker_in_a_string("a: |\n  ---\n  b\n", r#"{"a":"---\nb\n"}"#, false)]
#[case::only_a_marker("---\n", "[]", true)]
#[case::only_comments("# Source: a\n", "[]", true)]
fn a_stream_is_the_array_of_its_documents(#[case] text: &str, #[case] json: &str, #[case] is_stream: bool) {
    let named = Reader::new(&Schemas::new()).read_as(Format::Yaml, text.as_bytes());
    let Ok(Input::Document(named)) = named else { panic!("{named:?}") };
    for read in [document(text), named] {
        assert_eq!((read.value().to_string().as_str(), read.is_stream()), (json, is_stream));
        assert_eq!(read.write(read.value(), Syntax::CompactJson, None).unwrap().trim_end(), json);
        let again = document(&read.write(read.value(), Syntax::Yaml, None).unwrap());
        assert_eq!((again.value(), again.is_stream()), (read.value(), is_stream));
    }
}

#[test]
fn only_decode_stream_takes_several_documents() {
    let text = "a: 1\n---\nb: 2\n";
    assert_eq!(yaml::decode(text).unwrap_err().kind(), ReadErrorKind::WrongKind);
    assert!(setwise_formats::codec::yaml::decode(text).is_err());
    let counts = [text, "a: 1", "---", "", "~"].map(|text| yaml::decode_stream(text).unwrap().len());
    assert_eq!(counts, [2, 1, 0, 0, 0]);
}

#[rstest]
#[case::empty("\n")]
#[case::prose("Planning failed\n---\nTry again\n")]
#[case::prose_after_a_map("a: 1\n---\nPlanning failed\n")]
#[case::runner("##[error]Process completed with exit code 1.\n")]
#[case::broken_later("a: 1\n---\nb: [\n")]
fn what_a_failed_command_leaves_is_no_stream(#[case] text: &str) {
    assert!(read(text).is_err());
}

#[test]
fn an_empty_stream_is_no_plan() {
    assert!(read("# nothing\n").unwrap().into_plans().is_err());
}

#[rstest]
#[case("a: 1\nb: {a: 1}\na: 2\nc: 3\n", 3)]
#[case("a: 1\n---\nb: [1]\nb: [2]\n", 4)]
fn a_duplicate_key_has_its_line(#[case] text: &str, #[case] line: usize) {
    assert_eq!(read(text).unwrap_err().place(), Some((line, 1)));
}

#[rstest]
#[case("[.5, -.5, +1, 5., +1.5E+3, 1.e2]", "[0.5,-0.5,1,5,1.5e+3,1e2]")]
#[case("[0x1F, 0o17, 0x, 0o8, 0644, 1_000]", r#"[31,15,"0x","0o8","0644","1_000"]"#)]
#[case("[.inf, +.INF, -.Inf, .NaN, -.nan, ., +]", r#"[".inf",".inf","-.inf",".nan","-.nan",".","+"]"#)]
#[case("[!!int 3, !!int '0x10', !!float 1, !!float \".5\"]", "[3,16,1,0.5]")]
#[case("[!!bool true, !!bool 'no', !!null '', !!null ~]", "[true,false,null,null]")]
#[case("[!!str 1, ! 2, !<tag:yaml.org,2002:str> 3, &a !!str 4, *a]", r#"["1","2","3","4","4"]"#)]
#[case("!!map {!!str 1: !!seq [], b: !!timestamp 2012-10-17}", r#"{"1":[],"b":"2012-10-17"}"#)]
#[case("!!binary |\n  aGVs\n  bG8=\n", r#"{"!!binary":"aGVsbG8="}"#)]
#[case("[!!int three, !!set {a}, !Ref 0x1F]", r#"[{"!!int":"three"},{"!!set":{"a":null}},{"!Ref":"0x1F"}]"#)]
#[case("[!a%20b c, !a%00 d, !%21str 1]", r#"[{"!a%20b":"c"},{"!a%00":"d"},{"!%21str":1}]"#)]
#[case("[!%41%25 a, !%C3%A9 b, !<x,%3E> c]", r#"[{"!A%25":"a"},{"!%C3%A9":"b"},{"!<x,%3E>":"c"}]"#)]
fn scalars_and_tags_have_their_standard_meaning(#[case] text: &str, #[case] json: &str) {
    let value = yaml::decode(text).unwrap();
    assert_eq!(value.to_string(), json);
    assert_eq!(yaml::decode(&yaml::encode(value.view())).unwrap(), value);
}

/// Whether the text gets a mark as a value and as a key.
fn marks(text: &str) -> [bool; 2] {
    let value = yaml::decode(&format!("{text}: {text}")).unwrap();
    [Mark::Unquoted, Mark::UnquotedKey].map(|mark| value.view().contains(mark))
}

#[test]
fn what_some_reader_takes_for_another_type_is_marked() {
    let texts = "yes,No,ON,off,y,N,0644,089,1_000,0b101,-0x1F,22:22,1:30:00.5,.inf,2012-10-17,\
                 2001-12-14T21:59:43.10Z,2001-12-14 21:59:43 -5,12e4567890";
    for text in texts.split(',') {
        assert_eq!(marks(text), [true, true], "{text}");
        assert_eq!(marks(&format!("'{text}'")), [false, false], "{text}");
    }
}

#[test]
fn what_every_reader_takes_for_a_string_is_not_marked() {
    let texts = "10.0.0.1,1a2b,100m,1.2.3,8080:80,1-2,2012-10,2012-10-17-a,2012-10-17 12:00,1e,0b2,_1,1 2,\
                 yesterday,-.,00:1b:44,5d,!!str yes";
    for text in texts.split(',') {
        assert_eq!(marks(text), [false, false], "{text}");
    }
    assert!(!yaml::decode("!Ref yes").unwrap().view().contains(Mark::Unquoted));
}

#[rstest]
#[case(r#"{"a": 1, b: 2}"#, r#"{"a":1,"b":2}"#)]
#[case("[{a: 1}]", r#"[{"a":1}]"#)]
#[case("{\n  \"a\": word,\n  b: [1,],\n}\n", r#"{"a":"word","b":[1]}"#)]
#[case(r#"[["a"], 'b']"#, r#"[["a"],"b"]"#)]
#[case(r#"{"a": !Ref b}"#, r#"{"a":{"!Ref":"b"}}"#)]
#[case("{\"a\": 1} # one\n", r#"{"a":1}"#)]
#[case("{\"a\": 1}\n---\n{\"b\": 2}\n", r#"[{"a":1},{"b":2}]"#)]
fn flow_style_may_start_like_json(#[case] text: &str, #[case] json: &str) {
    let document = document(text);
    assert_eq!((document.value().to_string().as_str(), document.syntax()), (json, Syntax::Yaml));
}

#[rstest]
#[case::spare_comma(r##"{"a": " #", "b": [1,],}"##)]
#[case::cut_word(r#"{"a": tru, "b": 1}"#)]
#[case::lost_value(r#"{"a": 1, "b"}"#)]
#[case::lost_quote(r#"{"a": 1, b": 2}"#)]
#[case::line_of_a_log("{\"a\": 1,\nWarning: slow\n\"b\": 2}")]
#[case::truncated(r#"{"a": 1, "b": [2"#)]
#[case::plan(r#"{"format_version": "1.2", resource_changes: []}"#)]
#[case::plan_without_its_version(r#"{"resource_changes": [], b: 1}"#)]
fn broken_json_does_not_pass_as_yaml(#[case] text: &str) {
    let error = read(text).unwrap_err().to_string();
    assert!(!error.contains("YAML"), "{error}");
}

/// The answers are those of libyaml and go-yaml.
#[rstest]
#[case::block_without_final_break("a: |\n  é\n  y", r#"{"a":"é\ny"}"#)]
#[case::folded("a: >\n  x\n  y", r#"{"a":"x y"}"#)]
#[case::kept("a: |+\n  x\n\n  ", r#"{"a":"x\n\n"}"#)]
#[case::break_before_spaces("a: |\n  x\n  ", r#"{"a":"x\n"}"#)]
#[case::break_before_a_comment("a: |\n  x\n# x", r#"{"a":"x\n"}"#)]
#[case::not_the_last("a: |\n  x\nb: 1", r#"{"a":"x\n","b":1}"#)]
#[case::repeated_alike("a: {b: [1]}\nc: 2\na: {b: [1]}\nd: {b: 3}\n", r#"{"a":{"b":[1]},"c":2,"d":{"b":3}}"#)]
#[case::two_merges("<<: {a: 1, b: 1}\n<<: {a: 2}\n", r#"{"a":2,"b":1}"#)]
#[case::anchor_on_a_key("&k a: 1\nb: {*k : 2}\n", r#"{"a":1,"b":{"a":2}}"#)]
#[case::comment_against_a_quote("a: \"x\"# c\nb: [1]# c\n", r#"{"a":"x","b":[1]}"#)]
#[case::tab_after_a_key("a:\tx\n", r#"{"a":"x"}"#)]
#[case::tabs_in_brackets("a: {\n\tb: [\n\t\tx,\n\t\ty\n\t]\n}\n", r#"{"a":{"b":["x","y"]}}"#)]
#[case::escaped_apostrophe(r#"a: "\\' \'""#, r#"{"a":"\\' '"}"#)]
#[case::comment_against_a_start("---# c\na: 1\n", r#"{"a":1}"#)]
#[case::lone_dash_in_brackets("a: [-, x, -]\n", r#"{"a":["-","x","-"]}"#)]
fn a_text_means_what_it_does_to_the_tools_that_deploy_it(#[case] text: &str, #[case] expected: &str) {
    assert_eq!(setwise_formats::codec::yaml::decode(text).unwrap().to_string(), expected);
}

#[test]
fn a_key_with_two_values_is_refused_with_both_lines() {
    let error =
        setwise_formats::codec::yaml::decode_stream("x: 1\n---\na: 1\na: 1\nb: 1\nb: 2\n").unwrap_err();
    assert_eq!(error.to_string(), "line 6, column 1: duplicate key, with another value than in line 5");
}

#[test]
fn tabs_never_nest_a_block() {
    assert!(setwise_formats::codec::yaml::decode("a:\n\tb:\n\t\tc: 1\n").is_err());
}
