//! The adapter's messages, with no socket. `e2e/run pulumi` has the real engine.

use bytes::Bytes;
use prost::Message;
use rstest::rstest;
use serde_json::{Value as Json, json};
use setwise_ignore::Ruleset;
use setwise_model::{Mark, Resource, Schemas, Value};

use super::arguments::may_deploy;
use super::carry::Existing;
use super::installed::is_among;
use super::mapping::Mapping;
use super::notices::Notice;
use super::program::Program;
use super::properties::{Secrets, decode, encode};
use super::resources::{Checked, Editor, decided};
use super::source_plugin::FirstLine;
use super::state::State;
use super::wire::*;

const TOKEN: &str = "aws:cloudfront/distribution:Distribution";
const PATH: &str = "origins[*].originPath";

fn editor(rules: &Ruleset, secrets: Secrets) -> Editor<'_> {
    let mut resource = Resource::new("", TOKEN);
    resource.schema = Schemas::builtin().get(TOKEN);
    Editor { rules, resource, secrets, is_mapped: true }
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

#[test]
fn a_refresh_keeps_the_order_of_a_set_of_scalars() {
    let aliases = |names: &[&str]| message(&json!({"aliases": names}));
    let request =
        ReadRequest { inputs: aliases(&["b", "a"]), outputs: aliases(&["a", "b"]), ..Default::default() };
    let outputs = aliases(&["0", "a", "b"]);
    let response = ReadResponse { id: "x".into(), inputs: outputs.clone(), outputs }.encode_to_vec().into();
    let edited = editor(&Ruleset::default(), Secrets::Bare).after_read(&request, &response, true).unwrap();
    assert_eq!(read::<ReadResponse>(&edited).unwrap().inputs, aliases(&["b", "a", "0"]));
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

/// A rule of a web ACL, which the catalogue knows by its name.
fn rules(rules: &[(&str, u32)]) -> Bytes {
    let rule = |(name, priority): &(&str, u32)| json!({"name": name, "priority": priority});
    message(&json!({"rules": rules.iter().map(rule).collect::<Json>()}))
}

fn acl_editor(rules: &Ruleset) -> Editor<'_> {
    let mut editor = editor(rules, Secrets::Bare);
    editor.resource.schema = Schemas::builtin().get("aws:wafv2/webAcl:WebAcl");
    editor
}

fn diff_request(old_inputs: &Bytes, outputs: &Bytes, inputs: &Bytes) -> Bytes {
    let (old_inputs, outputs, inputs) = (old_inputs.clone(), outputs.clone(), inputs.clone());
    DiffRequest { old_inputs, outputs, inputs, ..Default::default() }.encode_to_vec().into()
}

fn some_changes(entries: &[(&str, i32)]) -> Bytes {
    let entry = |&(path, kind): &(&str, i32)| (path.to_owned(), DiffEntry { kind, is_from_inputs: false });
    let entries = entries.iter().map(entry).collect();
    DiffResponse { changes: DiffResponse::SOME_CHANGES, entries, has_entries: true, ..Default::default() }
        .encode_to_vec()
        .into()
}

/// Each entry as its path and its kind, with `*` if the old side is the outputs.
fn shown(response: &Bytes) -> Vec<String> {
    let kinds = ["add", "add-replace", "delete", "delete-replace", "update", "update-replace"];
    let mut lines = Vec::new();
    for (path, entry) in read::<DiffResponse>(response).unwrap().entries {
        lines.push(format!(
            "{path} {}{}",
            kinds[entry.kind as usize],
            if entry.is_from_inputs { "" } else { "*" }
        ));
    }
    lines
}

fn after_diff(editor: &Editor<'_>, request: &Bytes, answer: &Bytes) -> (Bytes, Vec<String>) {
    let mut checked = Checked::new(Some(&RegisterRequest::default()));
    let edited = editor.after_diff(request, request, answer, &mut checked, true).unwrap();
    (edited, checked.notice.real_changes)
}

const OLD_RULES: &[(&str, u32)] = &[("a", 1), ("b", 2)];

