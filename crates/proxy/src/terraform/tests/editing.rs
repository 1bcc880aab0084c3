//! The adapter from bytes to bytes, with no socket and no provider.

use bytes::Bytes;
use prost::Message;
use rstest::rstest;
use serde_json::{Value as Json, json};
use setwise_formats::codec::cty;
use setwise_ignore::Ruleset;
use setwise_model::Value;

use crate::logic::testing::value;
use crate::terraform::change::{Answers, Editor};
use crate::terraform::failure::{Failure, failed_apply};
use crate::terraform::rules::{check_paths, check_scopes};
use crate::terraform::sample::schema;
use crate::terraform::schema::ProviderSchema;
use crate::terraform::wire::*;

/// A field that this release does not know.
pub(super) const FUTURE: &[u8] = b"\xa2\x06\x02hi";

pub(super) fn rules(lines: &str) -> Ruleset {
    let mut rules = Ruleset::default();
    let type_line = if lines.contains("type =") { "" } else { "type = 'depot_site'" };
    rules.add_config(&format!("[[ignore]]\nenforce = true\n{type_line}\n{lines}")).unwrap();
    rules
}

fn editor(path: &str) -> Editor {
    Editor::new(rules(&format!("path = '{path}'")), true)
}

/// A site with these names, weights and serials in one of its collections.
pub(super) fn site(collection: &str, elements: &[(&str, Json, Json)]) -> Json {
    let element = |(name, weight, serial): &(&str, Json, Json)| json!({"name": name, "serial": serial, "weight": weight});
    let mut site = json!({"list": null, "login": [], "set": null, "tags": null});
    site[collection] = elements.iter().map(element).collect();
    site
}

pub(super) fn encoded(json: &Json) -> Option<Encoded> {
    Some(Encoded { msgpack: cty::encode(value(json).view()).unwrap().into(), json: String::new() })
}

pub(super) fn decoded(encoded: Option<Encoded>) -> Value {
    cty::decode(&encoded.unwrap().msgpack, None).unwrap()
}

pub(super) fn request(prior: &Json, config: &Json) -> Bytes {
    let (type_name, private) = ("depot_site".into(), "private".into());
    let request = ChangeRequest {
        type_name,
        prior: encoded(prior),
        proposed: encoded(config),
        config: encoded(config),
        private,
    };
    [FUTURE, &request.encode_to_vec()].concat().into()
}

fn response(planned: &Json, is_legacy: bool) -> Bytes {
    [FUTURE, &PlanResponse { planned: encoded(planned), is_legacy, ..Default::default() }.encode_to_vec()]
        .concat()
        .into()
}

fn plan(editor: &Editor, request: Bytes, response: Bytes) -> (Bytes, Bytes) {
    let planning = editor.before_plan(&schema(), request, &Answers::default()).unwrap();
    (planning.request(), editor.after_plan(&schema(), &planning, response).unwrap())
}

pub(super) const NULL: Json = Json::Null;

#[rstest]
#[case::creation(NULL, site("set", &[("a", json!(1), NULL)]))]
#[case::deletion(site("set", &[("a", json!(1), NULL)]), NULL)]
#[case::nothing_to_keep(site("set", &[("a", json!(1), NULL)]), site("set", &[("b", json!(2), NULL), ("a", json!(1), NULL)]))]
fn a_call_that_needs_no_change_keeps_its_bytes(#[case] prior: Json, #[case] config: Json) {
    let call = (request(&prior, &config), response(&config, true));
    assert_eq!(plan(&editor("set[*].weight"), request(&prior, &config), response(&config, true)), call);
}

#[rstest]
#[case::one_field("set[*].weight")]
#[case::whole_set_with_its_computed_fields("set")]
fn a_kept_value_goes_into_the_configuration_and_the_proposal(#[case] path: &str) {
    let prior = site("set", &[("a", json!(70), json!("s1"))]);
    let message = request(&prior, &site("set", &[("a", json!(1), NULL)]));
    let expected_config = value(&site("set", &[("a", json!(70), NULL)]));

    let (sent, answer) = plan(&editor(path), message.clone(), response(&prior, false));
    assert!(sent.starts_with(FUTURE) && answer.starts_with(FUTURE));
    let sent = ChangeRequest::decode(sent).unwrap();
    assert_eq!((decoded(sent.config), decoded(sent.proposed)), (expected_config.clone(), value(&prior)));
    assert_eq!(sent.private, "private");

    let applied =
        ChangeRequest::decode(editor(path).before_apply(&schema(), message).unwrap().message).unwrap();
    assert_eq!(decoded(applied.config), expected_config);
}

