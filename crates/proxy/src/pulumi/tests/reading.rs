//! What setwise reads of a run: its command, program, plugins, state and properties.

use crate::pulumi::failure::Failure;
use bytes::Bytes;
use prost::Message;
use rstest::rstest;
use serde_json::json;
use setwise_formats::codec::protobuf::put;
use setwise_model::{Kind, Mark, Value};

use super::secret;
use crate::process::Surroundings;
use crate::pulumi::arguments::CommandLine;
use crate::pulumi::carry::Existing;
use crate::pulumi::installed::is_among;
use crate::pulumi::mapping::Mapping;
use crate::pulumi::program::Program;
use crate::pulumi::properties::{decode, decode_registered};
use crate::pulumi::server::port_in;
use crate::pulumi::source_plugin::FirstLine;
use crate::pulumi::state::State;
use crate::pulumi::wire::*;

#[test]
fn a_registration_is_what_the_last_transform_has_made_of_it() {
    let mut program = Program::default();
    let (token, name, parent) = ("t".to_owned(), "shop".to_owned(), "urn:pulumi:s::p::c::web".to_owned());
    let asked = TransformRequest { token: token.clone(), name: name.clone(), parent: parent.clone() };
    program.begin(RegisterRequest {
        token,
        name,
        parent,
        ignore_changes: vec!["a".into()],
        ..Default::default()
    });
    program.transform(&asked, TransformResponse { inputs: Some("edited".into()), options: None });
    let registration = &program.step("urn:pulumi:s::p::c$t::shop").unwrap().registration;
    assert_eq!(
        (&registration.inputs[..], &registration.ignore_changes[..]),
        (&b"edited"[..], &["a".to_owned()][..])
    );
}

#[test]
fn an_output_from_a_transform_stands_for_its_value() {
    let output = |mut members: serde_json::Value| {
        members["4dabf18193072939515e22adb298388d"] = "d0e6a833031e9bbcd3f4e8bde6ca49a4".into();
        members
    };
    let inputs = json!({"known": output(json!({"value": 1, "secret": true})), "unknown": output(json!({}))});
    let inputs = decode_registered(&super::message(&inputs)).unwrap();
    let known = inputs.view().get("known").unwrap();
    assert!(known.has(Mark::Sensitive) && known.as_number().is_some());
    assert_eq!(inputs.view().get("unknown").unwrap().kind(), Kind::Unknown);
}

/// Words with `=` before the first other one are variables, as in a shell.
fn with_line<T>(text: &str, read: impl FnOnce(CommandLine<'_>) -> T) -> T {
    let mut words = text.split(' ').peekable();
    let mut surroundings = Surroundings::own().unwrap();
    surroundings.environment.clear();
    while let Some((name, value)) =
        words.next_if(|word| word.starts_with("PULUMI_")).and_then(|word| word.split_once('='))
    {
        surroundings.set(name, value);
    }
    read(CommandLine { args: &words.map(Into::into).collect::<Vec<_>>(), surroundings: &surroundings })
}

#[rstest]
#[case("up --yes", Some(true))]
#[case("-C stack up", Some(true))]
#[case("stack export", Some(false))]
#[case("up --help", Some(false))]
#[case("-s stack up", None)]
#[case("up --client=unused", None)]
#[case("PULUMI_OPTION_CLIENT=unused up", None)]
#[case("up --remote", None)]
#[case("PULUMI_OPTION_REMOTE=true up", None)]
#[case("PULUMI_OPTION_REMOTE=false up", Some(true))]
#[case("env run dev -- pulumi up", None)]
fn a_command_is_covered_or_harmless_or_refused(#[case] text: &str, #[case] expected: Option<bool>) {
    assert_eq!(with_line(text, |line| line.may_deploy().ok()), expected);
}

#[rstest]
#[case("up -C web")]
#[case("--cwd=web up")]
#[case("up -yC web")]
#[case("up -Cweb")]
#[case("PULUMI_OPTION_CWD=web up")]
#[case("PULUMI_OPTION_CWD=other up --cwd web")]
fn the_folder_is_found_in_any_spelling(#[case] text: &str) {
    assert_eq!(with_line(text, |line| line.directory()), Some("web".into()));
}

#[rstest]
#[case("1234\r\n", Some(1234))]
#[case("\x1b]9;4;3;\x1b\\\x1b]9;4;0;\x1b\\1234\n", Some(1234))]
#[case("Restoring packages\n", None)]
fn a_port_is_read_as_the_engine_reads_it(#[case] line: &str, #[case] expected: Option<u16>) {
    assert_eq!(port_in(line), expected);
}

#[rstest]
#[case("edge:index/site:Site", true)]
#[case("kubernetes:apps/v1:Deployment", false)]
fn a_mapping_for_converters_makes_no_provider_a_bridged_one(#[case] token: &str, #[case] is_mapped: bool) {
    let file =
        json!({"provider": {"resources": {"some_type": {}}}, "resources": {"some_type": {"tok": token}}});
    let mapping = Mapping::read(&file.to_string().into()).unwrap();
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

#[test]
fn the_state_tells_where_the_inputs_are_secret() {
    let inputs = json!({"name": "a", "origins": [{"headers": secret("")}], "tags": {"key": secret(""), "owner": "web"}});
    let known = json!({"urn": "known", "type": "t", "inputs": inputs, "outputs": {"token": secret("")}});
    let export = json!({"deployment": {"resources": [known, {"urn": "other", "type": "t"}]}});
    let state = State::read(export.to_string().as_bytes()).unwrap();
    assert_eq!(state.secret_inputs("known"), [vec!["origins"], vec!["tags", "key"]]);
    assert!(state.secret_inputs("other").is_empty());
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
