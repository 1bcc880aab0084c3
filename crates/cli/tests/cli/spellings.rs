//! What a service reads alike is set aside, and what only looks like that stays a change.

use rstest::rstest;
use serde_json::json;

use crate::{entry, folder, plan, run};

fn object(api_version: &str, kind: &str, rest: &str) -> String {
    format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: a}}\n{rest}\n")
}

fn pod(spec: &str) -> String {
    object("v1", "Pod", &format!("spec: {{{spec}}}"))
}

fn queue(properties: &str) -> String {
    format!("Resources:\n  A:\n    Type: AWS::SQS::Queue\n    Properties: {{{properties}}}\n")
}

fn policy(members: &str) -> String {
    format!("Statement:\n- {{Effect: Allow, Action: a, {members}}}\n")
}

const ROOT: &str = "'arn:aws:iam::111122223333:root'";

/// Each text has `@` for the part that is written in two ways.
#[rstest]
#[case::cpu(pod("containers: [{name: a, resources: {limits: {cpu: @}}}]"), "0.5", "500m", 0)]
#[case::quota(object("v1", "ResourceQuota", "spec: {hard: {memory: @}}"), "1Gi", "1024Mi", 0)]
#[case::other_base(pod("containers: [{name: a, resources: {limits: {memory: @}}}]"), "1G", "1Gi", 1)]
#[case::amount_in_a_variable(pod("containers: [{name: a, env: [{name: A, value: @}]}]"), "1Gi", "1024Mi", 1)]
#[case::amount_in_a_custom_kind(
    object("a.test/v1", "Db", "spec: {resources: {limits: {cpu: @}}}"),
    "1",
    "1000m",
    1
)]
#[case::empty_list(pod("@"), "tolerations: []", "", 0)]
#[case::bare_block(pod("@"), "affinity: null", "", 0)]
#[case::no_resources(pod("containers: [{name: a, @}]"), "resources: {}", "", 0)]
#[case::empty_block(pod("volumes: [{name: a, @}]"), "emptyDir: {}", "", 1)]
#[case::empty_selector(object("policy/v1", "PodDisruptionBudget", "spec: {selector: @}"), "{}", "null", 1)]
#[case::empty_rule(object("networking.k8s.io/v1", "NetworkPolicy", "spec: {ingress: [@]}"), "{}", "", 1)]
#[case::null_that_deletes(
    object("apps/v1", "Deployment", "spec: {strategy: {@}}"),
    "rollingUpdate: null",
    "",
    1
)]
#[case::empty_list_of_a_custom_kind(object("a.test/v1", "Db", "spec: {@}"), "allowed: []", "", 1)]
#[case::moved_entry(object("v1", "Secret", "@"), "data: {a: eA==}", "stringData: {a: x}", 0)]
#[case::moved_unencoded(object("v1", "Secret", "@"), "data: {a: eA==}", "stringData: {a: eA==}", 1)]
#[case::shadowed_entry(
    object("v1", "Secret", "@"),
    "data: {a: eA==}",
    "data: {a: eA==}\nstringData: {a: z}",
    1
)]
#[case::octal(pod("volumes: [{name: a, secret: {defaultMode: @}}]"), "0644", "420", 0)]
#[case::not_octal(pod("volumes: [{name: a, secret: {defaultMode: @}}]"), "0644", "644", 1)]
#[case::switch(pod("hostNetwork: @"), "yes", "true", 0)]
#[case::switch_in_quotes(pod("hostNetwork: @"), "yes", "'yes'", 1)]
#[case::date(object("v1", "ConfigMap", "data: {a: @}"), "2024-01-01", "'2024-01-01'", 0)]
#[case::switch_for_a_text(object("v1", "ConfigMap", "data: {a: @}"), "yes", "'yes'", 1)]
#[case::port_as_a_key(object("v1", "ConfigMap", "data: {@: a}"), "9000", "'9000'", 0)]
#[case::switch_as_a_key(object("v1", "ConfigMap", "data: {@: a}"), "on", "'on'", 1)]
#[case::empty_variable(pod("containers: [{name: a, env: [{name: A, @}]}]"), "value: ''", "", 0)]
#[case::empty_entry(object("v1", "ConfigMap", "data: {a: b, @}"), "value: ''", "", 1)]
#[case::no_security_context(pod("@"), "securityContext: {}", "", 0)]
#[case::quoted_number(queue("DelaySeconds: @"), "60", "'60'", 0)]
#[case::other_digits(queue("QueueName: @"), "7", "'007'", 1)]
#[case::number_in_free_json(queue("RedrivePolicy: {count: @}"), "60", "'60'", 1)]
#[case::account(policy("Principal: {AWS: [@, x]}"), "'111122223333'", ROOT, 0)]
#[case::account_as_a_resource(policy("Resource: @"), "'111122223333'", ROOT, 1)]
#[case::account_in_a_condition(policy("Condition: {StringEquals: {k: @}}"), "'111122223333'", ROOT, 1)]
#[case::quoted_condition(policy("Condition: {Bool: {k: @}}"), "true", "'true'", 0)]
fn only_what_the_service_reads_alike_is_set_aside(
    #[case] text: String,
    #[case] one: &str,
    #[case] other: &str,
    #[case] status: i32,
) {
    let files = folder(&[("one", &text.replace('@', one)), ("other", &text.replace('@', other))]);
    for line in ["diff one other", "diff other one"] {
        let result = run(&files, line);
        assert_eq!(
            (result.status, result.out.contains("set aside") || status == 1),
            (status, true),
            "{result:?}"
        );
    }
    assert_eq!(run(&files, "diff one other --strict").status, 1);
}

#[rstest]
#[case("google_monitoring_dashboard", "dashboard_json", r#"{"a":[{"b":[],"c":null}]}"#, r#"{"a":[{}]}"#, 0)]
#[case("google_monitoring_dashboard", "dashboard_json", r#"{"a":[{"blank":{}}]}"#, r#"{"a":[{}]}"#, 1)]
#[case("google_monitoring_dashboard", "dashboard_json", r#"{"a":[[],1]}"#, r#"{"a":[1]}"#, 1)]
#[case(
    "datadog_dashboard_json",
    "dashboard",
    r#"{"notify_list":["a","b"]}"#,
    r#"{"notify_list":["b","a"]}"#,
    0
)]
#[case("datadog_dashboard_json", "dashboard", r#"{"widgets":["a","b"]}"#, r#"{"widgets":["b","a"]}"#, 1)]
fn a_dashboard_is_read_as_its_service_reads_it(
    #[case] type_name: &str,
    #[case] field: &str,
    #[case] old: &str,
    #[case] new: &str,
    #[case] status: i32,
) {
    let mut change = entry(&format!("{type_name}.a"), &["update"], json!({field: old}), json!({field: new}));
    change["type"] = json!(type_name);
    let result = run(folder(&[("plan", &plan([change]))]), "plan plan");
    assert_eq!(result.status, status, "{result:?}");
}
