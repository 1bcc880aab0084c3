//! What the schemas of Kubernetes and CloudFormation set aside, and the look-alikes that stay changes.

use rstest::rstest;
use serde_json::{Value as Json, json};

use crate::{FORMATS, Run, entry, folder, plan, run};

const DEPLOYMENT: &str = "apps/v1/Deployment";
const WIDGET: &str = "example.com/v1/Widget";

/// Objects before the definitions, as an operator's installation has them.
const DEFINITIONS: &str = "\
apiVersion: v1
kind: Namespace
metadata: {name: widgets}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: example.com
  names: {kind: Widget}
  versions:
  - name: v1
    subresources: {status: {}}
    schema:
      openAPIV3Schema: &schema
        type: object
        properties:
          spec:
            type: object
            properties:
              zones: {type: array, x-kubernetes-list-type: set, items: {type: string}}
              steps: {type: array, items: {type: string}}
              env:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items: {type: object, properties: {name: {type: string}}}
  - name: v2
    schema: {openAPIV3Schema: *schema}
";

fn diff_with(flags: &str, old: &Json, new: &Json) -> Run {
    run(folder(&[("old", old), ("new", new), ("crds.yaml", &DEFINITIONS)]), &format!("diff old new {flags}"))
}

/// Compares in both directions, and returns whether there is a change.
fn differs(type_name: &str, old: &Json, new: &Json) -> bool {
    let flags = format!("--type {type_name} --schema crds.yaml");
    let (forth, back) = (diff_with(&flags, old, new), diff_with(&flags, new, old));
    assert!(forth.status < 2 && forth.status == back.status && forth.err.is_empty(), "{forth:?} {back:?}");
    forth.status == 1
}

/// `value` under the keys of a path such as `spec.template`. A step `0` makes an array of one element.
fn at(path: &str, value: Json) -> Json {
    path.rsplit('.')
        .fold(value, |inner, step| if step == "0" { json!([inner]) } else { json!({step: inner}) })
}

fn named(field: &str) -> [Json; 2] {
    [json!({field: "a"}), json!({field: "b"})]
}

fn words() -> [Json; 2] {
    [json!("a"), json!("b")]
}

