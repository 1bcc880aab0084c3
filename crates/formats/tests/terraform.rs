//! What Terraform and OpenTofu really write, in JSON and in saved plans alike.
#![cfg(all(feature = "catalogue", feature = "saved-plan"))]

use rstest::rstest;
use serde_json::json;
use setwise_formats::{Input, ReadErrorKind, Reader};
use setwise_model::{Action, Mark, Plan, Schemas};

fn read(bytes: &[u8]) -> Plan {
    Reader::new(&Schemas::builtin()).read(bytes).unwrap().into_plans().unwrap().remove(0)
}

fn real(name: &str, extension: &str) -> Plan {
    read(&std::fs::read(format!("{}/tests/plans/{name}.{extension}", env!("CARGO_MANIFEST_DIR"))).unwrap())
}

fn secrets(plan: &Plan) -> String {
    assert!(plan.secrets.iter().all(|secret| secret.view().has(Mark::Sensitive)));
    plan.secrets.iter().map(|secret| secret.view().reveal()).collect()
}

#[rstest]
fn a_plan_gives_the_secrets_that_its_changes_copy(
    #[values("terraform-secrets", "tofu-secrets")] name: &str,
    #[values("tfplan", "json.gz")] extension: &str,
) {
    let plan = real(name, extension);
    let secrets = secrets(&plan);
    for source in ["variable", "json", "unchanged", "constant", "passed-down", "default"] {
        assert!(secrets.contains(&format!("{source}-SECRET")), "{source} is not in {secrets}");
    }
    let deleted = plan
        .changes
        .iter()
        .filter_map(|change| change.before.as_ref())
        .flat_map(|old| old.view().descendants());
    assert!(
        deleted.filter(|part| part.has(Mark::Sensitive)).any(|part| part.reveal().contains("deleted-SECRET"))
    );
    assert!(secrets.contains("$2a$10$"), "the hash of the random password is not in {secrets}");
    assert!(!secrets.contains("eu-visible-1"));
    assert!(plan.omits_unchanged);
    assert!(plan.changes.iter().all(|change| !change.resource.address.starts_with("ephemeral")));
}

#[rstest]
fn each_invocation_has_its_configured_values(#[values("tfplan", "json.gz")] extension: &str) {
    let plan = real("terraform-invocations", extension);
    let calls: Vec<_> = plan.changes.iter().filter(|change| change.action == Action::Invoke).collect();
    let addresses: Vec<_> = calls.iter().map(|call| call.resource.address.as_str()).collect();
    let [counted, single] = ["action.aws_sns_publish.a[0]", "action.aws_sns_publish.p"];
    assert_eq!(addresses, [counted, counted, single, single]);
    assert_eq!((calls[0].action, calls[0].resource.type_name.as_str()), (Action::Invoke, "aws_sns_publish"));
    let member = |call: usize, key| calls[call].after.as_ref().unwrap().view().get(key).unwrap();
    assert_eq!(member(2, "message").to_string(), r#""(sensitive)""#);
    assert!(member(2, "subject").contains_unknown());
    assert_eq!(member(0, "message").has(Mark::MayBeNumber), extension == "tfplan");
}

#[rstest]
fn opentofus_own_reason_is_read(#[values("tfplan", "json.gz")] extension: &str) {
    let reason = real("tofu-disabled", extension).changes.remove(0).reason;
    assert_eq!(reason.as_deref(), Some("delete_because_enabled_false"));
}

#[test]
fn secrets_come_from_the_prior_state_the_schema_and_unchanged_outputs() {
    let data = json!({"address": "module.m.data.x_y.z", "values": {"a": "of-data", "b": "open"}, "sensitive_values": {"a": true}});
    let database = json!({"password": "by-schema", "username": "open"});
    let plan = json!({
        "format_version": "1.2",
        "resource_changes": [
            {"address": "aws_db_instance.a", "change": {"actions": ["no-op"], "before": database, "after": database}},
        ],
        "output_changes": {
            "hidden": {"actions": ["no-op"], "before": "of-output", "after": "of-output", "before_sensitive": true, "after_sensitive": true},
            "shown": {"actions": ["no-op"], "before": "open", "after": "open"},
        },
        "prior_state": {"values": {"root_module": {"child_modules": [{"resources": [data]}]}}},
    });
    assert_eq!(secrets(&read(plan.to_string().as_bytes())), r#""by-schema""of-output""of-data""#);
}

#[test]
fn a_deferred_invocation_is_listed() {
    let deferred = json!([{"reason": "deferred_prereq", "action_invocation": {"address": "action.a_b.c"}}]);
    let plan =
        json!({"format_version": "1.2", "planned_values": {}, "deferred_action_invocations": deferred});
    let change = read(plan.to_string().as_bytes()).changes.remove(0);
    assert!(change.deferred && change.action == Action::Invoke);
}

#[rstest]
#[case(json!([]), ReadErrorKind::Malformed)]
#[case(json!(["replace"]), ReadErrorKind::Malformed)]
#[case(json!(["open"]), ReadErrorKind::Unsupported)]
fn only_an_action_that_may_be_new_asks_for_an_upgrade(
    #[case] actions: serde_json::Value,
    #[case] kind: ReadErrorKind,
) {
    let plan = json!({"format_version": "1.2", "resource_changes": [{"address": "a_b.c", "change": {"actions": actions}}]});
    let error = Reader::new(&Schemas::new()).read(plan.to_string().as_bytes()).unwrap_err();
    assert_eq!(error.kind(), kind);
    assert_eq!(error.to_string().contains("upgrade"), kind == ReadErrorKind::Unsupported);
}

#[rstest]
#[case("x${y} $ %{z}", r#""x$${y} $ %%{z}""#)]
#[case("\u{1}\u{8}\u{a0}\u{200b}\u{e0001}", r#""\u0001\u0008\u00a0\u200b\U000e0001""#)]
#[case("\u{301}é😀'<", "\"\u{301}é😀'<\"")]
fn an_instance_key_has_hcls_escapes(#[case] key: &str, #[case] quoted: &str) {
    let resource = json!({"type": "a_b", "name": "c", "instances": [{"index_key": key, "attributes": {}}]});
    let state = json!({"version": 4, "terraform_version": "1.15.5", "resources": [resource]}).to_string();
    let Input::State(state) = Reader::new(&Schemas::new()).read(state.as_bytes()).unwrap() else { panic!() };
    let resource = &state.resources[0].resource;
    assert_eq!(resource.address, format!("a_b.c[{quoted}]"));
}
