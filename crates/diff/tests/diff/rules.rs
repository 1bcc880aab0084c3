//! Each rule that sets a difference aside, and its look-alikes that must stay changes.

use rstest::rstest;
use serde_json::{Value as Json, json};
use setwise_diff::{Hint, Options, Reason, Review};
use setwise_model::{Action, Plan, ResourceChange};

use crate::{compare, listed, resource, typed, value};

const GROUP: &str = "aws_security_group";
const FRAMEWORK: &str = "aws_vpc_security_group_ingress_rule";
const ACL: &str = "aws_wafv2_web_acl";
const POLICY: &str = "aws_iam_policy";
const TASK: &str = "aws_ecs_task_definition";

fn policy(statement: Json) -> Json {
    json!({"policy": json!({"Statement": statement}).to_string()})
}

fn container(container: Json) -> Json {
    json!({"container_definitions": json!([container]).to_string()})
}

#[rstest]
#[case::set(ACL, json!({"token_domains": ["a", "b"]}), json!({"token_domains": ["b", "a"]}), Reason::Order)]
#[case::null_and_absent("x_y", json!({"a": null}), json!({}), Reason::Empty)]
#[case::empty_array("x_y", json!({"a": {"b": []}}), json!({"a": {"b": null}}), Reason::Empty)]
#[case::empty_map(GROUP, json!({"tags": null}), json!({"tags": {}}), Reason::Empty)]
#[case::top_level_object("x_y", json!({}), json!({"labels": {}}), Reason::Empty)]
#[case::empty_string(FRAMEWORK, json!({"description": null}), json!({"description": ""}), Reason::Zero)]
#[case::empty_string_untyped("x_y", json!({"a": ""}), json!({"a": null}), Reason::Zero)]
#[case::legacy_false(GROUP, json!({"revoke_rules_on_delete": false}), json!({"revoke_rules_on_delete": null}), Reason::Zero)]
#[case::computed_unknown(GROUP, json!({"arn": "a"}), json!({"arn": "?"}), Reason::Computed)]
#[case::computed_unset(GROUP, json!({"arn": "a"}), json!({}), Reason::Computed)]
#[case::volatile(ACL, json!({"lock_token": "a"}), json!({"lock_token": "b"}), Reason::Computed)]
#[case::json_layout("x_y", json!({"s": r#"{"a":1,"b":2}"#}), json!({"s": r#"{ "b": 2, "a": 1 }"#}), Reason::Spelling)]
#[case::action_order(POLICY, policy(json!([{"Action": ["a", "b"]}])), policy(json!([{"Action": ["b", "a"]}])), Reason::Spelling)]
#[case::statement_order(POLICY, policy(json!([{"Sid": "a"}, {"Sid": "b"}])), policy(json!([{"Sid": "b"}, {"Sid": "a"}])), Reason::Spelling)]
#[case::one_principal(POLICY, policy(json!({"Principal": {"AWS": "a"}})), policy(json!([{"Principal": {"AWS": ["a"]}}])), Reason::Spelling)]
#[case::environment(TASK, container(json!({"environment": [{"name": "A"}, {"name": "B"}]})), container(json!({"environment": [{"name": "B"}, {"name": "A"}], "mountPoints": []})), Reason::Spelling)]
#[case::protocol(GROUP, json!({"ingress": [{"protocol": "6"}]}), json!({"ingress": [{"protocol": "tcp"}]}), Reason::Spelling)]
fn is_set_aside_and_counted(
    #[case] type_name: &str,
    #[case] old: Json,
    #[case] new: Json,
    #[case] reason: Reason,
) {
    let diff = compare(&old, &new, &typed(type_name).explain(true));
    assert_eq!(listed(&diff), [""; 0]);
    assert_eq!(diff.counts().collect::<Vec<_>>(), [(reason, 1)]);
    assert_eq!(diff.set_aside().len(), 1);
    assert_eq!(
        compare(&old, &new, &typed(type_name).strict(true)).changes().is_empty(),
        reason == Reason::Order
    );
}

