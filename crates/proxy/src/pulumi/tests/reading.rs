//! What setwise reads of a run: its command, program, plugins, state and properties.

use bytes::Bytes;
use prost::Message;
use rstest::rstest;
use serde_json::json;
use setwise_model::Value;

use super::secret;
use crate::pulumi::arguments::may_deploy;
use crate::pulumi::carry::Existing;
use crate::pulumi::installed::is_among;
use crate::pulumi::mapping::Mapping;
use crate::pulumi::program::Program;
use crate::pulumi::properties::decode;
use crate::pulumi::source_plugin::FirstLine;
use crate::pulumi::state::State;
use crate::pulumi::wire::*;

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
