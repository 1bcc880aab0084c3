//! `verify` covers what the values of two plans cannot show.

use rstest::rstest;
use serde_json::{Value as Json, json};

use crate::{entry, folder, plan, run};

/// A rule in a module, whose unknown `input` is made of a variable of the root module.
fn approved() -> Json {
    let mut rule = entry("module.net[0].terraform_data.rule", &["create"], Json::Null, json!({}));
    rule["change"]["after_unknown"] = json!({"input": true});
    let resource = json!({
        "address": "terraform_data.rule",
        "provider_config_key": "aws",
        "provisioners": [{"type": "local-exec", "expressions": {"command": {"constant_value": "check"}}}],
        "expressions": {"input": {"references": ["local.rule"]}},
    });
    let call = json!({
        "expressions": {"range": {"references": ["var.range"]}},
        "module": {"resources": [resource], "variables": {"range": {}}},
    });
    let settings = json!({"region": {"references": ["var.region"]}, "token": {"references": ["var.token"]}});
    let mut plan = plan([rule]);
    plan["configuration"] = json!({"provider_config": {"aws": {"expressions": settings}}, "root_module": {"module_calls": {"net": call}}});
    for name in ["range", "region", "token", "unused"] {
        plan["variables"][name]["value"] = json!("first");
    }
    plan
}

#[rstest]
#[case::behind_an_unknown("/variables/range/value", 1, "var.range is not as it was")]
#[case::region("/variables/region/value", 1, "deployed elsewhere")]
#[case::credential("/variables/token/value", 0, "No contradictions.")]
#[case::unused("/variables/unused/value", 0, "No contradictions.")]
#[case::provisioner(
    "/configuration/root_module/module_calls/net/module/resources/0/provisioners/0/type",
    1,
    "provisioners"
)]
fn the_configuration_is_a_part_of_the_approval(
    #[case] place: &str,
    #[case] status: i32,
    #[case] shown: &str,
) {
    let mut later = approved();
    *later.pointer_mut(place).unwrap() = json!("second");
    let result = run(folder(&[("a", &approved()), ("b", &later)]), "verify a b");
    assert!(
        result.status == status && result.out.contains(shown) && !result.out.contains("second"),
        "{result:?}"
    );
}

#[test]
fn a_command_that_json_does_not_hold_is_no_pass() {
    let mut plan = approved();
    let place =
        "/configuration/root_module/module_calls/net/module/resources/0/provisioners/0/expressions/command";
    *plan.pointer_mut(place).unwrap() = json!({"references": ["self.id"]});
    let result = run(folder(&[("a", &plan)]), "verify a a");
    assert!(result.status == 2 && result.err.contains("saved plans"), "{result:?}");
}

#[test]
fn a_configuration_that_one_plan_lacks_is_no_pass() {
    let mut later = approved();
    later.as_object_mut().unwrap().remove("configuration");
    let result = run(folder(&[("a", &approved()), ("b", &later)]), "verify a b");
    assert!(result.status == 2 && result.err.contains("show -json"), "{result:?}");
}

#[rstest]
#[case::overwritten("1.7", "1.0", 1)]
#[case::kept_again("1.8", "1.8", 0)]
fn an_enforced_rule_excuses_only_what_is_kept(
    #[case] existing: &str,
    #[case] planned: &str,
    #[case] status: i32,
) {
    let step = |old, new| {
        plan([entry("a_b.c", &["update"], json!({"image": old, "n": 1}), json!({"image": new, "n": 2}))])
    };
    let rules = "[[ignore]]\ntype = 'a_b'\npath = 'image'\nenforce = true";
    let folder = folder(&[("a", &step("1.7", "1.7")), ("b", &step(existing, planned)), ("rules", &rules)]);
    assert_eq!(run(folder, "verify a b --config rules").status, status);
}

#[rstest]
#[case::same(json!({"size": 1}), "eu-west-1", 0)]
#[case::other_region(json!({"size": 1}), "us-east-1", 1)]
#[case::masked(json!({"size": 1, "key": "[secret]"}), "eu-west-1", 2)]
fn a_preview_passes_only_if_all_of_it_holds(#[case] inputs: Json, #[case] region: &str, #[case] status: i32) {
    let preview = |region: &str| {
        let provider = "urn:pulumi:dev::shop::pulumi:providers:acme::default_1_0_0::1";
        let state = json!({"inputs": inputs, "provider": provider});
        let step =
            json!({"op": "create", "urn": "urn:pulumi:dev::shop::acme:index:Site::a", "newState": state});
        json!({"config": {"acme:region": region}, "steps": [step]})
    };
    let result = run(folder(&[("a", &preview("eu-west-1")), ("b", &preview(region))]), "verify a b");
    assert_eq!(result.status, status, "{result:?}");
}

#[rstest]
#[case("user_data", "reboot")]
#[case("user_data_base64", "cmVib290Cg==")]
fn content_is_no_default_of_a_service(#[case] field: &str, #[case] value: &str) {
    let approved = plan([entry("aws_instance.a", &["create"], Json::Null, json!({field: null}))]);
    let later = plan([entry("aws_instance.a", &["no-op"], json!({field: value}), json!({field: value}))]);
    assert_eq!(run(folder(&[("a", &approved), ("b", &later)]), "verify a b").status, 1);
}