#[rstest]
#[case("v1/Pod", "spec.containers", named("name"), true)]
#[case("v1/Pod", "spec.initContainers", named("name"), true)]
#[case("v1/Pod", "spec.containers.0.volumeMounts", named("mountPath"), false)]
#[case("v1/Pod", "spec.containers.0.env", named("name"), true)]
#[case("v1/Pod", "spec.initContainers.0.env", named("name"), true)]
#[case("v1/Pod", "spec.containers.0.envFrom", named("prefix"), true)]
#[case("v1/Pod", "spec.containers.0.args", words(), true)]
#[case("v1/Pod", "spec.containers.0.securityContext.capabilities.add", words(), false)]
#[case("v1/Pod", "spec.dnsConfig.searches", words(), true)]
#[case("v1/Pod", "spec.notYetKnown", words(), true)]
#[case("batch/v1/CronJob", "spec.jobTemplate.spec.template.spec.volumes", named("name"), false)]
#[case("batch/v1/CronJob", "spec.jobTemplate.spec.template.spec.initContainers", named("name"), true)]
#[case("admissionregistration.k8s.io/v1/ValidatingWebhookConfiguration", "webhooks", named("name"), false)]
#[case("admissionregistration.k8s.io/v1/MutatingWebhookConfiguration", "webhooks", named("name"), true)]
#[case("admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy", "spec.variables", named("name"), true)]
#[case("rbac.authorization.k8s.io/v1/Role", "rules.0.verbs", words(), false)]
#[case("networking.k8s.io/v1/NetworkPolicy", "spec.ingress.0.ports", named("port"), false)]
#[case("networking.k8s.io/v1/Ingress", "spec.rules.0.http.paths", named("path"), true)]
#[case(WIDGET, "spec.zones", words(), false)]
#[case(WIDGET, "metadata.finalizers", words(), false)]
#[case(WIDGET, "spec.steps", words(), true)]
#[case(WIDGET, "spec.env", named("name"), true)]
#[case("kubernetes:core/v1:PodList", "items.0.spec.volumes", named("name"), false)]
#[case("kubernetes:core/v1:PodList", "items.0.spec.initContainers", named("name"), true)]
#[case("AWS::S3::Bucket", "Tags", named("Key"), false)]
#[case("AWS::CloudFront::Distribution", "DistributionConfig.Origins", named("Id"), false)]
#[case("AWS::CloudFront::Distribution", "DistributionConfig.CacheBehaviors", named("PathPattern"), true)]
#[case(
    "AWS::CloudFront::Distribution",
    "DistributionConfig.OriginGroups.Items.0.Members.Items",
    named("OriginId"),
    true
)]
#[case("AWS::AppSync::Resolver", "PipelineConfig.Functions", words(), true)]
#[case("AWS::ECS::TaskDefinition", "ContainerDefinitions.0.Environment", named("Name"), false)]
#[case("AWS::ECS::TaskDefinition", "ContainerDefinitions.0.DnsServers", words(), true)]
#[case(
    "AWS::Cognito::IdentityPoolRoleAttachment",
    "RoleMappings.a.RulesConfiguration.Rules",
    named("Claim"),
    true
)]
#[case("AWS::WAFv2::RuleGroup", "Rules", named("Name"), false)]
#[case("AWS::IAM::Role", "AssumeRolePolicyDocument.Statement.0.Action", words(), false)]
#[case("AWS::IAM::Role", "Policies.0.PolicyDocument.Statement", named("Sid"), false)]
#[case("AWS::Logs::LogGroup", "DataProtectionPolicy.Statement", named("Sid"), true)]
#[case("aws-native:iam:Role", "assumeRolePolicyDocument.Statement.0.Action", words(), false)]
#[case("aws-native:wafv2:WebAcl", "rules", named("name"), false)]
#[case("aws-native:sagemaker:Model", "containers", named("image"), true)]
#[case("awscc_s3_bucket", "tags", named("key"), false)]
#[case("awscc_logs_transformer", "transformer_config", named("grok"), true)]
#[case("awscc_scheduler_schedule", "target.ecs_parameters.placement_strategy", named("type"), true)]
#[case("iam-policy", "Statement.0.Principal.AWS", words(), false)]
#[case("iam-policy", "Statement.0.Other", words(), true)]
fn order_counts_only_where_it_has_a_meaning(
    #[case] type_name: &str,
    #[case] path: &str,
    #[case] elements: [Json; 2],
    #[case] is_change: bool,
) {
    let [first, second] = elements;
    let (old, new) = (at(path, json!([first, second])), at(path, json!([second, first])));
    assert_eq!(differs(type_name, &old, &new), is_change);
}

#[test]
fn a_type_that_contains_itself_has_its_sets_at_any_depth() {
    let path = format!(
        "Rules.0.Statement.{}XssMatchStatement.TextTransformations",
        "NotStatement.Statement.".repeat(12)
    );
    let (decode, lower) =
        (json!({"Priority": 0, "Type": "URL_DECODE"}), json!({"Priority": 1, "Type": "LOWERCASE"}));
    let old = at(&path, json!([decode, lower]));
    assert!(!differs("AWS::WAFv2::WebACL", &old, &at(&path, json!([lower, decode]))));
    let swapped = json!([{"Priority": 1, "Type": "URL_DECODE"}, {"Priority": 0, "Type": "LOWERCASE"}]);
    assert!(differs("AWS::WAFv2::WebACL", &old, &at(&path, swapped)));
}

#[rstest]
#[case("AWS::SQS::QueuePolicy", "PolicyDocument")]
#[case("aws-native:kms:Key", "keyPolicy")]
#[case("awscc_iam_role", "assume_role_policy_document")]
fn a_policy_in_a_string_is_a_policy(#[case] type_name: &str, #[case] field: &str) {
    let policy = |actions: Json| at(field, json!({"Statement": [{"Action": actions}]}).to_string().into());
    assert!(!differs(type_name, &policy(json!(["a", "b"])), &policy(json!(["b", "a"]))));
    assert!(differs(type_name, &policy(json!(["a", "b"])), &policy(json!(["b", "c"]))));
}

