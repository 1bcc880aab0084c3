//! The adapter's messages, with no socket. `e2e/test_pulumi.py` has the real engine.

use bytes::Bytes;
use prost::Message;
use rstest::rstest;
use serde_json::{Value as Json, json};
use setwise_ignore::Ruleset;
use setwise_model::{Mark, Resource, Schemas, Value};

use super::arguments::may_deploy;
use super::program::Program;
use super::properties::{Secrets, decode, encode};
use super::resources::{Checked, Editor};
use super::wire::{CheckRequest, DiffRequest, Failure, ReadRequest, ReadResponse, RegisterRequest, read};

const TOKEN: &str = "aws:cloudfront/distribution:Distribution";
const PATH: &str = "origins[*].originPath";

fn editor(rules: &Ruleset, secrets: Secrets) -> Editor<'_> {
    let mut resource = Resource::new("", TOKEN);
    resource.schema = Schemas::builtin().get(TOKEN);
    Editor { rules, resource, secrets }
}

fn message(json: &Json) -> Bytes {
    encode(Value::try_from(json).unwrap().view(), Secrets::Bare).into()
}

fn secret(value: &str) -> Json {
    json!({"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", "value": value})
}

fn origins(origins: &[(&str, Json)]) -> Bytes {
    let origin = |(id, path): &(&str, Json)| json!({"originId": id, "domainName": id, "originPath": path});
    message(&json!({"origins": origins.iter().map(origin).collect::<Json>()}))
}

fn plain(pairs: &[[&str; 2]]) -> Bytes {
    origins(&pairs.iter().map(|&[id, path]| (id, json!(path))).collect::<Vec<_>>())
}

fn check(old_inputs: Bytes, inputs: Bytes, program: Bytes, paths: &[&str], secrets: Secrets) -> Value {
    let request = CheckRequest { old_inputs, inputs, ..Default::default() };
    let ignore_changes = paths.iter().map(|&path| path.to_owned()).collect();
    let registration = RegisterRequest { inputs: program, ignore_changes, ..Default::default() };
    let (edited, _) = editor(&Ruleset::default(), secrets)
        .before_check(&request.encode_to_vec().into(), Some(&registration))
        .unwrap();
    decode(&read::<CheckRequest>(&edited).unwrap().inputs).unwrap()
}

#[rstest]
#[case::wildcard(&[PATH], ["/new", "/a"])]
#[case::index(&["origins[0].originPath"], ["/a", "/v1"])]
#[case::index_overrules(&[PATH, "origins[0].originPath"], ["/a", "/a"])]
fn a_wildcard_follows_the_element_and_an_index_stays_one(
    #[case] paths: &[&str],
    #[case] expected: [&str; 2],
) {
    let from_engine = plain(&[["new", "/a"], ["a", "/v1"]]);
    let program = plain(&[["new", "/new"], ["a", "/v1"]]);
    let inputs = check(plain(&[["a", "/a"]]), from_engine, program, paths, Secrets::Bare);
    assert_eq!(inputs, decode(&plain(&[["new", expected[0]], ["a", expected[1]]])).unwrap());
}

#[test]
fn secrets_keep_their_marks() {
    let old = origins(&[("a", secret("/a"))]);
    let from_engine = origins(&[("new", secret("/a")), ("a", json!("/v1"))]);
    let program = origins(&[("new", secret("/new")), ("a", json!("/v1"))]);
    let inputs = check(old, from_engine, program, &[PATH], Secrets::Wrapped);
    for (pointer, expected) in [("/origins/0/originPath", "/new"), ("/origins/1/originPath", "/a")] {
        let path = inputs.view().pointer(pointer).unwrap();
        assert_eq!((path.as_str(), path.has(Mark::Sensitive)), (Some(expected), true));
    }
}

#[rstest]
#[case::inserted_first(&[["new", "/a"], ["a", "/v1"]], true)]
#[case::appended(&[["a", "/a"], ["new", "/new"]], false)]
fn hidden_values_fail_where_one_could_move(#[case] inputs: &[[&str; 2]], #[case] fails: bool) {
    let old = plain(&[["a", "/a"]]);
    let request = DiffRequest {
        outputs: old.clone(),
        old_inputs: old,
        inputs: plain(inputs),
        ignore_changes: vec![PATH.to_owned()],
        ..Default::default()
    };
    let result = editor(&Ruleset::default(), Secrets::Bare)
        .before_diff(&request.encode_to_vec().into(), Some(&mut Checked::default()));
    assert_eq!((matches!(result, Err(Failure::Hidden(_))), result.is_ok()), (fails, !fails));
}

#[test]
fn a_transform_hides_the_descendants_of_its_resource() {
    let mut program = Program::default();
    let transforms = vec![Bytes::new()];
    program.begin(RegisterRequest { token: "c".into(), name: "x".into(), transforms, ..Default::default() });
    for parent in ["c::x", "c::y"] {
        let name = parent.replace("::", "-");
        let parent = format!("urn:pulumi:s::p::{parent}");
        program.begin(RegisterRequest { token: "t".into(), name, parent, ..Default::default() });
    }
    assert!(program.registration("urn:pulumi:s::p::c$t::c-x").is_none());
    assert!(program.registration("urn:pulumi:s::p::c$t::c-y").is_some());
}

#[test]
fn a_refresh_keeps_the_order_of_the_inputs_and_takes_the_drift() {
    let request = ReadRequest {
        inputs: plain(&[["a", "/a"], ["b", "/b"]]),
        outputs: plain(&[["b", "/b"], ["a", "/a"]]),
        ..Default::default()
    };
    let outputs = plain(&[["c", "/c"], ["b", "/b"], ["a", "/v42"]]);
    let response = ReadResponse { id: "x".into(), inputs: outputs.clone(), outputs };
    let edited = editor(&Ruleset::default(), Secrets::Bare)
        .after_read(&request, &response.encode_to_vec().into(), true)
        .unwrap();
    let edited: ReadResponse = read(&edited).unwrap();
    assert_eq!(edited.outputs, response.outputs);
    let expected = plain(&[["a", "/v42"], ["b", "/b"], ["c", "/c"]]);
    assert_eq!(decode(&edited.inputs).unwrap(), decode(&expected).unwrap());
}

#[rstest]
#[case("up --yes", Some(true))]
#[case("-C stack up", Some(true))]
#[case("stack export", Some(false))]
#[case("-s stack up", None)]
#[case("up --client=unused", None)]
#[case("up --remote", None)]
#[case("up -yC folder", None)]
#[case("env run dev -- pulumi up", None)]
fn a_command_is_covered_or_harmless_or_refused(#[case] line: &str, #[case] expected: Option<bool>) {
    let args: Vec<_> = line.split(' ').map(Into::into).collect();
    assert_eq!(may_deploy(&args).ok(), expected);
}
