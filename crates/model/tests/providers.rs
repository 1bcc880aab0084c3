//! Provider schemas, their packed form, the catalogue, and Pulumi's names.
#![cfg(feature = "catalogue")]

use rstest::rstest;
use setwise_model::{Schemas, Shape};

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
#[case("aws:nosuch/instance:Instance", None)]
#[case("aws-native:wafv2:WebAcl", None)]
#[case("kubernetes:core/v1:Service", None)]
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