#[rstest]
#[case::inserted(&[("new", 0), ("a", 1), ("b", 2)], &["rules[0] add"], &[])]
#[case::removed(&[("b", 2)], &["rules[0] delete"], &[])]
#[case::edited(&[("a", 1), ("b", 7)], &["rules[1].priority update"], &[])]
#[case::exchanged(&[("new", 0), ("b", 2)], &["rules[0] update"], &["+ rules[0]", "- rules[0]"])]
#[case::moved_and_edited(
    &[("b", 7), ("a", 1)],
    &["rules[0] add", "rules[1] delete"],
    &["~ rules[0].priority, which was rules[1].priority"]
)]
#[case::only_reordered(&[("b", 2), ("a", 1)], &["rules update*"], &[])]
fn a_diff_goes_by_element(#[case] new: &[(&str, u32)], #[case] expected: &[&str], #[case] notice: &[&str]) {
    let request = diff_request(&rules(OLD_RULES), &rules(OLD_RULES), &rules(new));
    let (edited, mut real_changes) =
        after_diff(&acl_editor(&Ruleset::default()), &request, &some_changes(&[("rules", 4)]));
    real_changes.sort();
    assert_eq!(shown(&edited), expected);
    assert_eq!(real_changes, notice);
}

#[test]
fn drift_is_shown_from_the_outputs() {
    let inputs = rules(&[("a", 1), ("b", 2), ("new", 3)]);
    let request = diff_request(&rules(OLD_RULES), &rules(&[("a", 9), ("b", 2)]), &inputs);
    let (edited, _) = after_diff(&acl_editor(&Ruleset::default()), &request, &some_changes(&[("rules", 4)]));
    assert_eq!(shown(&edited), ["rules[0].priority update*", "rules[2] add*"]);
}

#[rstest]
#[case::explained("rules[0].priority", "rules[1].priority update-replace")]
#[case::unexplained("rules[0].name", "rules[0].name update-replace*")]
fn a_replacement_is_never_dropped(#[case] from_provider: &str, #[case] expected: &str) {
    let request = diff_request(&rules(OLD_RULES), &rules(OLD_RULES), &rules(&[("a", 1), ("b", 7)]));
    let (edited, _) =
        after_diff(&acl_editor(&Ruleset::default()), &request, &some_changes(&[(from_provider, 5)]));
    assert_eq!(shown(&edited), [expected]);
}

#[test]
fn a_change_that_no_value_shows_is_never_dropped() {
    let request = diff_request(&rules(OLD_RULES), &rules(OLD_RULES), &rules(&[("a", 1), ("b", 7)]));
    let answer = some_changes(&[("rules[0].action", 4), ("rules[1].priority", 4)]);
    assert_eq!(after_diff(&acl_editor(&Ruleset::default()), &request, &answer).0, answer);
}

#[test]
fn the_diff_of_a_refresh_is_given_backwards() {
    let request = diff_request(&Bytes::new(), &rules(&[("new", 0), ("a", 1), ("b", 2)]), &Bytes::new());
    let edited = acl_editor(&Ruleset::default()).after_refresh_diff(
        &rules(OLD_RULES),
        &request,
        &some_changes(&[("rules", 4)]),
        &mut Notice::default(),
    );
    assert_eq!(shown(&edited.unwrap()), ["rules[0] delete*"]);
}

#[test]
fn a_path_takes_no_name_from_the_data() {
    let rule = |value| json!({"name": "a", "s3cr3t": value});
    let old = message(&json!({"rules": [rule(1), {"name": "b"}]}));
    let rules = Ruleset::default();
    let describe = |new: Json| {
        let request = diff_request(&old, &old, &message(&json!({"rules": new})));
        after_diff(&acl_editor(&rules), &request, &some_changes(&[("rules", 4)]))
    };
    let (edited, _) = describe(json!([rule(2), {"name": "b"}]));
    assert_eq!(shown(&edited), ["rules[0] update"]);
    let (_, real_changes) = describe(json!([{"name": "b"}, rule(2)]));
    assert_eq!(real_changes, ["~ rules[1], which was rules[0]"]);
}

#[test]
fn the_answers_of_a_native_provider_stay_whatever_the_schema_says() {
    let no_rules = Ruleset::default();
    let editor = Editor { is_mapped: false, ..acl_editor(&no_rules) };
    let reordered = rules(&[("b", 2), ("a", 1)]);

    let asked = ReadRequest { inputs: rules(OLD_RULES), outputs: rules(OLD_RULES), ..Default::default() };
    let found = ReadResponse { id: "x".into(), inputs: reordered.clone(), outputs: reordered };
    let found: Bytes = found.encode_to_vec().into();
    assert_eq!(editor.after_read(&asked, &found, true).unwrap(), found);
    assert_ne!(acl_editor(&no_rules).after_read(&asked, &found, true).unwrap(), found);

    let request =
        diff_request(&rules(OLD_RULES), &rules(OLD_RULES), &rules(&[("new", 0), ("a", 1), ("b", 2)]));
    let answer = some_changes(&[("rules[0].name", 4)]);
    assert_eq!(after_diff(&editor, &request, &answer), (answer, vec!["+ rules[0]".to_owned()]));
}