#[test]
fn a_resource_gets_one_notice_with_the_path_and_no_value() {
    let editor = editor("set[*].weight");
    let notices = |name: &str| {
        let prior = site("set", &[(name, json!(4711), NULL)]);
        let (_, answer) =
            plan(&editor, request(&prior, &site("set", &[(name, json!(1), NULL)])), response(&prior, false));
        PlanResponse::decode(answer).unwrap().diagnostics
    };
    let (first, again, other) = (notices("s3cr3t"), notices("s3cr3t"), notices("other"));
    assert_eq!((first.len(), again.len(), other.len()), (1, 0, 1));
    assert_ne!(first[0].summary, other[0].summary);
    let text = format!("{first:?}");
    assert!(text.contains("If it is replaced, those values are lost"), "{text}");
    assert!(text.contains("set[*].weight") && !text.contains("4711") && !text.contains("s3cr3t"), "{text}");
}

#[rstest]
#[case::same_index(&["a"], &[("a", 70)], false, false)]
#[case::shifted(&["new", "a"], &[("new", 1), ("a", 70)], true, false)]
#[case::shifted_and_corrupted(&["new", "a"], &[("new", 2), ("a", 70)], false, true)]
#[case::element_lost(&["new", "a"], &[("a", 70)], false, true)]
fn the_engines_check_is_waived_only_for_a_kept_value(
    #[case] configured: &[&str],
    #[case] planned: &[(&str, u32)],
    #[case] is_waived: bool,
    #[case] is_refused: bool,
) {
    let prior = site("list", &[("a", json!(70), json!("s1"))]);
    let config = site("list", &configured.iter().map(|&name| (name, json!(1), NULL)).collect::<Vec<_>>());
    let planned = site(
        "list",
        &planned.iter().map(|&(name, weight)| (name, json!(weight), json!("?"))).collect::<Vec<_>>(),
    );
    let (_, answer) = plan(&editor("list[*].weight"), request(&prior, &config), response(&planned, false));
    let answer = PlanResponse::decode(answer).unwrap();
    let has_error = answer.diagnostics.iter().any(|diagnostic| diagnostic.severity == Diagnostic::ERROR);
    assert_eq!((answer.is_legacy, has_error), (is_waived, is_refused));
}

#[rstest]
#[case::legacy(true, true, json!(""))]
#[case::turned_off(true, false, NULL)]
#[case::framework(false, true, NULL)]
fn only_the_legacy_sdk_has_its_empty_values_restored(
    #[case] is_legacy: bool,
    #[case] restores: bool,
    #[case] serial: Json,
) {
    let with_serial = |serial| site("set", &[("a", json!(1), serial), ("new", json!(1), NULL)]);
    let (prior, planned) = (site("set", &[("a", json!(1), json!(""))]), with_serial(NULL));
    let editor = Editor::new(Ruleset::default(), restores);
    let (_, answer) = plan(&editor, request(&prior, &planned), response(&planned, is_legacy));
    assert_eq!(decoded(PlanResponse::decode(answer).unwrap().planned), value(&with_serial(serial)));
}

#[test]
fn a_value_that_cannot_be_read_fails_the_resource_and_keeps_its_state() {
    let prior = encoded(&site("set", &[]));
    let config = Some(Encoded { msgpack: Bytes::from_static(b"\x92\x01"), json: String::new() });
    let request = ChangeRequest {
        type_name: "depot_site".into(),
        prior: prior.clone(),
        proposed: prior.clone(),
        config,
        ..Default::default()
    };
    let message = Bytes::from(request.encode_to_vec());
    assert!(matches!(
        editor("tags").before_plan(&schema(), message.clone(), &Answers::default()),
        Err(Failure::Value("configuration"))
    ));

    let failure = editor("tags").before_apply(&schema(), message.clone()).err().unwrap();
    let answer = ApplyResponse::decode(failed_apply(message, &failure)).unwrap();
    assert!(answer.state == prior && answer.diagnostics[0].severity == Diagnostic::ERROR);
}

