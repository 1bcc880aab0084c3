//! Values that follow their element through `Check`, `Diff` and `Update`.

use crate::pulumi::failure::Failure;
use bytes::Bytes;
use prost::Message;
use rstest::rstest;
use serde_json::{Value as Json, json};
use setwise_formats::codec::pulumi::Secrets;
use setwise_ignore::Ruleset;
use setwise_model::{Mark, Value};

use super::{PATH, deployment, deployment_editor, editor, message, origins, plain, secret};
use crate::pulumi::properties::decode;
use crate::pulumi::resources::{Checked, Editor};
use crate::pulumi::wire::*;

fn check(old_inputs: Bytes, inputs: Bytes, program: Bytes, paths: &[&str], secrets: Secrets) -> Value {
    let request = CheckRequest { old_inputs, inputs, ..Default::default() };
    let ignore_changes = paths.iter().map(|&path| path.to_owned()).collect();
    let registration = RegisterRequest { inputs: program, ignore_changes, ..Default::default() };
    let (edited, _) = editor(&Ruleset::default(), secrets)
        .before_check(&request.encode_to_vec().into(), Some(&registration), None)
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

#[rstest]
#[case::whole_elements("origins[*]")]
#[case::before_an_index("origins[*].customHeaders[0].value")]
fn any_wildcard_over_blocks_follows_the_element(#[case] path: &str) {
    let site = |origins: &[[&str; 2]]| {
        let origin = |[id, value]: &[&str; 2]| json!({"originId": id, "customHeaders": [{"name": "token", "value": value}]});
        message(&json!({"origins": origins.iter().map(origin).collect::<Json>()}))
    };
    let (from_engine, program) = (site(&[["new", "old"], ["a", "1"]]), site(&[["new", "2"], ["a", "1"]]));
    let inputs = check(site(&[["a", "old"]]), from_engine, program, &[path], Secrets::Bare);
    assert_eq!(inputs, decode(&site(&[["new", "2"], ["a", "old"]])).unwrap());
}

#[test]
fn a_wildcard_over_scalars_goes_by_index() {
    let aliases = |name| message(&json!({"aliases": [name]}));
    let inputs = check(aliases("old"), aliases("old"), aliases("new"), &["aliases[*]"], Secrets::Bare);
    assert_eq!(inputs, decode(&aliases("old")).unwrap());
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
#[case::inserted_first(PATH, &[["new", "/a"], ["a", "/v1"]], true)]
#[case::appended(PATH, &[["a", "/a"], ["new", "/new"]], false)]
#[case::overwritten_whole("origins[*]", &[["a", "/a"], ["a", "/v1"]], true)]
fn hidden_values_fail_where_one_could_move(
    #[case] path: &str,
    #[case] inputs: &[[&str; 2]],
    #[case] fails: bool,
) {
    let old = plain(&[["a", "/a"]]);
    let request = DiffRequest {
        outputs: old.clone(),
        old_inputs: old,
        inputs: plain(inputs),
        ignore_changes: vec![path.to_owned()],
        ..Default::default()
    };
    let result = editor(&Ruleset::default(), Secrets::Bare)
        .before_diff(&request.encode_to_vec().into(), Some(&mut Checked::default()));
    assert_eq!((matches!(result, Err(Failure::Hidden(_))), result.is_ok()), (fails, !fails));
}

#[test]
fn a_native_provider_gets_nothing_from_the_outputs() {
    let inputs = plain(&[["a", "/a"]]);
    let request = UpdateRequest {
        outputs: plain(&[["a", "/live"]]),
        inputs: inputs.clone(),
        ignore_changes: vec![PATH.to_owned()],
        ..Default::default()
    };
    let no_rules = Ruleset::default();
    let editor = Editor { is_mapped: false, ..editor(&no_rules, Secrets::Wrapped) };
    let edited = editor.before_update(&request.encode_to_vec().into(), None).unwrap().message;
    let edited: UpdateRequest = read(&edited).unwrap();
    assert_eq!((edited.inputs, edited.ignore_changes), (inputs, Vec::new()));
}

#[test]
fn the_catalogue_pairs_the_elements_of_a_native_provider() {
    let request = CheckRequest {
        old_inputs: deployment(&[["app", "app:7"]], 1),
        inputs: deployment(&[["proxy", "app:7"], ["app", "app:1"]], 1),
        ..Default::default()
    };
    let registration = RegisterRequest {
        inputs: deployment(&[["proxy", "proxy:1"], ["app", "app:1"]], 1),
        ignore_changes: vec!["spec.template.spec.containers[*].image".to_owned()],
        ..Default::default()
    };
    let (edited, _) = deployment_editor(&Ruleset::default(), false)
        .before_check(&request.encode_to_vec().into(), Some(&registration), None)
        .unwrap();
    let inputs = read::<CheckRequest>(&edited).unwrap().inputs;
    assert_eq!(
        decode(&inputs).unwrap(),
        decode(&deployment(&[["proxy", "proxy:1"], ["app", "app:7"]], 1)).unwrap()
    );
}

#[rstest]
#[case::ignored_by_the_program(&[PATH], "/v42")]
#[case::only_enforced(&[], "/v1")]
fn a_replacement_keeps_what_pulumi_keeps_and_no_more(#[case] paths: &[&str], #[case] expected: &str) {
    let mut rules = Ruleset::default();
    rules.add(setwise_ignore::Rule::ignore(PATH.parse().unwrap()).for_type(super::TOKEN).enforce());
    let program = plain(&[["new", "/new"], ["a", "/v1"]]);
    let inputs = if paths.is_empty() { program.clone() } else { plain(&[["new", "/v42"], ["a", "/v1"]]) };
    let request = CheckRequest { inputs, ..Default::default() };
    let ignore_changes = paths.iter().map(|&path| path.to_owned()).collect();
    let registration = RegisterRequest { inputs: program, ignore_changes, ..Default::default() };
    let replaced = decode(&plain(&[["a", "/v42"]])).unwrap();
    let (edited, _) = editor(&rules, Secrets::Bare)
        .before_check(&request.encode_to_vec().into(), Some(&registration), Some(&replaced))
        .unwrap();
    let inputs = read::<CheckRequest>(&edited).unwrap().inputs;
    assert_eq!(decode(&inputs).unwrap(), decode(&plain(&[["new", "/new"], ["a", expected]])).unwrap());
}

#[test]
fn an_element_that_has_dropped_a_field_inherits_nothing_from_the_outputs() {
    let site = |origin: Json| message(&json!({"origins": [origin]}));
    let request = DiffRequest {
        old_inputs: site(json!({"domainName": "shop.example.test", "connectionTimeout": 5})),
        outputs: site(
            json!({"domainName": "shop.example.test", "connectionTimeout": 5, "originPath": "/v42"}),
        ),
        inputs: site(json!({"domainName": "shop.example.test"})),
        ..Default::default()
    };
    let mut rules = Ruleset::default();
    rules.add(setwise_ignore::Rule::ignore(PATH.parse().unwrap()).enforce());
    let result = editor(&rules, Secrets::Bare)
        .before_diff(&request.encode_to_vec().into(), Some(&mut Checked::default()));
    assert!(matches!(result, Err(Failure::Doubt(_))));
}
