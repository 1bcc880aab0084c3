//! The cty codec, on what the real tools wrote.

use std::fs::File;
use std::io::Read;

use prost::Message;
use setwise_formats::codec::cty;
use setwise_model::{Schema, Schemas};

#[derive(Message)]
struct SavedPlan {
    #[prost(btree_map = "string, message", tag = "2")]
    variables: std::collections::BTreeMap<String, Encoded>,
    #[prost(message, repeated, tag = "3")]
    resources: Vec<Entry>,
    #[prost(message, repeated, tag = "4")]
    outputs: Vec<Output>,
    #[prost(message, repeated, tag = "18")]
    drift: Vec<Entry>,
}

#[derive(Message)]
struct Entry {
    #[prost(message, required, tag = "9")]
    change: Change,
    #[prost(string, tag = "13")]
    address: String,
}

#[derive(Message)]
struct Output {
    #[prost(message, required, tag = "2")]
    change: Change,
}

#[derive(Message)]
struct Change {
    #[prost(message, repeated, tag = "2")]
    values: Vec<Encoded>,
}

#[derive(PartialEq, Message)]
struct Encoded {
    #[prost(bytes = "vec", tag = "1")]
    msgpack: Vec<u8>,
}

#[test]
fn every_value_in_the_saved_plans_comes_back_byte_for_byte() {
    let schemas = Schemas::builtin();
    let mut values: Vec<(Encoded, Option<Schema>)> = Vec::new();
    for folder in ["tests/saved-plans", "../formats/tests/plans"] {
        for file in super::path(folder).read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            if file.extension().is_none_or(|extension| extension != "tfplan") {
                continue;
            }
            let mut bytes = Vec::new();
            let mut archive = zip::ZipArchive::new(File::open(file).unwrap()).unwrap();
            archive.by_name("tfplan").unwrap().read_to_end(&mut bytes).unwrap();
            let plan = SavedPlan::decode(&bytes[..]).unwrap();
            for Entry { change, address } in plan.resources.into_iter().chain(plan.drift) {
                let schema = address.split('.').find_map(|part| schemas.get(part));
                values.extend(change.values.into_iter().map(|value| (value, schema.clone())));
            }
            let outputs = plan.outputs.into_iter().flat_map(|output| output.change.values);
            values.extend(outputs.chain(plan.variables.into_values()).map(|value| (value, None)));
        }
    }
    values.retain(|(value, _)| !value.msgpack.is_empty());

    let mut with_unknowns = 0;
    for (Encoded { msgpack }, schema) in &values {
        let value = cty::decode(msgpack, schema.as_ref().map(Schema::view)).unwrap();
        assert_eq!(&cty::encode(value.view()).unwrap(), msgpack, "{value}");
        with_unknowns += usize::from(value.view().contains_unknown());
    }
    assert!(
        values.len() > 100 && with_unknowns > 10,
        "{} values, {with_unknowns} with unknowns",
        values.len()
    );
}
