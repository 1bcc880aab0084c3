//! Provider schemas, their packed form, the catalogue, and Pulumi's names.
#![cfg(feature = "catalogue")]

use rstest::rstest;
use serde_json::json;
use setwise_model::{Schemas, Shape, Value};

const PROVIDER: &[u8] = include_bytes!("provider.json");
/// Never write this file again: it stands for what users have stored.
const FORMAT_1: &[u8] = include_bytes!("format-1.pack");

fn load(bytes: &[u8]) -> Schemas {
    let mut schemas = Schemas::new();
    schemas.add(bytes).unwrap();
    schemas
}

#[rstest]
#[case::json(PROVIDER.to_vec())]
#[case::packed_now(load(PROVIDER).pack())]
#[case::packed_in_format_1(FORMAT_1.to_vec())]
fn every_form_gives_the_whole_schema(#[case] bytes: Vec<u8>) {
    let schemas = load(&bytes);
    assert_eq!(schemas.types().collect::<Vec<_>>(), ["acme_edge_policy", "data.acme_token"]);
    let schema = schemas.get("acme_edge_policy").unwrap();
    let field = |name| schema.view().field(name).unwrap();
    let shapes = ["id", "labels", "extra", "peer", "login", "rule_entry", "fallback"]
        .map(|name| field(name).schema().shape());
    assert_eq!(
        shapes,
        [Shape::String, Shape::Map, Shape::Dynamic, Shape::Set, Shape::List, Shape::Set, Shape::List]
    );
    assert!(field("fallback").schema().is_single() && !field("login").schema().is_single());
    assert!(field("id").is_computed() && !field("id").is_optional() && field("labels").is_optional());
    assert!(field("login").schema().element().unwrap().field("password").unwrap().is_sensitive());
    assert_eq!(
        field("peer").schema().element().unwrap().field("port").unwrap().schema().shape(),
        Shape::Number
    );
    assert!(schema.view().holds_secrets() && !schema.view().is_legacy());
}

#[test]
fn a_damaged_pack_is_an_error_and_never_a_missing_schema() {
    for at in 0..FORMAT_1.len() {
        assert!(Schemas::new().add(&FORMAT_1[..at]).is_err(), "cut at {at}");
        let mut flipped = FORMAT_1.to_vec();
        flipped[at] ^= 1;
        let mut schemas = Schemas::new();
        assert!(
            schemas.add(&flipped).is_err() || schemas.get("acme_edge_policy").is_some(),
            "flipped at {at}"
        );
    }
}

#[rstest]
#[case("aws_", 1659)]
#[case("azurerm_", 1132)]
#[case("google_", 1242)]
#[case("kubernetes_", 81)]
#[case("random_", 10)]
#[case("archive_", 1)]
#[case("azuread_", 54)]
#[case("cloudinit_", 1)]
#[case("dns_", 8)]
#[case("docker_", 11)]
#[case("grafana_", 103)]
#[case("helm_", 1)]
#[case("keycloak_", 100)]
#[case("kubectl_", 2)]
#[case("local_", 2)]
#[case("null_", 1)]
#[case("time_", 4)]
#[case("tls_", 4)]
#[case("vault_", 188)]
#[case("data.external", 1)]
#[case("data.http", 1)]
#[case("terraform_data", 1)]
fn the_catalogue_decodes_every_type(#[case] prefix: &str, #[case] count: usize) {
    let schemas = Schemas::builtin();
    assert_eq!(
        schemas.types().filter(|name| name.starts_with(prefix) && schemas.get(name).is_some()).count(),
        count
    );
}

#[test]
fn a_given_schema_wins_over_the_catalogue() {
    let mut schemas = Schemas::builtin();
    assert!(schemas.get("aws_vpc").unwrap().view().field("peer").is_none());
    schemas.add(String::from_utf8_lossy(PROVIDER).replace("acme_edge_policy", "aws_vpc").as_bytes()).unwrap();
    assert!(schemas.get("aws_vpc").unwrap().view().field("peer").is_some());
}