#[rstest]
#[case::list_order(GROUP, json!({"ingress": [{"cidr_blocks": ["a", "b"]}]}), json!({"ingress": [{"cidr_blocks": ["b", "a"]}]}))]
#[case::duplicate_in_a_set(ACL, json!({"token_domains": ["a"]}), json!({"token_domains": ["a", "a"]}))]
#[case::empty_block(ACL, json!({"default_action": [{"allow": []}]}), json!({"default_action": [{"allow": [{}]}]}))]
#[case::empty_block_untyped("x_y", json!({"a": {}}), json!({"a": {"allow": {}}}))]
#[case::block_of_nulls("x_y", json!({}), json!({"a": {"b": null}}))]
#[case::empty_array_in_plain_data("", json!({}), json!({"security": []}))]
#[case::null_in_plain_data("", json!({"a": null}), json!({}))]
#[case::data_protection_policy("aws_sns_topic_data_protection_policy", policy(json!([{"Sid": "a"}, {"Sid": "b"}])), policy(json!([{"Sid": "b"}, {"Sid": "a"}])))]
#[case::empty_object_bare("", json!({}), json!({"a": {}}))]
#[case::map_entry(GROUP, json!({"tags": {}}), json!({"tags": {"Backup": ""}}))]
#[case::null_map_entry(GROUP, json!({"tags": null}), json!({"tags": {"Backup": null}}))]
#[case::dynamic("terraform_data", json!({"input": {}}), json!({"input": {"a": null}}))]
#[case::dynamic_itself("terraform_data", json!({"input": null}), json!({"input": []}))]
#[case::null_in_a_document("x_y", json!({"s": "{}"}), json!({"s": r#"{"a":null}"#}))]
#[case::null_to_false(GROUP, json!({"revoke_rules_on_delete": null}), json!({"revoke_rules_on_delete": false}))]
#[case::framework_zero(FRAMEWORK, json!({"from_port": 0}), json!({"from_port": null}))]
#[case::bare_empty_string("", json!({"a": ""}), json!({"a": null}))]
#[case::absent_key_untyped("x_y", json!({}), json!({"a": ""}))]
#[case::other_unknown(GROUP, json!({"description": ""}), json!({"description": "?"}))]
#[case::optional_computed(GROUP, json!({"name": "a"}), json!({"name": "?"}))]
#[case::computed_but_not_volatile(GROUP, json!({"arn": "a"}), json!({"arn": "b"}))]
#[case::field_that_the_schema_lacks(GROUP, json!({"later": 1}), json!({"later": 2}))]
#[case::shape_that_disagrees(GROUP, json!({"ingress": {"a": 1}}), json!({"ingress": {"a": 2}}))]
#[case::array_order_in_json("", json!({"s": "[1,2]"}), json!({"s": "[2,1]"}))]
#[case::number_like("", json!({"s": "1.0"}), json!({"s": "1"}))]
#[case::duplicate_key_in_json("", json!({"s": r#"{"a":1}"#}), json!({"s": r#"{"a":2,"a":1}"#}))]
#[case::action_case(POLICY, policy(json!([{"Action": "s3:Get*"}])), policy(json!([{"Action": "s3:get*"}])))]
#[case::any_principal(POLICY, policy(json!([{"Principal": "*"}])), policy(json!([{"Principal": {"AWS": "*"}}])))]
#[case::empty_action(POLICY, policy(json!([{"Sid": "a"}])), policy(json!([{"Sid": "a", "NotAction": []}])))]
#[case::policy_elsewhere("x_y", policy(json!([{"Action": "a"}])), policy(json!([{"Action": ["a"]}])))]
#[case::command(TASK, container(json!({"command": ["a", "b"]})), container(json!({"command": ["b", "a"]})))]
#[case::repeated_variable(TASK, container(json!({"environment": [{"name": "A", "value": "1"}, {"name": "A", "value": "2"}]})), container(json!({"environment": [{"name": "A", "value": "2"}, {"name": "A", "value": "1"}]})))]
#[case::other_protocol(GROUP, json!({"ingress": [{"protocol": "6"}]}), json!({"ingress": [{"protocol": "udp"}]}))]
#[case::protocol_elsewhere(GROUP, json!({"description": "6"}), json!({"description": "tcp"}))]
fn look_alike_stays_a_change(#[case] type_name: &str, #[case] old: Json, #[case] new: Json) {
    assert_ne!(listed(&compare(&old, &new, &typed(type_name))), [""; 0]);
}

#[rstest]
#[case("Reader", "reader", Some(Hint::LetterCase))]
#[case("a.example.", "a.example", Some(Hint::TrailingDot))]
#[case("60m", "1h0m0s", Some(Hint::SameAmount))]
#[case("1Gi", "1024Mi", Some(Hint::SameAmount))]
#[case("256M", "256m", None)]
#[case("1.10", "1.1", None)]
fn what_only_looks_harmless_gets_a_hint(#[case] old: &str, #[case] new: &str, #[case] hint: Option<Hint>) {
    assert_eq!(compare(&json!(old), &json!(new), &Options::new()).changes()[0].hint(), hint);
}