/// What the engine is told when the provider does not say whether anything has changed.
fn undecided(inputs: Bytes, ignored: &str, replace_on_changes: &[&str]) -> DiffResponse {
    let registration = RegisterRequest {
        inputs: inputs.clone(),
        ignore_changes: vec![ignored.to_owned()],
        replace_on_changes: replace_on_changes.iter().map(|&path| path.to_owned()).collect(),
        ..Default::default()
    };
    decide(plain(&[["a", "/a"]]), inputs, ignored, Some(&registration))
}

fn decide(
    old_inputs: Bytes,
    inputs: Bytes,
    ignored: &str,
    registration: Option<&RegisterRequest>,
) -> DiffResponse {
    let request =
        CheckRequest { old_inputs: old_inputs.clone(), inputs: inputs.clone(), ..Default::default() };
    let (_, checked) = editor(&Ruleset::default(), Secrets::Bare)
        .before_check(&request.encode_to_vec().into(), registration)
        .unwrap();
    let request =
        DiffRequest { old_inputs, inputs, ignore_changes: vec![ignored.to_owned()], ..Default::default() };
    read(&decided(&request.encode_to_vec().into(), &Bytes::new(), &checked).unwrap()).unwrap()
}

#[rstest]
#[case::registered(true, &["origins"])]
#[case::hidden_by_a_transform(false, &[])]
fn an_undecided_diff_spells_no_key_of_a_secret(#[case] is_registered: bool, #[case] entries: &[&str]) {
    let site = |headers| message(&json!({"origins": [{"originId": "a", "headers": headers}]}));
    let mut headers = secret("");
    headers["value"] = json!({"s3cr3t": 2});
    let registration = RegisterRequest {
        inputs: site(headers),
        ignore_changes: vec![PATH.to_owned()],
        replace_on_changes: vec!["origins[*].domainName".to_owned()],
        ..Default::default()
    };
    let (old, new) = (site(json!({"s3cr3t": 1})), site(json!({"s3cr3t": 2})));
    let response = decide(old, new, PATH, is_registered.then_some(&registration));
    assert_eq!(response.entries.keys().collect::<Vec<_>>(), entries);
}

#[rstest]
#[case::by_property(&[], &["origins"])]
#[case::by_position(
    &["origins[*].domainName"],
    &["origins[0].domainName", "origins[0].originId", "origins[0].originPath", "origins[1]"],
)]
fn an_undecided_diff_is_decided_before_the_engine_copies_by_index(
    #[case] replace_on_changes: &[&str],
    #[case] entries: &[&str],
) {
    let response = undecided(plain(&[["new", "/new"], ["a", "/a"]]), PATH, replace_on_changes);
    assert_eq!(response.changes, DiffResponse::SOME_CHANGES);
    assert_eq!(response.properties, ["origins"]);
    assert_eq!(response.entries.keys().collect::<Vec<_>>(), entries);
}

#[rstest]
#[case::nothing_changes(&[["a", "/a"]], PATH)]
#[case::nothing_is_followed(&[["new", "/a"], ["a", "/a"]], "origins[0].originPath")]
fn an_undecided_diff_stays_the_engines_where_its_copying_is_right(
    #[case] origins: &[[&str; 2]],
    #[case] ignored: &str,
) {
    assert_eq!(undecided(plain(origins), ignored, &[]).changes, DiffResponse::UNDECIDED);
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
    let (edited, _) = editor.before_update(&request.encode_to_vec().into()).unwrap();
    let edited: UpdateRequest = read(&edited).unwrap();
    assert_eq!((edited.inputs, edited.ignore_changes), (inputs, Vec::new()));
}

#[rstest]
#[case("edge:index/site:Site", true)]
#[case("kubernetes:apps/v1:Deployment", false)]
fn a_mapping_for_converters_makes_no_provider_a_bridged_one(#[case] token: &str, #[case] is_mapped: bool) {
    let file =
        json!({"provider": {"resources": {"some_type": {}}}, "resources": {"some_type": {"tok": token}}});
    let mapping = Mapping::read(&file.to_string().into());
    assert_eq!(mapping.resource_type(token, None).is_mapped, is_mapped);
}