#[rstest]
#[case("path = 'set[*].weight'", None)]
#[case("path = 'set[name=\"a\"].weight'\nwhere = { tags.Team = 'web' }", None)]
#[case("path = 'list[0].weight'", None)]
#[case("path = 'set[*].*'", None)]
#[case("path = '$.tags.Owner'\ntype = 'depot_*'", None)]
#[case("path = 'anything'\ntype = 'other_type'", None)]
#[case("path = 'anything'\ntype = 'aws:s3/bucket:Bucket'\naddress = 'urn:*'", None)]
#[case("path = 'set[*].wieght'", Some("did you mean set[*].weight?"))]
#[case("path = 'set.weight'", Some("did you mean set[*].weight?"))]
#[case("path = 'set[nmae=\"a\"].weight'", Some("has no field"))]
#[case("path = 'tags.a.b'", Some("has no field"))]
#[case("path = 'colour'\ntype = 'depot_*'", Some("has no field"))]
#[case("path = 'set[0].weight'", Some("no fixed order"))]
#[case("path = 'set[*].serial'", Some("computed-only"))]
#[case("path = 'login.token'", Some("write-only"))]
#[case("path = 'login'", Some("token of depot_site is write-only"))]
#[case("path = ''", Some("write-only"))]
#[case("path = 'tags'\nwhere = { 'tag.Team' = 'web' }", Some("did you mean tags.Team?"))]
#[case("path = 'tags'\nwhere = { 'set[*].weight' = '1' }", Some("never has a value of that kind"))]
#[case("path = 'tags'\naddress = 'depot_site.a'", None)]
#[case("path = '$..weight'", Some("Write a property path"))]
#[case("path = 'input'\ntype = 'terraform_data'", Some("built into the engine"))]
fn a_rule_that_cannot_work_is_refused(#[case] lines: &str, #[case] cause: Option<&str>) {
    let rules = rules(lines);
    let outcome = check_scopes(&rules)
        .and_then(|()| check_paths(&rules, &[&schema()], &mut |warning| panic!("{warning}")));
    match (outcome, cause) {
        (Err(error), Some(cause)) => {
            assert!(error.to_string().starts_with("line 4: ") && error.to_string().contains(cause), "{error}")
        }
        (outcome, cause) => assert!(outcome.is_ok() && cause.is_none(), "{outcome:?}"),
    }
}

#[test]
fn a_misspelt_type_gets_a_warning() {
    let mut warnings = Vec::new();
    check_paths(&rules("path = 'tags'\ntype = 'depot_stie'"), &[&schema()], &mut |text| {
        warnings.push(text.to_owned())
    })
    .unwrap();
    assert!(matches!(&warnings[..], [only] if only.contains("depot_stie")));
}

#[test]
fn a_computed_block_that_is_left_out_stays_the_providers() {
    let name = Attribute {
        name: "name".into(),
        notation: r#""string""#.into(),
        is_optional: true,
        ..Default::default()
    };
    let attributes: Vec<Bytes> = vec![name.encode_to_vec().into()];
    let zone = Block { attributes: attributes.clone(), blocks: Vec::new(), is_computed: true };
    let blocks =
        vec![NestedBlock { name: "zone".into(), block: Some(zone), nesting: nesting::LIST, max_items: 0 }];
    let block = Some(Block { attributes, blocks, is_computed: false });
    let resources = [("depot_site".into(), ResourceSchema { block }.encode_to_vec().into())].into();
    let schema = ProviderSchema::new(
        Protocol::Six,
        SchemaResponse { resources, capabilities: None }.encode_to_vec().into(),
    )
    .unwrap();

    let prior = json!({"name": "outside", "zone": [{"name": "chosen"}]});
    let editor = editor("name");
    let planning = editor
        .before_plan(
            &schema,
            request(&prior, &json!({"name": "configured", "zone": null})),
            &Answers::default(),
        )
        .unwrap();
    let sent = ChangeRequest::decode(planning.request()).unwrap();
    assert_eq!(
        (decoded(sent.config), decoded(sent.proposed)),
        (value(&json!({"name": "outside", "zone": null})), value(&prior))
    );
    let answer =
        PlanResponse::decode(editor.after_plan(&schema, &planning, response(&prior, false)).unwrap())
            .unwrap();
    assert!(Diagnostic::first_error(&answer.diagnostics).is_none() && !answer.is_legacy);
}