fn planned(
    type_name: &str,
    action: Action,
    old: &Json,
    new: &Json,
    configuration: Option<Json>,
) -> Vec<String> {
    let mut change = ResourceChange::new(resource(type_name), action, Some(value(old)), Some(value(new)));
    change.configuration = configuration.as_ref().map(value);
    let mut plan = Plan::default();
    plan.changes.push(change);
    listed(&Review::of_plan(&plan, &Options::new()).resources[0].diff)
}

#[rstest]
#[case::unknown(GROUP, json!({"arn": "a"}), json!({"arn": "?"}), &["unknown arn"])]
#[case::zero(GROUP, json!({"revoke_rules_on_delete": false}), json!({}), &["remove revoke_rules_on_delete"])]
#[case::uncatalogued_json("x_y", json!({"s": "{}"}), json!({"s": "{ }"}), &["update s"])]
#[case::catalogued_json(POLICY, json!({"policy": "{}"}), json!({"policy": "{ }"}), &[])]
#[case::empty(GROUP, json!({"tags": null}), json!({"tags": {}}), &[])]
fn an_updates_sole_cause_is_reported(
    #[case] type_name: &str,
    #[case] old: Json,
    #[case] new: Json,
    #[case] expected: &[&str],
) {
    assert_eq!(planned(type_name, Action::Update, &old, &new, None), expected);
}

#[rstest]
#[case::unset(json!({"origin": [{"origin_id": "a"}]}), false)]
#[case::set_by_reference(json!({"origin": [{"origin_id": "a", "response_completion_timeout": "?"}]}), true)]
#[case::dynamic_block(json!({"enabled": true}), true)]
#[case::static_beside_dynamic(json!({"origin": []}), true)]
fn only_the_configuration_explains_an_optional_unknown(
    #[case] configuration: Json,
    #[case] is_reported: bool,
) {
    let old = json!({"comment": "1", "origin": [{"origin_id": "a", "response_completion_timeout": 0}]});
    let new = json!({"comment": "2", "origin": [{"origin_id": "a", "response_completion_timeout": "?"}]});
    let changes = planned("aws_cloudfront_distribution", Action::Update, &old, &new, Some(configuration));
    assert_eq!(changes.len(), 1 + usize::from(is_reported));
}

#[rstest]
#[case::default_tags_change(Action::Update, "a", true)]
#[case::follows_tags(Action::Update, "b", false)]
#[case::follows_replacement(Action::Replace, "a", false)]
fn tags_all_turning_unknown(#[case] action: Action, #[case] tag: &str, #[case] is_reported: bool) {
    let old = json!({"description": "1", "tags": {"k": "a"}, "tags_all": {"k": "a"}});
    let new = json!({"description": "2", "tags": {"k": tag}, "tags_all": "?"});
    assert_eq!(
        planned(FRAMEWORK, action, &old, &new, None).contains(&"unknown tags_all".to_owned()),
        is_reported
    );
}

#[rstest]
#[case::written_by_a_person(json!({"is_enabled": false}), json!({"is_enabled": null}), true)]
#[case::empty_string(json!({"key_usage": ""}), json!({"key_usage": null}), true)]
#[case::taken_from_a_plan(json!({"id": "k", "is_enabled": false}), json!({"id": "k", "is_enabled": null}), false)]
#[case::taken_out_by_a_person(json!({"id": "k", "is_enabled": false}), json!({"id": "k"}), true)]
fn a_zero_that_a_bare_value_loses(#[case] old: Json, #[case] new: Json, #[case] is_change: bool) {
    let review = Review::of_values(&resource("aws_kms_key"), &value(&old), &value(&new), &Options::new());
    assert_eq!(review.resources[0].is_real(), is_change);
}

#[rstest]
#[case::plain(json!({"properties": {"a": {"type": "array"}}}), true)]
#[case::of_a_resource_type(json!({"typeName": "A::B::C", "properties": {"a": {"type": "array"}}}), false)]
fn an_empty_array_under_a_json_schema(#[case] schema: Json, #[case] is_change: bool) {
    let options = Options::new().schema(setwise_diff::Schema::from_json_schema(&schema).unwrap());
    assert_eq!(compare(&json!({}), &json!({"a": []}), &options).changes().len(), usize::from(is_change));
}