#[rstest]
#[case(DEPLOYMENT, "metadata.resourceVersion", false)]
#[case(DEPLOYMENT, "metadata.uid", false)]
#[case(DEPLOYMENT, "metadata.managedFields.0.manager", false)]
#[case(DEPLOYMENT, "spec.template.metadata.creationTimestamp", false)]
#[case(DEPLOYMENT, "status.replicas", false)]
#[case(DEPLOYMENT, "metadata.deletionTimestamp", true)]
#[case(DEPLOYMENT, "metadata.ownerReferences.0.uid", true)]
#[case(DEPLOYMENT, "metadata.labels.uid", true)]
#[case("v1/ConfigMap", "data.status", true)]
#[case("apps/v1/StatefulSet", "spec.volumeClaimTemplates.0.status.phase", false)]
#[case("authorization.k8s.io/v1/SubjectAccessReview", "status.reason", true)]
#[case(WIDGET, "status.phase", false)]
#[case(WIDGET, "spec.status", true)]
#[case("example.com/v2/Widget", "status.phase", true)]
#[case("kubernetes:apps/v1:Deployment", "__inputs.spec.replicas", false)]
#[case("kubernetes:other.io/v1:Gadget", "status.phase", false)]
#[case("kubernetes:other.io/v1:Gadget", "metadata.labels.status", true)]
fn only_what_the_server_maintains_is_internal(
    #[case] type_name: &str,
    #[case] path: &str,
    #[case] is_change: bool,
) {
    assert_eq!(differs(type_name, &at(path, json!("1")), &at(path, json!("2"))), is_change);
}

#[rstest]
#[case::absent(json!({"name": "web"}))]
#[case::null(json!({"name": "web", "annotations": null}))]
#[case::empty(json!({"name": "web", "annotations": {}}))]
fn annotations_that_hold_only_the_applied_copy_are_counted_and_not_shown(
    #[case] metadata: Json,
    #[values("", "--strict")] flag: &str,
) {
    let old = at("metadata", metadata);
    let mut new = at("metadata.name", json!("web"));
    new["metadata"]["annotations"] = json!({"kubectl.kubernetes.io/last-applied-configuration": "the copy"});
    let result = diff_with(&format!("--type v1/Service --explain {flag}"), &old, &new);
    assert!(
        result.status == 0 && result.out.contains("internal") && !result.out.contains("the copy"),
        "{result:?}"
    );

    new["metadata"]["annotations"]["team"] = json!("shop");
    let result = diff_with(&format!("--type v1/Service {flag}"), &old, &new);
    assert!(
        result.status == 1 && result.out.contains("shop") && !result.out.contains("the copy"),
        "{result:?}"
    );
}

/// A preview of one update, for which the provider names `claimed`.
fn preview(token: &str, old_inputs: &Json, old_outputs: &Json, new_inputs: &Json, claimed: &str) -> Run {
    let urn = format!("urn:pulumi:dev::shop::{token}::web");
    let step = json!({
        "op": "update",
        "urn": urn,
        "oldState": {"urn": urn, "type": token, "inputs": old_inputs, "outputs": old_outputs},
        "newState": {"urn": urn, "type": token, "inputs": new_inputs},
        "detailedDiff": {claimed: {"kind": "update", "inputDiff": false}},
    });
    run(
        folder(&[("preview", &json!({"steps": [step], "changeSummary": {"update": 1}}))]),
        "plan preview --format json",
    )
}

#[rstest]
#[case("kubernetes:core/v1:PersistentVolumeClaim", "spec", json!({"storageClassName": ""}))]
#[case("kubernetes:core/v1:Pod", "spec", json!({"automountServiceAccountToken": false}))]
#[case("kubernetes:apps/v1:Deployment", "spec", json!({"replicas": 0}))]
#[case("kubernetes:policy/v1:PodDisruptionBudget", "spec", json!({"selector": {}}))]
#[case("aws-native:s3:Bucket", "loggingConfiguration", json!({"logFilePrefix": ""}))]
#[case("aws-native:wafv2:WebAcl", "defaultAction", json!({"block": {}}))]
#[case("aws-native:kms:Key", "keyPolicy", json!({"Statement": []}))]
fn an_empty_value_in_a_native_provider_is_an_edit(
    #[case] token: &str,
    #[case] field: &str,
    #[case] block: Json,
) {
    let (unset, set) = (at(field, json!({})), at(field, block));
    assert_eq!(preview(token, &unset, &unset, &set, field).changes().len(), 1);
    assert_eq!(preview(token, &set, &set, &unset, field).changes().len(), 1);
}

