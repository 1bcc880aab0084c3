//! A small provider's schema, for the tests and for fuzzing.

use prost::Message;
use serde_json::{Value as Json, json};

use super::schema::ProviderSchema;
use super::wire::{
    Attribute, Block, NestedAttributes, NestedBlock, Protocol, ResourceSchema, SchemaResponse, nesting,
};

fn attribute(name: &str, notation: Json) -> Attribute {
    Attribute {
        name: name.into(),
        notation: notation.to_string().into(),
        is_optional: true,
        ..Default::default()
    }
}

/// `depot_site` has the same elements in a set and in a list, a block with a secret, and tags.
pub(super) fn schema() -> ProviderSchema {
    let string = |name| attribute(name, json!("string"));
    let collection = |name, nesting| {
        let serial = Attribute { is_optional: false, is_computed: true, ..string("serial") };
        let attributes = vec![string("name"), serial, attribute("weight", json!("number"))];
        Attribute { nested: Some(NestedAttributes { attributes, nesting }), ..string(name) }
    };
    let encoded =
        |attributes: &[Attribute]| attributes.iter().map(|one| one.encode_to_vec().into()).collect();
    let login = Block {
        attributes: encoded(&[Attribute { is_write_only: true, ..string("token") }]),
        ..Default::default()
    };
    let tags = attribute("tags", json!(["map", "string"]));
    let block = Block {
        attributes: encoded(&[collection("list", nesting::LIST), collection("set", nesting::SET), tags]),
        blocks: vec![NestedBlock {
            name: "login".into(),
            block: Some(login),
            nesting: nesting::LIST,
            max_items: 1,
        }],
        is_computed: false,
    };
    let resources =
        [("depot_site".into(), ResourceSchema { version: 0, block: Some(block) }.encode_to_vec().into())]
            .into();
    ProviderSchema::new(
        Protocol::Six,
        SchemaResponse { resources, ..Default::default() }.encode_to_vec().into(),
    )
    .unwrap()
}
