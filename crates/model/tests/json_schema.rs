//! Schemas from JSON Schema and from Rust types.

use rstest::rstest;
use serde_json::{Value as Json, json};
use setwise_model::{Schema, Shape};

#[rstest]
#[case(json!({}), Shape::List)]
#[case(json!({"uniqueItems": true}), Shape::List)]
#[case(json!({"insertionOrder": true, "uniqueItems": true}), Shape::List)]
#[case(json!({"insertionOrder": false}), Shape::Set)]
#[case(json!({"x-kubernetes-list-type": "atomic"}), Shape::List)]
#[case(json!({"x-kubernetes-list-type": "set"}), Shape::Set)]
#[case(json!({"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["port"]}), Shape::Set)]
fn only_a_clear_word_makes_a_set(#[case] mut array: Json, #[case] shape: Shape) {
    array["type"] = "array".into();
    let schema = Schema::from_json_schema(&array).unwrap();
    assert_eq!(schema.view().shape(), shape);
    assert_eq!(schema.view().key().len(), usize::from(array.get("x-kubernetes-list-map-keys").is_some()));
}

#[test]
fn a_reference_may_be_recursive() {
    let node = json!({"properties": {"children": {"type": "array", "insertionOrder": false, "items": {"$ref": "#/$defs/node"}}}});
    let schema = Schema::from_json_schema(&json!({"$ref": "#/$defs/node", "$defs": {"node": node}})).unwrap();
    assert_eq!(schema.view().field("children").unwrap().schema().element(), Some(schema.view()));
}

#[rstest]
#[case(json!({"$ref": "#"}))]
#[case(json!({"$ref": "#/missing"}))]
#[case(json!({"properties": {"a": {"$ref": "other.json#/a"}}}))]
fn a_reference_that_leads_nowhere_is_an_error(#[case] json: Json) {
    assert!(Schema::from_json_schema(&json).is_err());
}

#[test]
fn cloudformation_flags_one_property_and_not_all_that_share_its_definition() {
    let user = json!({"$ref": "#/definitions/User"});
    let schema = Schema::from_json_schema(&json!({
        "definitions": {"User": {"type": "object", "properties": {"Key": {"type": "string"}}}},
        "properties": {"Arn": {"type": "string"}, "Admins": {"type": "array", "items": user}, "Guest": user},
        "readOnlyProperties": ["/properties/Arn"],
        "writeOnlyProperties": ["/properties/Admins/*/Key"],
    }))
    .unwrap();
    let field = |name| schema.view().field(name).unwrap();
    assert!(field("Arn").is_computed() && !field("Arn").is_optional());
    assert!(field("Admins").schema().element().unwrap().field("Key").unwrap().is_sensitive());
    assert!(!field("Guest").schema().holds_secrets());
}

#[cfg(feature = "schemars")]
#[test]
fn a_rust_set_is_a_set() {
    use std::collections::{BTreeMap, BTreeSet, HashSet};

    #[derive(schemars::JsonSchema)]
    #[expect(dead_code)]
    struct Pool {
        zones: BTreeSet<String>,
        ports: Option<HashSet<u16>>,
        steps: Vec<Pool>,
        labels: BTreeMap<String, String>,
        fallback: Option<Box<Pool>>,
    }
    let schema = Schema::of::<Pool>().unwrap();
    let shapes = ["zones", "ports", "steps", "labels", "fallback"]
        .map(|name| schema.view().field(name).unwrap().schema().shape());
    assert_eq!(shapes, [Shape::Set, Shape::Set, Shape::List, Shape::Map, Shape::Object]);
}