#[rstest]
#[case("v1/Pod", "spec", json!({"volumes": []}), false)]
#[case("v1/Pod", "spec", json!({"notYetKnown": []}), true)]
#[case("v1/PersistentVolumeClaim", "spec", json!({"storageClassName": ""}), true)]
#[case(WIDGET, "spec", json!({"zones": []}), true)]
#[case("AWS::ECS::Service", "NetworkConfiguration.AwsvpcConfiguration", json!({"SecurityGroups": []}), true)]
#[case("iam-policy", "Statement.0", json!({"NotAction": []}), true)]
fn an_empty_collection_is_nothing_only_where_the_server_cannot_tell(
    #[case] type_name: &str,
    #[case] path: &str,
    #[case] block: Json,
    #[case] is_change: bool,
) {
    assert_eq!(differs(type_name, &at(path, json!({})), &at(path, block)), is_change);
}

#[test]
fn the_servers_defaults_beside_an_edit_are_no_drift() {
    let pod = |container: Json| at("spec.containers.0", container);
    let live = pod(json!({"name": "web", "image": "web:1", "imagePullPolicy": "IfNotPresent"}));
    let (old, new) =
        (pod(json!({"name": "web", "image": "web:1"})), pod(json!({"name": "web", "image": "web:2"})));
    let result = preview("kubernetes:core/v1:Pod", &old, &live, &new, "spec.containers[0].image");
    assert_eq!(result.changes(), [r#"update spec.containers[name="web"].image"#]);
}

#[test]
fn an_awscc_update_pairs_tags_and_keeps_an_emptied_string() {
    let bucket =
        |name: Json, arn: Json, tags: Json| json!({"id": "b", "arn": arn, "bucket_name": name, "tags": tags});
    let (team, stage) = (json!({"key": "team", "value": "shop"}), json!({"key": "stage", "value": "live"}));
    let before = bucket(Json::Null, json!("arn"), json!([team, stage]));
    let mut update =
        entry("awscc_s3_bucket.b", &["update"], before, bucket(json!(""), Json::Null, json!([stage, team])));
    update["change"]["after_unknown"] = json!({"arn": true});
    let result = run(folder(&[("plan", &plan([update]))]), "plan plan --format json");
    assert_eq!(result.changes(), ["add bucket_name"]);
}

#[rstest]
#[case("v1/Secret", "data.login", true)]
#[case("v1/Secret", "stringData.login", true)]
#[case("kubernetes:core/v1:SecretList", "items.0.stringData.login", true)]
#[case("v1/ConfigMap", "data.login", false)]
#[case("AWS::RDS::DBInstance", "MasterUserPassword", true)]
#[case(
    "AWS::AppFlow::ConnectorProfile",
    "ConnectorProfileConfig.ConnectorProfileCredentials.CustomConnector.ApiKey.ApiKey",
    true
)]
#[case("aws-native:secretsmanager:Secret", "secretString", true)]
#[case("awscc_iam_user", "login_profile.password", true)]
#[case("AWS::Lambda::Function", "Code.ZipFile", false)]
fn only_secrets_are_hidden_and_their_keys_show(
    #[case] type_name: &str,
    #[case] path: &str,
    #[case] is_secret: bool,
) {
    let (old, new) = (at(path, json!("first-phrase")), at(path, json!("second-phrase")));
    for format in FORMATS {
        let result = diff_with(&format!("--type {type_name} --format {format}"), &old, &new);
        assert!(result.status == 1 && result.out.contains(path.rsplit('.').next().unwrap()), "{result:?}");
        assert_eq!(result.out.contains("second"), !is_secret, "{result:?}");
    }
}

#[rstest]
#[case::no_definition(
    "apiVersion: v1\nkind: Namespace\n---\napiVersion: v1\nkind: Secret\n",
    "this is no schema"
)]
#[case::one_secret("apiVersion: v1\nkind: Secret\ntype: Opaque\n", "this is no schema")]
#[case::incomplete("kind: CustomResourceDefinition\nspec: {group: example.com}\n", "lacks its group")]
#[case::empty("", "this is no schema")]
fn a_file_that_describes_no_kind_is_refused(#[case] text: &str, #[case] cause: &str) {
    let result = run(folder(&[("file", &text)]), "schema show v1/Pod --schema file");
    assert!(result.status == 2 && result.err.contains(cause), "{result:?}");
}

#[test]
fn kinds_are_not_dropped_from_a_pack_in_silence() {
    let result = run(folder(&[("crds.yaml", &DEFINITIONS)]), "schema pack crds.yaml --output pack");
    assert!(result.status == 2 && result.err.contains("Kubernetes kinds"), "{result:?}");
}