#[rstest]
#[case("aws:cloudfront/distribution:Distribution", Some("origins"))]
#[case("aws:ec2/securityGroup:SecurityGroup", Some("ingress"))]
#[case("aws:rds/instance:Instance", Some("allocatedStorage"))]
#[case("aws:dynamodb/table:Table", Some("globalSecondaryIndexes"))]
#[case("azure:network/networkSecurityGroup:NetworkSecurityGroup", Some("securityRules"))]
#[case("gcp:compute/firewall:Firewall", Some("sourceRanges"))]
#[case("acme:index/edgePolicy:EdgePolicy", Some("ruleEntries"))]
#[case("azuread:index/application:Application", Some("appRoles"))]
#[case("grafana:oss/dashboard:Dashboard", Some("configJson"))]
#[case("docker:index/remoteImage:RemoteImage", Some("keepLocally"))]
#[case("docker:index/image:Image", None)]
#[case("aws-native:mediaconnect:BridgeOutputResource", Some("bridgeArn"))]
#[case("aws:nosuch/instance:Instance", None)]
#[case("aws-native:wafv2:WebAcl", Some("defaultAction"))]
#[case("aws-native:configuration:ConfigRule", Some("configRuleName"))]
#[case("aws-native:ec2:SecurityGroup", Some("awsId"))]
#[case("aws-native:index:ExtensionResource", None)]
#[case("kubernetes:core/v1:Service", Some("spec"))]
#[case("kubernetes:core/v1:SecretPatch", Some("stringData"))]
#[case("kubernetes:apps/v1:DeploymentList", Some("items"))]
#[case("kubernetes:cert-manager.io/v1:Certificate", Some("metadata"))]
#[case("kubernetes:helm.sh/v3:Release", None)]
#[case("kubernetes:yaml:ConfigFile", None)]
fn a_token_gets_its_own_schema_or_none(#[case] token: &str, #[case] field: Option<&str>) {
    let mut schemas = Schemas::builtin();
    schemas.add(PROVIDER).unwrap();
    let schema = schemas.get(token);
    assert_eq!(schema.as_ref().map(|schema| schema.view().field(field.unwrap()).unwrap().name()), field);
}

#[test]
fn every_listed_token_names_a_type_of_the_catalogue() {
    let schemas = Schemas::builtin();
    let types: std::collections::HashSet<_> = schemas.types().collect();
    let rows = include_str!("../data/pulumi-tokens.tsv").lines().filter_map(|line| line.split_once('\t'));
    assert_eq!(rows.filter(|(_, name)| *name != "-" && !types.contains(name)).collect::<Vec<_>>(), []);
}

/// An OpenAPI document in the form of one version, with a Pod whose `volumes` have a merge key and no list type.
fn openapi(version: u8, status_path: &str) -> Vec<u8> {
    let kind = json!({"group": "", "version": "v1", "kind": "Pod"});
    let spec = match version {
        2 => json!({"$ref": "#/definitions/Spec"}),
        _ => json!({"allOf": [{"$ref": "#/components/schemas/Spec"}], "default": {}}),
    };
    let volumes = json!({
        "type": "array",
        "x-kubernetes-patch-merge-key": "title",
        "x-kubernetes-patch-strategy": "merge,retainKeys",
    });
    let definitions = json!({
        "io.k8s.api.core.v1.Pod": {"properties": {"spec": spec}, "x-kubernetes-group-version-kind": [kind]},
        "Spec": {"properties": {"volumes": volumes, "env": volumes}},
    });
    let mut document = match version {
        2 => json!({"swagger": "2.0", "definitions": definitions}),
        _ => json!({"openapi": "3.0.0", "components": {"schemas": definitions}}),
    };
    document["paths"] = json!({status_path: {"get": {"x-kubernetes-group-version-kind": kind}}});
    document.to_string().into_bytes()
}

#[rstest]
fn a_clusters_openapi_wins_over_the_catalogue(
    #[values(2, 3)] version: u8,
    #[values(true, false)] has_status: bool,
) {
    let mut schemas = Schemas::builtin();
    schemas.add(&openapi(version, if has_status { "/pods/{name}/status" } else { "/pods/{name}" })).unwrap();
    assert_eq!(schemas.added_kinds().collect::<Vec<_>>(), ["v1/Pod"]);
    let pod = schemas.for_object("v1", "Pod");
    let spec = pod.view().field("spec").unwrap().schema();
    let [volumes, env] = ["volumes", "env"].map(|name| spec.field(name).unwrap().schema());
    assert_eq!((volumes.shape(), volumes.key()), (Shape::Set, &["title".to_owned()][..]));
    assert_eq!((env.shape(), env.key()), (Shape::List, &["title".to_owned()][..]));
    let only_status: Value = r#"{"status": {"phase": "Running"}}"#.parse().unwrap();
    assert_eq!(pod.view().is_internal(only_status.view()), has_status);
}

#[rstest]
#[case(Schemas::new())]
#[case(Schemas::builtin())]
fn a_kind_that_nothing_describes_has_metadata_and_is_otherwise_data(#[case] schemas: Schemas) {
    assert!(schemas.get("example.com/v1/Widget").is_none());
    let widget = schemas.for_object("example.com/v1", "Widget");
    assert!(widget.view().is_plain() && widget.view().field("spec").is_none());
    assert_eq!(widget.view().element().unwrap().shape(), Shape::Dynamic);
    let bookkeeping: Value = r#"{"metadata": {"uid": "1"}}"#.parse().unwrap();
    let named: Value = r#"{"metadata": {"uid": "1", "name": "a"}}"#.parse().unwrap();
    assert!(widget.view().is_internal(bookkeeping.view()) && !widget.view().is_internal(named.view()));
}