#[rstest]
#[case::secret_itself("known", "origins", Existing::Inputs, true)]
#[case::inside_a_secret("known", "origins.first", Existing::Inputs, true)]
#[case::around_a_secret("known", "tags", Existing::Inputs, true)]
#[case::beside_a_secret("known", "tags.owner", Existing::Inputs, false)]
#[case::only_an_output("known", "token", Existing::Inputs, false)]
#[case::from_the_outputs("known", "token", Existing::Outputs, true)]
#[case::of_another_resource("other", "origins", Existing::Inputs, false)]
#[case::under_an_alias("renamed", "origins", Existing::Inputs, true)]
fn the_state_tells_what_is_secret(
    #[case] urn: &str,
    #[case] place: &str,
    #[case] side: Existing,
    #[case] expected: bool,
) {
    let inputs = json!({"origins": secret(""), "tags": {"key": secret(""), "owner": "web"}});
    let known = json!({"urn": "known", "type": "t", "inputs": inputs, "outputs": {"token": secret("")}});
    let export = json!({"deployment": {"resources": [known, {"urn": "other", "type": "t"}]}});
    let state = State::read(export.to_string().as_bytes()).unwrap();
    assert_eq!(state.has_secret(urn, side, &place.split('.').map(str::to_owned).collect()), expected);
}

#[rstest]
#[case::same_version("6.1.0", "resource-aws-v6.1.0 resource-aws-v6.1.0.lock", true)]
#[case::spelled_otherwise("v6.1", "resource-aws-v6.1.0+linux", true)]
#[case::any_version("", "resource-aws-v6.1.0", true)]
#[case::other_version("6.1.0", "resource-aws-v6.10.0", false)]
#[case::longer_name("", "resource-aws-vpc-v1.0.0", false)]
#[case::half_installed("6.1.0", "resource-aws-v6.1.0 resource-aws-v6.1.0.partial", false)]
#[case::only_a_lock("", "resource-aws-v6.1.0.lock", false)]
fn a_plugin_is_installed_if_the_engine_would_find_it(
    #[case] version: &str,
    #[case] folders: &str,
    #[case] expected: bool,
) {
    let plugin = Requirement { name: "aws".into(), version: version.into(), ..Default::default() };
    assert_eq!(is_among(&plugin, &folders.split(' ').map(str::to_owned).collect::<Vec<_>>()), expected);
}

#[test]
fn the_port_of_a_source_plugin_can_come_in_pieces() {
    let output = |text: &str| Bytes::from(PluginOutput { stdout: text.into() }.encode_to_vec());
    let mut first_line = FirstLine::Open(Vec::new());
    let mut swap = |text| first_line.swap(output(text), |port| format!("for {port}"));
    assert_eq!(swap("12"), None);
    assert_eq!(swap("34\nhello"), Some(output("for 1234\nhello")));
    assert_eq!(swap("5678\n"), Some(output("5678\n")));
}

#[test]
fn properties_that_nest_too_deeply_are_refused() {
    let mut object = Vec::new();
    for _ in 0..2 * Value::MAX_DEPTH {
        let (mut value, mut entry) = (Vec::new(), Vec::new());
        put(&mut value, 5, &std::mem::take(&mut object));
        put(&mut entry, 1, b"inner");
        put(&mut entry, 2, &value);
        put(&mut object, 1, &entry);
    }
    assert!(matches!(decode(&object), Err(Failure::TooLarge)));
}

fn deployment(containers: &[[&str; 2]], replicas: u32) -> Bytes {
    let containers: Json =
        containers.iter().map(|[name, image]| json!({"name": name, "image": image})).collect();
    message(
        &json!({"spec": {"template": {"spec": {"containers": containers}}}, "status": {"replicas": replicas}}),
    )
}

fn deployment_editor(rules: &Ruleset, is_mapped: bool) -> Editor<'_> {
    let mut editor = Editor { is_mapped, ..editor(rules, Secrets::Wrapped) };
    editor.resource.schema = Some(Schemas::builtin().get("kubernetes:apps/v1:Deployment").unwrap());
    editor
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
        .before_check(&request.encode_to_vec().into(), Some(&registration))
        .unwrap();
    let inputs = read::<CheckRequest>(&edited).unwrap().inputs;
    assert_eq!(
        decode(&inputs).unwrap(),
        decode(&deployment(&[["proxy", "proxy:1"], ["app", "app:7"]], 1)).unwrap()
    );
}

#[test]
fn what_a_schema_calls_internal_reaches_the_state() {
    let (old, new) = (deployment(&[["app", "app:1"]], 1), deployment(&[["app", "app:1"]], 2));
    let asked = ReadRequest { inputs: old.clone(), outputs: old.clone(), ..Default::default() };
    let found = ReadResponse { id: "x".into(), inputs: old, outputs: new.clone() }.encode_to_vec().into();
    let edited = deployment_editor(&Ruleset::default(), true).after_read(&asked, &found, true).unwrap();
    assert_eq!(read::<ReadResponse>(&edited).unwrap().outputs, new);
}
